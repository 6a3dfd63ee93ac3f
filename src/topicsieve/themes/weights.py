"""The terms that the search reads, and how much each of them counts in a document."""

from collections.abc import Sequence

import numpy as np

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    document_frequencies,
    idf,
    presence,
    unit_rows,
    weighted_rows,
)
from topicsieve.themes import tuning


def are_phrases(vocabulary: Sequence[str]) -> Bools:
    """Tell which entries are phrases, which the search leaves out.

    A phrase only repeats its own words, which would make a document's halves too easy to match.
    """
    return np.array([" " in word for word in vocabulary], bool)


def column_idf(counts: Counts) -> Floats:
    """Return the `idf` of each column."""
    return idf(document_frequencies(counts), counts.shape[0])


def tf_idf(counts: Counts) -> Counts:
    """Return the `weighted_rows` for the collection's own idf."""
    return weighted_rows(counts, column_idf(counts))


def centred(vectors: Floats) -> Floats:
    """Return `unit_rows` of the vectors less their mean."""
    return unit_rows(vectors - vectors.mean(axis=0))


def topicality(counts: Counts, vectors: Floats, volumes: Floats | float = 1) -> Floats:
    """Return how well each word tells what a document is about, from 0 to about 1.

    It is the root of the mean product between the centred vectors of two documents that have the
    word. Idf cannot tell "goalkeeper" from "nevertheless"; this can, in any language. It is
    multiplied by the word's entry of ``volumes``.
    """
    holders = presence(counts).T
    offsets = vectors - vectors.mean(axis=0)
    sums = holders @ offsets
    products = np.einsum("ij,ij->i", sums, sums) - holders @ np.einsum("ij,ij->i", offsets, offsets)
    frequencies = document_frequencies(counts)
    mean = products / np.maximum(frequencies * (frequencies - 1), 1)
    return np.sqrt(np.maximum(mean * volumes**2, tuning.MIN_TOPICALITY**2)).astype(np.float32)
