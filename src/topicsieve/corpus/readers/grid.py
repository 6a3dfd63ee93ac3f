"""Finding the table in rows of cells, as people lay them out in CSV files and worksheets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest

import polars as pl

from topicsieve.corpus.columns import match_column, unique_names
from topicsieve.corpus.readers.request import Request
from topicsieve.errors import InputError, warn

# A row's number, from 1, and its cells. An empty cell is "".
Row = tuple[int, list[str]]

_HEAD_ROWS = 200
_MOST_TITLE_ROWS = 30
_LONGEST_NAME = 200
# The first line of a one-column file is a document rather than a name from this many words on.
_SENTENCE_WORDS = 4

_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/T%-]*")
_UNIT = re.compile(r"-|%|[(\[].{1,15}[)\]]")
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?|gesamt|итого|合计|合計", re.IGNORECASE)


def read_grid(rows: Iterator[Row], name: str, request: Request) -> Iterator[pl.DataFrame]:
    """Yield the table in blocks of string columns, without title rows and blank rows."""
    head = list(islice(rows, max(_HEAD_ROWS, (request.header_row or 0) + 1)))
    filled = [row for row in head if _filled(row[1])]
    if not filled:
        raise InputError(f"{name} is empty.")
    header = _find_header(filled, name, request)
    if header is None:
        width = max(len(cells) for _, cells in filled)
        start = filled[0][0] - 1
        names = _names_without_header([cells for _, cells in filled], width)
    else:
        start, names = header[0], unique_names([cell.strip() for cell in header[1]])
    named = len(names) if header is None else len(_trimmed(header[1]))

    body = (row for row in chain(head, rows) if row[0] > start)
    cells = _without_summaries(_data_rows(body, name, len(names), named), name)
    while block := list(islice(cells, request.rows)):
        columns = zip(names, zip(*block, strict=True), strict=True)
        table = pl.DataFrame([pl.Series(title, column, pl.String) for title, column in columns])
        yield table.with_columns(pl.all().replace("", None))


def _filled(cells: Sequence[str]) -> int:
    return sum(not cell.isspace() for cell in cells if cell)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((n for n, cell in enumerate(cells, 1) if cell.strip()), default=0)]


def _find_header(rows: list[Row], name: str, request: Request) -> Row | None:
    """Return the row that names the columns, or None if the data start at once."""
    if request.header_row is not None:
        stated = next((row for row in rows if row[0] == request.header_row), None)
        if stated is None and request.header_row != 0:
            raise InputError(f"Row {request.header_row} of {name} is empty, so it is no header.")
        return stated

    sizes = Counter(_filled(cells) for _, cells in rows)
    typical = max(sizes, key=lambda size: (sizes[size], size))
    top = rows[:_MOST_TITLE_ROWS]
    candidates = [row for row in top if 2 * _filled(row[1]) > typical or _lacks_index_name(row)]
    candidates = candidates or top
    numeric = _numeric_columns(rows)
    position = 0
    while position + 1 < len(candidates) and _gives_way(
        candidates[position], candidates[position + 1], numeric
    ):
        position += 1
    if request.text_column is not None or typical == 1:
        wanted = (request.text_column or "text").split("+")[0]
        # Further down, the name counts only after a blank row: elsewhere it may be a value.
        after_blank = [row for above, row in pairwise(top[:4]) if row[0] > above[0] + 1]
        for row in [*top[: top.index(candidates[position]) + 1][::-1], *after_blank]:
            if match_column([cell.strip() for cell in row[1]], wanted):
                return row
    later = [cells for number, cells in rows if number > candidates[position][0]]
    if not _looks_like_data(candidates[position][1], later, numeric):
        return candidates[position]
    if candidates[position] is rows[0]:
        return None
    raise InputError(
        f"It is unclear which row of {name} names the columns. Give its number, or 0 for none, "
        "with header_row (--header-row)."
    )


def _gives_way(upper: Row, lower: Row, numeric: list[int]) -> bool:
    """Tell whether a row holds export details or group names, above the real header."""
    above, below = ([cell.strip() for cell in row[1] if cell.strip()] for row in (upper, lower))
    if len(set(below)) < len(below) or max(map(len, below)) > _LONGEST_NAME:
        return False
    if any(map(_NUMBER_OR_DATE.fullmatch, below)) or _NUMBER_OR_DATE.fullmatch(above[0]):
        return False
    labelled = above[0].endswith(":") and not above[-1].endswith(":")
    if labelled or any(map(_NUMBER_OR_DATE.fullmatch, above)):
        return len(above) <= min(2, len(below))
    # A header with a gap must not give way to its first row of data, so a fuller row is not enough.
    heads_numbers = any("".join(lower[1][column : column + 1]).strip() for column in numeric)
    sparser = len(set(above)) < len(below) if heads_numbers else 2 * len(above) <= len(below)
    return sparser and not _lacks_index_name(upper)


def _numeric_columns(rows: list[Row]) -> list[int]:
    """Return the columns that hold only numbers or dates in the later half of the rows."""
    columns = zip_longest(*(cells for _, cells in rows[(len(rows) + 1) // 2 :]), fillvalue="")
    values = ([cell.strip() for cell in column if cell.strip()] for column in columns)
    return [
        n for n, cells in enumerate(values) if cells and all(map(_NUMBER_OR_DATE.fullmatch, cells))
    ]


def _lacks_index_name(row: Row) -> bool:
    """Recognise the header that pandas and R write, in which only the first cell is blank."""
    return not row[1][0] and all(row[1][1:])


def _looks_like_data(cells: list[str], later: list[list[str]], numeric: list[int]) -> bool:
    """Tell whether a first row is of a kind with the rows below it."""
    cells = [cell.strip() for cell in cells]
    if len(cells) == 1:
        return len(cells[0].split()) >= _SENTENCE_WORDS and not cells[0].endswith(("?", ":"))
    if not later or list(filter(None, cells)) == [str(n) for n in range(_filled(cells))]:
        return False
    if numeric:
        return all(_NUMBER_OR_DATE.fullmatch("".join(cells[n : n + 1])) for n in numeric)
    repeats = any(a and a == b for row in later for a, b in zip(cells, row, strict=False))
    return repeats and cells not in later


def _names_without_header(rows: list[list[str]], width: int) -> list[str]:
    """Name a lone column "text", and three columns in MALLET's layout id, label and text."""
    if width == 3 and all(len(row) == 3 for row in rows):
        ids, labels, texts = zip(*rows, strict=True)
        longest = sum(map(len, texts)) > max(sum(map(len, ids)), sum(map(len, labels)))
        if (
            longest
            and len(set(ids)) >= len(set(labels))
            and not any(" " in cell.strip() for cell in ids)
        ):
            return ["id", "label", "text"]
    return ["text"] if width == 1 else unique_names([""] * width)


