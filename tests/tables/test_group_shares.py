import numpy as np
import pytest
from scipy.stats import binomtest

from topicsieve.tables.group_shares import wilson_interval


@pytest.mark.parametrize(("hits", "total"), [(0, 10), (3, 1000), (50, 100), (7, 7)])
def test_intervals_are_wilsons(hits, total):
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert wilson_interval(np.array(hits), np.array(total)) == pytest.approx(expected, abs=1e-6)
