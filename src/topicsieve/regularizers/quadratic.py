"""Drawing into a topic the words that go with its own in an external corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicsieve.arrays import Floats
from topicsieve.correlations.word_correlations import WordCorrelations, require_correlations
from topicsieve.engine.protocols import State
from topicsieve.kernels.threads import row_ranges, thread_map
from topicsieve.regularizers.base import Regularizer

# Pairs of words in one thread's task.
_TASK_PAIRS = 100_000


@dataclass(eq=False)
class QuadraticPrior(Regularizer):
    """The prior of Newman, Bonilla and Buntine: ``R = sum_t ln(phi_t' C phi_t)``.

    The term is ``2 phi_wt (C phi_t)_w / (phi_t' C phi_t)``, where C is the positive PMI with a
    diagonal of ones. Each M-step is then one step of the papers' fixed point.

    ``tau`` is the papers' literal v, which adds 2v tokens to each topic. ``strength`` is twice
    the v that multiplies the tokens of an average topic, so the default of 1 is v = 0.5.

    Parameters
    ----------
    correlations : a fitted `WordCorrelations`.
    """

    correlations: WordCorrelations | None = None

    default_strength = 1.0

    def start(self, state: State) -> None:
        super().start(state)
        documents = state.documents
        if getattr(self, "_vocabulary", None) is not documents.vocabulary:
            reach = [documents.columns[name] for name in self.modality_names(state)]
            self.prepare(documents.vocabulary, documents.word_counts, reach)

    def prepare(self, vocabulary: Sequence[str], totals: Floats, reach: Sequence[slice]) -> None:
        """Build C for some runs of the words. Shallow copies reuse it on the same vocabulary."""
        correlations = require_correlations(self.correlations)
        self._pieces: dict[int, list[sparse.csr_matrix]] = {}
        for columns in reach:
            words = vocabulary[columns]
            correlations.check_coverage(words, totals[columns])
            matrix = correlations.align(words) + sparse.identity(len(words), np.float32, "csr")
            spans = row_ranges(matrix.indptr, _TASK_PAIRS)
            self._pieces[columns.start] = [matrix[start:stop] for start, stop in spans]
        self._vocabulary = vocabulary

    def phi_term(self, state: State, words: slice) -> Floats:
        phi = np.ascontiguousarray(state.phi[words])
        pieces = self._pieces[words.start]
        term = np.vstack(thread_map(lambda rows: rows @ phi, pieces, state.documents.n_jobs))
        term *= phi
        forms = term.sum(axis=0, dtype=np.float64)
        term *= np.divide(2, forms, out=np.zeros_like(forms), where=forms > 0).astype(term.dtype)
        return term
