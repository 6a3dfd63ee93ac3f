"""The tf-idf vectors of documents, and the centroid and word counts of each topic's documents."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import (
    Counts,
    Floats,
    Ints,
    document_frequencies,
    membership,
    presence,
    row_sums,
    unit_length,
)
from topicsieve.themes.weights import idf, weighted_rows


class Profiles(NamedTuple):
    """Summaries of the documents that have each topic as their main one."""

    vectors: Counts  # Documents x words: tf-idf, of unit length.
    centroids: Counts  # Topics x words: the mean vector, of unit length.
    centrality: Floats  # By document: the cosine to its topic's other documents.


def inverse_frequencies(counts: Counts) -> Floats:
    """Return each word's `idf` without its floor of 1, so that a word of every document has none.

    One further document is counted, which keeps every weight above zero.
    """
    return idf(document_frequencies(counts), counts.shape[0] + 1) - 1


def sum_by_topic(matrix: Counts, main_topics: Ints, n_topics: int) -> Counts:
    """Add up the rows of each topic's documents."""
    return membership(main_topics, n_topics) @ matrix


def document_frequencies_by_topic(counts: Counts, main_topics: Ints, n_topics: int) -> Counts:
    """Return how many documents of each topic hold each word."""
    return sum_by_topic(presence(counts), main_topics, n_topics)


def profile_topics(counts: Counts, main_topics: Ints, n_topics: int) -> Profiles:
    """Summarise each topic's documents, in memory that grows with the counts alone."""
    vectors = weighted_rows(counts, inverse_frequencies(counts))
    sums = sum_by_topic(vectors, main_topics, n_topics)
    products = np.zeros(counts.shape[0])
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
