"""Fitting a document under every class's topics at once, with a class in each vector lane.

For one class, with topics ``psi`` (words x K), this repeats

    theta <- norm(theta * ((counts / (psi @ theta)) @ psi) + alpha)

and scores ``counts @ log(psi @ theta) + alpha * sum(log(theta))``, which those steps maximise.
"""

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import kernel
from topicsieve.kernels.simd import LANES, fill, lane, load, store


@kernel
def fit_classes(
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
    ``ratios`` is room for K vectors.
    """
    _, n_slots, width = psi.shape
    size = n_slots * width
    for d in range(len(offsets) - 1):
        for first in range(0, width, LANES):
            own = d * size + first
            for k in range(n_slots):
                store(theta, own + k * width, fill(1 / n_slots))
            for step in range(n_iter + 1):
                for k in range(n_slots):
                    store(ratios, k * LANES, fill(0.0))
                for cell in range(offsets[d], offsets[d + 1]):
                    row = words[cell] * size + first
                    p = fill(0.0)
                    for k in range(n_slots):
                        p = p + load(psi, row + k * width) * load(theta, own + k * width)
                    if step == n_iter:
                        for c in range(min(LANES, scores.shape[1] - first)):
                            scores[d, first + c] += counts[cell] * np.log(lane(p, c))
                        continue
                    p = fill(counts[cell]) / p
                    for k in range(n_slots):
                        so_far = load(ratios, k * LANES)
                        store(ratios, k * LANES, so_far + p * load(psi, row + k * width))
                if step < n_iter:
                    total = fill(0.0)
                    for k in range(n_slots):
                        n_k = load(theta, own + k * width) * load(ratios, k * LANES) + fill(alpha)
                        store(theta, own + k * width, n_k)
                        total = total + n_k
                    for k in range(n_slots):
                        store(theta, own + k * width, load(theta, own + k * width) / total)
        for k in range(n_slots):
            for c in range(scores.shape[1]):
                scores[d, c] += alpha * np.log(theta[d, k, c])
