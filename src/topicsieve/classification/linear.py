"""Linear classifiers: SVMs, two kinds of naive Bayes, and linear discriminant analysis.

``codes`` are the documents' class numbers. A document whose code is -1 is left out of a fit, which
spares each fold a copy of the features. ``indicators`` are documents x labels, for several labels
a document.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    Ints,
    document_frequencies,
    membership,
    one_hot,
    row_sums,
    scale_rows,
    sparse_rows,
)
from topicsieve.kernels.simd import padded_zeros
from topicsieve.kernels.svm import BIAS_FEATURE, svm_epoch
from topicsieve.storage.checks import require_array
from topicsieve.storage.schema import Schema, Storable

# Naive Bayes's additive smoothing, in weighted counts. More of it trusts a rare term less.
_MULTINOMIAL_ALPHA, _COMPLEMENT_ALPHA = 0.02, 0.1
# The same for the log-count ratios, in documents.
_RATIO_ALPHA = 0.5
# A covariance gets its mean variance added to the diagonal once, and once more for each time that
# its documents go into this number. More of that approaches the nearest centroid.
_SHRINKAGE_DOCUMENTS = 1000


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
    labels, rows = one_hot(codes, len(class_weights)), np.flatnonzero(codes >= 0)
    return _fit_svms(features, labels, rows, class_weights, None, rng, C, tol, max_iter)


def fit_label_svms(
    features: Counts | Floats,
    indicators: Bools,
    rng: np.random.Generator,
    *,
    C: float,
    factors: Floats | None = None,
    tol: float = 0.1,
    max_iter: int = 200,
) -> LinearModel:
    """Fit an SVM for each label, against the documents that lack it.

    With ``factors``, features x labels, each SVM sees the features times its own column. The
    weights that are returned apply to the features as they were given.
    """
    labels, (n_documents, n_labels) = sparse.csr_matrix(indicators), indicators.shape
    rows, weights = np.arange(n_documents), np.ones(n_labels)
    return _fit_svms(features, labels, rows, weights, factors, rng, C, tol, max_iter)


def _fit_svms(
    features: Counts | Floats,
    labels: Counts,
    rows: Ints,
    class_weights: Floats,
    factors: Floats | None,
    rng: np.random.Generator,
    C: float,
    tol: float,
    max_iter: int,
) -> LinearModel:
    table, n_classes = _as_sparse(features), len(class_weights)
    weights = padded_zeros(table.shape[1] + 1, n_classes)
    duals = padded_zeros(table.shape[0], n_classes)
    gains = padded_zeros(0 if factors is None else len(factors), n_classes)
    if factors is not None:
        np.square(factors, out=gains[:, :n_classes])
    cells, targets = (table.indptr, table.indices, table.data), (labels.indptr, labels.indices)
    for _ in range(max_iter):
        order, work = rng.permutation(rows), padded_zeros(5, n_classes)
        svm_epoch(cells, order, targets, C * class_weights, float(C), gains, duals, weights, work)
        if work[1, :n_classes].max() < tol:
            break
    return LinearModel(weights[:-1, :n_classes].copy(), weights[-1, :n_classes] * BIAS_FEATURE)


def log_count_ratios(present: Counts, indicators: Bools) -> Floats:
    """Return terms x labels: the log of a term's rate with a label over its rate without.

    ``present`` is binary. An SVM on terms that are scaled by these is the NBSVM of Wang and
    Manning (2012). It finds the few words that decide a label, whatever else a text says.
    """
    n_documents, sizes = len(indicators), indicators.sum(axis=0, dtype=np.float32)
    inside = (present.T @ sparse.csr_matrix(indicators, dtype=np.float32)).toarray()
    outside = document_frequencies(present).astype(np.float32)[:, None] - inside
    # Smoothing in step with a label's size keeps a rare term from seeming typical of a rare label.
    smoothing = _RATIO_ALPHA * np.maximum(sizes, 1) / n_documents
    with_label = (inside + smoothing) / (sizes + _RATIO_ALPHA)
    return np.log(with_label * (n_documents - sizes + _RATIO_ALPHA) / (outside + _RATIO_ALPHA))


def fit_discriminant(vectors: Floats, codes: Ints) -> LinearModel:
    """Fit linear discriminant analysis with a shrunk covariance and equal priors.

    scikit-learn's estimator would compute a covariance for each class, and then their mean.
    """
    vectors, codes = vectors[codes >= 0], codes[codes >= 0]
    means = membership(codes) @ vectors / np.bincount(codes)[:, None]
    weights = np.linalg.solve(_shrunk_covariance(vectors - means[codes]), means.T)
    return _in_float32(weights, -np.einsum("fc,cf->c", weights, means) / 2)


def fit_names(vectors: Floats, names: Floats) -> LinearModel:
    """Return a model that projects a document on each class's row of ``names``.

    Both are first whitened by the centred ``vectors``, so that what all documents vary in counts
    for less.
    """
    weights = np.linalg.solve(_shrunk_covariance(vectors), names.T)
    lengths = np.sqrt(np.einsum("fc,cf->c", weights, names))
    return _in_float32(weights / np.maximum(lengths, 1e-6), np.zeros(len(names)))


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


def _shrunk_covariance(centred: Floats) -> Floats:
    n_documents, width = centred.shape
    covariance = (centred.T @ centred / n_documents).astype(float)
    # The floor is for classes of one document each, which have no variance.
    variance = max(covariance.trace(), 0.01) / width
    return covariance + variance * (1 + _SHRINKAGE_DOCUMENTS / n_documents) * np.eye(width)


def _in_float32(weights: Floats, bias: Floats) -> LinearModel:
    return LinearModel(np.array(weights, np.float32, order="C"), bias.astype(np.float32))


def _as_sparse(features: Counts | Floats) -> Counts:
    if isinstance(features, np.ndarray):
        n_rows, width = features.shape
        columns = np.tile(np.arange(width, dtype=np.int32), n_rows)
        values = features.astype(np.float32, copy=False).ravel()
        return sparse_rows(values, columns, np.arange(n_rows + 1) * width, width)
    return features.astype(np.float32, copy=False)
