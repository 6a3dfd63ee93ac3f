"""Topics by group: their shares with intervals, and the tests of each group against the rest."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from topicsieve.arrays import Floats, Ints
from topicsieve.findings.comparison import Comparison, each_cell, percent
from topicsieve.findings.decision import Tests
from topicsieve.findings.indicators import Indicators, one_hot
from topicsieve.tables.group_shares import Z_95, wilson_interval

_FEWEST_CLUSTERS = 5  # Smaller groups are not tested, and so take nothing from the budget.
# That a group has less of a topic often only reflects that it has more of another, so it ranks
# with a difference the other way for which the evidence is this much weaker.
BELOW_WEIGHT = 0.25
# With this many independent hits, a group's own design effect counts as much as the usual one.
_PRIOR_HITS = 5


def shares_by(indicators: Indicators, groups: pl.Series) -> pl.DataFrame:
    """Return a row for each group and item, in the order of both.

    ``share`` is ``documents``, the group's rows with the item, over ``total``, those that have a
    topic. ``low`` and ``high`` bound its 95% interval. Rows whose group is null are left out.
    """
    indicators, cells, values = numbered(indicators, groups)
    hits = (one_hot(cells, len(values)).T @ indicators.matrix).toarray()
    totals = np.bincount(cells, minlength=len(values))[:, None] + np.zeros_like(hits)
    worth = _worth_of_a_row(indicators, cells, hits / totals) if len(indicators.in_cluster) else 1
    low, high = wilson_interval(hits * worth, totals * worth)
    shares = {
        "documents": hits.astype(np.int64),
        "total": totals.astype(np.int64),
        "share": hits / totals,
        "low": low,
        "high": high,
    }
    pairs = values.to_frame("group").join(
        indicators.items, how="cross", maintain_order="left_right"
    )
    return pairs.with_columns(**{name: column.ravel() for name, column in shares.items()})


def group_tests(indicators: Indicators, column: str, groups: pl.Series) -> list[Tests]:
    """Test each item in each group of a column against all other groups. ``groups`` are masked."""
    indicators, cells, values = numbered(indicators, groups)
    if len(values) < 2:
        return []
    tested = np.bincount(_parts(indicators, cells)[1]) >= _FEWEST_CLUSTERS
    comparison = Comparison(indicators, cells, each_cell(len(values)))
    table = comparison.test(comparison.promising() & tested[:, None]).filter("matters")
    table = table.with_columns(
        kind=pl.when("higher").then(pl.lit("above")).otherwise(pl.lit("below")),
        importance=-pl.col("log_p") * pl.when("higher").then(1).otherwise(BELOW_WEIGHT),
        column=pl.lit(column),
        group=values.cast(pl.String).gather(table["window"]),
    )

    def sentence(row: dict[str, Any]) -> str:
        other = f"for “{values[1 - row['window']]}”" if len(values) == 2 else "elsewhere"
        return (
            f"{indicators.subject(row['item'])} is {'more' if row['higher'] else 'less'} common "
            f"where {column} is “{row['group']}”: {percent(row['value'])} of those "
            f"{indicators.unit}s, against {percent(row['reference'])} {other}."
        )

    return [Tests.of("group", int(tested.sum()), table, sentence)]


def numbered(indicators: Indicators, groups: pl.Series) -> tuple[Indicators, Ints, pl.Series]:
    """Return the rows with a topic and a group, the number of each one's group, and the groups."""
    kept = indicators.counted & groups.is_not_null().to_numpy()
    groups = groups.filter(kept)
    cells = groups.rank("dense").to_numpy().astype(np.int64) - 1
    return indicators.take(kept), cells, groups.unique().sort()


def _parts(indicators: Indicators, cells: Ints) -> tuple[Ints, Ints]:
    """Divide the clusters by cell. Return each row's part, and each part's cell."""
    n_cells = cells.max(initial=0) + 1
    keys, parts = np.unique(indicators.clusters * n_cells + cells, return_inverse=True)
    return parts, keys % n_cells


def _worth_of_a_row(indicators: Indicators, cells: Ints, shares: Floats) -> Floats:
    """Return cells x items: what a row counts for in an interval, where 1 is an independent one.

    A cell's own clusters give its design effect if many of them have the item. Otherwise they say
    little, and it follows from their sizes and the item's correlation within clusters in all cells.
    Few clusters widen the interval as Student's t does (Korn and Graubard, 1998).
    """
    parts, cell_of_part = _parts(indicators, cells)
    sizes, by_cell = np.bincount(parts).astype(float), one_hot(cell_of_part, len(shares)).T.tocsr()
    hits = one_hot(parts, len(sizes)).T.tocsr() @ indicators.matrix
    n_rows, n_parts = (by_cell @ sizes)[:, None], np.bincount(cell_of_part)[:, None]
    squared_sizes = (by_cell @ sizes**2)[:, None]
    # The sum over a cell's parts of (hits - size x share) squared, and what it is without clusters.
    observed = (by_cell @ hits.power(2)).toarray() + shares**2 * squared_sizes
    observed -= 2 * shares * (by_cell.multiply(sizes) @ hits).toarray()
    binomial, mates = n_rows * shares * (1 - shares), squared_sizes / n_rows - 1
    excess = observed * n_rows / np.maximum(n_rows - squared_sizes / n_rows, 1e-9)
    excess = np.where(n_parts > 1, excess - binomial, binomial * mates)
    correlation = excess.sum(axis=0) / np.maximum((binomial * mates).sum(axis=0), 1e-9)
    usual = np.clip(correlation, 0, 1) * mates
    prior = _PRIOR_HITS * (1 + usual)
    extra = np.maximum(excess + prior * usual, 0) / (binomial + prior)
    student = (stdtrit(np.maximum(n_parts - 1, 1), 0.975) / Z_95) ** 2
    return np.asarray(1 / np.minimum(1 + extra * student, n_rows))
