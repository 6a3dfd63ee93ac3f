"""The training documents, as a count matrix cut into blocks of rows.

Only one block need be in memory at a time, so the same code fits a matrix, a corpus on disk, or
one that is spread over a cluster.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Self, TypeVar

import numpy as np
from scipy import sparse
from scipy.special import entr

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.corpus.batchwise import BLOCK_DOCUMENTS
from topicsieve.corpus.store import StoredCorpus
from topicsieve.engine.e_step import Block, EStepPlan, EStepTotals, run_blocks
from topicsieve.errors import InputError

Result = TypeVar("Result")

_GOLDEN_FRACTION = 0.6180339887498949  # The golden ratio less 1, for `sampling_keys`.


class Blocks(ABC):
    """The interface through which models read the blocks, wherever those are kept."""

    @abstractmethod
    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        """Yield ``work(block)`` for each block, in order."""

    @abstractmethod
    def apply(self, change: Callable[[Block], Block]) -> "Blocks":
        """Return the blocks ``change(block)``, kept in the same place as these."""

    @abstractmethod
    def run(self, phi: Floats, plan: EStepPlan, n_jobs: int | None) -> tuple[Floats, EStepTotals]:
        """Run an E-step. Return n_wt, padded like ``phi``, and the totals."""

    def total(self, work: Callable[[Block], Floats]) -> Floats:
        """Return the sum of ``work(block)`` over the blocks."""
        return sum(self.map(work), np.float64(0))  # type: ignore[arg-type]

    def minibatches(self, size: int, step: int) -> Iterator["Blocks"]:
        """Yield all documents in mini-batches of about ``size``. ``step`` seeds their order."""
        raise InputError("Online EM runs on one machine; leave out batch_size, or the client.")


@dataclass(frozen=True)
class LocalBlocks(Blocks):
    """Blocks on this machine: cached if ``in_memory``, or else read from disk on each use."""

    loaders: Sequence[Callable[[], Block]]
    in_memory: bool = True

    @classmethod
    def of(cls, whole: Block, size: int = BLOCK_DOCUMENTS) -> Self:
        """Cut a matrix that is in memory into blocks of ``size`` documents."""
        starts = range(0, len(whole.rows), size)
        if len(starts) <= 1:
            return cls([lambda: whole])
        return cls([cache(partial(whole.part, slice(start, start + size))) for start in starts])

    @classmethod
    def stored(cls, corpus: StoredCorpus) -> Self:
        """Use the blocks of a corpus on disk."""
        loaders = [partial(load_block, corpus, number) for number in range(corpus.n_blocks)]
        return cls(loaders, in_memory=False)

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        return (work(load()) for load in self.loaders)

    def apply(self, change: Callable[[Block], Block]) -> Self:
        def changed(load: Callable[[], Block]) -> Callable[[], Block]:
            return cache(lambda: change(load())) if self.in_memory else lambda: change(load())

        return type(self)([changed(load) for load in self.loaders], self.in_memory)

    def run(self, phi: Floats, plan: EStepPlan, n_jobs: int | None) -> tuple[Floats, EStepTotals]:
        return run_blocks((load() for load in self.loaders), phi, plan, n_jobs)

    def minibatches(self, size: int, step: int) -> Iterator[Blocks]:
        # Files are often sorted by date or subject, so a batch takes every n-th document.
        for number in np.random.default_rng(step).permutation(len(self.loaders)):
            block = self.loaders[number]()
            stride = max(1, round(len(block.rows) / size))
            for start in range(stride):
                yield self.of(block.part(slice(start, None, stride)))


def whole_block(counts: Counts, first: int = 0) -> Block:
    """Return the block of consecutive documents that begins at row ``first``."""
    return Block(counts.astype(np.float32, copy=False), range(first, first + counts.shape[0]))


def load_block(corpus: StoredCorpus, number: int) -> Block:
    """Read one block of a stored corpus."""
    return Block(corpus.counts(number), corpus.rows(number))


def take_rows(blocks: Blocks, wanted: Callable[[Ints], Bools]) -> Counts:
    """Load, in order, the documents for which ``wanted(row_numbers)`` is true."""
    parts = blocks.map(lambda block: block.counts[wanted(np.asarray(block.rows))])
    return sparse.vstack(list(parts), format="csr")


def sample_rows(blocks: Blocks, share: float) -> Counts:
    """Load about ``share`` of the documents. The sample does not depend on the block size."""
    return take_rows(blocks, lambda rows: sampling_keys(rows) < share)


def sampling_keys(rows: Ints) -> Floats:
    """Return a fixed key in [0, 1) for each row number. Those below p are a sample of share p."""
    # A low-discrepancy sequence: unlike every n-th row, it cannot align with a period in the data.
    return rows * _GOLDEN_FRACTION % 1


@dataclass(frozen=True)
class TrainingDocuments:
    """The documents of a fit, and their totals. Regularizers see it as ``state.documents``.

    Attributes
    ----------
    blocks : Blocks
    n_documents : int
        The number of documents with at least one word.
    word_counts : array of shape (n_words,)
        Each column's total count, multiplied by its modality's weight.
    modalities : dict of str to (int, int)
        The (start, stop) columns of each modality, the main one first.
    vocabulary : sequence of str
        The word in each column; empty if the words are not known.
    counts : sparse matrix of shape (n_documents, n_words) or None
        The whole matrix, empty documents included, or None if it is not in memory.
    n_jobs : int or None
        The number of threads for the fit.
    """

    blocks: Blocks
    n_documents: int
    word_counts: Floats
    modalities: Mapping[str, tuple[int, int]]
    vocabulary: Sequence[str] = ()
    counts: Counts | None = None
    n_jobs: int | None = None

    @classmethod
    def of(
        cls,
        blocks: Blocks,
        modalities: Mapping[str, tuple[int, int]] | None = None,
        vocabulary: Sequence[str] = (),
        counts: Counts | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Build from blocks, which are read once to compute the totals."""
        totals = blocks.total(_column_totals)
        modalities = modalities or {"words": (0, len(totals) - 1)}
        return cls(blocks, int(totals[-1]), totals[:-1], modalities, vocabulary, counts, n_jobs)

    @cached_property
    def n_tokens(self) -> float:
        """N, the sum of all counts."""
        return float(self.word_counts.sum())

    @property
    def mean_length(self) -> float:
        """The mean number of tokens in a document."""
        return self.n_tokens / self.n_documents

    @cached_property
    def word_entropy(self) -> float:
        """The entropy of the word frequencies: the log perplexity of a model with one topic."""
        parts = [self.word_counts[rows] for rows in self.columns.values()]
        return sum(entr(part).sum() - entr(part.sum()) for part in parts) / self.n_tokens

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Each modality's columns of the counts, which are also its rows of Phi."""
        return {name: slice(*span) for name, span in self.modalities.items()}

    @property
    def main(self) -> slice:
        """The columns of the main modality."""
        return next(iter(self.columns.values()))


def _column_totals(block: Block) -> Floats:
    """Return each column's count, then the number of documents that have a word."""
    counts = block.counts
    words = np.bincount(counts.indices, counts.data, counts.shape[1]).astype(float)
    return np.append(words, np.count_nonzero(np.diff(counts.indptr)))
