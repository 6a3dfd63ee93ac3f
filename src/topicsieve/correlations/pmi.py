"""Pointwise mutual information (PMI) between the words of an external corpus.

`ContextFinder` turns documents into contexts (whole documents or sliding windows), and
`PositivePmi` turns those into a sparse words x words matrix.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from topicsieve.arrays import (
    Counts,
    Floats,
    Ints,
    column_sums,
    document_frequencies,
    without_zeros,
)
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.corpus.store import StoredCorpus
from topicsieve.errors import InputError
from topicsieve.kernels.cooccurrence import (
    Contexts,
    document_contexts,
    pair_counts,
    row_capacity_offsets,
    window_contexts,
)
from topicsieve.kernels.threads import row_ranges, thread_map
from topicsieve.text.hashing import Hashes, are_rare

# Entries of the words x words matrix in one thread's task. Each takes about 40 bytes of memory.
_TASK_CELLS = 2_000_000
# The least number of tasks, so that threads can share a small matrix too.
_MIN_TASKS = 8
# Entries accumulated in one pass over a corpus on disk, at 8 bytes each. Fewer mean more passes.
_BAND_CELLS = 50_000_000
# A smaller PMI is a rounding error, and counts as 0.
_MIN_PMI = 1e-12


@dataclass(frozen=True)
class ContextFinder:
    """Finds the contexts of the words in ``columns`` of a fitted pipeline's vocabulary.

    A context is a sliding window of ``window`` words, or with None a whole document.
    """

    pipeline: TextPipeline
    columns: Ints
    window: int | None

    @property
    def words(self) -> list[str]:
        """The words of the columns."""
        return [self.pipeline.vocabulary_[column] for column in self.columns]

    def in_memory(self, corpus: Corpus, counts: Counts) -> Contexts:
        """Return the contexts of documents that the pipeline has counted."""
        if self.window is None:
            return self._documents(counts)
        return self._windows(corpus, self.window)

    def on_disk(self, store: StoredCorpus) -> Iterator[Contexts]:
        """Yield the contexts of a stored corpus, one block at a time."""
        if self.window is None:
            return (self._documents(store.counts(block)) for block in range(store.n_blocks))
        return (self._windows(batch, self.window) for batch in store.batches())

    def _documents(self, counts: Counts) -> Contexts:
        whole = len(self.columns) == counts.shape[1]
        return document_contexts(counts if whole else counts[:, self.columns])

    def _windows(self, corpus: Corpus, window: int) -> Contexts:
        if corpus.kind == "counts":
            raise InputError("Counts have no word order; give texts, or leave out window.")
        stream = self.pipeline.stream(corpus)
        numbers = np.full(len(stream.words), -1, np.int32)
        numbers[self.columns] = np.arange(len(self.columns))
        tokens, offsets = numbers[stream.tokens], stream.document_offsets
        return window_contexts(tokens, offsets, len(self.columns), window)


def main_columns(pipeline: TextPipeline, wanted: Collection[str] | None = None) -> Ints:
    """Return the columns of the main modality's words, or of the wanted ones among them.

    A word that only one document had is left out, since saved correlations list their words.
    """
    words = pipeline.vocabulary_[: pipeline.n_main_words_]
    known = set(words if wanted is None else wanted)
    known.update(Hashes(known).find(words).values())  # A loaded model's rare words.
    columns = np.flatnonzero(np.array([word in known for word in words]) & ~are_rare(words))
    if not len(columns):
        whose = "" if wanted is None else " of the given vocabulary"
        raise InputError(f"The external text holds no word{whose} in two documents; give more.")
    return columns


def frequent_columns(store: StoredCorpus, n_words: int | None) -> Ints:
    """Return the columns of the ``n_words`` words with the highest document frequency."""
    columns = main_columns(store.pipeline)
    documents, totals = np.zeros((2, len(store.pipeline.vocabulary_)))
    for block in range(store.n_blocks):
        counts = store.counts(block)
        documents += document_frequencies(counts)
        totals += column_sums(counts)
    return np.sort(np.lexsort((-totals[columns], -documents[columns]))[:n_words])


@dataclass(frozen=True)
class PositivePmi:
    """Computes ``log(P(u, w) / (P(u) P(w)))`` where it is positive, with an empty diagonal.

    A pair is kept if it is among the ``n_neighbours`` most significant pairs of either word, so the
    matrix is symmetric. ``frequencies`` says how many of the ``n_contexts`` hold each word.
    """

    n_contexts: int
    frequencies: Ints
    min_count: int
    n_neighbours: int | None
    n_jobs: int | None

    def of(self, contexts: Contexts) -> sparse.csr_matrix:
        """Return the matrix for contexts that are all in memory."""

        def score(rows: range) -> sparse.csr_matrix:
            return self._score(pair_counts(contexts, rows.start, rows.stop, self.min_count), rows)

        capacity = row_capacity_offsets(contexts)
        size = min(_TASK_CELLS, capacity[-1] // _MIN_TASKS + 1)
        tasks = [range(*span) for span in row_ranges(capacity, size)]
        return _symmetric(thread_map(score, tasks, self.n_jobs))

    def of_batches(self, batches: Callable[[], Iterable[Contexts]]) -> sparse.csr_matrix:
        """Return the same matrix, with one pass over ``batches()`` for each band of its rows."""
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
        """Turn some rows of co-occurrence counts into PMI, keeping each word's best pairs."""
        words, keep = np.repeat(rows, np.diff(pairs.indptr)), self.n_neighbours
        expected = self.frequencies[words] / self.n_contexts * self.frequencies[pairs.indices]
        pmi = np.log(pairs.data / expected).astype(np.float32)
        pmi[(words == pairs.indices) | (pmi < _MIN_PMI)] = 0
        if keep is not None:
            # One sort key: the significance's bits, then the column to break ties repeatably.
            ranks = pair_significance(pmi, pairs.data).view(np.int32).astype(np.int64) << 32
            ranks -= pairs.indices
            for row in np.flatnonzero(np.diff(pairs.indptr) > keep):
                cells = slice(pairs.indptr[row], pairs.indptr[row + 1])
                pmi[cells] *= ranks[cells] >= np.partition(ranks[cells], -keep)[-keep]
        return without_zeros(pairs, pmi).sorted_indices()


def _symmetric(parts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    table = sparse.vstack(parts, format="csr")
    return table.maximum(table.T)


def pair_significance(pmi: Floats, counts: Floats) -> Floats:
    """Return PMI over its standard error. PMI alone favours chance meetings of rare words."""
    return pmi * np.sqrt(counts, dtype=np.float32)
