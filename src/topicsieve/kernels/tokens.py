"""Numbering, rewriting and counting tokens.

An index is made unsigned where that spares Numba's test for a negative one in an inner loop.
"""

from typing import Any

from numba import types, uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from topicsieve.arrays import Array
from topicsieve.kernels.jit import helper, kernel

# What a word may do in a phrase, as bits.
OPENS, CLOSES, NEGATES, SKIPPED = 1, 2, 4, 8

_NEWLINE = 10
_LOW = 0xFFFFFFFF
_MIXER = 0x2545F4914F6CDD1D


@intrinsic
def load_eight(_: Any, text: Any, at: Any) -> Any:
    """Read the eight bytes from ``text[at]`` as one little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = context.get_value_type(types.int64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), pointer), align=1)

    return types.int64(text, types.int64), generate


@helper
def _first_bytes(text: Array, start: int, length: int) -> int:
    return load_eight(text, start) << (64 - 8 * min(length, 8))


@kernel
def number_types(
    text: Array, starts: Array, ends: Array, table: Array, ids: Array, spelled: Array, bounds: Array
) -> int:
    """Number the distinct, non-empty byte ranges in order of appearance; return their count.

    Type ``t`` is written to ``spelled[bounds[t]:bounds[t + 1]]``, closed by a newline. ``table``
    is zeroed and its length a power of two; -1 is returned if it proves too small. A slot holds
    a type's first eight bytes, then its length and number, so most words need no further look.
    Eight bytes of padding must follow the last range.
    """
    mask, n_types = len(table) // 2 - 1, 0
    bounds[0] = 0
    for token in range(len(starts)):
        start, length = starts[token], ends[token] - starts[token]
        head = digest = _first_bytes(text, start, length)
        for at in range(8, length, 8):
            digest = (digest * _MIXER ^ digest >> 29) + _first_bytes(text, start + at, length - at)
        slot = ((digest ^ digest >> 31) * _MIXER >> 32) & mask
        entry = table[2 * slot + 1]
        while entry:
            if table[2 * slot] == head and entry >> 32 == length:
                at = 8
                while at < length and spelled[bounds[(entry & _LOW) - 1] + at] == text[start + at]:
                    at += 1
                if at >= length:
                    break
            slot = (slot + 1) & mask
            entry = table[2 * slot + 1]
        if not entry:
            if 2 * n_types > mask:
                return -1
            first = bounds[n_types]
            for at in range(length):
                spelled[first + at] = text[start + at]
            spelled[first + length] = _NEWLINE
            n_types += 1
            bounds[n_types] = first + length + 1
            entry = length << 32 | n_types
            table[2 * slot], table[2 * slot + 1] = head, entry
        ids[token] = (entry & _LOW) - 1
    return n_types


@kernel
def list_unusual(codes: Array, usual: Array, longest: int, found: Array) -> int:
    """Write the numbers of the words that are too long or hold a code point that is not ``usual``.

    Each word of ``codes`` ends in a newline. Code points beyond ``usual`` are unusual.
    """
    size, word, length, plain = 0, 0, 0, True
    for code in codes:
        if code == _NEWLINE:
            found[size] = word
            size += length > longest or not plain
            word, length, plain = word + 1, 0, True
        else:
            length += 1
            plain &= code < len(usual) and usual[code]
    return size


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

    The gap before a token that vanishes passes to the next one. Tokens beyond the room in
    ``new_ids`` are counted but not written.
    """
    size, gap = 0, 0
    new_offsets[0] = 0
    for document in range(len(offsets) - 1):
        for token in range(uint64(offsets[document]), uint64(offsets[document + 1])):
            gap = max(gap, gaps[token])
            part, stop = part_offsets[uint64(ids[token])], part_offsets[uint64(ids[token] + 1)]
            while part < stop:  # A range would be set up for long runs, and most have one part.
                if size < len(new_ids):
                    new_ids[uint64(size)], new_gaps[uint64(size)] = parts[uint64(part)], gap
                part += 1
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
        for token in range(uint64(offsets[document]), uint64(offsets[document + 1])):
            word = uint64(ids[token])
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
        for token in range(uint64(offsets[document]), uint64(offsets[document + 1])):
            column = columns[uint64(ids[token])]
            if column >= 0:
                sums[uint64(column)] += weights[token] if len(weights) else 1.0
                bits[uint64(column >> 6)] |= 1 << (column & 63)
                bits[uint64(summary + (column >> 12))] |= 1 << (column >> 6 & 63)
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


@kernel
def pair_tokens(ids: Array, gaps: Array, roles: Array, firsts: Array, seconds: Array) -> int:
    """Write the positions of the pairs that may be phrases; return how many there are.

    A pair is two words with no punctuation between them, of which one opens and the other closes.
    They are neighbours, except that a negation reaches over skipped words: "not been paid".
    """
    size, first, first_role = 0, 0, 0
    for token in range(len(ids)):
        role = roles[ids[token]]
        if gaps[token]:
            first_role = 0
        firsts[size], seconds[size] = first, token
        size += first_role & OPENS != 0 and role & CLOSES != 0
        if not (first_role & NEGATES and role & SKIPPED):
            first, first_role = token, role
    return size
