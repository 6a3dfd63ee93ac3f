"""Updating the documents' topics under a fixed Phi: the first half of the E-step of `em`.

A document with many words and topics is updated alone, with topics in the lanes of a vector. For
any other, most of that time would go into adding lanes up and waiting for the result. So such
documents get a lane each, beside others of their length. Which way a document takes depends on it
alone, and lanes never mix, so its bits do not depend on its company.
"""

from typing import Any, NamedTuple

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.em import GROUP, TINY, Rows, Scratch, add_ratios, gather_row, padded_length
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, first_equal, load, store, sums, where_above
from topicsieve.kernels.tiles import (
    CELLS,
    add_products,
    load_sideways,
    load_tile,
    repeat,
    spread,
    store_sideways,
)

# The most words x topics of a document that gets a lane. With more, its company's rows of
# Phi leave the fast caches, and a lone document pays too much for the spare lanes.
LANE_CELLS = 4096


class _Task(NamedTuple):
    documents: Rows
    phi: Floats
    theta: Floats
    prior: Floats
    extra: Floats
    explained: Floats
    n_iter: int


class _Room(NamedTuple):
    """Working memory for the documents in hand."""

    slots: Scratch  # A vector for each of their first words, one for their second words, ...
    starts: Ints  # Where their rows of theta begin, and then those of ``added``.
    shares: Floats  # 1 / n_d
    added: Floats  # What each update adds to n_td / n_d.
    tiles: Floats  # For each few topics: a tile of theta, one of ``added``, and one for each slot.


@kernel
def update_documents(
    documents: Rows,
    phi: Floats,
    theta: Floats,
    prior: Floats,
    extra: Floats,
    explained: Floats,
    n_iter: int,
    scratch: Scratch,
) -> None:
    """Update each row of theta ``n_iter`` times, in place. With ``scale, offset, rate = prior``:

        theta_d = norm(scale * n_td + offset + rate * n_d + extra_d)

    ``extra`` has a row for each document, or no rows. So has ``explained``, which gets the last
    update's ``n_td / n_d``. Only topics with which a document starts take part. A document with
    no words, or with nothing left above 0, ends as zeros.

    n_td does not depend on theta's sum, so until the last update dividing by n_d is enough.
    """
    task, width = _Task(documents, phi, theta, prior, extra, explained, n_iter), phi.shape[1]
    most = LANE_CELLS // width
    order, n_short = _by_length(documents.indptr, most)
    size = most * LANES
    slots = Scratch(np.empty(size, np.intp), _floats(size), _floats(size), _floats(size))
    room = _Room(
        slots,
        np.empty(2 * LANES, np.intp),
        _floats(LANES),
        _floats(LANES * width),
        _floats((2 + most) * LANES * width),
    )
    for first in range(0, n_short, LANES):
        _update_in_lanes(task, order[first : min(first + LANES, n_short)], room)
    for row in order[n_short:]:
        _update_alone(task, row, scratch, room.added)


@helper
def _floats(size: int) -> Floats:
    return np.empty(size, np.float32)


@helper
def _by_length(indptr: Ints, most: int) -> tuple[Ints, int]:
    """Sort the rows of up to ``most`` entries by length, ahead of the others; count them too."""
    ends, order = np.empty(most + 3, np.intp), np.empty(len(indptr) - 1, np.intp)
    for length in range(len(ends)):
        ends[length] = 0
    for row in range(len(order)):
        ends[min(indptr[row + 1] - indptr[row], most + 1) + 1] += 1
    for length in range(most + 1):
        ends[length + 1] += ends[length]
    for row in range(len(order)):
        length = min(indptr[row + 1] - indptr[row], most + 1)
        order[ends[length]] = row
        ends[length] += 1
    return order, ends[most]


@helper
def _note_added(task: _Task, row: int, n_d: float, added: Floats, first: int) -> Any:
    """Write what a document's updates add to n_td / n_d, from ``first`` on; return 1 / n_d."""
    width, share = task.phi.shape[1], np.float32(1) / max(np.float32(n_d), np.float32(TINY))
    for t in range(0, width, LANES):
        v = load(task.prior, width + t) + load(task.prior, 2 * width + t) * fill(n_d)
        if len(task.extra):
            v = v + load(task.extra, row * width + t)
        usable = load(task.theta, row * width + t) * fill(n_d)
        store(added, first + t, where_above(usable, fill(0.0), v * fill(share)))
    return share


