"""Choosing `TopicClassifier`'s settings and blend by cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.classification.blend import Blend, log_probabilities, spread, spread_rows
from topicsieve.classification.calibration import Calibration
from topicsieve.classification.class_topics import ClassTopics, Recipe
from topicsieve.classification.committee import Committee, Evidence
from topicsieve.classification.map_learning import Fold
from topicsieve.classification.terms import Terms
from topicsieve.correlations.unknown import UnknownWords
from topicsieve.engine.blocks import LocalBlocks, whole_block
from topicsieve.kernels.threads import thread_map

# The share of the log loss that a setting must gain to be worth its slower predictions.
_LEAST_GAIN = 0.002


class Setting(NamedTuple):
    """The strength of the correlations' prior, and what unknown words do."""

    v: float
    unknown_words: UnknownWords


# For each setting, parts x documents x classes.
Scores = Mapping[Setting, Floats]


class FoldResult(NamedTuple):
    """A fold's `Scores`, and its topics for each strength of the prior."""

    scores: dict[Setting, Floats]
    topics: dict[float, Fold]


@dataclass(frozen=True)
class Trials:
    """Labelled documents, and the settings to try on them. The first of each kind is the plainest.

    ``stand_ins(committee, method, rows)`` gives the counts that a method adds to some documents.
    ``counts`` are what the topics read, and they are one of the parts only if ``topics_vote``.
    """

    terms: Terms
    evidence: Evidence
    counts: Counts
    codes: Ints
    recipes: Mapping[float, Recipe]
    methods: Sequence[UnknownWords]
    stand_ins: Callable[[Committee, UnknownWords, Ints], Counts]
    seed: int
    topics_vote: bool

    def fit_committee(self) -> Committee:
        """Fit the parts other than the topics."""
        rng = np.random.default_rng(self.seed)
        return Committee.fit(self.terms, self.evidence, self.codes, rng)

    def fit_topics(self, v: float) -> tuple[ClassTopics, pl.DataFrame]:
        """Fit the topics to all the documents."""
        return self.recipes[v].fit(self.counts, self.codes)

    def calibration(self, v: float) -> Calibration:
        """Return what fits the topics to folds."""
        return Calibration(self.recipes[v], LocalBlocks.of(whole_block(self.counts)), self.codes)

    def voters(self, committee: Committee, topics: ClassTopics) -> Committee:
        """Return the committee, with the topics if they vote."""
        return committee.with_words(topics.word_scores()) if self.topics_vote else committee

    def spreads(self, committee: Committee) -> Floats:
        """Return the scale of each part's scores."""
        sample = self.evidence.take(spread_rows(len(self.codes)))
        return np.array([spread(part) for part in committee.scores(self.terms, sample)[0]])

    def score_fold(self, held: Ints, *, with_topics: bool) -> FoldResult:
        """Train on the other documents, and score those ``held`` out under every setting.

        Topics that do not vote are fitted only ``with_topics``.
        """
        others = self.codes.copy()
        others[held] = -1
        committee, plain = replace(self, codes=others).fit_committee(), self.evidence.take(held)
        versions = dict.fromkeys(self.methods, plain)
        for method in versions.keys() - {"ignore"}:
            versions[method] = plain.plus(self.stand_ins(committee, method, held), self.terms)
        result = FoldResult({}, {})
        for v in self.recipes:
            voters = committee
            if self.topics_vote or with_topics:
                topics = self.calibration(v).refit(held)
                voters = self.voters(committee, topics)
                result.topics[v] = Fold(topics, self.counts[held], self.codes[held]).compact()
            for method, version in versions.items():
                result.scores[Setting(v, method)] = np.array(voters.scores(self.terms, version)[0])
        return result


class Choice(NamedTuple):
    """The chosen setting, its held-out scores and their blend, and a table of all settings."""

    setting: Setting
    scores: Floats
    blend: Blend
    table: pl.DataFrame


def choose(folds: Sequence[Scores], codes: Ints, spreads: Floats) -> Choice:
    """Blend each setting's scores; ``codes`` are the classes of all the folds' documents in turn.

    The first setting stands unless the best one beats its log loss by a standard error, and
    by `_LEAST_GAIN`.
    """
    rows, settings = np.arange(len(codes)), list(folds[0])
    blends: list[Blend] = []
    losses, accuracies = [], []

    def joined(setting: Setting) -> Floats:
        return np.concatenate([fold[setting] for fold in folds], axis=1)

    for setting in settings:
        scores = joined(setting)
        blends.append(Blend.fit(scores, codes, spreads, blends[0] if blends else None))
        log_p = log_probabilities(blends[-1].logits(scores))
        losses.append(-log_p[rows, codes])
        accuracies.append(_mean(log_p.argmax(axis=1) == codes))
    best = int(np.argmin([loss.sum() for loss in losses]))
    gains = losses[0] - losses[best]
    if not best or gains.mean() <= max(
        gains.std() / np.sqrt(len(gains)), _LEAST_GAIN * losses[0].mean()
    ):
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
    return Choice(settings[best], joined(settings[best]), blends[best], table)


def held_out_logits(
    choice: Choice, codes: Ints, folds: Ints, spreads: Floats, n_jobs: int | None
) -> Floats:
    """Blend each fold's scores with weights that were fitted on the other folds."""
    logits = np.empty(choice.scores.shape[1:])

    def fill(fold: int) -> None:
        own = folds == fold
        blend = Blend.fit(choice.scores[:, ~own], codes[~own], spreads, choice.blend)
        logits[own] = blend.logits(choice.scores[:, own])

    thread_map(fill, np.unique(folds), n_jobs)
    return logits


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None
