"""Linear support vector machines, one a class, trained side by side.

Each minimises ``|w|**2 / 2 + sum_d cost_d * max(0, 1 - y_d * w @ x_d)**2`` by coordinate
descent on its dual (Hsieh et al., 2008). The classes share each visit to a document, so its
features are read once and the work on them is vectorised.
"""

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import kernel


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
) -> float:
    """Visit the rows in ``order`` of a CSR matrix; return the largest projected gradient.

    ``weights`` is features x classes and ``duals`` documents x classes; both are updated.
    ``own_cost`` is, by class, the cost of missing one of its documents.
    """
    n_classes = weights.shape[1]
    worst = 0.0
    for document in order:
        cells = range(np.uint64(offsets[document]), np.uint64(offsets[document + 1]))
        length = np.float32(0)
        for column in range(n_classes):
            step[column] = 0
        for cell in cells:
            feature, value = np.uint32(features[cell]), values[cell]
            length += value * value
            for column in range(n_classes):
                step[column] += value * weights[feature, column]
        for column in range(n_classes):
            own = column == labels[document]
            sign = 1.0 if own else -1.0
            slack = 0.5 / (own_cost[column] if own else other_cost)
            dual = duals[document, column]
            gradient = sign * step[column] - 1 + slack * dual
            change = max(-gradient / (length + slack), -dual)
            worst = max(worst, abs(change) * (length + slack))
            duals[document, column] = dual + change
            step[column] = sign * change
        for cell in cells:
            feature, value = np.uint32(features[cell]), values[cell]
            for column in range(n_classes):
                weights[feature, column] += value * step[column]
    return worst


@kernel
def add_scores(features: Floats, weights: Floats, scores: Floats) -> None:
    """``scores += features @ weights``"""
    for row in range(len(features)):
        for feature in range(len(weights)):
            value = features[row, feature]
            for column in range(weights.shape[1]):
                scores[row, column] += value * weights[feature, column]
