"""A count matrix cut into blocks of documents, wherever they lie."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Self, TypeVar

import numpy as np

from topicsieve.arrays import Counts, Floats
from topicsieve.corpus.batchwise import BLOCK_DOCUMENTS
from topicsieve.corpus.store import StoredCorpus
from topicsieve.engine.passes import Block, Plan, Totals, run_blocks
from topicsieve.errors import InputError

Result = TypeVar("Result")


class Blocks(ABC):
    """Where passes run. Models use the documents through these few methods alone."""

    @abstractmethod
    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        """Yield a result for each block, in order."""

    @abstractmethod
    def apply(self, change: Callable[[Block], Block]) -> "Blocks":
        """Return changed blocks, which stay where these are."""

    @abstractmethod
    def run(self, phi: Floats, plan: Plan, n_jobs: int | None) -> tuple[Floats, Totals]:
        """Make an E-step. Return n_wt, in the padded layout of ``phi``, and the other totals."""

    def total(self, work: Callable[[Block], Floats]) -> Floats:
        """Return the sum of an array over the blocks."""
        return sum(self.map(work), np.float64(0))  # type: ignore[arg-type]

    def minibatches(self, size: int, step: int) -> Iterator["Blocks"]:
        """Yield all documents in mixed batches of about this size, for pass number ``step``."""
        raise InputError("Online EM runs on one machine; leave out batch_size, or the client.")


@dataclass(frozen=True)
class LocalBlocks(Blocks):
    """Blocks on this machine: in memory, or else read from disk one at a time on each use."""

    loaders: Sequence[Callable[[], Block]]
    in_memory: bool = True

    @classmethod
    def of(cls, whole: Block, size: int = BLOCK_DOCUMENTS) -> Self:
        """Cut a matrix in memory."""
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

    def run(self, phi: Floats, plan: Plan, n_jobs: int | None) -> tuple[Floats, Totals]:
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
