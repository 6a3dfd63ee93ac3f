"""Cross-validating `TopicClassifier`: scoring the folds, and choosing the settings and blend."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.classification.blend import Blend, log_losses, scale_sample, score_scale
from topicsieve.classification.calibration import LabelledCounts, TopicFold
from topicsieve.classification.class_topics import ClassTopics, ClassTopicTrainer
from topicsieve.classification.ensemble import Ensemble
from topicsieve.classification.features import FeatureExtractor, Features
from topicsieve.corpus import TokenStream
from topicsieve.correlations.unknown_words import StandIns, UnknownWords
from topicsieve.kernels.threads import thread_map

# The share of the log loss that a setting must gain to be worth its slower predictions.
_MIN_GAIN = 0.002
# The same for the encoder, which slows them far more. Fewer held-out documents than the second
# number cannot show that it is of no use.
_MIN_ENCODER_GAIN, _ENOUGH_TO_DROP = 0.01, 200


class Setting(NamedTuple):
    """The strength of the correlations' prior, and the method for unknown words."""

    v: float
    unknown_words: UnknownWords


class FoldResult(NamedTuple):
    """One fold's held-out scores for each setting, and its topics for each v if it has any."""

    scores: dict[Setting, Floats]  # Parts x documents x classes.
    topics: dict[float, TopicFold]


@dataclass(frozen=True)
class CrossValidation:
    """The labelled documents in each form that a part reads, and the settings to try.

    Attributes
    ----------
    extractor : FeatureExtractor
    features : Features
    stream : TokenStream
        The words in order, for the methods for unknown words.
    truth : ndarray of shape (n_documents,) or (n_documents, n_labels)
        The class numbers or, with several labels a document, the indicator matrix.
    names : ndarray of shape (n_classes, n_dimensions) or None
        The encoder's vectors of the labels themselves.
    labelled : LabelledCounts
        The counts that the topics are fitted to, with a row for each label of each document.
    owners : ndarray of shape (n_rows,)
        The document of each of those rows.
    trainers : dict
        What fits the topics for each v, the simplest first.
    methods : list of str
        The methods for unknown words, the simplest first.
    use_topics : bool
        Whether the topics are a part of the ensemble.
    seed : int
    """

    extractor: FeatureExtractor
    features: Features
    stream: TokenStream
    truth: Array
    names: Floats | None
    labelled: LabelledCounts
    owners: Ints
    trainers: Mapping[float, ClassTopicTrainer]
    methods: Sequence[UnknownWords]
    use_topics: bool
    seed: int

    def run(
        self, held_by_fold: Sequence[Ints], n_jobs: int, on_fit: Callable[[], None]
    ) -> tuple[list[FoldResult], Ensemble]:
        """Score each fold, and side by side with those fit an ensemble to all the documents."""

        def work(number: int) -> Any:
            if number < len(held_by_fold):
                result: Any = self._score_fold(number, held_by_fold[number])
            else:
                result = self._fit_ensemble()
            on_fit()
            return result

        *folds, ensemble = thread_map(work, range(len(held_by_fold) + 1), n_jobs)
        return folds, ensemble

    def _fit_ensemble(self, held: Ints | None = None) -> Ensemble:
        """Fit every part but the topics, to all the documents but those ``held`` out."""
        terms, rng = self.extractor.terms, np.random.default_rng(self.seed)
        is_kept = ~np.isin(np.arange(len(self.truth)), [] if held is None else held)
        if self.truth.ndim == 2:
            features, truth = self.features.take(np.flatnonzero(is_kept)), self.truth[is_kept]
            return Ensemble.fit_multilabel(terms, features, truth, self.names, rng)
        codes = np.where(is_kept, self.truth, -1)
        return Ensemble.fit(terms, self.features, codes, self.names, rng)

    def add_topics(self, ensemble: Ensemble, topics: ClassTopics) -> Ensemble:
        """Return the ensemble with the topics as a part, if they are used."""
        return ensemble.with_topics(topics.word_scores()) if self.use_topics else ensemble

    def _score_fold(self, number: int, held: Ints) -> FoldResult:
        """Train on the other documents, and score those ``held`` out under every setting."""
        ensemble, terms = self._fit_ensemble(held), self.extractor.terms
        features, stream = self.features.take(held), self.stream.take(held)
        stand_ins = stand_ins_for(ensemble, self.extractor, stream.vocabulary)
        versions = dict.fromkeys(self.methods, features)
        for method in versions.keys() - {"ignore"}:
            versions[method] = self.extractor.add_words(features, stand_ins.counts(stream, method))
        result = FoldResult({}, {})
        for v, trainer in self.trainers.items():
            complete = ensemble
            # Topics that are no part serve only transform, which one fold is enough to calibrate.
            if self.use_topics or number == 0:
                fold = self.labelled.fit_fold(trainer, np.flatnonzero(np.isin(self.owners, held)))
                complete, result.topics[v] = self.add_topics(ensemble, fold.topics), fold.compact()
            for method, version in versions.items():
                result.scores[Setting(v, method)] = complete.scores(terms, version)[0]
        return result

    def score_scales(self, ensemble: Ensemble) -> Floats:
        """Return the `score_scale` of each part. With several labels a document, all have 1."""
        if self.truth.ndim == 2:
            return np.ones(len(ensemble.models))
        sample = self.features.take(scale_sample(len(self.truth)))
        scores, _ = ensemble.scores(self.extractor.terms, sample)
        return np.array([score_scale(part) for part in scores])


