import numpy as np
import pytest

from topicsieve.naming.word_lists import default_names, distinct_name


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["card", "cards", "fee", "fees", "car"], "card, fee, car"),
        (["credit", "limit", "credit card", "card", "raise"], "credit card, limit, raise"),
        (["2024", ".", "charged", "charges", "twice"], "charged, twice"),
        (["1", "2"], "1, 2"),
        ([], "empty"),
    ],
)
def test_a_name_does_not_repeat_itself(words, name):
    assert distinct_name(words, taken=[]) == name


def test_a_word_that_every_topic_uses_stays_out_of_names():
    words = ["said", "oil", "opec", "crude", "bank", "rate", "loan"]
    topic_word = np.array([[0.6, 0.2, 0.1, 0.1, 0, 0, 0], [0.3, 0, 0, 0, 0.3, 0.2, 0.2]])
    names = default_names(topic_word, words, np.array([0.5, 0.5]))
    assert names == ["oil, opec, crude", "bank, rate, loan"]


def test_identical_and_dead_topics_get_distinct_names():
    topic_word = np.vstack([[[0.5, 0.4, 0.1, 0.0]] * 3, np.zeros((2, 4))])
    names = default_names(
        topic_word, ["please", "card", "refund", "fraud"], np.array([0.5, 0.5, 0, 0, 0])
    )
    assert len(set(names)) == 5
