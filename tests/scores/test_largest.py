import numpy as np
import pytest

from topicsieve.scores.topics import largest


@pytest.mark.parametrize("size", [0, 3, 100, 801, 5003])
@pytest.mark.parametrize("n", [0, 1, 25])
@pytest.mark.parametrize("share", [0.002, 1])
def test_largest_scores_are_those_of_a_stable_sort(size, n, share):
    rng = np.random.default_rng(size)
    scores = rng.integers(-5, 300, size) * (rng.random(size) < share)
    for row in (scores, np.sort(scores)):
        order = np.argsort(-row, stable=True)
        np.testing.assert_array_equal(largest(row, n), order[row[order] > 0][:n])
