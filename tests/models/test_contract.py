"""The promises that every model keeps."""

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import topicsieve as ts
from planted import plant
from topicsieve.regularizers import Decorrelate, SmoothPhi, SparseTheta

MODELS = {
    "plsa": ts.ARTM(4),
    "artm": ts.ARTM(4, [SmoothPhi(), SparseTheta(), Decorrelate()]),
    "lda": ts.LDA(4),
    "gibbs": ts.LDA(4, inference="gibbs", max_iter=20),
    "disclda": ts.DiscLDA(),
    "classifier": ts.TopicClassifier(cv=2),
    "topic model": ts.TopicModel(4),
}
# For scikit-learn's checks, whose matrices have a few rows and columns.
SMALL_MODELS = [
    ts.ARTM(2, max_iter=5),
    ts.LDA(2, max_iter=5),
    ts.DiscLDA(max_iter=2),
    ts.TopicClassifier(cv=2),
    ts.TopicSVM(ts.LDA(2, max_iter=5)),
    ts.TopicModel(2),
]
# By class, the checks that cannot hold, each with its reason.
EXPECTED_FAILURES = {
    name: {"check_class_weight_classifiers": "it gives negative counts, in spite of the tag"}
    for name in ("DiscLDA", "TopicClassifier", "TopicSVM")
}

DATA = plant()
TEXTS, LABELS = DATA.texts, DATA.labels


@pytest.fixture(scope="module", params=MODELS)
def unfitted(request):
    return clone(MODELS[request.param]).set_params(random_state=0)


@pytest.fixture(scope="module")
def model(unfitted):
    return clone(unfitted).fit(TEXTS, LABELS)


@parametrize_with_checks(
    SMALL_MODELS, expected_failed_checks=lambda m: EXPECTED_FAILURES.get(type(m).__name__, {})
)
@pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_topics_and_documents_are_distributions(model):
    theta = model.transform(TEXTS)
    assert model.components_.shape == (theta.shape[1], len(model.vocabulary_))
    assert len(theta) == len(TEXTS)
    for table in (theta, model.components_):
        assert table.min() >= 0
        np.testing.assert_allclose(table.sum(axis=1), 1, rtol=1e-5)


def test_empty_and_unknown_documents_keep_their_rows_and_have_no_topic(model):
    texts = [TEXTS[0], "", None, "zebra quagga", TEXTS[1]]
    np.testing.assert_allclose(model.transform(texts).sum(axis=1), 1)
    assert (model.assign(texts) == -1).tolist() == [False, True, True, True, False]


def test_empty_documents_count_in_no_size(unfitted):
    model = clone(unfitted).fit([*TEXTS, "", "the"], [*LABELS, *LABELS[:2]])
    assert model.topics()["documents"].sum() == len(TEXTS)


def test_table_of_topics_is_built_from_transform(model):
    table, theta = model.topics(), model.transform(TEXTS)
    assert table["topic"].to_list() == list(range(theta.shape[1]))
    assert table["name"].n_unique() == len(table)
    np.testing.assert_allclose(table["share"], theta.mean(axis=0), atol=1e-6)
    np.testing.assert_array_equal(model.assign(TEXTS), theta.argmax(axis=1))
    sizes = np.bincount(theta.argmax(axis=1), minlength=len(table))
    np.testing.assert_array_equal(table["documents"], sizes)
    assert len(model.get_feature_names_out()) == len(table)


def test_same_seed_gives_same_bits_with_any_threads(unfitted):
    large = plant(2500, n_words=400, length=200, alpha=0.3)
    one, three = (
        clone(unfitted).set_params(n_jobs=n).fit(large.counts, large.labels) for n in (1, 3)
    )
    np.testing.assert_array_equal(one.components_, three.components_)
    np.testing.assert_array_equal(one.transform(large.counts), three.transform(large.counts))


def test_transform_does_not_depend_on_the_batch(model):
    together = model.transform(TEXTS)
    np.testing.assert_array_equal(model.transform(TEXTS[::-1])[::-1], together)
    np.testing.assert_array_equal(model.transform(TEXTS[7:8]), together[7:8])


def test_fit_transform_is_fit_then_transform(unfitted, model):
    theta = clone(unfitted).fit_transform(TEXTS, LABELS)
    np.testing.assert_array_equal(theta, model.transform(TEXTS))


@pytest.mark.parametrize("wrap", [pd.Series, pl.Series, np.array, tuple, ts.Corpus])
def test_any_container_of_texts_gives_the_same(model, wrap):
    np.testing.assert_array_equal(model.transform(wrap(TEXTS[:9])), model.transform(TEXTS[:9]))


def test_token_lists_are_taken_as_they_stand(unfitted):
    tokens = [[*text.split(), "The"] for text in TEXTS]
    model = clone(unfitted).fit(tokens, LABELS)
    assert set(model.vocabulary_) == {token for document in tokens for token in document}


def test_matrix_keeps_its_columns_dense_or_sparse(unfitted):
    dense = np.column_stack([np.zeros(len(TEXTS)), DATA.counts.toarray()])
    from_dense = clone(unfitted).fit(dense, LABELS)
    from_sparse = clone(unfitted).fit(type(DATA.counts)(dense), LABELS)
    assert from_dense.components_.shape[1] == dense.shape[1]
    np.testing.assert_array_equal(from_dense.components_, from_sparse.components_)


