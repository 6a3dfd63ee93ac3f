"""Checking what an analyst asks for, and turning it into an edit of the model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.codes import AddCode, Code
from topicsieve.curation.editing import Draft
from topicsieve.curation.edits import (
    Categorise,
    Describe,
    Drop,
    Edit,
    EditGroup,
    LabelSubtopics,
    Merge,
    Rename,
    number_subtopics,
)
from topicsieve.curation.keys import digest, row_finder
from topicsieve.curation.retrieval import find_code
from topicsieve.curation.sampled import sample_including
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator

# A topic's number, or its name.
Topic = int | str


def find_topic(model: TopicEstimator, topic: Topic) -> int:
    """Return the number of a topic given by number or name. Digits are always a number."""
    names = model.topic_names_
    if isinstance(topic, str) and not topic.strip().isdecimal():
        found = [n for n, name in enumerate(names) if name_key(name) == name_key(topic)]
        if found:
            return found[0]
    elif isinstance(topic, Integral | str) and 0 <= int(topic) < len(names):
        return int(topic)
    raise InputError(
        f'There is no topic "{topic}"; give a number from 0 to {len(names) - 1}, or a whole name.'
    )


def rename(model: TopicEstimator, topic: Topic, name: str) -> Rename:
    """Return the edit that renames a topic."""
    number = find_topic(model, topic)
    name = _free_name(model, name, [number])
    return Rename(f'Renamed {label(model, number)} to "{name}".', number, name)


def rename_all(
    model: TopicEstimator,
    topics: Mapping[int, tuple[str, str | None]],
    note: str,
    subtopics: Mapping[int, tuple[str, str | None]] | None = None,
) -> EditGroup:
    """Return one edit that gives a name and a description to topics and subtopics, by number.

    Topics may swap their names. A description of None leaves the present one.
    """
    names = dict(enumerate(model.topic_names_)) | {t: name for t, (name, _) in topics.items()}
    steps: list[Edit] = []
    for topic, (name, description) in topics.items():
        name = checked_name(name, [other for t, other in names.items() if t != topic])
        steps.append(Rename(f'Renamed {label(model, topic)} to "{name}".', topic, name))
        if description is not None:
            steps.append(Describe(f'Described "{name}".', topic, description))
    if subtopics:
        fitted = [one for _, one in number_subtopics(model.unedited, model.edits_)]
        # A topic that is its own subtopic has one name for both.
        own = {one: pair for n, pair in subtopics.items() if (one := fitted[n]) is not None}
        given = {one: checked_name(name, []) for one, (name, _) in own.items()}
        described = {one: text for one, (_, text) in own.items() if text is not None}
        steps.append(LabelSubtopics(f"Named {len(own):,} subtopics.", given, dict(described)))
    return EditGroup(note, steps, digest((topics, subtopics)))


def merge(model: TopicEstimator, topics: Sequence[Topic], name: str | None) -> Merge:
    """Return the edit that merges topics. Without a name, one that the user gave is kept."""
    members = _find_topics(model, topics)
    if len(members) < 2:
        raise InputError("A merge needs at least two different topics.")
    weights = _token_shares(model, members)
    by_size = [members[i] for i in np.argsort(-weights, kind="stable")]
    if name is None:
        name = next(filter(None, map(model.given_names().get, by_size)), None)
    given = name is not None
    if name is None:
        name = name_for(model, weights @ model.components_[members], members)
    name = _free_name(model, name, members)
    categories = [model.topic_categories_[topic] for topic in by_size]
    category = next(filter(None, categories), None)
    # The category's total changes if it gains a topic, so the note says where the whole goes.
    where = f', in the category "{category}"' if len(set(categories)) > 1 else ""
    note = f'Merged {_labels(model, members)} as "{name}"{where}.'
    return merged(model, members, note, name, given=given)


def merged(
    model: TopicEstimator, members: list[int], note: str, name: str, *, given: bool
) -> Merge:
    """Return the edit that merges topics, given in order, under a name that has been checked."""
    return Merge(note, members, _token_shares(model, members), name, given)


def categorise(
    model: TopicEstimator, topics: Topic | Sequence[Topic], name: str | None
) -> Categorise:
    """Return the edit that puts topics in a category, spelled as it was when first used."""
    members = _find_topics(model, topics)
    if not members:
        raise InputError("A category needs at least one topic.")
    if not (name := " ".join(str(name or "").split())):
        return Categorise(f"Left {_labels(model, members)} in no category.", members, None)
    existing = model.topic_categories_
    name = next((old for old in existing if old and name_key(old) == name_key(name)), name)
    return Categorise(f'Put {_labels(model, members)} in the category "{name}".', members, name)


def drop(model: TopicEstimator, topics: Topic | Sequence[Topic]) -> Drop:
    """Return the edit that removes topics."""
    members = _find_topics(model, topics)
    if not 0 < len(members) < len(model.topic_names_):
        raise InputError("Drop at least one topic, and leave at least one.")
    return Drop(f"Dropped {_labels(model, members)}.", members)


def add_code(assignment: Assignment, code: Code, n_documents: int | None = None) -> AddCode:
    """Return the edit that adds a code as the last topic."""
    name = _free_name(assignment.model, code.name, [])
    return find_code(assignment, replace(code, name=name), n_documents).edit


def add_similar(
    assignment: Assignment, ids: Sequence[Any], name: str | None, n_documents: int | None
) -> AddCode:
    """Return the edit that makes a topic of the documents that are like those with these ids."""
    if name is not None:
        return add_code(assignment, Code(name, examples=ids), n_documents)
    edit, rows, _ = find_code(assignment, Code("", examples=ids), n_documents)
    code = replace(edit.code, name=name_for(assignment.model, edit.words, []))
    return replace(edit, note=code.note(len(rows)), code=code, given=False)


def corrected(assignment: Assignment, topics: Mapping[Any, Topic | None]) -> Assignment:
    """Return the documents after some, given by id, have got their right topics or none."""
    if not isinstance(topics, Mapping) or not topics:
        raise InputError('Give a dict of ids and their right topics, such as {"17": "Refunds"}.')
    assignment = sample_including(assignment, topics)
    draft, model = Draft(assignment), assignment.model
    rows = map(row_finder(assignment.corpus), topics)
    numbers = [-1 if topic is None else find_topic(model, topic) for topic in topics.values()]
    draft.correct(dict(zip(rows, numbers, strict=True)))
    return draft.finish(draft.steps[0]) if draft.steps else assignment


def label(model: TopicEstimator, topic: int) -> str:
    """Return a topic's number and name, for a note."""
    return f'{topic} "{model.topic_names_[topic]}"'


