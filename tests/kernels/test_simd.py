import os
import subprocess
import sys
from pathlib import Path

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
