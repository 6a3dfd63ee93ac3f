"""What the EM loop knows of the documents that it fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import entr

from topicsieve.arrays import Counts, Floats
from topicsieve.engine.blocks import Blocks, LocalBlocks, whole_block
from topicsieve.engine.passes import Block


@dataclass(frozen=True)
class Documents:
    """A collection's totals, and the means to make a pass over it.

    Attributes
    ----------
    n_documents : the documents that have a word.
    word_counts : the count of each column, after the modalities' weights.
    modalities : the (start, stop) columns of each modality, the main one first.
    vocabulary : the name of each column, where known.
    counts : the matrix itself, or None where it is too large for memory.
    """

    blocks: Blocks
    n_documents: int
    word_counts: Floats
    modalities: Mapping[str, tuple[int, int]]
    vocabulary: Sequence[str] = ()
    counts: Counts | None = None
    n_jobs: int | None = None

    @classmethod
    def in_memory(
        cls,
        counts: Counts,
        *,
        modalities: Mapping[str, tuple[int, int]] | None = None,
        vocabulary: Sequence[str] = (),
        n_jobs: int | None = None,
    ) -> Self:
        """Wrap a matrix."""
        whole = whole_block(counts)
        return cls.of(LocalBlocks.of(whole), modalities, vocabulary, whole.counts, n_jobs)

    @classmethod
    def of(
        cls,
        blocks: Blocks,
        modalities: Mapping[str, tuple[int, int]] | None = None,
        vocabulary: Sequence[str] = (),
        counts: Counts | None = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Take the totals of blocks that may lie anywhere."""
        totals = blocks.total(_tally)
        modalities = modalities or {"words": (0, len(totals) - 1)}
        return cls(blocks, int(totals[-1]), totals[:-1], modalities, vocabulary, counts, n_jobs)

    @cached_property
    def n_tokens(self) -> float:
        return float(self.word_counts.sum())

    @property
    def mean_length(self) -> float:
        return self.n_tokens / self.n_documents

    @cached_property
    def word_entropy(self) -> float:
        """The log of the perplexity that a single topic has."""
        parts = [self.word_counts[rows] for rows in self.columns.values()]
        return sum(entr(part).sum() - entr(part.sum()) for part in parts) / self.n_tokens

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Each modality's columns of the counts, which are its rows of Phi."""
        return {name: slice(*span) for name, span in self.modalities.items()}

    @property
    def main(self) -> slice:
        """The columns of the main modality."""
        return next(iter(self.columns.values()))


def _tally(block: Block) -> Floats:
    """Return each column's count, then the number of documents that have a word."""
    counts = block.counts
    words = np.bincount(counts.indices, counts.data, counts.shape[1]).astype(float)
    return np.append(words, np.count_nonzero(np.diff(counts.indptr)))
