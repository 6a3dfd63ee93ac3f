"""One step of training word vectors, so that each half of a document picks out its other half.

A sweep by document finds the slope of the loss for each half, and a sweep by word follows them.
All tables are C-contiguous float32, and their width is a multiple of `STRIP`.
"""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.em import CsrRows
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, load, store

# Two vectors of the widest CPU.
STRIP = 32
_EMPTY = 1e-12


class Deal(NamedTuple):
    """One way of dealing each document's words onto piles, of which two are its halves.

    ``piles`` holds each document's number of piles, in 256ths.
    """

    key: int
    piles: Ints


class Scratch(NamedTuple):
    """Room for the entries of one row, and for the documents that compete with each other."""

    picks: Ints
    units: Floats
    shrinks: Floats
    columns: Floats
    odds: Floats
    totals: Floats
    pulls: Floats


def scratch_for(longest_row: int, size: int, width: int) -> Scratch:
    """Return one thread's memory. ``size`` documents compete, which is a multiple of `STRIP`."""
    shapes = (2, size, width), (2, size), (width, size), (2, size, size), (2, size), (size, width)
    tables = (np.zeros(shape, np.float32) for shape in shapes)
    return Scratch(np.empty(longest_row, np.intp), *tables)


@kernel
def find_slopes(
    by_document: CsrRows,
    order: Ints,
    deal: Deal,
    words: Floats,
    temperature: float,
    scratch: Scratch,
    slopes: Floats,
) -> None:
    """Fill ``slopes[document, side]``, for documents that compete in runs of ``order``.

    It is the slope, times the temperature, of the log-probability that the halves match up.
    """
    picks, units, shrinks, columns, odds, totals, pulls = scratch
    size, width = pulls.shape
    for first in range(0, len(order), size):
        n_documents = min(size, len(order) - first)
        for place in range(n_documents):
            for j in range(width):
                units[0, place, j] = units[1, place, j] = 0
            for pick in range(_pick(by_document, order[first + place], deal, False, picks)):
                entry, side = np.uintp(picks[pick] >> 1), picks[pick] & 1
                word, half = by_document.indices[entry], side * size + place
                _add(by_document.data[entry], words, word, units, half, width)
            _to_units(units, shrinks, place)
            for j in range(width):
                columns[j, place] = units[1, place, j]
        _multiply(units[0], columns, odds[0])
        _to_pulls(odds, shrinks, totals, n_documents, temperature)
        for side in range(2):
            _multiply(odds[side], units[1 - side], pulls)
            for place in range(n_documents):
                document, along = np.uintp(order[first + place]), np.float32(0)
                for j in range(width):
                    along += pulls[place, j] * units[side, place, j]
                for j in range(width):
                    across = pulls[place, j] - along * units[side, place, j]
                    slopes[document, side, j] = across * shrinks[side, place]


@kernel
def step_words(
    by_word: CsrRows,
    span: tuple[int, int],
    deal: Deal,
    slopes: Floats,
    scratch: Scratch,
    words: Floats,
    energy: Floats,
) -> None:
    """Move a span of the word vectors, by AdaGrad with one rate a word.

    ``energy`` is each word's running sum of squared slopes.
    """
    picks, total, width = scratch.picks, scratch.pulls, words.shape[1]
    for word in range(span[0], span[1]):
        n_picks = _pick(by_word, word, deal, True, picks)
        if not n_picks:
            continue
        for j in range(width):
            total[0, j] = 0
        for pick in range(n_picks):
            entry, side = np.uintp(picks[pick] >> 1), picks[pick] & 1
            _add(by_word.data[entry], slopes, 2 * by_word.indices[entry] + side, total, 0, width)
        squares = np.float32(0)
        for j in range(width):
            squares += total[0, j] * total[0, j]
        energy[word] += squares / width
        _add(1 / np.sqrt(energy[word]), total, 0, words, word, width)


