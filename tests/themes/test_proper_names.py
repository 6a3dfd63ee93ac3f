import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import topicsieve as ts
from topicsieve.themes import search
from topicsieve.themes.proper_names import name_volumes
from topicsieve.themes.weights import tf_idf

SUBJECTS = [
    "courier parcel late driver tracking doorstep depot van",
    "password login locked reset verify code email username",
    "price cheap discount voucher bargain expensive coupon fee",
    "crash freeze update screen loading slow reinstall bug",
]
SHOPS = ["Zorvia", "Quillo", "Brandex", "Mavino"]


def reviews(shop_of):
    rng, subjects = np.random.default_rng(0), np.arange(400) % 4
    words = [rng.choice(SUBJECTS[subject].split(), 5, replace=False) for subject in subjects]
    shops = shop_of(subjects, rng)
    return [
        f"{a} {b} with {SHOPS[shop]} and {c} {d} {e}"
        for (a, b, c, d, e), shop in zip(words, shops, strict=True)
    ], subjects


def anywhere(subjects, rng):
    return rng.integers(4, size=len(subjects))


def shop_weights(texts, **settings):
    """The shops' weights, as shares of the median word's."""
    model = ts.TopicModel(4, random_state=0, **settings).fit(texts)
    weights = model.inner_.word_weights
    return weights[model.pipeline_.columns(s.lower() for s in SHOPS)] / np.median(weights), model


@pytest.fixture
def names(monkeypatch):
    """The names that a fit finds."""
    found, find_names = set(), search.find_names

    def record(texts, documents):
        is_name = find_names(texts, documents)
        found.update(np.array(texts.pipeline.vocabulary_)[is_name])
        return is_name

    monkeypatch.setattr(search, "find_names", record)
    return found


def test_names_that_cut_across_subjects_are_muted():
    texts, subjects = reviews(anywhere)
    weights, model = shop_weights(texts)
    assert weights.max() < 0.1
    assert adjusted_rand_score(subjects, model.assign(texts)) > 0.98


def test_names_that_go_with_a_subject_are_heeded():
    assert shop_weights(reviews(lambda subjects, _: subjects)[0])[0].min() > 0.8


def test_a_seeds_name_is_not_muted():
    model = shop_weights(reviews(anywhere)[0], seeds={"shop": ["Zorvia"]})[1]
    assert model.seeds_["captured"][0] > 0.8 * model.seeds_["with_seed_words"][0]


def test_other_capitals_make_no_name(names):
    starts = ("Sadly", "Told to ask the Help Desk,", "Wrote to the Office of Refunds,")
    texts = [f"{starts[row % 3]} {text}" for row, text in enumerate(reviews(anywhere)[0])]
    ts.TopicModel(4, random_state=0).fit(texts)
    assert names == {shop.lower() for shop in SHOPS}


def test_capitals_say_nothing_where_all_nouns_have_them(names):
    texts = [" and so ".join(text.title().split()) for text in reviews(anywhere)[0]]
    ts.TopicModel(4, random_state=0).fit(texts)
    assert not names


def test_rare_names_are_never_muted():
    rng = np.random.default_rng(0)
    counts = (rng.random((500, 30)) < 0.2).astype(np.float32)
    counts[:, :2] = np.arange(500)[:, None] < [12, 60]
    rows, vectors = tf_idf(sparse.csr_matrix(counts)), rng.standard_normal((30, 16), np.float32)
    volumes = name_volumes(rows, vectors, np.arange(30) < 2)
    assert np.flatnonzero(volumes < 1).tolist() == [1]
