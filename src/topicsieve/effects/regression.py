"""Linear regressions of many topics on one design, with errors that hold for few clusters.

statsmodels fits them. Its own clustered errors (CR1) are far too small where clusters are few or
unequal, so the sandwich is Bell and McCaffrey's (CR2), with the degrees of freedom of Imbens and
Kolesár.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, special

from topicsieve.arrays import Bools, Counts, Floats, Ints, membership
from topicsieve.findings.design_effects import intraclass_correlation

_TINY = 1e-8
_TOPICS_AT_ONCE = 64  # Bounds the dense copy of the topics' columns.


class Estimates(NamedTuple):
    """Arrays of shape (n_topics, n_contrasts). All but ``estimate`` may be NaN."""

    estimate: Floats
    std_error: Floats
    low: Floats
    high: Floats
    df: Floats
    p_value: Floats


class _Moments(NamedTuple):
    """For each topic. They are NaN for one that is the same in all documents."""

    variance: Floats  # Of the residuals.
    slope: Floats  # How the variance grows with the mean: the third cumulant over the second.
    kurtosis: Floats
    agreement: Floats  # The residuals' intraclass correlation.


class _Calibration(NamedTuple):
    """What the design alone says of a contrast, for errors of variance 1."""

    scale: Any  # The factor that makes the sandwich unbiased.
    df: Any
    variance: Any  # If the errors were independent.
    skew: Any  # Of the documents' parts in the estimate: the sum of cubes over that of squares.
    documents: Any  # How many effectively share in the variance.
    pairs: Any  # The design effect, if the documents of a cluster agreed fully.


def redundant_columns(design: Floats) -> Bools:
    """Mark the columns that follow from those before them."""
    lengths = np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    return np.abs(np.diag(np.linalg.qr(design / lengths, mode="r"))) < _TINY


class Regression:
    """Weighted least squares for each column of ``responses``.

    Parameters
    ----------
    design : ndarray of shape (n_documents, n_terms)
        Of full rank.
    responses : ndarray or sparse matrix of shape (n_documents, n_topics)
    weights : ndarray of shape (n_documents,)
        Positive sampling weights, of any scale.
    clusters : ndarray of shape (n_documents,)
        Numbers from 0, without gaps. Documents of different clusters are independent.
    """

    def __init__(
        self, design: Floats, responses: Floats | Counts, weights: Floats, clusters: Ints
    ) -> None:
        from statsmodels.regression.linear_model import WLS

        self._weights = weights = weights / weights.mean()
        self._by_cluster = membership(clusters)
        # Errors are worked out on an orthonormal basis of the weighted design, so no unit matters.
        roots = np.sqrt(weights)[:, None]
        self._basis, self._triangle = np.linalg.qr(design * roots)
        self._adjusted, self._within_one = _leverage_adjusted(self._basis, clusters)
        coefficients, meats, moments = [], [], []
        for start in range(0, responses.shape[1], _TOPICS_AT_ONCE):
            part = responses[:, start : start + _TOPICS_AT_ONCE]
            block = (part if isinstance(part, np.ndarray) else part.toarray()).astype(np.float64)
            fit = WLS(block, design, weights).fit(method="qr")
            coefficients.append(fit.params.reshape(design.shape[1], -1).T)
            residuals = fit.resid.reshape(block.shape)
            for column in (residuals * roots).T:
                own = self._basis * column[:, None]
                scores = self._by_cluster @ (self._adjusted * column[:, None])
                meats.append([scores.T @ scores, own.T @ own])
            moments.append(_topic_moments(block, residuals, clusters))
        self._coefficients, self._meats = np.vstack(coefficients), np.stack(meats, axis=1)
        self._moments = np.hstack(moments)

    def estimates(self, contrasts: Floats) -> Estimates:
        """Estimate linear combinations of the coefficients, with 95% intervals.

        A rare topic has little variance just where it has few documents, so a symmetric interval
        would call its absence from a small group certain. As in Wilson's interval, the variance is
        therefore taken at each value that is tested. One that rests on a single cluster has none.

        Parameters
        ----------
        contrasts : ndarray of shape (n_contrasts, n_terms)
        """
        directions = linalg.solve_triangular(self._triangle, contrasts.T, trans="T").T
        topic = _Moments(*self._moments[:, :, None])
        rho = float(np.nan_to_num(topic.agreement).mean())
        design = _Calibration(*np.array([self._calibration(one, rho) for one in directions]).T)
        estimate = self._coefficients @ contrasts.T
        clustered, unclustered = np.sum(directions @ self._meats * directions, axis=3)
        sandwich = np.where(topic.variance * design.scale > 0, np.maximum(clustered, 0), np.nan)
        # Where a few documents decide the sandwich, it is raised towards that of equal errors.
        deciding = design.documents / topic.kurtosis
        shortfall = np.maximum(topic.variance * design.variance - unclustered, 0)
        added = shortfall / (1 + deciding)
        variance = design.scale * sandwich + added
        # That addition does not vary with the few clusters, so by Satterthwaite it adds freedom.
        freedom = design.df * (1 + added / (design.scale * sandwich + 1e-100)) ** 2
        slope = topic.slope * design.skew * (1 + topic.agreement * (design.pairs - 1))
        t = special.stdtrit(freedom, 0.975)
        centre, half = estimate + t**2 * slope / 2, t * np.sqrt(variance + (t * slope) ** 2 / 4)
        at_zero = np.maximum(variance, variance - slope * estimate)
        p_value = 2 * special.stdtr(freedom, -np.abs(estimate) / np.sqrt(at_zero))
        df = np.broadcast_to(design.df, estimate.shape)
        return Estimates(estimate, np.sqrt(sandwich), centre - half, centre + half, df, p_value)

    def _calibration(self, direction: Floats, rho: float) -> _Calibration:
        """Work out a contrast, if errors within a cluster had the correlation ``rho``."""
        if direction @ self._within_one @ direction > _TINY * direction @ direction:
            return _Calibration(*[np.nan] * len(_Calibration._fields))
        basis, weights, by_cluster = self._basis, self._weights, self._by_cluster
        parts, adjusted = np.sqrt(weights) * (basis @ direction), self._adjusted @ direction
        # The covariance of the clusters' scores is diag(own) + factors @ core @ factors.T.
        loads, roots = basis * adjusted[:, None], np.sqrt(weights)
        sums, totals = by_cluster @ (roots * adjusted), by_cluster @ (basis * roots[:, None])
        own = (1 - rho) * (by_cluster @ (weights * adjusted**2)) + rho * sums**2
        cross = (1 - rho) * (by_cluster @ (loads * weights[:, None])) + rho * sums[:, None] * totals
        inner = (1 - rho) * basis.T @ (basis * weights[:, None]) + rho * totals.T @ totals
        factors, eye = np.hstack([by_cluster @ loads, cross]), np.eye(len(direction))
        core = np.block([[inner, -eye], [-eye, 0 * eye]])
        diagonal, product = np.sum(factors @ core * factors, axis=1), core @ (factors.T @ factors)
        trace = own.sum() + diagonal.sum()
        square = own @ own + 2 * own @ diagonal + np.sum(product * product.T)
        variance, in_clusters = parts @ parts, np.sum((by_cluster @ parts) ** 2)
        return _Calibration(
            scale=((1 - rho) * variance + rho * in_clusters) / trace,
            df=trace**2 / square,
            variance=variance,
            skew=np.sum(parts**3) / variance,
            documents=variance**2 / np.sum(parts**4),
            pairs=in_clusters / variance,
        )


def _topic_moments(block: Floats, residuals: Floats, clusters: Ints) -> _Moments:
    centred, varies = block - block.mean(axis=0), np.where(np.ptp(block, axis=0) > 0, 1, np.nan)
    second = np.mean(centred**2, axis=0) * varies
    return _Moments(
        variance=np.mean(residuals**2, axis=0) * varies,
        slope=np.mean(centred**3, axis=0) / second,
        kurtosis=np.mean(centred**4, axis=0) / second**2,
        agreement=intraclass_correlation(residuals, clusters) * varies,
    )


def _leverage_adjusted(basis: Floats, clusters: Ints) -> tuple[Floats, Floats]:
    """Return each cluster's rows times (I - H)^-1/2, where H is its block of the hat matrix.

    Also return the projection on the directions that a single cluster determines.
    """
    adjusted, within_one = np.empty_like(basis), np.zeros((basis.shape[1],) * 2)
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    for size in np.unique(sizes):
        rows = order[sizes[clusters[order]] == size].reshape(-1, size)
        left, values, right = np.linalg.svd(basis[rows], full_matrices=False)
        alone = 1 - values**2 < _TINY
        raised = np.where(alone, 0, values) / np.sqrt(np.maximum(1 - values**2, _TINY))
        adjusted[rows] = left * raised[:, None, :] @ right
        within_one += right[alone].T @ right[alone]
    return adjusted, within_one
