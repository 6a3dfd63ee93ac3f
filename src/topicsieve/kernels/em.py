"""The arithmetic of an EM pass. p(t|d,w) is never stored.

Both halves of the E-step are one operation. For a row x of one table (a document's theta, or a
word's phi), and the rows y_i of the other table with which it shares a count n_i:

    expected counts = x * sum_i y_i * n_i / (x . y_i)

All tables have the layout of ``simd.padded_zeros``, with a column for each topic.
"""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, lane, load, store, sums, where_above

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
    """One sparse row laid out for `_sum_ratios`, and room for the results."""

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
def _gather(rows: Rows, row: int, scratch: Scratch) -> int:
    """Note where a row's partners lie, padded to whole groups with counts of 0."""
    start, length = rows.indptr[row], rows.indptr[row + 1] - rows.indptr[row]
    size = (length + GROUP - 1) // GROUP * GROUP
    for i in range(size):
        entry = np.uintp(start + min(i, length - 1))
        scratch.positions[i] = rows.indices[entry] * len(scratch.ratios)
        scratch.counts[i] = rows.data[entry] if i < length else np.float32(0)
    return size


@helper
def _sum_ratios(x: Floats, table: Floats, scratch: Scratch, size: int, backwards: int) -> None:
    """``dots = y @ x`` and ``ratios = (counts / dots) @ y``, for the gathered rows y."""
    at, counts, dots, out = scratch
    zero = fill(0.0)
    for t in range(0, len(x), LANES):
        store(out, t, zero)
    for done in range(0, size, GROUP):
        i = max(0, size - GROUP - done if backwards else done)  # max spares the test for i < 0
        a, b, c, d = at[i], at[i + 1], at[i + 2], at[i + 3]
        e, f, g, h = at[i + 4], at[i + 5], at[i + 6], at[i + 7]
        sa = sb = sc = sd = se = sf = sg = sh = zero
        for t in range(0, len(x), LANES):
            v = load(x, t)
            sa, sb = sa + v * load(table, a + t), sb + v * load(table, b + t)
            sc, sd = sc + v * load(table, c + t), sd + v * load(table, d + t)
            se, sf = se + v * load(table, e + t), sf + v * load(table, f + t)
            sg, sh = sg + v * load(table, g + t), sh + v * load(table, h + t)
        p = sums((sa, sb, sc, sd, se, sf, sg, sh))
        store(dots, i, p)
        r = where_above(p, fill(TINY), load(counts, i) / p)
        sa, sb, sc, sd = fill(lane(r, 0)), fill(lane(r, 1)), fill(lane(r, 2)), fill(lane(r, 3))
        se, sf, sg, sh = fill(lane(r, 4)), fill(lane(r, 5)), fill(lane(r, 6)), fill(lane(r, 7))
        for t in range(0, len(x), LANES):
            v = load(out, t) + sa * load(table, a + t) + sb * load(table, b + t)
            v = v + sc * load(table, c + t) + sd * load(table, d + t)
            v = v + se * load(table, e + t) + sf * load(table, f + t)
            store(out, t, v + sg * load(table, g + t) + sh * load(table, h + t))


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
    """
    width = phi.shape[1]
    zero, tiny = fill(0.0), fill(TINY)
    added = np.empty(width, np.float32)
    for d in range(len(theta)):
        size = _gather(documents, d, scratch)
        n_d = np.float32(0)
        for i in range(size):
            n_d += scratch.counts[i]
        length = fill(n_d)
        x = theta[d]
        for t in range(0, width, LANES):
            v = load(prior, width + t) + load(prior, 2 * width + t) * length
            if len(extra):
                v = v + load(extra, d * width + t)
            store(added, t, where_above(load(x, t) * length, zero, v))
        for step in range(n_iter):
            # Going to and fro finds the rows last used still in the cache.
            _sum_ratios(x, phi, scratch, size, step % 2)
            total = zero
            for t in range(0, width, LANES):
                v = load(x, t) * load(scratch.ratios, t) * load(prior, t) + load(added, t)
                v = where_above(v, zero, v)
                store(x, t, v)
                total = total + v
            total = sums((total,))
            total = where_above(total, tiny, fill(1.0) / total)
            for t in range(0, width, LANES):
                v = load(x, t) * total
                store(x, t, where_above(v, tiny, v))


@kernel
def count_words(
    words: Rows, phi: Floats, theta: Floats, n_wt: Floats, probabilities: Floats, scratch: Scratch
) -> None:
    """Add the expected counts of some words to ``n_wt``, and note p(w|d) for each entry."""
    for w in range(len(phi)):
        size = _gather(words, w, scratch)
        if size == 0:
            continue
        x, out = phi[w], n_wt[w]
        _sum_ratios(x, theta, scratch, size, 0)
        for t in range(0, len(x), LANES):
            store(out, t, load(out, t) + load(x, t) * load(scratch.ratios, t))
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
