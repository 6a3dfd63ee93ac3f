import numpy as np
from scipy import sparse

from topicsieve.arrays import sparse_rows


def test_a_lone_row_is_what_scipy_would_build():
    for columns in ([1, 4, 6], [6, 1, 1], []):
        parts = np.ones(len(columns), "f4"), np.array(columns, int), np.array([0, len(columns)])
        ours, theirs = sparse_rows(*parts, 9), sparse.csr_matrix(parts, (1, 9), copy=True)
        ours.check_format()
        assert (ours.dtype, ours.indices.dtype) == (theirs.dtype, theirs.indices.dtype)
        assert ours.has_canonical_format == theirs.has_canonical_format
        assert ours.has_sorted_indices == theirs.has_sorted_indices
        assert vars(ours).keys() == vars(theirs).keys()
        np.testing.assert_array_equal(ours.toarray(), theirs.toarray())
