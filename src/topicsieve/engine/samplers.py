"""Two ways to keep the documents' counts and redraw a run of tokens: for few topics, or many."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.corpus.tokens import joined_ranges, offsets_of
from topicsieve.kernels import gibbs, gibbs_rounds
from topicsieve.kernels.gibbs import Holdings, Tokens, WordSide, tally
from topicsieve.kernels.simd import LANES, padded, padded_zeros


class SparseSampler:
    """One token at a time, over the topics that its document holds. Cells are in order of word."""

    def __init__(self, tokens: Tokens, cells: Ints, lengths: Ints, n_topics: int) -> None:
        self._tokens, self._cells, self._n_topics = tokens, cells, n_topics
        pairs = tokens.documents * np.int64(n_topics) + tokens.topics
        keys, repeats = np.unique(pairs, return_counts=True)
        sizes = np.bincount(keys // n_topics, minlength=len(lengths))
        room = offsets_of(-(-np.minimum(lengths, n_topics) // LANES) * LANES)
        spans = np.column_stack([room[:-1], room[:-1] + sizes])
        held, counts = np.zeros(room[-1], np.int32), np.zeros(room[-1], np.float32)
        slots = joined_ranges(room[:-1], offsets_of(sizes))
        held[slots], counts[slots] = keys % n_topics, repeats
        self.holdings = Holdings(spans, held, counts)

    @property
    def n_dt(self) -> Counts:
        spans, topics, counts = self.holdings
        offsets = offsets_of(spans[:, 1] - spans[:, 0])
        slots = joined_ranges(spans[:, 0], offsets)
        shape = len(spans), self._n_topics
        return sparse.csr_matrix((counts[slots], topics[slots], offsets), shape)

    def resample(
        self, cell: int, alpha: Floats, by_word: WordSide, totals: Floats, key: int, sums: Floats
    ) -> float:
        run = self._tokens, self._cells[cell], self._cells[cell + 1], self.holdings
        scratch = gibbs.scratch_for(self._n_topics)
        return gibbs.resample(*run, alpha, by_word, totals, key, sums, scratch)


class DenseSampler:
    """A round of tokens at a time, over all topics. Cells are `gibbs_rounds.dealt`."""

    def __init__(self, tokens: Tokens, cells: Ints, lengths: Ints, n_topics: int) -> None:
        self._tokens, self._cells, self._n_topics = tokens, cells, n_topics
        self._table = padded_zeros(len(lengths), n_topics)
        tally(tokens.documents, tokens.topics, self._table)

    @property
    def n_dt(self) -> Counts:
        cells = np.flatnonzero(self._table > 0)
        width = self._table.shape[1]
        offsets = cells.searchsorted(np.arange(len(self._table) + 1) * width)
        shape = len(self._table), self._n_topics
        return sparse.csr_matrix((self._table.take(cells), cells % width, offsets), shape)

    def resample(
        self, cell: int, alpha: Floats, by_word: WordSide, totals: Floats, key: int, sums: Floats
    ) -> float:
        run = self._tokens, self._cells[cell], self._cells[cell + 1], self._table
        priors, scratch = padded(alpha[None]), gibbs_rounds.scratch_for(self._n_topics)
        return gibbs_rounds.resample(*run, priors, by_word, totals, key, sums, scratch)
