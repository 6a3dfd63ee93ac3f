"""Word vectors from a truncated SVD of the PMI matrix, and an initial Phi that is based on them."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats
from topicsieve.kernels.threads import one_blas_thread

# Length of a word vector: enough to tell fields of one science apart. 200 classify no better.
N_DIMENSIONS = 100
# Inverse temperature of the softmax over a word's cosines to the clusters. At 0 the initial Phi is
# random; far above 8, EM cannot move a word out of its initial topic.
_SHARPNESS = 8
# Noise that separates identical documents, so that k-means finds every cluster and does not warn.
# It is far above float32's rounding, and far below the distance between two different texts.
_JITTER = 0.003
# Floor on the norm that a row is divided by, so that rounding errors do not become directions.
_MIN_NORM = 1e-4


def word_vectors(matrix: sparse.csr_matrix) -> Floats:
    """Return float32 vectors, columns x at most 100, from a matrix's leading singular vectors."""
    from sklearn.utils.extmath import randomized_svd

    # The order of BLAS's sums, and so the last bits, would depend on its number of threads.
    with one_blas_thread():
        _, weights, directions = randomized_svd(
            matrix, min(N_DIMENSIONS, *matrix.shape), n_iter=2, random_state=0
        )
    vectors = directions.T * weights
    # Frequent words have the longest vectors. Taking the norms' square root lifts rare words.
    vectors /= np.sqrt(np.linalg.norm(vectors, axis=1, keepdims=True)) + 1e-9
    return np.ascontiguousarray(vectors, np.float32)


def centred_rows(rows: Floats, centre: Floats | None = None) -> Floats:
    """Subtract ``centre`` from each row and scale it to unit length. Rows of zeros stay zeros."""
    centred = np.array(rows, np.float32, order="C")
    if centre is not None:
        centred[centred.any(axis=1)] -= centre
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), _MIN_NORM)


def topic_affinities(
    counts: Counts, vectors: Floats, n_topics: int, rng: np.random.Generator
) -> Floats:
    """Return words x topics weights for an initial Phi in which related words share a topic.

    Documents are clustered by k-means on the sums of their word vectors, and each word gets a
    softmax over the clusters. The quadratic prior needs this: it has a local optimum at every
    clique of words, and from a random start a small corpus cannot steer it to the useful ones.
    """
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    document_vectors = centred_rows(counts @ vectors)
    centre = document_vectors.mean(axis=0)
    seed = rng.integers(2**31)
    noise = _JITTER * np.random.default_rng(seed).random(document_vectors.shape, np.float32)
    clusters = KMeans(n_topics, n_init=1, random_state=seed)
    with one_blas_thread(), threadpool_limits(1, "openmp"):  # For repeatable sums.
        clusters.fit(centred_rows(document_vectors, centre) + (noise - _JITTER / 2))
        centres = centred_rows(clusters.cluster_centers_)
        affinities = np.exp(_SHARPNESS * centred_rows(centred_rows(vectors), centre) @ centres.T)
    return affinities / affinities.sum(axis=1, keepdims=True)
