"""The linear classifiers of `TopicClassifier`, called its parts, and how their scores add up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints, document_frequencies, with_values
from topicsieve.classification.blend import Blend
from topicsieve.classification.features import Features
from topicsieve.classification.linear import (
    LinearModel,
    balanced_weights,
    fit_discriminant,
    fit_label_svms,
    fit_naive_bayes,
    fit_names,
    fit_svm,
    log_count_ratios,
)
from topicsieve.classification.terms import TermFeatures
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable

# The names of the parts on the terms, in order. The last is there only after `with_topics`.
TERM_PARTS = ("svm", "naive bayes", "complement bayes", "topics")
# Those on the encoder's vectors, for one label a document and for several. The last needs labels
# that are words.
_ENCODER_PARTS = ("encoder svm", "encoder discriminant", "label names")
_MULTILABEL_ENCODER_PARTS = ("encoder svm", "label names")
# The SVMs' C. A lower one widens the margin, and these suit rows of unit length.
_TERM_C, _VECTOR_C = 1.2, 0.5
# With several labels a document, the C on vectors and on the terms' log-count ratios, and the
# epochs of all the SVMs. Each label then has few documents against very many.
_LABEL_VECTOR_C, _RATIO_C, _LABEL_EPOCHS = 2.0, 10.0, 10
# The ratios are scaled down by this, and their C up, since C is also what frees an SVM's bias.
_RATIO_SCALE = 18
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
    presence_models : list of LinearModel
        With several labels a document, one that reads only whether a term is there.
    encoder_models : list of LinearModel
        Those that read a sentence encoder's vectors.
    """

    _schema = Schema(
        "ensemble",
        arguments=("scales", "term_models", "vector_models", "presence_models", "encoder_models"),
    )

    scales: Floats
    term_models: list[LinearModel]
    vector_models: list[LinearModel]
    presence_models: list[LinearModel] = field(default_factory=list)
    encoder_models: list[LinearModel] = field(default_factory=list)

    @classmethod
    def fit(
        cls,
        terms: TermFeatures,
        features: Features,
        codes: Ints,
        names: Floats | None,
        rng: np.random.Generator,
    ) -> Self:
        """Fit every part but the topics, with balanced classes. A code of -1 is left out.

        ``names`` has the encoder's vector of each label, or is None.
        """
        scales = terms.fit_scales(features.terms, codes)
        scaled = terms.scale(features.terms, scales)
        class_weights, repeats = balanced_weights(codes), max(1, _FEW_DOCUMENTS // len(codes))

        def svm(block: Counts | Floats, C: float, epochs: int) -> LinearModel:
            return fit_svm(block, codes, class_weights, rng, C=C, max_iter=epochs * repeats)

        term_models = [svm(scaled, _TERM_C, _TERM_EPOCHS), *fit_naive_bayes(scaled, codes)]
        vector_models = [svm(block, _VECTOR_C, _VECTOR_EPOCHS) for block in features.vectors]
        on_encoded = []
        if features.encoded is not None:
            on_encoded = [svm(features.encoded, _VECTOR_C, _VECTOR_EPOCHS)]
            on_encoded.append(fit_discriminant(features.encoded, codes))
            if names is not None:
                on_encoded.append(fit_names(features.encoded[codes >= 0], names))
        return cls(scales, term_models, vector_models, [], on_encoded)

    @classmethod
    def fit_multilabel(
        cls,
        terms: TermFeatures,
        features: Features,
        indicators: Bools,
        names: Floats | None,
        rng: np.random.Generator,
    ) -> Self:
        """Fit parts that each score every label by itself. ``indicators`` is documents x labels."""
        scales = terms.idf(document_frequencies(features.terms), len(indicators))
        scaled = terms.scale(features.terms, scales)
        present = _present(scaled)
        epochs = _LABEL_EPOCHS * max(1, _FEW_DOCUMENTS // len(indicators))

        def svm(block: Counts | Floats, C: float, factors: Floats | None = None) -> LinearModel:
            return fit_label_svms(block, indicators, rng, C=C, factors=factors, max_iter=epochs)

        on_encoded = []
        if features.encoded is not None:
            on_encoded = [svm(features.encoded, _LABEL_VECTOR_C)]
            if names is not None:
                on_encoded.append(fit_names(features.encoded, names))
        return cls(
            scales,
            [svm(scaled, _TERM_C)],
            [svm(block, _LABEL_VECTOR_C) for block in features.vectors],
            [svm(present, _RATIO_C, log_count_ratios(present, indicators) / _RATIO_SCALE)],
            on_encoded,
        )

    def part_names(self, vector_names: Sequence[str]) -> list[str]:
        """Return the parts' names in the order of `scores`, given those of the vectors' blocks."""
        on_encoded = _MULTILABEL_ENCODER_PARTS if self.presence_models else _ENCODER_PARTS
        return [
            *TERM_PARTS[: len(self.term_models)],
            *["nbsvm"] * len(self.presence_models),
            *vector_names,
            *on_encoded[: len(self.encoder_models)],
        ]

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
        """Return parts x documents x classes, and which documents have any known word.

        The encoder's parts come last, and only if the features have its vectors.
        """
        scaled = terms.scale(features.terms, self.scales)
        scores = [model.decision_function(scaled) for model in self.term_models]
        scores += [model.decision_function(_present(scaled)) for model in self.presence_models]
        known = np.diff((scaled.data > 0).nonzero()[0].searchsorted(scaled.indptr)) > 0
        for model, block in zip(self.vector_models, features.vectors, strict=True):
            scores.append(model.decision_function(block))
            known |= block.any(axis=1)
        if features.encoded is not None:
            scores += [model.decision_function(features.encoded) for model in self.encoder_models]
        return np.array(scores), known

    def blended(self, blend: Blend) -> "Ensemble":
        """Return an ensemble whose scores add up to the blend's logits, with a model a block."""
        weights = iter(blend.weights.astype(np.float32))

        def merged(models: list[LinearModel]) -> list[LinearModel]:
            return [_weighted_sum(models, [next(weights) for _ in models])] if models else []

        (on_terms,), on_presence = merged(self.term_models), merged(self.presence_models)
        on_terms = replace(on_terms, bias=on_terms.bias + blend.bias.astype(np.float32))
        on_vectors = [merged([model])[0] for model in self.vector_models]
        return Ensemble(
            self.scales, [on_terms], on_vectors, on_presence, merged(self.encoder_models)
        )

    @property
    def models(self) -> list[LinearModel]:
        """All the parts."""
        return [*self.term_models, *self.presence_models, *self.vector_models, *self.encoder_models]

    def _check_stored(self) -> None:
        require_array(self.scales, "terms' scales", np.float32, (None,), least=0)
        widths = {len(model.weights) for model in (*self.term_models, *self.presence_models)}
        require(widths == {len(self.scales)}, "its weights do not fit its terms")


def _present(scaled: Counts) -> Counts:
    return with_values(scaled, np.sign(scaled.data))


def _weighted_sum(models: Sequence[LinearModel], factors: Sequence[float] | Floats) -> LinearModel:
    weights, bias = np.zeros_like(models[0].weights), np.zeros_like(models[0].bias)
    for model, factor in zip(models, factors, strict=True):
        weights += factor * model.weights
        bias += factor * model.bias
    return LinearModel(weights, bias)
