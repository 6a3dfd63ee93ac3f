"""The base class: how the rest of the package fits and uses any model."""

import pickle
from copy import copy
from pathlib import Path

import numpy as np
import pytest

import topicsieve as ts
from planted import plant
from topicsieve.models.counting import count_alike

TEXTS = plant().texts


class Logged(ts.LDA):
    def fit(self, X, y=None):
        super().fit(X, y)
        self.was_called_ = True
        return self


class OnHalf(ts.LDA):
    def fit(self, X, y=None):
        return super().fit(X[::2], y)


class Continued(ts.LDA):
    def fit(self, X, y=None):
        return super().fit(X, y).partial_fit(TEXTS[:20])


@pytest.mark.parametrize(
    "name", ["TopicModel", "ARTM", "LDA", "DiscLDA", "TopicClassifier", "TopicSVM", "CuratedModel"]
)
def test_no_model_is_more_than_four_of_our_classes_deep(name):
    bases = getattr(ts, name).__mro__
    assert sum(base.__module__.startswith("topicsieve.") for base in bases) <= 4


def test_an_analysis_calls_a_subclasss_fit_and_reads_each_text_once():
    read = []

    def tokenizer(text):
        read.append(text)
        return text.split()

    model = Logged(4, max_iter=2, pipeline=ts.TextPipeline(tokenizer=tokenizer))
    ts.Analysis(model, TEXTS)
    assert model.was_called_
    assert sorted(read) == sorted(TEXTS)


@pytest.mark.parametrize("kind", [Logged, OnHalf, Continued])
def test_results_are_those_of_the_model_that_a_subclasss_fit_leaves(kind):
    model = kind(4, max_iter=2, random_state=0)
    np.testing.assert_array_equal(model.fit_transform(TEXTS), model.transform(TEXTS))
    analysis = ts.Analysis(kind(4, max_iter=2, random_state=0), TEXTS)
    np.testing.assert_array_equal(analysis.documents()["topic"], model.assign(TEXTS))


def test_a_model_keeps_no_documents_after_a_fit_or_a_failed_one():
    model = ts.LDA(4, max_iter=2, random_state=0)
    size = len(pickle.dumps(model.fit(TEXTS)))
    names = set(vars(model))
    model.fit_and_infer(TEXTS, with_terms=True)
    with pytest.raises(ts.InputError):
        model.fit_and_infer([""])
    assert set(vars(model)) == names
    assert len(pickle.dumps(model)) == pytest.approx(size, rel=0.05)


def test_count_and_infer_are_the_halves_of_transform():
    model = ts.LDA(4, max_iter=2, unknown_words="sentences").fit(TEXTS)
    texts = [f"gnu gnu {TEXTS[0]}", "gnu"]
    counts, theta, terms, _ = model.count_and_infer(texts, with_terms=True)
    np.testing.assert_array_equal(theta, model.infer(model.count(texts)))
    np.testing.assert_allclose(theta[0], model.transform(texts)[0], atol=1e-6)
    assert not theta[1].any()
    assert counts[0].sum() > model.pipeline_.transform(texts)[0].sum()
    assert terms.unknown.toarray().tolist() == [[2], [1]]


def test_an_edited_model_answers_as_any_model_does():
    analysis = ts.Analysis(ts.LDA(4, max_iter=2), TEXTS, passage_length=20)
    plain, edited = analysis.model, analysis.categorise(1, "Some").rename(0, "Mine").model
    assert plain.unedited is plain is edited.unedited
    assert (len(plain.edits_), len(edited.edits_)) == (0, 2)
    assert plain.passage_length_ == edited.passage_length_ == 20
    assert plain.topic_categories_ == [None] * 4
    assert edited.topic_categories_ == [None, "Some", None, None]
    assert (plain.given_names(), edited.given_names()) == ({}, {0: "Mine"})
    assert plain.topic_keys() == edited.topic_keys()


def test_init_reads_its_words_as_seeds_does():
    texts = ["red apple pie", "green apple pie", "fast red car", "fast green car"]
    model = ts.LDA(2, init={"cars": "Fast car!", "food": ["PIE"]}).fit(texts)
    assert model.assign(["an apple", "my car"]).tolist() == [1, 0]
    assert model.warnings_.is_empty()


def test_counts_made_by_other_rules_are_not_reused():
    pipeline = ts.TextPipeline().fit(TEXTS)
    assert count_alike(pipeline, ts.TextPipeline().fit(TEXTS))
    former = ts.load(Path(__file__).parents[1] / "storage" / "format1" / "seeded.topicsieve")
    other = copy(pipeline)
    other.rules_ = former.pipeline_.rules_
    assert not count_alike(pipeline, other)
