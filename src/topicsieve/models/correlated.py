"""The settings that `LDA` and `DiscLDA` share for correlations and unknown words."""

from functools import cached_property
from typing import Any

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.correlations.unknown import StandIns, UnknownWords, check_method
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.settings import non_negative
from topicsieve.regularizers import QuadraticPrior


def quadratic_prior(
    correlations: WordCorrelations | None, v: Any, absolute: bool = False
) -> list[QuadraticPrior]:
    """Return the prior that these settings ask for, if any."""
    if non_negative("v", v) == 0 or correlations is None:
        return []
    if absolute:
        return [QuadraticPrior(correlations, tau=v, name="correlations")]
    return [QuadraticPrior(correlations, strength=2 * v, name="correlations")]


def prepared_prior(
    correlations: WordCorrelations | None, v: Any, absolute: bool, words: list[str], counts: Counts
) -> list[QuadraticPrior]:
    """Return `quadratic_prior`, checked against these documents once for many fits."""
    priors = quadratic_prior(correlations, v, absolute)
    for prior in priors:
        totals = np.bincount(counts.indices, counts.data, len(words)).astype(float)
        prior.prepare(words, totals, [slice(0, len(words))])
    return priors


class UsesCorrelations(TopicEstimator):
    """A model that adds stand-ins for a document's unknown words to its counts."""

    correlations: WordCorrelations | None
    unknown_words: UnknownWords

    def _count(self, corpus: Corpus) -> Counts:
        counts = super()._count(corpus)
        if self.unknown_words == "ignore":
            return counts
        check_method(self.unknown_words, self.correlations)
        self._check_sentences(corpus)
        return counts + self._stand_ins.counts(self.pipeline_.stream(corpus), self.unknown_words)

    def _fit_and_infer(self, X: Any, y: Any, **options: Any) -> Floats:
        check_method(self.unknown_words, self.correlations)
        if self.unknown_words == "ignore":
            return super()._fit_and_infer(X, y, **options)
        corpus = as_corpus(X)
        self._check_sentences(corpus)
        super()._fit_and_infer(corpus, y, **options)
        theta = self._theta(corpus)  # Pruned words are unknown in these documents too.
        self._describe(self.pipeline_.transform(corpus), theta)
        return theta

    def _takes_counts_of(self, pipeline: TextPipeline) -> bool:
        return self.unknown_words == "ignore" and super()._takes_counts_of(pipeline)

    def _check_sentences(self, corpus: Corpus) -> None:
        if self.unknown_words == "sentences" and corpus.kind == "counts":
            raise InputError('Counts have no sentences; give texts, or set unknown_words="ignore".')

    def _known_words(self) -> Bools:
        """Mark the columns that the model has learned from."""
        return np.arange(len(self.pipeline_.vocabulary_)) < len(self.vocabulary_)

    @cached_property
    def _stand_ins(self) -> StandIns:
        return StandIns(self.pipeline_.vocabulary_, self._known_words(), self.correlations)
