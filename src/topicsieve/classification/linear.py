"""Classifiers that score each class by a weighted sum of the features."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.svm import add_scores, svm_epoch
from topicsieve.storage.checks import require_array
from topicsieve.storage.records import Storable

# The constant feature that carries the bias. A larger one frees the bias but slows the solver.
_BIAS_FEATURE = 0.3
_MOST_EPOCHS = 200
# Naive Bayes's smoothing, in weighted counts, for a class and for all the others together.
_OWN_SMOOTHING = 0.02
_COMPLEMENT_SMOOTHING = 0.1


@dataclass(frozen=True)
class Linear(Storable):
    """Weights, features x classes, and a bias for each class."""

    weights: Floats
    bias: Floats

    def __call__(self, features: sparse.csr_matrix | Floats) -> Floats:
        if isinstance(features, np.ndarray):  # Unlike BLAS, this sums alike in any batch.
            scores = np.tile(self.bias, (len(features), 1))
            add_scores(np.ascontiguousarray(features, np.float32), self.weights, scores)
            return scores
        return features @ self.weights + self.bias

    def _check_stored(self) -> None:
        require_array(self.bias, "biases", np.float32, (None,))
        require_array(self.weights, "weights", np.float32, (None, len(self.bias)))


def fit_svm(
    features: sparse.csr_matrix | Floats,
    codes: Ints,
    class_costs: Floats,
    rng: np.random.Generator,
    *,
    cost: float,
    tol: float = 0.1,
) -> Linear:
    """Fit each class against the rest. Missing a document costs ``cost`` times its class's own."""
    n_documents, n_classes = len(codes), len(class_costs)
    constant = sparse.csr_matrix(np.full((n_documents, 1), _BIAS_FEATURE, np.float32))
    rows = sparse.hstack([sparse.csr_matrix(features, dtype=np.float32), constant], format="csr")
    # Whole vectors of classes take less time than a remainder does.
    own_cost = cost * np.append(class_costs, np.ones(-n_classes % 8))
    weights = np.zeros((rows.shape[1], len(own_cost)), np.float32)
    duals = np.zeros((n_documents, len(own_cost)), np.float32)
    cells, step = (rows.indptr, rows.indices, rows.data), np.empty(len(own_cost), np.float32)
    for _ in range(_MOST_EPOCHS):
        order = rng.permutation(n_documents)
        if svm_epoch(*cells, order, codes, own_cost, float(cost), duals, weights, step) < tol:
            break
    return Linear(weights[:-1, :n_classes].copy(), weights[-1, :n_classes] * _BIAS_FEATURE)


def balanced_costs(codes: Ints) -> Floats:
    """Return the costs with which every class weighs the same in all."""
    sizes = np.bincount(codes)
    return sizes.mean() / sizes


def fit_bayes(features: sparse.csr_matrix, codes: Ints) -> tuple[Linear, Linear]:
    """Fit multinomial and complement naive Bayes, as if all classes had equally much text."""
    totals = class_totals(features, codes)
    masses = totals.sum(axis=0, dtype=np.float64)
    totals *= (masses.mean() / np.maximum(masses, 1e-30)).astype(np.float32)
    overall = totals.sum(axis=1, keepdims=True)
    n_seen, no_bias = max(int(np.count_nonzero(overall)), 1), np.zeros(len(masses), np.float32)

    def logs(table: Floats, smoothing: float) -> Floats:
        sums = table.sum(axis=0, dtype=np.float64) + smoothing * n_seen
        table = np.log((table + np.float32(smoothing)) / sums.astype(np.float32))
        return table - table.mean(axis=1, keepdims=True)

    own, others = logs(totals, _OWN_SMOOTHING), logs(overall - totals, _COMPLEMENT_SMOOTHING)
    return Linear(own, no_bias), Linear(-others, no_bias)


def class_totals(features: sparse.csr_matrix, codes: Ints) -> Floats:
    """Return features x classes: the sum of each class's rows."""
    members = sparse.csr_matrix((np.ones(len(codes), np.float32), (codes, np.arange(len(codes)))))
    return (members @ features).T.toarray(order="C")
