"""The digamma function in vectors. SciPy's would add a sixth to a pass that learns alpha."""

from typing import Any

from topicsieve.arrays import Floats
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, load, log, store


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
