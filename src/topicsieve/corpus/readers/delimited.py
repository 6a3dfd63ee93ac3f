"""CSV and its relatives.

Polars parses what keeps to RFC 4180. It misreads the rest without a word and names no line, so
from the first block that departs from the standard, Python's slower ``csv`` module takes over.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Ints
from topicsieve.corpus.readers.dialect import NO_SEPARATOR, QUOTED, find_separator, sample_rows
from topicsieve.corpus.readers.files import LONGEST_CELL, InputFile, count_lines, too_long
from topicsieve.corpus.readers.grid import tidy_blocks
from topicsieve.corpus.readers.header import Header, Row, find_header
from topicsieve.corpus.readers.request import Request
from topicsieve.errors import InputError

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_ESCAPES_SOUGHT_IN = 100_000


@dataclass(frozen=True)
class _Dialect:
    separator: str
    spaced: bool
    quoted: bool = True
    escape: str | None = None

    @property
    def byte(self) -> int:
        """The separator for Polars, which takes no character outside ASCII."""
        return ord(self.separator) if self.separator.isascii() else 0x1F


def read_delimited(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    """Yield the table in blocks of string columns."""
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
    dialect = _find_dialect(file)
    header = find_header(_rows(file, dialect), file.name, request)
    yield from tidy_blocks(_tables(file, dialect, header, request.rows), file.name, request)


def _find_dialect(file: InputFile) -> _Dialect:
    rows = sample_rows(file)
    separator = find_separator(rows)
    # Spaces after the separator are layout if the first row has them, or a quote follows one.
    spaced = any(f"{separator} " in row for row in rows[:1])
    dialect = _Dialect(separator, spaced or any(f"{separator} {QUOTED}" in row for row in rows))
    with file.text() as stream:
        backslashes = '\\"' in stream.read(_ESCAPES_SOUGHT_IN)
    # Some programs write a quote as \", and files of tabs or of one column may know no quoting.
    lax = separator in ("\t", NO_SEPARATOR)
    if not (backslashes or lax) or all(_standard_blocks(file, dialect)):
        return dialect
    sound, spans_lines = _try_quoting(file, dialect)
    if not sound and backslashes and _try_quoting(file, replace(dialect, escape="\\"))[0]:
        return replace(dialect, escape="\\")
    return replace(dialect, quoted=sound or spans_lines or not lax)


def _try_quoting(file: InputFile, dialect: _Dialect) -> tuple[bool, bool]:
    """Tell whether every quote is in order, and whether a sound cell spans lines."""
    spans_lines = False
    try:
        for _, cells in _rows(file, dialect):
            spans_lines = spans_lines or any("\n" in cell for cell in cells)
    except InputError:
        return False, spans_lines
    return True, spans_lines


def _tables(
    file: InputFile, dialect: _Dialect, header: Header, size: int
) -> Iterator[pl.DataFrame]:
    """Yield the rows below the header, blank ones too."""
    lines_read = 0
    for block in _standard_blocks(file, dialect):
        above = max(0, header.last_line - lines_read)
        body = b"".join(block.split(b"\n", above)[above:]) if above else block
        table = _parse(body, dialect, header) if block else None
        if table is None:
            break
        lines_read += count_lines(block)
        yield table
    else:
        return
    rows = _even_rows(_rows(file, dialect, max(lines_read, header.last_line)), header, file.name)
    while cells := list(islice(rows, size)):
        columns = zip(header.names, zip(*cells, strict=True), strict=True)
        yield pl.DataFrame([pl.Series(name, column, pl.String) for name, column in columns])


def _standard_blocks(file: InputFile, dialect: _Dialect) -> Iterator[bytes]:
    """Yield blocks of whole rows. An empty one stands for all from the first irregular block."""
    block = b""
    for lines in file.utf8_blocks():
        block += lines
        text = np.frombuffer(block, np.uint8)
        quotes = _quotes(text, dialect)
        # A quote opens at the start of a cell and closes at its end, unless it is doubled.
        ahead = text[quotes[::2] - 1]
        beside = np.concatenate([ahead, text[quotes[1::2] + 1]])
        stray = not np.isin(beside, [dialect.byte, _QUOTE, _NEWLINE, _RETURN]).all()
        lone_return = _RETURN in block and (text[1:][text[:-1] == _RETURN] != _NEWLINE).any()
        if stray or lone_return or len(block) > LONGEST_CELL:
            break
        end, openings = len(block), quotes[::2][ahead != _QUOTE]
        while quotes.searchsorted(end) % 2:
            end = block.rfind(b"\n", 0, openings[openings.searchsorted(end) - 1]) + 1
        if end:
            yield block[:end]
            block = block[end:]
    if block:
        yield b""


def _quotes(text: Array, dialect: _Dialect) -> Ints:
    return np.flatnonzero(text == _QUOTE) if dialect.quoted else np.empty(0, np.int64)


def _parse(block: bytes, dialect: _Dialect, header: Header) -> pl.DataFrame | None:
    """Return the block's table, or None unless every row is blank or as wide as the header."""
    width, separator = len(header.names), chr(dialect.byte)
    if dialect.spaced or dialect.escape or (width > 1 and separator != dialect.separator):
        return None
    try:
        table = pl.read_csv(
            separator.join(f"c{n}" for n in range(width)).encode() + b"\n" + block,
            separator=separator,
            quote_char='"' if dialect.quoted else None,
            infer_schema=False,
        )
    except pl.exceptions.PolarsError:
        return None
    table.columns = header.names
    if width > 1 and table[:, -1].has_nulls():  # Polars fills a short row up.
        text = np.frombuffer(block, np.uint8)
        quotes = _quotes(text, dialect)
        found = (np.flatnonzero(text == byte) for byte in (dialect.byte, _NEWLINE))
        separators, ends = (places[quotes.searchsorted(places) % 2 == 0] for places in found)
        blank = np.diff(ends, prepend=-1) == 1 + (text[ends - 1] == _RETURN)
        if len(separators) != np.count_nonzero(~blank) * (width - 1):
            return None
    return table


