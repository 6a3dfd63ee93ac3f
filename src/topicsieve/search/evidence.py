"""What a code or a seed is learned from: the documents, and what is known of its subject."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    Ints,
    column_sums,
    document_frequencies,
    idf,
    unit_rows,
    weighted_rows,
)
from topicsieve.search.selector import meanings

# Added to each variance of the meanings, in units of their mean, before they are whitened. At 0
# the axes of noise count as much as any; far above 2, the broadest themes drown the rare ones.
_SHRINKAGE = 2.0


@dataclass
class Documents:
    """A collection, with what a model knows of it.

    Attributes
    ----------
    counts : sparse matrix of shape (n_documents, n_words)
    groups : ndarray of shape (n_documents,)
        Each document's group in the model's finest partition, or -1.
    word_weights : ndarray of shape (n_words,), optional
        How much each word says about a document's theme. By default, its idf.
    word_vectors : ndarray of shape (n_words, n_dimensions), optional
        What a teacher taught the model.
    """

    counts: Counts
    groups: Ints
    word_weights: Floats | None = None
    word_vectors: Floats | None = None

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    @cached_property
    def idf(self) -> Floats:
        # One further document is counted, which keeps every weight above zero.
        return idf(document_frequencies(self.counts), len(self) + 1, floor=0)

    @cached_property
    def tf_idf(self) -> Counts:
        return weighted_rows(self.counts, self.idf)

    @cached_property
    def topical(self) -> Counts:
        """The rows by ``word_weights``, of unit length."""
        weights = self.word_weights
        return self.tf_idf if weights is None else weighted_rows(self.counts, weights)

    @cached_property
    def meanings(self) -> Floats | None:
        return None if self.word_vectors is None else meanings(self.counts, self.word_vectors)

    @cached_property
    def whitened(self) -> Floats | None:
        """The meanings, centred and whitened, of unit length."""
        vectors = self.meanings
        return None if vectors is None else self._whiten(vectors - vectors.mean(axis=0))

    def cosines(self, queries: Counts) -> Floats:
        """Return each document's cosine to the sum of some rows of counts, by meaning or words."""
        if self.word_vectors is None or self.whitened is None:
            vectors, direction = self.tf_idf, column_sums(weighted_rows(queries, self.idf))
        else:
            whitened = self._whiten(meanings(queries, self.word_vectors))
            vectors, direction = self.whitened, whitened.sum(axis=0)
        return vectors @ unit_rows(direction[None])[0]

    def similarities(self, rows: Ints, others: Ints) -> Floats:
        """Return rows x others: half the cosine by words, plus that by meaning if there is one."""
        products = (self.topical[rows] @ self.topical[others].T).toarray() / 2
        vectors = self.whitened
        return products if vectors is None else products + vectors[rows] @ vectors[others].T

    def _whiten(self, vectors: Floats) -> Floats:
        return unit_rows(vectors @ self._whitening)

    @cached_property
    def _whitening(self) -> Floats:
        assert self.meanings is not None
        offsets = self.meanings - self.meanings.mean(axis=0)
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(self))
        return axes / np.sqrt(np.abs(variances) + _SHRINKAGE * variances.mean() + 1e-12)


class Words(NamedTuple):
    """Words or phrases that point to a subject.

    Attributes
    ----------
    typed, any_form : ndarray of shape (n_documents, n_given)
        Whether a document has each as it was typed, and whether it has it in any form.
    counts : sparse matrix of shape (n_given, n_words)
        The words of the vocabulary that each stands for.
    """

    typed: Bools
    any_form: Bools
    counts: Counts

    @property
    def has_any(self) -> Bools:
        """Whether each document has one of them, in any form."""
        return np.asarray(self.any_form.any(axis=1))

    def within(self, allowed: Bools) -> "Words":
        """Return the same, as if only the ``allowed`` documents had any."""
        return Words(self.typed & allowed[:, None], self.any_form & allowed[:, None], self.counts)


class Evidence(NamedTuple):
    """What is known of a subject. Any part may be missing.

    Attributes
    ----------
    words : Words, optional
        Any one of them points to the subject.
    description : Words, optional
        The words of a sentence, which point to it together.
    examples, counter_examples : ndarray of int
        The rows of documents that are about the subject, and of some that are not.
    """

    words: Words | None = None
    description: Words | None = None
    examples: Ints = np.empty(0, np.int64)
    counter_examples: Ints = np.empty(0, np.int64)

    def has_words(self, n_documents: int) -> Bools:
        """Mark the documents that have one of ``words``, in any form."""
        return np.zeros(n_documents, bool) if self.words is None else self.words.has_any
