"""The effects of covariates on how much is said about each topic."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from scipy import stats

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.effects.columns import read_column
from topicsieve.effects.formula import Covariate, Design
from topicsieve.effects.regression import Estimates, Regression, redundant_columns
from topicsieve.errors import InputError, warn
from topicsieve.findings.decision import FALSE_DISCOVERY_RATE
from topicsieve.readers.columns import find_column, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVE_POINTS = 30  # At which a covariate with more values than this is predicted.
_MOST_LINES = 6  # A number with more values, given as ``by``, is taken at its quartiles.
_FEW_DEGREES = 3  # Of freedom. Below this, even these intervals are unreliable.


class Prevalence(NamedTuple):
    """How much each document says about each topic.

    Attributes
    ----------
    matrix : ndarray or sparse matrix of shape (n_documents, n_items)
        Shares, or 0 and 1.
    items : polars.DataFrame of n_items rows
        Each column's ``topic``, any ``subtopic``, and ``name``.
    counted : ndarray of shape (n_documents,), bool
        The documents that have a topic.
    clusters : ndarray of shape (n_documents,)
        One number for documents that are not independent, such as a respondent's answers.
    measure : str
        What the matrix holds, for the axis of a plot.
    """

    matrix: Floats | Counts
    items: pl.DataFrame
    counted: Bools
    clusters: Ints
    measure: str


class Effects:
    """A linear regression of each topic's prevalence on covariates, from `Analysis.effects`.

    Attributes
    ----------
    table : polars.DataFrame
        A row for each topic and ``term``: the ``estimate`` (0.05 is five percentage points), its
        ``std_error``, its 95% interval from ``low`` to ``high``, ``df`` and ``p_value``.
        ``p_adjusted`` is the false discovery rate over the whole table but the intercepts, and
        ``differs`` is "above" or "below" where that is at most 5%.
    n_documents, n_clusters : int
        How many were used.
    """

    table: pl.DataFrame
    n_documents: int
    n_clusters: int

    def __init__(
        self,
        prevalence: Prevalence,
        columns: pl.DataFrame,
        formula: str,
        cluster_column: str | None = None,
        weight_column: str | None = None,
        date_format: str | None = None,
    ) -> None:
        if not columns.width:
            raise InputError("The documents have no columns; give the Analysis a table.")
        weights = _weights(columns, weight_column, len(prevalence.counted))
        clusters = (
            prevalence.clusters if cluster_column is None else _clusters(columns, cluster_column)
        )
        usable = prevalence.counted & (weights > 0) & (clusters >= 0)
        self._design = design = Design(formula, columns, usable, date_format)
        if n_lost := np.sum(prevalence.counted & ~design.rows):
            warn(f"{n_lost:,} documents lack a covariate, a cluster or a weight, and are left out.")
        if redundant := np.compress(redundant_columns(design.matrix), design.terms).tolist():
            raise InputError(
                "These terms follow from the others, or no document has them: "
                f"{listed(redundant, 4)}. Leave out a column or an interaction."
            )
        clusters = np.unique(clusters[design.rows], return_inverse=True)[1]
        self.n_documents, self.n_clusters = len(clusters), int(clusters.max()) + 1
        self._weights, self._items = weights[design.rows], prevalence.items
        self._formula, self._measure = formula, prevalence.measure
        responses = prevalence.matrix[design.rows]
        self._regression = Regression(design.matrix, responses, self._weights, clusters)
        estimates = self._regression.estimates(np.eye(len(design.terms)))
        _warn_of_few_clusters(design.terms, estimates.df[0])
        self.table = _with_decisions(self._tidy(pl.DataFrame({"term": design.terms}), estimates))

    def predict(self, covariate: str, by: str | None = None) -> pl.DataFrame:
        """Give each topic's expected prevalence along a covariate.

        Each figure is the mean over the documents, had they all that value and their own values of
        the other covariates.

        Parameters
        ----------
        covariate : str
            A column of the formula. A number or a date is taken at up to 30 values.
        by : str, optional
            Another one, to show an interaction. A number with many values is taken at its
            quartiles.

        Returns
        -------
        polars.DataFrame
            A row for each topic, ``value`` and any ``by``, with the ``estimate``, its
            ``std_error``, and its 95% interval from ``low`` to ``high``.
        """
        names = {"value": covariate} if by is None else {"by": by, "value": covariate}
        keys = [self._design.key(name) for name in names.values()]
        if len(set(keys)) < len(keys):
            raise InputError(f'by must be another column than "{covariate}".')
        chosen = [self._design.covariates[key] for key in keys]
        points = np.array(list(product(*map(_grid, chosen, names))))
        rows = [
            self._design.mean_row(dict(zip(keys, at, strict=True)), self._weights) for at in points
        ]
        labels = {role: chosen[n].shown(points[:, n]) for n, role in enumerate(names)}
        table = self._tidy(pl.DataFrame(labels), self._regression.estimates(np.array(rows)))
        return table.drop("df", "p_value")

    def plot(
        self,
        covariate: str | None = None,
        by: str | None = None,
        *,
        topics: Sequence[int] | None = None,
    ) -> "Figure":
        """Draw the terms of `table` or, for a covariate, what `predict` gives.

        Parameters
        ----------
        covariate, by : str, optional
            As for `predict`.
        topics : list of int, optional
            The topics, or subtopics, to draw. By default, the 40 with the surest effects, or 12
            for a covariate.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from topicsieve.effects import plots

        if covariate is None and by is not None:
            raise InputError("by needs a covariate to be drawn along.")
        if covariate is None:
            return plots.terms(self.table, topics, self._measure)
        name = self._design.covariates[self._design.key(covariate)].name
        own = self.table.filter(pl.col("term").str.contains(name, literal=True))
        return plots.curves(self.predict(covariate, by), own, topics, (name, self._measure, by))

    def __repr__(self) -> str:
        return f"Effects({self._formula!r}, {self.n_documents:,} documents)\n{self.table}"

    def _tidy(self, labels: pl.DataFrame, estimates: Estimates) -> pl.DataFrame:
        table = self._items.join(labels, how="cross", maintain_order="left_right")
        return table.with_columns(
            pl.Series(name, values.ravel(), nan_to_null=True)
            for name, values in estimates._asdict().items()
        )


