"""Classifying in topic space."""

from os import PathLike
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from topicsieve.arguments import check_settings, non_negative
from topicsieve.arrays import Array, Floats
from topicsieve.classification.linear import fit_svm
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.class_labels import (
    Classifier,
    ClassWeight,
    class_offsets,
    read_classes,
    require_classes,
)
from topicsieve.models.disclda import DiscLDA
from topicsieve.models.lda import LDA
from topicsieve.models.settings import make_rng
from topicsieve.models.shares import as_shares
from topicsieve.storage import archive
from topicsieve.storage.checks import require
from topicsieve.storage.schema import Schema, Storable


class TopicSVM(Classifier, Storable, BaseEstimator):
    """A linear SVM on the square roots of each document's topic shares.

    The shares are all that it sees, so it measures a topic model. `TopicClassifier` labels
    documents better.

    Parameters
    ----------
    model : an unfitted topic model; `LDA` by default. It also learns from unlabelled documents.
    features : ``"theta"`` for the model's ``transform``, or ``"projection"`` for the word counts
        times ``components_``, scaled to sum to 1.
    C : the cost of a mistake.
    class_weight : ``"balanced"``, or a dict from label to the factor on ``C`` for missing it.
    random_state : a seed, also for a ``model`` that has none of its own.

    Attributes
    ----------
    model_ : the fitted topic model.
    classes_ : the labels, sorted.
    n_features_in_ : the columns of the topic model's counts.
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
        """Fit the topic model, and then the SVM."""
        check_settings(self)
        if not non_negative("C", self.C):
            raise InputError("C must be above zero.")
        corpus = as_corpus(X)
        classes, codes = read_classes(y, len(corpus))
        rows = np.flatnonzero(codes >= 0)
        costs = np.exp(class_offsets(self.class_weight, classes, np.bincount(codes[rows])))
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
        self.svm_ = fit_svm(features, codes[rows], costs, rng, cost=self.C, tol=0.01)
        self.model_, self.classes_ = model, classes
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return documents x classes; for two classes, one number that favours the second."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        """Return each document's label."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its text pipeline to one file, which `topicsieve.load` opens."""
        check_is_fitted(self)
        archive.save(self, path)

    @property
    def n_features_in_(self) -> int:
        return self.model_.n_features_in_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "svm_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        if self.features == "theta":
            return self.svm_(np.sqrt(np.asarray(self.model_.transform(X))))
        return self.svm_(np.sqrt(_project(self.model_, as_corpus(X))))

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
