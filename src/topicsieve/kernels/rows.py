"""Sums and products of sparse float32 rows.

SciPy's take time in proportion to the number of columns, however few rows there are. For one
document against some 400,000 terms, that is more than all the other work.
"""

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, sparse_rows
from topicsieve.kernels.jit import helper, kernel


def add(first: Counts, second: Counts) -> Counts:
    """``first + second``, with each column once and in order."""
    n_rows = first.shape[0]
    # Row d of the sum is row d plus row n + d of the two stacked.
    offsets = np.concatenate([first.indptr[:-1], second.indptr + np.int64(len(first.data))])
    columns = np.concatenate([first.indices, second.indices])
    stacked = offsets, columns, np.concatenate([first.data, second.data])
    pairs = np.arange(2 * n_rows, dtype=np.int32).reshape(2, n_rows).T.ravel()
    both = np.arange(0, 2 * n_rows + 1, 2), pairs, np.ones(2 * n_rows, np.float32)
    return _multiply(both, stacked, first.shape[1])


def product(weights: Counts, table: Counts) -> Counts:
    """``weights @ table``, with each column once and in order."""
    rows = weights.indptr, weights.indices, weights.data
    return _multiply(rows, (table.indptr, table.indices, table.data), table.shape[1])


def _multiply(
    weights: tuple[Ints, Ints, Floats], table: tuple[Ints, Ints, Floats], width: int
) -> Counts:
    offsets, rows, factors = weights
    starts, stops = (table[0][at].astype(np.int64) for at in (rows, rows + 1))
    reach = np.zeros(len(rows) + 1, np.int64)
    (stops - starts).cumsum(out=reach[1:])
    sizes = np.minimum(reach[offsets[1:]] - reach[offsets[:-1]], width)
    slots = np.zeros(2 << int(sizes.max(initial=0)).bit_length(), np.int64)
    room, ends = sizes.sum(), offsets.astype(np.int64)
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    sum_runs(ends, starts, stops, factors, *table[1:], slots, columns, values)
    matrix = sparse_rows(values[: ends[-1]], columns[: ends[-1]], ends, width)
    matrix.sort_indices()
    return matrix


@kernel
def sum_runs(
    offsets: Ints,
    starts: Ints,
    stops: Ints,
    factors: Floats,
    given_columns: Ints,
    given_values: Floats,
    slots: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    """Fill a CSR matrix whose rows are sums of runs of the given cells, each times its factor.

    ``offsets`` divides the runs among the rows, and is overwritten with the result's. ``slots``
    is a hash table of zeros, whose size is a power of two above the longest row of the result.
    """
    size, first_run = 0, 0
    for row in range(1, len(offsets)):
        first = size
        for run in range(first_run, offsets[row]):
            for cell in range(starts[run], stops[run]):
                column = given_columns[cell]
                slot = find_slot(slots, columns, column, first)
                if slots[slot] <= first:
                    columns[size], values[size] = column, 0
                    size += 1
                    slots[slot] = size
                values[slots[slot] - 1] += factors[run] * given_values[cell]
        first_run, offsets[row] = offsets[row], size


@helper
def find_slot(slots: Ints, columns: Ints, column: int, first: int) -> int:
    """Return the slot of a column in the row that begins at cell ``first``, or an empty one.

    A slot holds a cell's number plus 1. Those of earlier rows count as empty.
    """
    mask = len(slots) - 1
    slot = (column * 40503) & mask
    while slots[slot] > first and columns[slots[slot] - 1] != column:
        slot = (slot + 1) & mask
    return slot
