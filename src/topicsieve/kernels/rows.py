"""Forwards to SciPy, which now adds sparse rows."""

from topicsieve.arrays import Counts


def add(first: Counts, second: Counts) -> Counts:
    """``first + second``, with each column once and in order."""
    return (first + second).sorted_indices()
