"""Sums and scales over the rows and columns of a sparse matrix, in its own precision."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, with_values


def row_sums(matrix: Counts, values: Floats | None = None) -> Floats:
    """Sum each row's cells, or else ``values``, which has one for each stored cell."""
    summed = matrix if values is None else with_values(matrix, values)
    return summed @ np.ones(matrix.shape[1], summed.dtype)


def scale_rows(matrix: Counts, factors: Floats) -> Counts:
    scales = np.repeat(factors.astype(matrix.dtype), np.diff(matrix.indptr))
    return with_values(matrix, matrix.data * scales)


def unit_length(matrix: Counts) -> Counts:
    """Scale each row to length 1. An empty row stays empty."""
    return scale_rows(matrix, 1 / np.maximum(np.sqrt(row_sums(matrix, matrix.data**2)), 1e-20))


def presence(matrix: Counts) -> Counts:
    """Return a 1 for each stored cell."""
    return with_values(matrix, np.ones_like(matrix.data))


def document_frequencies(counts: Counts) -> Ints:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def membership(groups: Ints, n_groups: int | None = None) -> Counts:
    """Return groups x members, so that ``membership(groups) @ rows`` sums each group's rows.

    A group of -1 is none.
    """
    members = np.flatnonzero(groups >= 0)
    shape = (n_groups or groups.max() + 1, len(groups))
    return sparse.csr_matrix((np.ones(len(members), np.float32), (groups[members], members)), shape)
