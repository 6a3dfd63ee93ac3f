"""A topic that inference empties joins its nearest, and small themes stay."""

import numpy as np
import pytest

from topicsieve import TopicModel
from topicsieve.datasets import support_tickets
from topicsieve.models import topic_model
from topicsieve.themes.tree import cut, graft


def test_a_graft_moves_one_branch_and_leaves_the_rest():
    merges = np.array([[4, 5], [2, 3], [0, 1], [0, 2], [0, 4]])
    grafted = graft(merges, 5, moved=0, host=4)
    assert [cut(grafted, n).tolist() for n in (5, 4, 3, 2)] == [
        [0, 1, 2, 3, 4, 4],
        [0, 1, 2, 3, 0, 0],
        [0, 1, 2, 2, 0, 0],
        [0, 1, 1, 1, 0, 0],
    ]
    assert grafted.tolist() == [[4, 5], [0, 4], [2, 3], [1, 2], [0, 1]]


@pytest.fixture
def fit_with_a_scrap(monkeypatch):
    """Fit a large theme that the search cut unevenly, and whose tree joins a small theme first."""
    rng = np.random.default_rng(0)
    sizes = {"a": 300, "b": 150, "c": 12}
    tokens = [
        [f"{theme}{word}" for word in rng.choice(30, 12, replace=False)]
        for theme, size in sizes.items()
        for _ in range(size)
    ]
    search = topic_model.find_themes

    def badly_cut(sample, *args, **kwargs):
        counts = sample.distinct.counts.toarray()
        words = {theme: model.pipeline_.vocabulary_.index(f"{theme}0") for theme in sizes}
        a, b, c = (counts[counts[:, word] > 0].sum(axis=0) for word in words.values())
        return search(sample, *args, **kwargs)._replace(
            start=np.column_stack([a, a, a, a, b, c]).astype(np.float32),
            merges=np.array([[0, 1], [0, 2], [4, 5], [0, 3], [0, 4]]),
            n_topics=4,
            seeds=np.full(6, -1),
            mixed=False,
            isolation=None,
        )

    model = TopicModel(random_state=0, n_jobs=1)
    monkeypatch.setattr(topic_model, "find_themes", badly_cut)
    return lambda **settings: model.set_params(**settings).fit(tokens)


def test_auto_gives_up_the_scrap_and_keeps_the_small_theme(fit_with_a_scrap):
    model = fit_with_a_scrap()
    assert model.topic_documents_.tolist() == [300, 150, 12]
    assert model.resize(2).topic_documents_.tolist() == [300, 162]


def test_a_number_that_was_asked_stays(fit_with_a_scrap):
    with pytest.warns(UserWarning, match="no document"):
        assert fit_with_a_scrap(n_topics=4).n_topics_ == 4


def test_no_topic_is_empty_when_far_more_are_asked_than_there_are_themes():
    texts = support_tickets()["text"]
    sizes = TopicModel(40, random_state=1, n_jobs=1).fit(texts).topic_documents_
    assert len(sizes) == 40
    assert sizes.min() > 0
