"""Applying a sheet: its plan becomes the steps of one edit."""

from dataclasses import replace
from typing import Any

import numpy as np

from topicsieve.assignment.assignment import Assignment
from topicsieve.curation import requests
from topicsieve.curation.editing import Draft
from topicsieve.curation.edits import (
    Categorise,
    Describe,
    Edit,
    EditGroup,
    LabelSubtopics,
    Rename,
    remaining,
)
from topicsieve.curation.keys import Keys, digest, document_hash
from topicsieve.curation.sampled import sample_including
from topicsieve.curation.sheet.file import read_sheet
from topicsieve.curation.sheet.matching import carry_over, foreign_share
from topicsieve.curation.sheet.plan import Plan, Planner
from topicsieve.curation.sheet.rows import CORRECTED, Row, listed_ids
from topicsieve.curation.splitting import by_subtopics
from topicsieve.errors import InputError, warn
from topicsieve.tables.quoting import counted


def apply_sheet(assignment: Assignment, source: Any, *, match: bool) -> Assignment:
    """Return the documents after all that a sheet asks, as `Analysis.apply_codebook` describes."""
    rows, keys = read_sheet(source), Keys.of(assignment.model)
    # It tells this sheet's edit from any other, and does not depend on the order of the rows.
    sheet_hash = digest(sorted(sorted(row.cells.items()) for row in rows))
    notes: list[str] = []
    foreign = foreign_share(rows, keys)
    if foreign == 1 and not match:
        raise InputError(
            "This codebook was made for another fit. To apply it to the topics that are like its "
            "own, pass --match (in Python, match=True)."
        )
    assignment = _with_documents(assignment, rows)
    if foreign and match:
        is_applied = any(sheet_hash in edit.identity for edit in assignment.model.edits_)
        rows, notes = ([], []) if is_applied else carry_over(rows, assignment, keys)
    plan, draft = Planner(assignment, keys, rows).plan(), Draft(assignment)
    heads = _regroup(draft, plan)
    draft.add(*_label_steps(draft, plan, heads))
    draft.correct({row: heads.index(head) if head else -1 for row, head in plan.documents.items()})
    for note in [*notes, *plan.notes]:
        warn(note)
    if not draft.steps:
        warn("The codebook asks for nothing that is not so already, so nothing was changed.")
        return assignment
    note = f"Applied a codebook: {counted(len(draft.steps), 'change')}."
    return draft.finish(EditGroup(note, draft.steps, sheet_hash))


def _with_documents(assignment: Assignment, rows: list[Row]) -> Assignment:
    """Add the documents that a sheet names to a sample, and make each ``position`` the sample's."""
    if (sample := assignment.sample) is None:
        return assignment
    ids = [row["document"] for row in rows if not row.key]
    ids += [name for row in rows for name in listed_ids(f"{row['like']};{row['unlike']}")]
    keyed = [row for row in rows if row.level == "document" and row.key]
    positions = [min(row.position or 0, len(sample.population) - 1) for row in keyed]
    wider = sample_including(assignment, ids, positions)
    places = np.searchsorted(wider.input_rows, positions).tolist()
    found = {document_hash(wider, place) for place in places}
    # In another input, a document is known by its text alone.
    if lost := {row.hash for row in keyed if row.action or row.letter == CORRECTED} - found:
        batches = (Assignment.infer(wider.model, one) for one in sample.population.corpora())
        hashes = (document_hash(one, n) for one in batches for n in range(len(one.corpus)))
        first: dict[str, int] = {}
        for position, own in enumerate(hashes):
            if own in lost:
                first.setdefault(own, position)
        wider = sample_including(wider, ids, list(first.values()))
        places = np.searchsorted(wider.input_rows, positions).tolist()
    for row, place in zip(keyed, places, strict=True):
        row.position = place
    return wider


def _regroup(draft: Draft, plan: Plan) -> list[Row]:
    """Add the codes, and split, merge and drop. Return the head of each topic that results."""
    model = draft.start.model
    heads = [next(iter(pieces)) for pieces in plan.pieces] + [head for _, head in plan.codes]
    steps: list[Edit] = [edit for edit, _ in plan.codes]
    for topic, pieces in enumerate(plan.pieces):
        if len(pieces) > 1:
            names = [model.topic_names_[topic]]
            names += [_name_of(draft.start, own) for own in list(pieces.values())[1:]]
            fitted = np.concatenate(list(pieces.values()))
            parts = np.repeat(np.arange(len(pieces)), [len(own) for own in pieces.values()])
            note = f'Took {_quoted(names[1:])} out of "{names[0]}".'
            steps.append(replace(by_subtopics(model, topic, fitted, parts, names), note=note))
            heads += list(pieces)[1:]
    draft.add(*steps)

    for head, label in plan.labels.items():
        if len(members := [t for t, own in enumerate(heads) if own is head]) > 1:
            names = [draft.now.model.topic_names_[topic] for topic in members]
            note = f'Merged {_quoted(names)} as "{label.name}".'
            draft.add(
                requests.merged(draft.now.model, members, note, label.name, given=label.given)
            )
            heads = [heads[topic] for topic in remaining(len(heads), members[1:])]
    if members := [topic for topic, head in enumerate(heads) if head not in plan.labels]:
        note = f"Dropped {_quoted([draft.now.model.topic_names_[topic] for topic in members])}."
        draft.add(replace(requests.drop(draft.now.model, members), note=note))
    return [heads[topic] for topic in remaining(len(heads), members)]


def _label_steps(draft: Draft, plan: Plan, heads: list[Row]) -> list[Edit]:
    """Return the steps that give the topics and subtopics the labels that they still lack."""
    steps: list[Edit] = []
    labels = Keys.of(draft.now.model).labels
    # Of two spellings of a category, one that is in use wins, or else the first.
    wanted, in_use = ([one.category or "" for one in own] for own in (plan.labels.values(), labels))
    spelling: dict[str, str] = {}
    for written in sorted(wanted, key=lambda one: one not in in_use):
        spelling.setdefault(requests.name_key(written), written)
    for topic, (now, head) in enumerate(zip(labels, heads, strict=True)):
        name, text = plan.labels[head].name, plan.labels[head].description
        category = spelling[requests.name_key(plan.labels[head].category or "")] or None
        if name != now.name:
            steps.append(Rename(f'Renamed "{now.name}" to "{name}".', topic, name))
        if category != now.category:
            where = f'the category "{category}"' if category else "no category"
            steps.append(Categorise(f'Put "{name}" in {where}.', [topic], category))
        if text != now.description:
            steps.append(Describe(f'Described "{name}".', topic, text))
    names, descriptions = plan.subtopic_labels["name"], plan.subtopic_labels["description"]
    if changed := names.keys() | descriptions.keys():
        note = f"Named or described {len(changed):,} of the subtopics."
        steps.append(LabelSubtopics(note, names, {k: v or None for k, v in descriptions.items()}))
    return steps


def _name_of(assignment: Assignment, fitted: list[int]) -> str:
    """Return a name for some subtopics, which they have while they are on their way."""
    assert assignment.subtopic_table is not None
    numbers = map(Keys.of(assignment.model).fitted.index, fitted)
    return " + ".join(assignment.subtopic_table["name"][number] for number in numbers)


def _quoted(names: list[str]) -> str:
    return " and ".join(f'"{name}"' for name in names)
