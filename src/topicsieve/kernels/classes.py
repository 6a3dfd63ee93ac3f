"""Inferring a document's theta under every class at once, with a class in each vector lane.

For one class, with topics ``psi`` (words x K), this repeats

    theta <- norm(theta * ((counts / (psi @ theta)) @ psi) + alpha)

and scores ``counts @ log(psi @ theta) + alpha * sum(log(theta))``, which those steps maximise.
"""

from typing import Any

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.em import TINY
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, lane, load, log, store, sums
from topicsieve.kernels.svm import CsrArrays, read_cell


@helper
def _add_lanes(scores: Floats, row: int, first: int, vector: Any) -> None:
    for c in range(LANES):
        scores[np.uintp(row), np.uintp(first + c)] += lane(vector, c)


@kernel
def infer_classes(
    offsets: Ints,
    words: Ints,
    counts: Floats,
    psi: Floats,
    alpha: float,
    n_iter: int,
    theta: Floats,
    scores: Floats,
    ratios: Floats,
) -> None:
    """Fill ``theta`` (documents x K x classes) and ``scores`` (documents x classes, zeros).

    ``psi`` is words x K x classes and above zero, and the classes are padded to whole vectors.
    ``ratios`` is room for K vectors. Where ``theta`` is not wanted, one row of it is enough.
    """
    _, n_slots, width = psi.shape
    size = n_slots * width
    for d in range(len(offsets) - 1):
        for first in range(0, width, LANES):
            own = d % len(theta) * size + first
            for k in range(n_slots):
                store(theta, own + k * width, fill(1 / n_slots))
            for step in range(n_iter + 1):
                for k in range(n_slots):
                    store(ratios, k * LANES, fill(0.0))
                last = offsets[d + 1] - 1
                # Four cells at a time share each load of theta. Beyond the last, the count is 0.
                for cell in range(offsets[d], last + 1, 4):
                    a, n_a = read_cell(words, counts, cell, last, size)
                    b, n_b = read_cell(words, counts, cell + 1, last, size)
                    c, n_c = read_cell(words, counts, cell + 2, last, size)
                    e, n_e = read_cell(words, counts, cell + 3, last, size)
                    pa = pb = pc = pe = fill(0.0)
                    for k in range(n_slots):
                        at = k * width + first
                        x = load(theta, own + k * width)
                        pa, pb = pa + x * load(psi, a + at), pb + x * load(psi, b + at)
                        pc, pe = pc + x * load(psi, c + at), pe + x * load(psi, e + at)
                    if step == n_iter:
                        logs = n_a * log(pa) + n_b * log(pb) + n_c * log(pc) + n_e * log(pe)
                        _add_lanes(scores, d, first, logs)
                        continue
                    pa, pb, pc, pe = n_a / pa, n_b / pb, n_c / pc, n_e / pe
                    for k in range(n_slots):
                        at = k * width + first
                        x = pa * load(psi, a + at) + pb * load(psi, b + at)
                        x = x + pc * load(psi, c + at) + pe * load(psi, e + at)
                        store(ratios, k * LANES, load(ratios, k * LANES) + x)
                if step < n_iter:
                    total = fill(0.0)
                    for k in range(n_slots):
                        n_k = load(theta, own + k * width) * load(ratios, k * LANES) + fill(alpha)
                        store(theta, own + k * width, n_k)
                        total = total + n_k
                    total = fill(1.0) / total
                    for k in range(n_slots):
                        store(theta, own + k * width, load(theta, own + k * width) * total)
            logs = fill(0.0)
            for k in range(n_slots):
                logs = logs + log(load(theta, own + k * width))
            _add_lanes(scores, d, first, fill(alpha) * logs)


@kernel
def move_slots(
    words: Ints, classes: Ints, slots: Ints, table: Floats, narrow: Floats, back: bool
) -> None:
    """``narrow[i] = table[words[i], slots[classes[i]]]``; or, going ``back``, add it there."""
    for i in range(len(words)):
        word, own = np.uintp(words[i]), np.uintp(classes[i])
        for k in range(slots.shape[1]):
            if back:
                table[word, np.uintp(slots[own, k])] += narrow[i, k]
            else:
                narrow[i, k] = table[word, np.uintp(slots[own, k])]


@kernel
def count_cells(rows: CsrArrays, phi: Floats, theta: Floats, n_wt: Floats, p_word: Floats) -> None:
    """Add the documents' expected counts to ``n_wt``, and note p(w|d) for each cell.

    Most words of a class are in one or two documents, too few for `em.count_words` to pay.
    """
    (offsets, words, counts), width = rows, phi.shape[1]
    for d in range(len(theta)):
        for cell in range(np.uintp(offsets[d]), np.uintp(offsets[d + 1])):
            at, p = words[cell] * width, fill(TINY)
            for t in range(0, width, LANES):
                p = p + load(phi, at + t) * load(theta, d * width + t)
            p = sums((p,))
            p_word[cell], ratio = lane(p, 0), fill(counts[cell]) / p
            for t in range(0, width, LANES):
                share = load(phi, at + t) * load(theta, d * width + t)
                store(n_wt, at + t, load(n_wt, at + t) + ratio * share)
