import numpy as np
import pytest
from scipy.special import softmax

from topicsieve.classification import blend
from topicsieve.classification.blend import Blend


@pytest.mark.parametrize("most_cells", [400_000, 20_000])
def test_fit_recovers_the_weights_and_biases_that_made_the_labels(most_cells, monkeypatch):
    monkeypatch.setattr(blend, "_MAX_CELLS", most_cells)
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 20_000, 3)) * [[[1]], [[10]], [[1]]]
    truth = Blend(np.array([2, 0.05, 0]), np.array([1.5, 0, -1.5]))
    codes = rng.multinomial(1, softmax(truth.logits(scores), axis=1)).argmax(axis=1)
    found = Blend.fit(scores, codes, np.array([1, 10, 1]))
    np.testing.assert_allclose(found.weights * [1, 10, 1], [2, 0.5, 0], atol=0.1)
    np.testing.assert_allclose(found.bias, truth.bias, atol=0.1)


def test_misleading_part_gets_no_negative_weight():
    codes = np.arange(200) % 2
    assert Blend.fit(-np.eye(2)[codes][None], codes, np.ones(1)).weights == [0]


def test_without_held_out_documents_the_parts_weigh_alike():
    found = Blend.fit(np.empty((2, 0, 3)), np.empty(0, int), np.array([1, 4]))
    assert found.weights[0] == pytest.approx(4 * found.weights[1])
    assert found.weights.min() > 0
