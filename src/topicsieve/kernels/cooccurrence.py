"""Counting the contexts (documents or sliding windows) that hold both words of a pair.

With ``present`` the contexts x words table of zeros and ones, the counts are
``present.T @ present``. Neither table is built: windows overlap, so an *entry* stands for the
whole run of windows in which one token is the first of its word.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicsieve.arrays import Ints
from topicsieve.kernels.jit import kernel


class Contexts(NamedTuple):
    """Where each word occurs. Make one with `document_contexts` or `window_contexts`.

    A window goes by the place of its first token. Two entries of a document share just that
    document, so document contexts have no ``runs`` and no ``entries``.
    """

    n_contexts: int
    frequencies: Ints  # By word: the contexts that hold it.
    words: Ints  # By entry, in the order of the text.
    runs: Ints  # By entry: its first window, and the one after its last.
    word_offsets: Ints  # By word: its part of `entries` and `reach`.
    entries: Ints  # The entries, sorted by word.
    reach: Ints  # For each of those, the range of entries that it may meet.


class Runs(NamedTuple):
    """For each word, its part of ``spans``: the ranges of contexts that hold it, in order."""

    word_offsets: Ints
    spans: Ints


def document_contexts(counts: sparse.csr_matrix) -> Contexts:
    """Take each row of a documents x words matrix, with no repeated cell, as one context."""
    by_word = counts.tocsc()
    offsets = counts.indptr.astype(np.int64)
    word_offsets = by_word.indptr.astype(np.int64)
    return Contexts(
        n_contexts=counts.shape[0],
        frequencies=np.diff(word_offsets),
        words=counts.indices.astype(np.int32, copy=False),
        runs=np.empty((0, 2), np.int64),
        word_offsets=word_offsets,
        entries=np.empty(0, np.int64),
        reach=np.column_stack([offsets[:-1], offsets[1:]])[by_word.indices],
    )


def window_contexts(tokens: Ints, offsets: Ints, n_words: int, window: int) -> Contexts:
    """Take each run of ``window`` tokens within a document as one context.

    A document of n tokens has ``n - window + 1`` windows, or one if it is shorter. Tokens
    outside ``range(n_words)`` keep their places and are not counted.
    """
    offsets = offsets.astype(np.int64)
    n_windows = np.maximum(np.diff(offsets) - window + 1, 1)
    places = np.flatnonzero((tokens >= 0) & (tokens < n_words))
    words = tokens[places].astype(np.int32)
    by_word = sparse.csr_matrix(
        (np.ones(len(words), np.int8), words, np.arange(len(words) + 1)), (len(words), n_words)
    ).tocsc()
    entries = by_word.indices.astype(np.int64)
    runs, reach, frequencies = _find_runs(words, places, offsets, n_words, window)
    return Contexts(
        n_contexts=int(n_windows.sum()),
        frequencies=frequencies,
        words=words,
        runs=runs,
        word_offsets=by_word.indptr.astype(np.int64),
        entries=entries,
        reach=reach.take(entries, axis=0),
    )


def room_offsets(contexts: Contexts) -> Ints:
    """Return, as offsets, the most cells that each word's row of `pair_counts` can have."""
    meetings = np.append(0, np.cumsum(contexts.reach[:, 1] - contexts.reach[:, 0]))
    cells = np.minimum(np.diff(meetings[contexts.word_offsets]), len(contexts.frequencies))
    return np.append(0, cells.cumsum())


def pair_counts(
    contexts: Contexts, start: int = 0, stop: int | None = None, min_count: int = 1
) -> sparse.csr_matrix:
    """Return rows ``start:stop`` of the words x words counts, without those under ``min_count``.

    The diagonal holds the words' own frequencies. Columns are in no particular order.
    """
    n_words = len(contexts.frequencies)
    stop = n_words if stop is None else stop
    reach = contexts.reach[contexts.word_offsets[start] : contexts.word_offsets[stop]]
    room = min((stop - start) * n_words, int((reach[:, 1] - reach[:, 0]).sum())) + 1
    offsets = np.zeros(stop - start + 1, np.int64)
    columns, counts = np.empty(room, np.int32), np.empty(room, np.int64)
    _count_pairs(contexts, start, stop, min_count, (offsets, columns, counts))
    size = offsets[-1]
    return sparse.csr_matrix((counts[:size], columns[:size], offsets), (stop - start, n_words))


