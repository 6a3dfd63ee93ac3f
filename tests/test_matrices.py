import numpy as np
from scipy import sparse

from topicsieve import matrices

DENSE = np.array([[3, 0, 4], [0, 0, 0], [0, 0, 2]], np.float32)
MATRIX = sparse.csr_matrix(DENSE)


def test_rows_sum_their_own_values_or_given_ones():
    assert matrices.row_sums(MATRIX).tolist() == [7, 0, 2]
    assert matrices.row_sums(MATRIX, np.array([1.0, 10, 100])).tolist() == [11, 0, 100]


def test_scaling_keeps_the_precision_and_empty_rows():
    scaled = matrices.scale_rows(MATRIX, np.array([2.0, 5, 0.5]))
    np.testing.assert_array_equal(scaled.toarray(), DENSE * [[2], [5], [0.5]])
    units = matrices.unit_length(MATRIX)
    np.testing.assert_allclose(units.toarray(), [[0.6, 0, 0.8], [0, 0, 0], [0, 0, 1]], rtol=1e-6)
    assert scaled.dtype == units.dtype == np.float32


def test_a_word_counts_once_for_each_document():
    np.testing.assert_array_equal(matrices.presence(MATRIX).toarray(), DENSE > 0)
    assert matrices.document_frequencies(MATRIX).tolist() == [1, 0, 2]


def test_a_row_of_no_group_is_in_no_sum():
    sums = matrices.membership(np.array([1, 1, -1]), 3) @ MATRIX
    assert sums.toarray().tolist() == [[0, 0, 0], [3, 0, 4], [0, 0, 0]]
