"""Short dense vectors that lie close together for words that keep the same company."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Floats
from topicsieve.kernels.blas import one_blas_thread

# Enough to tell fields of one science apart. Twice as many classify no better.
N_DIMENSIONS = 100


def word_vectors(table: sparse.csr_matrix) -> Floats:
    """Return a float32 vector for each column of a table, from its leading singular vectors."""
    from sklearn.utils.extmath import randomized_svd

    # The order of BLAS's sums, and so the last bits, would depend on its number of threads.
    with one_blas_thread():
        _, weights, directions = randomized_svd(
            table, min(N_DIMENSIONS, *table.shape), n_iter=2, random_state=0
        )
    vectors = directions.T * weights
    # Frequent words have the longest vectors. Halfway to unit length, rare ones count too.
    vectors /= np.sqrt(np.linalg.norm(vectors, axis=1, keepdims=True)) + 1e-9
    return np.ascontiguousarray(vectors, np.float32)


def unit_rows(rows: Floats, centre: Floats | None = None) -> Floats:
    """Subtract ``centre`` from each row and scale it to length 1. Rows of zeros stay so."""
    if centre is not None:
        rows = rows - centre * rows.any(axis=1, keepdims=True)
    # The floor keeps rounding errors from growing into directions.
    return rows / np.maximum(np.sqrt(np.einsum("df,df->d", rows, rows)), 1e-4)[:, None]
