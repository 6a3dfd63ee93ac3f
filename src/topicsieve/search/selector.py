"""The linear classifier by which a code or a seed takes its documents."""

from dataclasses import dataclass

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, unit_rows, weighted_rows, with_values
from topicsieve.storage.checks import require_array, require_number
from topicsieve.storage.schema import Schema, Storable


@dataclass(frozen=True, eq=False)
class Selector(Storable):
    """Selects the documents whose score reaches a threshold. A score needs no other document.

    Attributes
    ----------
    idf, weights : ndarray of shape (n_words,)
        Each word's inverse document frequency, and its coefficient on a document's tf-idf vector.
    threshold : float
    direction : ndarray of shape (n_dimensions,), optional
        The coefficients on a document's `meanings`, if the model has word vectors.
    bonus : float, default 0
        What a document gains by having one of the words that define the code or seed.
    """

    idf: Floats
    weights: Floats
    threshold: float
    direction: Floats | None = None
    bonus: float = 0.0

    _schema = Schema("selector", arguments=("idf", "weights", "threshold", "direction", "bonus"))

    def scores(self, counts: Counts, word_vectors: Floats | None, has_words: Bools) -> Floats:
        """Return each document's score, as an array of shape (n_documents,)."""
        scores = weighted_rows(counts, self.idf) @ self.weights
        if self.direction is not None and word_vectors is not None:
            scores += np.einsum("dj,j->d", meanings(counts, word_vectors), self.direction)
        return scores + np.float32(self.bonus) * has_words

    def _check_stored(self) -> None:
        require_array(self.idf, "word weights", np.floating, (None,), 0, 1e3)
        require_array(self.weights, "word weights", np.floating, self.idf.shape, -1e9, 1e9)
        require_number(self.threshold, "threshold", least=-1e9)
        require_number(self.bonus, "threshold", least=-1e9)
        if self.direction is not None:
            require_array(self.direction, "vectors", np.float32, (None,), -1e9, 1e9)


def meanings(counts: Counts, word_vectors: Floats) -> Floats:
    """Return the documents' unit vectors by the word vectors that an encoder taught the model."""
    return unit_rows(with_values(counts, np.log1p(counts.data, dtype=np.float32)) @ word_vectors)
