import numpy as np
import pytest

import topicsieve as ts
from planted import plant

DATA = plant(400)
TRAIN, NEW = slice(200), slice(200, None)


@pytest.mark.parametrize("model", [None, ts.ARTM(4), ts.DiscLDA()])
@pytest.mark.parametrize("features", ["theta", "projection"])
def test_any_model_classifies_and_is_saved(model, features, tmp_path):
    svm = ts.TopicSVM(model, features=features, random_state=0)
    svm.fit(DATA.texts[TRAIN], DATA.labels[TRAIN]).save(tmp_path / "svm")
    assert svm.score(DATA.texts[NEW], DATA.labels[NEW]) > 0.85
    scores = ts.load(tmp_path / "svm").decision_function(DATA.texts[NEW])
    np.testing.assert_array_equal(scores, svm.decision_function(DATA.texts[NEW]))


def test_projection_is_the_counts_times_the_topics():
    svm = ts.TopicSVM(features="projection", random_state=0).fit(DATA.counts, DATA.labels)
    projected = DATA.counts @ svm.model_.components_.T
    expected = svm.svm_.decision_function(np.sqrt(projected / projected.sum(axis=1, keepdims=True)))
    np.testing.assert_allclose(svm.decision_function(DATA.counts), expected, atol=1e-5)


def test_class_weight_draws_documents_to_a_class():
    def named(weight):
        svm = ts.TopicSVM(class_weight={"theme 0": weight}, random_state=0)
        return (svm.fit(DATA.counts, DATA.labels).predict(DATA.counts) == "theme 0").sum()

    assert named(100) > named(1) > named(0.01)
