"""Means of overlapping sets of documents against the rest, sound for small sets and long tails."""

from typing import NamedTuple

import numpy as np
from scipy import special

from topicsieve.arrays import Counts, Floats, Ints, column_sums, membership, row_sums
from topicsieve.findings.design_effects import intraclass_correlation

# A set's spread is drawn towards that of all documents, as if it had this many more of them,
# times (kurtosis - 1) / 2. More steadies small sets; fewer lets an unusual spread show sooner.
_PRIOR_DOCUMENTS = 4.0
_FEWEST_DOCUMENTS = 3  # With fewer, a set has a mean but no interval, and so no finding.
_LONG_TAIL = 1.0  # The skewness from which a spread is taken to grow in step with the mean.
_MANY_ZEROS = 0.25  # The share of the least value from which an outcome is one such as refunds.
_STEPS_OF_A_SCALE = 11  # An outcome with no more values than this has two ends, and no tail.
_TILTS = np.geomspace(1e-4, 60, 160)  # At which the saddlepoint is tabulated, per deviation.
_MOST_VALUES = 4000  # More distinct ones are rounded for that table, to bound its size.


class Means(NamedTuple):
    """For each set: a mean, with the bounds of a 95% interval."""

    mean: Floats
    low: Floats
    high: Floats


def compare_means(members: Counts, values: Floats, clusters: Ints) -> tuple[Means, Means, Means]:
    """Return the mean of each set, that of the other documents, and the difference.

    A few documents seldom show a long tail, and may all have the same stars, so their own variance
    would give far too short an interval. It is therefore joined with that of all documents, and
    taken to change with the mean: as in Wilson's interval between two ends, and in proportion
    where there is a long tail. The difference's interval is Newcombe's combination of the two.

    Parameters
    ----------
    members : sparse matrix of shape (n_documents, n_sets)
        1 where a document is in a set.
    values : ndarray of shape (n_documents,)
        They must not all be equal.
    clusters : ndarray of shape (n_documents,)
        Numbers from 0. Documents with the same one count for less, as far as their values agree.

    Returns
    -------
    inside, rest, difference : Means
        With NaN where a set or its rest has too few documents.
    """
    least, width = values.min(), np.ptp(values)
    scaled = (values - least) / width
    powers = np.column_stack([np.ones(len(values)), scaled, scaled**2])
    inside = members.T @ powers
    # Kish's design effect, from the pairs of documents that share a cluster.
    by_cluster, sizes = (membership(clusters) @ members).T, np.bincount(clusters)
    squares = row_sums(by_cluster.power(2))
    other_squares = sizes @ sizes - 2 * (by_cluster @ sizes) + squares
    agreement = intraclass_correlation(scaled - scaled.mean(), clusters)
    with np.errstate(divide="ignore", invalid="ignore"):
        own, rest = (
            _intervals(sums, 1 + agreement * (pairs / sums[:, 0] - 1), scaled)
            for sums, pairs in ((inside, squares), (powers.sum(axis=0) - inside, other_squares))
        )
    gap = own.mean - rest.mean
    low = gap - np.hypot(own.mean - own.low, rest.high - rest.mean)
    high = gap + np.hypot(own.high - own.mean, rest.mean - rest.low)
    own, rest = (Means(*(least + width * np.array(side))) for side in (own, rest))
    return own, rest, Means(width * gap, width * low, width * high)


def has_long_tail(values: Floats) -> bool:
    """Tell an outcome such as minutes or money from one such as stars."""
    deviations = (values - values.mean()) / values.std()
    return len(np.unique(values)) > _STEPS_OF_A_SCALE and np.mean(deviations**3) > _LONG_TAIL


