"""Learning the Dirichlet prior of the documents' topics, by Minka's fixed point.

    alpha_t <- alpha_t sum_d [psi(n_td + alpha_t) - psi(alpha_t)]
                       / sum_d [psi(n_d + alpha_0) - psi(alpha_0)]

The sums over documents add up over blocks, so they are a step of their own.
"""

import numpy as np
from scipy.special import digamma

from topicsieve.arrays import Array, Floats

# An empty topic would drive its alpha to 0, from where it could never return.
MIN_ALPHA = 1e-5
# Smaller fractional counts add next to nothing, and most of a wide table is such.
_MIN_COUNT = 1e-6


def digamma_sums(n_td: Array, alpha: Floats) -> Floats:
    """Return the numerator for each topic, then the denominator, for documents x topics counts."""
    alpha = np.asarray(alpha, np.float64)
    rows, topics = np.nonzero(n_td > _MIN_COUNT)
    gains = digamma(n_td[rows, topics] + alpha[topics]) - digamma(alpha)[topics]
    total = digamma(n_td.sum(axis=1) + alpha.sum()) - digamma(alpha.sum())
    return np.append(np.bincount(topics, gains, len(alpha)), total.sum())


def minka_update(alpha: Floats, sums: Floats) -> Floats:
    """Return the next alpha, from the `digamma_sums` of all documents."""
    return np.maximum(alpha * sums[:-1] / sums[-1], MIN_ALPHA)
