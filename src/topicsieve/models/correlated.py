"""The settings that `LDA` and `DiscLDA` share for correlations and unknown words."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np

from topicsieve.arguments import non_negative, whole_number
from topicsieve.arrays import Bools, Counts, Floats
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.correlations.unknown import StandIns, UnknownWords, check_method
from topicsieve.correlations.word_correlations import WordCorrelations, require_correlations
from topicsieve.errors import InputError
from topicsieve.kernels.rows import add
from topicsieve.models.base import TopicEstimator
from topicsieve.models.large import Counted
from topicsieve.models.shares import topic_sizes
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
        if self._method == "ignore" or corpus.kind == "counts":
            return super()._count(corpus)
        counts, stream = self.pipeline_.transform_and_stream(corpus)
        return add(counts, self._stand_ins.counts(stream, self._method))

    def _with_stand_ins(self, counts: Counts, corpus: Corpus) -> Counts:
        self._check_sentences(corpus)
        if self._method == "ignore" or not corpus.has_words:
            return counts
        return add(counts, self._stand_ins.counts(self.pipeline_.stream(corpus), self._method))

    def _check_fit(self, options: Mapping[str, Any], corpus: Corpus | None = None) -> None:
        super()._check_fit(options, corpus)
        if self.correlations is not None:
            require_correlations(self.correlations)
        check_method(self._method, self.correlations)
        if corpus is not None:
            self._check_sentences(corpus)

    def _fit_large(self, counted: Counted, y: Any, **options: Any) -> None:
        super()._fit_large(counted, y, **options)
        if self._method != "ignore" and counted.store:  # Its blocks lack the unknown words.
            self._set_sizes(np.sum(list(map(self._sizes_in, counted.store.batches())), axis=0))

    def _sizes_in(self, batch: Corpus) -> Floats:
        counts = self.pipeline_.transform(batch)
        return topic_sizes(counts, self._infer(self._with_stand_ins(counts, batch)))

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
