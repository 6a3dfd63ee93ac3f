"""Figures of the tables of `Effects`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from topicsieve.errors import InputError
from topicsieve.tables.figures import COLOURS, ROW_INCHES, STYLE, date_axis, new_figure

_ROWS, _PANELS = 40, 12  # Drawn when no topics are named.
_TERMS_ACROSS, _MOST_TERMS = 4, 12
_FEWEST_FOR_A_LINE = 3  # Values of a number. Two, such as 0 and 1, are drawn as groups.


@rc_context(STYLE)
def terms(table: pl.DataFrame, topics: Sequence[int] | None, measure: str) -> Figure:
    """Draw a panel for each term, with a row for each topic. Findings are filled and coloured."""
    # A spline's coefficients mean nothing alone.
    table = table.filter(~pl.col("term").str.contains(r"^\(intercept\)$|(^|:)(s|poly)\(.*\)\["))
    if table.is_empty():
        raise InputError("The terms of a curve mean nothing alone; name its covariate to draw it.")
    labels, level = _chosen(table, topics, _ROWS), _level(table)
    table = table.filter(pl.col(level).is_in(list(labels)))
    panels = table.partition_by("term")
    panels = sorted(panels, key=lambda rows: rows["differs"].count() == 0)[:_MOST_TERMS]
    order = panels[0]["estimate"].arg_sort()
    across = min(_TERMS_ACROSS, len(panels))
    down = math.ceil(len(panels) / across)
    figure = new_figure(3 + 3 * across, down * (1 + ROW_INCHES * len(order)))
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, unsorted in zip(grid, panels, strict=False):
        rows, places = unsorted[order], np.arange(len(order))
        colours = np.where(rows["differs"].is_null(), "0.6", COLOURS[0])
        axes.axvline(0, color="0.8", lw=1)
        axes.hlines(places, rows["low"].to_numpy(), rows["high"].to_numpy(), colors=list(colours))
        faces = np.where(rows["differs"].is_null(), "white", COLOURS[0])
        axes.scatter(rows["estimate"], places, c=list(faces), edgecolors=list(colours), zorder=3)
        axes.set_yticks(places, [labels[number] for number in rows[level]])
        axes.set_title(rows["term"][0][:48])
        axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:+.3g}" if value else "0")
    for axes in grid[len(panels) :]:
        axes.remove()
    figure.supxlabel(f"Change in the {measure}, in percentage points", fontsize="medium")
    return figure


@rc_context(STYLE)
def curves(
    predicted: pl.DataFrame,
    table: pl.DataFrame,
    topics: Sequence[int] | None,
    titles: tuple[str, str, str | None],
) -> Figure:
    """Draw a panel for each topic. ``titles`` name the covariate, the measure and any ``by``."""
    labels, level = _chosen(table, topics, _PANELS), _level(table)
    across = min(3, len(labels))
    down = math.ceil(len(labels) / across)
    figure = new_figure(4 * across + 0.5, 2.2 * down + 0.6)
    for place, (number, label) in enumerate(labels.items(), 1):
        axes = figure.add_subplot(down, across, place, title=label)
        rows = predicted.filter(pl.col(level) == number)
        lines = rows.partition_by("by") if "by" in rows else [rows]
        for n, line in enumerate(lines):
            name: Any = line["by"][0] if "by" in line else None
            style = {
                "color": COLOURS[n % len(COLOURS)],
                "label": f"{name:g}" if isinstance(name, float) else f" {name}",
            }
            _draw(axes, line, 0.5 * ((n + 0.5) / len(lines) - 0.5), style)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if titles[2] is not None:
        figure.legend(*axes.get_legend_handles_labels(), title=titles[2], loc="outside right upper")
    figure.supxlabel(titles[0], fontsize="medium")
    figure.supylabel(f"Expected {titles[1]}", fontsize="medium")
    return figure


def _draw(axes: Axes, line: pl.DataFrame, shift: float, style: dict[str, Any]) -> None:
    values = line["value"]
    x, estimate, low, high = (
        line[name].to_numpy() for name in ("value", "estimate", "low", "high")
    )
    if values.dtype != pl.String and len(values) >= _FEWEST_FOR_A_LINE:
        axes.fill_between(x, low, high, color=style["color"], alpha=0.18, lw=0)
        axes.plot(x, estimate, **style)
        if values.dtype == pl.Date:
            date_axis(axes)
        return
    places = np.arange(len(values))
    axes.errorbar(places + shift, estimate, [estimate - low, high - estimate], fmt="o", **style)
    names = [f"{value:g}" if isinstance(value, float) else str(value)[:16] for value in values]
    axes.set_xticks(places, names, rotation=90 if len("".join(names)) > 40 else 0)
    axes.set_xlim(-0.6, len(places) - 0.4)


def _level(table: pl.DataFrame) -> str:
    return "subtopic" if "subtopic" in table else "topic"


def _chosen(table: pl.DataFrame, topics: Sequence[int] | None, most: int) -> dict[int, str]:
    """Return the labels of the named topics, or else of those with the lowest p-values."""
    level = _level(table)
    surest = table.sort("p_value", nulls_last=True, maintain_order=True).select(level, "name")
    labels = {number: f"{number}  {name[:40]}" for number, name in surest.rows()}
    chosen = list(labels)[:most] if topics is None else np.atleast_1d(topics).tolist()
    if not chosen or not set(chosen) <= set(labels):
        raise InputError(f"The {level}s are numbered from 0 to {len(labels) - 1}, not {topics}.")
    return {number: labels[number] for number in chosen}
