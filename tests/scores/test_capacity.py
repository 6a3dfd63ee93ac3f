import numpy as np
import pytest

import topicsieve as ts
from planted import plant
from topicsieve.scores import capacities, document_imbalance, token_imbalance

THETA = np.array([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8], [0.5, 0.5]])
COUNTS = np.diag([10, 20, 5, 0])


def test_sizes_by_hand_leave_the_empty_document_out():
    assert capacities(THETA, COUNTS).table().to_dict(as_series=False) == {
        "topic": [0, 1],
        "tokens": pytest.approx([22, 13]),
        "token_share": pytest.approx([22 / 35, 13 / 35]),
        "documents": [2, 1],
    }
    assert token_imbalance(THETA, COUNTS) == pytest.approx(22 / 13)
    assert document_imbalance(THETA, COUNTS) == 2


def test_an_empty_topic_makes_the_imbalance_infinite():
    assert document_imbalance(THETA[:2], COUNTS[:2]) == np.inf


def test_a_model_has_the_same_sizes_as_its_training_texts_give():
    texts = [*plant().texts, ""]
    model = ts.ARTM(4, max_iter=10, random_state=0).fit(texts)
    stored, measured = capacities(model), capacities(model, texts)
    assert stored.documents.tolist() == measured.documents.tolist()
    assert stored.tokens == pytest.approx(measured.tokens, rel=1e-4)


def test_shares_must_have_a_row_for_each_document():
    with pytest.raises(ts.InputError, match="each of the 4 documents"):
        capacities(THETA.T, COUNTS)
