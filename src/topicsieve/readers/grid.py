"""From rows of cells, as CSV files and worksheets hold them, to a tidy table."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from topicsieve.errors import InputError, warn
from topicsieve.readers.files import InputFile
from topicsieve.readers.header import NUMBER_OR_DATE, Header, Row, find_header, take_head

# The column in which a reader passes on each row's number, as a spreadsheet shows it.
FILE_ROW = "topicsieve:file_row"
_UNIT = re.compile(r"[-%$€£¥]|[(\[].{1,15}[)\]]")
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?|gesamt|итого|合计|合計", re.IGNORECASE)


def read_grid(rows: Iterator[Row], file: InputFile) -> Iterator[pl.DataFrame]:
    """Find the header, and yield the rows below it in blocks of string columns."""
    head = take_head(rows, file.options)
    header = find_header(head, file.name, file.options)
    body: Iterator[Row] = chain((row for row in head if row[0] > header.last_line), rows)
    if header.n_named > 1:
        body = _without_repeats(body, [row for n, row in head if n <= header.last_line], file)
    tables = _tables(_even_rows(body, header, file.name), header.names, file.options.block_rows)
    yield from tidy_blocks(tables, file, 1 + sum(line <= header.last_line for line, _ in head))


def tidy_blocks(
    tables: Iterable[pl.DataFrame], file: InputFile, first_row: int = 1
) -> Iterator[pl.DataFrame]:
    """Yield the rows that hold documents, in batches of the file's ``size`` or all at once.

    Blank cells become null. Rows of units and of totals are dropped, and so are blank rows,
    except between the rows of a single column, where they are empty documents. The rows are first
    numbered from ``first_row``, in a last column `FILE_ROW`.
    """
    size = file.options.size
    held, end, started = pl.DataFrame(), 0, False
    for table in tables:
        table = table.select(pl.when(pl.all().str.contains(r"\S")).then(pl.all()))
        is_wide, numbers = table.width > 1, first_row + pl.int_range(pl.len(), dtype=pl.Int64)
        table, first_row = table.with_columns(numbers.alias(FILE_ROW)), first_row + len(table)
        if is_wide:
            table = table.filter(pl.any_horizontal(pl.exclude(FILE_ROW).is_not_null()))
        if not started and len(table):
            started, table = True, _without_units(table, file)
        if len(table):
            held = pl.concat([held, table]) if held.width else table
            end = len(held) if is_wide else _end_of_values(held.to_series())
        while size and end > size:
            yield held[:size]
            held, end = held[size:], end - size
    if end:
        yield _without_totals(held[:end], file)


def _tables(rows: Iterator[list[str]], names: list[str], size: int) -> Iterator[pl.DataFrame]:
    while block := list(islice(rows, size)):
        yield pl.DataFrame(block, dict.fromkeys(names, pl.String), orient="row")


def _without_repeats(
    rows: Iterator[Row], header: list[list[str]], file: InputFile
) -> Iterator[Row]:
    """Blank the header's rows where they come again, as in exports that were joined."""
    # The first cell of a later part may have a byte-order mark before it, and so keep its quotes.
    firsts = {tuple(cells[1:]): cells[0] for cells in header if any(cells[1:])}
    repeats = []
    for number, cells in rows:
        first = firsts.get(tuple(cells[1:]))
        if first is not None and first == cells[0].strip('\ufeff"'):
            repeats.append(number)
            yield number, []
        else:
            yield number, cells
    if repeats:
        warn(f"The header of {file.name} comes again in line {repeats[0]}. Repeats were left out.")
        file.left_out.append("repeats of the header")


def _even_rows(rows: Iterator[Row], header: Header, name: str) -> Iterator[list[str]]:
    """Yield rows of the header's width, and refuse those that have lost or gained a text."""
    width, n_named = len(header.names), header.n_named
    last_short_row = (0, 0)
    for number, cells in rows:
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"Line {number} of {name} has {len(cells)} cells, but the header has {width}. "
                "Put a text that holds the separator in double quotes."
            )
        # Some programs leave out the empty cells at the end of a row, which is harmless. The two
        # halves of a text with an unquoted line break have one cell more than a row should.
        if len(cells) < n_named and any(map(str.strip, cells)):
            if len(cells) == 1 or last_short_row == (number - 1, n_named + 1 - len(cells)):
                raise InputError(
                    f"Line {number} of {name} has {len(cells)} of {n_named} cells. Put a text with "
                    "line breaks in double quotes, and remove any note below the table."
                )
            last_short_row = (number, len(cells))
        yield cells if len(cells) == width else (cells + [""] * width)[:width]


def _end_of_values(column: pl.Series) -> int:
    filled = column.is_not_null().arg_true()
    return filled[-1] + 1 if len(filled) else 0


def _without_units(table: pl.DataFrame, file: InputFile) -> pl.DataFrame:
    cells = [cell for cell in table.row(0)[:-1] if cell]
    if not 0 < len(cells) < table.width - 1 or not all(map(_UNIT.fullmatch, cells)):
        return table
    warn(f"The row of units below the header of {file.name} was left out.")
    file.left_out.append("a row of units")
    return table[1:]


def _without_totals(table: pl.DataFrame, file: InputFile) -> pl.DataFrame:
    label, *figures = [cell.strip() for cell in table.row(-1)[:-1] if cell]
    if not (figures and _TOTAL.fullmatch(label) and all(map(NUMBER_OR_DATE.fullmatch, figures))):
        return table
    warn(f"The row of totals at the end of {file.name} was left out.")
    file.left_out.append("a row of totals")
    return table[:-1]
