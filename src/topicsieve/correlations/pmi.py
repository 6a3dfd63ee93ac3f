"""The sparse table of pointwise mutual information between words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from topicsieve.arrays import Floats, Ints, with_values
from topicsieve.kernels.cooccurrence import Contexts, pair_counts, room_offsets
from topicsieve.kernels.threads import row_ranges, thread_map

# Cells of the words x words table that one task may fill. Each costs about 40 bytes a thread.
_TASK_CELLS = 2_000_000
# A small table is still cut into so many tasks, for the threads to share.
_LEAST_TASKS = 8
# Cells that are summed over batches at a time, at 8 bytes each. Fewer mean more passes.
_BAND_CELLS = 50_000_000
# A smaller PMI is what rounding makes of 0.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class PositivePmi:
    """``log(P(u, w) / (P(u) P(w)))`` where it is above zero, with an empty diagonal.

    A pair stays if it is among the ``n_neighbours`` best attested of either word, so the table
    is symmetric. ``frequencies`` says how many of the ``n_contexts`` hold each word.
    """

    n_contexts: int
    frequencies: Ints
    min_count: int
    n_neighbours: int | None
    n_jobs: int | None

    def of(self, contexts: Contexts) -> sparse.csr_matrix:
        """Return the table for contexts that are all in memory."""

        def score(rows: range) -> sparse.csr_matrix:
            return self._score(pair_counts(contexts, rows.start, rows.stop, self.min_count), rows)

        room = room_offsets(contexts)
        size = min(_TASK_CELLS, room[-1] // _LEAST_TASKS + 1)
        tasks = [range(*span) for span in row_ranges(room, size)]
        return _symmetric(thread_map(score, tasks, self.n_jobs))

    def of_batches(self, batches: Callable[[], Iterable[Contexts]]) -> sparse.csr_matrix:
        """Return the same table, going through the batches once for each band of its rows."""
        bands = self._cut(range(len(self.frequencies)), _BAND_CELLS)
        return _symmetric([part for band in bands for part in self._band(band, batches())])

    def _band(self, band: range, batches: Iterable[Contexts]) -> list[sparse.csr_matrix]:
        tasks = self._cut(band, _TASK_CELLS)
        tables = {rows: np.zeros((len(rows), len(self.frequencies)), np.int64) for rows in tasks}

        def add(contexts: Contexts, rows: range) -> None:
            pairs = pair_counts(contexts, rows.start, rows.stop).tocoo(copy=False)
            tables[rows][pairs.row, pairs.col] += pairs.data

        def score(rows: range) -> sparse.csr_matrix:
            table = tables.pop(rows)
            return self._score(sparse.csr_matrix(table * (table >= self.min_count)), rows)

        for contexts in batches:
            thread_map(partial(add, contexts), tasks, self.n_jobs)
        return thread_map(score, tasks, self.n_jobs)

    def _cut(self, rows: range, cells: int) -> list[range]:
        step = max(1, cells // len(self.frequencies))
        return [rows[start : start + step] for start in range(0, len(rows), step)]

    def _score(self, pairs: sparse.csr_matrix, rows: range) -> sparse.csr_matrix:
        words, keep = np.repeat(rows, np.diff(pairs.indptr)), self.n_neighbours
        expected = self.frequencies[words] / self.n_contexts * self.frequencies[pairs.indices]
        pmi = np.log(pairs.data / expected).astype(np.float32)
        pmi[(words == pairs.indices) | (pmi < _ROUNDING)] = 0
        if keep is not None:
            # The column breaks ties, so that the order of the cells does not matter.
            ranks = attestation(pmi, pairs.data).view(np.int32).astype(np.int64) << 32
            ranks -= pairs.indices
            for row in np.flatnonzero(np.diff(pairs.indptr) > keep):
                cells = slice(pairs.indptr[row], pairs.indptr[row + 1])
                pmi[cells] *= ranks[cells] >= np.partition(ranks[cells], -keep)[-keep]
        scored = with_values(pairs, pmi)
        scored.eliminate_zeros()
        return scored.sorted_indices()


def _symmetric(parts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    table = sparse.vstack(parts, format="csr")
    return table.maximum(table.T)


def attestation(pmi: Floats, counts: Floats) -> Floats:
    """Rank pairs by PMI over its standard error. PMI alone favours rare words met by chance."""
    return pmi * np.sqrt(counts, dtype=np.float32)
