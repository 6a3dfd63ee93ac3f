import numba
import numpy as np

from topicsieve.kernels.simd import LANES, load, log, store


def test_log_matches_numpy():
    @numba.njit
    def take_logs(values):
        for start in range(0, len(values), LANES):
            store(values, start, log(load(values, start)))

    values = np.geomspace(1e-36, 1e30, 500 * LANES, dtype=np.float32)
    exact = np.log(values, dtype=float)
    take_logs(values)
    np.testing.assert_allclose(values, exact, rtol=2e-7, atol=2e-7)
