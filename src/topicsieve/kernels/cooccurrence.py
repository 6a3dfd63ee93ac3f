"""Counting the contexts (documents or sliding windows) that hold both words of a pair.

With ``present`` the binary contexts x words matrix, the counts are ``present.T @ present``.
``present`` is never built, because overlapping windows would repeat each token many times. Instead
an *entry* stands for a word in one document, or for the range of consecutive windows in which a
token is the first occurrence of its word.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicsieve.arrays import Ints
from topicsieve.kernels.jit import kernel


class Contexts(NamedTuple):
    """Where each word occurs. Make one with `document_contexts` or `window_contexts`.

    A window is numbered by the position of its first token. Two entries of a document share exactly
    one context, so for documents ``windows`` and ``entries`` are not needed and are empty.
    """

    n_contexts: int
    frequencies: Ints  # For each word: the number of contexts that hold it.
    words: Ints  # For each entry, in the order of the text: its word.
    windows: Ints  # For each entry: the (start, stop) of its windows.
    word_offsets: Ints  # For each word: where its part of the next two arrays starts.
    entries: Ints  # The entries, sorted by word.
    nearby_entries: Ints  # For each of those: the (start, stop) of entries it may occur with.


class WordRanges(NamedTuple):
    """The contexts that hold each word, as sorted (start, stop) ranges.

    Those of word ``w`` are ``spans[word_offsets[w] : word_offsets[w + 1]]``.
    """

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
        windows=np.empty((0, 2), np.int64),
        word_offsets=word_offsets,
        entries=np.empty(0, np.int64),
        nearby_entries=np.column_stack([offsets[:-1], offsets[1:]])[by_word.indices],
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
    windows, nearby_entries, frequencies = _find_windows(words, places, offsets, n_words, window)
    return Contexts(
        n_contexts=int(n_windows.sum()),
        frequencies=frequencies,
        words=words,
        windows=windows,
        word_offsets=by_word.indptr.astype(np.int64),
        entries=entries,
        nearby_entries=nearby_entries.take(entries, axis=0),
    )


def row_capacity_offsets(contexts: Contexts) -> Ints:
    """Return the cumulative upper bound on the non-zeros in each row of `pair_counts`."""
    candidates = np.append(
        0, np.cumsum(contexts.nearby_entries[:, 1] - contexts.nearby_entries[:, 0])
    )
    cells = np.minimum(np.diff(candidates[contexts.word_offsets]), len(contexts.frequencies))
    return np.append(0, cells.cumsum())


def pair_counts(
    contexts: Contexts, start: int = 0, stop: int | None = None, min_count: int = 1
) -> sparse.csr_matrix:
    """Return rows ``start:stop`` of the words x words counts, without those under ``min_count``.

    The diagonal holds the words' own frequencies. Columns are in no particular order.
    """
    n_words = len(contexts.frequencies)
    stop = n_words if stop is None else stop
    nearby_entries = contexts.nearby_entries[
        contexts.word_offsets[start] : contexts.word_offsets[stop]
    ]
    capacity = (
        min((stop - start) * n_words, int((nearby_entries[:, 1] - nearby_entries[:, 0]).sum())) + 1
    )
    offsets = np.zeros(stop - start + 1, np.int64)
    columns, counts = np.empty(capacity, np.int32), np.empty(capacity, np.int64)
    _count_pairs(contexts, start, stop, min_count, (offsets, columns, counts))
    size = offsets[-1]
    return sparse.csr_matrix((counts[:size], columns[:size], offsets), (stop - start, n_words))


@kernel
def count_shared(ranges: WordRanges, pairs: Ints, counts: Ints) -> None:
    """``counts[:] = (present[:, pairs[:, 0]] * present[:, pairs[:, 1]]).sum(axis=0)``

    It merges the two words' sorted ranges.
    """
    offsets, spans = ranges
    for pair in range(len(pairs)):
        i, i_end = np.uintp(offsets[pairs[pair, 0]]), np.uintp(offsets[pairs[pair, 0] + 1])
        j, j_end = np.uintp(offsets[pairs[pair, 1]]), np.uintp(offsets[pairs[pair, 1] + 1])
        count = 0
        while i < i_end and j < j_end:
            first_end, second_end = spans[i, 1], spans[j, 1]
            count += max(min(first_end, second_end) - max(spans[i, 0], spans[j, 0]), 0)
            i, j = i + np.uintp(first_end <= second_end), j + np.uintp(second_end <= first_end)
        counts[pair] = count


@kernel
def _find_windows(
    words: Ints, places: Ints, offsets: Ints, n_words: int, window: int
) -> tuple[Ints, Ints, Ints]:
    """Return each entry's range of windows, its range of nearby entries, and word frequencies."""
    windows, nearby_entries = (
        np.empty((len(words), 2), np.int64),
        np.empty((len(words), 2), np.int64),
    )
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
        # Skip the windows that an earlier occurrence of the word has already covered.
        first = max(first, covered[words[entry]])
        covered[words[entry]] = stop = max(min(place, max(end - window, begin)) + 1, first)
        windows[entry, 0], windows[entry, 1] = first, stop
        nearby_entries[entry, 0], nearby_entries[entry, 1] = low, high
        frequencies[words[entry]] += stop - first
    return windows, nearby_entries, frequencies


@kernel
def _count_pairs(
    contexts: Contexts, start: int, stop: int, min_count: int, out: tuple[Ints, Ints, Ints]
) -> None:
    """Write rows ``start:stop`` of ``present.T @ present`` into the three arrays of a CSR matrix.

    A row is accumulated densely in ``row_counts``, and ``row_columns`` lists its non-zeros. To
    avoid a branch, the next item of a list is always written, and kept only if the list's length
    is then incremented; so each list needs one spare place.
    """
    words, windows, nearby_entries = contexts.words, contexts.windows, contexts.nearby_entries
    (offsets, columns, counts), n_words = out, len(contexts.frequencies)
    row_counts, row_columns = np.zeros(n_words, np.int64), np.empty(n_words + 1, np.int32)
    size = 0
    for word in range(start, stop):
        n_columns = 0
        for slot in range(contexts.word_offsets[word], contexts.word_offsets[word + 1]):
            # Unsigned indices let Numba drop its check for negative ones.
            nearby = range(np.uint64(nearby_entries[slot, 0]), np.uint64(nearby_entries[slot, 1]))
            if len(windows) == 0:
                for entry in nearby:
                    other = np.uint32(words[entry])
                    row_columns[np.uint64(n_columns)] = other
                    n_columns += row_counts[other] == 0
                    row_counts[other] += 1
            else:
                first, last = windows[contexts.entries[slot], 0], windows[contexts.entries[slot], 1]
                for entry in nearby:
                    other = np.uint32(words[entry])
                    shared = max(min(last, windows[entry, 1]) - max(first, windows[entry, 0]), 0)
                    row_columns[np.uint64(n_columns)] = other
                    n_columns += (row_counts[other] == 0) & (shared > 0)
                    row_counts[other] += shared
        for other in row_columns[:n_columns]:
            columns[size], counts[size] = other, row_counts[other]
            size += row_counts[other] >= min_count
            row_counts[other] = 0
        offsets[word - start + 1] = size
