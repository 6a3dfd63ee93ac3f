"""Linear classifiers: an SVM and two kinds of naive Bayes.

``codes`` are the documents' class numbers. A document whose code is -1 is left out of a fit, which
spares each fold a copy of the features.
"""

from dataclasses import dataclass

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, membership, row_sums, scale_rows, sparse_rows
from topicsieve.kernels.simd import padded_zeros
from topicsieve.kernels.svm import BIAS_FEATURE, svm_epoch
from topicsieve.storage.checks import require_array
from topicsieve.storage.schema import Schema, Storable

# Naive Bayes's additive smoothing, in weighted counts. More of it trusts a rare term less.
_MULTINOMIAL_ALPHA, _COMPLEMENT_ALPHA = 0.02, 0.1


@dataclass(frozen=True)
class LinearModel(Storable):
    """Float32 ``weights`` of shape (n_features, n_classes), and a ``bias`` for each class."""

    _schema = Schema("linear_model", arguments=("weights", "bias"))

    weights: Floats
    bias: Floats

    def decision_function(self, features: Counts | Floats) -> Floats:
        """Return the scores, of shape (n_documents, n_classes)."""
        # Unlike BLAS, the sparse product gives a row the same bits in any batch.
        return _as_sparse(features) @ self.weights + self.bias

    def _check_stored(self) -> None:
        require_array(self.bias, "biases", np.float32, (None,))
        require_array(self.weights, "weights", np.float32, (None, len(self.bias)))


def fit_svm(
    features: Counts | Floats,
    codes: Ints,
    class_weights: Floats,
    rng: np.random.Generator,
    *,
    C: float,
    tol: float = 0.1,
    max_iter: int = 200,
) -> LinearModel:
    """Fit one-against-the-rest SVMs with the squared hinge loss, as ``LinearSVC`` does.

    It is here because it trains all the classes in one sweep of the documents, which is several
    times as fast, and because liblinear's random state is shared by all threads.
    """
    table, n_classes = _as_sparse(features), len(class_weights)
    labelled = np.flatnonzero(codes >= 0)
    weights = padded_zeros(table.shape[1] + 1, n_classes)
    duals = padded_zeros(len(codes), n_classes)
    rows, costs = (table.indptr, table.indices, table.data), C * class_weights
    for _ in range(max_iter):
        work = padded_zeros(2, n_classes)
        svm_epoch(rows, rng.permutation(labelled), codes, costs, float(C), duals, weights, work)
        if work[1, :n_classes].max() < tol:
            break
    return LinearModel(weights[:-1, :n_classes].copy(), weights[-1, :n_classes] * BIAS_FEATURE)


def balanced_weights(codes: Ints) -> Floats:
    """Return the class weights with which every class weighs the same in all."""
    sizes = np.bincount(codes[codes >= 0])
    return sizes.mean() / sizes


def fit_naive_bayes(features: Counts, codes: Ints) -> tuple[LinearModel, LinearModel]:
    """Fit multinomial and complement naive Bayes, as if all classes had equally much text.

    The classes' probabilities then have the same denominator, which is left out of the weights.
    scikit-learn's estimators give the same scores, but take the logarithm of every empty cell.
    """
    totals = membership(codes) @ features
    sizes = row_sums(totals)
    totals = scale_rows(totals, sizes.mean() / np.maximum(sizes, 1e-20)).tocsc().tocoo()
    overall = np.bincount(totals.col, totals.data, features.shape[1]).astype(np.float32)
    in_other_classes = np.maximum(overall[totals.col] - totals.data, 0)

    multinomial, complement = np.zeros((2, *totals.shape[::-1]), np.float32)
    cells = totals.col.astype(np.intp) * len(sizes) + totals.row  # In the order of memory.
    multinomial.put(cells, np.log1p(totals.data / _MULTINOMIAL_ALPHA))
    complement[:] = -np.log1p(overall / _COMPLEMENT_ALPHA)[:, None]
    complement.put(cells, -np.log1p(in_other_classes / _COMPLEMENT_ALPHA))
    bias = np.zeros(len(sizes), np.float32)
    return LinearModel(multinomial, bias), LinearModel(complement, bias)


def _as_sparse(features: Counts | Floats) -> Counts:
    if isinstance(features, np.ndarray):
        n_rows, width = features.shape
        columns = np.tile(np.arange(width, dtype=np.int32), n_rows)
        values = features.astype(np.float32, copy=False).ravel()
        return sparse_rows(values, columns, np.arange(n_rows + 1) * width, width)
    return features.astype(np.float32, copy=False)
