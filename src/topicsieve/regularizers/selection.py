"""Forwards to the module that now holds these names."""

from topicsieve.regularizers.standard import SelectTopics

__all__ = ["SelectTopics"]
