"""Gibbs sampling for LDA: burn in, then average the expected counts over as many sweeps again.

To sample in parallel, documents and words are each cut into P blocks, which makes a grid of P x P
cells. The cells on a diagonal share no document and no word, so threads sample them at once. Only
the topic totals n_t are then slightly stale: each cell sees its own changes at once, and the
others' when the diagonal is done. P depends on the corpus alone, so the number of threads does not
change the draws. With P = 1 the sparse sampler is always used, and the sweep is exact.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from topicsieve.arrays import Array, Counts, Floats, Ints
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.dirichlet import digamma_sums, minka_update, minka_update_beta
from topicsieve.engine.em import Budget, FitResult, Interrupted, m_step, topic_totals
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.engine.protocols import RegularizerProtocol, ScoreFunction, State
from topicsieve.errors import InputError
from topicsieve.kernels.gibbs import (
    DocumentCounts,
    TokenTopics,
    WordFactor,
    count_topics,
    dense_scratch,
    draw_topics,
    interleaved_order,
    resample_dense,
    resample_sparse,
    sparse_scratch,
)
from topicsieve.kernels.simd import LANES, padded, padded_zeros
from topicsieve.kernels.threads import thread_map
from topicsieve.progress import progress_bar
from topicsieve.text.tokens import joined_ranges, offsets_of

# Sweeps between updates of alpha and beta. An update costs about as much as a sweep.
_LEARNING_INTERVAL = 5
# Sweeps over which the perplexity is averaged, to tell a trend from sampling noise.
_WINDOW = 10
# Collapsed sweeps after a random start, before regularizers of Phi take effect. Under a fixed Phi
# a rare word hardly ever leaves its topic, so topics would form very slowly.
_COLLAPSED_SWEEPS = 50
# The least mean number of tokens in a cell. Smaller cells would not repay waking a thread.
_MIN_CELL_TOKENS = 20_000
# The largest P, and so the most threads in a sweep. Each block adds a visit to most words' rows.
_MAX_BLOCKS = 16
# The dense sampler is the faster one up to 100 topics on very short documents, rising linearly to
# 300 topics at a mean length of 1,000 tokens.
_DENSE_TOPICS, _DENSE_LENGTHS = (100, 300), (0, 1000)


@dataclass(frozen=True)
class GibbsPriors:
    """The Dirichlet priors of LDA, whether to learn them, and any regularizers of Phi.

    Without ``regularizers`` the sampler is collapsed. With some, Phi cannot be integrated out, so
    it is held fixed and re-estimated after every ``interval`` sweeps.
    """

    alpha: Floats
    beta: float
    learn_alpha: bool
    learn_beta: bool
    regularizers: Sequence[RegularizerProtocol] = ()
    interval: int = 1


def run_gibbs(
    documents: TrainingDocuments,
    chain: "GibbsChain",
    start: Floats | None,
    priors: GibbsPriors,
    budget: Budget,
    *,
    scores: Mapping[str, ScoreFunction] | None = None,
    verbose: bool = False,
) -> FitResult:
    """Run a chain, and return the Phi of its averaged counts.

    If ``start`` (words x topics) is given, the tokens' topics are first drawn under that Phi.
    Burn-in takes half of ``budget.max_iter`` sweeps, or ends once ten sweeps change the perplexity
    by less than the fraction ``budget.tol``. Priors are learned during burn-in only.
    """
    loop = _GibbsLoop(documents, chain, start, priors, budget)
    try:
        with progress_bar("Sampling topics", budget.max_iter, show=verbose) as advance:
            while len(loop.records) < loop.last_sweep:
                loop.sweep(scores or {})
                advance(f"perplexity {loop.records[-1]['perplexity']:,.0f}")
    except KeyboardInterrupt:
        raise Interrupted(loop.result()) from None
    return loop.result()


class _GibbsLoop:
    """The variables of one run of the sampler."""

    def __init__(
        self,
        documents: TrainingDocuments,
        chain: "GibbsChain",
        start: Floats | None,
        priors: GibbsPriors,
        budget: Budget,
    ) -> None:
        self.documents, self.chain, self.priors, self.budget = documents, chain, priors, budget
        self.alpha, self.beta = priors.alpha, priors.beta
        self.records: list[dict[str, float]] = []
        self.burn_in, self.last_sweep = budget.max_iter // 2, budget.max_iter
        self.summed, self.n_summed = np.zeros_like(chain.n_wt), 0
        self.n_collapsed = 0
        if start is None:
            self.n_collapsed = min(_COLLAPSED_SWEEPS, self.burn_in // 2)
            self.phi = padded(chain.n_wt + priors.beta)
            m_step(self.phi, (), documents, chain.n_topics)
        else:
            assert documents.counts is not None
            infer = Inference(start.T, DocumentPrior(offset=self.alpha), budget.doc_iter)
            self.phi = padded(start)
            chain.draw_given(self.phi, padded(infer(documents.counts, n_jobs=documents.n_jobs)))
        for regularizer in priors.regularizers:
            regularizer.start(self._state(chain.n_wt, self.phi))

    def sweep(self, scores: Mapping[str, ScoreFunction]) -> None:
        """Make and record one sweep. During burn-in, also learn the priors and test for its end."""
        chain, number = self.chain, len(self.records) + 1
        since = number - self.n_collapsed if self.priors.regularizers else -1
        expected = self.summed if number > self.burn_in else None
        if since > 0:
            perplexity = chain.sweep_given(self.phi, self.alpha, expected)
        else:
            perplexity = chain.sweep(self.alpha, self.beta, expected)
        record = {"pass": number, "perplexity": perplexity, "alpha": float(self.alpha.sum())}
        record["beta"] = self.beta
        if since >= 0 and since % self.priors.interval == 0:
            self.phi = self._estimate(chain.n_wt, self.phi)
        if scores:
            phi = self._estimate(chain.n_wt, self.phi)
            state = replace(self._state(chain.n_wt, phi), step=number)
            record |= {name: float(score(state)) for name, score in scores.items()}
        self.records.append(record)
        if expected is not None:
            self.n_summed += 1
            return
        if number % _LEARNING_INTERVAL == 0:
            self._learn_priors()
        if self._has_converged():
            self.burn_in, self.last_sweep = number, 2 * number

    def result(self) -> FitResult:
        n_wt = self.summed / self.n_summed if self.n_summed else self.chain.n_wt
        phi = self._estimate(n_wt, self.phi)
        return FitResult(self._state(n_wt, phi), DocumentPrior(offset=self.alpha), self.records)

    def _learn_priors(self) -> None:
        chain = self.chain
        if self.priors.learn_alpha:
            self.alpha = minka_update(self.alpha, digamma_sums(chain.n_dt, self.alpha))
        if self.priors.learn_beta:
            self.beta = minka_update_beta(self.beta, chain.n_wt, chain.n_t)

    def _has_converged(self) -> bool:
        if self.budget.tol == 0 or len(self.records) < self.n_collapsed + 2 * _WINDOW:
            return False
        latest = np.log([record["perplexity"] for record in self.records[-2 * _WINDOW :]])
        return bool(abs(latest[:_WINDOW].mean() - latest[_WINDOW:].mean()) < self.budget.tol)

    def _estimate(self, n_wt: Floats, phi: Floats) -> Floats:
        """Return a padded Phi, from one M-step on these counts."""
        state, table = self._state(n_wt, phi), padded(n_wt)
        terms = [term for each in self.priors.regularizers for term in each.phi_terms(state)]
        table[:, : state.n_topics] += self.beta
        m_step(table, terms, self.documents, self.chain.n_topics)
        return table

    def _state(self, n_wt: Floats, phi: Floats) -> State:
        n = self.chain.n_topics
        n_t = topic_totals(n_wt, self.documents.n_jobs)[:n]
        sizes = np.bincount(self.chain.main_topics(), minlength=n)
        by_modality = dict.fromkeys(self.documents.modalities, n_t)
        steps = len(self.records), self.budget.max_iter
        return State(self.documents, *steps, phi[:, :n], n_t, sizes, n_wt[:, :n], by_modality)


class GibbsChain:
    """The state of the Markov chain: a topic for every token, and the counts that follow.

    ``n_wt`` is words x topics, padded, and ``n_t`` has its column sums. A sweep that is given an
    array ``expected``, shaped like ``n_wt``, adds to it the probabilities that it draws from. These
    Rao-Blackwellised counts have the mean of ``n_wt``, with far less noise for rare words.
    """

    def __init__(
        self,
        counts: Counts,
        n_topics: int,
        random: np.random.Generator,
        *,
        n_jobs: int | None = None,
        n_blocks: int | None = None,
    ) -> None:
        if np.any(counts.data % 1):
            raise InputError(
                "Gibbs sampling needs whole counts, and these have fractions; round them, or use "
                'inference="em".'
            )
        n_tokens = int(counts.data.sum(dtype=np.float64))
        if n_tokens >= 2**31:
            raise InputError(f'{n_tokens:,} tokens are too many to sample; use inference="em".')
        if n_blocks is None:
            fitting = math.isqrt(max(n_tokens // _MIN_CELL_TOKENS, 1))
            n_blocks = min(1 << (fitting.bit_length() - 1), _MAX_BLOCKS)
        self.n_topics, self.n_blocks = n_topics, n_blocks
        self._random, self._n_jobs = random, n_jobs
        max_dense_topics = np.interp(n_tokens / counts.shape[0], _DENSE_LENGTHS, _DENSE_TOPICS)
        self._dense = n_blocks > 1 and n_topics <= max_dense_topics
        in_order = counts if self._dense else counts.tocsc()
        documents, words, self._cells = _tokens_by_cell(in_order, n_blocks)
        if self._dense:
            order = np.concatenate(
                [a + interleaved_order(documents[a:b]) for a, b in pairwise(self._cells)]
            )
            documents, words = documents[order], words[order]
        topics = random.integers(n_topics, size=n_tokens, dtype=np.int32)
        self.tokens = TokenTopics(documents, words, topics)
        self.n_wt = padded_zeros(counts.shape[1], n_topics)
        self.n_t: Floats
        self._lengths = np.bincount(documents, minlength=counts.shape[0])
        self._recount_words()
        self._recount_documents()

    @property
    def n_dt(self) -> Counts:
        """The sparse documents x topics counts."""
        return self._sampler.n_dt

    def main_topics(self) -> Ints:
        """Return the most frequent topic of each document that has a token."""
        n_dt = self.n_dt
        ranks = n_dt.data.astype(np.int64) * self.n_topics + (self.n_topics - 1 - n_dt.indices)
        best = np.maximum.reduceat(ranks, n_dt.indptr[:-1][self._lengths > 0])
        return self.n_topics - 1 - best % self.n_topics

    def sweep(self, alpha: Floats, beta: float, expected: Floats | None = None) -> float:
        """Redraw every token with theta and phi integrated out; return the `_perplexity`."""
        totals = self.n_t + float(beta * len(self.n_wt))
        log_sum = self._resample_all(
            alpha, WordFactor(self.n_wt, float(beta), 1.0), totals, expected
        )
        self.n_t = np.rint(totals - beta * len(self.n_wt))
        return self._perplexity(log_sum, alpha)

    def sweep_given(self, phi: Floats, alpha: Floats, expected: Floats | None = None) -> float:
        """Redraw every token under a fixed, padded phi. This is exact with any number of blocks."""
        log_sum = self._resample_all(
            alpha, WordFactor(phi, 0.0, 0.0), np.ones(self.n_topics), expected
        )
        self._recount_words()
        return self._perplexity(log_sum, alpha)

    def draw_given(self, phi: Floats, theta: Floats) -> None:
        """Draw every token's topic independently from p(t|d,w), given padded phi and theta."""
        key = int(self._random.integers(2**63))
        thread_map(
            lambda cell: draw_topics(
                self.tokens, *cell, theta, phi, key, sparse_scratch(phi.shape[1])
            ),
            pairwise(self._cells),
            self._n_jobs,
        )
        self._recount_words()
        self._recount_documents()

    def _perplexity(self, log_sum: float, alpha: Floats) -> float:
        """Return the perplexity of each token given the topics of all the others."""
        lengths = self._lengths[self._lengths > 0]
        denominators = (lengths * np.log(lengths - 1 + np.sum(alpha))).sum()
        return math.exp((denominators - log_sum) / lengths.sum())

    def _recount_words(self) -> None:
        self.n_wt.fill(0)
        count_topics(self.tokens.words, self.tokens.topics, self.n_wt)
        self.n_t = np.bincount(self.tokens.topics, minlength=self.n_topics).astype(float)

    def _recount_documents(self) -> None:
        kind = _DenseSampler if self._dense else _SparseSampler
        self._sampler = kind(self.tokens, self._cells, self._lengths, self.n_topics)

    def _resample_all(
        self, alpha: Floats, by_word: WordFactor, totals: Floats, expected: Floats | None
    ) -> float:
        sums = self.n_wt[:0] if expected is None else expected
        if self._dense:
            # This kernel adds single tokens, which float32 would round away in a large sum.
            sums = padded_zeros(*sums.shape)
        key, log_sum = int(self._random.integers(2**63)), 0.0
        priors = np.array(alpha, np.float64)

        def resample_cell(cell: int) -> tuple[Floats, float]:
            local_totals = totals.copy()
            part = self._sampler.resample(cell, priors, by_word, local_totals, key, sums)
            return local_totals - totals, part

        for first in range(0, self.n_blocks**2, self.n_blocks):
            cells = range(first, first + self.n_blocks)
            for change, part in thread_map(resample_cell, cells, self._n_jobs):
                totals += change
                log_sum += part
        if self._dense and expected is not None:
            expected += sums
        return log_sum


