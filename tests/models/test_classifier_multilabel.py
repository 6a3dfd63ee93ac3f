import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import accuracy_score, f1_score, precision_score

import topicsieve as ts
from topicsieve.classification.multilabel import LabelRule

NAMES = ["billing", "login", "shipping"]
WORDS = [["refund", "invoice", "charge"], ["password", "account", "reset"], ["parcel", "courier"]]


def tickets(n, seed):
    """Texts with a word of each label that applies, among words that mean nothing."""
    rng = np.random.default_rng(seed)
    matrix = (rng.random((n, 3)) < [0.5, 0.3, 0.2]).astype(int)
    texts = []
    for row in matrix:
        words = [rng.choice(WORDS[label]) for label in np.flatnonzero(row)]
        words += [f"w{number}x" for number in rng.choice(60, 6)]
        texts.append(" ".join(rng.permutation(words)))
    return texts, matrix


TEXTS, MATRIX = tickets(150, 0)
NEW, NEW_MATRIX = tickets(100, 1)
LISTS = [[NAMES[label] for label in np.flatnonzero(row)] for row in MATRIX]


def fit(y, texts=TEXTS, **settings):
    settings = {"random_state": 0, "cv": 3, "unknown_words": "ignore"} | settings
    return ts.TopicClassifier(**settings).fit(texts, y)


@pytest.fixture(scope="module")
def model():
    return fit(LISTS)


def test_every_label_that_applies_is_predicted_and_no_other(model):
    assert model.classes_.tolist() == NAMES
    assert model.class_documents_.tolist() == MATRIX.sum(axis=0).tolist()
    np.testing.assert_array_equal(model.predict(NEW), NEW_MATRIX)
    np.testing.assert_array_equal(model.predict_proba(NEW) >= model.threshold_, NEW_MATRIX)
    assert model.classify(["refund password w1x", "w1x w2x", ""])["label"].to_list() == [
        ["billing", "login"],
        [],
        None,
    ]
    assert model.predict([]).shape == (0, 3)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (MATRIX, [0, 1, 2]),
        (MATRIX.tolist(), [0, 1, 2]),
        (sparse.csr_array(MATRIX.astype(bool)), [0, 1, 2]),
        (pd.DataFrame(MATRIX, columns=["z", "y", "x"], dtype="Int64"), ["z", "y", "x"]),
        (pl.DataFrame(MATRIX == 1, NAMES), NAMES),
        (pd.Series(list(map(set, LISTS))), NAMES),
        (pl.Series(LISTS), NAMES),
        (pd.DataFrame({"tags": LISTS}), NAMES),
    ],
    ids=["array", "nested", "sparse", "pandas", "polars", "sets", "series", "column"],
)
def test_every_form_of_labels_gives_the_same_model(model, y, classes):
    other = fit(y)
    assert other.classes_.tolist() == classes
    np.testing.assert_array_equal(other.predict_proba(NEW), model.predict_proba(NEW))
    assert other.score(TEXTS, y) == 1


def test_none_is_not_labelled_but_an_empty_list_is():
    with_gaps = np.where(np.arange(150)[:, None] < 20, np.nan, MATRIX)
    for y in ([None] * 20 + LISTS[20:], with_gaps):
        assert fit(y).held_out_.rows.tolist() == list(range(20, 150))
    assert [] in LISTS[20:]


def test_score_needs_all_labels_right_and_matches_columns_by_name(model):
    wrong = NEW_MATRIX.copy()
    wrong[:25, 1] ^= 1
    assert model.score(NEW, wrong) == 0.75
    assert model.score(NEW, pl.DataFrame(wrong, NAMES)[:, ::-1]) == 0.75
    assert model.score(NEW, wrong, sample_weight=np.arange(100) < 50) == 0.5
    assert model.score(["refund", "parcel"], [["billing", "fraud"], ["shipping"]]) == 0.5
    with pytest.raises(ts.InputError, match="in the form that fit had"):
        model.score(NEW, NEW_MATRIX[:, :2])