@helper
def _pick(rows: CsrRows, row: int, deal: Deal, by_word: bool, picks: Ints) -> int:
    """List a row's entries that fall in a half, as ``2 * entry + side``, and return how many.

    Piles are drawn by a hash, so that both sweeps find the same ones. Listing them first lets the
    CPU fetch several vectors at once, with no branch to mispredict in between.
    """
    n_picks = 0
    for entry in range(rows.indptr[row], rows.indptr[row + 1]):
        other = np.intp(rows.indices[np.uintp(entry)])
        document, word = (other, row) if by_word else (row, other)
        bits = np.uint64(deal.key + (document << 32) + word) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        pile = np.intp(bits >> np.uint64(40)) * deal.piles[np.uintp(document)] >> 32
        picks[np.uintp(n_picks)] = 2 * entry + pile
        n_picks += pile < 2
    return n_picks


@helper
def _add(factor: float, source: Floats, row: int, target: Floats, to: int, width: int) -> None:
    """``target[to] += factor * source[row]``, with all axes but the last taken as one."""
    for j in range(0, width, LANES):
        total = load(target, to * width + j) + fill(factor) * load(source, row * width + j)
        store(target, to * width + j, total)


@helper
def _to_units(halves: Floats, shrinks: Floats, place: int) -> None:
    """Shrink both halves to unit length, or to 0 if either is empty: that teaches nothing."""
    left = right = np.float32(0)
    for j in range(halves.shape[2]):
        left += halves[0, place, j] * halves[0, place, j]
        right += halves[1, place, j] * halves[1, place, j]
    whole = min(left, right) > _EMPTY
    shrinks[0, place] = left = np.float32(1 / np.sqrt(left) if whole else 0)
    shrinks[1, place] = right = np.float32(1 / np.sqrt(right) if whole else 0)
    for j in range(halves.shape[2]):
        halves[0, place, j] *= left
        halves[1, place, j] *= right


@helper
def _to_pulls(odds: Floats, shrinks: Floats, totals: Floats, n: int, temperature: float) -> None:
    """Turn the cosines in ``odds[0]`` into the slopes of the loss, and transpose them into [1]."""
    size, coldness = odds.shape[1], np.float32(1 / temperature)
    for j in range(size):
        totals[1, j] = 0
    for i in range(size):
        total = np.float32(0)
        for j in range(size):
            odds[0, i, j] = value = _exp(odds[0, i, j] * coldness) * np.float32(max(i, j) < n)
            total += value
            totals[1, j] += value
        totals[0, i] = total
    for side in range(2):
        for i in range(n):
            totals[side, i] = (shrinks[0, i] > 0) / totals[side, i]
    for i in range(size):
        for j in range(size):
            odds[0, i, j] *= -totals[0, i] - totals[1, j]
        odds[0, i, i] += 2 * (i < n and shrinks[0, i] > 0)
        for j in range(size):
            odds[1, j, i] = odds[0, i, j]


@helper
def _exp(x: np.float32) -> np.float32:
    """Within 0.1% between -5 and 5. Unlike the C library's, it lets the loop vectorise."""
    one, y = np.float32(1), x * np.float32(1 / 32)
    power = one + y * (one + y * (np.float32(1 / 2) + y * np.float32(1 / 6)))
    for _ in range(5):
        power *= power
    return power


@helper
def _multiply(left: Floats, right: Floats, out: Floats) -> None:
    """``out = left @ right``, in tiles of four rows by two vectors, which stay in registers."""
    width = right.shape[1]
    for top in range(len(out) // 4):
        for column in range(0, width, 2 * LANES):
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = fill(0.0)
            for k in range(len(right)):
                low, high = load(right, k * width + column), load(right, k * width + column + LANES)
                a, b = fill(left[4 * top, k]), fill(left[4 * top + 1, k])
                a0, a1, b0, b1 = a0 + a * low, a1 + a * high, b0 + b * low, b1 + b * high
                c, d = fill(left[4 * top + 2, k]), fill(left[4 * top + 3, k])
                c0, c1, d0, d1 = c0 + c * low, c1 + c * high, d0 + d * low, d1 + d * high
            for place, total in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                store(out, (4 * top + place // 2) * width + column + place % 2 * LANES, total)
