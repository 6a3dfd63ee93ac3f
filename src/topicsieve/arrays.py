"""The array types that pass between the layers."""

from copy import copy
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# Documents x words: float32 values above zero, int32 column numbers, sorted within each row.
Counts: TypeAlias = sparse.csr_matrix


def sparse_rows(values: Array, columns: Ints, offsets: Ints, width: int) -> Counts:
    """Return the CSR matrix of arrays that are known to be sound. It may share them."""
    if len(offsets) != 2:
        return sparse.csr_matrix((values, columns, offsets), (len(offsets) - 1, width))
    # For a single document, SciPy's checks take longer than counting its words.
    matrix = copy(_empty_row(width))
    matrix.data, matrix.indices = values, columns.astype(np.int32, copy=False)
    matrix.indptr = offsets.astype(np.int32, copy=False)
    return matrix


def with_values(matrix: Counts, values: Array) -> Counts:
    """Return a matrix with other values in the same cells. It shares the index arrays."""
    return sparse_rows(values, matrix.indices, matrix.indptr, matrix.shape[1])


def ranks(values: Array) -> Ints:
    """Return each value's place in rising order, from 0. Equal values keep their order."""
    return np.argsort(np.argsort(values, kind="stable"))


@lru_cache(maxsize=64)
def _empty_row(width: int) -> Counts:
    return sparse.csr_matrix((1, width))
