import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from planted import plant
from topicsieve.classification.linear import balanced_costs, fit_bayes, fit_svm

DATA = plant(alpha=[0.2, 0.5, 1, 1], length=15)
CODES = DATA.theta.argmax(axis=1)


def test_svm_finds_the_optimum_that_liblinear_does():
    features, costs = normalize(DATA.counts), balanced_costs(CODES)
    ours = fit_svm(features, CODES, costs, np.random.default_rng(0), cost=0.7, tol=1e-5)
    theirs = LinearSVC(C=0.7, class_weight="balanced", intercept_scaling=0.3, dual=True, tol=1e-7)
    theirs.fit(features, CODES)
    np.testing.assert_allclose(ours(features), theirs.decision_function(features), atol=1e-3)
    np.testing.assert_allclose(ours(features.toarray()), ours(features), atol=1e-5)


@pytest.mark.parametrize(
    ("part", "peer"), [(0, MultinomialNB(alpha=0.02)), (1, ComplementNB(alpha=0.1))]
)
def test_naive_bayes_matches_scikit_learn_on_evened_classes(part, peer):
    features = sparse.csr_matrix(DATA.counts[:, DATA.counts.getnnz(axis=0) > 0])
    weights = balanced_costs(CODES)[CODES]  # All documents are equally long.
    expected = peer.fit(features, CODES, sample_weight=weights).feature_log_prob_.T
    found = fit_bayes(features, CODES)[part].weights
    np.testing.assert_allclose(found, expected - expected.mean(axis=1, keepdims=True), atol=1e-4)
