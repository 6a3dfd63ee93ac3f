"""The state of a Gibbs sampler, and one sweep over it.

Documents and words are each cut into P blocks. The P cells on a diagonal of that grid share no
document and no word, so threads sample them side by side. Only the topics' totals n_t are then
a little stale: each cell sees its own changes, and the others' when the diagonal is done. P
depends on the corpus alone, so the number of threads does not change the draws. With one block
the sampler is exact.
"""

import math

import numpy as np

from topicsieve.arrays import Array, Counts, Floats, Ints
from topicsieve.engine.maximise import column_sums
from topicsieve.errors import InputError
from topicsieve.kernels.gibbs import Side, Tokens, resample, tally
from topicsieve.kernels.simd import padded, padded_zeros
from topicsieve.kernels.threads import thread_map

# The fewest tokens in a cell. Smaller cells would not repay waking a thread.
_CELL_TOKENS = 20_000
# The most threads that a sweep can use. Each block costs one more visit to every document.
_MOST_BLOCKS = 16


class Chain:
    """A topic for every token, and the counts that follow from them.

    ``n_dt`` (documents x topics) and ``n_wt`` (words x topics) are padded with empty columns.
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
        documents, words, self._cells = _tokens_by_cell(counts, n_blocks)
        topics = random.integers(n_topics, size=n_tokens, dtype=np.int32)
        self.tokens = Tokens(documents, words, topics)
        self.n_dt = padded_zeros(counts.shape[0], n_topics)
        self.n_wt = padded_zeros(counts.shape[1], n_topics)
        self._recount(self.n_dt, documents)
        self._recount(self.n_wt, words)
        lengths = np.bincount(documents)
        self._lengths = lengths[lengths > 0]

    def sweep(self, alpha: Floats, beta: float, expected: Floats | None = None) -> float:
        """Redraw every token with theta and phi integrated out; return the `_perplexity`."""
        n_t = column_sums(self.n_wt, self._n_jobs)[: self.n_topics]
        totals = n_t + float(beta * len(self.n_wt))
        sides = self._side(self.n_dt, alpha, 1), self._side(self.n_wt, beta, 1)
        return self._perplexity(self._visit(*sides, totals, expected), alpha)

    def sweep_given(self, phi: Floats, alpha: Floats, expected: Floats | None = None) -> float:
        """Redraw every token under a fixed, padded phi. This is exact with any number of blocks."""
        sides = self._side(self.n_dt, alpha, 1), self._side(phi, 0, 0)
        log_sum = self._visit(*sides, np.ones(self.n_topics), expected)
        self._recount(self.n_wt, self.tokens.words)
        return self._perplexity(log_sum, alpha)

    def draw_given(self, phi: Floats, theta: Floats) -> None:
        """Draw every token afresh from ``p(t|d,w)`` under a padded phi and theta."""
        self._visit(self._side(theta, 0, 0), self._side(phi, 0, 0), np.ones(self.n_topics))
        self._recount(self.n_dt, self.tokens.documents)
        self._recount(self.n_wt, self.tokens.words)

    def _perplexity(self, log_sum: float, alpha: Floats) -> float:
        """Return the perplexity of each token given the topics of all the others."""
        denominators = (self._lengths * np.log(self._lengths - 1 + np.sum(alpha))).sum()
        return math.exp((denominators - log_sum) / self._lengths.sum())

    def _side(self, table: Floats, prior: Floats | float, step: float) -> Side:
        return Side(table, padded(np.broadcast_to(prior, (1, self.n_topics)))[0], float(step))

    def _recount(self, table: Floats, rows: Ints) -> None:
        table.fill(0)
        tally(rows, self.tokens.topics, table)

    def _visit(
        self, by_document: Side, by_word: Side, totals: Floats, expected: Floats | None = None
    ) -> float:
        sums = self.n_wt[:0] if expected is None else expected
        key, log_sum = int(self._random.integers(2**63)), 0.0

        def visit_cell(cell: int) -> tuple[Floats, float]:
            seen = totals.copy()
            run = self.tokens, self._cells[cell], self._cells[cell + 1]
            scratch = padded_zeros(3, self.n_topics)
            part = resample(*run, by_document, by_word, seen, key, sums, scratch)
            return seen - totals, part

        for first in range(0, self.n_blocks**2, self.n_blocks):
            cells = range(first, first + self.n_blocks)
            for change, part in thread_map(visit_cell, cells, self._n_jobs):
                totals += change
                log_sum += part
        return log_sum


def _tokens_by_cell(counts: Counts, n_blocks: int) -> tuple[Ints, Ints, Ints]:
    """Return each token's document and word, diagonal by diagonal, and where each cell starts."""
    repeats = counts.data.astype(np.int64)
    documents = np.repeat(np.arange(counts.shape[0], dtype=np.int32), np.diff(counts.indptr))
    row = _even_blocks(np.bincount(documents, repeats), n_blocks)[documents]
    column = _even_blocks(np.bincount(counts.indices, repeats), n_blocks)[counts.indices]
    cells = (column - row) % n_blocks * n_blocks + row
    order = np.argsort(cells, kind="stable")
    starts = np.append(0, np.bincount(cells, repeats, n_blocks**2).cumsum()).astype(np.int64)
    words = counts.indices.astype(np.int32, copy=False)
    return documents[order].repeat(repeats[order]), words[order].repeat(repeats[order]), starts


def _even_blocks(sizes: Array, n_blocks: int) -> Ints:
    """Cut a sequence into runs of about equal size, and return each item's run."""
    return ((sizes.cumsum() - sizes) * n_blocks // (sizes.sum() + 1)).astype(np.int16)
