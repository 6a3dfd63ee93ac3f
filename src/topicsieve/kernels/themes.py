"""The inner loops of the search for themes."""

import numpy as np

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.kernels.em import Rows
from topicsieve.kernels.jit import kernel


@kernel
def keep_nearest(
    similarity: Floats, rows: Ints, columns: Ints, nearest: Ints, scores: Floats
) -> None:
    """Enter a block of similarities into each row's list of neighbours, kept best first."""
    last = nearest.shape[1] - 1
    for i in range(len(rows)):
        row = rows[i]
        worst = scores[row, last]
        for j in range(len(columns)):
            score = similarity[i, j]
            if score <= worst:
                continue
            known = columns[j] == row
            for place in range(last + 1):
                known |= nearest[row, place] == columns[j]
            if known:
                continue
            place = last
            while place > 0 and scores[row, place - 1] < score:
                scores[row, place] = scores[row, place - 1]
                nearest[row, place] = nearest[row, place - 1]
                place -= 1
            scores[row, place] = score
            nearest[row, place] = columns[j]
            worst = scores[row, last]


@kernel
def candidate_products(rows: Rows, table: Floats, candidates: Ints, products: Floats) -> None:
    """``products = take_along_axis(matrix @ table, candidates)`` for a few candidates a row."""
    offsets, columns, values = rows
    for i in range(len(candidates)):
        for place in range(candidates.shape[1]):
            group = candidates[i, place]
            first = 0
            while candidates[i, first] != group:
                first += 1
            total = products[i, first] if first < place else np.float32(0)
            if first == place:
                for entry in range(offsets[i], offsets[i + 1]):
                    total += values[entry] * table[columns[entry], group]
            products[i, place] = total


@kernel
def least_codes(rows: Rows, codes: Array, least: Array) -> None:
    """MinHash: ``least[i] = codes[the columns of row i].min(axis=0)``."""
    offsets, columns, _ = rows
    for i in range(len(least)):
        for entry in range(offsets[i], offsets[i + 1]):
            column = columns[entry]
            for j in range(codes.shape[1]):
                least[i, j] = min(least[i, j], codes[column, j])
