"""Names that are defined in `readers.columns`."""

from topicsieve.readers.columns import as_column, find_column, listed, match_column

__all__ = ["as_column", "find_column", "listed", "match_column"]
