import numpy as np
import pytest
from sklearn.base import clone

import synonyms
import topicsieve as ts

TEXTS, THEMES = synonyms.draw(15, 5, seed=0)
NEW_TEXTS, NEW_THEMES = synonyms.draw(100, 5, seed=1)


@pytest.fixture(params=["em", "gibbs", "disclda"])
def model(request):
    links = synonyms.correlations()
    if request.param == "disclda":
        return ts.DiscLDA(correlations=links, random_state=0)
    return ts.LDA(3, inference=request.param, correlations=links, random_state=0)


@pytest.mark.parametrize("inference", ["em", "gibbs"])
@pytest.mark.parametrize("features", ["theta", "projection"])
def test_reglda_features_beat_lda_features(inference, features):
    def accuracy(links):
        lda = ts.LDA(3, inference=inference, correlations=links, unknown_words="ignore")
        svm = ts.TopicSVM(lda, features=features, random_state=0)
        return svm.fit(TEXTS, THEMES).score(NEW_TEXTS, NEW_THEMES)

    assert accuracy(synonyms.correlations()) > accuracy(None) + 0.15


def test_v_of_zero_is_the_plain_model_and_more_moves_the_topics(model):
    def topics(**settings):
        return clone(model).set_params(**settings).fit(TEXTS, THEMES).components_

    np.testing.assert_array_equal(topics(v=0), topics(correlations=None))
    assert np.abs(topics(v=0.5) - topics(v=0.001)).sum(axis=1).mean() > 0.05


def test_v_is_a_share_of_the_tokens_unless_absolute():
    def added(**settings):
        model = ts.LDA(3, correlations=synonyms.correlations(), v=0.3, **settings).fit(TEXTS)
        return model.history_["effect:correlations"][-1]

    assert added() == pytest.approx(0.6)
    assert added(absolute_v=True) == pytest.approx(3 * 0.6 / 225)


def test_word_that_only_the_correlations_know_gets_its_theme(model):
    model.fit(TEXTS, THEMES)
    unseen = [word for word in synonyms.words()["food"] if word not in model.vocabulary_]
    centres = [model.transform(TEXTS)[name == THEMES].mean(axis=0) for name in synonyms.THEMES]
    nearest = (model.transform(unseen) @ np.transpose(centres)).argmax(axis=1)
    assert (nearest == synonyms.THEMES.index("food")).mean() > 0.9
    assert set(model.set_params(unknown_words="ignore").assign(unseen)) == {-1}


def test_pruned_words_lend_in_fit_transform_too(model):
    model.set_params(pipeline=ts.TextPipeline(min_df=2))
    np.testing.assert_array_equal(model.fit_transform(TEXTS, THEMES), model.transform(TEXTS))


def test_repeated_unknown_word_tips_a_document_towards_its_sentences(model):
    model.set_params(unknown_words="sentences").fit(TEXTS, THEMES)
    cars, food = TEXTS[0].split(), TEXTS[1].split()
    raised = model.transform([f"{' '.join(cars)}. Zebra {' '.join(food)} zebra."])
    np.testing.assert_allclose(raised, model.transform([[*cars, *food, *set(food)]]))


def test_saved_model_keeps_its_correlations(model, tmp_path):
    model.fit(TEXTS, THEMES).save(tmp_path / "model")
    copy = ts.load(tmp_path / "model")
    np.testing.assert_array_equal(copy.transform(NEW_TEXTS), model.transform(NEW_TEXTS))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"v": -1}, "v must be"),
        ({"unknown_words": "guess"}, 'must be "ignore", '),
        ({"unknown_words": "neighbours", "correlations": None}, "needs correlations"),
        ({"correlations": "links.topicsieve"}, "must be a WordCorrelations"),
    ],
)
def test_bad_settings_are_explained(model, settings, message):
    with pytest.raises(ts.InputError, match=message):
        model.set_params(**settings).fit(TEXTS, THEMES)


def test_foreign_correlations_and_counts_without_sentences_are_refused(model):
    with pytest.raises(ts.InputError, match="share no word"):
        model.fit(["red apple", "fast car", "red car"], [0, 1, 1])
    with pytest.raises(ts.InputError, match="no sentences"):
        model.set_params(unknown_words="sentences").fit(np.eye(3), [0, 1, 1])


def test_matrix_without_words_is_named_as_the_cause(model):
    with pytest.raises(ts.InputError, match="this matrix has no vocabulary"):
        ts.LDA(2, correlations=model.correlations).fit(np.ones((5, 4)))
