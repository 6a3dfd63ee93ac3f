"""Choosing `TopicClassifier`'s settings and blend by cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.classification.blend import Blend, log_probabilities, spread, spread_rows
from topicsieve.classification.class_topics import ClassTopics, Recipe
from topicsieve.classification.committee import Committee, Evidence
from topicsieve.classification.terms import Terms
from topicsieve.correlations.unknown import UnknownWords
from topicsieve.kernels.threads import thread_map


class Setting(NamedTuple):
    """The strength of the correlations' prior, and what unknown words do."""

    v: float
    unknown_words: UnknownWords


# For each setting, parts x documents x classes, with the topics' last.
Scores = Mapping[Setting, Floats]


@dataclass(frozen=True)
class Trials:
    """Labelled documents, and the settings to try on them. The first of each kind is the plainest.

    ``stand_ins(committee, method, rows)`` gives the counts that a method adds to some documents,
    and ``topic_counts`` picks out of any counts what the topics read.
    """

    terms: Terms
    evidence: Evidence
    codes: Ints
    recipes: Mapping[float, Recipe]
    methods: Sequence[UnknownWords]
    stand_ins: Callable[[Committee, UnknownWords, Ints], Counts]
    topic_counts: Callable[[Counts], Counts]
    seed: int

    def fit_committee(self) -> Committee:
        """Fit the linear parts to all the documents."""
        return Committee.fit(
            self.terms, self.evidence, self.codes, np.random.default_rng(self.seed)
        )

    def fit_topics(self, v: float) -> tuple[ClassTopics, pl.DataFrame]:
        """Fit the topics to all the documents."""
        return self.recipes[v].fit(self.topic_counts(self.evidence.counts), self.codes)

    def spreads(self, committee: Committee, topics: ClassTopics) -> Floats:
        """Return the scale of each part's scores."""
        sample = self.evidence.take(spread_rows(len(self.codes)))
        by_topics = topics.fit_documents(self.topic_counts(sample.counts), 1).scores
        return np.array([*map(spread, committee.scores(self.terms, sample)[0]), spread(by_topics)])

    def score_fold(self, held: Ints) -> Scores:
        """Train on the other documents, and score those ``held`` out under every setting."""
        rest = np.setdiff1d(np.arange(len(self.codes)), held)
        training = replace(self, evidence=self.evidence.take(rest), codes=self.codes[rest])
        committee, plain = training.fit_committee(), self.evidence.take(held)
        # A method changes only the documents that have unknown words.
        versions: dict[UnknownWords, tuple[Ints, Evidence]]
        versions = {"ignore": (np.arange(len(held)), plain)}
        for method in self.methods:
            if method != "ignore":
                extra = self.stand_ins(committee, method, held)
                rows: Ints = np.flatnonzero(np.diff(extra.indptr))
                versions[method] = rows, plain.take(rows).plus(extra[rows], self.terms)
        parts = {name: committee.scores(self.terms, one)[0] for name, (_, one) in versions.items()}
        scores: dict[Setting, Floats] = {}
        for v in self.recipes:
            topics, _ = training.fit_topics(v)
            found: dict[str, Floats] = {}
            for method, (rows, version) in versions.items():
                by_topics = topics.fit_documents(self.topic_counts(version.counts), 1).scores
                own = np.array([*parts[method], by_topics], np.float32)
                found[method] = found.get("ignore", own).copy()
                found[method][:, rows] = own
            scores |= {Setting(v, method): found[method] for method in self.methods}
        return scores


class Choice(NamedTuple):
    """The chosen setting, its held-out scores and their blend, and a table of all settings."""

    setting: Setting
    scores: Floats
    blend: Blend
    table: pl.DataFrame


def choose(folds: Sequence[Scores], codes: Ints, spreads: Floats) -> Choice:
    """Blend each setting's scores; ``codes`` are the classes of all the folds' documents in turn.

    The first setting stands unless the best one beats its log loss by a standard error.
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
    if not best or gains.sum() <= gains.std() * np.sqrt(len(gains)):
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
