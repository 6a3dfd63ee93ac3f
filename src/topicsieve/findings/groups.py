"""Topics by group: their shares with intervals, and the tests of each group against the rest."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Ints, membership
from topicsieve.findings import design_effects
from topicsieve.findings.comparison import Comparison
from topicsieve.findings.decision import Tests
from topicsieve.findings.indicators import Indicators
from topicsieve.tables.group_shares import wilson_interval
from topicsieve.tables.quoting import percent

_FEWEST_CLUSTERS = 5  # Smaller groups are not tested, and so take nothing from the budget.
# That a group has less of a topic often only reflects that it has more of another, so it ranks
# with a difference the other way for which the evidence is this much weaker.
BELOW_WEIGHT = 0.25


def shares_by(indicators: Indicators, groups: pl.Series) -> pl.DataFrame:
    """Return a row for each group and item, in the order of both.

    ``share`` is ``documents``, the group's rows with the item, over ``total``, those that have a
    topic. ``low`` and ``high`` bound its 95% interval. Rows whose group is null are left out.
    """
    indicators, cells, values = numbered(indicators, groups)
    hits = (membership(cells, len(values)) @ indicators.matrix).toarray()
    totals = np.bincount(cells, minlength=len(values))[:, None] + np.zeros_like(hits)
    effect = (
        design_effects.of_shares(indicators, cells, hits / totals) if indicators.clustered else 1
    )
    low, high = wilson_interval(hits / effect, totals / effect)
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
    pairs = np.unique(indicators.clusters * len(values) + cells)
    tested = np.bincount(pairs % len(values)) >= _FEWEST_CLUSTERS
    comparison = Comparison(indicators, cells, sparse.identity(len(values), format="csr"))
    table = comparison.test(comparison.promising() & tested[:, None])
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
