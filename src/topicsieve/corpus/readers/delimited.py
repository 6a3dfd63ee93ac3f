"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import polars as pl

from topicsieve.corpus.readers.files import LONGEST_CELL, InputFile, too_long
from topicsieve.corpus.readers.grid import Row, read_grid
from topicsieve.corpus.readers.request import Request
from topicsieve.errors import InputError

# Stands for a quoted cell in a sample.
QUOTED = '"a"'

_SEPARATORS = ",;\t|"
# For a file of one column: a separator that no text holds.
_NO_SEPARATOR = "\uffff"
_SAMPLE_SIZE = 100_000
_LARGEST_SAMPLE = 5_000_000
_SNIFFED_PER_ROW = 5000
_SAMPLE_ROWS = 60
_LEAST_SAMPLE_ROWS = 8
# What tells the dialect is the edges of cells, and the sniffer's time grows with the rest.
_OPENING = r'"(?:(?<=^")|(?<=[,;\t|]")|(?<=[,;] "))'
_QUOTED_CELL = re.compile(_OPENING + r'(?:[^"]++|"")*+"(?=[,;\t|]|$)', re.MULTILINE)
_CUT_CELL = re.compile(_OPENING + r'(?:[^"]++|"")*+\Z', re.MULTILINE)
_LONG_RUN = re.compile(r'[^,;\t|"\n]{8,}|[\0\\]')
# Rows that must agree on their width, under a one-cell first line, for that line to be a title.
_LEAST_AGREEMENT = 0.8


def read_delimited(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    """Yield the table in blocks of string columns."""
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
    separator, escape, quoted = _separator(sample_rows(file)), None, True
    with file.text() as stream:
        backslashes = '\\"' in stream.read(_SAMPLE_SIZE)
    # Some programs write a quote as \", and files of tabs or of one column may know no quoting.
    lax = separator in ("\t", _NO_SEPARATOR)
    if backslashes or lax:
        sound, spans_lines = _try_quoting(file, separator, None)
        if not sound and backslashes and _try_quoting(file, separator, "\\")[0]:
            escape = "\\"
        else:
            quoted = sound or spans_lines or not lax
    yield from read_grid(_rows(file, separator, escape, quoted=quoted), file.name, request)


def sample_rows(file: InputFile) -> list[str]:
    """Return the first filled rows, each on one line, with ``QUOTED`` for quoted cells."""
    size = _SAMPLE_SIZE
    while True:
        with file.text() as stream:
            text = stream.read(size)
        sample = _QUOTED_CELL.sub("\ufffe", text)
        if len(text) == size:  # The last row is cut short, perhaps inside a quoted cell.
            sample = _CUT_CELL.sub("", sample).rpartition("\n")[0]
        rows = list(islice(filter(str.strip, sample.split("\n")), _SAMPLE_ROWS))
        if len(rows) >= _LEAST_SAMPLE_ROWS or len(text) < size or size > _LARGEST_SAMPLE:
            break
        size *= 8
    return [row.replace("\ufffe", QUOTED) for row in rows]


def _separator(rows: list[str]) -> str:
    from clevercsv import Detector

    if rows and (hint := re.fullmatch(r"sep=(.)\s*", rows[0])):
        return hint[1]
    sample = "\n".join(_LONG_RUN.sub("a", row)[:_SNIFFED_PER_ROW] for row in rows)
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


def _try_quoting(file: InputFile, separator: str, escape: str | None) -> tuple[bool, bool]:
    """Tell whether every quote is in order, and whether a sound cell spans lines."""
    with file.text(newline="") as stream:
        reader = csv.reader(stream, delimiter=separator, escapechar=escape, strict=True)
        spans_lines = False
        try:
            for number, _ in enumerate(reader, 1):
                spans_lines = reader.line_num > number
        except csv.Error:
            return False, spans_lines
    return True, spans_lines


def _rows(file: InputFile, separator: str, escape: str | None, *, quoted: bool) -> Iterator[Row]:
    with file.text(newline="") as stream:
        reader = csv.reader(
            stream,
            delimiter=separator,
            escapechar=escape,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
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