def _data_rows(rows: Iterator[Row], name: str, width: int, named: int) -> Iterator[list[str]]:
    """Yield rows of one width. A blank row is dropped, unless it is a lone column's empty cell."""
    blanks, short = 0, (0, 0)
    for number, cells in rows:
        if len(cells) == width > 1 and cells[0].strip():
            yield cells
            continue
        if not any(map(str.strip, cells)):
            blanks += width == 1
            continue
        if blanks:
            yield from [[""]] * blanks
            blanks = 0
        if len(cells) > width and _filled(cells[width:]):
            raise InputError(
                f"Line {number} of {name} has {len(cells)} cells, but the header has {width}. "
                "Put a text that holds the separator in double quotes."
            )
        # Some programs leave out the empty cells at the end of a row, which is harmless. The two
        # halves of a text with an unquoted line break have one cell more than a row should.
        if len(cells) < named:
            if len(cells) == 1 or short == (number - 1, named + 1 - len(cells)):
                raise InputError(
                    f"Line {number} of {name} has {len(cells)} of {named} cells. Put a text with "
                    "line breaks in double quotes, and remove any note below the table."
                )
            short = (number, len(cells))
        yield cells if len(cells) == width else (cells + [""] * width)[:width]


def _without_summaries(rows: Iterator[list[str]], name: str) -> Iterator[list[str]]:
    """Leave out a first row of units and a last row of totals, which hold no document."""
    last = next(rows, None)
    if last and _filled(last) < len(last) > 1 and all(_UNIT.fullmatch(c) for c in last if c):
        warn(f"The row of units below the header of {name} was left out.")
        last = next(rows, None)
    if last is None:
        raise InputError(f"{name} has a header but no rows.")
    for row in rows:
        yield last
        last = row
    label, *figures = [cell.strip() for cell in last if cell.strip()]
    if figures and _TOTAL.fullmatch(label) and all(map(_NUMBER_OR_DATE.fullmatch, figures)):
        warn(f"The row of totals at the end of {name} was left out.")
    else:
        yield last
