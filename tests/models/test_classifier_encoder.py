import pickle
import re
from itertools import pairwise

import numpy as np
import pytest

import topicsieve as ts
from topicsieve.encoders import load_encoder
from topicsieve.encoders.loading import DEFAULT_NAME, DEFAULT_REVISION

NAMES = np.array(["fruit", "tools", "birds"])


class Thesaurus:
    """Word ``w<n>x`` means theme ``n // 100``. Like 8-bit weights, it depends on the batch."""

    def __init__(self):
        self.read = []

    def encode(self, texts):
        self.read += texts
        vectors = np.full((len(texts), 4), 0.01 * len(texts))
        for row, text in zip(vectors, texts, strict=True):
            np.add.at(row, [int(n) // 100 for n in re.findall(r"w(\d+)x", text)], 1)
            row[:3] += text == NAMES
        return vectors


class Useless:
    def encode(self, texts):
        return [[1, len(text) % 2, len(text) % 3] for text in texts]


def documents(n, words, seed=0):
    rng, codes = np.random.default_rng(seed), np.arange(n) % 3
    texts = [" ".join(f"w{100 * c + w}x" for w in rng.choice(words, 4)) for c in codes]
    return texts, NAMES[codes]


TEXTS, LABELS = documents(15, range(50))
SYNONYMS, TRUTH = documents(30, range(50, 100))


def fit(encoder, texts=TEXTS, labels=LABELS, **settings):
    return ts.TopicClassifier(encoder=encoder, random_state=0, cv=3, **settings).fit(texts, labels)


@pytest.fixture(scope="module")
def model():
    return fit(Thesaurus())


def test_the_encoder_labels_words_that_training_never_met(model):
    assert (model.encoder_name_, model.needs_encoder_) == ("Thesaurus", True)
    assert model.score(SYNONYMS, TRUTH) == 1
    assert fit(None).score(SYNONYMS, TRUTH) < 0.5
    effects = dict(model.explain("w160x w170x w260x", label="birds").words.rows())
    assert effects["w260x"] > 0 > effects["w160x"]


def test_it_does_so_with_several_labels_too():
    others = documents(15, range(50), seed=1)[0]
    texts = [*TEXTS, *map(" ".join, pairwise(others))]
    labels = [*([label] for label in LABELS), *pairwise(LABELS)]
    model = fit(Thesaurus(), texts, labels)
    assert model.predict(["w60x w70x w260x w270x", "w160x"]).tolist() == [[1, 1, 0], [0, 0, 1]]


def test_labels_that_are_words_are_a_part_and_numbers_are_not(model):
    assert model.part_weights_["label names"] > 0
    assert "label names" not in fit(Thesaurus(), labels=np.arange(15) % 3).part_weights_


def test_a_text_gets_the_same_bits_in_any_batch(model):
    together = model.predict_proba(SYNONYMS)
    np.testing.assert_array_equal([model.predict_proba([t])[0] for t in SYNONYMS], together)


def test_a_text_without_a_word_gets_the_classes_shares(model):
    np.testing.assert_allclose(model.predict_proba(["", None, "?!"]), 1 / 3, rtol=1e-6)
    assert model.classify(["", "zebra"])["label"].to_list() == [None, None]


def test_a_loaded_model_asks_for_its_own_encoder_and_refuses_another(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, expected = ts.load(tmp_path / "model"), model.predict_proba(SYNONYMS)
    with pytest.raises(ts.InputError, match=r"Thesaurus, which is not at hand.*encoder="):
        loaded.predict(SYNONYMS)
    with pytest.raises(ts.InputError, match="Useless gives other vectors"):
        ts.load(tmp_path / "model", encoder=Useless())
    for again in (
        ts.load(tmp_path / "model", encoder=Thesaurus()),
        loaded.set_params(encoder=Thesaurus()),
        pickle.loads(pickle.dumps(model)),
    ):
        np.testing.assert_array_equal(again.predict_proba(SYNONYMS), expected)


def test_an_encoder_that_a_file_names_is_fetched_only_if_the_user_asks(monkeypatch, tmp_path):
    fetched = []

    def from_hub(name, revision, n_jobs):
        fetched.append(name)
        return load_encoder(Thesaurus())

    monkeypatch.setattr("topicsieve.encoders.loading._from_hub", from_hub)
    fit("some/thesaurus").save(tmp_path / "model")
    fetched.clear()
    with pytest.raises(ts.InputError, match='encoder="some/thesaurus"'):
        ts.load(tmp_path / "model").predict(SYNONYMS)
    with pytest.raises(ts.InputError, match="Refits need the encoder"):
        ts.stability(ts.load(tmp_path / "model"), TEXTS, y=LABELS)
    assert not fetched
    assert ts.load(tmp_path / "model", encoder="some/thesaurus").score(SYNONYMS, TRUTH) == 1
    assert fetched == ["some/thesaurus"]


def test_a_large_collection_is_read_within_the_budget_and_then_needs_no_encoder(tmp_path):
    others, truth = documents(600, range(50, 100))
    encoder = Thesaurus()
    model = fit(encoder, [*TEXTS, *others], [*LABELS, *[None] * 600], encoder_budget=1500)
    assert load_encoder(encoder).count_tokens(encoder.read).sum() <= 1500
    assert (model.encoder_name_, model.needs_encoder_) == ("Thesaurus", False)
    model.save(tmp_path / "model")
    assert ts.load(tmp_path / "model").score(others, truth) > 0.9


def test_an_encoder_that_adds_nothing_is_left_out():
    texts, labels = documents(240, range(100))
    with pytest.warns(ts.TopicSieveWarning, match="added nothing"):
        model = fit(Useless(), texts, labels, unknown_words="ignore")
    assert (model.encoder_name_, model.needs_encoder_) == (None, False)
    plain = fit(None, texts, labels, unknown_words="ignore")
    np.testing.assert_allclose(model.predict_proba(SYNONYMS), plain.predict_proba(SYNONYMS))


def test_an_encoder_needs_texts(model):
    with pytest.raises(ts.InputError, match="needs texts"):
        fit(Thesaurus(), [text.split() for text in TEXTS])
    with pytest.raises(ts.InputError, match="needs the texts"):
        model.predict([["w1x"]])
    assert fit("auto", np.eye(15)).encoder_name_ is None


def test_the_default_encoder_is_found_again_and_ignores_the_batch(tmp_path):
    name = f"{DEFAULT_NAME}@{DEFAULT_REVISION}"
    try:
        load_encoder(name)
    except ts.InputError:
        pytest.skip("the hub cannot be reached")
    texts = ["the parcel is late", "the courier never came", "the bill is wrong", "refund the fee"]
    model = fit(name, texts, [0, 0, 1, 1])
    model.save(tmp_path / "model")
    new = ["my package is delayed", "my invoice is inflated"]
    assert model.predict(new).tolist() == [0, 1]
    alone = [ts.load(tmp_path / "model").predict_proba([text])[0] for text in new]
    np.testing.assert_array_equal(alone, model.predict_proba(new))
