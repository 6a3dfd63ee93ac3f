"""Learning from corrected documents, and choosing the documents that are worth checking.

The corrections fit a multinomial logistic regression that has the model's own log shares as an
offset, and a ridge penalty that pulls it towards no change. So a document moves only as far as it
resembles corrected ones, and one correction cannot carry off a topic.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from topicsieve.arrays import Counts, Floats, Ints, unit_length, weighted_rows, with_values
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.codes import word_vectors
from topicsieve.curation.edits import Edit, EditInput, Topics, single_steps
from topicsieve.kernels.threads import one_blas_thread
from topicsieve.models.topic_model import TopicModel
from topicsieve.storage.checks import require_array
from topicsieve.tables.profiles import inverse_frequencies

# The prior variances of the weights of words, of inner topics (or, in a model without any, of its
# topics) and of meaning. Larger ones learn faster, and let stray corrections move more documents.
_BY_WORDS, _BY_INNER_TOPICS, _BY_TOPICS, _BY_MEANING = 4.0, 9.0, 1.5, 1.5
# At this many corrections the broad features, all but the words, have half their variance.
# A few corrections are mostly of the exceptions, and so should move only what reads like them.
_FEW = 40
# Added to every share before its logarithm is taken. It is how far the model's word is doubted.
_FLOOR = 0.01
_LEAST_SHARE = 0.02  # Smaller shares are no feature, which keeps the features sparse.
_ITERATIONS = 50
_CANDIDATES = 3000  # The sample from which documents are proposed. Time grows with its square.
_NOISE = 1.5  # The variance of one answer. Larger values ask more often about the same subject.
_LEAST_DOUBT = 0.4  # The weight of a document that the model is sure of; a tie adds 1.


@dataclass(eq=False)
class Teach(Edit):
    """Shift each document's shares towards the topics of the corrected documents that it is like.

    Attributes
    ----------
    idf : ndarray of shape (n_words,)
    columns : ndarray of shape (n_used,)
        The features that some corrected document has.
    weights : ndarray of shape (n_used, n_topics)
    """

    idf: Floats
    columns: Ints
    weights: Floats

    supersedes = True
    _schema = Edit._schema.extend("teach_edit", arguments=("idf", "columns", "weights"))

    def topics(self, before: Topics) -> Topics:
        return before

    def shares(self, theta: Floats, documents: EditInput) -> Floats:
        features = sparse.hstack(_features(documents, self.idf), "csr", np.float32)
        shifts = features[:, self.columns] @ self.weights
        total = np.float32(1 + _FLOOR * theta.shape[1])
        # The floor is taken off again, so that no shift means no change.
        shifted = np.maximum(total * softmax(np.log(theta + _FLOOR) + shifts, axis=1) - _FLOOR, 0)
        shifted[shifted < 1e-6] = 0
        shifted /= shifted.sum(axis=1, keepdims=True)
        return np.where(theta.any(axis=1, keepdims=True), shifted, theta)

    def _check_stored(self) -> None:
        require_array(self.idf, "corrections", np.float32, (None,), 0, 1e3)
        require_array(self.columns, "corrections", np.signedinteger, (None,), least=0)
        require_array(self.weights, "corrections", np.float32, (len(self.columns), None), -1e6, 1e6)


def learn(assignment: Assignment, topics: Mapping[int, int], note: str) -> Teach:
    """Return the edit that learns from the right topic of some rows, and from earlier corrections.

    A document that is given no topic (-1), or has none to shift, teaches nothing.
    """
    model, idf = assignment.model, inverse_frequencies(assignment.counts)
    earlier = {one.row: int(assignment.main[one.row]) for one in assignment.corrections}
    rows, right = np.array(sorted((earlier | dict(topics)).items())).T
    documents = EditInput.of(model.unedited, model.edits_, assignment.all_counts[rows])
    theta = documents.edited_shares([s for s in single_steps(model.edits_) if not s.supersedes])
    useful = (right >= 0) & theta.any(axis=1)
    features, scales = _scaled_features(documents, idf, len(rows) / (len(rows) + _FEW))
    features = features[useful]
    columns = np.unique(features.indices).astype(np.int64)
    weights = _fit(features[:, columns], np.log(theta[useful] + _FLOOR), right[useful])
    return Teach(note, idf, columns, weights * scales[columns, None])


def worth_checking(assignment: Assignment, n_documents: int) -> Ints:
    """Return the rows whose answers would teach most, the best first.

    Each in turn is the one that most lowers the variance of the shifts over the other documents,
    of which the doubtful count more. So it is typical of many, and unlike those already asked.
    """
    model = assignment.model
    checked = np.unique([one.row for one in assignment.corrections]).astype(np.int64)
    rng = np.random.default_rng(len(checked))
    unchecked = rng.permutation(np.setdiff1d(np.flatnonzero(assignment.main >= 0), checked))
    checked = rng.permutation(checked)[: _CANDIDATES // 3]
    rows = np.concatenate([checked, unchecked[: max(_CANDIDATES, n_documents)]])
    if not (n_documents := min(n_documents, len(unchecked))) or len(unchecked) == n_documents:
        return np.sort(unchecked[:n_documents])
    theta = assignment.theta[rows]
    documents = EditInput.of(model.unedited, model.edits_, assignment.all_counts[rows])
    features, _ = _scaled_features(documents, inverse_frequencies(assignment.counts), 1)
    second, first = np.sort(np.pad(theta, ((0, 0), (1, 0))), axis=1)[:, -2:].T
    with one_blas_thread():
        order = _by_variance_reduction(
            _gram(features), _LEAST_DOUBT + 1 - (first - second), len(checked), n_documents
        )
    return rows[order]


def _features(documents: EditInput, idf: Floats) -> list[Counts]:
    """Describe documents by their words, their inner topics and, if a teacher gave it, meaning.

    Each block's rows have unit length. All are sparse: a dense product would depend on the batch.
    """
    inner, content = documents.inner_shares, documents.content
    roots = sparse.csr_matrix(np.where(inner > _LEAST_SHARE, inner, 0)).sqrt()
    blocks = [weighted_rows(content, idf), unit_length(roots)]
    if (vectors := word_vectors(documents.base)) is not None:
        logs = with_values(content, np.log1p(content.data))
        blocks.append(unit_length(sparse.csr_matrix(logs @ vectors)))
    return blocks


def _scaled_features(documents: EditInput, idf: Floats, breadth: float) -> tuple[Counts, Floats]:
    """Return the features times their prior deviations, and those. ``breadth`` is at most 1."""
    blocks = _features(documents, idf)
    by_groups = _BY_INNER_TOPICS if isinstance(documents.base, TopicModel) else _BY_TOPICS
    variances = [_BY_WORDS, breadth * by_groups, breadth * _BY_MEANING][: len(blocks)]
    scales = np.repeat(np.sqrt(variances), [block.shape[1] for block in blocks]).astype(np.float32)
    features = sparse.hstack(blocks, "csr", np.float32)
    return with_values(features, features.data * scales[features.indices]), scales


def _fit(features: Counts, offsets: Floats, right: Ints) -> Floats:
    """Return the weights, features x topics, at the mode of the posterior."""
    shape, truth = (features.shape[1], offsets.shape[1]), np.eye(offsets.shape[1])[right]

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(offsets + features @ flat.reshape(shape), axis=1)
        gradient = (features.T @ (np.exp(logs) - truth)).ravel() + flat
        return float(flat @ flat / 2 - (truth * logs).sum()), gradient

    weights = np.zeros(shape).ravel()
    if len(right):
        with one_blas_thread():
            options = {"maxiter": _ITERATIONS}
            weights = minimize(loss, weights, jac=True, method="L-BFGS-B", options=options).x
    return weights.reshape(shape).astype(np.float32)


def _gram(features: Counts) -> Floats:
    """Return the rows' inner products. Columns that most rows have are far faster when dense."""
    is_dense = features.getnnz(axis=0) > features.shape[0] // 20
    dense, rest = features[:, is_dense].toarray(), features[:, ~is_dense]
    return dense @ dense.T + (rest @ rest.T).toarray()


def _by_variance_reduction(kernel: Floats, weights: Floats, n_known: int, n_wanted: int) -> Ints:
    """Choose points of a Gaussian process greedily. The first ``n_known`` are observed already.

    The posterior covariance is ``kernel - factors.T @ factors``. A point's worth is the weighted
    sum of its squared covariances with the others, over its own variance plus noise.
    """
    factors = np.zeros((n_known + n_wanted, len(kernel)), kernel.dtype)
    variance, reach = kernel.diagonal().copy(), np.einsum("ij,ij,j->i", kernel, kernel, weights)
    chosen: list[int] = []
    for step in range(len(factors)):
        worth = (reach - weights * variance**2) / (variance + _NOISE)
        worth[chosen] = -np.inf
        chosen.append(point := step if step < n_known else int(worth.argmax()))
        before = factors[:step]
        factor = (kernel[point] - before[:, point] @ before) / np.sqrt(variance[point] + _NOISE)
        weighted = factor * weights
        covariances = kernel @ weighted - (before @ weighted) @ before
        reach += factor * (factor * (factor @ weighted) - 2 * covariances)
        variance -= factor**2
        factors[step] = factor
    return np.array(chosen[n_known:], np.int64)
