import numpy as np
import pytest

from topicsieve.classification.held_out import HeldOut, MultilabelHeldOut

HELD = HeldOut(
    classes=np.array(["a", "b", "c", "lone"]),
    rows=np.array([0, 2, 3, 5, 6, 7]),
    truth=np.array([0, 0, 0, 1, 1, 2]),
    predicted=np.array([0, 0, 1, 1, 1, 0]),
    confidence=np.array([0.9, 0.9, 0.6, 0.9, 0.9, 0.8]),
)


def test_scores_match_a_worked_case():
    assert HELD.confusion().tolist() == [[2, 1, 0, 0], [0, 2, 0, 0], [1, 0, 0, 0], [0] * 4]
    assert HELD.by_class().rows() == [
        ("a", 3, 2 / 3, 2 / 3, 2 / 3, "b"),
        ("b", 2, 2 / 3, 1, 0.8, None),
        ("c", 1, None, 0, 0, "a"),
        ("lone", 0, None, None, None, None),
    ]
    assert HELD.accuracy == pytest.approx(4 / 6)
    assert HELD.macro_f1 == pytest.approx((2 / 3 + 0.8) / 3)


def test_most_confident_mistake_comes_first():
    assert HELD.mistakes().rows() == [(7, "c", "a", 0.8), (3, "a", "b", 0.6)]


def test_with_several_labels_a_mix_up_is_one_missed_and_another_added():
    held = MultilabelHeldOut(
        classes=np.array(["a", "b", "c"]),
        rows=np.arange(4),
        truth=np.array([[1, 1, 0], [1, 1, 0], [0, 1, 0], [0, 0, 0]], bool),
        predicted=np.array([[1, 1, 0], [1, 0, 1], [0, 0, 0], [1, 0, 0]], bool),
        confidence=np.full(4, 0.5),
        doubt=np.array([0, 0.7, 0.9, 0.8]),
    )
    assert held.confusion().tolist() == [[2, 0, 0], [0, 1, 1], [0, 0, 0]]
    assert held.by_class().rows() == [
        ("a", 2, 2 / 3, 1, 0.8, None),
        ("b", 3, 1, 1 / 3, 0.5, "c"),
        ("c", 0, 0, None, None, None),
    ]
    assert (held.accuracy, held.micro_f1) == (0.25, 0.6)
    assert held.mistakes().rows()[:2] == [(2, ["b"], [], 0.9), (3, [], ["a"], 0.8)]