@helper
def _update_alone(task: _Task, row: int, scratch: Scratch, added: Floats) -> None:
    documents, phi, theta, prior, _, explained, n_iter = task
    width, size = phi.shape[1], padded_length(documents, row, GROUP)
    x, n_d = row * width, gather_row(documents, row, width, scratch, range(size))
    share = _note_added(task, row, n_d, added, 0)
    for i in range(0, size, LANES):
        store(scratch.counts, i, load(scratch.counts, i) * fill(share))
    for step in range(n_iter):
        for i in range(0, size, GROUP):
            # Going to and fro finds the rows last used still in the cache.
            add_ratios(theta, x, phi, scratch, size - GROUP - i if step % 2 else i)
        for t in range(0, width, LANES):
            v = load(theta, x + t) * load(scratch.ratios, t)
            if len(explained):
                store(explained, x + t, v)
            v = v * load(prior, t) + load(added, t)
            store(theta, x + t, where_above(v, fill(TINY), v))
            store(scratch.ratios, t, fill(0.0))
    _normalise(theta, x, width)


@helper
def _update_in_lanes(task: _Task, rows: Ints, room: _Room) -> None:
    """Update up to ``LANES`` documents, of which the last is the longest."""
    (_, counts, dots, ratios), tiles, width = room.slots, room.tiles, task.phi.shape[1]
    size = padded_length(task.documents, rows[len(rows) - 1], 1) * LANES
    _turn_sideways(task, rows, size, room)
    for step in range(task.n_iter):
        for i in range(0, size, LANES):
            p = load(dots, i)
            store(ratios, i, where_above(p, fill(TINY), load(counts, i) / p))
            store(dots, i, fill(0.0))
        for t in range(0, width, LANES):
            x, v = t * (2 * LANES + size), repeat(fill(0.0))
            for i in range(0, size, LANES):
                v = v + repeat(load(ratios, i)) * load_tile(tiles, x + 2 * CELLS + i * LANES)
            v = v * load_tile(tiles, x)
            if step == task.n_iter - 1 and len(task.explained):
                store_sideways(task.explained, room.starts, 0, t, v)
            v = v * spread(task.prior, t) + load_tile(tiles, x + CELLS)
            v = where_above(v, repeat(fill(TINY)), v)
            if step < task.n_iter - 1:
                _keep(v, x, size, room)
            else:
                store_sideways(task.theta, room.starts, 0, t, v)
    for row in rows:
        _normalise(task.theta, row * width, width)


@helper
def _turn_sideways(task: _Task, rows: Ints, size: int, room: _Room) -> None:
    """Fill the room with some documents. The last one also takes any spare lanes."""
    (slots, starts, shares, added, tiles), width = room, task.phi.shape[1]
    for k in range(LANES):
        row = rows[min(k, len(rows) - 1)]
        n_d = gather_row(task.documents, row, width, slots, range(k, size, LANES))
        shares[k] = _note_added(task, row, n_d, added, k * width)
        starts[k], starts[LANES + k] = row * width, k * width
    for i in range(0, size, LANES):
        store(slots.counts, i, load(slots.counts, i) * load(shares, 0))
        store(slots.dots, i, fill(0.0))
    for t in range(0, width, LANES):
        x = t * (2 * LANES + size)
        store(tiles, x + CELLS, load_sideways(added, starts, LANES, t))
        for i in range(0, size, LANES):
            store(tiles, x + 2 * CELLS + i * LANES, load_sideways(task.phi, slots.positions, i, t))
        _keep(load_sideways(task.theta, starts, 0, t), x, size, room)


@helper
def _keep(theta: Any, x: int, size: int, room: _Room) -> None:
    """Keep a tile of theta at ``x``, and add its part of each slot's ``phi_w . theta``."""
    store(room.tiles, x, theta)
    for i in range(0, size, LANES):
        phi = load_tile(room.tiles, x + 2 * CELLS + i * LANES)
        store(room.slots.dots, i, add_products(load(room.slots.dots, i), theta, phi))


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
def count_main_topics(bits: Ints, sizes: Ints) -> None:
    """Add 1 at the ``argmax`` of each row of theta that is not all 0.

    Theta comes viewed as int32, which has the same order, and whose maximum Numba vectorises.
    """
    for row in range(len(bits)):
        peak = np.int32(0)
        for t in range(bits.shape[1]):
            peak = np.int32(max(peak, bits[row, t]))
        for t in range(0, bits.shape[1], LANES):
            found = first_equal(bits, row * bits.shape[1] + t, peak)
            if found < LANES:
                sizes[t + found] += peak > 0
                break
