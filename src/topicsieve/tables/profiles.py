"""The tf-idf vectors of documents, and each topic's centroid and most typical documents."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import (
    Counts,
    Floats,
    Ints,
    document_frequencies,
    idf,
    membership,
    presence,
    row_sums,
    unit_length,
    weighted_rows,
)

# Documents with a higher cosine are near-copies of each other. Lower values give more varied
# examples, which are less central.
_NEAR_COPY = 0.7
_CANDIDATES = 300  # The most central documents, among which typical ones are sought.


class Profiles(NamedTuple):
    """Summaries of the documents that have each topic as their main one."""

    vectors: Counts  # Documents x words: tf-idf, of unit length.
    centroids: Counts  # Topics x words: the mean vector, of unit length.
    centrality: Floats  # By document: the cosine to its topic's other documents.


def inverse_frequencies(counts: Counts) -> Floats:
    """Return each word's `idf` with a floor of 0, so that the commonest words hardly count.

    One further document is counted, which keeps every weight above zero.
    """
    return idf(document_frequencies(counts), counts.shape[0] + 1, floor=0)


def sum_by_topic(matrix: Counts, main_topics: Ints, n_topics: int) -> Counts:
    """Add up the rows of each topic's documents."""
    return membership(main_topics, n_topics) @ matrix


def document_frequencies_by_topic(counts: Counts, main_topics: Ints, n_topics: int) -> Counts:
    """Return how many documents of each topic hold each word."""
    return sum_by_topic(presence(counts), main_topics, n_topics)


def profile_topics(counts: Counts, main_topics: Ints, n_topics: int) -> Profiles:
    """Summarise each topic's documents, in memory that grows with the counts alone."""
    return profile_vectors(
        weighted_rows(counts, inverse_frequencies(counts)), main_topics, n_topics
    )


def profile_vectors(vectors: Counts, main_topics: Ints, n_topics: int) -> Profiles:
    """Return `profile_topics` from the ``vectors`` of other profiles of the same documents."""
    sums = sum_by_topic(vectors, main_topics, n_topics)
    products = np.zeros(vectors.shape[0])
    for topic in range(n_topics):
        rows = np.flatnonzero(main_topics == topic)
        products[rows] = vectors[rows] @ sums[topic].toarray()[0] - 1  # Less its cosine to itself.
    others = np.sqrt(np.maximum(row_sums(sums, sums.data**2)[main_topics] - 2 * products - 1, 1))
    return Profiles(
        vectors=vectors,
        centroids=unit_length(sums),
        centrality=np.maximum(products, 0) / others,
    )


def centroid_cosines(profiles: Profiles) -> Floats:
    """Return the cosines between the topics' centroids."""
    return np.clip((profiles.centroids @ profiles.centroids.T).toarray(), 0, 1)


def choose_examples(
    profiles: Profiles, rows: Ints, candidates: Ints, n_typical: int, n_random: int
) -> tuple[list[int], list[int]]:
    """Return the most central ``candidates``, without near-copies, and other ``rows`` at random.

    The largest share of the topic would mislead: it goes to short documents, and is mostly ties.
    """
    central = candidates[np.argsort(-profiles.centrality[candidates], kind="stable")[:_CANDIDATES]]
    vectors = profiles.vectors[central]
    free = np.ones(len(central), bool)
    typical: list[int] = []
    while len(typical) < n_typical and free.any():
        best = int(free.argmax())
        typical.append(int(central[best]))
        free &= vectors @ vectors[best].toarray()[0] < _NEAR_COPY
        free[best] = False
    others = np.random.default_rng(len(rows)).permutation(np.setdiff1d(rows, typical))
    return typical, sorted(others[:n_random].tolist())
