"""A start for EM in which words that go together already share a topic.

The quadratic prior has an optimum at every clique of words, and from a random start a small
corpus cannot steer it to the useful ones.
"""

import numpy as np

from topicsieve.arrays import Counts, Floats
from topicsieve.correlations.vectors import centred_rows
from topicsieve.kernels.blas import one_blas_thread

# How strongly a word prefers the centres near it. At 0 the start is random; far above this,
# EM cannot take a word from the topic that it began in.
_SHARPNESS = 8
# Noise that parts identical documents, so that k-means finds every cluster and does not warn.
# It is far above float32's rounding, and far below the distance between two different texts.
_JITTER = 0.003


def topic_affinities(
    counts: Counts, vectors: Floats, n_topics: int, rng: np.random.Generator
) -> Floats:
    """Cluster the documents by their words' vectors; return each word's share in each cluster."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    places = centred_rows(counts @ vectors)
    centre = places.mean(axis=0)
    seed = rng.integers(2**31)
    noise = _JITTER * np.random.default_rng(seed).random(places.shape, np.float32)
    clusters = KMeans(n_topics, n_init=1, random_state=seed)
    with one_blas_thread(), threadpool_limits(1, "openmp"):  # One thread keeps the bits.
        clusters.fit(centred_rows(places, centre) + (noise - _JITTER / 2))
        centres = centred_rows(clusters.cluster_centers_)
        affinities = np.exp(_SHARPNESS * centred_rows(centred_rows(vectors), centre) @ centres.T)
    return affinities / affinities.sum(axis=1, keepdims=True)
