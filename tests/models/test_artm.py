import numpy as np
import pandas as pd
import pytest

import oracle
import topicsieve as ts
from planted import matched_distances, plant
from topicsieve.models import settings
from topicsieve.regularizers import LabelRegularization

DATA = plant(600)
TAGGED = ts.Corpus(DATA.texts, modalities={"labels": [[label] for label in DATA.labels]})


@pytest.mark.parametrize("kind", [ts.ARTM, ts.LDA])
@pytest.mark.parametrize("alpha", [0.1, 0.5])
def test_planted_topics_are_recovered(kind, alpha):
    data = plant(1500, n_topics=5, n_words=300, length=100, alpha=alpha)
    model = kind(5, random_state=0).fit(data.counts)
    assert matched_distances(model.components_, data.topic_word).max() < 0.1
    assert model.n_iter_ < 100


def test_lda_adds_its_priors_by_word_and_by_topic():
    dense, rng = DATA.counts[:50].toarray(), np.random.default_rng(0)
    alpha, beta, start = rng.random(4), rng.random(120), rng.dirichlet(np.ones(120), 4)
    model = ts.LDA(4, alpha=alpha, beta=beta, init=start, max_iter=4, doc_iter=2, tol=0).fit(dense)
    expected = oracle.fit_phi(dense, start.T, 4, 2, lambda _: beta[:, None], term=lambda *_: alpha)
    np.testing.assert_allclose(model.components_.T, expected, atol=2e-6)


def test_scores_are_tracked_after_each_pass():
    scores = {"peak": lambda state: state.topic_word.max()}
    model = ts.ARTM(4, scores=scores, max_iter=5, tol=0).fit(DATA.counts)
    assert len(model.history_) == 5
    assert model.history_["peak"][-1] == model.components_.max()


def test_ctrl_c_stops_and_leaves_the_last_whole_pass():
    def press(state):
        if state.step == 4:
            raise KeyboardInterrupt
        return 0

    model = ts.ARTM(4, scores={"press": press}, random_state=0, verbose=True)
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA.counts)
    three = ts.ARTM(4, max_iter=3, random_state=0).fit(DATA.counts)
    np.testing.assert_array_equal(model.transform(DATA.counts), three.transform(DATA.counts))
    assert model.topics().equals(three.topics())


@pytest.mark.parametrize("missing", [None, "", np.nan, pd.NA])
def test_start_from_a_few_labels_puts_each_class_in_its_topic(missing):
    labels = [*DATA.labels[:30], *[missing] * 570]
    model = ts.ARTM(4, init="labels", random_state=0).fit(DATA.counts, labels)
    assert model.topic_names_ == sorted(set(DATA.labels))
    assert (model.assign(DATA.counts) == DATA.theta.argmax(axis=1)).mean() > 0.9


def test_start_from_words_names_the_topic_and_reports_unknown_words():
    word = (DATA.topic_word[2] - np.delete(DATA.topic_word, 2, 0).sum(axis=0)).argmax()
    with pytest.warns(
        ts.TopicSieveWarning, match='"mine" has words that the vocabulary lacks: gnu'
    ):
        model = ts.ARTM(4, init={"mine": [f"W{word:03}x", "gnu"]}, random_state=0).fit(DATA.texts)
    assert model.topic_names_[0] == "mine"
    assert ((model.assign(DATA.texts) == 0) == (DATA.theta.argmax(axis=1) == 2)).mean() > 0.95


def test_one_modality_is_predicted_from_the_others_alone(tmp_path):
    ts.ARTM(4, modality_weights={"labels": 10}, random_state=0).fit(TAGGED).save(tmp_path / "m")
    model = ts.load(tmp_path / "m")
    probabilities = model.predict_modality(DATA.texts, "labels")
    predicted = np.array(model.modality_vocabulary("labels"))[probabilities.argmax(axis=1)]
    assert (predicted == DATA.labels).mean() > 0.9
    np.testing.assert_array_equal(model.predict_modality(TAGGED, "labels"), probabilities)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert not set(model.vocabulary_) & set(DATA.labels)


def test_modality_of_weight_zero_changes_nothing():
    plain = ts.ARTM(4, random_state=0).fit(DATA.texts)
    ignored = ts.ARTM(4, modality_weights={"labels": 0}, random_state=0).fit(TAGGED)
    np.testing.assert_allclose(ignored.transform(TAGGED), plain.transform(DATA.texts), atol=1e-4)
    with pytest.raises(ts.InputError, match='nothing of "labels"'):
        ignored.predict_modality(TAGGED, "labels")


def test_label_regularization_lifts_a_rare_class():
    labels = [["rare" if number % 30 == 0 else "common"] for number in range(600)]
    corpus = ts.Corpus(DATA.texts, modalities={"labels": labels})
    plain, lifted = (
        ts.ARTM(4, regularizers, random_state=0).fit(corpus).predict_modality(corpus, "labels")
        for regularizers in ([], [LabelRegularization(strength=1)])
    )
    assert lifted[:, 1].mean() > 4 * plain[:, 1].mean()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ts.ARTM(601), "601 topics cannot be learned from 600 documents"),
        (ts.ARTM(0), "whole number of at least 1"),
        (ts.ARTM(2.5), "whole number"),
        (ts.ARTM(max_iter=0), "max_iter"),
        (ts.ARTM(tol=-1), "tol"),
        (ts.ARTM(random_state=-1), "seed"),
        (ts.ARTM(modality_weights={"tags": 1}), 'no modality "tags"'),
        (ts.ARTM(init="labels"), r"fit\(X, y\)"),
        (ts.ARTM(init=np.ones((3, 3))), "shape"),
        (ts.ARTM(2, init=-np.ones((2, 120))), "negative"),
        (ts.ARTM(init={"gnus": ["gnu"]}), 'No word of the seed "gnus"'),
        (ts.LDA(alpha=-1), "alpha"),
    ],
)
def test_bad_setting_is_named(model, message):
    with pytest.raises(ts.InputError, match=message):
        model.fit(DATA.counts)


def test_too_large_a_model_is_refused_before_any_memory_is_taken():
    assert settings.check_size(2000, 10**6, 500_000) == 2000
    with pytest.raises(ts.InputError, match="over the limit"):
        settings.check_size(20_000, 10**6, 500_000)
