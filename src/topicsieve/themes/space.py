"""Where the documents lie: their vectors, their neighbours, and which words carry themes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    Ints,
    document_frequencies,
    unit_rows,
    weighted_rows,
)
from topicsieve.themes import tuning
from topicsieve.themes.contrastive import train_word_vectors
from topicsieve.themes.neighbours import nearest_neighbours
from topicsieve.themes.ngrams import smooth_by_ngrams
from topicsieve.themes.proper_names import name_volumes
from topicsieve.themes.teacher import Teacher, distil
from topicsieve.themes.weights import centred, column_idf, topicality

# Eigenvalues under this share of the largest are rounding errors of float32.
_ROUNDING = 1e-6


class DocumentSpace(NamedTuple):
    """The documents as the search compares them.

    Attributes
    ----------
    words : sparse matrix of shape (n_documents, n_terms)
        Their terms, weighted by ``topicality``, in rows of unit length.
    topicality : ndarray of shape (n_terms,)
    volumes : ndarray of shape (n_terms,)
        Under 1 for the proper names that are muted, in ``topicality`` and in the vectors.
    vectors : ndarray of shape (n_documents, n_dimensions)
        Centred, and of unit length.
    nearest : ndarray of shape (n_documents, n_neighbours)
        Each one's neighbours, best first.
    n_close : int
        How many of those are close enough to share a group with it.
    shortness : float
        From 0 for long texts to 1 for texts of a word or two.
    vector_weight : float
        The weight of a document's vector beside its words, when it chooses a group.
    term_vectors : ndarray of shape (n_terms, n_taught_dimensions) or None
        What the teachers taught: ``log(1 + counts) @ term_vectors`` gives a document's meaning.
    """

    words: Counts
    topicality: Floats
    volumes: Floats
    vectors: Floats
    nearest: Ints
    n_close: int
    shortness: float
    vector_weight: float
    term_vectors: Floats | None

    @property
    def close(self) -> Ints:
        """The close neighbours, of shape (n_documents, n_close)."""
        return self.nearest[:, : self.n_close]


def embed_documents(
    counts: Counts,
    rng: np.random.Generator,
    *,
    teachers: Sequence[Teacher] = (),
    ngrams: Counts | None = None,
    is_name: Bools | None = None,
    n_close: int = tuning.CLOSE_NEIGHBOURS,
    n_jobs: int | None = None,
) -> DocumentSpace:
    """Place at least two documents, each of which has a word.

    A document's vector has three parts side by side: one learned from the collection, one from
    each teacher, and its own words that carry themes, in as few dimensions.
    """
    n_documents, length = counts.shape[0], np.median(np.diff(counts.indptr))
    shortness = float(1 / (1 + (length / tuning.SHORT_TEXT) ** 2))
    idf = column_idf(counts)
    rows = weighted_rows(counts, idf)

    word_vectors = train_word_vectors(rows, rng, n_jobs)
    volumes = np.ones_like(idf) if is_name is None else name_volumes(rows, word_vectors, is_name)
    learned = unit_rows(rows @ (word_vectors * volumes[:, None]))

    heeded = volumes * _teachers_volumes(counts, learned) if teachers else volumes
    lessons = [distil(teacher, rows, word_vectors, heeded) for teacher in teachers]
    weights = [teacher.weight * (1 + tuning.SHORT_TEACHING * shortness) for teacher in teachers]
    taught = [weight**0.5 * lesson.vectors for weight, lesson in zip(weights, lessons, strict=True)]
    tables = [weight**0.5 * lesson.table for weight, lesson in zip(weights, lessons, strict=True)]

    word_weights = topicality(counts, unit_rows(np.hstack([learned, *taught])), volumes)
    words = weighted_rows(counts, word_weights)
    # The collection's own words keep some say, however much the teachers weigh.
    literal_weight = _literal_weight(n_documents, length) * (1 + sum(weights)) ** 0.5
    literal = [literal_weight**0.5 * _projected(words, learned)] if literal_weight else []

    if ngrams is not None:
        learned = smooth_by_ngrams(learned, ngrams)
    vectors = unit_rows(np.hstack([learned, *taught, *literal]))
    # In a handful of documents, ten neighbours would be everybody.
    n_close = min(n_close, max(2, int(n_documents**0.5 / 1.5)))
    return DocumentSpace(
        words,
        word_weights,
        volumes,
        centred(vectors),
        nearest_neighbours(vectors, tuning.NEIGHBOURS_PER_CLOSE * n_close, rng, n_jobs),
        n_close,
        shortness,
        tuning.VECTOR_WEIGHT * (1 + 2 * (shortness + sum(weights))),
        idf[:, None] * np.hstack(tables) if tables else None,
    )


def _projected(words: Counts, learned: Floats) -> Floats:
    """Project the rows onto the directions among the terms along which ``learned`` varies.

    It is one step from the learned vectors towards an SVD, and keeps shared words in view.
    """
    directions = words.T @ learned
    squares, axes = np.linalg.eigh(directions.T @ directions)
    kept = squares > _ROUNDING * squares[-1]
    return unit_rows(words @ (directions @ (axes[:, kept] / np.sqrt(squares[kept]))))


def _teachers_volumes(counts: Counts, learned: Floats) -> Floats:
    """Return how far a teacher is heeded on each term: less if it is frequent and has no theme."""
    weights, frequencies = topicality(counts, learned), document_frequencies(counts)
    usual = np.average(weights, weights=frequencies * weights)
    frequent = frequencies / (frequencies + tuning.MUTING_SHARE * counts.shape[0])
    return (np.minimum(weights / usual, 1) ** (tuning.MUTING * frequent)).astype(np.float32)


def _literal_weight(n_documents: int, length: float | np.floating) -> float:
    by_length = np.interp(length, tuning.TEXT_LENGTHS, tuning.LITERAL_WEIGHTS)
    by_number = np.interp(n_documents, tuning.MANY_DOCUMENTS, tuning.MAX_LITERAL_WEIGHTS)
    return float(min(by_length, by_number))
