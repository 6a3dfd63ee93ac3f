"""Where the documents lie: their vectors, their neighbours, and which words carry themes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, document_frequencies, weighted_rows
from topicsieve.themes import tuning
from topicsieve.themes.contrastive import train_word_vectors
from topicsieve.themes.neighbours import nearest_neighbours
from topicsieve.themes.ngrams import smooth_by_ngrams
from topicsieve.themes.spectrum import truncated_svd
from topicsieve.themes.teacher import Teacher, distil
from topicsieve.themes.weights import centred, column_idf, topicality, unit_rows


class DocumentSpace(NamedTuple):
    """The documents as the search compares them.

    Attributes
    ----------
    words : sparse matrix of shape (n_documents, n_terms)
        Their terms, weighted by ``topicality``, in rows of unit length.
    topicality : ndarray of shape (n_terms,)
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
    n_close: int = tuning.CLOSE_NEIGHBOURS,
    n_jobs: int | None = None,
) -> DocumentSpace:
    """Place at least two documents, each of which has a word.

    A document's vector has three parts side by side: one learned from the collection, one from
    each teacher, and an SVD of the words that carry themes.
    """
    n_documents, length = counts.shape[0], np.median(np.diff(counts.indptr))
    shortness = float(1 / (1 + (length / tuning.SHORT_TEXT) ** 2))
    idf = column_idf(counts)
    rows = weighted_rows(counts, idf)

    word_vectors = train_word_vectors(rows, rng, n_jobs)
    emphasis = float(np.interp(length, tuning.TEXT_LENGTHS, tuning.EMPHASES))
    learned = _emphasised(unit_rows(rows @ word_vectors), emphasis)

    volumes = _volumes(counts, learned) if teachers else idf[:0]
    lessons = [distil(teacher, rows, word_vectors, volumes) for teacher in teachers]
    weights = [teacher.weight * (1 + tuning.SHORT_TEACHING * shortness) for teacher in teachers]
    taught = [weight**0.5 * lesson.vectors for weight, lesson in zip(weights, lessons, strict=True)]
    tables = [weight**0.5 * lesson.table for weight, lesson in zip(weights, lessons, strict=True)]

    word_weights = topicality(counts, unit_rows(np.hstack([learned, *taught])))
    words = weighted_rows(counts, word_weights)
    svd = truncated_svd(words, tuning.DIMENSIONS, rng)
    # The collection's own words keep some say, however much the teachers weigh.
    svd_weight = _svd_weight(n_documents, length) * (1 + sum(weights)) ** 0.5
    topical = svd_weight**0.5 * unit_rows(svd.documents * svd.values)

    if ngrams is not None:
        learned = smooth_by_ngrams(learned, ngrams)
    vectors = unit_rows(np.hstack([learned, *taught, topical]))
    # In a handful of documents, ten neighbours would be everybody.
    n_close = min(n_close, max(2, int(n_documents**0.5 / 1.5)))
    return DocumentSpace(
        words,
        word_weights,
        centred(vectors),
        nearest_neighbours(vectors, tuning.NEIGHBOURS_PER_CLOSE * n_close, rng, n_jobs),
        n_close,
        shortness,
        tuning.VECTOR_WEIGHT * (1 + 2 * (shortness + sum(weights))),
        idf[:, None] * np.hstack(tables) if tables else None,
    )


def _emphasised(vectors: Floats, power: float) -> Floats:
    """Stretch unit vectors along each of their main axes, by its variance to this power.

    Contrastive training spreads variance evenly. This gives broad themes their lead back.
    """
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    return unit_rows(vectors @ (axes * np.maximum(variances, 0) ** power))


def _volumes(counts: Counts, learned: Floats) -> Floats:
    """Return how far a teacher is heeded on each term: less if it is frequent and has no theme."""
    weights, frequencies = topicality(counts, learned), document_frequencies(counts)
    usual = np.average(weights, weights=frequencies * weights)
    frequent = frequencies / (frequencies + tuning.MUTING_SHARE * counts.shape[0])
    return (np.minimum(weights / usual, 1) ** (tuning.MUTING * frequent)).astype(np.float32)


def _svd_weight(n_documents: int, length: float | np.floating) -> float:
    by_length = np.interp(length, tuning.TEXT_LENGTHS, tuning.SVD_WEIGHTS)
    return float(
        min(by_length, np.interp(n_documents, tuning.MANY_DOCUMENTS, tuning.MAX_SVD_WEIGHTS))
    )
