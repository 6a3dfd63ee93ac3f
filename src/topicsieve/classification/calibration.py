"""Turning the scores of `ClassTopics` into probabilities, by documents that they have not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints
from topicsieve.classification.blend import Blend, spread, spread_rows
from topicsieve.classification.class_topics import ClassTopics, Recipe
from topicsieve.classification.folds import assign_folds
from topicsieve.classification.map_learning import Fold
from topicsieve.engine.block_rows import take_rows
from topicsieve.engine.blocks import Blocks, LocalBlocks
from topicsieve.engine.resuming import Checkpoint
from topicsieve.kernels.threads import thread_count, thread_map

# Three folds would take half the time, and raise the log loss by about 1%.
N_FOLDS = 5
# The most documents of a fold that are brought into memory.
_MOST_HELD_OUT = 10_000


@dataclass(frozen=True)
class Calibration:
    """Documents, their classes' codes or -1, and how to fit topics to them."""

    recipe: Recipe
    blocks: Blocks
    codes: Ints

    def held_rows(self, most: int) -> list[Ints]:
        """Return at most so many rows of each fold."""
        rng, rows = np.random.default_rng(self.recipe.seed), np.flatnonzero(self.codes >= 0)
        folds = assign_folds(self.codes[rows], N_FOLDS, rng)
        return [np.sort(rng.permutation(rows[folds == k])[:most]) for k in range(folds.max() + 1)]

    def among(self, n_fits: int) -> Self:
        """Return one with its share of the threads, for so many fits side by side."""
        n_jobs = -(-thread_count(self.recipe.n_jobs) // n_fits)
        return replace(self, recipe=replace(self.recipe, n_jobs=n_jobs))

    def refit(self, held: Ints) -> ClassTopics:
        """Fit the topics without some documents."""
        others = self.codes.copy()
        others[held] = -1
        return self.recipe.fit(self.blocks, others)[0]

    def fold(self, topics: ClassTopics, rows: Ints) -> Fold:
        """Return some documents, with what they need of the topics."""
        counts = take_rows(self.blocks, lambda numbers: np.isin(numbers, rows))
        return Fold(topics, counts, self.codes[rows]).compact()

    def fit(
        self, n_folds: int, checkpoint: Checkpoint | None
    ) -> tuple[ClassTopics, pl.DataFrame, list[Fold]]:
        """Return the topics of all the documents, their history, and the first folds."""
        # Documents from a disk or a cluster are there to save memory, so their fits take turns.
        at_hand = isinstance(self.blocks, LocalBlocks) and self.blocks.in_memory
        tasks = [None, *self.held_rows(_MOST_HELD_OUT)[:n_folds]]
        each = self.among(len(tasks) if at_hand else 1)

        def work(held: Ints | None) -> Any:
            if held is None:
                return each.recipe.fit(self.blocks, self.codes, checkpoint)
            return self.fold(each.refit(held), held)

        (topics, history), *folds = thread_map(work, tasks, self.recipe.n_jobs if at_hand else 1)
        return topics, history, folds

    def blend(self, topics: ClassTopics, folds: Sequence[Fold]) -> Blend:
        """Fit the scale and the biases of the scores, under the maps of these ``topics``."""
        n_jobs, rows = self.recipe.n_jobs, np.flatnonzero(self.codes >= 0)

        def score(fold: Fold) -> Floats:
            return replace(fold.topics, maps=topics.maps).fit_documents(fold.counts, n_jobs).scores

        sample = self.fold(topics, rows[spread_rows(len(rows))])
        own, *held = thread_map(score, [sample, *folds], n_jobs)
        codes = np.concatenate([np.empty(0, int), *(fold.codes for fold in folds)])
        return Blend.fit(np.concatenate([own[:0], *held])[None], codes, np.array([spread(own)]))