def name_for(model: TopicEstimator, words: Floats, replaced: list[int]) -> str:
    """Make up a name for a new topic with these word probabilities."""
    usual = model.topic_shares_.astype(np.float32) @ model.components_
    return model.unedited.name_topics(words[None], usual, _other_names(model, replaced))[0]


def _token_shares(model: TopicEstimator, topics: list[int]) -> Floats:
    tokens = model.topic_tokens_[topics] + 1e-6
    return (tokens / tokens.sum()).astype(np.float32)


def _find_topics(model: TopicEstimator, topics: Topic | Sequence[Topic]) -> list[int]:
    listed = [topics] if isinstance(topics, int | str | np.integer) else topics
    return sorted({find_topic(model, topic) for topic in listed})


def _labels(model: TopicEstimator, topics: list[int]) -> str:
    return " and ".join(label(model, topic) for topic in topics)


def _free_name(model: TopicEstimator, name: str, replaced: list[int]) -> str:
    return checked_name(name, _other_names(model, replaced))


def checked_name(name: str, taken: list[str]) -> str:
    """Return a name with single spaces, or refuse one that is empty, a number or taken."""
    name = " ".join(str(name or "").split())
    if not name or name.isdecimal():
        raise InputError("A topic's name cannot be empty, or a number; give it a word.")
    if name_key(name) in map(name_key, taken):
        raise InputError(
            f'Another topic is already called "{name}"; rename that one, or merge them.'
        )
    return name


def _other_names(model: TopicEstimator, replaced: list[int]) -> list[str]:
    return [name for topic, name in enumerate(model.topic_names_) if topic not in replaced]


def name_key(name: str) -> str:
    """Return what two names share if they count as the same."""
    return " ".join(name.casefold().split())
