"""Making an analyst's corrections of single documents hold through later edits.

The model learns from them (`teaching`), but recognises no document. They hold exactly because an
`Assignment` keeps them by row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.assignment.assignment import Correction
from topicsieve.curation.edits import Drop, Edit, EditInput, Merge, Split, single_steps
from topicsieve.engine.inference import main_topics
from topicsieve.models.base import TopicEstimator


class HeldDocuments(NamedTuple):
    """The corrected documents as the edits since have left them, in the order of their rows."""

    rows: Ints
    theta: Floats  # All of a document's share lies in one topic, or it has none.
    former: Ints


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
