"""Documents as numbered tokens: the form to which every kind of input is brought."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from typing import Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints, sparse_rows
from topicsieve.kernels.scan import NEW_SENTENCE
from topicsieve.kernels.threads import row_ranges, thread_map
from topicsieve.kernels.tokens import count_columns, replace_tokens, tally_types

# Tokens counted by one task: enough to hide its set-up, few enough to share among threads.
_TASK_TOKENS = 500_000


@dataclass(frozen=True)
class TokenStream:
    """The words of each document in the order in which they were written, less stop words.

    Attributes
    ----------
    tokens : int32 array
        Positions in ``words``.
    document_offsets, sentence_offsets : int64 arrays
        Where each document or sentence starts in ``tokens``, and then where the last one ends.
    vocabulary, unknown : lists of str
        The pipeline's own list, and the words that it lacks in alphabetical order.
    """

    tokens: Ints
    document_offsets: Ints
    sentence_offsets: Ints
    vocabulary: list[str]
    unknown: list[str]

    @cached_property
    def words(self) -> list[str]:
        """The vocabulary, followed by the unknown words. It is a copy, made on first use."""
        return self.vocabulary + self.unknown

    def take(self, rows: Ints) -> Self:
        """Return these documents, with the same words."""
        offsets = offsets_of(np.diff(self.document_offsets)[rows])
        taken = joined_ranges(self.document_offsets[rows], offsets)
        opens = np.zeros(len(self.tokens) + 1, bool)
        opens[self.sentence_offsets] = True
        sentences = np.append(np.flatnonzero(opens[taken]), len(taken))
        return type(self)(self.tokens[taken], offsets, sentences, self.vocabulary, self.unknown)


@dataclass(frozen=True)
class Tokens:
    """One modality of some documents.

    Document ``d`` is ``ids[offsets[d]:offsets[d + 1]]``, and each id is a position in ``words``.
    ``gaps`` says what stands before each token (see ``kernels.scan``). ``weights`` is empty
    when each token counts once; otherwise its values are above zero.
    """

    words: list[str]
    ids: Ints
    offsets: Ints
    gaps: Ints
    weights: Floats = field(default_factory=lambda: np.empty(0, np.float32))

    @classmethod
    def from_ids(
        cls, words: list[str], ids: Ints, offsets: Ints, weights: Floats | None = None
    ) -> Self:
        """Take each document as one sentence."""
        gaps = np.zeros(len(ids) + 1, np.uint8)
        gaps[offsets] = NEW_SENTENCE
        return cls(
            words,
            np.require(ids, np.int32, ["C", "W"]),
            np.require(offsets, np.int64, ["C", "W"]),
            gaps[:-1],
            np.require(() if weights is None else weights, np.float32, ["C", "W"]),
        )

    @classmethod
    def empty(cls, n_documents: int) -> Self:
        """Return documents without tokens."""
        return cls.from_ids([], np.empty(0, np.int32), np.zeros(n_documents + 1, np.int64))

    @classmethod
    def concatenate(cls, blocks: Sequence[Self]) -> Self:
        """Lay blocks of documents end to end, under one word list."""
        numbers: dict[str, int] = {}
        ids, weights = [], []
        weighted = any(len(block.weights) for block in blocks)
        for block in blocks:
            own = [numbers.setdefault(word, len(numbers)) for word in block.words]
            ids.append(np.array(own, np.int32)[block.ids])
            plain = weighted and not len(block.weights)
            weights.append(np.ones(len(block.ids), np.float32) if plain else block.weights)
        offsets = join_offsets([block.offsets for block in blocks])
        gaps = np.concatenate([block.gaps for block in blocks])
        return cls(list(numbers), np.concatenate(ids), offsets, gaps, np.concatenate(weights))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Ints) -> Self:
        """Return these documents, with the same word list."""
        offsets = offsets_of(np.diff(self.offsets)[rows])
        taken = joined_ranges(self.offsets[rows], offsets)
        weights = self.weights[taken] if len(self.weights) else self.weights
        return type(self)(self.words, self.ids[taken], offsets, self.gaps[taken], weights)

    def rewrite(self, words: list[str], parts: Ints, lengths: Ints | Bools) -> Self:
        """Replace each old word by the next ``lengths[word]`` ids in ``parts``, perhaps none."""
        part_offsets, offsets = offsets_of(lengths), np.empty_like(self.offsets)
        room, size = -1, len(self.ids) + len(self.ids) // 8
        while size > room:
            room = size
            ids, gaps = np.empty(room, np.int32), np.empty(room, np.uint8)
            size = replace_tokens(
                self.ids, self.gaps, self.offsets, part_offsets, parts, ids, gaps, offsets
            )
        weights = np.repeat(self.weights, lengths[self.ids]) if len(self.weights) else self.weights
        return type(self)(words, ids[:size], offsets, gaps[:size], weights)

    def as_bag(self, n_jobs: int | None) -> Self:
        """Return each document's distinct words, with their counts as weights."""
        counts = self.count(np.arange(len(self.words), dtype=np.int32), len(self.words), n_jobs)
        return self.from_ids(self.words, counts.indices, counts.indptr, counts.data)

    def tally(self) -> tuple[Ints, Floats]:
        """Return each word's number of documents and its total count."""
        last_seen, documents = np.zeros((2, len(self.words)), np.int64)
        totals = np.zeros(len(self.words))
        tally_types(self.ids, self.weights, self.offsets, last_seen, documents, totals)
        return documents, totals

    def count(self, columns: Ints, n_columns: int, n_jobs: int | None) -> Counts:
        """Count each word in its column of ``columns`` (int32), or nowhere if that is -1."""

        def count_rows(rows: tuple[int, int]) -> tuple[Floats, Ints, Ints]:
            offsets = self.offsets[rows[0] : rows[1] + 1]
            capacity = offsets.item(-1) - offsets.item(0)
            indices, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
            indptr = np.zeros(len(offsets), np.int64)
            sums = np.zeros(n_columns, np.float32)
            bits = np.zeros((n_columns >> 6) + (n_columns >> 12) + 2, np.int64)
            size = count_columns(
                self.ids, self.weights, offsets, columns, sums, bits, indptr[1:], indices, values
            )
            return values[:size], indices[:size], indptr

        if len(self.ids) <= _TASK_TOKENS:
            values, indices, offsets = count_rows((0, len(self)))
        else:
            tasks = row_ranges(self.offsets, _TASK_TOKENS)
            blocks = list(zip(*thread_map(count_rows, tasks, n_jobs), strict=True))
            values, indices = np.concatenate(blocks[0]), np.concatenate(blocks[1])
            offsets = join_offsets(blocks[2])
        return sparse_rows(values, indices, offsets, n_columns)


def among(wanted: Set[str], words: list[str]) -> list[int]:
    """Return the positions of the wanted words. The usual case, none, is tested first."""
    if not wanted or wanted.isdisjoint(words):
        return []
    return list(compress(count(), map(wanted.__contains__, words)))


def translate(tokens: Ints, known: Ints, unknown: Ints) -> Ints:
    """``np.append(known, unknown)[tokens]``, without copying a large vocabulary's numbers."""
    numbers = known.take(tokens, mode="clip")
    beyond = tokens >= len(known)
    numbers[beyond] = unknown[tokens[beyond] - len(known)]
    return numbers


def offsets_of(lengths: Ints | Bools) -> Ints:
    """Return where each run of these lengths starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def joined_ranges(starts: Ints, offsets: Ints) -> Ints:
    """Lay ranges end to end: each begins at its start, and fills the space between two offsets."""
    return np.repeat(starts - offsets[:-1], np.diff(offsets)) + np.arange(offsets[-1])


def join_offsets(blocks: Sequence[Ints]) -> Ints:
    """Return the offsets of the rows of several blocks, once the blocks are laid end to end."""
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in blocks]))
