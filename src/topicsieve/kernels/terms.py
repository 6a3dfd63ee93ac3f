"""Counting and weighing the terms of documents, where their order in a row does not matter."""

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, sparse_rows
from topicsieve.kernels.jit import kernel
from topicsieve.kernels.rows import find_slot


def tally(terms: Ints, offsets: Ints, width: int, bonuses: Floats | None = None) -> Counts:
    """Count int32 terms by document. With ``bonuses``, damp the counts and add those."""
    longest = min(int((offsets[1:] - offsets[:-1]).max(initial=0)), width)
    slots = np.zeros(2 << int(longest).bit_length(), np.int64)
    row_offsets = np.zeros(len(offsets), np.int64)
    columns, values = np.empty(len(terms), np.int32), np.empty((len(terms), 2), np.float32)
    given = np.empty(0, np.float32) if bonuses is None else bonuses
    weigh_terms(terms, offsets, given, slots, row_offsets, columns, values)
    size = row_offsets[-1]
    cells = values[:size, int(bonuses is not None)].copy(), columns[:size].copy(), row_offsets
    return sparse_rows(*cells, width)


@kernel
def weigh_terms(
    terms: Ints,
    offsets: Ints,
    bonuses: Floats,
    slots: Ints,
    row_offsets: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    """Fill a CSR matrix with ``1 + log(count) + bonuses[the place of the first occurrence]``.

    Terms below 0 are skipped, and places beyond ``bonuses`` get none. ``slots`` is a hash table
    of zeros. Its size is a power of two above the most distinct terms that a document has.
    """
    size = 0
    for d in range(len(offsets) - 1):
        first = size
        for i in range(offsets[d], offsets[d + 1]):
            if terms[i] < 0:
                continue
            slot = find_slot(slots, columns, terms[i], first)
            if slots[slot] > first:
                values[slots[slot] - 1, 0] += 1
            else:
                place = i - offsets[d]
                columns[size], values[size, 0] = terms[i], 1
                values[size, 1] = bonuses[place] if place < len(bonuses) else 0
                size += 1
                slots[slot] = size
        for cell in range(first, size):
            values[cell, 1] += 1 + np.log(values[cell, 0])
        row_offsets[d + 1] = size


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
                key, low, end = (
                    before * n_words + word,
                    pair_starts[before],
                    pair_starts[before + 1],
                )
                high = end
                while low < high:
                    middle = (low + high) >> 1
                    low, high = (middle + 1, high) if pairs[middle] < key else (low, middle)
                pair = first_pair + low if low < end and pairs[low] == key else -1
            terms[3 * i] = word if known else -1
            terms[3 * i + 1] = n_words + stem if stem >= 0 else -1
            terms[3 * i + 2] = pair
            before = word


@kernel
def unit_parts(
    offsets: Ints, columns: Ints, values: Floats, edges: Ints, lengths: Floats, squares: Floats
) -> None:
    """Scale each row of a CSR matrix, in place, so that its three parts have these ``lengths``.

    The second and third part begin at the columns ``edges``. ``squares`` is room for three.
    """
    for d in range(len(offsets) - 1):
        for part in range(3):
            squares[part] = 1e-60
        for cell in range(offsets[d], offsets[d + 1]):
            part = (columns[cell] >= edges[0]) + (columns[cell] >= edges[1])
            squares[part] += np.float64(values[cell]) ** 2
        for part in range(3):
            squares[part] = lengths[part] / np.sqrt(squares[part])
        for cell in range(offsets[d], offsets[d + 1]):
            values[cell] *= squares[(columns[cell] >= edges[0]) + (columns[cell] >= edges[1])]
