"""The table of phrases that a model keeps, so that it can name any group of its inner topics."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats
from topicsieve.storage.checks import require, require_array, require_texts
from topicsieve.storage.schema import Schema, Storable


@dataclass(frozen=True, eq=False)
class Phrases(Storable):
    """Candidates for names: single words, and runs of words that several documents hold.

    Attributes
    ----------
    written : list of str
        Each phrase in its usual case.
    words : sparse matrix of shape (n_phrases, n_words)
        A 1 for each of its words.
    fitness : ndarray of shape (n_phrases,)
        How well it would read as a name, from 0 to 1.
    documents : sparse matrix of shape (n_inner, n_phrases)
        How many of each inner topic's documents hold it, of those that were read.
    sizes : ndarray of shape (n_inner,)
        How many were read.
    """

    written: list[str]
    words: Counts
    fitness: Floats
    documents: Counts
    sizes: Floats

    _schema = Schema("phrases", arguments=("written", "words", "fitness", "documents", "sizes"))

    def check_fits(self, n_inner: int, n_words: int) -> None:
        """Raise ValueError if the table is not for a model of this size."""
        shapes = self.documents.shape[0], self.words.shape[1]
        require(shapes == (n_inner, n_words), "its phrases do not fit its topics")

    def _check_stored(self) -> None:
        require_texts(self.written, "phrases")
        n_phrases, problem = len(self.written), "its phrases are damaged"
        require(sparse.issparse(self.words) and sparse.issparse(self.documents), problem)
        require(self.words.shape[0] == n_phrases == self.documents.shape[1], problem)
        require(all(self.written) and np.diff(self.words.indptr).all(), problem)
        require_array(self.fitness, "phrases", np.float32, (n_phrases,), 0, 1)
        require_array(self.documents.data, "phrases", np.float32, (None,), 1, 1e12)
        require_array(self.sizes, "phrases", np.float32, self.documents.shape[:1], 0, 1e12)
