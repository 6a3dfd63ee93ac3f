"""Making edits take effect on documents, with as little inference as each allows.

An edit starts from the shares that the documents already have. So a rename infers nothing, a merge
or a drop infers the subtopics of the documents that it touches, and any other infers all once.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from topicsieve.arrays import Array, Counts, Floats, Ints, group_sizes
from topicsieve.assignment.assignment import Assignment, Correction
from topicsieve.curation.codes import with_matches
from topicsieve.curation.corrections import follow
from topicsieve.curation.curated_model import CuratedModel
from topicsieve.curation.edits import (
    Edit,
    EditGroup,
    EditInput,
    number_subtopics,
    queries_of,
)
from topicsieve.curation.teaching import learn
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.tables.quoting import counted

# The slow properties of an `Assignment` that no edit changes, and those that no label does.
_FREE_OF_EDITS = ("counts", "cuts", "fingerprints", "misfits")
_FREE_OF_NAMES = ("clauses", "fit_scores", "outliers", "profiles")


class Draft:
    """Changes that are made one after another, and end as one edit.

    Attributes
    ----------
    start : Assignment
        The documents before any of them.
    now : Assignment
        The documents after the changes so far, from which to make the next.
    steps : list of Edit
    """

    def __init__(self, start: Assignment) -> None:
        self.start = self.now = start
        self.steps: list[Edit] = []
        self._corrections: list[Correction] = []

    def add(self, *steps: Edit) -> None:
        """Make some changes, in one pass over the documents."""
        if not steps:
            return
        self.steps += steps
        now, edits = self.now, [*self.start.model.edits_, *self.steps]
        counts, theta, group = _counts_for(now, edits), now.theta, EditGroup("", list(steps))
        if any(step.supersedes for step in steps):
            theta = _infer_theta(now, edits, counts)
        elif not group.only_labels:
            parts = _in_parts(now, edits, counts, theta)
            theta = np.concatenate([group.shares(shares, part) for part, shares in parts])
        self.now = _under_edits(now, edits, counts, theta, now.corrections)

    def correct(self, topics: Mapping[int, int]) -> None:
        """As the last step, give rows their right topics, or with -1 none, and learn from them."""
        now, place = self.now, len(self.start.model.edits_)
        settled = {one.row for one in now.corrections}
        new = {row: t for row, t in topics.items() if row not in settled or now.main[row] != t}
        if not new:
            return
        self._corrections = [
            Correction(place, row, t, int(now.main[row])) for row, t in new.items()
        ]
        n_moved = sum(one.topic != one.former for one in self._corrections)
        done = {"corrected": n_moved, "confirmed": len(new) - n_moved}
        note = " and ".join(f"{verb} {counted(n, 'document')}" for verb, n in done.items() if n)
        self.add(learn(now, new, f"{note.capitalize()}."))

    def finish(self, edit: Edit) -> Assignment:
        """Return the documents after ``edit``, which stands for all the steps."""
        now, edits = self.now, [*self.start.model.edits_, edit]
        corrections = (*now.corrections, *self._corrections)
        after = _under_edits(now, edits, now.all_counts, now.theta, corrections)
        return _finished(after, self.start, only_labels=edit.only_labels)


def edited(assignment: Assignment, edit: Edit) -> Assignment:
    """Return the same documents under the edited model."""
    draft = Draft(assignment)
    draft.add(edit)
    return draft.finish(edit)


def undone(assignment: Assignment) -> Assignment:
    """Return the same documents under the model as it was before its last edit."""
    if not assignment.model.edits_:
        raise InputError("There is nothing to undo: the model is as it was fitted.")
    *edits, last = assignment.model.edits_
    corrections = tuple(one for one in assignment.corrections if one.edit < len(edits))
    counts, theta = _counts_for(assignment, edits), assignment.theta
    if not last.only_labels:
        theta = _infer_theta(assignment, edits, counts)
    after = _under_edits(assignment, edits, counts, theta, corrections)
    return _finished(after, assignment, only_labels=last.only_labels)


def resized(assignment: Assignment, n_topics: int) -> Assignment:
    """Return the same documents under the model's tree, cut into another number of topics."""
    if assignment.model.edits_:
        raise InputError("Resizing would lose the edits; undo them first, or merge and split.")
    if not isinstance(assignment.model, TopicModel):
        raise InputError("Only the default model can be resized; fit this one again.")
    model = assignment.model.resize(n_topics)
    return replace(assignment, model=model, theta=model.infer(assignment.all_counts))


def with_corrections(assignment: Assignment, corrections: Sequence[Correction]) -> Assignment:
    """Apply the corrections that a folder kept to what its model says of its documents."""
    if not corrections:
        return assignment
    corrections, edits = tuple(corrections), list(assignment.model.edits_)
    if not all(
        0 <= c.edit < len(edits) and 0 <= c.row < len(assignment.theta) for c in corrections
    ):
        raise InputError("The folder's corrections do not fit its model; copy it again.")
    after = _under_edits(assignment, edits, assignment.all_counts, assignment.theta, corrections)
    return _find_subtopics(after, None)


