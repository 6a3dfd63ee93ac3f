import numpy as np
import pytest
from scipy import sparse

import topicsieve as ts
from benchmarks import scoring
from topicsieve.scores import perplexity, split_tokens


@pytest.fixture(scope="module")
def planted():
    rng = np.random.default_rng(0)
    topic_word = rng.dirichlet(np.full(60, 0.1), 4)
    mixtures = rng.dirichlet(np.full(4, 0.2), 400) @ topic_word
    return topic_word, sparse.csr_matrix(rng.multinomial(rng.integers(0, 50, 400), mixtures))


def test_one_topic_by_hand():
    score = perplexity(np.array([[3, 1]]), np.array([[5, 0]]), np.array([[1, 2]]))
    first, second = 0.999 * 0.75 + 0.0005, 0.999 * 0.25 + 0.0005
    assert score == pytest.approx((first * second**2) ** (-1 / 3), rel=1e-6)


def test_topics_are_fitted_on_the_seen_half_alone():
    # Ten seen tokens and 2.5 pseudo-tokens for each topic leave 1/6 to the hidden word's topic.
    score = perplexity(np.eye(2), np.array([[10, 0]]), np.array([[0, 10]]))
    assert score == pytest.approx(6, rel=3e-3)


def test_the_true_topics_beat_their_average(planted):
    topic_word, counts = planted
    assert perplexity(topic_word, counts) < 0.8 * perplexity(topic_word.mean(0)[None], counts)


def test_a_zero_is_counted_and_costs_a_finite_amount():
    score = perplexity(np.array([[1, 0]]), np.array([[1, 0]]), np.array([[3, 1]]))
    assert score == pytest.approx((0.9995**3 * 0.0005) ** -0.25, rel=1e-5)
    assert score.details["zero_probability"] == 0.25


def test_unknown_words_are_left_out_and_reported():
    seen, hidden = [["b", "yak"]], [["a", "b", "b", "yak"]]
    score = perplexity(np.array([[3, 1, 0]]), seen, hidden, vocabulary=["a", "b", "c"])
    assert score == perplexity(np.array([[3, 1, 0]]), np.array([[0, 1, 0]]), np.array([[1, 2, 0]]))
    assert score.details["unknown_words"] == pytest.approx(1 / 3)


def test_the_halves_add_up_and_repeat_with_the_seed(planted):
    counts = planted[1] * 1.25
    seen, hidden = split_tokens(counts, 3)
    assert abs(seen + hidden - counts).max() == 0
    assert seen.sum() == pytest.approx(hidden.sum(), rel=0.05)
    assert (split_tokens(counts, 3)[0] != seen).nnz == 0
    assert (split_tokens(counts, 4)[0] != seen).nnz > 0


def test_nothing_to_score_is_an_error():
    with pytest.raises(ts.InputError, match="No hidden token"):
        perplexity(np.eye(2), [["yak", "gnu"]], vocabulary=["a", "b"])


def test_perplexity_agrees_with_the_benchmarks_scorer(planted):
    topic_word, counts = planted
    _, seen, hidden = scoring.completion_split(counts)
    expected = scoring.completion_perplexity(topic_word, seen, hidden)
    assert perplexity(topic_word, seen, hidden) == pytest.approx(expected, rel=1e-5)
