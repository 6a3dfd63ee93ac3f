"""The topics of `TopicClassifier`: on all its documents, and on its folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from topicsieve.arrays import Floats, Ints
from topicsieve.classification.blend import Blend
from topicsieve.classification.calibration import Calibration
from topicsieve.classification.class_topics import ClassTopics
from topicsieve.classification.map_learning import Fold

# The threads are shared by the whole fit and at least one fold.
_FITS_AT_ONCE = 2


class WholeFit(NamedTuple):
    """The topics of all the documents, their history, and their word scores if they vote."""

    topics: ClassTopics
    history: pl.DataFrame
    vote: Floats | None


class TopicFolds(NamedTuple):
    """For each strength of the prior, a fold's vote and its topics, if it has any."""

    votes: dict[float, Floats | None]
    folds: dict[float, Fold]


@dataclass(frozen=True)
class TopicTrials:
    """What fits the topics at each strength of the prior, and whether they vote."""

    fitters: Mapping[float, Calibration]
    voting: bool

    @property
    def plainest(self) -> float:
        """The least strength."""
        return min(self.fitters)

    def fit_whole(self, v: float) -> WholeFit:
        """Fit topics to all the documents."""
        fitter = self.fitters[v].among(_FITS_AT_ONCE)
        topics, history = fitter.recipe.fit(fitter.blocks, fitter.codes)
        return WholeFit(topics, history, self._vote(topics))

    def fit_fold(self, number: int, held: Ints) -> TopicFolds:
        """Fit topics without some documents.

        Topics that do not vote serve only ``transform``, and the first fold calibrates that.
        """
        found = TopicFolds(dict.fromkeys(self.fitters), {})
        if self.voting or number == 0:
            for v, fitter in self.fitters.items():
                topics = fitter.among(_FITS_AT_ONCE).refit(held)
                found.votes[v], found.folds[v] = self._vote(topics), fitter.fold(topics, held)
        return found

    def blend(self, v: float, topics: ClassTopics, results: Sequence[TopicFolds]) -> Blend:
        """Return what turns the topics' own scores into probabilities."""
        return self.fitters[v].blend(topics, [one.folds[v] for one in results if one.folds])

    def _vote(self, topics: ClassTopics) -> Floats | None:
        return topics.word_scores() if self.voting else None
