import numpy as np
import pytest
from scipy import sparse

from topicsieve.arrays import membership
from topicsieve.themes.products import group_sums, times

RNG = np.random.default_rng(0)
MATRIX = sparse.random(700, 900, density=0.5, format="csr", dtype=np.float32, random_state=0)


@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.T])
def test_products_are_the_same_bits_on_any_threads(matrix):
    table = RNG.standard_normal((matrix.shape[1], 101), np.float32)
    for n_jobs in (1, 2, 3):
        np.testing.assert_array_equal(times(matrix, table, n_jobs), matrix @ table)


def test_rows_are_summed_by_group():
    groups = RNG.integers(5, size=700)
    expected = (membership(groups, 7) @ MATRIX).toarray()
    np.testing.assert_allclose(group_sums(MATRIX, groups, 7), expected, rtol=1e-5)
