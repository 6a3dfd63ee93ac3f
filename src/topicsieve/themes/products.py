"""The two sparse products in which the search spends its time."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.kernels.em import Rows
from topicsieve.kernels.themes import add_products
from topicsieve.kernels.threads import thread_count, thread_map

# A thread takes at least so many columns, and products of at least so many entries.
_THREAD_COLUMNS, _THREAD_ENTRIES = 32, 20_000


def times(matrix: Counts | sparse.csc_matrix, table: Floats, n_jobs: int | None = 1) -> Floats:
    """``matrix @ table`` in float32. Threads share out the columns, which changes no bit."""
    rows, width = Rows(matrix.indptr, matrix.indices, matrix.data), table.shape[1]
    table = np.ascontiguousarray(table, np.float32)
    n_parts = min(thread_count(n_jobs), width // _THREAD_COLUMNS, matrix.nnz // _THREAD_ENTRIES)

    def multiply(span: tuple[int, int]) -> Floats:
        part = np.zeros((matrix.shape[0], span[1] - span[0]), np.float32)
        add_products(rows, matrix.format == "csc", table, span[0], part)
        return part

    if n_parts < 2:
        return multiply((0, width))
    cuts = [width * part // n_parts for part in range(n_parts + 1)]
    return np.hstack(thread_map(multiply, pairwise(cuts), n_jobs))


def group_sums(rows: Counts, groups: Ints, n_groups: int | None = None) -> Floats:
    """``(membership(groups) @ rows).toarray()``, for rows that all have a group."""
    cells = np.repeat(groups.astype(np.int32), np.diff(rows.indptr)), rows.indices
    shape = n_groups or groups.max() + 1, rows.shape[1]
    return sparse.coo_matrix((rows.data, cells), shape).toarray()
