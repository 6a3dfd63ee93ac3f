"""Linear support vector machines, one a class, trained side by side.

Each minimises ``|w|**2 / 2 + sum_d cost_d * max(0, 1 - y_d * w @ x_d)**2`` by coordinate
descent on its dual (Hsieh et al., 2008). The classes share each visit to a document, so its
features are read once and the work on them is vectorised.
"""

from typing import Any

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, load, store


@helper
def _cell(features: Ints, values: Floats, cell: int, last: int, width: int) -> Any:
    """Return where a cell's row of weights begins, and its value (0 past ``last``) as a vector."""
    place = np.uintp(min(cell, last))
    return features[place] * width, fill(values[place] if cell <= last else np.float32(0))


@kernel
def svm_epoch(
    offsets: Ints,
    features: Ints,
    values: Floats,
    order: Ints,
    labels: Ints,
    own_cost: Floats,
    other_cost: float,
    duals: Floats,
    weights: Floats,
    step: Floats,
    worst: Floats,
) -> None:
    """Visit the rows in ``order`` of a CSR matrix; raise ``worst`` to each projected gradient.

    ``weights`` is features x classes and ``duals`` documents x classes; both are updated.
    ``own_cost`` is, by class, the cost of missing one of its documents. The classes are padded
    to whole vectors.
    """
    n_classes, other_slack = weights.shape[1], np.float32(0.5 / other_cost)
    for document in order:
        first, last = offsets[document], offsets[document + 1] - 1
        length = np.float32(0)
        for cell in range(np.uintp(first), np.uintp(last + 1)):
            length += values[cell] * values[cell]
        for column in range(n_classes):
            step[column] = 0
        for cell in range(first, last + 1, 4):
            a, x_a = _cell(features, values, cell, last, n_classes)
            b, x_b = _cell(features, values, cell + 1, last, n_classes)
            c, x_c = _cell(features, values, cell + 2, last, n_classes)
            d, x_d = _cell(features, values, cell + 3, last, n_classes)
            for t in range(0, n_classes, LANES):
                v = x_a * load(weights, a + t) + x_b * load(weights, b + t)
                v = v + x_c * load(weights, c + t) + x_d * load(weights, d + t)
                store(step, t, load(step, t) + v)
        label = labels[document]
        own_slack = np.float32(0.5 / own_cost[label])
        # In single precision, and with no maximum across the classes, this loop is vectorised.
        for column in range(n_classes):
            sign = np.float32(1 if column == label else -1)
            slack = own_slack if column == label else other_slack
            dual = duals[document, column]
            gradient = sign * step[column] - np.float32(1) + slack * dual
            change = max(-gradient / (length + slack), -dual)
            worst[column] = max(worst[column], abs(change) * (length + slack))
            duals[document, column] = dual + change
            step[column] = sign * change
        for cell in range(first, last + 1):
            a, x_a = _cell(features, values, cell, last, n_classes)
            for t in range(0, n_classes, LANES):
                store(weights, a + t, load(weights, a + t) + x_a * load(step, t))


@kernel
def add_scores(features: Floats, weights: Floats, scores: Floats) -> None:
    """``scores += features @ weights``"""
    for row in range(len(features)):
        for feature in range(len(weights)):
            value = features[row, feature]
            for column in range(weights.shape[1]):
                scores[row, column] += value * weights[feature, column]
