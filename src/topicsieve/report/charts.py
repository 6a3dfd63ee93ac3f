"""The geometry of the report's charts, as SVG paths."""

import math
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Floats
from topicsieve.tables.dendrogram import Dendrogram
from topicsieve.tables.periods import period_label
from topicsieve.tables.quoting import percent

_WIDTH, _HEIGHT = 1000, 100


def timeline(periods: pl.DataFrame, period: str) -> dict[str, Any]:
    """Return a chart of each topic's share over time: a line within the band of its interval."""
    starts = periods["period"].unique(maintain_order=True)
    labels = [period_label(start, period) for start in starts]
    days = starts.to_physical().to_numpy()
    x = (days - days[0]) * _WIDTH / max(days[-1] - days[0], 1)
    edges = np.concatenate([[0], (x[1:] + x[:-1]) / 2, [_WIDTH]]).round().astype(int)
    charts = []
    for rows in periods.partition_by("topic"):
        share, low, high = rows.select("share", "low", "high").to_numpy().T
        # A period of very few documents has a huge interval, which must not flatten the line.
        top = _round_up(min(1, high.max(), max(1.5 * share.max(), 1.5 * np.median(high))))
        steps = [
            {**row, "label": label, "x": left, "width": right - left}
            for row, label, left, right in zip(
                rows.to_dicts(), labels, edges[:-1], edges[1:], strict=True
            )
        ]
        charts.append(
            {
                "top": top,
                "line": _path(x, share / top),
                "band": _path(np.r_[x, x[::-1]], np.r_[high, low[::-1]] / top) + "Z",
                "steps": steps,
                "summary": f"From {percent(share[0])} in {labels[0]} to {percent(share[-1])} in "
                f"{labels[-1]}; highest in {labels[share.argmax()]}.",
            }
        )
    return {"period": period, "first": labels[0], "last": labels[-1], "charts": charts}


def branches(tree: Dendrogram) -> list[dict[str, Any]]:
    """Return a bracket for each join, with the root at the left, and its family if it has one."""
    families = tree.families[tree.order]
    brackets = []
    for first, first_height, second, second_height, height in tree.joins:
        family = families[int(first)]
        left, top, bottom = (100 * (1 - h) for h in (height, first_height, second_height))
        brackets.append(
            {
                "family": family if family == families[int(second)] else "",
                "path": f"M{top:.1f} {first:.2f}H{left:.1f}V{second:.2f}H{bottom:.1f}",
            }
        )
    return brackets


def _path(x: Floats, heights: Floats) -> str:
    y = _HEIGHT * (1 - np.minimum(heights, 1))
    return "M" + " ".join(f"{a:.0f},{b:.0f}" for a, b in zip(x, y, strict=True))


def _round_up(value: float) -> float:
    """Return the next round number, for the top of an axis."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * step for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if unit * step >= value)
