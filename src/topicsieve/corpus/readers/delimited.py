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

_SEPARATORS = ",;\t|"
# For a file of one column: a separator that no text holds.
_NO_SEPARATOR = "\uffff"
_SNIFFED_LINES = 100
_SAMPLE = 20_000
# The sniffer's time grows with the text, and what tells the dialect is a cell's edges.
_LONG_RUN = re.compile(r'[^,;\t|"\\\r\n]{8,}')
# Rows that must agree on their width, under a one-cell first line, for that line to be a title.
_LEAST_AGREEMENT = 0.8


def read_delimited(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    """Yield the table in blocks of string columns."""
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
    separator, escape = _dialect(file)
    # Tab-separated files often know nothing of quoting, and then a text may start with a quote.
    quoted = separator not in ("\t", _NO_SEPARATOR) or _parses(file, separator, escape)
    yield from read_grid(_rows(file, separator, escape, quoted=quoted), file.name, request)


def _dialect(file: InputFile) -> tuple[str, str | None]:
    """Return the separator and the escape character."""
    from clevercsv import Detector

    with file.text(newline="") as stream:
        lines = list(islice((line[:_SAMPLE] for line in stream if line.strip()), _SNIFFED_LINES))
    if lines and (hint := re.fullmatch(r"sep=(.)\s*", lines[0])):
        return hint[1], None
    sample = _LONG_RUN.sub("a", "".join(lines))[:_SAMPLE]
    found = Detector().detect(sample, delimiters=_SEPARATORS) if sample else None
    separator = (found and found.delimiter) or ""
    if separator:
        widths = [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
        width, agreeing = Counter(widths[1:] or widths).most_common(1)[0]
        below = widths[widths.index(width) :]
        # Commas in the sentences of a lone column can look like separators.
        prose = separator in ",;" and not re.search(rf"{separator}\D(?<!\s)", "".join(lines))
        ragged = agreeing < max(2, _LEAST_AGREEMENT * len(below))
        if widths[0] == 1 and (width == 1 or ragged or prose):
            separator = ""
    escaped = found is not None and found.escapechar == "\\" and '\\"' in sample
    return separator or _NO_SEPARATOR, "\\" if escaped else None


def _parses(file: InputFile, separator: str, escape: str | None) -> bool:
    with file.text(newline="") as stream:
        try:
            for _ in csv.reader(stream, delimiter=separator, escapechar=escape, strict=True):
                pass
        except csv.Error:
            return False
    return True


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
