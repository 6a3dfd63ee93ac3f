import numpy as np
import pytest

import topicsieve as ts
from planted import plant


def test_cross_fitted_features_do_not_leak_the_label():
    rng = np.random.default_rng(0)
    noise, labels = rng.poisson(0.02, (600, 2000)), np.arange(600) % 2
    model = ts.DiscLDA(random_state=0)
    crossed = model.cross_fit_transform(noise, labels)
    for features, least, most in ((crossed, 0.42, 0.58), (model.transform(noise), 0.7, 1)):
        by_class = [features[:, model.topic_classes_ == c].sum(axis=1) for c in (0, 1)]
        shared = features[:, model.topic_classes_ < 0]
        assert least <= (np.argmax(by_class, axis=0) == labels).mean() <= most
        np.testing.assert_allclose(np.sum(by_class, axis=0) + shared.sum(axis=1), 1)


def test_cross_fitted_features_look_like_those_of_new_documents():
    data = plant(600, alpha=0.3, length=20)
    model = ts.DiscLDA(random_state=0)
    crossed = model.cross_fit_transform(data.counts, data.labels)
    assert 0 < np.abs(crossed - model.transform(data.counts)).sum(axis=1).mean() < 0.3


def test_learned_transform_raises_the_likelihood_of_new_labels():
    data = plant(3000, n_topics=3, alpha=1, length=30)
    labels = data.theta.argmax(axis=1)

    def fitted(learn):
        model = ts.DiscLDA(1, 1, learn_transform=learn, random_state=0)
        model.fit(data.counts[:1500], labels[:1500])
        return model, model.predict_log_proba(data.counts[1500:])[range(1500), labels[1500:]].mean()

    (fixed, before), (learned, after) = fitted(False), fitted(True)
    assert after > before
    assert set(fixed.class_maps_.flat) == {0, 1} != set(learned.class_maps_.flat)
    np.testing.assert_allclose(learned.class_maps_.sum(axis=1), 1, rtol=1e-5)


def test_one_huge_document_does_not_take_over_its_class():
    texts = ["apple pie"] * 10 + ["spam " * 100_000] + ["fast car"] * 10
    model = ts.DiscLDA(1, 0, random_state=0).fit(texts, [0] * 11 + [1] * 10)
    assert model.topics(2)["frequent_words"][0] == "apple, pie"


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"alpha": 0}, "above zero"), ({"learn_transform": True}, "two documents or more")],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(ts.InputError, match=message):
        ts.DiscLDA(**settings).fit(["apple pie", "fast car"], [0, 1])


def test_many_documents_are_labelled_in_parts_with_the_same_result(monkeypatch):
    texts = ["apple pie", "pear pie", "fast car", "slow car", None]
    model = ts.DiscLDA(random_state=0, n_jobs=2).fit(texts[:4], [0, 0, 1, 1])
    whole = model.predict_proba(texts * 3)
    monkeypatch.setattr("topicsieve.models.class_topic_model._BATCH_DOCUMENTS", 4)
    np.testing.assert_array_equal(model.predict_proba(texts * 3), whole)
