"""What all Matplotlib figures share. Import this only to draw one."""

from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

COLOURS = ("#2f6fd0", "#d9731a", "#12917c", "#c8467e", "#7b5bd1", "#6e9420", "#1f93b8", "#a9822a")
STYLE: Any = {
    "text.parse_math": False,  # Two dollar signs in a name are no formula.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
}
ROW_INCHES = 0.24


def new_figure(width: float, height: float) -> Figure:
    """Return a figure that a notebook shows once, as a cell's result, and pyplot does not keep."""
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    pyplot.close(figure)
    return figure


def date_axis(axes: Axes) -> None:
    """Label the horizontal axis with a few short dates."""
    locator = AutoDateLocator(minticks=3, maxticks=7)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
