"""What `DiscLDA` and `TopicClassifier` both promise."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import near_copies
import synonyms
import topicsieve as ts

TEXTS, THEMES = synonyms.draw(60, 4, seed=0)
NEW_TEXTS, NEW_THEMES = synonyms.draw(500, 4, seed=1)


@pytest.fixture(scope="module", params=[ts.DiscLDA, ts.TopicClassifier])
def kind(request):
    return lambda **settings: request.param(random_state=0, **settings)


@pytest.fixture(scope="module")
def model(kind):
    return kind().fit(TEXTS, THEMES)


def test_new_texts_get_their_labels_with_calibrated_probabilities(model):
    p, right = model.predict_proba(NEW_TEXTS), model.predict(NEW_TEXTS) == NEW_THEMES
    assert right.mean() > 0.85
    assert model.classes_.tolist() == synonyms.THEMES
    confidence = p.max(axis=1)
    for part in np.array_split(np.argsort(confidence), 3):
        assert confidence[part].mean() == pytest.approx(right[part].mean(), abs=0.07)


def test_random_labels_give_no_confidence(kind):
    shuffled = np.random.default_rng(0).permutation(THEMES)
    assert kind().fit(TEXTS, shuffled).predict_proba(NEW_TEXTS).max(axis=1).mean() < 0.45


@pytest.mark.filterwarnings("ignore:There is no held-out score")
@pytest.mark.parametrize("copies", [1, 2])
def test_classes_with_the_same_text_are_equally_likely(kind, copies):
    model = kind().fit(["hello world"] * 3 * copies, list("abc") * copies)
    np.testing.assert_allclose(model.predict_proba(["hello", "hello world"]), 1 / 3, atol=0.15)


def test_probabilities_depend_on_neither_batch_nor_threads(kind, model):
    together = model.predict_proba(NEW_TEXTS)
    np.testing.assert_array_equal(model.predict_proba(NEW_TEXTS[7:8]), together[7:8])
    threaded = kind(n_jobs=3).fit(TEXTS, THEMES)
    np.testing.assert_array_equal(threaded.predict_proba(NEW_TEXTS), together)
    assert model.predict_proba([]).shape == (0, 3)


def test_document_without_a_known_word_gets_the_shares_and_no_label(kind):
    model = kind().fit(["apple pie", "pear pie", "plum tart", "fast car"], list("aaab"))
    np.testing.assert_allclose(model.predict_proba(["", None, "zebra"]), [[0.75, 0.25]] * 3)
    assert model.classify(["pie", "zebra"])["label"].to_list() == ["a", None]
    assert model.classify(["zebra"])["confidence"].to_list() == [None]
    assert repr(model.explain("")) == "No label: the document has no known word."


def test_class_weight_multiplies_the_odds(kind, model):
    def odds(model):
        p = model.predict_proba(NEW_TEXTS[:9])
        return p[:, 1] / p[:, 0]

    weighted = kind(class_weight={"food": 5}).fit(TEXTS, THEMES)
    np.testing.assert_allclose(odds(weighted), 5 * odds(model))
    balanced = kind(class_weight="balanced").fit(["aa", "bb", "cc", "dd"], list("aaab"))
    np.testing.assert_allclose(balanced.predict_proba([""]), 0.5)


def test_class_with_one_example_can_be_predicted(kind):
    model = kind().fit([*TEXTS, "parliament votes on budget"], [*THEMES, "politics"])
    assert model.predict(["budget votes in parliament"]).tolist() == ["politics"]


def test_one_example_of_every_class_is_enough(kind):
    model = kind().fit(["apple pie", "fast car"], ["food", "cars"])
    assert model.predict(["car", "apple"]).tolist() == ["cars", "food"]


@pytest.mark.parametrize(
    "labels",
    [
        ["x", None, "y", "", "x", "y"],
        ["x", float("nan"), "y", "  ", "x", "y"],
        pd.Series(["x", None, "y", None, "x", "y"], dtype="category"),
        pd.Series([3, None, 7, None, 3, 7], dtype="Int64"),
        pl.Series([3, None, 7, None, 3, 7]),
        pl.Series([False, None, True, None, False, True]),
    ],
)
def test_empty_labels_are_no_class(kind, labels):
    model = kind().fit(["apple pie", "pear", "fast car", "bus", "apple tart", "old car"], labels)
    assert model.predict(["apple", "car"]).tolist() == [labels[0], labels[2]]
    assert model.class_documents_.tolist() == [2, 2]


@pytest.mark.filterwarnings("ignore:There is no held-out score")
def test_tags_are_read_beside_the_words():
    corpus = ts.Corpus(["same text"] * 8, modalities={"tags": [["x"], ["y"]] * 4})
    model = ts.TopicClassifier(random_state=0).fit(corpus, list("ab" * 4))
    assert model.predict(corpus).tolist() == list("ab" * 4)


def test_explanation_names_the_words_and_topics_behind_a_decision(model):
    words = {
        name: [w for w in own if w in model.vocabulary_] for name, own in synonyms.words().items()
    }
    tokens = [*words["food"][:4], *words["cars"][:2], "zebra"]
    found = model.explain(" ".join(tokens))
    effects = dict(found.words.rows())
    assert (found.label, found.runner_up) == ("food", "cars")
    assert found.probability == model.predict_proba([" ".join(tokens)]).max()
    assert effects[tokens[4]] < 0 < max(effects[word] for word in tokens[:4])
    assert found.topics["label"].drop_nulls()[0] == "food"
    log_p = model.predict_log_proba([" ".join(tokens), " ".join(tokens[1:])])
    # The explanation adds its float32 terms in another order.
    assert effects[tokens[0]] == pytest.approx(np.subtract(*(log_p[:, 1] - log_p[:, 0])), rel=1e-4)
    assert repr(found).startswith("food (")
    with pytest.raises(ts.InputError, match="one text"):
        model.explain(TEXTS[:2])


def test_topics_carry_their_class(model):
    assert model.topics()["label"].to_list() == [*np.repeat(synonyms.THEMES, 3), *[None] * 3]


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (["a", "a", "a"], {}, "only one class, 'a'"),
        ([None, "", None], {}, "no class"),
        (["a", "b"], {}, "2 labels for 3 documents"),
        (None, {}, "give a label for each"),
        ([0.5, 1.5, 2], {}, "continuous"),
        (["a", "a", "b"], {}, "No document of the class 'b' has a word"),
        (["a", "b", "b"], {"class_weight": {"c": 2}}, "names 'c'"),
        (["a", "b", "b"], {"class_weight": {"a": 0}}, "above zero"),
        (["a", "b", "b"], {"class_weight": "even"}, 'must be "balanced", None or a dict'),
        (["a", "b", "b"], {"n_class_topics": 0}, "n_class_topics must be"),
    ],
)
def test_bad_input_is_explained(kind, labels, settings, message):
    with pytest.raises(ts.InputError, match=message):
        kind(**settings).fit(["apple pie", "fast car", ""], labels)


def copied_at_random(how, n_words=12):
    """Return texts that each have a copy, and labels that nothing but the copy can tell."""
    originals, rng = near_copies.texts(200, n_words), np.random.default_rng(1)
    copies = [near_copies.COPIES[how](text, rng) for text in originals]
    return originals + copies, np.tile(rng.integers(4, size=200), 2)


@pytest.mark.parametrize("how", near_copies.COPIES)
def test_copies_raise_no_held_out_score(how):
    held_out = ts.TopicClassifier(random_state=0).fit(*copied_at_random(how)).held_out_
    assert len(held_out.rows) == 400
    assert held_out.accuracy < 0.35
    assert held_out.n_duplicates == pytest.approx(200, abs=5)


@pytest.mark.parametrize("how", ["forwarded", "edited", "quoted"])
def test_copies_give_no_confidence(kind, how):
    model = kind().fit(*copied_at_random(how))
    assert model.predict_proba(near_copies.texts(200, 12, seed=5)).max(axis=1).mean() < 0.36


@pytest.mark.parametrize("how", ["forwarded", "edited", "quoted"])
def test_copies_leak_no_label_into_cross_fitted_features(how):
    texts, labels = copied_at_random(how)
    svm = ts.TopicSVM(ts.DiscLDA(), random_state=0).fit(texts, labels)
    shares = svm.model_.cross_fit_transform(texts, labels)
    by_class = [shares[:, svm.model_.topic_classes_ == c].sum(axis=1) for c in range(4)]
    assert (np.argmax(by_class, axis=0) == labels).mean() < 0.35
    # An SVM that had been shown the labels would be sure of them on the same documents.
    assert svm.decision_function(texts).max(axis=1).mean() < 0


def test_footer_of_one_class_costs_no_held_out_document():
    footer = near_copies.texts(1, 60)[0]
    texts, themes = synonyms.draw(60, 12, seed=3)
    texts = [
        f"{t} {footer}" if theme == "food" else t for t, theme in zip(texts, themes, strict=True)
    ]
    held_out = ts.TopicClassifier(random_state=0).fit(texts, themes).held_out_
    assert len(held_out.rows) == len(texts)
    assert held_out.accuracy > 0.95


def test_class_of_one_repeated_text_is_learned_but_not_scored():
    with pytest.warns(ts.TopicSieveWarning, match="no held-out score for 'zoo'"):
        model = ts.TopicClassifier().fit([*TEXTS, *["zebra stripes"] * 5], [*THEMES, *["zoo"] * 5])
    assert model.predict(["zebra"]).tolist() == ["zoo"]
    assert model.held_out_.by_class().row(-1)[:2] == ("zoo", 0)
    assert model.warnings_["warning"].to_list() == ["no held-out score"]


def test_placeholders_are_no_class_and_the_model_remembers_them(kind):
    labels = ["N/A", "-", *THEMES[2:]]
    with pytest.warns(ts.TopicSieveWarning, match='not labelled: "N/A"'):
        model = kind().fit(TEXTS, labels)
    assert model.classes_.tolist() == synonyms.THEMES
    assert model.score(TEXTS, labels) == model.score(TEXTS[2:], THEMES[2:])
    assert model.warnings_["warning"].to_list() == ["missing labels"]


def test_model_too_large_for_memory_is_refused_before_it_is_fitted(kind, monkeypatch):
    monkeypatch.setattr("topicsieve.classification.class_topics.run_em", None)
    counts = sparse.eye(2000, 300_000, format="csr")
    with pytest.raises(ts.InputError, match=r"1,000 labels .* GB.*merge the rare labels"):
        kind().fit(counts, np.arange(2000) // 2)


def test_running_out_of_memory_gives_advice_on_labels(kind, monkeypatch):
    def full(*arguments, **keywords):
        raise MemoryError

    monkeypatch.setattr("topicsieve.classification.class_topics.run_em", full)
    with pytest.raises(ts.InputError, match="merge the rare labels"):
        kind().fit(TEXTS, THEMES)


@pytest.mark.parametrize("model", [ts.DiscLDA(), ts.TopicSVM()], ids=["DiscLDA", "TopicSVM"])
def test_only_the_default_classifier_learns_several_labels(model):
    with pytest.raises(ts.InputError, match=r"exactly one label.*TopicClassifier learns several"):
        model.fit(["apple pie", "pear pie", "fast car"], [["a"], ["a", "b"], ["b"]])
