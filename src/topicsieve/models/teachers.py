"""A `TopicModel`'s sources of outside knowledge: an encoder, embeddings and word correlations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, largest
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.encoders import Encoder
from topicsieve.errors import InputError
from topicsieve.themes import tuning
from topicsieve.themes.repeats import Distinct
from topicsieve.themes.teacher import Teacher, read_within_budget
from topicsieve.themes.texts import TextSource
from topicsieve.themes.weights import tf_idf


@dataclass(frozen=True)
class SearchInputs:
    """What a fit was given beside its counts.

    Attributes
    ----------
    vocabulary : sequence of str
    texts : TextSource or None
        None if only the counts are at hand.
    encoder : Encoder or None
    budget : int
        The most tokens that the encoder reads.
    embeddings : ndarray of shape (n_documents, n_dimensions) or None
    correlations : WordCorrelations or None
    """

    vocabulary: Sequence[str]
    texts: TextSource | None
    encoder: Encoder | None
    budget: int
    embeddings: Floats | None
    correlations: WordCorrelations | None

    def teachers(self, documents: Distinct, *, verbose: bool = False) -> list[Teacher]:
        """Return the documents' vectors from each source that is given, with its weight."""
        found = []
        if self.encoder is not None:
            vectors = read_within_budget(
                self.encoder,
                documents.counts,
                lambda places: self._readable(documents, places),
                self.budget,
                verbose=verbose,
            )
            found.append(Teacher(vectors, tuning.ENCODER_WEIGHT))
        if self.embeddings is not None:
            found.append(Teacher(self.embeddings[documents.rows], tuning.ENCODER_WEIGHT))
        if (links := self.correlations) is not None:
            links.check_coverage(self.vocabulary, np.asarray(documents.counts.sum(axis=0)).ravel())
            vectors = tf_idf(documents.counts) @ (links.selector(self.vocabulary) @ links.vectors_)
            found.append(Teacher(vectors, tuning.CORRELATION_WEIGHT))
        return found

    def _readable(self, documents: Distinct, places: Ints) -> list[str]:
        """Return some documents' texts or, where only counts are kept, their main words."""
        if self.texts is not None:
            rows, had_boilerplate = documents.rows[places], documents.had_boilerplate[places]
            return self.texts.openings(rows, had_boilerplate).to_list()
        return [self._main_words(row) for row in tf_idf(documents.counts)[places]]

    def _main_words(self, row: Counts) -> str:
        columns = row.indices[largest(row.data, tuning.OPENING_TOKENS[0] // 2)]
        return " ".join(self.vocabulary[column] for column in columns)


def read_embeddings(embeddings: Any, n_documents: int) -> Floats:
    """Return the user's vectors, checked, in float32."""
    try:
        vectors = np.asarray(embeddings, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(
            "embeddings must be a dense array of numbers, a row a document."
        ) from error
    if vectors.ndim != 2 or len(vectors) != n_documents or not vectors.size:
        raise InputError(
            f"embeddings must have a row for each of the {n_documents:,} documents, empty ones "
            f"included, but their shape is {vectors.shape}."
        )
    if not np.isfinite(vectors).all():
        row = np.isfinite(vectors).all(axis=1).argmin()
        raise InputError(f"Row {row} of the embeddings holds NaN or infinity; use zeros for a gap.")
    return vectors
