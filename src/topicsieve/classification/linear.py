"""Classifiers that score each class by a weighted sum of the features."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicsieve.arrays import Floats, Ints, sparse_rows
from topicsieve.kernels.simd import padded_zeros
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
    if isinstance(features, np.ndarray):  # SciPy would search it for zeros.
        width = features.shape[1]
        columns = np.tile(np.arange(width, dtype=np.int32), n_documents)
        features = sparse_rows(features.ravel(), columns, width * np.arange(n_documents + 1), width)
    constant = sparse.csr_matrix(np.full((n_documents, 1), _BIAS_FEATURE, np.float32))
    rows = sparse.hstack([features, constant], format="csr", dtype=np.float32)
    weights, duals = padded_zeros(rows.shape[1], n_classes), padded_zeros(n_documents, n_classes)
    problem = codes, cost * class_costs, float(cost)
    for _ in range(_MOST_EPOCHS):
        order, (step, worst) = rng.permutation(n_documents), padded_zeros(2, n_classes)
        svm_epoch(
            rows.indptr, rows.indices, rows.data, order, *problem, duals, weights, step, worst
        )
        if worst[:n_classes].max() < tol:
            break
    return Linear(weights[:-1, :n_classes].copy(), weights[-1, :n_classes] * _BIAS_FEATURE)


def balanced_costs(codes: Ints) -> Floats:
    """Return the costs with which every class weighs the same in all."""
    sizes = np.bincount(codes)
    return sizes.mean() / sizes


def fit_bayes(features: sparse.csr_matrix, codes: Ints) -> tuple[Linear, Linear]:
    """Fit multinomial and complement naive Bayes, as if all classes had equally much text."""
    totals = class_totals(features, codes)
    masses = np.einsum("tc->c", totals, dtype=np.float64)  # On short rows, sum is far slower.
    totals *= (masses.mean() / np.maximum(masses, 1e-30)).astype(np.float32)
    overall = np.einsum("tc->t", totals)[:, None]
    n_seen, no_bias = max(int(np.count_nonzero(overall)), 1), np.zeros(len(masses), np.float32)

    def logs(table: Floats, smoothing: float) -> Floats:
        """Turn a table into centred logarithms of its columns' shares, in place."""
        sums = np.einsum("tc->c", table, dtype=np.float64) + smoothing * n_seen
        table += np.float32(smoothing)
        table /= sums.astype(np.float32)
        np.log(table, out=table)
        table -= np.einsum("tc->t", table)[:, None] / len(sums)
        return table

    others = logs(overall - totals, _COMPLEMENT_SMOOTHING)
    return Linear(logs(totals, _OWN_SMOOTHING), no_bias), Linear(-others, no_bias)


def class_totals(features: sparse.csr_matrix, codes: Ints) -> Floats:
    """Return features x classes: the sum of each class's rows."""
    classes = np.repeat(codes.astype(np.int32), np.diff(features.indptr))
    shape = features.shape[1], codes.max() + 1
    return sparse.coo_matrix((features.data, (features.indices, classes)), shape).toarray()
