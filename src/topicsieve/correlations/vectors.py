"""Short dense vectors that lie close together for words that keep the same company."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Floats
from topicsieve.kernels.blas import one_blas_thread
from topicsieve.kernels.rows import centre_rows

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


def centred_rows(rows: Floats, centre: Floats | None = None) -> Floats:
    """Subtract ``centre`` from each row and scale it to length 1. Rows of zeros stay so."""
    scaled = np.array(rows, np.float32, order="C")
    centre_rows(scaled, np.zeros(scaled.shape[1], np.float32) if centre is None else centre)
    return scaled
