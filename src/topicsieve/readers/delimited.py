"""CSV and its relatives: finding the dialect, and parsing with Python's ``csv`` module.

Polars' parser is faster, but misreads stray quotes and short rows without a word.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from topicsieve.errors import InputError
from topicsieve.readers.files import LONGEST_CELL, InputFile, too_long
from topicsieve.readers.grid import read_grid
from topicsieve.readers.header import Row

_SEPARATORS = ",;\t|"
# For a file of one column: a separator that no text holds.
_NO_SEPARATOR = "\uffff"
_TEXT_NAMES = ("text", "answer", "body", "comment", "description", "feedback", "message", "review")

# A sample starts at the first size, in characters, and grows until it has enough rows.
_SAMPLE_SIZE, _LARGEST_SAMPLE = 30_000, 5_000_000
_LEAST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS = 8, 60
# The sniffer's time grows with its input, so it gets few rows, with each run of text cut short.
_SNIFFED_ROWS, _SNIFFED_PER_ROW = 16, 5000
_LONG_RUN = re.compile(r'[^,;\t|"\n]{8,}|[\0\\]')
# Characters in which a quote with a backslash before it is sought.
_ESCAPES_SOUGHT_IN = 100_000
# The share of rows that must agree on their width for a first line of one cell to be a title.
_LEAST_AGREEMENT = 0.8

# In a sample, this stands for any quoted cell.
_QUOTED = '"a"'
_OPENING_QUOTE = r'"(?:(?<=^")|(?<=[,;\t|]")|(?<=[,;] "))'
_QUOTED_CELL = re.compile(_OPENING_QUOTE + r'(?:[^"]++|"")*+"(?=[,;\t|]|$)', re.MULTILINE)
_UNCLOSED_CELL = re.compile(_OPENING_QUOTE + r'(?:[^"]++|"")*+\Z', re.MULTILINE)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    skip_spaces: bool
    quoted: bool = True
    escape: str | None = None


def read_delimited(file: InputFile) -> Iterator[pl.DataFrame]:
    """Yield the table in blocks of string columns."""
    return read_grid(delimited_rows(file), file)


def delimited_rows(file: InputFile) -> Iterator[Row]:
    """Yield each row's cells as they stand, with the number of its first line."""
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
    return _rows(file, _find_dialect(file))


