import numpy as np
import pandas as pd
import pytest

import topicsieve as ts
from planted import plant

PLANTED = plant(n_topics=3)


def test_planted_topics_recur_and_the_model_is_left_alone():
    model = ts.LDA(3, random_state=0).fit(PLANTED.texts)
    before = model.components_.copy()
    table = ts.stability(model, [*PLANTED.texts, ""])
    assert table["name"].to_list() == model.topic_names_
    assert table["stability"].min() > 0.95
    assert table["recurs"].to_list() == [1, 1, 1]
    assert np.array_equal(model.components_, before)


def test_topics_fitted_to_noise_do_not_recur():
    noise = np.random.default_rng(0).poisson(0.3, (400, 200))
    table = ts.stability(ts.ARTM(6, max_iter=30, random_state=0).fit(noise), noise)
    assert table["stability"].max() < 0.5
    assert table["recurs"].max() == 0


def test_the_seed_decides_the_result():
    model = ts.ARTM(6, max_iter=10).fit(PLANTED.counts)
    first, again, other = (
        ts.stability(model, PLANTED.counts, n_resamples=2, random_state=seed) for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_labels_are_resampled_with_their_documents():
    labels = pd.Series(PLANTED.labels, index=np.arange(300)[::-1])
    model = ts.ARTM(3, init="labels", max_iter=1).fit(PLANTED.counts, labels)
    assert ts.stability(model, PLANTED.counts, labels)["lowest"].min() > 0.99


@pytest.mark.parametrize("settings", [{"n_resamples": 0}, {"fraction": 80}, {"y": ["a"]}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ts.InputError, match=next(iter(settings))):
        ts.stability(ts.ARTM(2), PLANTED.counts, **settings)
