"""The columns by which topics' shares are broken down."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from topicsieve.arrays import Ints
from topicsieve.corpus import Corpus
from topicsieve.corpus.columns import find_column
from topicsieve.errors import InputError
from topicsieve.tables.dates import read_dates, to_periods
from topicsieve.tables.shares import as_groups, shares_by

MOST_GROUPS = 5000


@dataclass(frozen=True)
class Breakdown:
    """Each document's groups and period. Making one checks the columns, so it precedes a fit."""

    groups: dict[str, pl.Series]
    periods: pl.Series | None
    period: str

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        group_columns: str | Sequence[str] = (),
        date_column: str | None = None,
        date_format: str | None = None,
        period: str = "auto",
    ) -> "Breakdown":
        """Read the named columns of a corpus."""
        names = [group_columns] if isinstance(group_columns, str) else group_columns
        groups = {cells.name: as_groups(cells) for cells in (column(corpus, n) for n in names)}
        for name, cells in groups.items():
            if cells.n_unique() > MOST_GROUPS:
                raise InputError(
                    f'The column "{name}" has {cells.n_unique():,} different values, and at most '
                    f"{MOST_GROUPS:,} groups can be compared; name a column with fewer."
                )
        if date_column is not None:
            dates = read_dates(column(corpus, date_column), date_format)
            return cls(groups, *to_periods(dates, period))
        if date_format is not None or period != "auto":
            raise InputError("A period or date format needs a date column (--date-column).")
        return cls(groups, None, period)

    def by_group(self, main_topics: Ints, names: list[str]) -> pl.DataFrame | None:
        """Return the shares in each group of each column, if there is such a column."""
        tables = [
            shares_by(cells, main_topics, names).select(
                pl.lit(name).alias("column"), pl.all()
            )
            for name, cells in self.groups.items()
        ]
        return pl.concat(tables) if tables else None

    def by_period(self, main_topics: Ints, names: list[str]) -> pl.DataFrame | None:
        """Return the shares in each period, named by its first day, if there are dates."""
        if self.periods is None:
            return None
        return shares_by(self.periods, main_topics, names).rename({"group": "period"})


def column(corpus: Corpus, name: str) -> pl.Series:
    """Return one of the input's own columns, or say which there are."""
    source = "The corpus" if corpus.source is None else corpus.source.path
    if not corpus.table.width:
        raise InputError(f'{source} has no column "{name}", nor any other; give a table.')
    return corpus.table[find_column(corpus.table.columns, name, source)]
