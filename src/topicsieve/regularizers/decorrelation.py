"""Forwards to the module that now holds these names."""

from topicsieve.regularizers.standard import Decorrelate

__all__ = ["Decorrelate"]