def _intervals(sums: Floats, design_effect: Floats, scaled: Floats) -> Means:
    """Return means from each set's sums of 1, y and y², for values that run from 0 to 1."""
    documents = sums[:, 0]
    mean = np.where(documents > 0, np.clip(sums[:, 1] / documents, 0, 1), np.nan)
    n = documents / design_effect
    variance = np.maximum(sums[:, 2] / documents - mean**2, 0)
    kurtosis = np.mean((scaled - scaled.mean()) ** 4) / scaled.var() ** 2
    prior = _PRIOR_DOCUMENTS * max(kurtosis - 1, 1) / 2
    t = special.stdtrit(n - 1 + 2 * prior, 0.975)

    def dispersion(shape: Floats, overall: float) -> Floats:
        """Return a set's variance over its ``shape``, drawn towards that of all documents."""
        own, usual = np.where(shape > 0, variance / shape, 0), scaled.var() / overall
        weight = np.where(shape > 0, n - 1, 0)
        own = own * n / np.maximum(n - 1, 1)
        return (weight * own + prior * usual) / (weight + prior)

    reach = t**2 * dispersion(mean * (1 - mean), scaled.mean() * (1 - scaled.mean())) / n
    centre = (mean + reach / 2) / (1 + reach)
    half = np.sqrt(reach * mean * (1 - mean) + reach**2 / 4) / (1 + reach)
    low, high = centre - half, centre + half
    if has_long_tail(scaled):
        spread = np.log1p(dispersion(mean**2, scaled.mean() ** 2) / n)
        lower, upper = mean * np.exp(spread / 2 + np.outer([-1, 1], t * np.sqrt(spread)))
        # With many zeros, sets may differ in how often as well as in how much: allow for both.
        both = (mean == 0) | (np.mean(scaled == 0) > _MANY_ZEROS)
        low = np.where(both, np.minimum(low, lower), lower)
        high = np.where(both, np.maximum(high, upper), upper)
    bounds = [np.minimum(low, mean), np.maximum(high, mean)]
    return Means(mean, *np.where(documents >= _FEWEST_DOCUMENTS, bounds, np.nan))


def permutation_log_p(members: Counts, values: Floats) -> tuple[Floats, Floats]:
    """Return how rarely a random set of documents has a mean as far out as each set's.

    The saddlepoint approximation follows the values' own distribution far into its tails, where a
    t-test is wrong by orders of magnitude for a few skewed values.

    Parameters
    ----------
    members : sparse matrix of shape (n_documents, n_sets)
    values : ndarray of shape (n_documents,)

    Returns
    -------
    log_p : ndarray of shape (n_sets,)
        The natural logarithm of the two-sided p-value.
    sign : ndarray of shape (n_sets,)
        1 where the set is above the rest, and -1 where it is below.
    """
    scores = (values - values.mean()) / (values.std() or 1)
    sums, sizes = members.T @ scores, column_sums(members)
    distinct, counts = np.unique(scores, return_counts=True)
    if len(distinct) < 2:
        return np.zeros(len(sums)), np.zeros(len(sums))
    half_step = np.diff(distinct).min() / 2  # The correction for continuity.
    if len(distinct) > _MOST_VALUES:
        distinct, counts = np.unique(scores.round(2), return_counts=True)
        distinct -= np.average(distinct, weights=counts)
    # The smaller of a set and its rest is the one that is drawn, and without replacement.
    n = np.maximum(np.minimum(sizes, len(values) - sizes), 1)
    upwards = (sums > 0) == (sizes <= len(values) / 2)
    gap = np.maximum(np.abs(sums) - half_step, 0) / n / np.sqrt(1 - n / len(values))
    above, below = (_upper_tail(side * distinct, counts, gap, n) for side in (1, -1))
    return np.minimum(np.where(upwards, above, below) + np.log(2), 0), np.sign(sums)


def _upper_tail(scores: Floats, counts: Ints, gap: Floats, n: Floats) -> Floats:
    """Return log P(the mean of n draws exceeds ``gap``), by Barndorff-Nielsen's r*."""
    exponents = np.outer(_TILTS, scores) + np.log(counts / counts.sum())
    cumulant = special.logsumexp(exponents, axis=1)
    tilted = np.exp(exponents - cumulant[:, None])
    mean = tilted @ scores
    variance = np.maximum(tilted @ scores**2 - mean**2, 1e-300)
    root = np.sqrt(2 * np.maximum(_TILTS * mean - cumulant, 1e-300))
    w = np.sqrt(n) * np.interp(gap, mean, root)
    corrected = w + np.interp(gap, mean, np.log(_TILTS * np.sqrt(variance) / root)) / w
    # Near the largest value r* breaks down, and Chernoff's bound takes over.
    return np.minimum(special.log_ndtr(-corrected), -(w**2) / 2)
