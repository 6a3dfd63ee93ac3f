from functools import reduce

import numpy as np
import pytest
from scipy.stats import hypergeom

from topicsieve.findings.exact import log_p_values


@pytest.mark.parametrize(
    "strata",
    [
        [(100, 2400, 150, 7350)],
        [(6, 14, 12, 9968)],
        [(0, 400, 300, 9300)],
        [(5, 0, 3000, 7000)],
        [(10, 30, 5000, 4960)],
        [(25, 800, 0, 9000)],
        [(99, 900, 1, 50), (12, 90, 38, 860), (40, 60, 0, 0), (0, 30, 0, 70)],
        [(2, 8, 1, 89)] * 12,
    ],
)
def test_p_values_are_close_to_the_exact_ones_far_into_the_tail(strata):
    laws = [
        hypergeom(a + b + c + d, a + c, a + b).pmf(np.arange(a + b + 1)) for a, b, c, d in strata
    ]
    law, hits = reduce(np.convolve, laws), sum(table[0] for table in strata)
    exact = 2 * min(law[hits:].sum(), law[: hits + 1].sum())
    assert exact < 0.01
    assert np.exp(log_p_values(np.array(strata, float).T[:, None])) == pytest.approx(exact, rel=0.2)


def test_strata_without_information_give_no_evidence():
    assert log_p_values(np.array([(40, 60, 0, 0), (0, 0, 1, 900)], float).T[:, None]) == 0
