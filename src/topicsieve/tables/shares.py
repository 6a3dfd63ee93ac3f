"""How large each topic is within groups of documents, with intervals."""

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints

BLANK_GROUP = "(blank)"
_Z = 1.959964  # Leaves 2.5% of a normal distribution on either side.
_CLEAR_RATIO = 1.5  # In a large collection, far smaller changes are significant but no news.


def wilson_interval(hits: Ints, totals: Ints) -> tuple[Floats, Floats]:
    """Return 95% intervals of proportions. Wilson's stay sound for counts near zero."""
    centre = (hits + _Z**2 / 2) / (totals + _Z**2)
    reach = _Z * np.sqrt(hits * (totals - hits) / totals + _Z**2 / 4) / (totals + _Z**2)
    return np.where(hits > 0, centre - reach, 0.0), np.where(hits < totals, centre + reach, 1.0)


def as_groups(cells: pl.Series) -> pl.Series:
    """Return cells as names of groups: outer spaces do not count, and blanks form a group."""
    if cells.dtype.is_nested():
        cells = pl.Series([None if cell is None else str(cell) for cell in cells.to_list()])
    text = cells.alias("group").cast(pl.String)  # Polars takes a name such as "*" for a pattern.
    return text.str.strip_chars().replace("", None).fill_null(BLANK_GROUP)


def shares_by(groups: pl.Series, main_topics: Ints, names: list[str]) -> pl.DataFrame:
    """Return a row for each group and topic, in the order of both.

    ``share`` is ``documents``, those of the group whose main topic it is, over ``total``, those
    of the group that have a topic. ``low`` and ``high`` bound its 95% interval. Rows whose group
    is null are left out.
    """
    counted = groups.is_not_null().to_numpy() & (main_topics >= 0)
    groups = groups.filter(counted)
    values = groups.unique().sort()
    cells = (groups.rank("dense").to_numpy().astype(np.int64) - 1) * len(names)
    hits = np.bincount(cells + main_topics[counted], minlength=len(values) * len(names))
    totals = np.repeat(hits.reshape(-1, len(names)).sum(axis=1), len(names))
    low, high = wilson_interval(hits, totals)
    topics = np.tile(np.arange(len(names)), len(values))
    return pl.DataFrame(
        {
            "group": values.gather(np.repeat(np.arange(len(values)), len(names))),
            "topic": topics,
            "name": pl.Series(names).gather(topics),
            "documents": hits,
            "total": totals,
            "share": hits / totals,
            "low": low,
            "high": high,
        }
    )


def recent_trends(periods: pl.DataFrame, n_topics: int) -> list[str]:
    """Call each topic "rising", "falling" or "", from a table of `shares_by` periods.

    The last quarter of the periods is compared with those before. The two intervals must not
    overlap, and one share must be at least 1.5 times the other.
    """
    hits = periods["documents"].to_numpy().reshape(-1, n_topics)
    if len(hits) < 2:
        return [""] * n_topics
    cut = len(hits) - max(1, len(hits) // 4)
    counts = np.array([hits[:cut].sum(axis=0), hits[cut:].sum(axis=0)])
    totals = counts.sum(axis=1, keepdims=True)
    low, high = wilson_interval(counts, totals)
    shares = counts / totals
    larger = (low > high[::-1]) & (shares >= _CLEAR_RATIO * shares[::-1])
    return np.select([larger[1], larger[0]], ["rising", "falling"], "").tolist()
