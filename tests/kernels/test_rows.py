import numpy as np
import pytest
from scipy import sparse

from topicsieve.arrays import sparse_rows
from topicsieve.kernels.rows import add, blank, product


def random_rows(n_rows, width, seed):
    """Rows of any length, with columns that repeat and are out of order."""
    rng = np.random.default_rng(seed)
    offsets = np.append(0, rng.choice([0, 3, 90], n_rows).cumsum())
    columns = rng.integers(width, size=offsets[-1], dtype=np.int32)
    return sparse_rows(rng.random(offsets[-1], np.float32), columns, offsets, width)


@pytest.mark.parametrize("n_rows", [0, 1, 12])
@pytest.mark.parametrize("seed", range(3))
def test_sums_and_products_match_numpy(n_rows, seed):
    first, second = random_rows(n_rows, 40, seed), random_rows(n_rows, 40, seed + 9)
    table = random_rows(40, 500, seed)
    for ours, dense in [
        (add(first, second), first.toarray() + second.toarray()),
        (product(first, table), first.toarray() @ table.toarray()),
    ]:
        np.testing.assert_allclose(ours.toarray(), dense, rtol=1e-5)
        assert ours.nnz == np.count_nonzero(dense)
    assert add(first, second).has_canonical_format
    assert not blank(500).any()


def test_single_row_is_a_whole_matrix_of_its_own():
    row = sparse_rows(np.array([2, 1], "f4"), np.array([3, 0]), np.array([0, 2]), 5)
    row.check_format()
    row.sort_indices()
    assert sparse.vstack([row, row * 2]).toarray().tolist() == [[1, 0, 0, 2, 0], [2, 0, 0, 4, 0]]
    other = sparse_rows(np.array([2, 1], "f4"), np.array([3, 0]), np.array([0, 2]), 5)
    assert not other.has_sorted_indices
