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
from topicsieve.kernels.simd import LANES, fill, lane, load, store, sums, where_above

# Probabilities below this become 0, so that no product of two is a slow denormal number.
TINY = 1e-16
# Counts are taken this many at a time: their dot products then fill the CPU's pipelines.
GROUP = 8
# A document's first counts are taken in the same sweep that updates its theta. This many fit in
# the CPU's registers, and a short text needs no other sweep.
HEAD = 4
# An update waits for the one before it, so documents take turns: at most so many, and only while
# their rows of phi are few enough to stay in the fastest cache.
_BATCH, _BATCH_CELLS = 8, 2048


class Rows(NamedTuple):
    """Some rows of a CSR matrix. ``indptr`` need not start at 0."""

    indptr: Ints
    indices: Ints
    data: Floats


class Scratch(NamedTuple):
    """Sparse rows laid out for `_add_ratios`, and room for the results. ``ratios`` rests at 0."""

    positions: Ints
    counts: Floats
    dots: Floats
    ratios: Floats


def scratch_for(rows: Rows, width: int) -> Scratch:
    """Return working memory for one thread."""
    longest = int((rows.indptr[1:] - rows.indptr[:-1]).max(initial=0))
    room = _BATCH_CELLS // width + longest + HEAD + GROUP + LANES
    floats = [np.zeros(size, np.float32) for size in (room, room, width)]
    return Scratch(np.empty(room, np.intp), *floats)


@helper
def _gather(rows: Rows, row: int, scratch: Scratch, first: int, head: int) -> int:
    """Note where a row's partners lie, from ``first`` on, and return where they end.

    Counts of 0 fill up the head, and whole groups after it.
    """
    start, length = rows.indptr[row], rows.indptr[row + 1] - rows.indptr[row]
    size = head + (length - head + GROUP - 1) // GROUP * GROUP if length else 0
    for i in range(size):
        entry, place = np.uintp(start + min(i, length - 1)), np.uintp(first + i)
        scratch.positions[place] = rows.indices[entry] * len(scratch.ratios)
        scratch.counts[place] = rows.data[entry] * np.float32(i < length)
    return first + size


@helper
def _add_ratios(xs: Floats, x: int, table: Floats, scratch: Scratch, i: int) -> None:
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


@helper
def _update(
    theta: Floats, x: int, phi: Floats, scratch: Scratch, i: int, rule: Any, r: Any, move: bool
) -> Any:
    """Add the head at ``i``, whose ratios are ``r``, and update theta; return its new ratios."""
    (at, counts, _, out), (scale, added, own), i = scratch, rule, max(0, i)
    a, b, c, d = at[i], at[i + 1], at[i + 2], at[i + 3]
    ra, rb, rc, rd = fill(lane(r, 0)), fill(lane(r, 1)), fill(lane(r, 2)), fill(lane(r, 3))
    sa = sb = sc = sd = fill(0.0)
    for t in range(0, len(out), LANES):
        ya, yb, yc, yd = load(phi, a + t), load(phi, b + t), load(phi, c + t), load(phi, d + t)
        v = load(theta, x + t)
        if move:
            ratios = load(out, t) + ra * ya + rb * yb + rc * yc + rd * yd
            v = v * load(scale, t) * ratios + load(added, own + t)
            v = where_above(v, fill(TINY), v)
            store(theta, x + t, v)
            store(out, t, fill(0.0))
        sa, sb, sc, sd = sa + v * ya, sb + v * yb, sc + v * yc, sd + v * yd
    p = sums((sa, sb, sc, sd))
    return where_above(p, fill(TINY), load(counts, i) / p)


@helper
def _normalise(theta: Floats, x: int, width: int) -> None:
    total = fill(0.0)
    for t in range(x, x + width, LANES):
        total = total + load(theta, t)
    total = sums((total,))
    total = where_above(total, fill(TINY), fill(1.0) / total)
    for t in range(x, x + width, LANES):
        v = load(theta, t) * total
        store(theta, t, where_above(v, fill(TINY), v))


@kernel
def update_documents(
    documents: Rows,
    phi: Floats,
    theta: Floats,
    prior: Floats,
    extra: Floats,
    n_iter: int,
    scratch: Scratch,
) -> None:
    """Update each row of theta ``n_iter`` times, in place. With ``scale, offset, rate = prior``:

        theta_d = norm(scale * n_td + offset + rate * n_d + extra_d)

    ``extra`` has a row for each document, or no rows. Only topics with which a document starts
    take part. A document with no words, or with nothing left above 0, ends as zeros.

    n_td does not depend on theta's sum, so until the last update dividing by n_d is enough.
    """
    width, counts = phi.shape[1], scratch.counts
    added, heads = np.empty((_BATCH, width), np.float32), np.empty((_BATCH, LANES), np.float32)
    edges = np.empty(_BATCH + 1, np.intp)
    edges[0] = first = 0
    while first < len(theta):
        n = 0
        while n < min(_BATCH, len(theta) - first) and edges[n] * width < _BATCH_CELLS:
            x, start = (first + n) * width, edges[n]
            stop = edges[n + 1] = _gather(documents, first + n, scratch, start, HEAD)
            n_d = np.float32(0)
            for i in range(np.uintp(start), np.uintp(stop)):
                n_d += counts[i]
            share = np.float32(1) / max(n_d, np.float32(TINY))
            for i in range(np.uintp(start), np.uintp(stop)):
                counts[i] *= share
            for t in range(0, width, LANES):
                v = load(prior, width + t) + load(prior, 2 * width + t) * fill(n_d)
                if len(extra):
                    v = v + load(extra, x + t)
                usable = load(theta, x + t) * fill(n_d)
                store(added, n * width + t, where_above(usable, fill(0.0), v * fill(share)))
                if stop == start:
                    store(theta, x + t, fill(0.0))
            if stop > start:
                r = _update(theta, x, phi, scratch, start, (prior, added, 0), fill(0.0), False)
                store(heads, n * LANES, r)
            n += 1
        for step in range(n_iter):
            for d in range(n):
                x, start, stop = (first + d) * width, edges[d], edges[d + 1]
                for i in range(start + HEAD, stop, GROUP):
                    # Going to and fro finds the rows last used still in the cache.
                    group = start + HEAD + stop - GROUP - i if step % 2 else i
                    _add_ratios(theta, x, phi, scratch, group)
                if stop > start:
                    r, rule = load(heads, d * LANES), (prior, added, d * width)
                    store(heads, d * LANES, _update(theta, x, phi, scratch, start, rule, r, True))
        for d in range(first, first + n):
            _normalise(theta, d * width, width)
        first += n


@kernel
def count_words(
    words: Rows, phi: Floats, theta: Floats, n_wt: Floats, probabilities: Floats, scratch: Scratch
) -> None:
    """Add the expected counts of some words to ``n_wt``, and note p(w|d) for each entry."""
    for w in range(len(phi)):
        x, size = w * phi.shape[1], _gather(words, w, scratch, 0, 0)
        if size == 0:
            continue
        for group in range(0, size, GROUP):
            _add_ratios(phi, x, theta, scratch, group)
        for t in range(0, phi.shape[1], LANES):
            store(n_wt, x + t, load(n_wt, x + t) + load(phi, x + t) * load(scratch.ratios, t))
            store(scratch.ratios, t, fill(0.0))
        first = words.indptr[w] - words.indptr[0]
        for i in range(words.indptr[w + 1] - words.indptr[w]):
            probabilities[first + i] = scratch.dots[i]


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
