"""A bar chart of the topics' sizes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.errors import InputError
from topicsieve.scores.capacity import Capacities, capacities

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELS = {"documents": "documents, N(t)", "tokens": "tokens, n(t)", "shares": "share, p(t)"}
# With more topics than this, their numbers would collide on the axis.
_MOST_LABELLED = 12


def plot_capacities(
    model: Any,
    measure: Literal["documents", "tokens", "shares"] = "documents",
    *,
    expected: Sequence[float] | Floats | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw each topic's size under its own number, with the degree of imbalance as the title.

    Parameters
    ----------
    model : a fitted model, or the result of `topicsieve.scores.capacities`
    measure : "documents" for N(t), "tokens" for n_t, or "shares" for p(t)
    expected : one size for each topic, optional
        Drawn as marks, after scaling to the bars' total.
    ax : Matplotlib axes, optional
        Where to draw. The default is a new figure, which is ``ax.figure`` of the result.
    """
    from matplotlib import pyplot, ticker

    if measure not in _LABELS:
        raise InputError(f'measure can be "documents", "tokens" or "shares", not {measure!r}.')
    sizes = model if isinstance(model, Capacities) else capacities(model)
    heights = getattr(sizes, measure)
    if expected is not None and np.shape(expected) != heights.shape:
        raise InputError(f"expected must hold {len(heights)} sizes, one for each topic.")

    ax = ax or pyplot.subplots(layout="constrained")[1]
    topics = np.arange(len(heights))
    ax.bar(topics, heights, color="#4c78a8")
    if expected is not None:
        marks = np.asarray(expected) * heights.sum() / np.sum(expected)
        ax.hlines(marks, topics - 0.45, topics + 0.45, color="#e45f2b", label="expected")
    if len(topics) <= _MOST_LABELLED:
        ax.set_xticks(topics)
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    imbalance = sizes.document_imbalance if measure == "documents" else sizes.token_imbalance
    title = f"imbalance {imbalance:.1f}" if np.isfinite(imbalance) else "a topic is empty"
    ax.set(xlabel="topic", ylabel=_LABELS[measure], title=title)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
