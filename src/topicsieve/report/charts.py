"""The geometry of the report's charts. Positions are fractions of a chart's width or height."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Floats
from topicsieve.tables.periods import period_label
from topicsieve.tables.quoting import percent

_WIDTH, _HEIGHT = 1000, 100  # Of a timeline's view box.
_MOST_TICKS = 4  # The dates that fit side by side on a phone.

Row = dict[str, Any]


def timeline(rows: pl.DataFrame, period: str, finding: Row | None) -> Row:
    """Return a chart of one share over time: a line within the band of its interval.

    ``rows`` has one topic's or subtopic's periods. The time of its ``finding``, if any, is marked.
    """
    starts = rows["period"].to_list()
    labels = [period_label(start, period) for start in starts]
    days = np.array([start.toordinal() for start in starts])
    x = (days - days[0]) / (days[-1] - days[0])
    share, low, high = rows.select("share", "low", "high").to_numpy().T
    # A period of very few documents has a huge interval, which must not flatten the line.
    top = _round_up(min(1, high.max(), max(1.2 * share.max(), 1.2 * np.median(high))))
    ticks = {int(np.abs(x - place).argmin()) for place in np.linspace(0, 1, _MOST_TICKS)}
    apart = [n for n in sorted(ticks) if x[n] in (0, 1) or 0.25 < x[n] < 0.75]
    return {
        "top": top,
        "line": _path(x, share / top),
        "band": _path(np.r_[x, x[::-1]], np.r_[high, low[::-1]] / top) + "Z",
        "ticks": [(x[n], labels[n]) for n in apart],
        "marked": finding and _span(x, starts, finding["since"], finding["until"] or date.max),
        "steps": rows.with_columns(label=pl.Series(labels)).to_dicts(),
        "summary": f"From {percent(share[0])} in {labels[0]} to {percent(share[-1])} in "
        f"{labels[-1]}; highest in {labels[share.argmax()]}.",
    }


def ranges(rows: Sequence[Row], overall: float) -> Row:
    """Place each row's ``mean``, ``low`` and ``high``, and the ``overall`` mean, on one axis."""
    means = [overall, *(row["mean"] for row in rows)]
    ends = [row[end] for row in rows for end in ("low", "high") if row[end] is not None]
    # A rare topic's interval may run off the axis, so that it does not crowd the means together.
    reach = (max(means) - min(means)) / 4 or 1
    first = max(min(means + ends), min(means) - reach)
    last = min(max(means + ends), max(means) + reach)

    def place(row: Row, name: str) -> float:
        value = row["mean"] if row[name] is None else row[name]
        return float(np.clip((value - first) / (last - first or 1), 0, 1))

    return {
        "first": first,
        "last": last,
        "overall": overall,
        "overall_at": (overall - first) / (last - first or 1),
        "rows": [{**row, "at": [place(row, n) for n in ("low", "mean", "high")]} for row in rows],
    }


def _span(x: Floats, starts: list[date], since: date, until: date) -> tuple[float, float]:
    """Return the left and right edges of the periods that a span of days touches."""
    edges = np.r_[0, (x[1:] + x[:-1]) / 2, 1]
    first, last = (max(sum(start <= day for start in starts), 1) for day in (since, until))
    return edges[first - 1], edges[last]


def _path(x: Floats, heights: Floats) -> str:
    y = _HEIGHT * (1 - np.minimum(heights, 1))
    return "M" + " ".join(f"{a:.0f},{b:.0f}" for a, b in zip(_WIDTH * x, y, strict=True))


def _round_up(value: float) -> float:
    """Return the next round number, for the top of an axis."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * step for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if unit * step >= value)
