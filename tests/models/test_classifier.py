import json
from pathlib import Path

import numpy as np
import pytest

import synonyms
import topicsieve as ts
from topicsieve.classification.cross_validation import Setting, choose_setting

FEW, FEW_THEMES = synonyms.draw(8, 4, seed=0)
NEW_TEXTS, NEW_THEMES = synonyms.draw(300, 4, seed=1)


def classifier(**settings):
    return ts.TopicClassifier(random_state=0, **settings)


@pytest.fixture(scope="module")
def alone():
    return classifier().fit(FEW, FEW_THEMES).score(NEW_TEXTS, NEW_THEMES)


@pytest.fixture(scope="module")
def informed():
    return classifier(correlations=synonyms.correlations()).fit(FEW, FEW_THEMES)


def test_correlations_make_up_for_few_examples(informed, alone):
    assert informed.score(NEW_TEXTS, NEW_THEMES) > alone + 0.15
    assert max(informed.part_weights_, key=informed.part_weights_.get) == "external vectors"


def test_unlabelled_documents_make_up_for_few_examples(alone):
    others = synonyms.draw(300, 10, seed=2)[0]
    model = classifier().fit([*others, *FEW], [*[None] * len(others), *FEW_THEMES])
    assert model.score(NEW_TEXTS, NEW_THEMES) > alone + 0.1
    assert model.held_out_.rows.tolist() == list(range(900, 924))


def test_parts_and_settings_that_need_scarce_text_are_left_out_unless_asked_for(monkeypatch):
    linear, links = ["svm", "naive bayes", "complement bayes"], synonyms.correlations()
    assert list(classifier().fit(FEW, FEW_THEMES).part_weights_) == [*linear, "topics"]
    monkeypatch.setattr("topicsieve.models.classifier._SCARCE_WORDS", 10)
    ample = classifier(correlations=links).fit(FEW, FEW_THEMES)
    assert list(ample.part_weights_) == [*linear, "external vectors"]
    assert ample.cv_results_.select("v", "unknown_words").rows() == [(0, "ignore")]
    assert ample.transform(FEW).shape == (len(FEW), 12)
    assert "topics" in classifier(correlations=links, v=0.3).fit(FEW, FEW_THEMES).part_weights_


def test_many_documents_get_word_vectors_of_their_own(monkeypatch):
    monkeypatch.setattr("topicsieve.models.classifier._MANY_DOCUMENTS", 200)
    parts = [classifier().fit(*synonyms.draw(n, 4, seed=0)).part_weights_ for n in (90, 110)]
    assert ["own vectors" in part for part in parts] == [False, True]


def test_texts_are_read_once_in_a_fit():
    read = []
    pipeline = ts.TextPipeline(tokenizer=lambda text: read.append(text) or text.split())
    classifier(pipeline=pipeline).fit(FEW, FEW_THEMES)
    assert sorted(read) == sorted(FEW)


def test_every_strength_and_method_is_tried_unless_one_is_given(informed):
    tried = informed.cv_results_
    assert len(tried.unique(["v", "unknown_words"])) == 9
    assert tried["log_loss"].n_unique() >= 6
    assert tried.filter("chosen").row(0)[:2] == (informed.v_, informed.unknown_words_)
    settings = {"v": 0.3, "unknown_words": "neighbours"}
    given = classifier(correlations=synonyms.correlations(), **settings).fit(FEW, FEW_THEMES)
    assert given.cv_results_.select(*settings).rows() == [(0.3, "neighbours")]
    assert given.history_["effect:correlations"][-1] == pytest.approx(0.6)


@pytest.mark.parametrize(("signal", "chosen"), [(1.002, 0), (2, 0.5)])
def test_plainest_setting_stands_unless_clearly_beaten(signal, chosen):
    rng, codes = np.random.default_rng(0), np.arange(300) % 3
    noise, truth = rng.normal(size=(300, 3)), np.eye(3)[codes]
    other = noise + 0.05 * rng.normal(size=(300, 3)) + signal * truth
    fold = {Setting(0, "ignore"): [noise + truth], Setting(0.5, "ignore"): [other]}
    assert choose_setting([fold], codes, np.ones(1)).setting.v == chosen


def test_held_out_scores_foretell_those_of_new_documents():
    texts, themes = synonyms.draw(200, 2, seed=3)
    model = classifier().fit(texts, themes)
    assert model.held_out_.accuracy == pytest.approx(
        model.score(*synonyms.draw(500, 2, 4)), abs=0.04
    )
    assert model.score(texts, themes) > model.held_out_.accuracy + 0.04


