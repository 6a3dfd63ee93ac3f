import numpy as np
from scipy import sparse

from topicsieve.arrays import sparse_rows


def test_single_row_is_a_whole_matrix_of_its_own():
    row = sparse_rows(np.array([2, 1], "f4"), np.array([3, 0]), np.array([0, 2]), 5)
    row.check_format()
    row.sort_indices()
    assert sparse.vstack([row, row * 2]).toarray().tolist() == [[1, 0, 0, 2, 0], [2, 0, 0, 4, 0]]
    other = sparse_rows(np.array([2, 1], "f4"), np.array([3, 0]), np.array([0, 2]), 5)
    assert not other.has_sorted_indices