def stand_ins_for(
    ensemble: Ensemble, extractor: FeatureExtractor, vocabulary: Sequence[str]
) -> StandIns:
    """Return what finds known words to stand in for those that the ensemble was not trained on."""
    return StandIns(vocabulary, ensemble.scales[: len(vocabulary)] > 0, extractor.correlations)


class BestSetting(NamedTuple):
    """The chosen setting, its held-out scores and their blend, and a table of all settings."""

    setting: Setting
    scores: Floats
    blend: Blend
    table: pl.DataFrame


def choose_setting(
    folds: Sequence[Mapping[Setting, Floats]], truth: Array, scales: Floats
) -> BestSetting:
    """Blend each setting's scores; ``truth`` has the labels of all the folds' documents in turn.

    The first setting stands unless the best one beats its log loss by a standard error, and
    by `_MIN_GAIN`.
    """
    settings = list(folds[0])
    blends: list[Blend] = []
    losses, accuracies = [], []

    def joined(setting: Setting) -> Floats:
        return np.concatenate([fold[setting] for fold in folds], axis=1)

    for setting in settings:
        scores = joined(setting)
        blends.append(_fit_blend(scores, truth, scales, blends[0] if blends else None))
        logits = blends[-1].logits(scores)
        losses.append(log_losses(logits, truth))
        accuracies.append(_mean(_are_right(logits, truth)))
    best = int(np.argmin([loss.sum() for loss in losses]))
    if best:
        gains = losses[0] - losses[best]
        standard_error = gains.std() / np.sqrt(len(gains))
        if gains.mean() <= max(standard_error, _MIN_GAIN * losses[0].mean()):
            best = 0
    table = pl.DataFrame(
        {
            "v": [float(setting.v) for setting in settings],
            "unknown_words": [setting.unknown_words for setting in settings],
            "log_loss": [_mean(loss) for loss in losses],
            "accuracy": accuracies,
            "chosen": np.arange(len(settings)) == best,
        }
    )
    return BestSetting(settings[best], joined(settings[best]), blends[best], table)


def without_encoder(
    best: BestSetting, truth: Array, scales: Floats, n_parts: int
) -> BestSetting | None:
    """Return the blend of the first ``n_parts`` alone, unless the encoder's parts improve on it."""
    if len(truth) < _ENOUGH_TO_DROP or n_parts == len(scales):
        return None
    scores = best.scores[:n_parts]
    plain = best._replace(scores=scores, blend=_fit_blend(scores, truth, scales[:n_parts], None))
    before, after = (log_losses(one.blend.logits(one.scores), truth).sum() for one in (plain, best))
    return plain if after > (1 - _MIN_ENCODER_GAIN) * before else None


def out_of_fold_logits(
    best: BestSetting, truth: Array, folds: Ints, scales: Floats, n_jobs: int | None
) -> Floats:
    """Blend each fold's scores with weights that were fitted on the other folds."""
    logits = np.empty(best.scores.shape[1:])

    def fill(fold: int) -> None:
        own = folds == fold
        blend = _fit_blend(best.scores[:, ~own], truth[~own], scales, best.blend)
        logits[own] = blend.logits(best.scores[:, own])

    thread_map(fill, np.unique(folds), n_jobs)
    return logits


def _fit_blend(scores: Floats, truth: Array, scales: Floats, start: Blend | None) -> Blend:
    if truth.ndim == 2:
        return Blend.fit_multilabel(scores, truth, start)
    return Blend.fit(scores, truth, scales, start)


def _are_right(logits: Floats, truth: Array) -> Array:
    return ((logits > 0) == truth).all(axis=1) if truth.ndim == 2 else logits.argmax(1) == truth


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None
