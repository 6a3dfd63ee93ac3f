"""What a caller asks of the readers, and their record of what they found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fsencode
from pathlib import Path

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]

# Rows parsed at a time when a whole file is read. Fewer keep fewer Python objects alive.
_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class ReadOptions:
    """The options of `Corpus.read`, and the ``size`` of a batch (None for the whole file)."""

    text_column: str | Sequence[str] | None = None
    id_column: str | None = None
    encoding: str | None = None
    format: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None
    modalities: Sequence[str] | Mapping[str, str | None] = ()
    vocabulary: str | PathLike[str] | None = None
    size: int | None = None

    @property
    def block_rows(self) -> int:
        """The number of rows to parse at a time."""
        return self.size or _BLOCK_ROWS

    @property
    def text(self) -> str | None:
        """``text_column`` as one string, in which "|" stands between several questions."""
        if self.text_column is None or isinstance(self.text_column, str):
            return self.text_column
        return "|".join(self.text_column) or None

    @property
    def first_text_column(self) -> str | None:
        """The first name in ``text_column``, by which a header or a sheet is recognised."""
        return self.text and self.text.split("|")[0].split("+")[0]


@dataclass(frozen=True)
class Source:
    """What `Corpus.read` found, so that you can check it. None means not applicable.

    Attributes
    ----------
    path : str
        The file, folder or pattern; "-" for standard input; "" for rows chosen from a table.
    format : str
        A value of the option ``format``, "folder" or "table".
    encoding : str or None
        The encoding that was stated or guessed.
    text_column : str or None
        The column of texts. "a+b" stands for two that were joined, and "a|b" for two questions.
    id_column : str or None
        The column of ids. None if the ids are row numbers.
    sheet : str or None
        The name of the workbook's sheet.
    vocabulary : str or None
        The name of the file that lists the words of a count matrix.
    left_out : str or None
        What was not read as documents, such as "3 files; a row of totals". Warnings say more.
    where : str or None
        The conditions by which rows were chosen.
    """

    path: str
    format: str
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    sheet: str | None = None
    vocabulary: str | None = None
    left_out: str | None = None
    where: str | None = None


def file_name(path: str | Path) -> str:
    """Return what messages call a file."""
    return "standard input" if str(path) == "-" else path_text(Path(path).name or path)


def path_text(path: str | Path) -> str:
    """Return a path as text that can be written. A name may hold any bytes."""
    return fsencode(path).decode(errors="replace")
