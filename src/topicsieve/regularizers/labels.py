"""Forwards to the module that now holds these names."""

from topicsieve.regularizers.standard import LabelRegularization

__all__ = ["LabelRegularization"]
