"""Periods of time: choosing their length, setting near-empty ones aside, and naming them."""

from datetime import date

import polars as pl

from topicsieve.errors import InputError

PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
# The automatic period is the shortest that gives at most _MOST_PERIODS periods with a mean of
# _DOCUMENTS_PER_PERIOD documents. Shorter periods show more detail, with wider intervals.
_MOST_PERIODS = 40
_DOCUMENTS_PER_PERIOD = 100
# A period is near-empty with fewer documents than this, and than this share of those in a typical
# document's period. It most often comes from a mistyped date, and its shares are noise.
_FEW_DOCUMENTS, _FEW_SHARE = 10, 0.1


def to_periods(dates: pl.Series, period: str = "auto") -> tuple[pl.Series, str]:
    """Return the first day of each date's period, or null if it is near-empty, and their name."""
    if period == "auto":
        most = min(_MOST_PERIODS, max(6, dates.count() // _DOCUMENTS_PER_PERIOD))
        names = possible_periods(dates)
        fitting = (name for name in names if _starts(dates, name).drop_nulls().n_unique() <= most)
        period = next(fitting, "year")
    if period not in PERIODS:
        raise InputError(f'There is no period "{period}"; choose from {", ".join(PERIODS)}.')
    return _starts(dates, period), period


def possible_periods(dates: pl.Series) -> list[str]:
    """Return the lengths of period, the shortest first, less those finer than the dates are."""
    finest = "month" if (dates.dt.day() == 1).all() else "day"
    finest = "year" if (dates.dt.ordinal_day() == 1).all() else finest
    return list(PERIODS)[list(PERIODS).index(finest) :]


def _starts(dates: pl.Series, period: str) -> pl.Series:
    start = pl.lit(dates).dt.truncate(PERIODS[period])
    starts = pl.select(start=start).with_columns(size=pl.count("start").over("start"))
    size = pl.col("size")
    least = (_FEW_SHARE * size.filter(size > 0).median()).clip(upper_bound=_FEW_DOCUMENTS)
    return starts.select(pl.when(size >= least).then("start")).to_series().alias(dates.name)


def last_day(starts: pl.Series, period: str) -> pl.Series:
    """Return the last day of each period."""
    return starts.dt.offset_by(PERIODS[period]).dt.offset_by("-1d")


def period_label(start: date, period: str, *, in_text: bool = False) -> str:
    """Return a period's name as people write it, such as "Sep 2025", on an axis or ``in_text``."""
    if period == "quarter":
        return f"Q{(start.month + 2) // 3} {start.year}"
    day = f"{'the week of ' * (in_text and period == 'week')}{start.day} {start:%b %Y}"
    return {"year": f"{start:%Y}", "month": f"{start:%b %Y}"}.get(period, day)
