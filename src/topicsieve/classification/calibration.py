"""Turning the scores of `ClassTopics` into probabilities, on documents that they have not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, document_frequencies
from topicsieve.classification.blend import Blend, scale_sample, score_scale
from topicsieve.classification.class_topics import ClassTopics, ClassTopicTrainer
from topicsieve.classification.duplicates import duplicate_groups
from topicsieve.classification.folds import assign_folds, fold_rows
from topicsieve.engine.blocks import Blocks, sampling_keys, take_rows
from topicsieve.kernels.threads import thread_map

# Three folds would take half the time, and raise the log loss by about 1%.
_N_FOLDS = 5
# Held-out documents that settle the probabilities' scale. Further folds would only take time.
_ENOUGH_HELD_OUT = 2000
# The most documents, and the most of their non-zero counts, that calibration brings into memory.
_MAX_DOCUMENTS, _MAX_CELLS = 50_000, 10_000_000


class TopicFold(NamedTuple):
    """Held-out documents and their classes, with topics that were fitted without them."""

    topics: ClassTopics
    counts: Counts
    codes: Ints

    def compact(self) -> "TopicFold":
        """Drop the words that the documents lack, which would be most of the memory and work."""
        words = np.flatnonzero(document_frequencies(self.counts))
        table, seen = self.topics.topic_word.T[words].T, self.topics.seen[words]
        topics = replace(self.topics, topic_word=table, seen=seen)
        return TopicFold(topics, self.counts[:, words], self.codes)


class LabelledCounts(NamedTuple):
    """Documents in memory, all of which have a class."""

    counts: Counts
    codes: Ints

    @classmethod
    def sample(cls, blocks: Blocks, codes: Ints, n_words: Ints) -> "LabelledCounts":
        """Take the labelled documents, or an even sample of very many, with every class in it.

        ``n_words`` has each document's number of distinct words.
        """
        labelled = codes >= 0
        share = min(_MAX_DOCUMENTS / labelled.sum(), _MAX_CELLS / n_words[labelled].sum())
        wanted = sampling_keys(np.arange(len(codes))) < share
        wanted[np.unique(codes, return_index=True)[1]] = True
        wanted &= labelled
        return cls(take_rows(blocks, lambda rows: wanted[rows]), codes[wanted])

    def held_out_rows(self, vocabulary: Sequence[str], seed: int) -> list[Ints]:
        """Return the rows of each fold. Duplicates and near-duplicates share one."""
        groups = duplicate_groups(self.counts, vocabulary)
        return fold_rows(assign_folds(self.codes, groups, _N_FOLDS, np.random.default_rng(seed)))

    def fit_folds(self, trainer: ClassTopicTrainer, min_folds: int, n_jobs: int) -> list[TopicFold]:
        """Fit as many folds as calibration needs, and at least ``min_folds`` if there are any."""
        n_folds = max(min_folds, -(-_ENOUGH_HELD_OUT * _N_FOLDS // len(self.codes)))
        held_by_fold = self.held_out_rows(trainer.vocabulary, trainer.seed)[:n_folds]
        return thread_map(lambda held: self.fit_fold(trainer, held).compact(), held_by_fold, n_jobs)

    def fit_fold(self, trainer: ClassTopicTrainer, held: Ints) -> TopicFold:
        """Fit topics without the ``held`` rows, and return them with those rows."""
        codes = self.codes.copy()
        codes[held] = -1
        return TopicFold(trainer.fit(self.counts, codes)[0], self.counts[held], self.codes[held])


def calibrate(
    topics: ClassTopics, training: LabelledCounts, folds: Sequence[TopicFold], n_jobs: int | None
) -> Blend:
    """Fit the scale and the biases of the scores on the folds, under the maps of ``topics``."""

    def score(fold: TopicFold) -> Floats:
        return replace(fold.topics, maps=topics.maps).infer(fold.counts, n_jobs).scores

    rows = scale_sample(len(training.codes))
    sample = TopicFold(topics, training.counts[rows], training.codes[rows]).compact()
    own, *held = thread_map(score, [sample, *folds], n_jobs)
    codes = np.concatenate([np.empty(0, int), *(fold.codes for fold in folds)])
    return Blend.fit(np.concatenate([own[:0], *held])[None], codes, np.array([score_scale(own)]))
