"""A model's reading of some documents, from which every table is built."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from topicsieve.analysis.passages import cut_texts
from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.corpus import Corpus
from topicsieve.corpus.tokens import Tokens
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.curated import fingerprints, history
from topicsieve.models.edits import Gather
from topicsieve.models.shares import as_shares, main_topics
from topicsieve.tables.baseline import Baseline
from topicsieve.tables.profiles import (
    Profiles,
    centroid_cosines,
    profile_topics,
    row_sums,
    sum_by_topic,
)


class Terms(NamedTuple):
    """Counts of every word and phrase but the stop words, whether the model knows it or not."""

    counts: Counts
    words: list[str]
    columns: Ints  # By word: its column in the model, or -1.


@dataclass(frozen=True)
class Assignment:
    """Documents with their shares of a model's topics. All else is worked out on first use.

    Where the model cuts texts into passages, those are the documents, and ``owners`` gives each
    one's row in ``given``.
    """

    model: TopicEstimator
    given: Corpus
    corpus: Corpus
    owners: Ints | None
    all_counts: Counts  # Of every modality.
    theta: Floats  # A document without a topic has a row of zeros.

    @classmethod
    def infer(cls, model: TopicEstimator, given: Corpus) -> Self:
        """Read documents with a fitted model."""
        length = history(model)[0].passage_length_
        corpus, owners = (given, None) if length is None else cut_texts(given, length)
        counts = model._count(corpus)
        return cls(model, given, corpus, owners, counts, model._infer(counts))

    @classmethod
    def fit(cls, model: TopicEstimator, given: Corpus, length: int | None, **options: Any) -> Self:
        """Fit a model on documents, or on their passages of so many words."""
        if length is not None and options.get("embeddings") is not None:
            raise InputError("Embeddings are of whole documents; leave out passage_length.")
        corpus, owners = (given, None) if length is None else cut_texts(given, length)
        counts, theta = model._fit_and_infer(corpus, None, **options)
        if length is not None:
            model.passage_length_ = int(length)
        return cls(model, given, corpus, owners, counts, theta)

    def whole_documents(self) -> Self:
        """Add up the passages of each given document, each weighted by its known words."""
        if self.owners is None:
            return self
        n_rows, weights = len(self.given), row_sums(self.counts, self.counts.data)
        theta = sum_by_topic(self.theta * weights[:, None], self.owners, n_rows)
        theta /= np.maximum(theta.sum(axis=1, keepdims=True), 1e-30)
        counts = sum_by_topic(self.all_counts, self.owners, n_rows)
        return replace(self, corpus=self.given, owners=None, all_counts=counts, theta=theta)

    @property
    def n_topics(self) -> int:
        return int(self.theta.shape[1])

    @cached_property
    def counts(self) -> Counts:
        return self.model._own_counts(self.all_counts)

    @cached_property
    def main(self) -> Ints:
        return main_topics(self.theta)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.main[self.main >= 0], minlength=self.n_topics)

    @property
    def shares(self) -> Floats:
        return as_shares(self.theta)

    @cached_property
    def profiles(self) -> Profiles:
        return profile_topics(self.counts, self.main, self.n_topics)

    @cached_property
    def similarity(self) -> Floats:
        return centroid_cosines(self.profiles)

    @cached_property
    def baseline(self) -> Baseline:
        base = history(self.model)[0]
        fitted = base.baseline_ or _guessed(base, slice(None))
        if base is self.model:
            return fitted
        added = np.isin(fingerprints(self.model), fingerprints(base), invert=True)
        return fitted.with_topics(_guessed(self.model, added))

    @cached_property
    def gathered(self) -> Bools:
        """Mark the documents of topics that were added by example, maybe on unknown words."""
        added = (edit for edit in history(self.model)[1] if isinstance(edit, Gather))
        return np.any([np.zeros(len(self.theta), bool), *(e.takes(self.counts) for e in added)], 0)

    @cached_property
    def terms(self) -> Terms:
        pipeline, vocabulary = self.model.pipeline_, self.model.vocabulary_
        bag = pipeline.unpruned(self.corpus).content[pipeline.main_modality_]
        assert isinstance(bag, Tokens)
        kept = np.flatnonzero([word not in pipeline.stop_words_ for word in bag.words])
        counts = sparse.csr_matrix((bag.weights, bag.ids, bag.offsets), (len(bag), len(bag.words)))
        words = [bag.words[number] for number in kept]
        known = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        return Terms(counts[:, kept], words, np.array([known.get(w, -1) for w in words], np.int64))


def _guessed(model: TopicEstimator, topics: slice | Bools) -> Baseline:
    tokens, documents = model.topic_tokens_[topics], model.topic_documents_[topics]
    return Baseline.guessed(model.components_[topics], tokens, documents)
