"""The two sparse products in which the search spends its time."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.kernels.threads import thread_count, thread_map

# A thread takes at least so many columns, and products of at least so many entries.
_THREAD_COLUMNS, _THREAD_ENTRIES = 32, 100_000


def times(matrix: Counts | sparse.csc_matrix, table: Floats, n_jobs: int | None = 1) -> Floats:
    """``matrix @ table``. Threads share out the columns, which changes no bit."""
    width = table.shape[1]
    n_parts = min(thread_count(n_jobs), width // _THREAD_COLUMNS, matrix.nnz // _THREAD_ENTRIES)
    if n_parts < 2:
        return matrix @ table
    return np.hstack(thread_map(matrix.dot, np.array_split(table, n_parts, axis=1), n_jobs))


def group_sums(rows: Counts, groups: Ints, n_groups: int | None = None) -> Floats:
    """``(membership(groups) @ rows).toarray()``, for rows that all have a group."""
    cells = np.repeat(groups.astype(np.int32), np.diff(rows.indptr)), rows.indices
    shape = n_groups or groups.max() + 1, rows.shape[1]
    return sparse.coo_matrix((rows.data, cells), shape).toarray()
