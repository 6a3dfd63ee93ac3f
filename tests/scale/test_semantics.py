"""Correlations and classifiers on a corpus that is on disk."""

import numpy as np
import pytest
from sklearn.base import clone

import topicsieve as ts
from topicsieve.classification import class_topics
from topicsieve.correlations import pmi

SOME_WORDS = [f"w{n:03}x" for n in (0, 1, 2, 3, 5, 6, 7, 9, 10, 11)]


@pytest.fixture(scope="module")
def labels(data):
    return [None if row % 7 == 0 else label for row, label in enumerate(data.labels)]


@pytest.mark.parametrize(
    "settings", [{}, {"window": 5}, {"max_words": 40}, {"vocabulary": SOME_WORDS}]
)
def test_correlations_of_a_store_are_those_in_memory(store, corpus, settings, monkeypatch):
    expected = ts.WordCorrelations(n_neighbours=10, **settings).fit(corpus)
    monkeypatch.setattr(pmi, "_BAND_CELLS", 3000)
    monkeypatch.setattr(pmi, "_TASK_CELLS", 700)
    found = clone(expected).fit(store.path)
    assert (found.vocabulary_, found.n_contexts_) == (expected.vocabulary_, expected.n_contexts_)
    np.testing.assert_array_equal(found.matrix_.toarray(), expected.matrix_.toarray())


def test_reglda_on_a_store_is_the_one_in_memory(files, corpus, tmp_path):
    pipeline = ts.TextPipeline(max_words=60)  # The pruned words lend their neighbours.
    store = ts.StoredCorpus.create(files, tmp_path / "store", pipeline=pipeline, size=100)
    links = ts.WordCorrelations().fit(corpus)
    model = ts.LDA(4, correlations=links, pipeline=pipeline, max_iter=8, random_state=0)
    found, expected = clone(model).fit(store), model.fit(corpus)
    np.testing.assert_allclose(found.components_, expected.components_, atol=1e-5)
    np.testing.assert_allclose(found.topic_shares_, expected.topic_shares_, atol=1e-5)
    np.testing.assert_array_equal(found.transform(store), found.transform(corpus))


def test_disclda_on_a_store_is_the_one_in_memory(store, corpus, labels):
    model = ts.DiscLDA(pipeline=ts.TextPipeline(), random_state=0)
    found, expected = clone(model).fit(store, labels), model.fit(corpus, labels)
    np.testing.assert_allclose(found.components_, expected.components_, atol=1e-5)
    np.testing.assert_allclose(
        found.predict_proba(store), expected.predict_proba(corpus), atol=1e-3
    )


@pytest.mark.parametrize("kind", [ts.DiscLDA, ts.TopicClassifier])
def test_any_classifier_labels_a_store(kind, store, corpus, labels):
    model = kind(random_state=0).fit(corpus[:60], labels[:60])
    assert model.classify(store).equals(model.classify(corpus))


def test_default_classifier_says_that_it_trains_in_memory(store, labels):
    with pytest.raises(ts.InputError, match="needs its documents in memory"):
        ts.TopicClassifier().fit(store, labels)


def test_killed_disclda_resumes_but_not_with_other_labels(store, labels, tmp_path, monkeypatch):
    model, path = ts.DiscLDA(random_state=0), tmp_path / "checkpoint"
    whole, run_em = clone(model).fit(store, labels), class_topics.run_em

    def killed_in_calibration(*arguments, checkpoint):
        if checkpoint is None:
            raise SystemExit
        return run_em(*arguments, checkpoint=checkpoint)

    with monkeypatch.context() as patch:
        patch.setattr(class_topics, "run_em", killed_in_calibration)
        with pytest.raises(SystemExit):
            model.fit(store, labels, checkpoint=path)
    with pytest.raises(ts.InputError, match="checkpoint"):
        model.fit(store, labels[::-1], checkpoint=path)
    model.fit(store, labels, checkpoint=path)
    np.testing.assert_array_equal(model.predict_proba(store), whole.predict_proba(store))
    assert not path.exists()
