"""Keeping the rows of an input whose cells meet conditions, such as "stars<=2"."""

import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Self

import polars as pl

from topicsieve.cells.dates import AmbiguousDatesError, read_dates
from topicsieve.cells.groups import BLANK_GROUP, spelling_key
from topicsieve.cells.quantities import read_numbers
from topicsieve.corpus import Corpus
from topicsieve.errors import InputError, silenced, warn
from topicsieve.readers.columns import find_column, listed
from topicsieve.readers.source import Source
from topicsieve.tables.input_rows import document_ids
from topicsieve.text.masking import mask

_CONDITION = re.compile(r"\s*(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*?)\s*", re.DOTALL)
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?: as (.+))?")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SHOWN_VALUES = 8


def select_rows(corpus: Corpus, where: str | Sequence[str]) -> Corpus:
    """Return the documents that meet all conditions. They keep their ids.

    Parameters
    ----------
    corpus : `Corpus`
    where : str or list of str
        Each is a column, an operator and a value: "channel=chat|mail", "country!=UK", "stars<=2" or
        "opened>=2025-06-01".

    Returns
    -------
    `Corpus`
    """
    [selected] = select_in_batches([corpus], where)
    return selected


def select_in_batches(batches: Iterable[Corpus], where: str | Sequence[str]) -> Iterator[Corpus]:
    """Do what `select_rows` does to each batch, and leave out those of which nothing is left."""
    written = [where] if isinstance(where, str) else list(where)
    if not written:
        yield from batches
        return
    conditions, any_left = [_Condition.parse(text) for text in written], False
    for batch in batches:
        kept = pl.select(
            pl.all_horizontal(one.holds(batch.table) for one in conditions)
        ).to_series()
        if kept.any():
            any_left, part = True, batch[kept.to_numpy()]
            part.given_ids = document_ids(batch).filter(kept)
            part.source = replace(batch.source or Source("", "table"), where=" and ".join(written))
            yield part
    doubts = [doubt for one in conditions if (doubt := one.doubt())]
    if not any_left:
        raise InputError(" ".join([f'No row meets "{mask(" and ".join(written))}".', *doubts]))
    for doubt in doubts:
        warn(doubt)


@dataclass
class _Condition:
    """One condition, with what it has met so far, by which a mistyped value is noticed."""

    column: str
    sign: str
    value: str
    matched: set[str] = field(default_factory=set)
    examples: list[str] = field(default_factory=list)
    n_unread: int = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        if (parts := _CONDITION.fullmatch(text)) is None:
            raise InputError(
                f'"{mask(text)}" is no condition; write one such as "channel=chat", "stars<=2" or '
                '"opened>=2025-06-01".'
            )
        return cls(parts[1].strip("\"'"), parts[2], parts[3].strip("\"'"))

    def holds(self, table: pl.DataFrame) -> pl.Series:
        """Return whether each row meets the condition."""
        if not table.width:
            raise InputError("Rows are chosen by their columns, and this input has none.")
        cells = table.get_column(find_column(table.columns, self.column, "The input"))
        if cells.dtype.is_nested():
            raise InputError(f'The column "{cells.name}" holds lists; choose rows by another.')
        text = cells.cast(pl.String).str.strip_chars().replace("", None)
        if self.sign not in _ORDERS:
            return (self._is_listed(text) != (self.sign == "!=")).alias("")
        values, bound = self._ordered(cells, text)
        self.n_unread += int((values.is_null() & text.is_not_null()).sum())
        return _ORDERS[self.sign](values, bound).fill_null(False).alias("")

    def doubt(self) -> str | None:
        """Say which values no cell had, or how many cells could not be compared, if any."""
        if self.n_unread:
            cells = f'{self.n_unread:,} cells of the column "{self.column}"'
            return f"{cells} cannot be compared with {self.value}, so their rows are left out."
        missing = [mask(value) for value in self.value.split("|") if value not in self.matched]
        if self.sign in _ORDERS or not missing or self.value in self.matched:
            return None
        return (
            f'The column "{self.column}" has no value "{missing[0]}"; its commonest are '
            f'{listed(self.examples)}. Put "|" between several.'
        )

    def _is_listed(self, text: pl.Series) -> pl.Series:
        """Match cells as groups are matched, and numbers however they are written."""

        def keys(cells: pl.Series) -> pl.Series:
            numbers = spelling_key(cells).str.replace(r"^(-?\d+)[.,]0{1,2}$", "$1")
            return numbers.replace("", None).fill_null(BLANK_GROUP)

        wanted, found = pl.Series([self.value, *self.value.split("|")]), keys(text)
        wanted_keys = keys(wanted.str.strip_chars())
        self.matched.update(wanted.filter(wanted_keys.is_in(found.unique().implode())))
        common = text.alias("cell").drop_nulls().value_counts(sort=True)["cell"].head(_SHOWN_VALUES)
        self.examples = self.examples or [mask(cell)[:40] for cell in common]
        return found.is_in(wanted_keys.implode())

    def _ordered(self, cells: pl.Series, text: pl.Series) -> tuple[pl.Series, date | float]:
        """Read the cells and the value as dates, or else as numbers."""
        if written := _DATE.fullmatch(self.value):
            bound = pl.Series([written[1]]).str.to_date("%Y-%m-%d", strict=False)[0]
            if bound is None:
                raise InputError(f"{written[1]} is no date; write the year, the month and the day.")
            try:
                with silenced():
                    days = (
                        read_dates(cells, written[2]).days if text.count() else text.cast(pl.Date)
                    )
            except AmbiguousDatesError as error:
                raise InputError(
                    f'The dates in the column "{cells.name}" have several readings; give their '
                    f'format, as in "{self.column}{self.sign}{bound} as {error.likeliest_format}".'
                ) from error
            return days, bound
        if cells.dtype.is_numeric():
            values, numbers = cells.cast(pl.Float64).fill_nan(None), read_numbers([self.value])
        else:
            numbers = read_numbers(list(dict.fromkeys([*text.drop_nulls().unique(), self.value])))
            values = text.replace_strict(numbers.values, default=None, return_dtype=pl.Float64)
        if self.value not in numbers.values:
            raise InputError(
                f'The column "{cells.name}" cannot be compared with "{mask(self.value)}"; '
                f"{self.sign} takes a number like those in its cells, or a date such as 2025-06-01."
            )
        return values, numbers.values[self.value]
