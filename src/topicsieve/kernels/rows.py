"""Arithmetic on a few float32 rows, or on many.

SciPy's sparse sums and products take time in proportion to the number of columns, however few
rows there are. For one document against some 400,000 terms, that is more than all the other work.
"""

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, sparse_rows
from topicsieve.kernels.jit import helper, kernel

Parts = tuple[Ints, Ints, Floats]
_NO_ROWS = np.zeros(1, np.int32), np.empty(0, np.int32), np.empty(0, np.float32)


def add(first: Counts, second: Counts) -> Counts:
    """``first + second``, with each column once and in order."""
    return _matrix(add_product(_parts(first), _parts(second), _NO_ROWS), first.shape[1])


def product(weights: Counts, table: Counts) -> Counts:
    """``weights @ table``, with each column once and in order."""
    return _matrix(add_product(_NO_ROWS, _parts(weights), _parts(table)), table.shape[1])


def _parts(matrix: Counts) -> Parts:
    return matrix.indptr, matrix.indices, matrix.data


def _matrix(parts: Parts, width: int) -> Counts:
    offsets, columns, values = parts
    matrix = sparse_rows(values, columns, offsets, width)
    matrix.sort_indices()
    return matrix


@kernel
def add_product(first: Parts, weights: Parts, table: Parts) -> Parts:
    """``first + weights @ table``. Without rows, ``first`` is zero and ``table`` the identity."""
    n_rows, adds, plain = len(weights[0]) - 1, len(first[0]) > 1, len(table[0]) == 1
    room = longest = 0
    for row in range(n_rows):
        length = first[0][row + 1] - first[0][row] if adds else 0
        for entry in range(weights[0][row], weights[0][row + 1]):
            number = weights[1][entry]
            length += 1 if plain else table[0][number + 1] - table[0][number]
        room, longest = room + length, max(longest, length)
    n_slots = 2
    while n_slots <= 2 * longest:
        n_slots *= 2
    slots, offsets = np.zeros(n_slots, np.int64), np.zeros(n_rows + 1, np.int64)
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    size = offsets[0]
    for row in range(n_rows):
        out = slots, columns, values, size
        if adds:
            for cell in range(first[0][row], first[0][row + 1]):
                size = _put(out, size, first[1][cell], first[2][cell])
        for entry in range(weights[0][row], weights[0][row + 1]):
            number, factor = weights[1][entry], weights[2][entry]
            if plain:
                size = _put(out, size, number, factor)
                continue
            for cell in range(table[0][number], table[0][number + 1]):
                size = _put(out, size, table[1][cell], factor * table[2][cell])
        offsets[row + 1] = size
    return offsets, columns[:size], values[:size]


@helper
def _put(out: tuple[Ints, Ints, Floats, int], size: int, column: int, value: float) -> int:
    """Add to a cell of the row that is being written; return the number of cells so far."""
    slots, columns, values, first = out
    slot = find_slot(slots, columns, column, first)
    if slots[slot] > first:
        values[slots[slot] - 1] += value
        return size
    columns[size], values[size], slots[slot] = column, value, size + 1
    return size + 1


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


@kernel
def centre_rows(rows: Floats, centre: Floats) -> None:
    """Take ``centre`` from each dense row that is not all zeros, and scale it to length 1."""
    for row in rows:
        size, squares = np.float32(0), np.float32(0)
        for column in range(len(row)):
            size += abs(row[column])
            squares += (row[column] - centre[column]) ** 2
        # The floor keeps rounding errors from growing into directions.
        factor = np.float32((size > 0) / max(np.sqrt(squares), 1e-4))
        for column in range(len(row)):
            row[column] = (row[column] - centre[column]) * factor
