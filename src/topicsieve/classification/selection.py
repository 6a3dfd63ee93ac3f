"""Choosing `TopicClassifier`'s settings and blend by cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.classification.blend import Blend, log_probabilities, spread, spread_rows
from topicsieve.classification.committee import Committee, Evidence
from topicsieve.classification.terms import Terms
from topicsieve.correlations.unknown import UnknownWords
from topicsieve.kernels.threads import thread_map

# The share of the log loss that a setting must gain to be worth its slower predictions.
_LEAST_GAIN = 0.002


class Setting(NamedTuple):
    """The strength of the correlations' prior, and what unknown words do."""

    v: float
    unknown_words: UnknownWords


# For each setting, parts x documents x classes.
Scores = Mapping[Setting, Floats]


@dataclass(frozen=True)
class Trials:
    """Labelled documents, and the methods to try for unknown words. The first is the plainest.

    ``stand_ins(committee, method, rows)`` gives the counts that a method adds to some documents.
    """

    terms: Terms
    evidence: Evidence
    codes: Ints
    methods: Sequence[UnknownWords]
    stand_ins: Callable[[Committee, UnknownWords, Ints], Counts]
    seed: int

    def fit_committee(self) -> Committee:
        """Fit the parts other than the topics."""
        rng = np.random.default_rng(self.seed)
        return Committee.fit(self.terms, self.evidence, self.codes, rng)

    def spreads(self, committee: Committee) -> Floats:
        """Return the scale of each part's scores."""
        sample = self.evidence.take(spread_rows(len(self.codes)))
        return np.array([spread(part) for part in committee.scores(self.terms, sample)[0]])

    def score_fold(self, held: Ints, votes: Mapping[float, Floats | None]) -> Scores:
        """Train on the other documents, and score those ``held`` out under every setting.

        ``votes`` has the topics' word scores, if they vote, for each strength of their prior.
        """
        others = self.codes.copy()
        others[held] = -1
        committee, plain = replace(self, codes=others).fit_committee(), self.evidence.take(held)
        versions = dict.fromkeys(self.methods, plain)
        for method in versions.keys() - {"ignore"}:
            versions[method] = plain.plus(self.stand_ins(committee, method, held), self.terms)
        scores = {}
        for v, vote in votes.items():
            voters = committee.with_words(vote)
            for method, version in versions.items():
                scores[Setting(v, method)] = np.array(voters.scores(self.terms, version)[0])
        return scores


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
