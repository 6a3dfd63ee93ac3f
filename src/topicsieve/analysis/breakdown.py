"""The columns by which topics' shares are broken down."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from topicsieve.analysis.methods import title_of
from topicsieve.arrays import Ints
from topicsieve.cells.dates import AmbiguousDatesError, read_dates
from topicsieve.cells.groups import as_groups
from topicsieve.cells.scales import in_order
from topicsieve.corpus import Corpus
from topicsieve.effects.columns import Outcome
from topicsieve.errors import InputError, silenced, warn
from topicsieve.readers.columns import find_column
from topicsieve.tables.periods import period_label, to_periods
from topicsieve.tables.quoting import alias

_MOST_GROUPS = 5000
RESPONDENT = "respondent"  # The column that says whose answer a row is.
_FEWEST_RESPONDENTS = 20  # With fewer values it holds kinds of people, such as "teacher".


def checked_quotes(quotes: str) -> str:
    """Return the sender's choice, if it is one."""
    if quotes not in ("none", "some", "all"):
        raise InputError(f'quotes must be "none", "some" or "all", not {quotes!r}.')
    return quotes


class ReportSettings(NamedTuple):
    """What a report compares and holds: the arguments of `Analysis` of the same names."""

    group_columns: list[str]
    date_column: str | None
    date_format: str | None
    period: str
    title: str | None
    outcome_column: str | None = None
    outcome_better: str | None = None
    compare_with_fit: bool = False
    quotes: str = "some"
    fit_title: str | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """Take the settings from a constructor's arguments, which may hold others too."""
        given = {name: arguments[name] for name in cls._fields}
        groups = given["group_columns"]
        given["group_columns"] = [groups] if isinstance(groups, str) else list(groups)
        checked_quotes(given["quotes"])
        return cls(**given)

    def carried_to(self, table: pl.DataFrame) -> dict[str, Any]:
        """Return the arguments for a later file, less the columns that it cannot supply."""
        nothing = type(self)([], None, None, "auto", None)

        def usable(name: str | None, **setting: Any) -> bool:
            try:
                with silenced():
                    Breakdown.of(table, "The input", nothing._replace(**setting))
            except InputError as error:
                warn(f'Unlike the fit, these results do without the column "{name}". {error}')
                return False
            return name is not None

        groups = [name for name in self.group_columns if usable(name, group_columns=[name])]
        dates = {"date_column": self.date_column, "date_format": self.date_format}
        outcome = {"outcome_column": self.outcome_column, "outcome_better": self.outcome_better}
        return (
            {"group_columns": groups, "quotes": self.quotes}
            | (dates if usable(self.date_column, **dates) else {})
            | (outcome if usable(self.outcome_column, **outcome) else {})
        )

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
    groups : dict of str to Series of Enum
        Each document's group, by the name of the column. They sort in the order that they mean.
    periods : Series of dates, or None
        The first day of each document's period. It is null if that is near-empty.
    period : str
        The length of a period, such as "month".
    date_range : str or None
        The first and last date that were read, in words.
    warnings : tuple of (str, str)
        The label and message of each warning about these columns.
    days : Series of dates, or None
        Each document's date.
    owners : ndarray of shape (n_documents,), or None
        The number of the respondent, or of the text, from which each document or passage comes.
        None if each stands alone.
    outcome : Outcome or None
    compare_with_fit : bool
        Whether the documents are new, and are compared with those of the fit.
    """

    groups: dict[str, pl.Series]
    periods: pl.Series | None
    period: str
    date_range: str | None = None
    warnings: tuple[tuple[str, str], ...] = ()
    days: pl.Series | None = None
    owners: Ints | None = None
    outcome: Outcome | None = None
    compare_with_fit: bool = False

    @classmethod
    def of(cls, table: pl.DataFrame, source: str, settings: ReportSettings) -> Self:
        """Read the named columns of a table. ``source`` names it in messages."""
        date_column, date_format, period = (
            settings.date_column,
            settings.date_format,
            settings.period,
        )
        groups, warnings = {}, []
        for cells in (_find(table, name, source) for name in settings.group_columns):
            names, messages = as_groups(cells)
            if names.n_unique() > _MOST_GROUPS:
                raise InputError(
                    f'The column "{cells.name}" has {names.n_unique():,} different values, and at '
                    f"most {_MOST_GROUPS:,} groups can be compared; name a column with fewer."
                )
            groups[cells.name] = in_order(names, cells)
            warnings += [("groups", message) for message in messages]
        outcome = None
        if settings.outcome_column is not None:
            cells = _find(table, settings.outcome_column, source)
            outcome = Outcome.of(cells, settings.outcome_better)
            warnings += [("outcome", message) for message in outcome.warnings]
        elif settings.outcome_better is not None:
            raise InputError("Saying which end is better needs an outcome (--outcome-column).")
        periods = days = date_range = None
        if date_column is not None:
            dates = read_dates(_find(table, date_column, source), date_format)
            days, date_range = dates.days, dates.describe()
            periods, period = to_periods(days, period)
            warnings += [("dates", message) for message in dates.warnings]
            stray = _warn_of_near_empty(days.filter(periods.is_null()), period)
            warnings += [("set aside", message) for message in stray]
        elif date_format is not None or period != "auto":
            raise InputError("A period or date format needs a date column (--date-column).")
        return cls(
            groups=groups,
            periods=periods,
            period=period,
            date_range=date_range,
            warnings=tuple(warnings),
            days=days,
            owners=_respondents(table),
            outcome=outcome,
            compare_with_fit=settings.compare_with_fit,
        )

    @property
    def compares_any(self) -> bool:
        """Whether there is anything to find, so that finding nothing is news too."""
        others = self.days is not None or self.outcome is not None or self.compare_with_fit
        return bool(self.groups) or others

    def take(self, rows: Ints | None) -> Self:
        """Return the same for these rows, which may repeat, or for all."""
        if rows is None:
            return self
        return replace(
            self,
            groups={name: cells.gather(rows) for name, cells in self.groups.items()},
            periods=None if self.periods is None else self.periods.gather(rows),
            days=None if self.days is None else self.days.gather(rows),
            owners=rows if self.owners is None else self.owners[rows],
            outcome=None if self.outcome is None else self.outcome.take(rows),
        )

    def masked(self) -> Self:
        """Return the same with an `alias` for each group whose name is private."""
        groups = {}
        for name, cells in self.groups.items():
            first_rows = np.unique(cells.to_physical(), return_index=True)[1].tolist()
            aliases = pl.Series(map(alias, cells.gather(first_rows), first_rows), dtype=pl.String)
            groups[name] = aliases.cast(pl.Enum(aliases)).gather(cells.rank("dense") - 1)
        return replace(self, groups=groups)

    def with_real_names(self, shares: pl.DataFrame) -> pl.DataFrame:
        """Undo `masked` in a table that has ``column`` and ``group``."""
        group = pl.col("group")
        for name, aliases in self.masked().groups.items():
            old, new = (
                cells.unique().sort().cast(pl.String) for cells in (aliases, self.groups[name])
            )
            real = pl.when(pl.col("column") == name).then(group.replace(old, new)).otherwise(group)
            shares = shares.with_columns(real)
        return shares

    def date_facts(self) -> dict[str, str]:
        """Return the range of the dates and the number of documents without one, if any."""
        if self.days is None:
            return {}
        facts = {"Dates": f"{self.date_range}, by {self.period}"}
        if self.days.has_nulls():
            facts["Without a date"] = f"{self.days.null_count():,}"
        return facts


def _respondents(table: pl.DataFrame) -> Ints | None:
    """Number the respondents, if a column names them. A blank cell is one of its own."""
    name = next((name for name in table.columns if name.casefold() == RESPONDENT), None)
    if name is None or table[name].dtype.is_nested():
        return None
    cells = table[name].cast(pl.String).str.strip_chars().replace("", None)
    if cells.n_unique() < _FEWEST_RESPONDENTS:
        return None
    numbers = cells.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return np.where(numbers > 0, numbers - 1, numbers.max() + np.cumsum(numbers == 0) - 1)


def _warn_of_near_empty(days: pl.Series, period: str) -> list[str]:
    """Warn of the dates that are set aside with their periods, and return the message, if any."""
    if not days.count():
        return []
    example = period_label(days.drop_nulls().sort()[-1], period, in_text=True)
    message = (
        f'In the column "{days.name}", {days.count():,} of the dates lie in {period}s that hold '
        f"hardly any others, such as {example}. Their rows are left out of the shares over time."
    )
    warn(message)
    return [message]


def column(corpus: Corpus, name: str) -> pl.Series:
    """Return one of the input's own columns, or say which there are."""
    return _find(corpus.table, name, title_of(corpus.source))


def named_columns(corpus: Corpus, names: list[str]) -> pl.DataFrame:
    """Return the columns of a batch that a `Breakdown` needs: these, and any of respondents."""
    names = [*names, *(name for name in corpus.table.columns if name.casefold() == RESPONDENT)]
    return pl.DataFrame({cells.name: cells for cells in (column(corpus, name) for name in names)})


def _find(table: pl.DataFrame, name: str, source: str) -> pl.Series:
    if not table.width:
        raise InputError(f'{source} has no column "{name}", nor any other; give a table.')
    return table.get_column(find_column(table.columns, name, source))
