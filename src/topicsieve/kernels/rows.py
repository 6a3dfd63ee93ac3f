"""Arithmetic on a few float32 rows, or on many.

SciPy's sparse sums and products take time in proportion to the number of columns, however few
rows there are. For one document against some 400,000 terms, that is more than all the other work.
"""

import threading
from typing import Any

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, sparse_rows
from topicsieve.kernels.jit import helper, kernel

Parts = tuple[Ints, Ints, Floats]
_NO_ROWS = np.zeros(1, np.int32), np.empty(0, np.int32), np.empty(0, np.float32)
_local = threading.local()


def add(first: Counts, second: Counts) -> Counts:
    """``first + second``, with each column once and in order."""
    width = first.shape[1]
    total = matrix_of(add_product(parts_of(first), parts_of(second), _NO_ROWS, blank(width)), width)
    total.sort_indices()
    return total


def product(weights: Counts, table: Counts) -> Counts:
    """``weights @ table``, with each column once, in any order."""
    width = table.shape[1]
    return matrix_of(add_product(_NO_ROWS, parts_of(weights), parts_of(table), blank(width)), width)


def parts_of(matrix: Counts) -> Parts:
    """Return a CSR matrix as kernels take it."""
    return matrix.indptr, matrix.indices, matrix.data


def matrix_of(parts: Parts, width: int) -> Counts:
    """The inverse of `parts_of`."""
    return sparse_rows(parts[2], parts[1], parts[0], width)


def blank(width: int) -> Floats:
    """Return this thread's zeros, so many at least. A kernel sums a row there, and clears it."""
    if len(getattr(_local, "zeros", ())) <= width:
        _local.zeros = np.zeros(width + 1, np.float32)
    return _local.zeros


@helper
def put(sums: Floats, columns: Ints, size: int, column: int, value: Any) -> int:
    """Add to a row's ``sums``, and list a new column; return the number of cells so far.

    It writes ``columns[size]`` in any case: whether a column is new is too hard to predict.
    """
    before = sums[np.uintp(column)]
    sums[np.uintp(column)], columns[np.uintp(size)] = before + value, column
    return size + ((before == 0) & (value != 0))


@helper
def move_out(sums: Floats, columns: Ints, values: Floats, first: int, size: int) -> None:
    """Finish the row whose cells begin at ``first``."""
    for cell in range(np.uintp(first), np.uintp(size)):
        column = np.uintp(columns[cell])
        values[cell], sums[column] = sums[column], 0


@kernel
def add_product(first: Parts, weights: Parts, table: Parts, sums: Floats) -> Parts:
    """``first + weights @ table``. Without rows, ``first`` is zero and ``table`` the identity."""
    n_rows, adds, plain = len(weights[0]) - 1, len(first[0]) > 1, len(table[0]) == 1
    room = len(first[1]) + 1
    for number in weights[1]:
        room += 1 if plain else table[0][number + 1] - table[0][number]
    offsets = np.zeros(n_rows + 1, np.int64)
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    size = offsets[0]
    for row in range(n_rows):
        if adds:
            for cell in range(np.uintp(first[0][row]), np.uintp(first[0][row + 1])):
                size = put(sums, columns, size, first[1][cell], first[2][cell])
        for entry in range(weights[0][row], weights[0][row + 1]):
            number, factor = weights[1][entry], weights[2][entry]
            if plain:
                size = put(sums, columns, size, number, factor)
                continue
            for cell in range(np.uintp(table[0][number]), np.uintp(table[0][number + 1])):
                size = put(sums, columns, size, table[1][cell], factor * table[2][cell])
        move_out(sums, columns, values, offsets[row], size)
        offsets[row + 1] = size
    return offsets, columns[:size], values[:size]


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
