"""The settings that `LDA` and `DiscLDA` share for correlations and unknown words."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.corpus.store import as_store
from topicsieve.correlations.unknown import StandIns, UnknownWords, check_method
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator, topic_sizes
from topicsieve.models.settings import non_negative, whole_number
from topicsieve.regularizers import QuadraticPrior


class UsesCorrelations(TopicEstimator):
    """A model with the quadratic prior, which adds stand-ins for unknown words to the counts."""

    correlations: WordCorrelations | None
    v: float
    absolute_v: bool
    fixed_point_steps: int
    unknown_words: UnknownWords | Literal["auto"]

    def _structure(self, beta: Floats | float) -> list[QuadraticPrior]:
        """Return the prior that the settings ask for, if any."""
        v = non_negative("v", self.v)
        if v == 0 or self.correlations is None:
            return []
        steps = whole_number("fixed_point_steps", self.fixed_point_steps)
        tau, strength = (v, None) if self.absolute_v else (None, 2 * v)
        settings = self.correlations, steps, float(np.mean(beta))
        return [QuadraticPrior(*settings, tau=tau, strength=strength, name="correlations")]

    @property
    def _method(self) -> UnknownWords:
        if self.unknown_words == "auto":
            return "ignore" if self.correlations is None else "neighbours"
        check_method(self.unknown_words, self.correlations)
        return self.unknown_words

    def _count(self, corpus: Corpus) -> Counts:
        counts = super()._count(corpus)
        self._check_sentences(corpus)
        if self._method == "ignore" or not corpus.has_words:
            return counts
        return counts + self._stand_ins.counts(self.pipeline_.stream(corpus), self._method)

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Learn topics from anything that `TopicEstimator.fit` takes."""
        method = self._method
        super().fit(X, y, **options)
        if method != "ignore" and (store := as_store(X)):  # Its blocks lack the unknown words.
            batches = ((self.pipeline_.transform(b), self._theta(b)) for b in store.batches())
            self._set_sizes(np.sum([topic_sizes(*batch) for batch in batches], axis=0))
        return self

    def _fit_and_infer(self, X: Any, y: Any, **options: Any) -> Floats:
        if self._method == "ignore":
            return super()._fit_and_infer(X, y, **options)
        corpus = as_corpus(X)
        self._check_sentences(corpus)
        super()._fit_and_infer(corpus, y, **options)
        theta = self._theta(corpus)  # Pruned words are unknown in these documents too.
        self._describe(self.pipeline_.transform(corpus), theta)
        return theta

    def _takes_counts_of(self, pipeline: TextPipeline) -> bool:
        return self._method == "ignore" and super()._takes_counts_of(pipeline)

    def _check_sentences(self, corpus: Corpus) -> None:
        if self.unknown_words == "sentences" and corpus.kind == "counts":
            raise InputError('Counts have no sentences; give texts, or set unknown_words="ignore".')

    def _known_words(self) -> Bools:
        """Mark the columns that the model has learned from."""
        return np.arange(len(self.pipeline_.vocabulary_)) < len(self.vocabulary_)

    @cached_property
    def _stand_ins(self) -> StandIns:
        return StandIns(self.pipeline_.vocabulary_, self._known_words(), self.correlations)
