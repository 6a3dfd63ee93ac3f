"""The arithmetic of two priors that would otherwise cost a good part of an E-step."""

from typing import Any

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.kernels.em import Rows
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, load, log, store

# Topics that `quadratic_parts` takes at a time. So narrow a strip of Phi stays in the cache.
STRIP = 2 * LANES


@kernel
def quadratic_parts(links: Rows, phi: Floats, parts: Floats) -> None:
    """``parts = phi * (links @ phi)``, for tables of ``STRIP`` columns."""
    for row in range(len(phi)):
        left = right = fill(0.0)
        for entry in range(np.uintp(links.indptr[row]), np.uintp(links.indptr[row + 1])):
            weight, x = fill(links.data[entry]), links.indices[entry] * STRIP
            left, right = left + weight * load(phi, x), right + weight * load(phi, x + LANES)
        store(parts, row * STRIP, left * load(phi, row * STRIP))
        store(parts, row * STRIP + LANES, right * load(phi, row * STRIP + LANES))


@kernel
def digamma_gains(counts: Floats, prior: Floats) -> None:
    """``counts = digamma(prior + counts) - digamma(prior)``, for a padded table and one row.

    Each step is a difference in closed form, so float32 loses nothing to cancellation.
    """
    width = counts.shape[1]
    for x in range(0, counts.size, width):
        for t in range(0, width, LANES):
            n, a, gain = load(counts, x + t), load(prior, t), fill(0.0)
            # digamma(a + 1) = digamma(a) + 1 / a carries both ends to where the series holds.
            for _ in range(4):
                gain, a = gain + n / (a * (a + n)), a + fill(1.0)
            near, far = fill(1.0) / a, fill(1.0) / (a + n)
            powers = (near + far) * (fill(1 / 12) - (near * near + far * far) * fill(1 / 120))
            gain = gain + _log1p(n * near) + n * near * far * (fill(0.5) + powers)
            store(counts, x + t, gain)


@helper
def _log1p(x: Any) -> Any:
    rounded = fill(1.0) + x
    return log(rounded) + (x - (rounded - fill(1.0))) / rounded
