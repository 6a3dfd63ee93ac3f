import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from topicsieve.kernels.simd import LANES, load, log, short_range, store, sums


def test_log_matches_numpy():
    @numba.njit
    def take_logs(values):
        for start in range(0, len(values), LANES):
            store(values, start, log(load(values, start)))

    values = np.geomspace(1e-36, 1e30, 500 * LANES, dtype=np.float32)
    exact = np.log(values, dtype=float)
    take_logs(values)
    np.testing.assert_allclose(values, exact, rtol=2e-7, atol=2e-7)


def test_sums_of_one_two_four_or_eight_vectors_match_numpy():
    @numba.njit
    def add_up(table, out):
        a, b = load(table, 0), load(table, LANES)
        c, d = load(table, 2 * LANES), load(table, 3 * LANES)
        store(out, 0, sums((a,)))
        store(out, LANES, sums((a, b)))
        store(out, 2 * LANES, sums((a, b, c, d)))
        store(out, 3 * LANES, sums((a, b, c, d, d, c, b, a)))

    table = np.random.default_rng(0).integers(1000, size=(4, LANES)).astype(np.float32)
    add_up(table, out := np.zeros((4, LANES), np.float32))
    totals = np.vstack([table, table[::-1]]).sum(axis=1)
    expected = [np.resize(totals[:count], LANES) for count in (1, 2, 4, 8)]
    np.testing.assert_array_equal(out, expected)


@numba.njit
def listed(start, stop, step):
    return [value for value in short_range(start, stop, step)]  # noqa: C416


@pytest.mark.parametrize("bounds", [(0, 0, 1), (5, 2, 3), (0, 32, 16), (3, 33, 16), (-2, 2, 1)])
def test_short_range_counts_as_range_does(bounds):
    assert listed(*bounds) == list(range(*bounds))


# LLVM lowers vectors of any width on any CPU, so only the choice of width has to be deceived.
OTHER_WIDTH = """
import sys
from unittest import mock

import numba
import pytest

numba.njit(lambda: 0)()  # This settles the real CPU as the target.
with mock.patch("numba.core.config.CPU_FEATURES", "+avx512f" if sys.argv[1] == "16" else ""):
    from topicsieve.kernels.simd import LANES
assert LANES == int(sys.argv[1])
sys.exit(pytest.main(sys.argv[2:]))
"""
VECTOR_TESTS = [
    "kernels/test_simd.py::test_log_matches_numpy",
    "kernels/test_simd.py::test_sums_of_one_two_four_or_eight_vectors_match_numpy",
    "kernels/test_em.py",
    "kernels/test_contrastive.py",
    "engine/test_gibbs_chain.py",
    "classification/test_class_topics.py",
    "classification/test_linear.py",
]


def test_kernels_match_their_oracles_with_vectors_of_the_other_width(pytestconfig):
    width, tests = str(24 - LANES), [str(Path(__file__).parents[1] / name) for name in VECTOR_TESTS]
    # Numba's cache does not know of the deceit, so these kernels must not get into the usual one.
    environment = os.environ | {"NUMBA_CACHE_DIR": str(pytestconfig.cache.mkdir(f"lanes{width}"))}
    options = ["-q", "-p", "no:cacheprovider", "-k", "not exact"]
    command = [sys.executable, "-c", OTHER_WIDTH, width, *options, *tests]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
