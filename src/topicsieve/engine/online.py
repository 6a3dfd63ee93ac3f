"""Forwards to the module that now holds these names."""

from topicsieve.engine.em import RunningAverage

__all__ = ["RunningAverage"]