def test_reloaded_model_gives_the_same(model, tmp_path):
    model.save(tmp_path / "model.topicsieve")
    for copy in (ts.load(tmp_path / "model.topicsieve"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        np.testing.assert_array_equal(copy.transform(TEXTS), model.transform(TEXTS))
        assert copy.topics().equals(model.topics())
        assert copy.history_.equals(model.history_)
        if is_classifier(model):
            np.testing.assert_array_equal(copy.predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_saved_file_is_versioned_json_and_arrays(model, tmp_path):
    model.save(tmp_path / "model.topicsieve")
    with zipfile.ZipFile(tmp_path / "model.topicsieve") as archive:
        assert json.loads(archive.read("contents.json"))["format_version"] == 2
        assert b'"unsaved"' not in archive.read("contents.json")
        for name in set(archive.namelist()) - {"contents.json"}:
            assert np.load(archive.open(name), allow_pickle=False).dtype.kind in "biuf"


def test_second_fit_owes_nothing_to_the_first(unfitted, model):
    other = plant(80, n_words=50, seed=5)
    refitted = clone(unfitted).fit(other.texts, other.labels).fit(TEXTS, LABELS)
    np.testing.assert_array_equal(refitted.transform(TEXTS), model.transform(TEXTS))


@pytest.mark.parametrize(
    "bad", [[], ["", None], np.full((300, 3), -1.0), np.full((300, 3), np.nan), "one text"]
)
def test_failed_fit_says_why_and_leaves_the_model_whole(model, bad):
    before = model.transform(TEXTS[:5])
    with pytest.raises(ts.InputError):
        model.fit(bad, LABELS[: len(bad)])
    np.testing.assert_array_equal(model.transform(TEXTS[:5]), before)


def test_unfitted_model_says_so(unfitted, tmp_path):
    for call in (
        unfitted.topics,
        lambda: unfitted.transform(TEXTS),
        lambda: unfitted.save(tmp_path),
    ):
        with pytest.raises(NotFittedError):
            call()


def test_works_in_a_grid_search_on_raw_text(unfitted):
    steps = make_pipeline(clone(unfitted), LogisticRegression())
    search = GridSearchCV(steps, {"logisticregression__C": [10]}, cv=2).fit(TEXTS, LABELS)
    assert search.best_score_ > 0.85


def test_a_column_of_blank_cells_is_empty_documents(model):
    np.testing.assert_array_equal(model.assign(pd.Series([np.nan, np.nan])), [-1, -1])


@pytest.mark.parametrize("kind", [ts.ARTM, ts.LDA, ts.TopicModel])
def test_a_grid_search_needs_no_labels(kind):
    search = GridSearchCV(kind(random_state=0), {"n_topics": [1, 4]}, cv=2, error_score="raise")
    assert search.fit(TEXTS).best_params_ == {"n_topics": 4}
    assert np.exp(-search.score(TEXTS)) == pytest.approx(
        ts.scores.perplexity(search.best_estimator_, TEXTS)
    )


def test_perplexity_reads_a_topic_model_undamped():
    texts = ts.datasets.scipy_docstrings().texts[::5]
    model = ts.TopicModel(4, random_state=0).fit(texts)
    counts = model.pipeline_.transform(texts)
    score = ts.scores.perplexity(model, texts)
    assert score == pytest.approx(ts.scores.perplexity(model.inner_.topic_counts(), counts))
    assert score < ts.scores.perplexity(model.components_, counts)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_scikit_learn_may_be_set_to_give_frames(unfitted, model, library):
    with config_context(transform_output=library):
        shares = clone(unfitted).fit_transform(TEXTS, LABELS)
        similarity = ts.topic_similarity(model, model, TEXTS)
    assert list(shares.columns) == list(model.get_feature_names_out())
    np.testing.assert_array_equal(shares, model.transform(TEXTS))
    np.testing.assert_array_equal(similarity, ts.topic_similarity(model, model, TEXTS))


def test_an_option_or_a_setting_of_no_use_is_refused(unfitted):
    with pytest.raises(ts.InputError, match="takes no sample_weight"):
        clone(unfitted).fit(TEXTS, LABELS, sample_weight=np.ones(len(TEXTS)))
    with pytest.raises(ts.InputError, match="n_jobs"):
        clone(unfitted).set_params(n_jobs="2").fit(TEXTS, LABELS)
    with pytest.raises(ts.InputError, match="all but 0"):
        clone(unfitted).fit(DATA.counts * 1e-20, LABELS)


@pytest.mark.parametrize("model", [ts.ARTM(2), ts.LDA(2, inference="gibbs")])
def test_a_score_cannot_replace_the_perplexity_by_which_a_fit_stops(model):
    with pytest.raises(ts.InputError, match='own column "perplexity"'):
        model.set_params(scores={"perplexity": ts.scores.sparsity}).fit(TEXTS)


def test_a_classifier_is_scored_on_the_documents_that_have_a_label():
    model, gaps = ts.DiscLDA(random_state=0).fit(TEXTS, LABELS), [None, *LABELS[1:]]
    assert model.score(TEXTS, gaps) == np.mean(model.predict(TEXTS[1:]) == LABELS[1:])
    with pytest.raises(ts.InputError, match="same type"):
        model.score(TEXTS, range(len(TEXTS)))


def test_partial_fit_does_not_overlook_another_number_of_topics():
    with pytest.raises(ts.InputError, match="call fit"):
        ts.LDA(2).partial_fit(TEXTS).set_params(n_topics=3).partial_fit(TEXTS)
