"""What the documents of each topic look like: their mean direction and the words they hold."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.matrices import document_frequencies, membership, presence, row_sums, unit_length
from topicsieve.themes.weights import weighted_rows


class Profiles(NamedTuple):
    """Summaries of the documents that have each topic as their main one."""

    vectors: Counts  # Documents x words: tf-idf, of unit length.
    centroids: Counts  # Topics x words: the mean vector's direction.
    centrality: Floats  # By document: the cosine to its topic's other documents.


def inverse_frequencies(counts: Counts) -> Floats:
    """Return each word's idf, which is near zero for a word that every document holds."""
    return np.log((counts.shape[0] + 2) / (document_frequencies(counts) + 1)).astype(np.float32)


def sum_by_topic(matrix: Counts, main_topics: Ints, n_topics: int) -> Counts:
    """Add up the rows of each topic's documents."""
    return membership(main_topics, n_topics) @ matrix


def count_holders(counts: Counts, main_topics: Ints, n_topics: int) -> Counts:
    """Return how many documents of each topic hold each word."""
    return sum_by_topic(presence(counts), main_topics, n_topics)


def profile_topics(counts: Counts, main_topics: Ints, n_topics: int) -> Profiles:
    """Summarise each topic's documents, in memory that grows with the counts alone."""
    vectors = weighted_rows(counts, inverse_frequencies(counts))
    sums = sum_by_topic(vectors, main_topics, n_topics)
    towards = np.zeros(counts.shape[0])
    for topic in range(n_topics):
        rows = np.flatnonzero(main_topics == topic)
        towards[rows] = vectors[rows] @ sums[topic].toarray()[0] - 1  # Less its cosine to itself.
    others = np.sqrt(np.maximum(row_sums(sums, sums.data**2)[main_topics] - 2 * towards - 1, 1))
    return Profiles(
        vectors=vectors,
        centroids=unit_length(sums),
        centrality=np.maximum(towards, 0) / others,
    )


def centroid_cosines(profiles: Profiles) -> Floats:
    """Return the cosines between the topics' centroids."""
    return np.clip((profiles.centroids @ profiles.centroids.T).toarray(), 0, 1)
