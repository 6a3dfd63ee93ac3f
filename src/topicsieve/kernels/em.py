"""The arithmetic of an EM pass. p(t|d,w) is never stored.

Both halves of the E-step are one operation. For a row x of one table (a document's theta, or a
word's phi), and the rows y_i of the other table with which it shares a count n_i:

    expected counts = x * sum_i y_i * n_i / (x . y_i)

All tables have the layout of ``simd.padded_zeros``, with a column for each topic.
"""

from typing import Any, NamedTuple

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, lane, load, log, store, sums, where_above

# Probabilities below this become 0, so that no product of two is a slow denormal number.
TINY = 1e-16
# Counts are taken this many at a time: their dot products then fill the CPU's pipelines.
GROUP = 8


class Rows(NamedTuple):
    """Some rows of a CSR matrix. ``indptr`` need not start at 0."""

    indptr: Ints
    indices: Ints
    data: Floats


class Scratch(NamedTuple):
    """A sparse row laid out for `add_ratios`, and room for the results. ``ratios`` rests at 0."""

    positions: Ints
    counts: Floats
    dots: Floats
    ratios: Floats


def scratch_for(rows: Rows, width: int) -> Scratch:
    """Return working memory for one thread."""
    room = int((rows.indptr[1:] - rows.indptr[:-1]).max(initial=0)) + GROUP + LANES
    floats = [np.zeros(size, np.float32) for size in (room, room, width)]
    return Scratch(np.empty(room, np.intp), *floats)


@helper
def padded_length(rows: Rows, row: int, unit: int) -> int:
    """Return the number of a row's counts, rounded up to whole units."""
    return (rows.indptr[row + 1] - rows.indptr[row] + unit - 1) // unit * unit


@helper
def gather_row(rows: Rows, row: int, width: int, scratch: Scratch, places: range) -> Any:
    """Note a row's counts, and where their partners' rows begin; return the counts' sum.

    Counts of 0 fill the places that are left.
    """
    entry, stop, total = np.uintp(rows.indptr[row]), np.uintp(rows.indptr[row + 1]), np.float32(0)
    for place in places:
        position, count = 0, np.float32(0)
        if entry < stop:
            position, count = rows.indices[entry] * width, rows.data[entry]
        scratch.positions[np.uintp(place)], scratch.counts[np.uintp(place)] = position, count
        entry, total = entry + np.uintp(1), total + count
    return total


@helper
def add_ratios(xs: Floats, x: int, table: Floats, scratch: Scratch, i: int) -> None:
    """``dots = y @ x`` and ``ratios += (counts / dots) @ y``, for the group of rows y at ``i``."""
    at, counts, dots, out = scratch
    i = max(0, i)  # This spares the tests for negative indices.
    a, b, c, d = at[i], at[i + 1], at[i + 2], at[i + 3]
    e, f, g, h = at[i + 4], at[i + 5], at[i + 6], at[i + 7]
    sa = sb = sc = sd = se = sf = sg = sh = fill(0.0)
    for t in range(0, len(out), LANES):
        v = load(xs, x + t)
        sa, sb = sa + v * load(table, a + t), sb + v * load(table, b + t)
        sc, sd = sc + v * load(table, c + t), sd + v * load(table, d + t)
        se, sf = se + v * load(table, e + t), sf + v * load(table, f + t)
        sg, sh = sg + v * load(table, g + t), sh + v * load(table, h + t)
    p = sums((sa, sb, sc, sd, se, sf, sg, sh))
    store(dots, i, p)
    r = where_above(p, fill(TINY), load(counts, i) / p)
    sa, sb, sc, sd = fill(lane(r, 0)), fill(lane(r, 1)), fill(lane(r, 2)), fill(lane(r, 3))
    se, sf, sg, sh = fill(lane(r, 4)), fill(lane(r, 5)), fill(lane(r, 6)), fill(lane(r, 7))
    for t in range(0, len(out), LANES):
        v = load(out, t) + sa * load(table, a + t) + sb * load(table, b + t)
        v = v + sc * load(table, c + t) + sd * load(table, d + t)
        v = v + se * load(table, e + t) + sf * load(table, f + t)
        store(out, t, v + sg * load(table, g + t) + sh * load(table, h + t))


@kernel
def count_words(
    words: Rows, phi: Floats, theta: Floats, n_wt: Floats, scratch: Scratch
) -> tuple[float, float, float]:
    """Add the expected counts of some words to ``n_wt``.

    Returns their tokens, the log-likelihood, and the tokens whose p(w|d) is taken to be ``TINY``.
    """
    width, tokens, log_likelihood, impossible = phi.shape[1], 0.0, 0.0, 0.0
    for w in range(len(phi)):
        x, size = w * width, padded_length(words, w, LANES)
        if size == 0:
            continue
        tokens += gather_row(words, w, width, scratch, range(size))
        for group in range(0, padded_length(words, w, GROUP), GROUP):
            add_ratios(phi, x, theta, scratch, group)
        for t in range(0, width, LANES):
            store(n_wt, x + t, load(n_wt, x + t) + load(phi, x + t) * load(scratch.ratios, t))
            store(scratch.ratios, t, fill(0.0))
        logs = lost = fill(0.0)
        for i in range(0, size, LANES):
            p, counts = load(scratch.dots, i), load(scratch.counts, i)
            possible = where_above(p, fill(TINY), counts)
            logs, lost = logs + possible * log(p), lost + (counts - possible)
        both = sums((logs, lost))
        log_likelihood, impossible = log_likelihood + lane(both, 0), impossible + lane(both, 1)
    return tokens, log_likelihood + impossible * np.log(TINY), impossible


@kernel
def clipped_sums(table: Floats, offset: Floats, out: Floats) -> None:
    """``out += np.maximum(table + offset, 0).sum(axis=0)``, in the precision of ``out``."""
    for w in range(table.shape[0]):
        for t in range(table.shape[1]):
            out[t] += max(table[w, t] + offset[t], np.float32(0))


@kernel
def blend(average: Floats, table: Floats, keep: float, add: float, scale: float) -> None:
    """``average = keep * average + add * table``, and then ``table = scale * average``."""
    for i in range(0, average.size, LANES):
        v = load(average, i) * fill(keep) + load(table, i) * fill(add)
        v = where_above(v, fill(TINY * TINY), v)
        store(average, i, v)
        store(table, i, v * fill(scale))


@kernel
def rescale(table: Floats, offset: Floats, factor: Floats) -> None:
    """``table = (table + offset) * factor``, with what is negative or tiny set to 0."""
    for w in range(table.shape[0]):
        for t in range(0, table.shape[1], LANES):
            v = (load(table, w * table.shape[1] + t) + load(offset, t)) * load(factor, t)
            store(table, w * table.shape[1] + t, where_above(v, fill(TINY), v))
