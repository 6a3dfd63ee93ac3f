"""The columns by which topics' shares are broken down."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import polars as pl

from topicsieve.analysis.methods import title_of
from topicsieve.arrays import Ints
from topicsieve.corpus import Corpus
from topicsieve.errors import InputError, silenced, warn
from topicsieve.readers.columns import find_column
from topicsieve.tables.dates import AmbiguousDatesError, read_dates
from topicsieve.tables.group_shares import as_groups, shares_by
from topicsieve.tables.periods import recent_trends, to_periods
from topicsieve.tables.quoting import alias

_MOST_GROUPS = 5000


class ReportSettings(NamedTuple):
    """What a report compares, and its heading: the arguments of `Analysis` of the same names."""

    group_columns: list[str]
    date_column: str | None
    date_format: str | None
    period: str
    title: str | None

    @classmethod
    def of(cls, group_columns: str | Sequence[str], *others: Any) -> Self:
        return cls([group_columns] if isinstance(group_columns, str) else [*group_columns], *others)

    def for_reopening(self, table: pl.DataFrame) -> Self:
        """Return settings with which saved results open, even if a new fit would refuse the dates.

        Ambiguous dates are read in their likeliest format. A column of no dates is left out.
        """
        if self.date_column is None:
            return self
        try:
            with silenced():
                read_dates(_find(table, self.date_column, "The input"), self.date_format)
        except AmbiguousDatesError as error:
            warn(f'{error} The saved results are read with "{error.likeliest_format}".')
            return self._replace(date_format=error.likeliest_format).for_reopening(table)
        except InputError as error:
            warn(f"{error} The saved results open without shares over time.")
            return self._replace(date_column=None, date_format=None, period="auto")
        return self


@dataclass(frozen=True)
class Breakdown:
    """Each document's groups and period. Making one checks the columns, so it precedes a fit.

    Attributes
    ----------
    groups : dict of str to Series of str
        Each document's group, by the name of the column.
    periods : Series of dates, or None
        The first day of each document's period.
    period : str
        The length of a period, such as "month".
    date_range : str or None
        The first and last date that were read, in words.
    warnings : tuple of (str, str)
        The label and message of each warning about these columns.
    """

    groups: dict[str, pl.Series]
    periods: pl.Series | None
    period: str
    date_range: str | None = None
    warnings: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, table: pl.DataFrame, source: str, settings: ReportSettings) -> Self:
        """Read the named columns of a table. ``source`` names it in messages."""
        group_columns, date_column, date_format, period, _ = settings
        named = (_find(table, name, source) for name in group_columns)
        read = {cells.name: as_groups(cells) for cells in named}
        groups = {name: cells for name, (cells, _) in read.items()}
        warnings = tuple(("groups", text) for _, messages in read.values() for text in messages)
        for name, cells in groups.items():
            if cells.n_unique() > _MOST_GROUPS:
                raise InputError(
                    f'The column "{name}" has {cells.n_unique():,} different values, and at most '
                    f"{_MOST_GROUPS:,} groups can be compared; name a column with fewer."
                )
        if date_column is not None:
            dates = read_dates(_find(table, date_column, source), date_format)
            warnings += tuple(("dates", message) for message in dates.warnings)
            return cls(groups, *to_periods(dates.days, period), dates.describe(), warnings)
        if date_format is not None or period != "auto":
            raise InputError("A period or date format needs a date column (--date-column).")
        return cls(groups, None, period, None, warnings)

    def take(self, rows: Ints | None) -> Self:
        """Return the same for these rows, which may repeat, or for all."""
        if rows is None:
            return self
        groups = {name: cells.gather(rows) for name, cells in self.groups.items()}
        periods = None if self.periods is None else self.periods.gather(rows)
        return replace(self, groups=groups, periods=periods)

    def masked(self) -> Self:
        """Return the same with an `alias` for each group whose name is private."""
        groups = {}
        for name, cells in self.groups.items():
            first_rows = cells.arg_unique()
            values = cells.gather(first_rows).to_list()
            groups[name] = cells.replace(values, list(map(alias, values, first_rows)))
        return replace(self, groups=groups)

    def date_facts(self) -> dict[str, str]:
        """Return the range of the dates and the number of documents without one, if any."""
        if self.periods is None:
            return {}
        facts = {"Dates": f"{self.date_range}, by {self.period}"}
        if self.periods.has_nulls():
            facts["Without a date"] = f"{self.periods.null_count():,}"
        return facts

    def by_group(self, main_topics: Ints, names: list[str]) -> pl.DataFrame | None:
        """Return the shares in each group of each column, if there is such a column."""
        tables = [
            shares_by(cells, main_topics, names).select(pl.lit(name).alias("column"), pl.all())
            for name, cells in self.groups.items()
        ]
        return pl.concat(tables) if tables else None

    def by_period(self, main_topics: Ints, names: list[str]) -> pl.DataFrame | None:
        """Return the shares in each period, named by its first day, if there are dates."""
        if self.periods is None:
            return None
        return shares_by(self.periods, main_topics, names).rename({"group": "period"})

    def trends(self, main_topics: Ints, n_topics: int, *, corrected: bool = False) -> pl.Series:
        """Return the `recent_trends` of topics or subtopics. This needs dates."""
        assert self.periods is not None
        shares = shares_by(self.periods, main_topics, [""] * n_topics)
        return pl.Series(recent_trends(shares, n_topics, corrected=corrected), dtype=pl.String)


def column(corpus: Corpus, name: str) -> pl.Series:
    """Return one of the input's own columns, or say which there are."""
    return _find(corpus.table, name, title_of(corpus.source))


def _find(table: pl.DataFrame, name: str, source: str) -> pl.Series:
    if not table.width:
        raise InputError(f'{source} has no column "{name}", nor any other; give a table.')
    return table.get_column(find_column(table.columns, name, source))
