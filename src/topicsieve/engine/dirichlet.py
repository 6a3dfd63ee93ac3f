"""Learning the Dirichlet priors of LDA by Minka's fixed-point iteration. With psi the digamma:

    alpha_t <- alpha_t sum_d [psi(n_td + alpha_t) - psi(alpha_t)]
                       / sum_d [psi(n_d + alpha_0) - psi(alpha_0)]

The sums are computed apart from the update, so that they can be accumulated block by block.
"""

import numpy as np
from scipy.special import digamma

from topicsieve.arrays import Counts, Floats

# Lower bound on a learned prior. An empty topic would drive its alpha to 0 for good.
MIN_ALPHA = 1e-5


def digamma_sums(n_td: Floats | Counts, alpha: Floats) -> Floats:
    """Return each topic's numerator and then the denominator, for documents x topics counts."""
    alpha = np.asarray(alpha, np.float64)
    if isinstance(n_td, np.ndarray):
        gains = (digamma(n_td + alpha) - digamma(alpha)).sum(axis=0)
    else:
        topics = n_td.indices
        cells = digamma(n_td.data + alpha[topics]) - digamma(alpha)[topics]
        gains = np.bincount(topics, cells, len(alpha))
    total = digamma(n_td.sum(axis=1) + alpha.sum()) - digamma(alpha.sum())
    return np.append(gains, total.sum())


def minka_update(alpha: Floats, sums: Floats) -> Floats:
    """Return the next alpha, from the `digamma_sums` of all documents."""
    return np.maximum(alpha * sums[:-1] / sums[-1], MIN_ALPHA)


def minka_update_beta(beta: float, n_wt: Floats, n_t: Floats) -> float:
    """Return the next beta, which all words share: the same update on n_wt in place of n_td."""
    gains = digamma(n_wt[n_wt > 0] + np.float64(beta)) - digamma(beta)
    total = digamma(n_t + beta * len(n_wt)) - digamma(beta * len(n_wt))
    return max(float(beta * gains.sum() / total.sum() / len(n_wt)), MIN_ALPHA)
