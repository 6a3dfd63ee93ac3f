"""Linear classifiers of sparse rows, with a class in each vector lane.

Tables with a column for each class have the layout of ``simd.padded_zeros``.
"""

from typing import Any

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.rows import Parts
from topicsieve.kernels.simd import LANES, fill, lane, load, log, store, sums, where_above

# The constant feature that carries an SVM's bias. A larger one frees it but slows the solver.
BIAS_FEATURE = np.float32(0.3)


@helper
def read_cell(columns: Ints, values: Floats, cell: int, last: int, width: int) -> Any:
    """Return where a cell's row of a table begins, and its value (0 past ``last``) as a vector."""
    place = np.uintp(min(cell, last))
    return columns[place] * width, fill(values[place] if cell <= last else np.float32(0))


@helper
def _add_row(rows: Parts, row: int, weights: Floats, out: Floats, at: int) -> None:
    """``out.flat[at : at + width] += rows[row] @ weights``"""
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
            store(out, at + t, load(out, at + t) + v)


@kernel
def add_scores(rows: Parts, weights: Floats, scores: Floats) -> None:
    """``scores += rows @ weights``. Unlike BLAS, it sums a row alike in any batch."""
    for row in range(len(scores)):
        _add_row(rows, row, weights, scores, row * weights.shape[1])


@kernel
def add_by_class(rows: Parts, labels: Ints, totals: Floats) -> None:
    """Add each row to ``totals[:, its label]``, unless that is -1. Without values, a cell is 1."""
    offsets, columns, values = rows
    for row in range(len(labels)):
        if labels[row] >= 0:
            for cell in range(np.uintp(offsets[row]), np.uintp(offsets[row + 1])):
                value = values[cell] if len(values) else np.float32(1)
                totals[np.uintp(columns[cell]), np.uintp(labels[row])] += value


@kernel
def bayes_logs(own: Floats, others: Floats, factors: Floats, smoothing: Floats) -> None:
    """Turn the totals in ``own`` into the weights of naive Bayes, and fill those of its complement.

    With ``x = own * factors``: ``own = log(1 + x / smoothing[0])``, and
    ``others = -log(1 + (x.sum(axis=1, keepdims=True) - x) / smoothing[1])``.
    """
    one, to_own, to_others = fill(1.0), fill(1 / smoothing[0]), fill(1 / smoothing[1])
    for row in range(len(own)):
        total = fill(0.0)
        for t in range(0, len(factors), LANES):
            total = total + load(own, row * len(factors) + t) * load(factors, t)
        total = sums((total,))
        for t in range(0, len(factors), LANES):
            at = row * len(factors) + t
            x = load(own, at) * load(factors, t)
            rest = where_above(total, x, total - x)
            store(own, at, log(one + x * to_own))
            store(others, at, fill(0.0) - log(one + rest * to_others))


@kernel
def class_entropy(totals: Floats, factors: Floats, smoothing: float, out: Floats) -> None:
    """Fill ``out`` with each row's sum, and the entropy of ``row * factors + smoothing``.

    Columns with a factor of 0 are padding, and take no part.
    """
    for row in range(len(totals)):
        plain = total = logs = fill(0.0)
        for t in range(0, len(factors), LANES):
            x, factor = load(totals, row * len(factors) + t), load(factors, t)
            y = x * factor + fill(smoothing)
            used = where_above(factor, fill(0.0), y)
            plain, total, logs = plain + x, total + used, logs + used * log(y)
        all_sums = sums((plain, total, logs, logs))
        out[0, row] = lane(all_sums, 0)
        out[1, row] = lane(log(fill(lane(all_sums, 1))), 0) - lane(all_sums, 2) / lane(all_sums, 1)


@kernel
def svm_epoch(
    rows: Parts,
    order: Ints,
    labels: Ints,
    own_cost: Floats,
    other_cost: float,
    duals: Floats,
    weights: Floats,
    work: Floats,
) -> None:
    """Visit the rows in ``order``, and improve each class's SVM against the other classes.

    Each minimises ``|w|**2 / 2 + sum_d cost_d * max(0, 1 - y_d * w @ x_d)**2`` by coordinate
    descent on its dual (Hsieh et al., 2008). ``own_cost`` is, by class, the cost of missing one
    of its documents. ``weights`` has a last row for `BIAS_FEATURE`, and ``duals`` one for each
    document. ``work`` has two rows; the second is raised to each projected gradient.
    """
    (offsets, columns, values), width = rows, weights.shape[1]
    other_slack = np.float32(0.5 / other_cost)
    step, worst, bias = work[0], work[1], weights[-1]
    for row in order:
        first, end = np.uintp(offsets[row]), np.uintp(offsets[row + 1])
        length = BIAS_FEATURE * BIAS_FEATURE
        for cell in range(first, end):
            length += values[cell] * values[cell]
        for t in range(0, width, LANES):
            store(step, t, fill(BIAS_FEATURE) * load(bias, t))
        _add_row(rows, row, weights, work, 0)
        label = labels[row]
        own_slack = np.float32(0.5 / own_cost[label])
        # In single precision, and with no maximum across the classes, this loop is vectorised.
        for column in range(width):
            sign = np.float32(1 if column == label else -1)
            slack = own_slack if column == label else other_slack
            dual = duals[row, column]
            gradient = sign * step[column] - np.float32(1) + slack * dual
            change = max(-gradient / (length + slack), -dual)
            worst[column] = max(worst[column], abs(change) * (length + slack))
            duals[row, column] = dual + change
            step[column] = sign * change
        for t in range(0, width, LANES):
            v = load(step, t)
            if lane(sums((v * v,)), 0) > 0:  # Among many classes, a document concerns few.
                store(bias, t, load(bias, t) + fill(BIAS_FEATURE) * v)
                for cell in range(first, end):
                    at = columns[cell] * width + t
                    store(weights, at, load(weights, at) + fill(values[cell]) * v)
