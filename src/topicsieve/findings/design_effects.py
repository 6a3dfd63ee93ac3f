"""How many rows are worth one independent row, where rows come in clusters (Rao and Scott, 1981).

Tests and intervals divide their counts by this design effect. All sums here are of residuals: the
rows of a cluster that have an item, less the number that a given share would lead one to expect.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from topicsieve.arrays import (
    Counts,
    Floats,
    Ints,
    column_sums,
    membership,
    row_sums,
    scale_rows,
)
from topicsieve.findings.indicators import Indicators
from topicsieve.tables.group_shares import Z_95

# With this many independent hits, a cell's own design effect counts as much as the usual one.
_PRIOR_HITS = 10
_TINY = 1e-9


class _Parts(NamedTuple):
    """The part of each cluster that lies in each window."""

    hits: Counts  # Parts x items.
    sizes: Floats
    clusters: Ints
    of_window: Counts  # Windows x parts.

    @classmethod
    def of(cls, indicators: Indicators, members: Counts) -> Self:
        """Divide the clusters by ``members``, which is windows x rows."""
        windows, rows = members.nonzero()
        span = indicators.clusters.max() + 1
        keys, parts = np.unique(windows * span + indicators.clusters[rows], return_inverse=True)
        hits, sizes = membership(parts) @ indicators.matrix[rows], np.bincount(parts).astype(float)
        of_window = membership(keys // span, members.shape[0])
        return cls(hits, sizes, keys % span, of_window)

    def products(self, hits: Counts, sizes: Floats, shares: Floats) -> Floats:
        """Return windows x items: the sum of each part's residual times another residual."""
        mixed = scale_rows(self.hits, sizes) + scale_rows(hits, self.sizes)
        return np.asarray(
            (self.of_window @ self.hits.multiply(hits)).toarray()
            - shares * (self.of_window @ mixed).toarray()
            + shares**2 * (self.of_window @ (self.sizes * sizes))[:, None]
        )


def intraclass_correlation(residuals: Floats, clusters: Ints) -> Floats:
    """Return how far two rows of one cluster agree, from 0 to 1, for each column of residuals."""
    sizes, squares = np.bincount(clusters), np.sum(residuals**2, axis=0)
    products = np.sum((membership(clusters) @ residuals) ** 2, axis=0) - squares
    covariance, variance = products / max(sizes @ (sizes - 1.0), 1), squares / len(residuals)
    return np.asarray(np.clip(covariance / (variance + 1e-300), 0, 1))


def of_comparisons(indicators: Indicators, members: Counts) -> Floats:
    """Return windows x items: the design effect of comparing a window's rows with the rest.

    It is the ratio of two sandwich estimates of the variance of the score, the sum over rows of
    (inside - its mean) (hit - its mean): one that adds up each cluster first, and one that does
    not. So copies that are spread evenly over the groups or periods cost nothing.
    """
    n_rows = members.shape[1]
    share, inside = indicators.matrix.getnnz(axis=0) / n_rows, row_sums(members)[:, None] / n_rows

    def by_row(matrix: Counts, members: Counts) -> Floats:
        within = (members @ matrix).toarray() * (1 - 2 * share)
        within += row_sums(members)[:, None] * share**2
        overall = matrix.getnnz(axis=0) * (1 - 2 * share) + matrix.shape[0] * share**2
        return np.asarray((1 - 2 * inside) * within + inside**2 * overall)

    # A row that is alone in its cluster adds the same to both, so only the others are added up.
    plain = by_row(indicators.matrix, members)
    shared = np.flatnonzero(np.bincount(indicators.clusters)[indicators.clusters] > 1)
    indicators, members = indicators.take(shared), members[:, shared]
    parts = _Parts.of(indicators, members)
    sizes = np.bincount(indicators.clusters).astype(float)
    hits = membership(indicators.clusters) @ indicators.matrix
    squares = column_sums(hits.power(2)) - 2 * share * (sizes @ hits)
    by_cluster = (
        parts.products(parts.hits, parts.sizes, share)
        - 2 * inside * parts.products(hits[parts.clusters], sizes[parts.clusters], share)
        + inside**2 * (squares + share**2 * (sizes @ sizes))
    )
    by_cluster += plain - by_row(indicators.matrix, members)
    return np.asarray(np.maximum(by_cluster / (plain + _TINY), 1))


def of_shares(indicators: Indicators, cells: Ints, shares: Floats) -> Floats:
    """Return cells x items: the design effect of each cell's share.

    A cell's own clusters give it if many of them have the item. Otherwise they say little, and it
    follows from their sizes and the item's correlation within clusters in all cells. Few clusters,
    or few with the item, raise it as Student's t widens an interval (Korn and Graubard, 1998).
    """
    parts = _Parts.of(indicators, membership(cells, len(shares)))
    n_rows, n_parts = np.bincount(cells)[:, None], parts.of_window.getnnz(axis=1)[:, None]
    mates = (parts.of_window @ parts.sizes**2)[:, None] / n_rows - 1  # Of a row, on average.
    binomial = n_rows * shares * (1 - shares)
    variance = parts.products(parts.hits, parts.sizes, shares)
    variance *= n_rows / (n_rows - 1 - mates + _TINY)  # The share is itself an estimate.
    excess = np.where(n_parts > 1, variance - binomial, binomial * mates)
    usual = mates * np.clip(excess.sum(axis=0) / ((binomial * mates).sum(axis=0) + _TINY), 0, 1)
    prior = _PRIOR_HITS * (1 + usual)
    extra = np.maximum(excess + prior * usual, 0) / (binomial + prior)
    freedom = np.minimum(np.maximum(n_parts - 1, 1), binomial / (1 + extra) + _PRIOR_HITS)
    student = (stdtrit(freedom, 0.975) / Z_95) ** 2
    return np.asarray(np.minimum(1 + extra * student, n_rows))
