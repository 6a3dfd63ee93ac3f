"""An encoder as a teacher, with a stand-in that knows which made-up words mean the same."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import topicsieve as ts
from themed import themed, worst_f1
from topicsieve.encoders import loading
from topicsieve.themes import teacher, tuning
from topicsieve.themes.weights import tf_idf


class Thesaurus:
    """Word ``w<n>x`` means theme ``n // 40``, and any other word a meaning of its own."""

    def __init__(self):
        self.read = []

    def encode(self, texts):
        self.read += texts
        vectors = np.zeros((len(texts), 8))
        for row, text in zip(vectors, texts, strict=True):
            for word in text.split():
                number = re.fullmatch(r"w(\d+)x\.?", word)
                row[int(number[1]) // 40 if number else 7] += 1
        return vectors


def dialect_texts(n_documents, seed=0):
    """Three themes, each told in two dialects that share no word."""
    rng = np.random.default_rng(seed)
    themes, dialects = rng.integers(3, size=n_documents), rng.integers(2, size=n_documents)
    words = (40 * themes + 20 * dialects)[:, None] + rng.integers(20, size=(n_documents, 6))
    return [" ".join(f"w{word}x" for word in row) for row in words], themes


TEXTS, THEMES = dialect_texts(600)
NEW_TEXTS, NEW_THEMES = dialect_texts(100, seed=1)


def fit(documents, encoder=None, n_topics=3, **settings):
    model = ts.TopicModel(n_topics, encoder=encoder or Thesaurus(), random_state=0, **settings)
    return model.fit(documents)


@pytest.fixture(scope="module")
def model():
    return fit(TEXTS)


def test_encoder_joins_what_words_cannot(model):
    assert worst_f1(NEW_THEMES, model.assign(NEW_TEXTS)) > 0.95
    assert worst_f1(THEMES, ts.TopicModel(3, random_state=0).fit(TEXTS).assign(TEXTS)) < 0.8
    assert model.encoder_name_ == "Thesaurus"


def test_saved_model_applies_without_the_encoder_in_any_batch(model, tmp_path):
    model.save(tmp_path / "model.topicsieve")
    loaded = ts.load(tmp_path / "model.topicsieve")
    one_by_one = np.vstack([loaded.transform([text]) for text in NEW_TEXTS])
    np.testing.assert_array_equal(one_by_one, model.transform(NEW_TEXTS))
    assert loaded.assign(["", "zebra"]).tolist() == [-1, -1]


def test_meaning_has_a_share_in_inference(model):
    # Its words go to the inner topics of its own dialect, and its meaning to both dialects'.
    shares = model.inner_.inner_shares(model.count(["w0x w1x w2x"]))[0]
    other_dialect = model.inner_.components[:, model.vocabulary_.index("w25x")] > 0.005
    assert shares.sum() == pytest.approx(1, abs=1e-5)
    assert 0.1 < shares[other_dialect].sum() < 0.4


def test_row_order_and_threads_change_nothing():
    first, second = (
        fit(t, encoder_budget=2000, n_jobs=n) for t, n in ((TEXTS, 1), (TEXTS[::-1], 3))
    )
    np.testing.assert_array_equal(first.transform(NEW_TEXTS), second.transform(NEW_TEXTS))


@pytest.mark.parametrize("sampled", [False, True])
def test_encoder_reads_no_more_than_its_budget_and_teaches_the_rest(sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(tuning, "MAX_DOCUMENTS", 450)
    encoder = Thesaurus()
    model = fit(TEXTS, encoder, encoder_budget=700)
    assert 600 < sum(np.ceil(len(text) / 4.5) for text in encoder.read) <= 700
    assert worst_f1(NEW_THEMES, model.assign(NEW_TEXTS)) > 0.95


def test_long_texts_are_cut_short_before_any_is_left_out():
    encoder, texts = Thesaurus(), [f"{text} " * 30 for text in TEXTS[:100]]
    fit(texts, encoder, encoder_budget=7000)
    assert len(encoder.read) == 100
    assert {len(text) for text in encoder.read} == {int(64 * 4.5)}


def test_rare_theme_is_read_although_a_random_sample_would_miss_it():
    encoder = Thesaurus()
    rare = [" ".join(f"w{120 + (row + n * n) % 14}x" for n in range(5)) for row in range(14)]
    fit([*dialect_texts(3000)[0], *rare], encoder, 4, encoder_budget=700)
    assert len(set(encoder.read) & set(rare)) >= 8


def test_encoder_does_not_read_a_footer():
    encoder, footer = Thesaurus(), " ".join(f"legal{letter}" for letter in "abcdefghijklmnopqrst")
    texts = [f"{text}\n{footer}." if row % 2 else text for row, text in enumerate(TEXTS)]
    assert worst_f1(THEMES, fit(texts, encoder).assign(texts)) > 0.95
    assert not any("legal" in text for text in encoder.read)


def test_stored_corpus_gives_the_same_model(model, tmp_path):
    pl.DataFrame({"text": TEXTS}).write_csv(tmp_path / "texts.csv")
    stored = ts.StoredCorpus.create(tmp_path / "texts.csv", tmp_path / "corpus")
    np.testing.assert_array_equal(fit(stored).transform(stored), model.transform(TEXTS))


def test_cluster_gives_the_same_subtopics(model):
    distributed = pytest.importorskip("distributed")
    settings = {"processes": False, "protocol": "inproc://", "dashboard_address": None}
    with distributed.Client(n_workers=2, threads_per_worker=1, **settings) as client:
        there = ts.TopicModel(3, encoder=Thesaurus(), random_state=0).fit(TEXTS, client=client)
    assert there.subtopics().drop("share").equals(model.subtopics().drop("share"))


def test_without_texts_the_encoder_reads_the_words():
    tokens = [text.split() for text in TEXTS]
    assert worst_f1(THEMES, fit(tokens).assign(tokens)) > 0.95
    with pytest.raises(ts.InputError, match="An encoder needs words"):
        fit(themed([50, 50])[0])


def test_auto_reads_prose_but_not_alphabetical_word_lists(monkeypatch):
    monkeypatch.setattr(loading, "_default", lambda n_jobs: loading.ObjectEncoder(Thesaurus()))
    texts = [f"the {text} and {text} of {text} " * 5 for text in TEXTS]
    assert fit(texts, "auto").encoder_name_ == "Thesaurus"
    with pytest.warns(ts.TopicSieveWarning, match="alphabetical lists of words"):
        assert fit([" ".join(sorted(t.split())) for t in texts], "auto").encoder_name_ is None


def test_auto_gives_way_to_embeddings_which_may_have_gaps():
    vectors = Thesaurus().encode(TEXTS) * (np.arange(600) % 5 == 0)[:, None]
    model = ts.TopicModel(3, encoder="auto", random_state=0).fit(TEXTS, embeddings=vectors)
    assert model.encoder_name_ is None
    assert worst_f1(NEW_THEMES, model.assign(NEW_TEXTS)) > 0.95


@pytest.mark.parametrize("value", [0, 1])
def test_embeddings_that_say_nothing_do_no_harm(value):
    counts, themes = themed([200, 60, 20])
    model = ts.TopicModel(3, random_state=0).fit(counts, embeddings=np.full((280, 4), value))
    assert worst_f1(themes, model.assign(counts)) > 0.95


def test_ridge_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(tuning, "RIDGE_STEPS", 40)
    rows = tf_idf(themed([200, 60])[0])
    targets = np.random.default_rng(0).standard_normal((260, 3), np.float32)
    expected = Ridge(tuning.RIDGE, fit_intercept=False).fit(rows.toarray(), targets).coef_.T
    np.testing.assert_allclose(teacher._ridge(rows, targets), expected, atol=5e-3)


def test_default_encoder_joins_paraphrases_that_share_no_word():
    try:
        encoder = loading.load_encoder(f"{loading.DEFAULT_NAME}@{loading.DEFAULT_REVISION}")
    except ts.InputError:
        pytest.skip("the hub cannot be reached")
    dialects = [
        "parcel courier delivery late tracking lost",
        "package shipment postman delayed shipping arrive",
        "password login reset account locked username",
        "credentials authentication passcode signin verification access",
        "soup pasta salad dinner sauce tasty",
        "meal pizza lunch cooking delicious restaurant",
    ]
    rng, own = np.random.default_rng(0), np.arange(240) % 6
    texts = [" ".join(rng.choice(dialects[n].split(), 3, replace=False)) for n in own]
    assert worst_f1(own // 2, fit(texts, encoder).assign(texts)) == 1
    assert worst_f1(own // 2, ts.TopicModel(3, random_state=0).fit(texts).assign(texts)) < 0.9