@kernel
def count_shared(runs: Runs, pairs: Ints, counts: Ints) -> None:
    """Count the contexts that hold both words of each pair, by merging their ranges."""
    offsets, spans = runs
    for pair in range(len(pairs)):
        i, i_end = np.uintp(offsets[pairs[pair, 0]]), np.uintp(offsets[pairs[pair, 0] + 1])
        j, j_end = np.uintp(offsets[pairs[pair, 1]]), np.uintp(offsets[pairs[pair, 1] + 1])
        count = 0
        while i < i_end and j < j_end:
            mine, yours = spans[i, 1], spans[j, 1]
            count += max(min(mine, yours) - max(spans[i, 0], spans[j, 0]), 0)
            i, j = i + np.uintp(mine <= yours), j + np.uintp(yours <= mine)
        counts[pair] = count


@kernel
def _find_runs(
    words: Ints, places: Ints, offsets: Ints, n_words: int, window: int
) -> tuple[Ints, Ints, Ints]:
    """Return each entry's run, the range of entries near it, and each word's frequency."""
    runs, reach = np.empty((len(words), 2), np.int64), np.empty((len(words), 2), np.int64)
    frequencies, covered = np.zeros(n_words, np.int64), np.zeros(n_words, np.int64)
    document = low = high = 0
    for entry in range(len(words)):
        place = places[entry]
        while offsets[document + 1] <= place:
            document += 1
        begin, end = offsets[document], offsets[document + 1]
        first = max(begin, place - window + 1)
        while places[low] < first:
            low += 1
        while high < len(words) and places[high] < min(end, place + window):
            high += 1
        # The word's earlier runs have covered the windows up to some place.
        first = max(first, covered[words[entry]])
        covered[words[entry]] = stop = max(min(place, max(end - window, begin)) + 1, first)
        runs[entry, 0], runs[entry, 1] = first, stop
        reach[entry, 0], reach[entry, 1] = low, high
        frequencies[words[entry]] += stop - first
    return runs, reach, frequencies


@kernel
def _count_pairs(
    contexts: Contexts, start: int, stop: int, min_count: int, out: tuple[Ints, Ints, Ints]
) -> None:
    """Fill the three arrays of a CSR matrix with the rows ``start:stop``.

    A row is added up in ``tally``, and ``met`` lists its cells. To spare a branch, the next item of
    a list is always written, and kept only if the list then grows; so each needs a place more.
    """
    words, runs, reach = contexts.words, contexts.runs, contexts.reach
    (offsets, columns, counts), n_words = out, len(contexts.frequencies)
    tally, met = np.zeros(n_words, np.int64), np.empty(n_words + 1, np.int32)
    size = 0
    for word in range(start, stop):
        n_met = 0
        for slot in range(contexts.word_offsets[word], contexts.word_offsets[word + 1]):
            # Unsigned indices spare Numba its test for negative ones.
            nearby = range(np.uint64(reach[slot, 0]), np.uint64(reach[slot, 1]))
            if len(runs) == 0:
                for entry in nearby:
                    other = np.uint32(words[entry])
                    met[np.uint64(n_met)] = other
                    n_met += tally[other] == 0
                    tally[other] += 1
            else:
                first, last = runs[contexts.entries[slot], 0], runs[contexts.entries[slot], 1]
                for entry in nearby:
                    other = np.uint32(words[entry])
                    shared = max(min(last, runs[entry, 1]) - max(first, runs[entry, 0]), 0)
                    met[np.uint64(n_met)] = other
                    n_met += (tally[other] == 0) & (shared > 0)
                    tally[other] += shared
        for other in met[:n_met]:
            columns[size], counts[size] = other, tally[other]
            size += tally[other] >= min_count
            tally[other] = 0
        offsets[word - start + 1] = size
