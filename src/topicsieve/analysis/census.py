"""The exact counts behind a report, which add up over batches of documents."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from topicsieve.analysis.assignment import Assignment
from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.tables.profiles import count_holders


@dataclass(frozen=True)
class Census:
    """What is counted over all documents, even where the rest of a report rests on a sample."""

    n_rows: int  # Of the input. All else counts passages, where the model cuts texts.
    main_by_batch: tuple[Ints, ...]
    share_totals: Floats
    # The documents that hold each word: first of those without a topic, then of each topic.
    holders: Counts
    flags: Counter[str]

    @classmethod
    def of(cls, reading: Assignment, flags: pl.Series) -> Self:
        return cls(
            len(reading.given),
            (reading.main.astype(np.int32),),
            reading.theta.sum(axis=0, dtype=np.float64),
            count_holders(reading.counts, reading.main + 1, reading.n_topics + 1),
            Counter(dict(flags.drop_nulls().value_counts().rows())),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.n_rows + other.n_rows,
            self.main_by_batch + other.main_by_batch,
            self.share_totals + other.share_totals,
            self.holders + other.holders,
            self.flags + other.flags,
        )

    @cached_property
    def main(self) -> Ints:
        return np.concatenate(self.main_by_batch)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.main + 1, minlength=len(self.share_totals) + 1)[1:]
