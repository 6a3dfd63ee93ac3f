"""What a caller asks of a reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike

# Rows that are parsed at a time when a whole file is read. It bounds the Python objects alive.
_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class Request:
    """The options of ``Corpus.read``, and the rows in a batch (None for the whole file)."""

    text_column: str | None = None
    id_column: str | None = None
    encoding: str | None = None
    format: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None
    modalities: Sequence[str] | Mapping[str, str | None] = ()
    vocabulary: str | PathLike[str] | None = None
    size: int | None = None

    @property
    def rows(self) -> int:
        """The number of rows to parse at a time."""
        return self.size or _BLOCK_ROWS
