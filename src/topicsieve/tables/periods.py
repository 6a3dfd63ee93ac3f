"""Periods of time: choosing their length, naming them, and finding trends over them."""

from datetime import date

import numpy as np
import polars as pl
from scipy.stats import hypergeom

from topicsieve.errors import InputError
from topicsieve.tables.group_shares import wilson_interval

PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
# The automatic period is the shortest that gives at most _MOST_PERIODS periods with a mean of
# _DOCUMENTS_PER_PERIOD documents. Shorter periods show more detail, with wider intervals.
_MOST_PERIODS = 40
_DOCUMENTS_PER_PERIOD = 100
# Least ratio of two shares for a trend. In a large collection, far smaller changes are
# statistically significant but of no interest.
_TREND_RATIO = 1.5
_FALSE_TRENDS = 0.05  # The chance that any subtopic at all is given a trend by accident.


def to_periods(dates: pl.Series, period: str = "auto") -> tuple[pl.Series, str]:
    """Return the first day of each date's period, and the period's name."""
    if period == "auto":
        most = min(_MOST_PERIODS, max(6, dates.count() // _DOCUMENTS_PER_PERIOD))
        # Months of first days, or years of them, need no finer period than that.
        finest = "month" if (dates.dt.day() == 1).all() else "day"
        finest = "year" if (dates.dt.ordinal_day() == 1).all() else finest
        fitting = (
            name
            for name, step in list(PERIODS.items())[list(PERIODS).index(finest) :]
            if dates.dt.truncate(step).drop_nulls().n_unique() <= most
        )
        period = next(fitting, "year")
    if period not in PERIODS:
        raise InputError(f'There is no period "{period}"; choose from {", ".join(PERIODS)}.')
    return dates.dt.truncate(PERIODS[period]), period


def period_label(start: date, period: str) -> str:
    """Return a period's name as people write it, such as "Sep 2025"."""
    if period == "quarter":
        return f"Q{(start.month + 2) // 3} {start.year}"
    return {"year": f"{start:%Y}", "month": f"{start:%b %Y}"}.get(
        period, f"{start.day} {start:%b %Y}"
    )


def recent_trends(
    periods: pl.DataFrame, n_topics: int, *, corrected: bool = False
) -> list[str | None]:
    """Call each topic "rising", "falling" or None, from a table of `shares_by` periods.

    The last quarter of the periods is compared with those before. The two intervals must not
    overlap, and one share must be at least 1.5 times the other. With ``corrected``, which is for
    hundreds of subtopics, Fisher's exact test must also pass with Bonferroni's correction.
    """
    hits = periods["documents"].to_numpy().reshape(-1, n_topics)
    if len(hits) < 2:
        return [None] * n_topics
    cut = len(hits) - max(1, len(hits) // 4)
    counts = np.array([hits[:cut].sum(axis=0), hits[cut:].sum(axis=0)])
    totals = counts.sum(axis=1, keepdims=True)
    low, high = wilson_interval(counts, totals)
    shares = counts / totals
    larger = (low > high[::-1]) & (shares >= _TREND_RATIO * shares[::-1])
    if corrected:
        p_values = hypergeom.sf(counts - 1, totals.sum(), counts.sum(axis=0), totals)
        larger &= 2 * p_values * n_topics < _FALSE_TRENDS
    return ["rising" if late else "falling" if early else None for early, late in larger.T]
