"""Forwards to the module that now holds these names."""

from topicsieve.arrays import (
    document_frequencies,
    membership,
    presence,
    row_sums,
    scale_rows,
    unit_length,
)

__all__ = [
    "document_frequencies",
    "membership",
    "presence",
    "row_sums",
    "scale_rows",
    "unit_length",
]