def _rows(file: InputFile, dialect: _Dialect, skipped: int = 0) -> Iterator[Row]:
    """Yield each row below the skipped lines, with the number of its first line."""
    with file.text(newline="") as stream:
        reader = csv.reader(
            islice(stream, skipped, None),
            delimiter=dialect.separator,
            escapechar=dialect.escape,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.spaced,
            strict=True,
        )
        number = skipped + 1
        try:
            for cells in reader:
                yield number, cells
                number = skipped + reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise too_long(f"A cell in line {number} of {file.name}") from error
            raise InputError(
                f"A quoted cell that starts in line {number} of {file.name} is not closed "
                'properly. Close it, and write a quote inside a cell as two ("").'
            ) from error


def _even_rows(rows: Iterator[Row], header: Header, name: str) -> Iterator[list[str]]:
    """Yield rows of the header's width, and refuse those that have lost or gained a text."""
    width, named, short = len(header.names), header.n_named, (0, 0)
    for number, cells in rows:
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"Line {number} of {name} has {len(cells)} cells, but the header has {width}. "
                "Put a text that holds the separator in double quotes."
            )
        # Some programs leave out the empty cells at the end of a row, which is harmless. The two
        # halves of a text with an unquoted line break have one cell more than a row should.
        if len(cells) < named and any(map(str.strip, cells)):
            if len(cells) == 1 or short == (number - 1, named + 1 - len(cells)):
                raise InputError(
                    f"Line {number} of {name} has {len(cells)} of {named} cells. Put a text with "
                    "line breaks in double quotes, and remove any note below the table."
                )
            short = (number, len(cells))
        yield cells if len(cells) == width else (cells + [""] * width)[:width]
