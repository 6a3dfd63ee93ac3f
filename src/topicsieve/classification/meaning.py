"""Placing documents by the company that their words keep, so that a synonym counts too."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from topicsieve.arrays import Counts, Floats, sparse_rows
from topicsieve.classification.linear import Linear
from topicsieve.classification.terms import Terms
from topicsieve.correlations.vectors import centred_rows, word_vectors
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.matrices import document_frequencies
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes.weights import idf

# Stems that get a vector from the training text, and documents from which those are learned.
_MOST_STEMS = 20_000
_MOST_DOCUMENTS = 30_000
# Documents whose mean is the centre. The SVM's biases make up for what is left of its error.
_CENTRE_DOCUMENTS = 1000


@dataclass(frozen=True)
class Meaning(Storable):
    """A vector for each of a run of columns, from ``first`` on, and then one of zeros.

    ``centre`` is the direction that all training documents share, which is taken out.
    """

    first: int
    vectors: Floats
    centre: Floats

    _schema = Schema("vector_features", arguments=("first", "vectors", "centre"))

    @classmethod
    def from_text(cls, terms: Terms, table: Counts) -> Self:
        """Learn vectors for the stems, by latent semantic analysis of the table of terms."""
        first = int(terms.edges[0])
        sample = table[:: -(-table.shape[0] // _MOST_DOCUMENTS)]
        documents = document_frequencies(sample)[first : terms.edges[1]]
        # The rarest stems come last, and one that a single document has keeps no company.
        documents = documents[: np.clip(np.count_nonzero(documents > 1), 1, _MOST_STEMS)]
        stems = sample[:, first : first + len(documents)]
        weights = idf(documents, stems.shape[0]) * (documents > 1)
        stems.data *= weights[stems.indices]
        lengths = np.sqrt(stems.power(2) @ np.ones(stems.shape[1], np.float32))
        stems.data /= np.repeat(np.maximum(lengths, 1e-20), np.diff(stems.indptr))
        return cls._centred(first, word_vectors(stems) * weights[:, None], sample)

    @classmethod
    def from_correlations(cls, correlations: WordCorrelations, table: Counts) -> Self:
        """Take the external words' vectors. ``table`` has a column for each of those words."""
        return cls._centred(0, correlations.weighted_vectors(), table)

    @classmethod
    def _centred(cls, first: int, vectors: Floats, table: Counts) -> Self:
        zeros = np.zeros(vectors.shape[1], np.float32)
        vectors = np.vstack([vectors, zeros])
        sample = table[:: -(-table.shape[0] // _CENTRE_DOCUMENTS)]
        return cls(first, vectors, cls(first, vectors, zeros)(sample).mean(axis=0))

    def __call__(self, table: Counts) -> Floats:
        """Return a vector of unit length for each document, or zeros if no word has one."""
        rows = np.minimum((table.indices - self.first).astype(np.uint32), len(self.vectors) - 1)
        known = sparse_rows(table.data, rows.astype(np.int32), table.indptr, len(self.vectors))
        places = centred_rows(self._summed(known))
        return centred_rows(places, self.centre)

    @cached_property
    def _summed(self) -> Linear:
        return Linear(self.vectors, np.zeros_like(self.centre))

    def _check_stored(self) -> None:
        require_array(self.centre, "word vectors", np.float32, (None,))
        require_array(self.vectors, "word vectors", np.float32, (None, len(self.centre)))
        require(len(self.vectors) and 0 <= self.first < 2**31, "its word vectors are damaged")
