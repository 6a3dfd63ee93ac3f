"""The inner loops of the search for themes."""

import numpy as np

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.kernels.em import CsrRows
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
def candidate_products(
    rows: CsrRows,
    vectors: Floats,
    centres: tuple[Floats, Floats],
    candidates: Ints,
    chosen: Ints,
    products: Floats,
) -> None:
    """Multiply the chosen documents' words, and their vectors, by their candidates' ``centres``.

    ``products`` is documents x candidates x 2.
    """
    offsets, columns, values = rows
    for i in chosen:
        for place in range(candidates.shape[1]):
            group, first = np.uintp(candidates[i, place]), 0
            while candidates[i, first] != candidates[i, place]:
                first += 1
            by_words, by_vector = products[i, first, 0], products[i, first, 1]
            if first == place:
                by_words = by_vector = np.float32(0)
                for entry in range(offsets[i], offsets[i + 1]):
                    by_words += values[entry] * centres[0][group, np.uintp(columns[entry])]
                for j in range(vectors.shape[1]):
                    by_vector += vectors[i, j] * centres[1][group, j]
            products[i, place, 0], products[i, place, 1] = by_words, by_vector


@kernel
def least_codes(rows: CsrRows, codes: Array, least: Array) -> None:
    """MinHash: ``least[i] = codes[the columns of row i].min(axis=0)``."""
    offsets, columns, _ = rows
    for i in range(len(least)):
        for entry in range(offsets[i], offsets[i + 1]):
            column = columns[entry]
            for j in range(codes.shape[1]):
                least[i, j] = min(least[i, j], codes[column, j])
