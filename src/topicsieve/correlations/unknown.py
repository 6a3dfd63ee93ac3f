"""Forwards to the module that now holds these names."""

from topicsieve.correlations.unknown_words import (
    METHODS,
    MIN_REPEATS,
    StandIns,
    UnknownWords,
    check_method,
)

__all__ = ["METHODS", "MIN_REPEATS", "StandIns", "UnknownWords", "check_method"]
