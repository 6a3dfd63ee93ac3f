"""Fisher's exact test over several strata, by a saddlepoint approximation.

A normal approximation is far too bold for a topic of twenty documents, in the far tail where a
report with thousands of tests decides. This one stays close to the exact p-value there (Skovgaard,
1987, with the second continuity correction), and also takes counts that are not whole.
"""

import numpy as np
from scipy.special import log_ndtr, rel_entr

from topicsieve.arrays import Floats

_NEWTON_STEPS, _LONGEST_STEP, _TOLERANCE = 60, 2.0, 1e-7
_TINY = 1e-12  # Keeps the cells of a stratum without information from dividing by zero.


def log_p_values(tables: Floats) -> Floats:
    """Test whether hits are as frequent inside as outside, within every stratum.

    Parameters
    ----------
    tables : ndarray of shape (4, n_tests, n_strata)
        The hits inside, the others inside, the hits outside and the others outside.

    Returns
    -------
    ndarray of shape (n_tests,)
        The natural logarithm of twice the smaller tail. It is 0 within a standard error.
    """
    too_few = tables[0].sum(axis=1) < _fitted(tables, np.zeros(tables.shape[1]))[0].sum(axis=1)
    tables = np.where(too_few[:, None], tables[[2, 3, 0, 1]], tables)
    log_odds_ratio = np.zeros(tables.shape[1])
    fitted = null = _fitted(tables, log_odds_ratio)
    target = np.maximum(tables[0].sum(axis=1) - 0.5, null[0].sum(axis=1))
    for _ in range(_NEWTON_STEPS):
        step = (target - fitted[0].sum(axis=1)) / (_variance(fitted) + _TOLERANCE)
        if np.abs(step).max(initial=0) < _TOLERANCE:
            break
        log_odds_ratio += np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
        fitted = _fitted(tables, log_odds_ratio)

    root_deviance = np.sqrt(np.maximum(2 * rel_entr(fitted, null).sum(axis=(0, 2)), 0))
    nuisance = np.log(_nuisance(fitted) / _nuisance(null)).sum(axis=1)
    wald = 2 * np.sinh(log_odds_ratio / 2) * np.sqrt(_variance(fitted))
    far = root_deviance > 1  # The formula divides by it.
    root, log_p = root_deviance[far], np.zeros(len(far))
    log_p[far] = np.log(2) + log_ndtr(-root - (np.log(wald[far] / root) + nuisance[far] / 2) / root)
    return np.minimum(log_p, 0)


def _fitted(tables: Floats, log_odds_ratio: Floats) -> Floats:
    """Return the tables with the same margins and this odds ratio: the root of a quadratic."""
    inside, hits, total = tables[0] + tables[1], tables[0] + tables[2], tables.sum(axis=0)
    ratio = np.exp(log_odds_ratio)[:, None]
    linear, constant = total + (ratio - 1) * (inside + hits), ratio * inside * hits
    root = np.sqrt(np.maximum(linear**2 - 4 * (ratio - 1) * constant, 0))
    moved = 2 * constant / (linear + root + _TINY) - tables[0]
    return np.maximum(tables + np.multiply.outer([1, -1, -1, 1], moved), _TINY)


def _variance(tables: Floats) -> Floats:
    return np.asarray((1 / (1 / tables).sum(axis=0)).sum(axis=1))


def _nuisance(tables: Floats) -> Floats:
    """Return each stratum's information about its own share of hits."""
    both_sides = 1 / (1 / tables[::2] + 1 / tables[1::2])
    return np.asarray(both_sides.sum(axis=0) + _TOLERANCE)
