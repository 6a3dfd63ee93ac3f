"""The arithmetic of an EM pass. p(t|d,w) is never stored.

With ``counts`` documents x words, ``theta`` documents x topics and ``phi`` words x topics:

    ratios = counts / (theta @ phi.T)       # only where counts > 0
    n_td = theta * (ratios @ phi)           # update_documents, one document at a time
    n_wt = phi * (ratios.T @ theta)         # count_words, one word at a time

The two are one operation, `add_ratios`, with the roles of theta and phi swapped. All dense arrays
are padded (see `simd`), with a column for each topic.

`update_documents` vectorises in two ways. A document with many words x topics is updated alone,
with its topics in the lanes of a vector. On a smaller one, that would spend most of its time on
horizontal sums, so ``LANES`` such documents of similar length are updated together, one in each
lane. The choice depends only on the document itself, and lanes never mix, so its result does not
depend on the other documents in the batch.
"""

from typing import Any, NamedTuple

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import (
    LANES,
    TILE_SIZE,
    add_products,
    broadcast_each,
    broadcast_vector,
    eight,
    fill,
    first_equal,
    lane,
    load,
    load_tile,
    load_transposed,
    log,
    short_range,
    store,
    store_transposed,
    sums,
    where_above,
)

# Probabilities below this become 0, so that no product of two is a slow denormal number.
TINY = 1e-16
# Non-zero counts processed at once. Eight independent dot products fill the CPU's pipelines.
GROUP = 8
# `add_ratios` finds ratios this many counts ahead of their use. A group's dot products, sums and
# division are one long chain, for which the CPU would otherwise wait.
_AHEAD = 2 * GROUP
# With more topics than this the wait is negligible, and three groups' rows outgrow the first cache.
_MAX_AHEAD_WIDTH = 256
# Documents with at most this many distinct words x topics are updated one to a lane. Above it,
# the rows of Phi for all lanes outgrow the fast caches.
LANE_CELLS = 32_768 // LANES


class CsrRows(NamedTuple):
    """Consecutive rows of a CSR matrix, as views. ``indptr`` need not start at 0."""

    indptr: Ints
    indices: Ints
    data: Floats


class Scratch(NamedTuple):
    """One thread's working memory: a sparse row laid out for `add_ratios`, and its results."""

    positions: Ints  # For each count: the flat position of its row in the other dense array.
    counts: Floats
    dots: Floats  # For each count: p(w|d).
    ratios: Floats  # counts / dots. Each group has a whole vector.
    total: Floats  # For each topic: the sum that `add_ratios` builds. It is 0 between rows.


