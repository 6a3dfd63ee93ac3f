import numpy as np

from topicsieve.naming.word_lists import default_names
from topicsieve.tables.topics import top_words, topic_table

VOCABULARY = ["please", "card", "refund", "fraud"]
TOPIC_WORD = np.array([[0.5, 0.4, 0.1, 0.0], [0.5, 0.1, 0.0, 0.4]], dtype=np.float32)
SHARES = np.array([0.9, 0.1])


def test_words_are_ranked_by_relevance():
    rng = np.random.default_rng(0)
    topic_word, shares = rng.dirichlet(np.ones(50), 4), rng.dirichlet(np.ones(4))
    relevance = 0.6 * np.log(topic_word) + 0.4 * np.log(topic_word / (shares @ topic_word))
    words = top_words(topic_word, [str(column) for column in range(50)], shares, 7)
    assert words == np.argsort(-relevance)[:, :7].astype(str).tolist()


def test_a_word_used_mainly_in_a_phrase_gives_way_to_it():
    topic_word, vocabulary = np.array([[0.5, 0.26, 0.24]]), ["card", "credit", "credit card"]
    assert top_words(topic_word, vocabulary, np.ones(1)) == [["card", "credit card"]]


def test_table_lists_only_the_words_that_a_topic_uses():
    table = topic_table(TOPIC_WORD, VOCABULARY, shares=SHARES, documents=[9, 1], names=["a", "b"])
    assert table.row(1) == (1, "b", 0.1, 1, "fraud, please, card", "please, fraud, card")


def test_a_topic_of_one_repeated_answer_lists_only_its_words():
    counts = np.array([[120, 119, 0.011, 0.01, 0.002, 0.001], [1, 2, 30, 40, 50, 60]])
    topic_word = counts / counts.sum(axis=1, keepdims=True)
    assert list(map(len, top_words(topic_word, "abcdef", SHARES))) == [2, 6]


def test_a_short_list_is_not_filled_up_with_words_that_only_smoothing_gives():
    counts = np.array([[9, 4, 0, 0, 0, 0, 0], [0, 0, 0, 0, 5, 3, 0]]) + 0.1
    topic_word = counts / counts.sum(axis=1, keepdims=True)
    table = topic_table(topic_word, "abcdefg", shares=SHARES, documents=[9, 1], names="xy")
    assert table["words", "frequent_words"].rows() == [("a, b", "a, b"), ("e, f", "e, f")]
    assert default_names(topic_word, "abcdefg", SHARES) == ["a, b", "e, f"]
