import numpy as np
import pytest
from scipy import sparse

from benchmarks import scoring

THEMES = ["small"] * 2 + ["large"] * 4


def test_topics_join_the_theme_that_is_commonest_in_them():
    # Topic 1 is a tie, and goes to the large theme: it has 3 of its 4, among 4 found.
    assert scoring.theme_f1(THEMES, [3, 1, 1, 0, 0, -1]) == pytest.approx([6 / 8, 2 / 3])


def test_a_matched_topic_serves_one_theme():
    assert scoring.matched_f1(THEMES, [0] * 6) == pytest.approx([8 / 10, 0])
    assert scoring.matched_f1(THEMES, [0, 0, 0, 1, 1, -1]) == pytest.approx([4 / 6, 4 / 5])


def test_a_rare_theme_takes_its_best_topic_and_never_the_documents_without_one():
    themes = ["a"] * 4 + ["b"] * 4 + ["c"] * 32
    topics = [7, 7, 7, 9] + [-1] * 4 + [7] + [9] * 31
    assert scoring.rare_f1(themes, topics, ["a", "b"]) == pytest.approx([6 / 8, 0])
    assert scoring.rare_f1(themes, [-1] * 40, ["a"]) == [0]


def test_each_mentioned_theme_takes_its_best_topic():
    truth, mentions = np.array([[1, 0], [1, 1], [0, 1]]), np.array([[0, 1], [0, 1], [1, 0]])
    assert scoring.mention_f1(truth > 0, mentions > 0) == pytest.approx([1, 2 / 3])


@pytest.mark.parametrize(
    "call",
    [
        lambda: scoring.theme_f1(THEMES, [0, 1, 2, 3, 4, 4]),
        lambda: scoring.matched_f1(THEMES, [0, 1, 2, 2, 2, 2]),
        lambda: scoring.matched_f1(THEMES, [0.5] * 6),
        lambda: scoring.rare_f1(THEMES * 6, [0, 1] * 18, ["small"]),
        lambda: scoring.mention_f1(np.ones((3, 1)), np.eye(3)),
        lambda: scoring.mention_f1(np.eye(3), np.eye(3) / 2),
    ],
)
def test_too_many_topics_and_shares_are_refused(call):
    with pytest.raises(ValueError, match=r"too many|whole numbers|0 or 1"):
        call()


def test_npmi_by_hand():
    # The first two words are independent, and the third meets neither.
    counts = sparse.csr_matrix([[2, 1, 0], [1, 0, 0], [0, 3, 0], [0, 0, 1]])
    assert scoring.npmi(np.ones((1, 3)), counts) == pytest.approx((0 - 1 - 1) / 3)
    assert scoring.npmi(np.ones((1, 2)), sparse.csr_matrix([[1, 4], [0, 0]])) == pytest.approx(1)


def test_the_split_loses_no_token():
    counts = sparse.csr_matrix(np.random.default_rng(0).poisson(1, (2000, 20)))
    training, seen, hidden = scoring.completion_split(counts)
    np.testing.assert_array_equal(training.sum(0) + seen.sum(0) + hidden.sum(0), counts.sum(0))
    assert seen.shape[0] == pytest.approx(200, rel=0.2)
    assert seen.sum() == pytest.approx(hidden.sum(), rel=0.1)


def test_perplexity_by_hand():
    # Ten seen tokens and a prior of 2.5 for each topic leave a sixth to the hidden word's topic.
    seen, hidden = sparse.csr_matrix([[10, 0]]), sparse.csr_matrix([[0, 3]])
    assert scoring.completion_perplexity(4 * np.eye(2), seen, hidden) == pytest.approx(6, rel=0.01)
