"""Counting and weighing the terms of documents, where their order in a row does not matter."""

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, sparse_rows
from topicsieve.kernels.jit import kernel
from topicsieve.kernels.rows import find_slot


def tally(terms: Ints, offsets: Ints, width: int, bonuses: Floats | None = None) -> Counts:
    """Count int32 terms by document. With ``bonuses``, damp the counts and add those."""
    longest = min(int((offsets[1:] - offsets[:-1]).max(initial=0)), width)
    slots = np.zeros(2 << int(longest).bit_length(), np.int64)
    row_offsets = np.zeros(len(offsets), np.int64)
    columns, values = np.empty(len(terms), np.int32), np.empty((len(terms), 2), np.float32)
    given = np.empty(0, np.float32) if bonuses is None else bonuses
    weigh_terms(terms, offsets, given, slots, row_offsets, columns, values)
    size = row_offsets[-1]
    cells = values[:size, int(bonuses is not None)].copy(), columns[:size].copy(), row_offsets
    return sparse_rows(*cells, width)


@kernel
def weigh_terms(
    terms: Ints,
    offsets: Ints,
    bonuses: Floats,
    slots: Ints,
    row_offsets: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    """Fill a CSR matrix with ``1 + log(count) + bonuses[the place of the first occurrence]``.

    Terms below 0 are skipped, and places beyond ``bonuses`` get none. ``slots`` is a hash table
    of zeros. Its size is a power of two above the most distinct terms that a document has.
    """
    size = 0
    for d in range(len(offsets) - 1):
        first = size
        for i in range(offsets[d], offsets[d + 1]):
            if terms[i] < 0:
                continue
            slot = find_slot(slots, columns, terms[i], first)
            if slots[slot] > first:
                values[slots[slot] - 1, 0] += 1
            else:
                place = i - offsets[d]
                columns[size], values[size, 0] = terms[i], 1
                values[size, 1] = bonuses[place] if place < len(bonuses) else 0
                size += 1
                slots[slot] = size
        for cell in range(first, size):
            values[cell, 1] += 1 + np.log(values[cell, 0])
        row_offsets[d + 1] = size


@kernel
def unit_parts(
    offsets: Ints, columns: Ints, values: Floats, edges: Ints, lengths: Floats, squares: Floats
) -> None:
    """Scale each row of a CSR matrix, in place, so that its three parts have these ``lengths``.

    The second and third part begin at the columns ``edges``. ``squares`` is room for three.
    """
    for d in range(len(offsets) - 1):
        for part in range(3):
            squares[part] = 1e-60
        for cell in range(offsets[d], offsets[d + 1]):
            part = (columns[cell] >= edges[0]) + (columns[cell] >= edges[1])
            squares[part] += np.float64(values[cell]) ** 2
        for part in range(3):
            squares[part] = lengths[part] / np.sqrt(squares[part])
        for cell in range(offsets[d], offsets[d + 1]):
            values[cell] *= squares[(columns[cell] >= edges[0]) + (columns[cell] >= edges[1])]