def _tokens_by_cell(counts: Counts, n_blocks: int) -> tuple[Ints, Ints, Ints]:
    """Return each token's document and word, sorted by diagonal and cell, and the cells' offsets.

    Within a cell, tokens keep the order in which the matrix stores them.
    """
    entries = counts.tocoo()
    documents, words = entries.row.astype(np.int32), entries.col.astype(np.int32)
    repeats = entries.data.astype(np.int64)
    row = _even_blocks(np.bincount(documents, repeats), n_blocks)[documents]
    column = _even_blocks(np.bincount(words, repeats), n_blocks)[words]
    # In this order a thread tends to keep its words, and so their rows stay in its core's cache.
    cells = (column - row) % n_blocks * n_blocks + column
    order = np.argsort(cells, kind="stable")
    starts = np.append(0, np.bincount(cells, repeats, n_blocks**2).cumsum()).astype(np.int64)
    return documents[order].repeat(repeats[order]), words[order].repeat(repeats[order]), starts


def _even_blocks(sizes: Array, n_blocks: int) -> Ints:
    """Cut a sequence into ``n_blocks`` ranges of about equal total size; return each item's."""
    return ((sizes.cumsum() - sizes) * n_blocks // (sizes.sum() + 1)).astype(np.int16)


class _SparseSampler:
    """Keeps n_dt sparse, and runs `resample_sparse` on cells whose tokens are sorted by word."""

    def __init__(self, tokens: TokenTopics, cells: Ints, lengths: Ints, n_topics: int) -> None:
        self._tokens, self._cells, self._n_topics = tokens, cells, n_topics
        pairs = tokens.documents * np.int64(n_topics) + tokens.topics
        keys, repeats = np.unique(pairs, return_counts=True)
        sizes = np.bincount(keys // n_topics, minlength=len(lengths))
        capacity = offsets_of(-(-np.minimum(lengths, n_topics) // LANES) * LANES)
        spans = np.column_stack([capacity[:-1], capacity[:-1] + sizes])
        topics, counts = np.zeros(capacity[-1], np.int32), np.zeros(capacity[-1], np.float32)
        slots = joined_ranges(capacity[:-1], offsets_of(sizes))
        topics[slots], counts[slots] = keys % n_topics, repeats
        self.by_document = DocumentCounts(spans, topics, counts)

    @property
    def n_dt(self) -> Counts:
        spans, topics, counts = self.by_document
        offsets = offsets_of(spans[:, 1] - spans[:, 0])
        slots = joined_ranges(spans[:, 0], offsets)
        shape = len(spans), self._n_topics
        return sparse.csr_matrix((counts[slots], topics[slots], offsets), shape)

    def resample(
        self, cell: int, alpha: Floats, by_word: WordFactor, totals: Floats, key: int, sums: Floats
    ) -> float:
        arguments = self._tokens, self._cells[cell], self._cells[cell + 1], self.by_document
        scratch = sparse_scratch(self._n_topics)
        return resample_sparse(*arguments, alpha, by_word, totals, key, sums, scratch)


class _DenseSampler:
    """Keeps n_dt dense, and runs `resample_dense` on cells in `interleaved_order`."""

    def __init__(self, tokens: TokenTopics, cells: Ints, lengths: Ints, n_topics: int) -> None:
        self._tokens, self._cells, self._n_topics = tokens, cells, n_topics
        self._table = padded_zeros(len(lengths), n_topics)
        count_topics(tokens.documents, tokens.topics, self._table)

    @property
    def n_dt(self) -> Counts:
        cells = np.flatnonzero(self._table > 0)
        width = self._table.shape[1]
        offsets = cells.searchsorted(np.arange(len(self._table) + 1) * width)
        shape = len(self._table), self._n_topics
        return sparse.csr_matrix((self._table.take(cells), cells % width, offsets), shape)

    def resample(
        self, cell: int, alpha: Floats, by_word: WordFactor, totals: Floats, key: int, sums: Floats
    ) -> float:
        arguments = self._tokens, self._cells[cell], self._cells[cell + 1], self._table
        priors, scratch = padded(alpha[None]), dense_scratch(self._n_topics)
        return resample_dense(*arguments, priors, by_word, totals, key, sums, scratch)
