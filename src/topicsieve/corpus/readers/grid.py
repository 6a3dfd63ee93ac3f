"""Tidying the rows below a header: blank rows, and rows of units and totals."""

import re
from collections.abc import Iterable, Iterator

import polars as pl

from topicsieve.corpus.readers.files import LONGEST_CELL
from topicsieve.corpus.readers.header import NUMBER_OR_DATE
from topicsieve.corpus.readers.request import Request
from topicsieve.errors import warn

_UNIT = re.compile(r"[-%$€£¥]|[(\[].{1,15}[)\]]")
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?|gesamt|итого|合计|合計", re.IGNORECASE)


def tidy_blocks(
    tables: Iterable[pl.DataFrame], name: str, request: Request
) -> Iterator[pl.DataFrame]:
    """Yield the rows that hold documents, in batches of the size asked for.

    Blank cells become null. A blank row is dropped, unless it lies within a lone column.
    """
    held, end, started = pl.DataFrame(), 0, False
    for table in tables:
        table = table.select(pl.when(pl.all().str.contains(r"\S")).then(pl.all()))
        if table.width > 1 and all(column.has_nulls() for column in table):
            table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
        if not started and len(table):
            started, table = True, _without_units(table, name)
        if len(table):
            held = pl.concat([held, table]) if held.width else table
            end = len(held) if held.width > 1 else _end(held.to_series())
        while request.size and end > request.size:
            yield held[: request.size]
            held, end = held[request.size :], end - request.size
    if end:
        yield _without_totals(held[:end], name)


def has_long_cell(table: pl.DataFrame) -> bool:
    """Tell whether a text is over the limit."""
    return any(
        map(any, table.select(pl.col(pl.String).str.len_chars().max() > LONGEST_CELL).rows())
    )


def _end(column: pl.Series) -> int:
    filled = column.is_not_null().arg_true()
    return filled[-1] + 1 if len(filled) else 0


def _without_units(table: pl.DataFrame, name: str) -> pl.DataFrame:
    cells = [cell for cell in table.row(0) if cell]
    if not 0 < len(cells) < table.width or not all(map(_UNIT.fullmatch, cells)):
        return table
    warn(f"The row of units below the header of {name} was left out.")
    return table[1:]


def _without_totals(table: pl.DataFrame, name: str) -> pl.DataFrame:
    label, *figures = [cell.strip() for cell in table.row(-1) if cell]
    if not (figures and _TOTAL.fullmatch(label) and all(map(NUMBER_OR_DATE.fullmatch, figures))):
        return table
    warn(f"The row of totals at the end of {name} was left out.")
    return table[:-1]