def _counts_for(assignment: Assignment, edits: Sequence[Edit]) -> Counts:
    """Return what the model with these edits would count, and run queries only if they are new."""
    base = assignment.model.unedited
    if queries_of(edits) == queries_of(assignment.model.edits_):
        return assignment.all_counts
    counts = assignment.all_counts[:, : base.n_features_in_]
    return with_matches(counts, assignment.corpus, edits, base.pipeline_)


def _under_edits(
    like: Assignment,
    edits: list[Edit],
    counts: Counts,
    theta: Floats,
    corrections: tuple[Correction, ...],
) -> Assignment:
    """Put the corrections into ``theta``, and measure the edited model's sizes on it."""
    base, former = like.model.unedited, None
    if corrections:
        rows, held, former = follow(corrections, base, edits, counts)
        theta = theta.copy()
        theta[rows] = held
    weighted = theta if like.sample is None else theta * like.sample.weights[:, None]
    model = CuratedModel.of(base, edits, counts, weighted) if edits else base
    return replace(
        like,
        model=model,
        all_counts=counts,
        theta=theta,
        corrections=corrections,
        former_topics=former,
    ).knowing(**like.known(*_FREE_OF_EDITS))


def _infer_theta(assignment: Assignment, edits: Sequence[Edit], counts: Counts) -> Floats:
    """Return theta from the start, for a change that cannot be made to the present shares."""
    parts = EditInput.in_chunks(assignment.model.unedited, edits, counts)
    return np.concatenate([part.edited_shares(edits) for part in parts])


def _in_parts(
    assignment: Assignment, edits: Sequence[Edit], counts: Counts, values: Array
) -> Iterator[tuple[EditInput, Array]]:
    """Yield the documents in chunks, each with its rows of ``values``."""
    start = 0
    for part in EditInput.in_chunks(assignment.model.unedited, edits, counts):
        yield part, values[start : (start := start + part.counts.shape[0])]


def _finished(after: Assignment, before: Assignment, *, only_labels: bool) -> Assignment:
    """Add the subtopics and, if no document has moved, what was worked out for them before."""
    finished = _find_subtopics(after, before)
    if only_labels and isinstance(finished.model, CuratedModel):
        _keep_sizes(finished.model, before.model)
    return finished.knowing(**before.known(*_FREE_OF_NAMES)) if only_labels else finished


def _keep_sizes(model: CuratedModel, old: TopicEstimator) -> None:
    """Give a relabelled model its former sizes, which may be of other documents than these."""
    model.topic_documents_, model.topic_shares_ = old.topic_documents_, old.topic_shares_
    model.topic_tokens_ = old.topic_tokens_
    if isinstance(old, TopicModel):
        documents, *_ = old.tree_.sizes(old.inner_.topic, old.subtopic_of_inner_)
        model.subtopic_documents_ = documents.astype(np.int64)
    elif isinstance(old, CuratedModel) and old.subtopic_documents_ is not None:
        model.subtopic_documents_ = old.subtopic_documents_


def _find_subtopics(after: Assignment, before: Assignment | None) -> Assignment:
    """Give each document its subtopic, and infer it only where ``before`` does not show it."""
    model, base = after.model, after.model.unedited
    if not isinstance(base, TopicModel):
        return after
    pairs = number_subtopics(base, model.edits_)
    found = np.full(len(after.main), -1)
    if before is not None:
        found = _surviving_subtopics(after.main, pairs, before)
    rows = np.flatnonzero((found < 0) & (after.main >= 0))
    if len(rows):
        parts = _in_parts(after, model.edits_, after.all_counts[rows], after.main[rows])
        found[rows] = np.concatenate([part.subtopics(main, pairs) for part, main in parts])
    if isinstance(model, CuratedModel):
        model.subtopic_documents_ = group_sizes(found, len(pairs))
    return after.knowing(subtopics=found)


def _surviving_subtopics(
    main: Ints, pairs: list[tuple[int, int | None]], before: Assignment
) -> Ints:
    """Return each document's subtopic if it is still the best of its topic's, and otherwise -1.

    It is, if the document's topic has that subtopic and none that its former topic lacked.
    """
    assert before.subtopics is not None
    earlier = number_subtopics(before.model.unedited, before.model.edits_)
    topic_before = {fitted: topic for topic, fitted in earlier}
    sources: dict[int, set[int | None]] = {}
    for topic, fitted in pairs:
        sources.setdefault(topic, set()).add(topic_before.get(fitted))
    # The last row and column serve the documents without a topic, now or before.
    new_number = np.full((len(sources) + 1, len(earlier) + 1), -1)
    place = {fitted: number for number, (_, fitted) in enumerate(earlier)}
    for number, (topic, fitted) in enumerate(pairs):
        if fitted is None:
            new_number[topic] = number
        elif len(sources[topic]) == 1 and fitted in place:
            new_number[topic, place[fitted]] = number
    return new_number[main, before.subtopics]
