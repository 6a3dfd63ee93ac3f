import numpy as np
import pytest

import topicsieve as ts
from topicsieve.scores import diversity, kernel_contrast, kernel_purity, kernel_size, sparsity

TOPICS = np.array([[0.6, 0.3, 0.1, 0.0], [0.0, 0.1, 0.4, 0.5]])


def test_diversity_points_to_the_topics_that_share_words():
    score = diversity([["a", "b"], ["a", "b"], ["c", "d"]])
    assert score == pytest.approx(4 / 6)
    assert score.per_topic.tolist() == [0.5, 0.5, 1]


def test_diversity_counts_only_the_top_words_that_a_topic_uses():
    assert diversity(TOPICS, top_n=2) == 1
    assert diversity(TOPICS) == pytest.approx(4 / 6)


def test_sparsity_counts_zeros_or_small_probabilities():
    assert sparsity(TOPICS) == 0.25
    assert sparsity(TOPICS * 100, threshold=0.2) == 0.5


def test_kernels_by_hand():
    # p(t=0|w) is 1, 3/4, 1/5 and 0.
    assert kernel_size(TOPICS, threshold=0.5).per_topic.tolist() == [2, 2]
    assert kernel_size(TOPICS, threshold=0.1).per_topic.tolist() == [3, 3]
    assert kernel_purity(TOPICS, threshold=0.5).per_topic == pytest.approx([0.9, 0.9])
    assert kernel_contrast(TOPICS, threshold=0.5).per_topic == pytest.approx([0.875, 0.9])


def test_a_large_topic_takes_shared_words_into_its_kernel():
    assert kernel_size(TOPICS, threshold=0.5, shares=[0.9, 0.1]).per_topic.tolist() == [3, 1]
    assert kernel_size(TOPICS * [[900], [100]], threshold=0.5).per_topic.tolist() == [3, 1]


def test_a_dead_topic_has_an_empty_kernel():
    topics = np.vstack([TOPICS, np.zeros(4)])
    for score in (kernel_size, kernel_purity, kernel_contrast):
        assert score(topics).per_topic[2] == 0


def test_shares_must_fit_the_topics():
    with pytest.raises(ts.InputError, match="2 numbers"):
        kernel_size(TOPICS, shares=[1, 2, 3])


def test_kernels_follow_bayes_rule_where_some_words_are_in_no_topic():
    rng = np.random.default_rng(0)
    topics = rng.gamma(0.3, size=(6, 2500)) * (rng.random(2500) < 0.9)
    phi, shares = topics / topics.sum(axis=1, keepdims=True), np.arange(1.0, 7)
    posterior = phi * shares[:, None] / np.maximum(shares @ phi, 1e-300)
    inside = posterior >= 0.4
    expected = {
        kernel_size: inside.sum(axis=1),
        kernel_purity: (phi * inside).sum(axis=1),
        kernel_contrast: (posterior * inside).sum(axis=1) / inside.sum(axis=1),
    }
    for score, values in expected.items():
        np.testing.assert_allclose(score(topics, threshold=0.4, shares=shares).per_topic, values)
