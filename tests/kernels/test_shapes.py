import numpy as np
import pytest

from topicsieve.kernels.shapes import add_kernels, count_at_most, row_sums


@pytest.fixture
def table():
    """Some of its words are in no topic."""
    rng = np.random.default_rng(0)
    return (rng.gamma(0.3, size=(6, 2500)) * (rng.random(2500) < 0.9)).astype(np.float32)


def test_sums_and_counts_match_numpy(table):
    sums, counts, limits = np.empty(6), np.empty(6, np.int64), np.arange(6) / 4
    row_sums(table, sums)
    count_at_most(table, limits, counts)
    np.testing.assert_allclose(sums, table.sum(axis=1, dtype=float), rtol=1e-12)
    np.testing.assert_array_equal(counts, (table <= limits[:, None]).sum(axis=1))


def test_kernels_match_numpy(table):
    factors, sums = np.arange(6.0), np.zeros((3, 6))
    for first, size in ((0, 1001), (1001, 1499)):
        add_kernels(table, first, size, factors, 0.4, sums)
    joint = table * factors[:, None]
    posteriors = joint / np.maximum(joint.sum(axis=0), 1e-300)
    expected = [
        np.sum((posteriors >= 0.4) * values, axis=1)
        for values in (1, table.astype(float), posteriors)
    ]
    np.testing.assert_allclose(sums, expected, rtol=1e-9)
