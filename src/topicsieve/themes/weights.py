"""The terms that the search reads, and how much each of them counts in a document."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from topicsieve.arrays import (
    Counts,
    Floats,
    Ints,
    document_frequencies,
    presence,
    unit_length,
    with_values,
)
from topicsieve.themes import tuning


def word_stems(vocabulary: Sequence[str]) -> Ints:
    """Return for each word the first column that has its stem, or -1 for a phrase.

    A phrase only repeats its own words, which would make a document's halves too easy to match.
    """
    word, column = pl.col("word"), pl.col("column")
    stem = word.str.replace(r"^(.{3,})s$", "$1").str.head(tuning.STEM_LETTERS)
    table = pl.DataFrame({"word": vocabulary}).with_row_index("column")
    table = table.with_columns(
        stem=pl.when(word.str.contains(r"^[\p{L}\p{M}]+$")).then(stem).otherwise(word + "#")
    )
    is_stem = pl.len().over("stem") <= tuning.MAX_WORDS_PER_STEM
    first = pl.when(is_stem).then(column.min().over("stem")).otherwise(column).cast(pl.Int64)
    stems = pl.when(word.str.contains(" ")).then(-1).otherwise(first)
    return table.select(stems).to_series().to_numpy().astype(np.int64)


def idf(frequencies: Floats | Ints, n_documents: int) -> Floats:
    """Return the smoothed inverse document frequency, which is at least 1."""
    return (1 + np.log((1 + n_documents) / (1 + frequencies))).astype(np.float32)


def column_idf(counts: Counts) -> Floats:
    """Return the `idf` of each column."""
    return idf(document_frequencies(counts), counts.shape[0])


def weighted_rows(counts: Counts, weights: Floats) -> Counts:
    """Return ``log(1 + count) * weight``, in rows of unit length."""
    values = np.log1p(counts.data) * weights[counts.indices]
    return unit_length(with_values(counts, values.astype(np.float32, copy=False)))


def tf_idf(counts: Counts) -> Counts:
    """Return the `weighted_rows` for the collection's own idf."""
    return weighted_rows(counts, column_idf(counts))


def unit_rows(vectors: Floats) -> Floats:
    """Return float32 rows of unit length. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.ascontiguousarray(vectors / np.maximum(lengths, 1e-20)[:, None], np.float32)


def centred(vectors: Floats) -> Floats:
    """Return `unit_rows` of the vectors less their mean."""
    return unit_rows(vectors - vectors.mean(axis=0))


def topicality(counts: Counts, vectors: Floats) -> Floats:
    """Return how well each word tells what a document is about, from 0 to about 1.

    It is the root of the mean product between the centred vectors of two documents that have the
    word. Idf cannot tell "goalkeeper" from "nevertheless"; this can, in any language.
    """
    holders = presence(counts).T
    offsets = vectors - vectors.mean(axis=0)
    sums = holders @ offsets
    products = np.einsum("ij,ij->i", sums, sums) - holders @ np.einsum("ij,ij->i", offsets, offsets)
    frequencies = document_frequencies(counts)
    mean = products / np.maximum(frequencies * (frequencies - 1), 1)
    return np.sqrt(np.maximum(mean, tuning.MIN_TOPICALITY**2)).astype(np.float32)
