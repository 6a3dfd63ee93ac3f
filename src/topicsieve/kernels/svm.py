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
    codes: Ints,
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
        _add_scores(rows, row, weights, work)
        code = codes[row]
        own_slack = np.float32(0.5 / own_cost[code])
        # In single precision, and with no maximum across the classes, this loop is vectorised.
        for column in range(width):
            sign = np.float32(1 if column == code else -1)
            slack = own_slack if column == code else other_slack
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
