"""Learning the Dirichlet prior of the documents' topics, by Minka's fixed point.

    alpha_t <- alpha_t sum_d [psi(n_td + alpha_t) - psi(alpha_t)]
                       / sum_d [psi(n_d + alpha_0) - psi(alpha_0)]

The sums over documents add up over blocks, so they are a step of their own.
"""

import numpy as np
from scipy.special import digamma

from topicsieve.arrays import Counts, Floats

# An empty topic would drive its alpha to 0, from where it could never return.
MIN_ALPHA = 1e-5
# Smaller fractional counts add next to nothing, and most of a wide table is such.
_MIN_COUNT = 1e-6


def digamma_sums(n_td: Floats | Counts, alpha: Floats) -> Floats:
    """Return the numerator for each topic, then the denominator, for documents x topics counts."""
    alpha = np.asarray(alpha, np.float64)
    if isinstance(n_td, np.ndarray):
        cells = np.flatnonzero(n_td > _MIN_COUNT)
        counts, topics = n_td.take(cells), cells % len(alpha)
    else:
        counts, topics = n_td.data, n_td.indices
    gains = digamma(counts + alpha[topics]) - digamma(alpha)[topics]
    total = digamma(n_td.sum(axis=1) + alpha.sum()) - digamma(alpha.sum())
    return np.append(np.bincount(topics, gains, len(alpha)), total.sum())


def minka_update(alpha: Floats, sums: Floats) -> Floats:
    """Return the next alpha, from the `digamma_sums` of all documents."""
    return np.maximum(alpha * sums[:-1] / sums[-1], MIN_ALPHA)


def pooled_update(beta: float, n_wt: Floats, n_t: Floats) -> float:
    """Return the next beta: the same step with topics for documents, pooled over the words."""
    gains = digamma(n_wt[n_wt > 0] + np.float64(beta)) - digamma(beta)
    total = digamma(n_t + beta * len(n_wt)) - digamma(beta * len(n_wt))
    return max(float(beta * gains.sum() / total.sum() / len(n_wt)), MIN_ALPHA)
