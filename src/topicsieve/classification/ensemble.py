"""The linear classifiers of `TopicClassifier`, called its parts, and how their scores add up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.classification.blend import Blend
from topicsieve.classification.features import Features
from topicsieve.classification.linear import (
    LinearModel,
    balanced_weights,
    fit_naive_bayes,
    fit_svm,
)
from topicsieve.classification.terms import TermFeatures
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable

# The names of the parts on the terms, in order. The last is there only after `with_topics`.
TERM_PARTS = ("svm", "naive bayes", "complement bayes", "topics")
# The SVMs' C. A lower one widens the margin, and these suit rows of unit length.
_TERM_C, _VECTOR_C = 1.2, 0.5
# The SVMs classify as well after this many epochs as at their optimum.
_TERM_EPOCHS, _VECTOR_EPOCHS = 4, 8
# Fewer documents than this get more epochs in proportion, which costs little.
_FEW_DOCUMENTS = 500


@dataclass(frozen=True)
class Ensemble(Storable):
    """Linear classifiers of the scaled terms, and one for each block of dense features.

    Attributes
    ----------
    scales : ndarray of shape (n_terms,)
        The factor of each term, from `TermFeatures.fit_scales`. It is 0 for an unseen one.
    term_models, vector_models : list of LinearModel
    """

    _schema = Schema("ensemble", arguments=("scales", "term_models", "vector_models"))

    scales: Floats
    term_models: list[LinearModel]
    vector_models: list[LinearModel]

    @classmethod
    def fit(
        cls, terms: TermFeatures, features: Features, codes: Ints, rng: np.random.Generator
    ) -> Self:
        """Fit every part but the topics, with balanced classes. A code of -1 is left out."""
        scales = terms.fit_scales(features.terms, codes)
        scaled = terms.scale(features.terms, scales)
        class_weights, repeats = balanced_weights(codes), max(1, _FEW_DOCUMENTS // len(codes))

        def svm(block: Counts | Floats, C: float, epochs: int) -> LinearModel:
            return fit_svm(block, codes, class_weights, rng, C=C, max_iter=epochs * repeats)

        term_models = [svm(scaled, _TERM_C, _TERM_EPOCHS), *fit_naive_bayes(scaled, codes)]
        vector_models = [svm(block, _VECTOR_C, _VECTOR_EPOCHS) for block in features.vectors]
        return cls(scales, term_models, vector_models)

    def with_topics(self, word_scores: Floats) -> Self:
        """Return an ensemble with one more part, from the topics' scores, words x classes."""
        n_words, n_classes = word_scores.shape
        weights = np.zeros((len(self.scales), n_classes), np.float32)
        # These scores already allow for how telling a word is, so its scale is taken out again.
        scales = self.scales[:n_words, None]
        np.divide(word_scores, scales, out=weights[:n_words], where=scales > 0)
        topics = LinearModel(weights, np.zeros(n_classes, np.float32))
        return replace(self, term_models=[*self.term_models, topics])

    def scores(self, terms: TermFeatures, features: Features) -> tuple[Floats, Bools]:
        """Return parts x documents x classes, and which documents have any known feature."""
        scaled = terms.scale(features.terms, self.scales)
        scores = [model.decision_function(scaled) for model in self.term_models]
        known = np.diff((scaled.data > 0).nonzero()[0].searchsorted(scaled.indptr)) > 0
        for model, block in zip(self.vector_models, features.vectors, strict=True):
            scores.append(model.decision_function(block))
            known |= block.any(axis=1)
        return np.array(scores), known

    def blended(self, blend: Blend) -> "Ensemble":
        """Return an ensemble whose scores add up to the blend's logits, with one term model."""
        on_terms, on_vectors = np.split(blend.weights.astype(np.float32), [len(self.term_models)])
        merged = _weighted_sum(self.term_models, on_terms)
        merged = replace(merged, bias=merged.bias + blend.bias.astype(np.float32))
        pairs = zip(self.vector_models, on_vectors, strict=True)
        return Ensemble(self.scales, [merged], [_weighted_sum([m], [w]) for m, w in pairs])

    def _check_stored(self) -> None:
        require_array(self.scales, "terms' scales", np.float32, (None,), least=0)
        widths = {len(model.weights) for model in self.term_models}
        require(widths == {len(self.scales)}, "its weights do not fit its terms")


def _weighted_sum(models: Sequence[LinearModel], factors: Sequence[float] | Floats) -> LinearModel:
    weights, bias = np.zeros_like(models[0].weights), np.zeros_like(models[0].bias)
    for model, factor in zip(models, factors, strict=True):
        weights += factor * model.weights
        bias += factor * model.bias
    return LinearModel(weights, bias)