def _weights(columns: pl.DataFrame, name: str | None, n_documents: int) -> Floats:
    if name is None:
        return np.ones(n_documents)
    cells = columns.get_column(find_column(columns.columns, name, "The input"))
    weights = read_column(cells)[0]
    if np.any(weights < 0):
        raise InputError(f'The column "{cells.name}" has negative numbers, so it holds no weights.')
    return weights


def _clusters(columns: pl.DataFrame, name: str) -> Ints:
    """Return a number for each value of a column, and -1 for a blank."""
    cells = columns.get_column(find_column(columns.columns, name, "The input"))
    clusters = Covariate.of(cells, "factor")
    if len(clusters.levels) < 2:
        raise InputError(f'The column "{cells.name}" does not part the documents into clusters.')
    return np.nan_to_num(clusters.values, nan=-1).astype(np.int64)


def _warn_of_few_clusters(terms: list[str], degrees: Floats) -> None:
    cases = {
        "one cluster or document, and so have no interval": np.isnan(degrees),
        "very few clusters or documents, so their intervals are rough": degrees < _FEW_DEGREES,
    }
    for cause, marked in cases.items():
        if named := [term for term in np.compress(marked, terms) if term != "(intercept)"]:
            warn(f"These terms rest on {cause}: {listed(named, 4)}.")


def _with_decisions(table: pl.DataFrame) -> pl.DataFrame:
    tested = (table["p_value"].is_not_null() & (table["term"] != "(intercept)")).to_numpy()
    adjusted = np.full(len(table), np.nan)
    adjusted[tested] = stats.false_discovery_control(table["p_value"].to_numpy()[tested])
    side = pl.when(pl.col("estimate") > 0).then(pl.lit("above")).otherwise(pl.lit("below"))
    table = table.with_columns(p_adjusted=pl.Series(adjusted, nan_to_null=True))
    return table.with_columns(
        differs=pl.when(pl.col("p_adjusted") <= FALSE_DISCOVERY_RATE).then(side)
    )


def _grid(covariate: Covariate, role: str) -> Floats:
    """Return the values at which a covariate is predicted, as ``value`` or as ``by``."""
    distinct = np.unique(covariate.values)
    if covariate.levels or len(distinct) <= (_MOST_LINES if role == "by" else _CURVE_POINTS):
        return distinct
    if role == "by":
        return np.unique(np.quantile(covariate.values, [0.25, 0.5, 0.75]))
    return np.linspace(distinct[0], distinct[-1], _CURVE_POINTS)
