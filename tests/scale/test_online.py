import numpy as np
import pytest

import topicsieve as ts
from planted import matched_distances, plant
from topicsieve.regularizers import SmoothPhi

DATA = plant(4000, n_words=200)


def distance(model):
    return matched_distances(model.components_, DATA.topic_word).max()


@pytest.mark.parametrize("order", [slice(None), DATA.theta.argmax(axis=1).argsort()])
def test_one_online_pass_finds_the_topics_even_in_a_sorted_file(order):
    online, offline = (
        ts.ARTM(4, max_iter=1, batch_size=size, random_state=0).fit(DATA.counts[order])
        for size in (100, None)
    )
    assert distance(online) < 0.1 < 0.4 < distance(offline)


def test_online_fit_runs_on_a_store(store, data):
    model = ts.ARTM(4, max_iter=5, batch_size=50, random_state=0).fit(store)
    main = data.theta.argmax(axis=1)
    found = model.assign(store)
    assert sum(np.bincount(main[found == t]).max() for t in range(4)) > 0.9 * len(main)


@pytest.mark.parametrize("setting", [{"tau": 40}, {"strength": 0.15}])
def test_strength_means_what_it_means_offline(setting):
    offline, online, streamed = (
        ts.ARTM(4, [SmoothPhi(**setting)], init=DATA.topic_word, max_iter=20, batch_size=size)
        for size in (None, 200, 200)
    )
    offline.fit(DATA.counts), online.fit(DATA.counts)
    for start in range(0, 4000, 400):
        streamed.partial_fit(DATA.counts[start : start + 400])
    assert distance(offline) > 0.08
    for model in (online, streamed):
        assert matched_distances(model.components_, offline.components_).max() < 0.02
        effect = model.history_["effect:SmoothPhi"][-1]
        assert effect == pytest.approx(offline.history_["effect:SmoothPhi"][-1], rel=1e-3)


def test_partial_fit_goes_on_after_loading_and_counts_every_batch(tmp_path):
    kept = ts.LDA(4, random_state=0)
    for start in range(0, 3900, 100):
        kept.partial_fit(DATA.counts[start : start + 100])
    kept.save(tmp_path / "model")
    loaded = ts.load(tmp_path / "model").partial_fit(DATA.counts[3900:])
    np.testing.assert_array_equal(
        loaded.components_, kept.partial_fit(DATA.counts[3900:]).components_
    )
    assert distance(kept) < 0.1
    assert (kept.topics()["documents"].sum(), len(kept.history_)) == (4000, 40)


def test_small_batch_moves_a_large_model_little():
    model = ts.LDA(4, random_state=0).fit(DATA.counts)
    before = model.components_
    model.partial_fit(plant(5, n_words=200, seed=9).counts)
    assert 0 < np.abs(model.components_ - before).sum(axis=1).max() < 0.005


def test_vocabulary_grows_only_when_asked():
    texts, labels = DATA.texts[:600], DATA.labels[:600]
    tags = {"tags": [[label] for label in labels[:300]]}
    model = ts.ARTM(4, random_state=0).partial_fit(ts.Corpus(texts[:300], modalities=tags))
    words = list(model.vocabulary_)
    news = [t + " zebra" * 30 * (k == "theme 1") for t, k in zip(texts, labels, strict=True)]
    assert model.partial_fit(news).vocabulary_ == words
    with pytest.warns(ts.TopicSieveWarning, match="100% of this batch's words are unknown"):
        model.partial_fit([texts[0], "zebra " * 20_000])
    for _ in range(15):
        model.partial_fit(news, grow_vocabulary=True)
    assert model.vocabulary_[: len(words)] == words
    topic = np.bincount(model.assign(texts)[labels == "theme 1"]).argmax()
    assert model.assign(["zebra"]) == [topic]
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-5)


def test_batch_without_a_known_word_changes_nothing():
    model = ts.LDA(4).partial_fit(DATA.texts[:200])
    before = model.components_
    with pytest.raises(ts.InputError, match="No document of this batch"):
        model.partial_fit(["", "the"], grow_vocabulary=True)
    assert model.components_ is before
