"""The state of a Gibbs sampler, and one sweep over it.

Documents and words are each cut into P blocks. The P cells on a diagonal of that grid share no
document and no word, so threads sample them side by side. Only the topics' totals n_t are then
a little stale: each cell sees its own changes, and the others' when the diagonal is done. P
depends on the corpus alone, so the number of threads does not change the draws. With one block
the sampler is exact, so it then draws one token at a time however few the topics.
"""

import math
from itertools import pairwise

import numpy as np

from topicsieve.arrays import Array, Counts, Floats, Ints
from topicsieve.engine.samplers import DenseSampler, SparseSampler
from topicsieve.errors import InputError
from topicsieve.kernels.gibbs import Tokens, WordSide, draw, scratch_for, tally
from topicsieve.kernels.gibbs_rounds import dealt
from topicsieve.kernels.simd import padded_zeros
from topicsieve.kernels.threads import thread_map

# The fewest tokens in a cell. Smaller cells would not repay waking a thread.
_CELL_TOKENS = 20_000
# The most threads that a sweep can use. Each block costs one more visit to most words.
_MOST_BLOCKS = 16
# Whole rows of counts cost less than finding the topics that a document holds, up to so many
# topics for documents of so many tokens.
_DENSE_TOPICS, _DENSE_LENGTHS = (100, 300), (0, 1000)


class Chain:
    """A topic for every token, and the counts that follow from them.

    ``n_wt``, words x topics, is padded with empty columns; ``n_t`` has its sums.
    A sweep that is given a table ``expected``, shaped as ``n_wt``, adds to it the probabilities
    that it draws from. Their mean is that of ``n_wt``, with far less noise for rare words.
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
            fitting = math.isqrt(max(n_tokens // _CELL_TOKENS, 1))
            n_blocks = min(1 << (fitting.bit_length() - 1), _MOST_BLOCKS)
        self.n_topics, self.n_blocks = n_topics, n_blocks
        self._random, self._n_jobs = random, n_jobs
        most_dense = np.interp(n_tokens / counts.shape[0], _DENSE_LENGTHS, _DENSE_TOPICS)
        self._dense = n_blocks > 1 and n_topics <= most_dense
        in_order = counts if self._dense else counts.tocsc()
        documents, words, self._cells = _tokens_by_cell(in_order, n_blocks)
        if self._dense:
            order = np.concatenate([a + dealt(documents[a:b]) for a, b in pairwise(self._cells)])
            documents, words = documents[order], words[order]
        topics = random.integers(n_topics, size=n_tokens, dtype=np.int32)
        self.tokens = Tokens(documents, words, topics)
        self.n_wt = padded_zeros(counts.shape[1], n_topics)
        self.n_t: Floats
        self._lengths = np.bincount(documents, minlength=counts.shape[0])
        self._recount_words()
        self._recount_documents()

    @property
    def n_dt(self) -> Counts:
        """Documents x topics."""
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
        log_sum = self._visit(alpha, WordSide(self.n_wt, float(beta), 1.0), totals, expected)
        self.n_t = np.rint(totals - beta * len(self.n_wt))
        return self._perplexity(log_sum, alpha)

    def sweep_given(self, phi: Floats, alpha: Floats, expected: Floats | None = None) -> float:
        """Redraw every token under a fixed, padded phi. This is exact with any number of blocks."""
        log_sum = self._visit(alpha, WordSide(phi, 0.0, 0.0), np.ones(self.n_topics), expected)
        self._recount_words()
        return self._perplexity(log_sum, alpha)

    def draw_given(self, phi: Floats, theta: Floats) -> None:
        """Draw every token afresh from ``p(t|d,w)`` under a padded phi and theta."""
        key = int(self._random.integers(2**63))
        thread_map(
            lambda cell: draw(self.tokens, *cell, theta, phi, key, scratch_for(phi.shape[1])),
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
        tally(self.tokens.words, self.tokens.topics, self.n_wt)
        self.n_t = np.bincount(self.tokens.topics, minlength=self.n_topics).astype(float)

    def _recount_documents(self) -> None:
        kind = DenseSampler if self._dense else SparseSampler
        self._sampler = kind(self.tokens, self._cells, self._lengths, self.n_topics)

    def _visit(
        self, alpha: Floats, by_word: WordSide, totals: Floats, expected: Floats | None
    ) -> float:
        sums = self.n_wt[:0] if expected is None else expected
        if self._dense:
            # It adds token by token, which float32 would round away beside the sum of many sweeps.
            sums = padded_zeros(*sums.shape)
        key, log_sum = int(self._random.integers(2**63)), 0.0
        priors = np.array(alpha, np.float64)

        def visit_cell(cell: int) -> tuple[Floats, float]:
            seen = totals.copy()
            part = self._sampler.resample(cell, priors, by_word, seen, key, sums)
            return seen - totals, part

        for first in range(0, self.n_blocks**2, self.n_blocks):
            cells = range(first, first + self.n_blocks)
            for change, part in thread_map(visit_cell, cells, self._n_jobs):
                totals += change
                log_sum += part
        if self._dense and expected is not None:
            expected += sums
        return log_sum


def _tokens_by_cell(counts: Counts, n_blocks: int) -> tuple[Ints, Ints, Ints]:
    """Return each token's document and word, diagonal by diagonal, and where each cell starts.

    Within a cell they keep the order in which the matrix stores them.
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
    """Cut a sequence into runs of about equal size, and return each item's run."""
    return ((sizes.cumsum() - sizes) * n_blocks // (sizes.sum() + 1)).astype(np.int16)
