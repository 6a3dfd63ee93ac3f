"""The exact counts behind a report, which add up over batches of documents."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Array, Counts, Floats, Ints, document_frequencies, group_sizes
from topicsieve.assignment.assignment import Assignment
from topicsieve.mentions.finding import mention_matrix
from topicsieve.tables.profiles import document_frequencies_by_topic


@dataclass(frozen=True)
class Totals:
    """What is counted over all documents, even where the rest of a report rests on a sample.

    Attributes
    ----------
    n_rows : int
        The rows of the input. If the model cuts texts, all else counts passages.
    main_by_batch : tuple of arrays of int
        Each document's main topic, or -1. `main` joins them.
    subtopics_by_batch : tuple of arrays of int
        Likewise its subtopic, if the model has any. `subtopics` joins them.
    clauses_by_batch : tuple of polars.DataFrame
        The distinct ``row``, ``topic`` and ``subtopic`` of each batch's clauses. `mentions` and
        `subtopic_mentions` join them.
    fingerprints_by_batch : tuple of arrays of uint64
        A hash of each document's words, by which copies are known. `fingerprints` joins them.
    share_totals : array of shape (n_topics,)
        The sum of each topic's shares.
    document_frequencies : sparse matrix of shape (1 + n_topics, n_words)
        Among the documents without a topic, and then among each topic's.
    flags : Counter of str
        The documents with each flag.
    """

    n_rows: int
    main_by_batch: tuple[Ints, ...]
    subtopics_by_batch: tuple[Ints, ...]
    clauses_by_batch: tuple[pl.DataFrame, ...]
    fingerprints_by_batch: tuple[Array, ...]
    share_totals: Floats
    document_frequencies: Counts
    flags: Counter[str]

    @classmethod
    def of(cls, assignment: Assignment) -> Self:
        return cls(
            len(assignment.given),
            (assignment.main.astype(np.int32),),
            () if assignment.subtopics is None else (assignment.subtopics.astype(np.int32),),
            (assignment.clauses["row", "topic", "subtopic"].unique().cast(pl.Int32),),
            (assignment.fingerprints,),
            assignment.theta.sum(axis=0, dtype=np.float64),
            document_frequencies_by_topic(
                assignment.counts, assignment.main + 1, assignment.n_topics + 1
            ),
            Counter(dict(assignment.flags.drop_nulls().value_counts().rows())),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.n_rows + other.n_rows,
            self.main_by_batch + other.main_by_batch,
            self.subtopics_by_batch + other.subtopics_by_batch,
            self.clauses_by_batch + other.clauses_by_batch,
            self.fingerprints_by_batch + other.fingerprints_by_batch,
            self.share_totals + other.share_totals,
            self.document_frequencies + other.document_frequencies,
            self.flags + other.flags,
        )

    @cached_property
    def main(self) -> Ints:
        return np.concatenate(self.main_by_batch)

    @cached_property
    def subtopics(self) -> Ints:
        return np.concatenate([np.empty(0, np.int32), *self.subtopics_by_batch])

    @cached_property
    def fingerprints(self) -> Array:
        return np.concatenate(self.fingerprints_by_batch)

    @cached_property
    def sizes(self) -> Ints:
        return group_sizes(self.main, len(self.share_totals))

    @cached_property
    def mentions(self) -> Counts:
        """Documents x topics, with a 1 for each mention."""
        return self._mentions("topic", len(self.share_totals))

    def subtopic_mentions(self, n_subtopics: int) -> Counts:
        """Return documents x subtopics, with a 1 for each mention."""
        return self._mentions("subtopic", n_subtopics)

    def _mentions(self, level: str, width: int) -> Counts:
        batches = zip(self.clauses_by_batch, self.main_by_batch, strict=True)
        parts = [mention_matrix(clauses, level, (len(main), width)) for clauses, main in batches]
        return sparse.vstack(parts, "csr")


def mention_columns(mentions: Counts, main: Ints) -> dict[str, Array]:
    """Return the columns by which a table of topics or subtopics counts mentions.

    Both shares are of the documents that have a main topic, so they leave out empty answers.
    """
    documents, n_answers = document_frequencies(mentions), max(int(np.sum(main >= 0)), 1)
    return {
        "main_share": group_sizes(main, len(documents)) / n_answers,
        "mentions": documents.astype(np.int64),
        "mention_share": documents / n_answers,
    }
