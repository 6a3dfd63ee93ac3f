"""How much each word of a document counts in the search."""

import numpy as np
from scipy import sparse

from topicsieve import arrays
from topicsieve.arrays import Array, Counts, Floats, Ints
from topicsieve.themes.products import times

# A word that shows no theme keeps this weight, so that a text of such words still gets a topic.
LEAST_TOPICALITY = 0.01


def with_values(matrix: Counts, values: Array) -> Counts:
    """`arrays.with_values`, in the float32 that the search works in."""
    return arrays.with_values(matrix, values.astype(np.float32, copy=False))


def row_sums(matrix: Counts) -> Floats:
    return matrix @ np.ones(matrix.shape[1], np.float32)


def scale_rows(matrix: Counts, factors: Floats) -> Counts:
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def document_frequencies(counts: Counts) -> Ints:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def idf(frequencies: Floats | Ints, n_documents: int) -> Floats:
    """Return the smoothed inverse document frequency, which is at least 1."""
    return (1 + np.log((1 + n_documents) / (1 + frequencies))).astype(np.float32)


def rarity(counts: Counts) -> Floats:
    """Return each word's `idf`."""
    return idf(document_frequencies(counts), counts.shape[0])


def weighted_rows(counts: Counts, weights: Floats) -> Counts:
    """Return rows of unit length, in which each repeat of a word counts for less than the last."""
    values = np.log1p(counts.data) * weights[counts.indices]
    lengths = np.sqrt(row_sums(with_values(counts, values * values)))
    return scale_rows(with_values(counts, values), 1 / np.maximum(lengths, 1e-20))


def unit_rows(vectors: Floats) -> Floats:
    """Return float32 rows of unit length. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.ascontiguousarray(vectors / np.maximum(lengths, 1e-20)[:, None], np.float32)


def membership(groups: Ints, n_groups: int | None = None) -> Counts:
    """Return groups x members, so that ``membership(groups) @ rows`` sums each group's rows."""
    members = np.flatnonzero(groups >= 0)
    shape = (n_groups or groups.max() + 1, len(groups))
    return sparse.csr_matrix((np.ones(len(members), np.float32), (groups[members], members)), shape)


def topicality(counts: Counts, vectors: Floats, n_jobs: int | None = 1) -> Floats:
    """Return how well each word tells what a document is about, from 0 to about 1.

    It is the root of the mean product between the centred vectors of two documents that have the
    word. Rarity cannot tell "goalkeeper" from "nevertheless"; this can, in any language.
    """
    holders = with_values(counts, np.ones(counts.nnz, np.float32)).T
    centred = vectors - vectors.mean(axis=0)
    sums = times(holders, centred, n_jobs)
    products = np.einsum("ij,ij->i", sums, sums) - holders @ np.einsum("ij,ij->i", centred, centred)
    frequencies = document_frequencies(counts)
    mean = products / np.maximum(frequencies * (frequencies - 1), 1)
    return np.sqrt(np.maximum(mean, LEAST_TOPICALITY**2)).astype(np.float32)