def test_held_out_scores_are_scikit_learns_and_a_wrong_label_comes_first():
    noisy = MATRIX.copy()
    noisy[7, 2] ^= 1
    held = fit(noisy).held_out_
    np.testing.assert_array_equal(held.truth, noisy)
    assert held.mistakes()["row"].to_list() == [7]
    assert held.accuracy == accuracy_score(noisy, held.predicted)
    assert held.micro_f1 == pytest.approx(f1_score(noisy, held.predicted, average="micro"))
    assert held.macro_f1 == pytest.approx(f1_score(noisy, held.predicted, average="macro"))
    precision = precision_score(noisy, held.predicted, average=None)
    np.testing.assert_allclose(held.by_class()["precision"], precision)


def test_copies_do_not_give_random_labels_away():
    labels = np.random.default_rng(2).random((150, 3)) < 0.5
    held = fit(np.vstack([labels, labels]), TEXTS * 2).held_out_
    assert (held.truth == held.predicted).mean() < 0.6


def test_a_saved_model_gives_the_same_bits_in_any_batch(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = ts.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(NEW[5:6]), model.predict_proba(NEW)[5:6])
    assert loaded.classify(NEW).equals(model.classify(NEW))
    assert loaded.held_out_.by_class().equals(model.held_out_.by_class())


def test_each_label_is_explained_by_its_own_word(model):
    for label, word in (("billing", "refund"), ("shipping", "parcel")):
        why = model.explain("w1x refund w2x parcel", label=label)
        assert (why.label, why.words["word"][0]) == (label, word)
        assert sorted(why.labels) == ["billing", "shipping"]
    with pytest.raises(ts.InputError, match="no label 'fraud'"):
        model.explain("refund", label="fraud")


def test_an_empty_column_keeps_its_place(tmp_path):
    with pytest.warns(ts.TopicSieveWarning, match="No document has 3"):
        model = fit(np.pad(MATRIX, ((0, 0), (0, 1))), class_weight="balanced")
    model.save(tmp_path / "model")
    assert ts.load(tmp_path / "model").predict(NEW).any(axis=0).tolist() == [1, 1, 1, 0]


def test_a_class_weight_multiplies_that_labels_odds_alone(model):
    plain, weighted = (m.predict_proba(NEW) for m in (model, fit(LISTS, class_weight={"login": 4})))
    factors = weighted / (1 - weighted) / (plain / (1 - plain))
    np.testing.assert_allclose(factors, np.tile([1, 4, 1], (100, 1)), rtol=1e-3)


def test_the_threshold_is_half_the_best_f1_and_a_label_is_forced_only_if_all_had_one():
    truth = np.tile([[True, False], [False, True], [False, True]], (20, 1))
    probabilities = np.tile([0.05, 0.9], (60, 1))  # F1 is 2 * 40 / (60 + 60).
    rule = LabelRule.fit(truth, truth, probabilities)
    assert rule.threshold == pytest.approx(1 / 3)
    chosen, confidence = rule.decide(np.array([[0.2, 0.1], [0.4, 0.5]]))
    assert chosen.tolist() == [[True, False], [True, True]]
    np.testing.assert_allclose(confidence, [0.2 * 0.9, 0.4 * 0.5])
    lenient = LabelRule.fit(np.vstack([truth, [False, False]]), truth, probabilities)
    assert not lenient.decide(np.array([[0.2, 0.1]]))[0].any()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (MATRIX * 2, "only 0 and 1"),
        (np.array([["a", "b"]] * 150), "only 0 and 1"),
        (MATRIX[:10], "10 rows of labels for 150"),
        (MATRIX * 0, "No document has any"),
        ([[]] * 150, "no class"),
        ([[["a"], "b"]] * 150, "a flat list"),
        (pd.DataFrame(MATRIX, columns=["a", "a", "b"]), "one name"),
    ],
)
def test_bad_labels_are_explained(y, message):
    with pytest.raises(ts.InputError, match=message):
        fit(y)


def test_a_refit_to_single_labels_forgets_the_several():
    model = fit(LISTS).fit(TEXTS, MATRIX[:, 0])
    assert (model.predict(NEW).shape, model.threshold_) == ((100,), None)
