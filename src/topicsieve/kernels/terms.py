"""Counting and weighing the terms of documents, where their order in a row does not matter."""

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.kernels.jit import kernel
from topicsieve.kernels.rows import Parts, blank, matrix_of, move_out, put

_NO_BONUSES = np.empty(0, np.float32)


def tally(terms: Ints, offsets: Ints, width: int, bonuses: Floats = _NO_BONUSES) -> Counts:
    """Count int32 terms by document. With ``bonuses``, damp the counts and add those."""
    return matrix_of(weigh_terms(terms, offsets, bonuses, blank(width)), width)


@kernel
def weigh_terms(terms: Ints, offsets: Ints, bonuses: Floats, sums: Floats) -> Parts:
    """Return the counts, or ``1 + log(count) + bonuses[the place of the first occurrence]``.

    Terms below 0 are skipped, and places beyond ``bonuses`` get none.
    """
    row_offsets, zero = np.zeros(len(offsets), np.int64), np.float32(0)
    columns, values = np.empty(len(terms) + 1, np.int32), np.empty(len(terms) + 1, np.float32)
    size = row_offsets[0]
    for d in range(len(offsets) - 1):
        for i in range(np.uintp(offsets[d]), np.uintp(offsets[d + 1])):
            place = i - np.uintp(offsets[d])
            values[np.uintp(size)] = bonuses[place] if place < len(bonuses) else zero
            size = put(sums, columns, size, max(terms[i], 0), np.float32(terms[i] >= 0))
        for cell in range(np.uintp(row_offsets[d]), np.uintp(size)):
            count, sums[np.uintp(columns[cell])] = sums[np.uintp(columns[cell])], zero
            values[cell] += np.float32(1) + np.log(count) if len(bonuses) and count > 1 else count
        row_offsets[d + 1] = size
    return row_offsets, columns[:size], values[:size]


@kernel
def add_words(table: Parts, counts: Parts, word_stems: Ints, sums: Floats) -> Parts:
    """Add to a table of terms the damped ``counts`` of some words, and those of their stems."""
    offsets, room = np.zeros(len(table[0]), np.int64), len(table[1]) + 2 * len(counts[1]) + 1
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    size = offsets[0]
    for row in range(len(offsets) - 1):
        for cell in range(np.uintp(counts[0][row]), np.uintp(counts[0][row + 1])):
            word, count = counts[1][cell], counts[2][cell]
            size = put(sums, columns, size, word, count)
            size = put(sums, columns, size, len(word_stems) + word_stems[np.uintp(word)], count)
        for cell in range(np.uintp(offsets[row]), np.uintp(size)):
            column = np.uintp(columns[cell])
            if sums[column] > 1:
                sums[column] = np.float32(1) + np.log(sums[column])
        for cell in range(np.uintp(table[0][row]), np.uintp(table[0][row + 1])):
            size = put(sums, columns, size, table[1][cell], table[2][cell])
        move_out(sums, columns, values, offsets[row], size)
        offsets[row + 1] = size
    return offsets, columns[:size], values[:size]


@kernel
def lend_sentences(
    tokens: Ints, offsets: Ints, sentences: Ints, is_known: Bools, least: int, sums: Floats
) -> Parts:
    """Count each known word of a sentence once for each of its unknown words that is repeated.

    Such a word occurs ``least`` times in the document. ``sums`` holds the result for known words
    and the occurrences of the others, and a minus sign there marks one that the sentence has had.
    """
    row_offsets = np.zeros(len(offsets), np.int64)
    columns, values = np.empty(len(tokens) + 1, np.int32), np.empty(len(tokens) + 1, np.float32)
    size = sentence = row_offsets[0]
    for d in range(len(offsets) - 1):
        start, end = offsets[d], offsets[d + 1]
        for i in range(start, end):
            sums[tokens[i]] += not is_known[i]
        while start < end:
            while sentences[sentence] <= start:
                sentence += 1
            stop, n_lenders = min(sentences[sentence], end), np.float32(0)
            for i in range(start, stop):
                if not is_known[i] and sums[tokens[i]] >= least:
                    n_lenders += np.float32(1)
                    sums[tokens[i]] *= -1
            if n_lenders:
                for i in range(start, stop):
                    if is_known[i] and sums[tokens[i]] >= 0:
                        size = put(sums, columns, size, tokens[i], n_lenders)
                        sums[tokens[i]] *= -1
                for i in range(start, stop):
                    sums[tokens[i]] = abs(sums[tokens[i]])
            start = stop
        move_out(sums, columns, values, row_offsets[d], size)
        for i in range(offsets[d], end):
            sums[tokens[i]] = 0
        row_offsets[d + 1] = size
    return row_offsets, columns[:size], values[:size]


@kernel
def list_terms(
    tokens: Ints,
    offsets: Ints,
    word_stems: Ints,
    other_stems: Ints,
    pairs: Ints,
    pair_starts: Ints,
    first_pair: int,
    terms: Ints,
) -> None:
    """Write three columns for each token: its word, its stem, and the pair that it ends; or -1.

    Tokens beyond ``word_stems`` are unknown words, with ``other_stems``. The sorted keys of the
    pairs that word w begins are ``pairs[pair_starts[w]:pair_starts[w + 1]]``.
    """
    n_words = len(word_stems)
    for d in range(len(offsets) - 1):
        before = np.int64(n_words)
        for i in range(offsets[d], offsets[d + 1]):
            word, pair = np.int64(tokens[i]), -1
            known = word < n_words
            stem = word_stems[word] if known else other_stems[word - n_words]
            if known and before < n_words:
                key, low = before * n_words + word, pair_starts[before]
                left = pair_starts[before + 1] - low
                while left > 1:
                    half = left >> 1
                    low, left = low + half * (pairs[np.uintp(low + half)] <= key), left - half
                if left > 0 and pairs[np.uintp(low)] == key:
                    pair = first_pair + low
            terms[3 * i] = word if known else -1
            terms[3 * i + 1] = n_words + stem if stem >= 0 else -1
            terms[3 * i + 2] = pair
            before = word


@kernel
def unit_parts(
    rows: Parts, scales: Floats, edges: Ints, lengths: Floats, scaled: Floats, known: Bools
) -> None:
    """Multiply each column by its scale, and bring each row's three parts to these ``lengths``.

    The second and third part begin at the columns ``edges``. A row of zeros is not ``known``.
    """
    offsets, columns, values = rows
    second, third, zero = np.int32(edges[0]), np.int32(edges[1]), np.float32(0)
    for d in range(len(known)):
        first, end = np.uintp(offsets[d]), np.uintp(offsets[d + 1])
        for cell in range(first, end):
            scaled[cell] = values[cell] * scales[np.uintp(columns[cell])]
        a = b = c = 0.0
        for cell in range(first, end):
            column, value = columns[cell], scaled[cell]
            a += np.float64(value if column < second else zero) ** 2
            b += np.float64(value if (column >= second) & (column < third) else zero) ** 2
            c += np.float64(value if column >= third else zero) ** 2
        known[d] = a + b + c > 0
        x = np.float32(lengths[0] / np.sqrt(a + 1e-60))
        y = np.float32(lengths[1] / np.sqrt(b + 1e-60))
        z = np.float32(lengths[2] / np.sqrt(c + 1e-60))
        for cell in range(first, end):
            column = columns[cell]
            scaled[cell] *= x if column < second else y if column < third else z
