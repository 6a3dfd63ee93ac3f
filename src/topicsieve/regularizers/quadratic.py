"""The quadratic prior, which favours topics whose words co-occur in an external corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from topicsieve.arguments import whole_number
from topicsieve.arrays import Floats
from topicsieve.correlations.vectors import topic_affinities
from topicsieve.correlations.word_correlations import WordCorrelations, require_correlations
from topicsieve.engine.blocks import TrainingDocuments, sample_rows
from topicsieve.engine.em import m_step, random_start
from topicsieve.engine.protocols import PhiTerm, State
from topicsieve.kernels.simd import padded
from topicsieve.kernels.threads import row_ranges, thread_map
from topicsieve.regularizers.base import Regularizer

# Non-zeros of C in one thread's task. Smaller tasks balance better and cost more overhead.
_TASK_PAIRS = 100_000
# Documents that are clustered for the initial Phi. More hardly move the centres.
_START_DOCUMENTS = 5000


@dataclass(eq=False)
class QuadraticPrior(Regularizer):
    """Favour topics whose words co-occur in external text (Newman, Bonilla and Buntine).

    ``R = sum_t ln(phi_t' C phi_t)``, with the term ``2 phi_wt (C phi_t)_w / (phi_t' C phi_t)``,
    where C is the positive PMI matrix with a diagonal of ones. Each M-step iterates the papers'
    fixed point, from the unregularized estimate ``norm(n_wt + smoothing)``. It also proposes an
    initial Phi in which related words share a topic.

    ``tau`` is the papers' v, which adds 2v tokens to each topic. ``strength`` is 2v divided by the
    tokens of an average topic, so its default of 1 equals ``LDA``'s default ``v=0.5``.

    Parameters
    ----------
    correlations : WordCorrelations
        It must be fitted.
    steps : int, default 1
        Fixed-point iterations in each M-step. Ten nearly converge, but move the topics further
        from the documents; one classifies better.
    smoothing : float, default 0.01
        The pseudo-count that other regularizers add to each word. It matters because the term of
        a word with probability 0 is 0.
    """

    correlations: WordCorrelations | None = None
    steps: int = 1
    smoothing: float = 0.01

    default_strength = 1.0

    _schema = Regularizer._schema.extend(
        "quadratic_prior",
        arguments=("correlations", "steps", "smoothing"),
    )

    def propose_start(
        self, documents: TrainingDocuments, n_topics: int, rng: np.random.Generator
    ) -> Floats | None:
        if self.topics is not None or self.modalities is not None:
            return None
        correlations, words = require_correlations(self.correlations), documents.main
        wanted = max(_START_DOCUMENTS, 10 * n_topics)
        sample = sample_rows(documents.blocks, wanted / documents.n_documents)[:, words]
        if sample.shape[0] < n_topics:
            return None
        vectors = (
            correlations.selector(documents.vocabulary[words]) @ correlations.weighted_vectors()
        )
        phi = random_start(documents, n_topics, rng)
        phi[words] *= topic_affinities(sample, vectors, n_topics, rng)
        return phi

    def start(self, state: State) -> None:
        super().start(state)
        whole_number(f"The steps of {self.name}", self.steps)
        documents = state.documents
        if getattr(self, "_vocabulary", None) is not documents.vocabulary:
            word_ranges = [documents.columns[name] for name in self.modality_names(state)]
            self._build(documents.vocabulary, documents.word_counts, word_ranges)

    def prepared(self, vocabulary: Sequence[str], totals: Floats) -> Self:
        """Build C ahead of time, so that shallow copies reuse it in every fit on this vocabulary.

        Parameters
        ----------
        vocabulary : sequence of str
        totals : array of shape (n_words,)
            Each word's count, for checking how much of the text the correlations cover.

        Returns
        -------
        self
        """
        self._build(vocabulary, totals, [slice(0, len(vocabulary))])
        return self

    def _build(
        self, vocabulary: Sequence[str], totals: Floats, word_ranges: Sequence[slice]
    ) -> None:
        correlations = require_correlations(self.correlations)
        self._row_chunks: dict[int, list[sparse.csr_matrix]] = {}
        for columns in word_ranges:
            words = vocabulary[columns]
            correlations.check_coverage(words, totals[columns])
            matrix = correlations.align(words) + sparse.identity(len(words), np.float32, "csr")
            spans = row_ranges(matrix.indptr, _TASK_PAIRS)
            self._row_chunks[columns.start] = [matrix[start:stop] for start, stop in spans]
        self._vocabulary = vocabulary

    def phi_terms(self, state: State) -> Iterator[PhiTerm]:
        terms: list[PhiTerm] = []
        for _ in range(self.steps):
            table = padded(state.n_wt)
            table[:, : state.n_topics] += self.smoothing
            m_step(table, terms, state.documents, state.n_topics)
            terms = list(super().phi_terms(replace(state, phi=table[:, : state.n_topics])))
        return iter(terms)

    def phi_term(self, state: State, words: slice) -> Floats:
        phi = np.ascontiguousarray(state.phi[words])
        chunks = self._row_chunks[words.start]
        term = np.vstack(thread_map(lambda rows: rows @ phi, chunks, state.documents.n_jobs))
        term *= phi
        forms = term.sum(axis=0, dtype=np.float64)
        term *= np.divide(2, forms, out=np.zeros_like(forms), where=forms > 0).astype(term.dtype)
        return term