def test_held_out_scores_are_chance_on_random_labels():
    texts, themes = synonyms.draw(100, 8, seed=3)
    model = classifier(correlations=synonyms.correlations())
    model.fit(texts, np.random.default_rng(0).permutation(themes))
    assert model.held_out_.accuracy < 0.41


def test_wrong_label_heads_the_mistakes():
    texts, themes = synonyms.draw(60, 12, seed=3)
    themes[4] = "cars"
    assert classifier().fit(texts, themes).held_out_.mistakes().row(0)[:3] == (4, "cars", "food")


def test_stop_words_and_their_order_can_decide():
    texts = ["where is it", "where was it", "when is it", "when was it"] * 2
    assert classifier().fit(texts, list("aabb" * 2)).predict(["when", "where"]).tolist() == [
        "b",
        "a",
    ]
    with pytest.warns(ts.TopicSieveWarning, match="no held-out score"):
        pairs = classifier().fit(["x dog bites man", "x man bites dog"] * 6, list("ab" * 6))
    assert pairs.predict(["man bites dog", "dog bites man"]).tolist() == ["b", "a"]


def test_saved_model_gives_the_same_and_keeps_its_scores(informed, tmp_path):
    informed.save(tmp_path / "model")
    copy = ts.load(tmp_path / "model")
    np.testing.assert_array_equal(copy.predict_proba(NEW_TEXTS), informed.predict_proba(NEW_TEXTS))
    assert copy.held_out_.by_class().equals(informed.held_out_.by_class())


def test_counts_with_a_vocabulary_meet_the_correlations(alone):
    pipeline = ts.TextPipeline()
    corpus = ts.Corpus(pipeline.fit_transform(FEW), vocabulary=pipeline.vocabulary_)
    model = classifier(correlations=synonyms.correlations()).fit(corpus, FEW_THEMES)
    assert model.score(NEW_TEXTS, NEW_THEMES) > alone + 0.15


def test_foreign_correlations_are_refused():
    with pytest.raises(ts.InputError, match="share no word"):
        classifier(correlations=synonyms.correlations()).fit(["apple pie", "fast car"], [0, 1])


def test_settings_that_could_have_no_effect_are_refused():
    with pytest.raises(ts.InputError, match="give those too"):
        classifier(v=0.5).fit(FEW, FEW_THEMES)
    with pytest.raises(ts.InputError, match="no checkpoint"):
        classifier().fit(FEW, FEW_THEMES, checkpoint="file")


def test_old_file_whose_topics_had_a_weight_of_their_own_keeps_its_confidence():
    folder = Path(__file__).parents[1] / "storage" / "format1"
    model = ts.load(folder / "classifier.topicsieve")
    texts = json.loads((folder / "expected.json").read_text("utf-8"))["texts"]
    doubt = 1 - model.predict_proba(texts).max(axis=1)
    np.testing.assert_allclose(doubt, [6.2e-5, 9.0e-5, 1.0e-4], rtol=0.35)
    assert sum(model.part_weights_.values()) == pytest.approx(1)


def topic_words(model):
    return set(np.array(model.vocabulary_)[model.seen_words_])


def test_topics_leave_out_stop_words_in_any_spelling():
    texts = ["ΕΙΝΑΙ ΓΑΤΑ ΚΑΙ ΣΚΥΛΟΣ", "ΕΙΝΑΙ ΓΑΤΑ", "ΕΙΝΑΙ ΤΡΕΝΟ ΚΑΙ ΠΛΟΙΟ", "ΕΙΝΑΙ ΤΡΕΝΟ"]
    pipeline = ts.TextPipeline(language="el", stop_words=None)
    model = ts.TopicClassifier(pipeline=pipeline, random_state=0).fit(texts, [0, 0, 1, 1])
    assert topic_words(model) == {"γατα", "σκυλος", "τρενο", "πλοιο"}


def test_topics_keep_a_word_that_is_a_stop_word_of_a_second_language():
    english = ["The man was in the war, and he is at home", "It is the car that we had for a day"]
    german = ["Das ist nicht der Zug, und ich bin mit dem Auto auf der Reise"] * 8
    model = ts.TopicClassifier(random_state=0).fit(english * 50 + german, [0, 1] * 54)
    assert model.pipeline_.languages_ == ["en", "de"]
    assert topic_words(model) & {"man", "war", "the", "der"} == {"man", "war"}
