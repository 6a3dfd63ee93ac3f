"""Forwards to the module that now holds these names."""

from topicsieve.correlations.vectors import topic_affinities

__all__ = ["topic_affinities"]
