import numpy as np
import pytest
from scipy import sparse

from topicsieve.correlations.vectors import topic_affinities


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_kinds", [1, 2])
@pytest.mark.parametrize("n_dimensions", [4, 128])
def test_more_topics_than_distinct_documents_give_no_warning(n_kinds, n_dimensions):
    rng = np.random.default_rng(0)
    counts = sparse.csr_matrix(np.eye(2, dtype=np.float32)[np.arange(60) % n_kinds])
    affinities = topic_affinities(counts, np.eye(2, n_dimensions, dtype=np.float32), 20, rng)
    np.testing.assert_allclose(affinities.sum(axis=1), 1, rtol=1e-5)
    if n_kinds == 2:
        assert (affinities[0] * affinities[1]).sum() < 1e-3
