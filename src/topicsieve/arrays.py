"""The array types that pass between the layers."""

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


def with_values(matrix: Counts, values: Array) -> Counts:
    """Return a matrix with other values in the same cells. It shares the index arrays."""
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
