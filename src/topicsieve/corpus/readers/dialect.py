"""Finding what separates the cells of a CSV file."""

import re
from collections import Counter
from itertools import islice

from topicsieve.corpus.readers.files import InputFile

# Stands for a quoted cell in a sample.
QUOTED = '"a"'
# For a file of one column: a separator that no text holds.
NO_SEPARATOR = "\uffff"

_SEPARATORS = ",;\t|"
_SAMPLE_SIZE = 30_000
_LARGEST_SAMPLE = 5_000_000
_SNIFFED_ROWS = 16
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


def find_separator(rows: list[str]) -> str:
    """Return the separator of the ``sample_rows``."""
    if rows and (hint := re.fullmatch(r"sep=(.)\s*", rows[0])):
        return hint[1]
    counts = {one: {row.count(one) for row in rows} for one in _SEPARATORS}
    even = [one for one in _SEPARATORS if len(counts[one]) == 1 and 0 not in counts[one]]
    if len(even) == 1:  # Most files leave no doubt, and the sniffer takes 0.2 s to start.
        return even[0]
    from clevercsv import Detector

    sniffed = rows[:: 1 + len(rows) // _SNIFFED_ROWS]
    sample = "\n".join(_LONG_RUN.sub("a", row)[:_SNIFFED_PER_ROW] for row in sniffed)
    found = Detector().detect(sample, delimiters=_SEPARATORS) if sample else None
    # In a few rows of long texts, their commas can outweigh the tabs between them.
    candidates = [found.delimiter, "\t"] if found and found.delimiter else ["\t"]
    return next((one for one in candidates if _separates(one, rows)), NO_SEPARATOR)


def _separates(separator: str, rows: list[str]) -> bool:
    """Tell a table, perhaps under a title, from one column whose texts hold the separator."""
    widths = [row.count(separator) + 1 for row in rows]
    if not widths or widths[0] > 1:
        return bool(widths)
    width, agreeing = Counter(widths[1:] or widths).most_common(1)[0]
    prose = separator in ",;" and not re.search(rf"{separator}[^\s\d]", "\n".join(rows))
    least = max(2, _LEAST_AGREEMENT * len(widths[widths.index(width) :]))
    return width > 1 and agreeing >= least and not prose
