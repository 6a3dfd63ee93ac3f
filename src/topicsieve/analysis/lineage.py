"""Telling whether a save would lose edits that a folder of results holds."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from topicsieve.models.base import TopicEstimator


class Revision(NamedTuple):
    """What sets one state of an analysis apart: its fitted topics, edits and stability scores."""

    topics: list[str]
    edits: list[str]
    stability: str  # As JSON, in which a score of NaN equals itself.

    @classmethod
    def of(cls, model: TopicEstimator, stability: Mapping[str, float]) -> Self:
        base, edits = model.unedited, model.edits_
        return cls(base.topic_keys(), [edit.note for edit in edits], json.dumps(stability))

    def has_edits_of(self, other: "Revision") -> bool:
        """Tell whether this has the other's fit, and its edits begin with all of the other's."""
        return self.topics == other.topics and self.edits[: len(other.edits)] == other.edits


class Lineage(NamedTuple):
    """The revisions through which an analysis has passed, and the folder it was opened from."""

    revisions: tuple[Revision, ...] = ()
    origin: Path | None = None

    def then(self, revision: Revision) -> Self:
        """Return the lineage with one more revision."""
        return self._replace(revisions=(*self.revisions, revision))

    def after_saving(self, folder: Path) -> Self:
        """Forget what the origin no longer holds, so that someone's later undo is noticed."""
        return self._replace(revisions=self.revisions[-1:]) if self.comes_from(folder) else self

    def comes_from(self, folder: Path) -> bool:
        """Tell whether the analysis was opened from this folder."""
        return self.origin == folder.resolve()

    def continues(self, saved: Revision, folder: Path) -> bool:
        """Tell whether the analysis has seen all that ``folder`` holds, and so may replace it."""
        if self.comes_from(folder):
            return saved in self.revisions
        return any(revision.has_edits_of(saved) for revision in self.revisions)