def is_delimited(file: InputFile) -> bool:
    """Tell a header of names, or columns set apart by tabs, from sentences with commas."""
    rows = _sample_rows(file)
    if not rows:
        return False
    if 2 * sum("\t" in row.strip() for row in rows) > len(rows):
        return True
    if rows[0].strip().lower() in _TEXT_NAMES or rows[0].startswith("sep="):
        return True
    if rows.count(_QUOTED) > (0 if len(rows[0].split()) == 1 else len(rows) // 2):
        return True
    # The header may stand below a few titles, if enough rows follow it.
    tables = [rows, *(rows[start:] for start in range(1, min(5, len(rows) - 2)))]
    return any(_starts_with_names(table, separator) for table in tables for separator in ",;|")


def _starts_with_names(rows: list[str], separator: str) -> bool:
    names = rows[0].strip().split(separator)
    if len(names) == 1 or re.search(r"\d,\d", rows[0]):
        return False
    like_prose = all(name.startswith(" ") for name in names[1:])
    if like_prose and not any(name.strip().lower() in ("id", "text") for name in names):
        return False
    n_wide = sum(row.count(separator) >= len(names) - 1 for row in rows)
    return all(len(name.split()) <= 4 for name in names) and 2 * n_wide > len(rows) > 1


def _rows(file: InputFile, dialect: _Dialect) -> Iterator[Row]:
    """Yield each row with the number of its first line."""
    with file.text(newline="") as stream:
        reader = csv.reader(
            stream,
            delimiter=dialect.separator,
            escapechar=dialect.escape,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.skip_spaces,
            strict=True,
        )
        number = 1
        try:
            for cells in reader:
                yield number, cells
                number = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise too_long(f"A cell in line {number} of {file.name}") from error
            raise InputError(
                f"A quoted cell that starts in line {number} of {file.name} is not closed "
                'properly. Close it, and write a quote inside a cell as two ("").'
            ) from error


def _find_dialect(file: InputFile) -> _Dialect:
    rows = _sample_rows(file)
    separator = _find_separator(rows)
    # Spaces after the separator are layout if the first row has them, or a quote follows one.
    spaced = any(f"{separator} " in row for row in rows[:1])
    dialect = _Dialect(separator, spaced or any(f"{separator} {_QUOTED}" in row for row in rows))
    with file.text() as stream:
        has_backslashes = '\\"' in stream.read(_ESCAPES_SOUGHT_IN)
    # Some programs write a quote as \", and files of tabs or of one column may know no quoting.
    may_be_unquoted = separator in ("\t", _NO_SEPARATOR)
    if not (has_backslashes or may_be_unquoted):
        return dialect
    parses, spans_lines = _try_dialect(file, dialect)
    escaped = replace(dialect, escape="\\")
    if not parses and has_backslashes and _try_dialect(file, escaped)[0]:
        return escaped
    return replace(dialect, quoted=parses or spans_lines or not may_be_unquoted)


def _try_dialect(file: InputFile, dialect: _Dialect) -> tuple[bool, bool]:
    """Tell whether the whole file parses, and whether a cell before any error spans lines."""
    spans_lines = False
    try:
        for _, cells in _rows(file, dialect):
            spans_lines = spans_lines or "\n" in "".join(cells)
    except InputError:
        return False, spans_lines
    return True, spans_lines


def _sample_rows(file: InputFile) -> list[str]:
    """Return the first filled rows, each on one line, with ``_QUOTED`` for quoted cells."""
    size = _SAMPLE_SIZE
    while True:
        with file.text() as stream:
            text = stream.read(size)
        sample = _QUOTED_CELL.sub("\ufffe", text)
        if len(text) == size:  # The last row is cut short, perhaps inside a quoted cell.
            sample = _UNCLOSED_CELL.sub("", sample).rpartition("\n")[0]
        rows = list(islice(filter(str.strip, sample.split("\n")), _MOST_SAMPLE_ROWS))
        if len(rows) >= _LEAST_SAMPLE_ROWS or len(text) < size or size > _LARGEST_SAMPLE:
            return [row.replace("\ufffe", _QUOTED) for row in rows]
        size *= 8


def _find_separator(rows: list[str]) -> str:
    if rows and (hint := re.fullmatch(r"sep=(.)\s*", rows[0])):
        return hint[1]
    counts = {one: {row.count(one) for row in rows} for one in _SEPARATORS}
    even = [one for one in _SEPARATORS if len(counts[one]) == 1 and 0 not in counts[one]]
    if len(even) == 1:
        return even[0]
    from clevercsv import Detector

    sniffed = rows[:: 1 + len(rows) // _SNIFFED_ROWS]
    sample = "\n".join(_LONG_RUN.sub("a", row)[:_SNIFFED_PER_ROW] for row in sniffed)
    found = Detector().detect(sample, delimiters=_SEPARATORS) if sample else None
    # In a few rows of long texts, their commas can outweigh the tabs between them.
    candidates = [found.delimiter, "\t"] if found and found.delimiter else ["\t"]
    return next((one for one in candidates if _separates(one, rows)), _NO_SEPARATOR)


def _separates(separator: str, rows: list[str]) -> bool:
    """Tell a table, perhaps under a title, from one column whose texts hold the separator."""
    widths = [row.count(separator) + 1 for row in rows]
    if not widths or widths[0] > 1:
        return bool(widths)
    width, agreeing = Counter(widths[1:] or widths).most_common(1)[0]
    prose = separator in ",;" and not re.search(rf"{separator}[^\s\d]", "\n".join(rows))
    least = max(2, _LEAST_AGREEMENT * len(widths[widths.index(width) :]))
    return width > 1 and agreeing >= least and not prose
