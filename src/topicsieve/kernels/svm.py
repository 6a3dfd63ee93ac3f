"""Training linear SVMs on sparse rows, with a class in each vector lane.

Tables with a column for each class have the layout of ``simd.padded_zeros``.
"""

from typing import Any

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, lane, load, store, sums

# A CSR matrix's indptr, indices and data.
CsrArrays = tuple[Ints, Ints, Floats]
# The constant feature that carries an SVM's bias. A larger one frees it but slows the solver.
BIAS_FEATURE = np.float32(0.3)


@helper
def read_cell(columns: Ints, values: Floats, cell: int, last: int, width: int) -> Any:
    """Return where a cell's row of a table begins, and its value (0 past ``last``) as a vector."""
    index = np.uintp(min(cell, last))
    return columns[index] * width, fill(values[index] if cell <= last else np.float32(0))


@helper
def _add_scores(rows: CsrArrays, row: int, weights: Floats, out: Floats) -> None:
    """``out[0] += rows[row] @ weights``"""
    (offsets, columns, values), width = rows, weights.shape[1]
    last = offsets[row + 1] - 1
    for cell in range(offsets[row], last + 1, 4):
        a, x_a = read_cell(columns, values, cell, last, width)
        b, x_b = read_cell(columns, values, cell + 1, last, width)
        c, x_c = read_cell(columns, values, cell + 2, last, width)
        d, x_d = read_cell(columns, values, cell + 3, last, width)
        for t in range(0, width, LANES):
            v = x_a * load(weights, a + t) + x_b * load(weights, b + t)
            v = v + x_c * load(weights, c + t) + x_d * load(weights, d + t)
            store(out, t, load(out, t) + v)


@kernel
def svm_epoch(
    rows: CsrArrays,
    order: Ints,
    labels: tuple[Ints, Ints],
    own_cost: Floats,
    other_cost: float,
    gains: Floats,
    duals: Floats,
    weights: Floats,
    work: Floats,
) -> None:
    """Visit the rows in ``order``, and improve each class's SVM against the other documents.

    Each minimises ``sum(w**2 / gains) / 2 + sum_d cost_d * max(0, 1 - y_d * w @ x_d)**2`` by
    coordinate descent on its dual (Hsieh et al., 2008). ``labels`` are the indptr and indices of
    the documents x classes indicator matrix. ``own_cost`` is, by class, the cost of missing one of
    its documents. ``gains`` is features x classes, or has no rows if all are 1. ``weights`` has a
    last row for `BIAS_FEATURE`, and ``duals`` one for each document. ``work`` has five rows; the
    second is raised to each projected gradient.
    """
    (offsets, columns, values), width = rows, weights.shape[1]
    (label_offsets, classes), has_gains = labels, len(gains) > 0
    step, worst, signs, slacks, lengths = work[0], work[1], work[2], work[3], work[4]
    bias = weights[-1]
    for row in order:
        first, end = np.uintp(offsets[row]), np.uintp(offsets[row + 1])
        length = BIAS_FEATURE * BIAS_FEATURE
        if not has_gains:
            for cell in range(first, end):
                length += values[cell] * values[cell]
        for t in range(0, width, LANES):
            squares = fill(length)
            if has_gains:
                for cell in range(first, end):
                    square = fill(values[cell] * values[cell])
                    squares = squares + square * load(gains, columns[cell] * width + t)
            store(lengths, t, squares)
            store(step, t, fill(BIAS_FEATURE) * load(bias, t))
            store(signs, t, fill(np.float32(-1)))
            store(slacks, t, fill(np.float32(0.5 / other_cost)))
        for cell in range(label_offsets[row], label_offsets[row + 1]):
            signs[classes[cell]], slacks[classes[cell]] = 1, 0.5 / own_cost[classes[cell]]
        _add_scores(rows, row, weights, work)
        # In single precision, and with no maximum across the classes, this loop is vectorised.
        for column in range(width):
            dual, curvature = duals[row, column], lengths[column] + slacks[column]
            gradient = signs[column] * step[column] - np.float32(1) + slacks[column] * dual
            change = max(-gradient / curvature, -dual)
            worst[column] = max(worst[column], abs(change) * curvature)
            duals[row, column] = dual + change
            step[column] = signs[column] * change
        for t in range(0, width, LANES):
            v = load(step, t)
            if lane(sums((v * v,)), 0) > 0:  # Among many classes, a document concerns few.
                store(bias, t, load(bias, t) + fill(BIAS_FEATURE) * v)
                for cell in range(first, end):
                    at = columns[cell] * width + t
                    move = v * load(gains, at) if has_gains else v
                    store(weights, at, load(weights, at) + fill(values[cell]) * move)
