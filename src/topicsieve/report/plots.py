"""Charts of the topics as Matplotlib figures, for notebooks and slides."""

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
from topicsieve.report.tables import ReportTables
from topicsieve.tables.figures import COLOURS, ROW_INCHES, STYLE, date_axis, new_figure

_PANELS = 24  # Drawn when no topics are named.


class Plots:
    """``analysis.plot``: each method returns a Matplotlib figure.

    Those with a panel for each topic take their numbers, and by default draw the 24 largest.
    """

    def __init__(self, tables: ReportTables) -> None:
        self._tables = tables
        self._tree = tables.tree
        self._sizes = tables.topics["documents"].to_numpy()
        self._labels = [f"{t}  {name[:40]}" for t, name in enumerate(tables.topics["name"])]
        self._colours = np.array(COLOURS)[self._tree.families]

    @rc_context(STYLE)
    def sizes(self) -> Figure:
        """Each topic's documents, on a logarithmic axis so that the small ones can be read."""
        order = np.argsort(-self._sizes, kind="stable")
        figure, axes = self._rows(order)
        axes.set(
            xscale="symlog",
            xlabel=f"{self._tables.unit.capitalize()}s",
            xlim=(0, 2 * max(self._sizes.max(), 1)),
        )
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y", color="0.92")
        axes.scatter(self._sizes[order], range(len(order)), c=self._colours[order], zorder=3)
        for place, size in enumerate(self._sizes[order]):
            axes.annotate(
                f"{size:,}", (size, place), (6, 0), textcoords="offset points", va="center"
            )
        return figure

    @rc_context(STYLE)
    def tree(self) -> Figure:
        """The topics as a tree in which the most alike join first."""
        order = self._tree.order
        figure, axes = self._rows(order)
        for first, first_height, second, second_height, height in self._tree.joins:
            colour, other = self._colours[order[[int(first), int(second)]]]
            x, y = [first_height, height, height, second_height], [first, first, second, second]
            axes.plot(x, y, color=colour if colour == other else "0.6")
        axes.set(xticks=[], xlim=(0, 1.02), frame_on=False)
        return figure

    @rc_context(STYLE)
    def words(self, topics: Sequence[int] | None = None) -> Figure:
        """The share of a topic's documents that hold each of its telling words."""
        figure, panels = self._panels(topics, height=2.3)
        for topic, axes in panels.items():
            words = self._tables.words.filter(topic=topic).reverse()
            shares = words["documents"] / max(self._sizes[topic], 1)
            axes.barh(range(len(words)), shares, color=self._colours[topic])
            axes.set_yticks(range(len(words)), words["word"].to_list())
            axes.set_xlim(0, 1)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        return figure

    @rc_context(STYLE)
    def timeline(self, topics: Sequence[int] | None = None) -> Figure:
        """A topic's share in each period, with its 95% interval."""
        if self._tables.periods is None:
            raise InputError("A timeline needs dates; give the Analysis a date_column.")
        figure, panels = self._panels(topics, height=1.7)
        for topic, axes in panels.items():
            rows, colour = self._tables.periods.filter(topic=topic), self._colours[topic]
            days = rows["period"].to_numpy()
            axes.fill_between(days, rows["low"], rows["high"], color=colour, alpha=0.18, lw=0)
            axes.plot(days, rows["share"], color=colour)
            axes.set_ylim(bottom=0)
            date_axis(axes)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        return figure

    @rc_context(STYLE)
    def groups(self, topics: Sequence[int] | None = None, column: str | None = None) -> Figure:
        """A topic's share in the 12 largest groups of a column, with its 95% interval."""
        table = self._tables.groups
        if table is None or (column is not None and column not in table["column"]):
            raise InputError("Name the column among the group_columns of the Analysis first.")
        table = table.filter(column=column or table["column"][0])
        figure, panels = self._panels(
            topics, height=0.8 + 0.22 * min(table["group"].n_unique(), 12)
        )
        for topic, axes in panels.items():
            rows = table.filter(topic=topic).top_k(12, by="total").sort("group", descending=True)
            reach = rows.select(
                a=pl.col("share") - pl.col("low"), b=pl.col("high") - pl.col("share")
            )
            places, colour = range(len(rows)), self._colours[topic]
            axes.errorbar(rows["share"], places, xerr=reach.to_numpy().T, fmt="o", color=colour)
            axes.set_yticks(places, rows["group"].str.head(24).to_list())
            axes.set(xlim=(0, None), ylim=(-0.6, len(rows) - 0.4))
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        return figure

    def _rows(self, order: Any) -> tuple[Figure, Axes]:
        figure = new_figure(8, 0.8 + ROW_INCHES * len(order))
        axes = figure.add_subplot(ylim=(len(order) - 0.4, -0.6))
        axes.set_yticks(range(len(order)), [self._labels[topic] for topic in order])
        axes.tick_params(axis="y", length=0)
        return figure, axes

    def _panels(
        self, topics: Sequence[int] | None, height: float
    ) -> tuple[Figure, dict[int, Axes]]:
        largest = np.argsort(-self._sizes, kind="stable")[:_PANELS]
        chosen = np.atleast_1d(largest if topics is None else topics).tolist()
        if not chosen or not set(chosen) <= set(range(len(self._sizes))):
            raise InputError(f"Topics are numbered from 0 to {len(self._sizes) - 1}, not {topics}.")
        n_columns = min(3, len(chosen))
        n_rows = math.ceil(len(chosen) / n_columns)
        figure = new_figure(4 * n_columns, height * n_rows)
        return figure, {
            topic: figure.add_subplot(n_rows, n_columns, place, title=self._labels[topic])
            for place, topic in enumerate(chosen, 1)
        }
