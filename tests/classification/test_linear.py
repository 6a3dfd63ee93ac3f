import numpy as np
import pytest
from scipy import sparse
from scipy.stats import entropy
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from planted import plant
from topicsieve.classification.linear import (
    balanced_weights,
    fit_discriminant,
    fit_label_svms,
    fit_naive_bayes,
    fit_svm,
    log_count_ratios,
)
from topicsieve.classification.terms import term_statistics

DATA = plant(alpha=[0.2, 0.5, 1, 1], length=15)
CODES = DATA.theta.argmax(axis=1)


def test_svm_finds_the_optimum_that_liblinear_does():
    features, costs = normalize(DATA.counts), balanced_weights(CODES)
    ours = fit_svm(features, CODES, costs, np.random.default_rng(0), C=0.7, tol=1e-5)
    theirs = LinearSVC(C=0.7, class_weight="balanced", intercept_scaling=0.3, dual=True, tol=1e-7)
    theirs.fit(features, CODES)
    np.testing.assert_allclose(
        ours.decision_function(features), theirs.decision_function(features), atol=1e-3
    )
    np.testing.assert_allclose(
        ours.decision_function(features.toarray()), ours.decision_function(features), atol=1e-5
    )


@pytest.mark.parametrize(
    ("part", "peer"), [(0, MultinomialNB(alpha=0.02)), (1, ComplementNB(alpha=0.1))]
)
def test_naive_bayes_matches_scikit_learn_on_evened_classes(part, peer):
    features = sparse.csr_matrix(DATA.counts[:, DATA.counts.getnnz(axis=0) > 0])
    weights = balanced_weights(CODES)[CODES]  # All documents are equally long.
    expected = peer.fit(features, CODES, sample_weight=weights).feature_log_prob_.T
    found = fit_naive_bayes(features, CODES)[part].weights
    assert np.ptp(found - expected) < 1e-4


@pytest.mark.parametrize("n_classes", [2, 19])
def test_use_of_features_matches_numpy(n_classes):
    codes = np.random.default_rng(0).integers(n_classes, size=len(CODES))
    holders = np.eye(n_classes)[codes].T @ (DATA.counts.toarray() > 0)
    evenness = entropy(holders * balanced_weights(codes)[:, None] + 0.1, base=n_classes)
    np.testing.assert_allclose(
        term_statistics(DATA.counts, codes), [holders.sum(axis=0), evenness], rtol=1e-5
    )


def test_documents_with_the_code_minus_one_change_no_fit():
    def fits(features, codes):
        rng, costs = np.random.default_rng(0), balanced_weights(codes)
        svm = fit_svm(features, codes, costs, rng, C=0.7, tol=0.1)
        return [
            term_statistics(features, codes),
            *(p.weights for p in (svm, *fit_naive_bayes(features, codes))),
        ]

    features, kept = normalize(DATA.counts), np.arange(len(CODES)) % 3 > 0
    np.testing.assert_equal(
        fits(features, np.where(kept, CODES, -1)), fits(features[kept], CODES[kept])
    )


def test_svms_of_many_classes_are_each_at_their_optimum():
    features, codes = normalize(DATA.counts), np.arange(len(CODES)) % 5 * 4 + CODES
    ours = fit_svm(features, codes, np.ones(20), np.random.default_rng(0), C=0.7, tol=1e-5)
    theirs = LinearSVC(C=0.7, intercept_scaling=0.3, dual=True, tol=1e-7).fit(features, codes)
    np.testing.assert_allclose(
        ours.decision_function(features), theirs.decision_function(features), atol=1e-3
    )


def test_each_labels_svm_is_liblinears_on_that_labels_scaled_features():
    features, indicators = normalize(DATA.counts), DATA.theta > 0.3
    factors = np.random.default_rng(0).normal(size=(features.shape[1], 4))
    rng = np.random.default_rng(0)
    ours = fit_label_svms(features, indicators, rng, C=0.7, factors=factors, tol=1e-5, max_iter=999)
    for label, scores in enumerate(ours.decision_function(features).T):
        scaled = features.toarray() * factors[:, label]
        theirs = LinearSVC(C=0.7, intercept_scaling=0.3, dual=True, tol=1e-7, max_iter=9999)
        theirs.fit(scaled, indicators[:, label])
        np.testing.assert_allclose(scores, theirs.decision_function(scaled), atol=1e-3)


def test_log_count_ratios_match_a_worked_case():
    present = sparse.csr_matrix(np.array([[1, 1], [1, 0], [0, 1], [0, 1]], np.float32))
    ratios = log_count_ratios(present, np.array([[True], [True], [False], [False]]))
    np.testing.assert_allclose(np.exp(ratios.ravel()), [2.25 / 0.5, 1.25 / 2.5], rtol=1e-6)


def test_the_discriminant_ignores_a_direction_in_which_each_class_varies():
    rng, codes = np.random.default_rng(0), np.arange(4000) % 2
    vectors = rng.normal(0, 0.1, (4000, 20))
    vectors[:, :2] += codes[:, None] + rng.normal(0, 1, (4000, 1)) * [1, 0]
    model = fit_discriminant(vectors, codes)
    assert (model.decision_function(vectors).argmax(axis=1) == codes).mean() > 0.999
