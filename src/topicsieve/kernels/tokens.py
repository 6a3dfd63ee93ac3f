"""Numbering, rewriting and counting tokens."""

from numba.cpython.unsafe.numbers import trailing_zeros

from topicsieve.arrays import Array
from topicsieve.kernels.jit import kernel

_NEWLINE = 10
_HASH_PRIME = 0x100000001B3
_MIXER = 0x2545F4914F6CDD1D


@kernel
def number_types(
    text: Array, starts: Array, ends: Array, table: Array, ids: Array, spelled: Array, bounds: Array
) -> int:
    """Number the distinct byte ranges in order of first appearance; return how many there are.

    Type ``t`` is written to ``spelled[bounds[t]:bounds[t + 1]]``, closed by a newline. ``table``
    is zeroed and its length a power of two; -1 is returned if it proves too small.
    """
    mask, n_types = len(table) - 1, 0
    bounds[0] = 0
    for token in range(len(starts)):
        start, length = starts[token], ends[token] - starts[token]
        digest = 0
        for at in range(length):
            digest = (digest ^ text[start + at]) * _HASH_PRIME + 1
        slot = (digest * _MIXER >> 32) & mask
        while table[slot]:
            first = bounds[table[slot] - 1]
            if bounds[table[slot]] - first - 1 == length:
                at = 0
                while at < length and spelled[first + at] == text[start + at]:
                    at += 1
                if at == length:
                    break
            slot = (slot + 1) & mask
        if not table[slot]:
            if 2 * n_types > mask:
                return -1
            first = bounds[n_types]
            for at in range(length):
                spelled[first + at] = text[start + at]
            spelled[first + length] = _NEWLINE
            n_types += 1
            bounds[n_types] = first + length + 1
            table[slot] = n_types
        ids[token] = table[slot] - 1
    return n_types


@kernel
def replace_tokens(
    ids: Array,
    gaps: Array,
    offsets: Array,
    part_offsets: Array,
    parts: Array,
    new_ids: Array,
    new_gaps: Array,
    new_offsets: Array,
) -> int:
    """Replace each token by its type's parts, which may be none; return the new token count.

    The gap before a token that vanishes passes to the next one.
    """
    size, gap = 0, 0
    new_offsets[0] = 0
    for document in range(len(offsets) - 1):
        for token in range(offsets[document], offsets[document + 1]):
            gap = max(gap, gaps[token])
            for part in range(part_offsets[ids[token]], part_offsets[ids[token] + 1]):
                new_ids[size], new_gaps[size] = parts[part], gap
                size += 1
                gap = 0
        new_offsets[document + 1] = size
    return size


@kernel
def tally_types(
    ids: Array, weights: Array, offsets: Array, last_seen: Array, documents: Array, totals: Array
) -> None:
    """Add up each type's documents and weight. No weights means that each token weighs one."""
    for document in range(len(offsets) - 1):
        for token in range(offsets[document], offsets[document + 1]):
            word = ids[token]
            documents[word] += last_seen[word] != document + 1
            last_seen[word] = document + 1
            totals[word] += weights[token] if len(weights) else 1.0


@kernel
def count_columns(
    ids: Array,
    weights: Array,
    offsets: Array,
    columns: Array,
    sums: Array,
    bits: Array,
    row_ends: Array,
    indices: Array,
    values: Array,
) -> int:
    """Write the CSR rows of the weight in each ``columns[id]``; return the number of entries.

    Column -1 is left out. ``sums`` and ``bits`` are zeroed scratch: a bit for each column met,
    and after those a bit for each 64 of them, give the columns in order without a sort.
    """
    size = 0
    summary = (len(sums) >> 6) + 1
    for document in range(len(offsets) - 1):
        for token in range(offsets[document], offsets[document + 1]):
            column = columns[ids[token]]
            if column >= 0:
                sums[column] += weights[token] if len(weights) else 1.0
                bits[column >> 6] |= 1 << (column & 63)
                bits[summary + (column >> 12)] |= 1 << (column >> 6 & 63)
        for high in range(summary, len(bits)):
            while bits[high]:
                low = (high - summary) * 64 + trailing_zeros(bits[high])
                bits[high] &= bits[high] - 1
                while bits[low]:
                    column = low * 64 + trailing_zeros(bits[low])
                    bits[low] &= bits[low] - 1
                    indices[size], values[size] = column, sums[column]
                    sums[column] = 0
                    size += 1
        row_ends[document] = size
    return size
