"""An analyst's corrections of single documents, which are kept by row beside the model.

The model learns from them (`teaching`), but recognises no document. What makes them hold exactly is
this table, which belongs to one collection.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.edits import Drop, Edit, EditInput, Merge, Split, single_steps
from topicsieve.curation.population import Population
from topicsieve.engine.inference import main_topics
from topicsieve.models.base import TopicEstimator


class Correction(NamedTuple):
    """That the document in ``row`` has ``topic``, or with -1 none, and not ``former``.

    ``edit`` is the place in ``edits_`` of the edit that made it, after which the topics had these
    numbers. A document that was confirmed has the same topic twice.
    """

    edit: int
    row: int
    topic: int
    former: int


class HeldDocuments(NamedTuple):
    """The corrected documents as the edits since have left them, in the order of their rows."""

    rows: Ints
    theta: Floats  # All of a document's share lies in one topic, or it has none.
    former: Ints


class Sample(NamedTuple):
    """That some documents are the sorted ``rows`` of a population, and each stands for so many."""

    population: Population
    rows: Ints
    weights: Floats


@dataclass(frozen=True)
class EditedAssignment(Assignment):
    """Documents under an edited model. ``theta`` has the corrections in it.

    Attributes
    ----------
    corrections : tuple of Correction
    known_subtopics : ndarray of shape (n_documents,), or None
        Each document's subtopic, which an edit works out from the last without much inference.
    sample : Sample or None
        If the documents are a sample of more than fit in memory: see `curation.sampled`.
    """

    corrections: tuple[Correction, ...] = ()
    known_subtopics: Ints | None = field(default=None, repr=False)
    sample: Sample | None = field(default=None, repr=False)

    @cached_property
    def held(self) -> HeldDocuments:
        return follow(self.corrections, self.model.unedited, self.model.edits_, self.all_counts)

    @cached_property
    def corrected(self) -> Bools:
        """Whether the analyst gave each document its topic."""
        return np.isin(np.arange(len(self.theta)), [one.row for one in self.corrections])

    @cached_property
    def subtopics(self) -> Ints | None:
        return super().subtopics if self.known_subtopics is None else self.known_subtopics

    @cached_property
    def outliers(self) -> Bools:
        return super().outliers & ~self.corrected

    @cached_property
    def clauses(self) -> pl.DataFrame:
        """As in `Assignment`, less any mention of the topic from which a document was taken."""
        if not self.corrections:
            return super().clauses
        rows, _, former = self.held
        taken = pl.DataFrame({"row": rows, "topic": former}).filter(former != self.main[rows])
        clauses = super().clauses.filter(~pl.col("row").is_in(rows[self.main[rows] < 0].tolist()))
        return clauses.join(taken, ["row", "topic"], "anti", maintain_order="left")

    @cached_property
    def flags(self) -> pl.Series:
        """As in `Assignment`. A corrected document has none, even if it was given no topic."""
        return super().flags.clone().scatter(np.flatnonzero(self.corrected), None)


def corrections_of(assignment: Assignment) -> tuple[Correction, ...]:
    """Return the corrections of any assignment. One that was never edited has none."""
    return assignment.corrections if isinstance(assignment, EditedAssignment) else ()


def sample_of(assignment: Assignment) -> Sample | None:
    """Return what an assignment is a sample of, or None if it has all the documents."""
    return assignment.sample if isinstance(assignment, EditedAssignment) else None


def follow(
    corrections: Sequence[Correction], base: TopicEstimator, edits: Sequence[Edit], counts: Counts
) -> HeldDocuments:
    """Take corrections through the edits that came after them. ``counts`` has all documents.

    A document goes with its topic through a merge, a split or a drop. Nothing that the model
    learns later, such as a code, takes it away. Of two corrections of one row the later holds.
    """
    rows = np.unique([one.row for one in corrections]).astype(np.int64)
    # Each document comes twice: once with its topic, and once with the one that it was taken from.
    theta = np.zeros((2 * len(rows), len(base.components_)), np.float32)
    documents = EditInput.of(base, edits, counts[np.tile(rows, 2)])
    for number, edit in enumerate(edits):
        for step in single_steps([edit]):
            after = step.shares(theta, documents)
            unmoved = ((0, 0), (0, max(after.shape[1] - theta.shape[1], 0)))
            theta = after if isinstance(step, Merge | Split | Drop) else np.pad(theta, unmoved)
        for one in (one for one in corrections if one.edit == number):
            place = np.searchsorted(rows, one.row)
            theta[place] = np.arange(theta.shape[1]) == one.topic
            theta[len(rows) + place] = np.arange(theta.shape[1]) == one.former
    return HeldDocuments(rows, theta[: len(rows)], main_topics(theta[len(rows) :]))
