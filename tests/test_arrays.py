import numpy as np
import pytest
from scipy import sparse

from topicsieve import arrays
from topicsieve.arrays import largest

DENSE = np.array([[3, 0, 4], [0, 0, 0], [0, 0, 2]], np.float32)
MATRIX = sparse.csr_matrix(DENSE)


def test_rows_sum_their_own_values_or_given_ones():
    assert arrays.row_sums(MATRIX).tolist() == [7, 0, 2]
    assert arrays.row_sums(MATRIX, np.array([1.0, 10, 100])).tolist() == [11, 0, 100]


def test_scaling_keeps_the_precision_and_empty_rows():
    scaled = arrays.scale_rows(MATRIX, np.array([2.0, 5, 0.5]))
    np.testing.assert_array_equal(scaled.toarray(), DENSE * [[2], [5], [0.5]])
    units = arrays.unit_length(MATRIX)
    np.testing.assert_allclose(units.toarray(), [[0.6, 0, 0.8], [0, 0, 0], [0, 0, 1]], rtol=1e-6)
    assert scaled.dtype == units.dtype == np.float32


def test_a_word_counts_once_for_each_document():
    np.testing.assert_array_equal(arrays.presence(MATRIX).toarray(), DENSE > 0)
    assert arrays.document_frequencies(MATRIX).tolist() == [1, 0, 2]


def test_columns_are_summed_in_double_precision():
    column = sparse.csr_matrix(np.array([[2**24], [1]], np.float32))
    assert arrays.column_sums(column).tolist() == [2**24 + 1]


def test_dropping_zeros_leaves_the_original_whole():
    changed = arrays.without_zeros(MATRIX, np.array([1, 0, 5], np.float32))
    assert (changed.nnz, changed.toarray().tolist()) == (2, [[1, 0, 0], [0, 0, 0], [0, 0, 5]])
    np.testing.assert_array_equal(MATRIX.toarray(), DENSE)


def test_a_group_beyond_the_last_is_refused():
    with pytest.raises(ValueError, match="no column 3 among 3"):
        arrays.membership(np.array([0, 3]), 3)


def test_a_row_of_no_group_is_in_no_sum():
    sums = arrays.membership(np.array([1, 1, -1]), 3) @ MATRIX
    assert sums.toarray().tolist() == [[0, 0, 0], [3, 0, 4], [0, 0, 0]]


@pytest.mark.parametrize("size", [0, 3, 100, 801, 5003])
@pytest.mark.parametrize("n", [0, 1, 25])
@pytest.mark.parametrize("share", [0.002, 1])
def test_largest_scores_are_those_of_a_stable_sort(size, n, share):
    rng = np.random.default_rng(size)
    scores = rng.integers(-5, 300, size) * (rng.random(size) < share)
    for row in (scores, np.sort(scores)):
        order = np.argsort(-row, stable=True)
        np.testing.assert_array_equal(largest(row, n), order[row[order] > 0][:n])


def test_single_row_is_a_whole_matrix_of_its_own():
    row = arrays.sparse_rows(np.array([2, 1], "f4"), np.array([3, 0]), np.array([0, 2]), 5)
    row.check_format()
    row.sort_indices()
    assert sparse.vstack([row, row * 2]).toarray().tolist() == [[1, 0, 0, 2, 0], [2, 0, 0, 4, 0]]
    other = arrays.sparse_rows(np.array([2, 1], "f4"), np.array([3, 0]), np.array([0, 2]), 5)
    assert not other.has_sorted_indices
