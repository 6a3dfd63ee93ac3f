"""Comparing each item's share inside some rows with its share in the rest."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import rel_entr

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.findings.exact import log_p_values
from topicsieve.findings.indicators import Indicators, one_hot

# A difference matters from this odds ratio, or its inverse. In a large collection, far smaller ones
# are significant but of no interest. Subtopics are many, and so must show more.
_LEAST_RATIO = {"topic": 1.5, "subtopic": 2.0}
_LEAST_EXCESS = 5  # It must also be of this many rows more, or fewer, than expected.
_LEAST_Z = 2  # Nothing under this many standard errors could be a finding, so it is not tested.


class Comparison:
    """Windows, each a set of cells such as one group or the last three months, against the rest.

    Parameters
    ----------
    indicators : Indicators
        All its rows must be counted.
    cells : ndarray of shape (n_rows,)
        Each row's group or period, numbered from 0.
    windows : sparse matrix of shape (n_windows, n_cells)
        1 for the cells of each window.
    strata : ndarray of shape (n_rows,), optional
        Numbers from 0. A row is then compared only with those of its own stratum.

    Attributes
    ----------
    observed, expected : ndarray of shape (n_windows, n_items)
        The rows in the window that have the item, and their number if the window did not matter.
    sizes : ndarray of shape (n_windows,)
        All rows in the window.
    """

    def __init__(
        self, indicators: Indicators, cells: Ints, windows: Counts, strata: Ints | None = None
    ) -> None:
        strata = np.zeros_like(cells) if strata is None else strata
        n_strata = strata.max() + 1
        self._indicators, self._cells, self._strata = indicators, cells, strata
        self._windows = windows
        # The rows are added up once, for each pair of a cell and a stratum.
        pairs, numbers = np.unique(cells * n_strata + strata, return_inverse=True)
        self._pair_hits = (one_hot(numbers, len(pairs)).T @ indicators.matrix).tocsr()
        self._pair_windows = windows[:, pairs // n_strata]
        self._pair_strata = pairs % n_strata
        pair_sizes = one_hot(self._pair_strata, n_strata, np.bincount(numbers).astype(float))
        self._inside = (self._pair_windows @ pair_sizes).toarray()
        self._totals = np.bincount(strata)
        self._hits = (one_hot(self._pair_strata, n_strata).T @ self._pair_hits).toarray()
        self.sizes: Floats = self._inside.sum(axis=1)
        self.observed: Floats = (self._pair_windows @ self._pair_hits).toarray()
        self.expected: Floats = self._inside / self._totals @ self._hits

    def evidence(self) -> Floats:
        """Return windows x items: a rough z-score that ignores clusters, for choosing windows."""
        hits = self._hits.sum(axis=0)
        rest, expected_rest = hits - self.observed, np.maximum(hits - self.expected, 1e-9)
        deviance = rel_entr(self.observed, self.expected) + rel_entr(rest, expected_rest)
        return np.asarray(np.sign(self.observed - self.expected) * np.sqrt(2 * np.abs(deviance)))

    def promising(self) -> Bools:
        """Return windows x items: whether the difference is large enough to be worth a test."""
        inside = self._inside / self._totals
        variance = inside * (1 - inside) @ (self._hits * (1 - self._hits / self._totals[:, None]))
        excess = np.abs(self.observed - self.expected)
        return np.asarray(excess >= np.maximum(_LEAST_EXCESS, _LEAST_Z * np.sqrt(variance)))

    def test(self, chosen: Bools) -> pl.DataFrame:
        """Test the pairs of a window and an item that are marked in ``chosen``.

        Returns
        -------
        polars.DataFrame
            For each pair, its ``window``, ``item``, ``documents`` and ``log_p``; the share inside
            as ``value`` and outside as ``reference``; their ratio within the strata, by Mantel and
            Haenszel, as ``effect``; whether it is ``higher`` inside; and whether that ``matters``.
        """
        windows, items = np.nonzero(chosen)
        tables, design_effects = np.empty((4, len(items), len(self._totals))), np.ones(len(items))
        for window, start, count in zip(*np.unique(windows, True, False, True), strict=True):
            own = slice(start, start + count)
            tables[:, own] = self._tables(window, items[own])
            if len(self._indicators.in_cluster):
                design_effects[own] = self._design_effects(window, items[own], tables[:, own])
        hits, others, hits_outside, others_outside = tables
        size, size_outside = hits + others, hits_outside + others_outside

        def pooled(first: Floats, second: Floats) -> Floats:
            return np.asarray((first * second / self._totals).sum(axis=1))

        more, fewer = pooled(hits, others_outside), pooled(others, hits_outside)
        least = self._indicators.items["level"].replace_strict(_LEAST_RATIO).to_numpy()[items]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = pooled(hits, size_outside) / pooled(hits_outside, size)
            reference = hits_outside.sum(axis=1) / size_outside.sum(axis=1)
        return pl.DataFrame(
            {
                "window": windows,
                "item": items,
                "documents": hits.sum(axis=1).astype(np.int64),
                "log_p": log_p_values(tables / design_effects[:, None]),
                "value": hits.sum(axis=1) / size.sum(axis=1),
                "reference": reference,
                "effect": pl.Series(np.where(np.isfinite(ratio), ratio, np.nan), nan_to_null=True),
                "higher": more > fewer,
                "matters": np.maximum(more, fewer) > least * np.minimum(more, fewer),
            }
        )

    def _tables(self, window: int, items: Ints) -> Floats:
        """Return what `log_p_values` takes."""
        pairs, inside = self._pair_windows[window].indices, self._inside[window]
        by_stratum = one_hot(self._pair_strata[pairs], len(inside)).T @ self._pair_hits[pairs]
        hits = by_stratum.toarray()[:, items].T
        outside = self._hits[:, items].T - hits
        return np.array([hits, inside - hits, outside, self._totals - inside - outside])

    def _design_effects(self, window: int, items: Ints, tables: Floats) -> Floats:
        """Return how many rows are worth one independent row, for each item (Rao and Scott).

        It is the ratio of two sandwich estimates of the variance of the score, the sum over rows of
        (inside - its mean) (hit - its mean): one that adds up each cluster first, and one that does
        not. So copies that are spread evenly over the groups or periods cost nothing.
        """
        rows, fraction = self._indicators.in_cluster, self._inside[window] / self._totals
        shares, strata = self._hits[:, items] / self._totals[:, None], self._strata[rows]
        weights = self._windows[window].toarray()[0][self._cells[rows]] - fraction[strata]
        hits = self._indicators.matrix[rows][:, items]
        centring = one_hot(strata, len(fraction))

        def sum_of_squares(clusters: Ints) -> Floats:
            # The square is expanded, so that no dense array has a row for each cluster.
            adding = one_hot(clusters, clusters.max() + 1, weights).T.tocsr()
            raw, centre = adding @ hits, adding @ centring
            cross = centre.T @ centre @ shares - 2 * (centre.T @ raw).toarray()
            return np.asarray(raw.power(2).sum(axis=0))[0] + (shares * cross).sum(axis=0)

        added = sum_of_squares(self._indicators.clusters[rows]) - sum_of_squares(
            np.arange(len(rows))
        )
        sides, residuals = (1 - fraction, -fraction), (1 - shares.T, -shares.T)
        scores = np.array([side * residual for side in sides for residual in residuals])
        return np.asarray(
            1 + np.maximum(added, 0) / ((tables * scores**2).sum(axis=(0, 2)) + 1e-12)
        )


def each_cell(n_cells: int) -> Counts:
    """Return the windows that are one cell each."""
    return sparse.identity(n_cells, format="csr")


def percent(share: float) -> str:
    """Format a share, with a second decimal where a rare topic would otherwise read as zero."""
    return f"{share:.2%}" if 0 < share < 0.001 else f"{share:.1%}"
