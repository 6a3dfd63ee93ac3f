"""Reading a topics x words table once or twice, where NumPy would make copies of it."""

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import kernel


@kernel
def row_sums(table: Floats, sums: Floats) -> None:
    """``sums[:] = table.sum(axis=1, dtype=np.float64)``"""
    for t in range(len(table)):
        total = 0.0
        for w in range(table.shape[1]):
            total += table[t, w]
        sums[t] = total


@kernel
def count_at_most(table: Floats, limits: Floats, counts: Ints) -> None:
    """``counts[:] = (table <= limits[:, None]).sum(axis=1)``"""
    for t in range(len(table)):
        count = np.int32(0)
        for w in range(table.shape[1]):
            count = np.int32(count + (table[t, w] <= limits[t]))
        counts[t] = count


@kernel
def add_kernels(
    weights: Floats, first: int, size: int, factors: Floats, threshold: float, sums: Floats
) -> None:
    """Add to each topic's three sums 1, the weight and p(t|w), for each word of its kernel.

    The words are ``size`` columns from ``first`` on. p(t|w) is in proportion to
    ``weights[t, w] * factors[t]``, and in a kernel it is at least ``threshold``.
    """
    by_word, least = np.zeros(size), np.empty(size)
    for t in range(len(weights)):
        row, factor = weights[t, first:], factors[t]
        for w in range(size):
            by_word[w] += row[w] * factor
    for w in range(size):
        least[w] = threshold * by_word[w] if by_word[w] > 0 else np.inf
    for t in range(len(weights)):
        row, factor, found = weights[t, first:], factors[t], False
        for w in range(size):  # Without a branch this runs in vectors, and many rows end here.
            found |= row[w] * factor >= least[w]
        if found:
            for w in range(size):
                if row[w] * factor >= least[w]:
                    sums[0, t] += 1
                    sums[1, t] += row[w]
                    sums[2, t] += row[w] * factor / by_word[w]
