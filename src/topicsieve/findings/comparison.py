"""Comparing each item's share inside some rows with its share in the rest."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import rel_entr

from topicsieve.arrays import Bools, Counts, Floats, Ints, membership
from topicsieve.findings import design_effects
from topicsieve.findings.exact import log_p_values
from topicsieve.findings.indicators import Indicators

# A difference matters from this odds ratio, or its inverse. In a large collection, far smaller ones
# are significant but of no interest. Subtopics are many, and so must show more.
_LEAST_RATIO = {"topic": 1.5, "subtopic": 2.0}
LEAST_EXCESS = 5  # It must also be of this many rows more, or fewer, than expected.
_LEAST_Z = 2  # Nothing under this many standard errors could be a finding, so it is not tested.


def matters(more: Floats, fewer: Floats, levels: pl.Series) -> Bools:
    """Tell which odds ratios, ``more / fewer``, are far enough from 1 for their items' levels."""
    least = levels.replace_strict(_LEAST_RATIO, return_dtype=pl.Float64).to_numpy()
    return np.asarray(np.maximum(more, fewer) > least * np.minimum(more, fewer))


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
        self._indicators, self._cells, self._windows = indicators, cells, windows
        # The rows are added up once, for each pair of a cell and a stratum.
        pairs, numbers = np.unique(cells * n_strata + strata, return_inverse=True)
        pair_hits = membership(numbers, len(pairs)) @ indicators.matrix
        pair_windows, pair_strata = windows[:, pairs // n_strata], pairs % n_strata
        window, pair = pair_windows.nonzero()
        adding = sparse.csr_matrix(
            (np.ones(len(pair)), (window * n_strata + pair_strata[pair], pair)),
            (windows.shape[0] * n_strata, len(pairs)),
        )
        self._hits_inside = adding @ pair_hits  # A row for each window and stratum.
        self._inside = (adding @ np.bincount(numbers)).reshape(-1, n_strata)
        self._hits = (membership(pair_strata, n_strata) @ pair_hits).toarray()
        self._totals = np.bincount(strata)
        self.sizes: Floats = self._inside.sum(axis=1)
        self.observed: Floats = (pair_windows @ pair_hits).toarray()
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
        return np.asarray(excess >= np.maximum(LEAST_EXCESS, _LEAST_Z * np.sqrt(variance)))

    def test(self, chosen: Bools) -> pl.DataFrame:
        """Return what `describe` does for the differences that matter, each with its ``log_p``."""
        table = self.describe(chosen).filter("matters")
        windows, items = table["window"].to_numpy(), table["item"].to_numpy()
        tables = self._tables(windows, items)
        if self._indicators.clustered and len(table):
            used, places = np.unique(windows, return_inverse=True)
            members = self._windows[used] @ membership(self._cells, self._windows.shape[1])
            tables /= design_effects.of_comparisons(self._indicators, members)[places, items, None]
        return table.with_columns(log_p=log_p_values(tables))

    def describe(self, chosen: Bools) -> pl.DataFrame:
        """Describe the pairs of a window and an item that are marked in ``chosen``.

        Returns
        -------
        polars.DataFrame
            For each pair, its ``window``, ``item`` and ``documents``; the share inside as ``value``
            and outside as ``reference``; their ratio within the strata, by Mantel and Haenszel, as
            ``effect``; whether it is ``higher`` inside; and whether that ``matters``.
        """
        windows, items = np.nonzero(chosen)
        hits, others, hits_outside, others_outside = self._tables(windows, items)
        size, size_outside = hits + others, hits_outside + others_outside

        def pooled(first: Floats, second: Floats) -> Floats:
            return np.asarray((first * second / self._totals).sum(axis=1))

        more, fewer = pooled(hits, others_outside), pooled(others, hits_outside)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = pooled(hits, size_outside) / pooled(hits_outside, size)
            reference = hits_outside.sum(axis=1) / size_outside.sum(axis=1)
        return pl.DataFrame(
            {
                "window": windows,
                "item": items,
                "documents": hits.sum(axis=1).astype(np.int64),
                "value": hits.sum(axis=1) / size.sum(axis=1),
                "reference": reference,
                "effect": pl.Series(np.where(np.isfinite(ratio), ratio, np.nan), nan_to_null=True),
                "higher": more > fewer,
                "matters": matters(more, fewer, self._indicators.items["level"].gather(items)),
            }
        )

    def _tables(self, windows: Ints, items: Ints) -> Floats:
        """Return what `log_p_values` takes."""
        inside, n_strata = self._inside[windows], len(self._totals)
        rows, hits = windows[:, None] * n_strata + np.arange(n_strata), np.zeros(inside.shape)
        if len(items):
            hits = self._hits_inside[rows, items[:, None]].toarray()
        outside = self._hits[:, items].T - hits
        return np.array([hits, inside - hits, outside, self._totals - inside - outside])
