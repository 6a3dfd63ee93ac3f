"""Forwards to the module that now holds these names."""

from topicsieve.scores.base import Score

__all__ = ["Score"]
