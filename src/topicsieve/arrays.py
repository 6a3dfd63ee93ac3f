"""The array types that pass between the layers, and shorthands for SciPy's CSR matrices.

The shorthands keep a matrix's dtype, and return flat arrays where SciPy returns ``np.matrix``.
"""

from collections.abc import Collection
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# A documents x words matrix in canonical form: positive float32 values, sorted int32 indices.
Counts: TypeAlias = sparse.csr_matrix


def sparse_rows(values: Array, columns: Ints, offsets: Ints, width: int) -> Counts:
    """Return the CSR matrix with this ``data``, ``indices`` and ``indptr``. It may share them."""
    return sparse.csr_matrix((values, columns, offsets), (len(offsets) - 1, width))


def with_values(matrix: Counts, values: Array) -> Counts:
    """Return the matrix with ``values`` in place of its ``data``. It shares the index arrays."""
    return sparse_rows(values, matrix.indices, matrix.indptr, matrix.shape[1])


def without_zeros(matrix: Counts, values: Array) -> Counts:
    """Return a copy with ``values`` in place of its ``data``, less the cells where they are 0."""
    changed = with_values(matrix, values).copy()
    changed.eliminate_zeros()
    return changed


def ranks(values: Array) -> Ints:
    """Return each value's rank in ascending order, from 0. Equal values keep their order."""
    return np.argsort(np.argsort(values, kind="stable"))


def largest(values: Floats, n: int) -> Ints:
    """Return the indices of the ``n`` largest positive values, best first and ties in order."""
    indices = np.flatnonzero(values > 0)  # Partitioning is slow among many equal zeros.
    if 0 < n < len(indices):
        positive = values[indices]
        indices = indices[positive >= np.partition(positive, -n)[-n]]
    return indices[np.argsort(-values[indices], kind="stable")[:n]]


def row_sums(matrix: Counts, values: Floats | None = None) -> Floats:
    """Return the sum of each row, optionally with ``values`` in place of the matrix's ``data``."""
    summed = matrix if values is None else with_values(matrix, values)
    return summed @ np.ones(matrix.shape[1], summed.dtype)


def column_sums(matrix: Counts) -> Floats:
    """Return the sum of each column, in float64."""
    return matrix.T @ np.ones(matrix.shape[0])


def scale_rows(matrix: Counts, factors: Floats) -> Counts:
    """Return the matrix with each row multiplied by its factor."""
    scales = np.repeat(factors.astype(matrix.dtype), np.diff(matrix.indptr))
    return with_values(matrix, matrix.data * scales)


def unit_length(matrix: Counts) -> Counts:
    """Scale each row to an L2 norm of 1. Unlike scikit-learn's ``normalize``, it takes 0 rows."""
    return scale_rows(matrix, 1 / np.maximum(np.sqrt(row_sums(matrix, matrix.data**2)), 1e-20))


def unit_rows(vectors: Floats) -> Floats:
    """Return dense float32 rows of unit length. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.ascontiguousarray(vectors / np.maximum(lengths, 1e-20)[:, None], np.float32)


def presence(matrix: Counts) -> Counts:
    """Return the binary matrix with a 1 for each stored entry."""
    return with_values(matrix, np.ones_like(matrix.data))


def document_frequencies(counts: Counts) -> Ints:
    """Return the number of documents that hold each word."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def one_hot(numbers: Ints, width: int, values: Array | None = None) -> Counts:
    """Return rows x ``width``, with 1 or the row's value at each row's number, unless it is -1."""
    if numbers.max(initial=-1) >= width:  # SciPy does not check, and would write out of bounds.
        raise ValueError(f"There is no column {numbers.max()} among {width}.")
    has_one = numbers >= 0
    data = np.ones(np.count_nonzero(has_one), np.float32) if values is None else values[has_one]
    return sparse_rows(data, numbers[has_one], np.append(0, has_one.cumsum()), width)


def count_tokens(tokens: Ints, offsets: Ints, width: int) -> Counts:
    """Return rows x ``width`` counts, where row r has ``tokens[offsets[r]:offsets[r + 1]]``."""
    counts = sparse_rows(np.ones(len(tokens), np.float32), tokens.copy(), offsets.copy(), width)
    counts.sum_duplicates()
    return counts


def indicator_rows(columns: Collection[Collection[int]], width: int) -> Counts:
    """Return a row for each list of columns, with a 1 in each of them."""
    offsets = np.cumsum([0, *map(len, columns)])
    return presence(count_tokens(np.fromiter(chain(*columns), np.int32), offsets, width))


def membership(groups: Ints, n_groups: int | None = None) -> Counts:
    """Return the groups x items indicator matrix, so ``membership(groups) @ rows`` sums by group.

    An item whose group is -1 belongs to none.
    """
    return one_hot(groups, n_groups or groups.max(initial=-1) + 1).T.tocsr()


def group_sizes(groups: Ints, n_groups: int) -> Ints:
    """Count the rows in each group. Those with -1 are in none."""
    return np.bincount(groups + 1, minlength=n_groups + 1)[1:]


def idf(frequencies: Floats | Ints, n_documents: float, floor: int = 1) -> Floats:
    """Return the smoothed inverse document frequency, which is ``floor`` for a word of them all."""
    return (floor + np.log((1 + n_documents) / (1 + frequencies))).astype(np.float32)


def weighted_rows(counts: Counts, weights: Floats) -> Counts:
    """Return ``log(1 + count) * weight`` in rows of unit length: tf-idf, if the weights are idf."""
    values = np.log1p(counts.data) * weights[counts.indices]
    return unit_length(with_values(counts, values.astype(np.float32, copy=False)))


def damped(counts: Floats) -> Floats:
    """Return ``1 + log(count)``, as scikit-learn's ``sublinear_tf``. Counts under 1 are kept."""
    return np.minimum(counts, 1) + np.log(np.maximum(counts, 1))
