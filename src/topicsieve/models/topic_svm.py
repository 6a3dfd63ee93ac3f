"""Classifying in topic space."""

from copy import copy
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from topicsieve.arguments import check_settings, non_negative
from topicsieve.arrays import Array, Floats
from topicsieve.classification.labels import (
    ClassWeight,
    accuracy,
    class_log_weights,
    read_classes,
    require_classes,
)
from topicsieve.classification.linear import fit_svm
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.engine.inference import as_shares
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.disclda import DiscLDA
from topicsieve.models.lda import LDA
from topicsieve.models.settings import make_rng
from topicsieve.storage import archive
from topicsieve.storage.checks import require
from topicsieve.storage.schema import Schema, Storable


class TopicSVM(ClassifierMixin, Storable, BaseEstimator):
    """A linear SVM on the square roots of each document's topic shares.

    The shares are all that it sees, so it measures a topic model. `TopicClassifier` labels
    documents better.

    Parameters
    ----------
    model : topic model, optional
        It is cloned and fitted, to the unlabelled documents too. The default is ``LDA()``.
    features : {"theta", "projection"}, default "theta"
        The model's ``transform``, or the word counts times ``components_``, scaled to sum to 1.
        A `DiscLDA` gives its training documents' theta by ``cross_fit_transform``.
    C : float, default 1.0
        The cost of a mistake, as in scikit-learn's ``LinearSVC``.
    class_weight : "balanced" or dict, optional
        A factor on ``C`` for the documents of each class, by label.
    random_state : int, numpy Generator or RandomState, optional
        It also serves a ``model`` that has none of its own.

    Attributes
    ----------
    model_ : topic model
        The fitted clone of ``model``.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_features_in_ : int
        The number of columns of the topic model's counts.
    """

    _schema = Schema(
        "topic_svm",
        arguments=("model", "features", "C", "class_weight", "random_state"),
        state=("model", "classes", "svm"),
    )
    _takes_settings = True

    def __init__(
        self,
        model: TopicEstimator | None = None,
        *,
        features: Literal["theta", "projection"] = "theta",
        C: float = 1.0,
        class_weight: ClassWeight = None,
        random_state: Any = None,
    ) -> None:
        self.model = model
        self.features = features
        self.C = C
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the topic model, and then the SVM.

        Parameters
        ----------
        X : texts, token lists, matrix of shape (n_documents, n_words), Corpus or Path
        y : array-like of shape (n_documents,)
            Text or whole numbers. None, NaN, blank text and placeholders such as "N/A" mean no
            label.

        Returns
        -------
        self
        """
        check_settings(self)
        if not non_negative("C", self.C):
            raise InputError("C must be above zero.")
        corpus = as_corpus(X)
        classes, codes = read_classes(y, len(corpus))
        rows = np.flatnonzero(codes >= 0)
        class_weights = np.exp(
            class_log_weights(self.class_weight, classes, np.bincount(codes[rows]))
        )
        model = LDA() if self.model is None else clone(self.model)
        if model.random_state is None:
            model.set_params(random_state=self.random_state)
        if self.features == "projection":
            shares = _project(model.fit(corpus, y), corpus)
        elif isinstance(model, DiscLDA):
            shares = model.cross_fit_transform(corpus, y)
        else:
            shares = np.asarray(model.fit_transform(corpus, y))
        features, rng = np.sqrt(shares[rows]), make_rng(self.random_state)
        self.svm_ = fit_svm(features, codes[rows], class_weights, rng, C=self.C, tol=0.01)
        self.model_, self.classes_ = model, classes
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return each document's score for each class.

        Returns
        -------
        ndarray of shape (n_documents, n_classes), or (n_documents,) for two classes
            For two classes, a score above zero favours the second.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        """Return each document's label, in an array of shape (n_documents,)."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy on the documents that have a label, as `TopicClassifier` does."""
        return accuracy(self.predict(X), y, self.classes_, sample_weight)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its text pipeline to one file, which `topicsieve.load` opens."""
        check_is_fitted(self)
        archive.save(self, path, hash_words=True)

    @property
    def n_features_in_(self) -> int:
        return self.model_.n_features_in_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "svm_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True  # Its test's blobs differ in length, not in words.
        return tags

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        if self.features == "theta":
            return self.svm_.decision_function(np.sqrt(np.asarray(self.model_.transform(X))))
        return self.svm_.decision_function(np.sqrt(_project(self.model_, as_corpus(X))))

    def _for_file(self) -> Self:
        stored, settings = copy(self), getattr(self.model, "pipeline", None)
        if self.model and isinstance(settings, TextPipeline) and hasattr(self, "model_"):
            stored.model = copy(self.model)
            stored.model.pipeline = settings.hashed(like=self.model_.pipeline_)
        return stored

    def _check_stored(self) -> None:
        require(isinstance(self.model_, TopicEstimator), "it has no topic model")
        require_classes(self.classes_)
        require(self.features in ("theta", "projection"), "its features are unknown")
        shape = len(self.model_.components_), len(self.classes_)
        require(self.svm_.weights.shape == shape, "its SVM does not fit its topics")

    def _try_out(self) -> None:
        self.model_._try_out()


def _project(model: TopicEstimator, corpus: Corpus) -> Floats:
    counts = model.main_counts(model.count(corpus))
    words = np.unique(counts.indices)  # Transposing all of Phi would dwarf one document's work.
    return as_shares(counts[:, words] @ model.components_[:, words].T)
