"""Dense features: the sum of a document's word vectors, through which a synonym counts too."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from topicsieve.arrays import (
    Counts,
    Floats,
    document_frequencies,
    idf,
    sparse_rows,
    unit_length,
    with_values,
)
from topicsieve.classification.terms import TermFeatures
from topicsieve.correlations.vectors import centred_rows, word_vectors
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes.teacher import Teacher, distil

# The most stems that get a vector from the training text, and the most documents from which those
# are learned. Both bound the time of the SVD.
_MAX_STEMS = 20_000
_MAX_DOCUMENTS = 30_000
# Documents whose mean is the centre. The SVM's biases make up for what is left of its error.
_CENTRE_DOCUMENTS = 1000


@dataclass(frozen=True)
class WordVectorFeatures(Storable):
    """Vectors for consecutive columns of a table of terms.

    Attributes
    ----------
    first_column : int
        The first column that has a vector.
    vectors : ndarray of shape (n_columns, n_dimensions)
    centre : ndarray of shape (n_dimensions,)
        The mean vector of the training documents, which is subtracted.
    """

    _schema = Schema("vector_features", arguments=("first_column", "vectors", "centre"))

    first_column: int
    vectors: Floats
    centre: Floats

    @classmethod
    def from_text(cls, terms: TermFeatures, table: Counts) -> Self:
        """Learn vectors for the stems, by latent semantic analysis of the table of terms."""
        sample = _sample(table, _MAX_DOCUMENTS)
        tfidf, weights = _stem_rows(terms, sample)
        return cls._centred(terms.first_stem, word_vectors(tfidf) * weights[:, None], sample)

    @classmethod
    def from_encoder(cls, terms: TermFeatures, table: Counts, encoded: Floats) -> Self:
        """Learn vectors for the stems, whose sums are near to the documents' ``encoded`` vectors.

        A row of zeros there is a document that the encoder has not read.
        """
        tfidf, weights = _stem_rows(terms, table)
        own = word_vectors(_sample(tfidf, _MAX_DOCUMENTS))
        lesson = distil(Teacher(encoded, 1.0), tfidf, own, np.ones(len(own), np.float32))
        vectors = np.array(lesson.table * weights[:, None], np.float32, order="C")
        return cls._centred(terms.first_stem, vectors, table)

    @classmethod
    def from_correlations(cls, correlations: WordCorrelations, table: Counts) -> Self:
        """Take the external words' vectors. ``table`` has a column for each of those words."""
        return cls._centred(0, correlations.weighted_vectors(), table)

    @classmethod
    def _centred(cls, first_column: int, vectors: Floats, table: Counts) -> Self:
        zeros = np.zeros(vectors.shape[1], np.float32)
        uncentred = cls(first_column, vectors, zeros).transform(_sample(table, _CENTRE_DOCUMENTS))
        return cls(first_column, vectors, uncentred.mean(axis=0))

    def transform(self, table: Counts) -> Floats:
        """Return a vector of unit length for each document, or zeros if no word has one."""
        # As unsigned numbers, the columns before the first lie beyond the last.
        rows = (table.indices - self.first_column).astype(np.uint32)
        cells = np.flatnonzero(rows < len(self.vectors))
        own = table.data[cells], rows[cells].view(np.int32), cells.searchsorted(table.indptr)
        sums = sparse_rows(*own, len(self.vectors)) @ self.vectors
        return centred_rows(centred_rows(sums), self.centre)

    def _check_stored(self) -> None:
        require_array(self.centre, "word vectors", np.float32, (None,))
        require_array(self.vectors, "word vectors", np.float32, (None, len(self.centre)))
        require(
            len(self.vectors) and 0 <= self.first_column < 2**31, "its word vectors are damaged"
        )


def _stem_rows(terms: TermFeatures, table: Counts) -> tuple[Counts, Floats]:
    """Return the tf-idf rows of the commonest stems, and the weight of each stem."""
    first = terms.first_stem
    frequencies = document_frequencies(table)[first : terms.first_bigram]
    # The rarest stems come last, and one that a single document has tells of no other.
    frequencies = frequencies[: np.clip(np.count_nonzero(frequencies > 1), 1, _MAX_STEMS)]
    stems = table[:, first : first + len(frequencies)]
    weights = idf(frequencies, stems.shape[0]) * (frequencies > 1)
    return unit_length(with_values(stems, stems.data * weights[stems.indices])), weights


def _sample(table: Counts, max_rows: int) -> Counts:
    return table[:: -(-table.shape[0] // max_rows)]