@helper
def _floats(size: int) -> Floats:
    """``np.empty(size, np.float32)``, on a cache line. A vector across two lines loads slowly."""
    memory = np.empty(size + 16, np.float32)
    return memory[-np.intp(memory.ctypes.data) % 64 // 4 :][:size]


@helper
def _zeros(size: int) -> Floats:
    zeros = _floats(size)
    for i in short_range(0, size, LANES):
        store(zeros, i, fill(0.0))
    return zeros


@helper
def _scratch_for(rows: CsrRows, width: int, size: int) -> Scratch:
    """Make room for ``width`` topics, and for ``size`` counts or any one row."""
    for row in range(len(rows.indptr) - 1):
        size = max(size, _padded_length(rows, row, LANES) + LANES)
    # A group's vector reaches past the row's counts, where no slow denormal number may lie.
    counts, total = _zeros(size), _zeros(width)
    return Scratch(np.empty(size, np.intp), counts, _floats(size), _floats(2 * size), total)


@helper
def _padded_length(rows: CsrRows, row: int, unit: int) -> int:
    """Return the number of a row's stored counts, rounded up to a multiple of ``unit``."""
    return (rows.indptr[row + 1] - rows.indptr[row] + unit - 1) // unit * unit


@helper
def _gather_row(rows: CsrRows, row: int, width: int, scratch: Scratch, places: Any) -> Any:
    """Copy a sparse row into a `short_range` of the scratch arrays' places; return its sum.

    Places beyond the end of the row get a count of 0.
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
def add_ratios(xs: Floats, x: int, table: Floats, scratch: Scratch, first: int, size: int) -> None:
    """``dots = y @ xs.flat[x:]``, then ``total += (counts / dots) @ y``.

    ``y`` is the rows of ``table`` that start at ``scratch.positions[:size]``. They are taken in
    groups from the place ``first``: forwards if that is 0, or else backwards.
    """
    i, direction = first, -1 if first else 1
    ahead = _AHEAD if len(scratch.total) <= _MAX_AHEAD_WIDTH else 0
    for done in short_range(0, size + ahead, GROUP):
        if done < size:
            _find_ratios(xs, x, table, scratch, i)
        if done >= ahead:
            _add_rows(table, scratch, i - direction * ahead)
        i += direction * GROUP


@helper
def _find_ratios(xs: Floats, x: int, table: Floats, scratch: Scratch, i: int) -> None:
    """Set the dots and the ratios of the group at ``i``."""
    a, b, c, d, e, f, g, h = eight(scratch.positions, i)
    sa = sb = sc = sd = se = sf = sg = sh = fill(0.0)
    for t in short_range(0, len(scratch.total), LANES):
        v = load(xs, x + t)
        sa, sb = sa + v * load(table, a + t), sb + v * load(table, b + t)
        sc, sd = sc + v * load(table, c + t), sd + v * load(table, d + t)
        se, sf = se + v * load(table, e + t), sf + v * load(table, f + t)
        sg, sh = sg + v * load(table, g + t), sh + v * load(table, h + t)
    p = sums((sa, sb, sc, sd, se, sf, sg, sh))
    store(scratch.dots, i, p)
    store(scratch.ratios, i * (LANES // GROUP), _ratio(load(scratch.counts, i), p))


@helper
def _add_rows(table: Floats, scratch: Scratch, i: int) -> None:
    """Add the rows of the group at ``i``, each times its ratio, to the total."""
    a, b, c, d, e, f, g, h = eight(scratch.positions, i)
    ra, rb, rc, rd, re, rf, rg, rh = eight(scratch.ratios, i * (LANES // GROUP))
    for t in short_range(0, len(scratch.total), LANES):
        u = fill(ra) * load(table, a + t) + fill(rb) * load(table, b + t)
        u = u + fill(rc) * load(table, c + t) + fill(rd) * load(table, d + t)
        v = load(scratch.total, t) + fill(re) * load(table, e + t) + fill(rf) * load(table, f + t)
        v = v + fill(rg) * load(table, g + t) + fill(rh) * load(table, h + t)
        store(scratch.total, t, u + v)


@helper
def _ratio(counts: Any, dots: Any) -> Any:
    """``counts / dots``, or 0 for a word that is impossible in its document."""
    return where_above(dots, fill(TINY), counts / dots)


@kernel
def count_words(
    words: CsrRows, phi: Floats, theta: Floats, n_wt: Floats
) -> tuple[float, float, float]:
    """``n_wt += phi * ((words / (phi @ theta.T)) @ theta)``, for words x documents counts.

    Returns the number of tokens, their log-likelihood, and the number of tokens with p(w|d) = 0,
    which enter the log-likelihood with the probability ``TINY``.
    """
    width, tokens, log_likelihood, impossible = phi.shape[1], 0.0, 0.0, 0.0
    scratch = _scratch_for(words, width, 0)
    for w in range(len(phi)):
        x, size = w * width, _padded_length(words, w, LANES)
        if size == 0:
            continue
        tokens += _gather_row(words, w, width, scratch, short_range(0, size, 1))
        add_ratios(phi, x, theta, scratch, 0, _padded_length(words, w, GROUP))
        for t in short_range(0, width, LANES):
            store(n_wt, x + t, load(n_wt, x + t) + load(phi, x + t) * load(scratch.total, t))
            store(scratch.total, t, fill(0.0))
        logs = lost = fill(0.0)
        for i in short_range(0, size, LANES):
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
        for t in short_range(0, table.shape[1], LANES):
            v = (load(table, w * table.shape[1] + t) + load(offset, t)) * load(factor, t)
            store(table, w * table.shape[1] + t, where_above(v, fill(TINY), v))


class _Update(NamedTuple):
    """The arguments of `update_documents`, bundled for its helpers."""

    documents: CsrRows
    phi: Floats
    theta: Floats
    prior: Floats
    extra: Floats
    n_td_shares: Floats
    n_iter: int


class _LaneBuffers(NamedTuple):
    """Working memory for ``LANES`` documents that are updated together."""

    slots: Scratch  # Slot j is a vector that holds the j-th distinct word of each document.
    starts: Ints  # Flat positions of their rows in theta, then of their rows in ``added``.
    inverse_lengths: Floats  # 1 / n_d
    added: Floats  # What each update adds to n_td / n_d.
    tiles: Floats  # For every LANES topics: tiles of theta, of ``added``, and of phi for each slot.


@kernel
def update_documents(
    documents: CsrRows,
    phi: Floats,
    theta: Floats,
    prior: Floats,
    extra: Floats,
    n_td_shares: Floats,
    n_iter: int,
) -> None:
    """Update each row of theta ``n_iter`` times, in place. With ``scale, offset, rate = prior``:

        n_td = theta * ((documents / (theta @ phi.T)) @ phi)
        theta = norm(scale * n_td + offset + rate * n_d + extra)

    ``norm`` clips at 0 and scales each row to sum to 1. ``n_td_shares`` receives the last update's
    ``n_td / n_d``. It and ``extra`` each have a row for every document, or no rows to be ignored.
    A topic that starts at 0 stays there. A document with no words, or with nothing left above 0,
    ends as zeros.

    n_td does not depend on the scale of theta, so all updates but the last only divide by n_d.
    """
    update, width = _Update(documents, phi, theta, prior, extra, n_td_shares, n_iter), phi.shape[1]
    max_length = LANE_CELLS // width
    order, n_short = _by_length(documents.indptr, max_length)
    scratch = _scratch_for(documents, width, max_length * LANES)
    buffers = _LaneBuffers(
        scratch,
        np.empty(2 * LANES, np.intp),
        _floats(LANES),
        _floats(LANES * width),
        _floats((2 + max_length) * LANES * width),
    )
    for first in range(0, n_short, LANES):
        _update_in_lanes(update, order[first : min(first + LANES, n_short)], buffers)
    for row in order[n_short:]:
        _update_alone(update, row, scratch, buffers.added)


@helper
def _by_length(indptr: Ints, max_length: int) -> tuple[Ints, int]:
    """Counting-sort the rows by length, with those longer than ``max_length`` last.

    Returns the order, and the number of rows that are not longer.
    """
    ends, order = np.empty(max_length + 3, np.intp), np.empty(len(indptr) - 1, np.intp)
    for length in range(len(ends)):
        ends[length] = 0
    for row in range(len(order)):
        ends[min(indptr[row + 1] - indptr[row], max_length + 1) + 1] += 1
    for length in range(max_length + 1):
        ends[length + 1] += ends[length]
    for row in range(len(order)):
        length = min(indptr[row + 1] - indptr[row], max_length + 1)
        order[ends[length]] = row
        ends[length] += 1
    return order, ends[max_length]


@helper
def _write_prior_term(update: _Update, row: int, n_d: float, added: Floats, first: int) -> Any:
    """``added[first:] = (offset + rate * n_d + extra) / n_d`` for one document; return 1 / n_d."""
    _, phi, theta, prior, extra, _, _ = update
    width, inverse_length = phi.shape[1], np.float32(1) / max(np.float32(n_d), np.float32(TINY))
    for t in short_range(0, width, LANES):
        v = load(prior, width + t) + load(prior, 2 * width + t) * fill(n_d)
        if len(extra):
            v = v + load(extra, row * width + t)
        usable = load(theta, row * width + t) * fill(n_d)
        store(added, first + t, where_above(usable, fill(0.0), v * fill(inverse_length)))
    return inverse_length


@helper
def _update_alone(update: _Update, row: int, scratch: Scratch, added: Floats) -> None:
    """Update one document, with its topics in the lanes."""
    documents, phi, theta, prior, _, n_td_shares, n_iter = update
    width, size = phi.shape[1], _padded_length(documents, row, GROUP)
    x, n_d = row * width, _gather_row(documents, row, width, scratch, short_range(0, size, 1))
    inverse_length = _write_prior_term(update, row, n_d, added, 0)
    for i in short_range(0, size, LANES):
        store(scratch.counts, i, load(scratch.counts, i) * fill(inverse_length))
    for step in range(n_iter):
        # Reversing direction at each step reuses the rows that are still in the cache.
        add_ratios(theta, x, phi, scratch, step % 2 * (size - GROUP), size)
        for t in short_range(0, width, LANES):
            v = load(theta, x + t) * load(scratch.total, t)
            if len(n_td_shares):
                store(n_td_shares, x + t, v)
            v = v * load(prior, t) + load(added, t)
            store(theta, x + t, where_above(v, fill(TINY), v))
            store(scratch.total, t, fill(0.0))
    _normalise(theta, x, width)


@helper
def _update_in_lanes(update: _Update, rows: Ints, buffers: _LaneBuffers) -> None:
    """Update up to ``LANES`` documents, one in each lane. ``rows`` is sorted by length."""
    (_, counts, dots, ratios, _), tiles, width = buffers.slots, buffers.tiles, update.phi.shape[1]
    size = _padded_length(update.documents, rows[len(rows) - 1], 1) * LANES
    _load_into_lanes(update, rows, size, buffers)
    for step in range(update.n_iter):
        for i in short_range(0, size, LANES):
            store(ratios, i, _ratio(load(counts, i), load(dots, i)))
            store(dots, i, fill(0.0))
        for t in short_range(0, width, LANES):
            x, v = t * (2 * LANES + size), broadcast_vector(fill(0.0))
            for i in short_range(0, size, LANES):
                phi = load_tile(tiles, x + 2 * TILE_SIZE + i * LANES)
                v = v + broadcast_vector(load(ratios, i)) * phi
            v = v * load_tile(tiles, x)
            if step == update.n_iter - 1 and len(update.n_td_shares):
                store_transposed(update.n_td_shares, buffers.starts, 0, t, v)
            v = v * broadcast_each(update.prior, t) + load_tile(tiles, x + TILE_SIZE)
            v = where_above(v, broadcast_vector(fill(TINY)), v)
            if step < update.n_iter - 1:
                _store_theta_tile(v, x, size, buffers)
            else:
                store_transposed(update.theta, buffers.starts, 0, t, v)
    for row in rows:
        _normalise(update.theta, row * width, width)


@helper
def _load_into_lanes(update: _Update, rows: Ints, size: int, buffers: _LaneBuffers) -> None:
    """Transpose the documents' data into the buffers. The last document fills any spare lanes."""
    (slots, starts, inverse_lengths, added, tiles), width = buffers, update.phi.shape[1]
    for k in range(LANES):
        row = rows[min(k, len(rows) - 1)]
        n_d = _gather_row(update.documents, row, width, slots, short_range(k, size, LANES))
        inverse_lengths[k] = _write_prior_term(update, row, n_d, added, k * width)
        starts[k], starts[LANES + k] = row * width, k * width
    for i in short_range(0, size, LANES):
        store(slots.counts, i, load(slots.counts, i) * load(inverse_lengths, 0))
        store(slots.dots, i, fill(0.0))
    for t in short_range(0, width, LANES):
        x = t * (2 * LANES + size)
        store(tiles, x + TILE_SIZE, load_transposed(added, starts, LANES, t))
        for i in short_range(0, size, LANES):
            phi = load_transposed(update.phi, slots.positions, i, t)
            store(tiles, x + 2 * TILE_SIZE + i * LANES, phi)
        _store_theta_tile(load_transposed(update.theta, starts, 0, t), x, size, buffers)


@helper
def _store_theta_tile(theta: Any, x: int, size: int, buffers: _LaneBuffers) -> None:
    """Store a tile of theta at ``x``, and add its topics' part of p(w|d) to each slot's dots."""
    store(buffers.tiles, x, theta)
    for i in short_range(0, size, LANES):
        phi = load_tile(buffers.tiles, x + 2 * TILE_SIZE + i * LANES)
        store(buffers.slots.dots, i, add_products(load(buffers.slots.dots, i), theta, phi))


@helper
def _normalise(theta: Floats, x: int, width: int) -> None:
    """Scale the row of theta at the flat position ``x`` to sum to 1."""
    total = fill(0.0)
    for t in short_range(x, x + width, LANES):
        total = total + load(theta, t)
    total = sums((total,))
    total = where_above(total, fill(TINY), fill(1.0) / total)
    for t in short_range(x, x + width, LANES):
        v = load(theta, t) * total
        store(theta, t, where_above(v, fill(TINY), v))


@kernel
def count_main_topics(bits: Ints, sizes: Ints) -> None:
    """``sizes += np.bincount(theta[theta.any(axis=1)].argmax(axis=1))``

    ``bits`` is ``theta.view(np.int32)``: non-negative floats sort as their bits do, and Numba
    vectorises an integer maximum.
    """
    for row in range(len(bits)):
        peak = np.int32(0)
        for t in range(bits.shape[1]):
            peak = np.int32(max(peak, bits[row, t]))
        for t in short_range(0, bits.shape[1], LANES):
            found = first_equal(bits, row * bits.shape[1] + t, peak)
            if found < LANES:
                sizes[t + found] += peak > 0
                break
