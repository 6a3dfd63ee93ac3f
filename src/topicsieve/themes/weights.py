"""How much each word of a document counts in the search."""

import numpy as np

from topicsieve.arrays import (
    Counts,
    Floats,
    Ints,
    document_frequencies,
    presence,
    unit_length,
    with_values,
)
from topicsieve.themes.products import times

# A word that shows no theme keeps this weight, so that a text of such words still gets a topic.
LEAST_TOPICALITY = 0.01


def idf(frequencies: Floats | Ints, n_documents: int) -> Floats:
    """Return the smoothed inverse document frequency, which is at least 1."""
    return (1 + np.log((1 + n_documents) / (1 + frequencies))).astype(np.float32)


def rarity(counts: Counts) -> Floats:
    """Return each word's `idf`."""
    return idf(document_frequencies(counts), counts.shape[0])


def weighted_rows(counts: Counts, weights: Floats) -> Counts:
    """Return rows of unit length, in which each repeat of a word counts for less than the last."""
    values = np.log1p(counts.data) * weights[counts.indices]
    return unit_length(with_values(counts, values.astype(np.float32, copy=False)))


def unit_rows(vectors: Floats) -> Floats:
    """Return float32 rows of unit length. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.ascontiguousarray(vectors / np.maximum(lengths, 1e-20)[:, None], np.float32)


def topicality(counts: Counts, vectors: Floats, n_jobs: int | None = 1) -> Floats:
    """Return how well each word tells what a document is about, from 0 to about 1.

    It is the root of the mean product between the centred vectors of two documents that have the
    word. Rarity cannot tell "goalkeeper" from "nevertheless"; this can, in any language.
    """
    holders = presence(counts).T
    centred = vectors - vectors.mean(axis=0)
    sums = times(holders, centred, n_jobs)
    products = np.einsum("ij,ij->i", sums, sums) - holders @ np.einsum("ij,ij->i", centred, centred)
    frequencies = document_frequencies(counts)
    mean = products / np.maximum(frequencies * (frequencies - 1), 1)
    return np.sqrt(np.maximum(mean, LEAST_TOPICALITY**2)).astype(np.float32)
