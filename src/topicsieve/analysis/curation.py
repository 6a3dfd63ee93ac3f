"""Turning an analyst's request into an edit of the model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from numbers import Integral

import numpy as np

from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.similar import Likeness
from topicsieve.arrays import Floats, row_sums
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.curated import CuratedModel
from topicsieve.models.edits import AddTopic, Categorise, Drop, Edit, Merge, Rename
from topicsieve.models.topic_model import TopicModel
from topicsieve.tables.profiles import inverse_frequencies
from topicsieve.tables.topics import default_names

# A topic's number, or its name.
Topic = int | str


def edited(reading: Assignment, edit: Edit) -> Assignment:
    """Return the same documents under the edited model."""
    base, edits = reading.model.unedited, reading.model.edits_
    theta = edit.shares(reading.theta, reading.counts)
    model = CuratedModel.of(base, [*edits, edit], reading.all_counts, theta)
    return replace(reading, model=model, theta=theta)


def undone(reading: Assignment) -> Assignment:
    """Return the same documents under the model as it was before its last edit."""
    base, edits = reading.model.unedited, reading.model.edits_
    if not edits:
        raise InputError("There is nothing to undo: the model is as it was fitted.")
    return reduce(
        edited, edits[:-1], replace(reading, model=base, theta=base.infer(reading.all_counts))
    )


def resized(reading: Assignment, n_topics: int) -> Assignment:
    """Return the same documents under the model's tree, cut into another number of topics."""
    if reading.model.edits_:
        raise InputError("Resizing would lose the edits; undo them first, or merge and split.")
    if not isinstance(reading.model, TopicModel):
        raise InputError("Only the default model can be resized; fit this one again.")
    model = reading.model.resize(n_topics)
    return replace(reading, model=model, theta=model.infer(reading.all_counts))


def find_topic(model: TopicEstimator, topic: Topic) -> int:
    """Return the number of a topic given by number or name. Digits are always a number."""
    names = model.topic_names_
    if isinstance(topic, str) and not topic.strip().isdecimal():
        found = [n for n, name in enumerate(names) if _plain(name) == _plain(topic)]
        if found:
            return found[0]
    elif isinstance(topic, Integral | str) and 0 <= int(topic) < len(names):
        return int(topic)
    raise InputError(
        f'There is no topic "{topic}"; give a number from 0 to {len(names) - 1}, or a whole name.'
    )


def rename(reading: Assignment, topic: Topic, name: str) -> Rename:
    model = reading.model
    number = find_topic(model, topic)
    name = _free_name(model, name, [number])
    return Rename(f'Renamed {label(model, number)} to "{name}".', number, name)


def merge(reading: Assignment, topics: Sequence[Topic], name: str | None) -> Merge:
    model = reading.model
    members = sorted({find_topic(model, topic) for topic in topics})
    if len(members) < 2:
        raise InputError("A merge needs at least two different topics.")
    tokens = model.topic_tokens_[members] + 1e-6
    weights = (tokens / tokens.sum()).astype(np.float32)
    if name is None:
        by_size = (members[i] for i in np.argsort(-weights, kind="stable"))
        name = next(filter(None, map(model.given_names().get, by_size)), None)
    given = name is not None
    if name is None:
        name = name_for(model, weights @ model.components_[members], members)
    name = _free_name(model, name, members)
    return Merge(f'Merged {_labels(model, members)} as "{name}".', members, weights, name, given)


def categorise(reading: Assignment, topics: Sequence[Topic], name: str | None) -> Categorise:
    model = reading.model
    members = sorted({find_topic(model, topic) for topic in topics})
    if not members:
        raise InputError("A category needs at least one topic.")
    if not (name := " ".join(str(name or "").split())):
        return Categorise(f"Left {_labels(model, members)} in no category.", members, None)
    existing = model.topic_categories_
    name = next((old for old in existing if old and _plain(old) == _plain(name)), name)
    return Categorise(f'Put {_labels(model, members)} in the category "{name}".', members, name)


def drop(reading: Assignment, topics: Sequence[Topic]) -> Drop:
    model = reading.model
    members = sorted({find_topic(model, topic) for topic in topics})
    if not 0 < len(members) < reading.n_topics:
        raise InputError("Drop at least one topic, and leave at least one.")
    return Drop(f"Dropped {_labels(model, members)}.", members)


def gather(reading: Assignment, likeness: Likeness, examples: str, name: str | None) -> AddTopic:
    model = reading.model
    rows = np.flatnonzero(likeness.scores >= likeness.threshold)
    # Each document counts alike, so that a long one does not speak for the topic.
    counts = reading.counts[rows]
    words = (counts.T @ (1 / row_sums(counts)) / len(rows)).astype(np.float32)
    given = name is not None
    name = _free_name(model, name_for(model, words, []) if name is None else name, [])
    return AddTopic(
        f'Added "{name}": the {len(rows):,} documents most like {examples}.',
        inverse_frequencies(reading.counts),
        likeness.weights,
        likeness.threshold,
        words,
        name,
        given,
    )


def label(model: TopicEstimator, topic: int) -> str:
    """Return a topic's number and name, for a note."""
    return f'{topic} "{model.topic_names_[topic]}"'


def name_for(model: TopicEstimator, words: Floats, replaced: list[int]) -> str:
    """Make up a name for a new topic with these word probabilities."""
    usual = model.topic_shares_.astype(np.float32) @ model.components_
    both, taken = np.array([words, usual]), _other_names(model, replaced)
    return default_names(both, model.vocabulary_, np.array([0.0, 1.0]), taken=taken)[0]


def _labels(model: TopicEstimator, topics: list[int]) -> str:
    return " and ".join(label(model, topic) for topic in topics)


def _free_name(model: TopicEstimator, name: str, replaced: list[int]) -> str:
    name = " ".join(str(name or "").split())
    if not name or name.isdecimal():
        raise InputError("A topic's name cannot be empty, or a number; give it a word.")
    if _plain(name) in map(_plain, _other_names(model, replaced)):
        raise InputError(
            f'Another topic is already called "{name}"; rename that one, or merge them.'
        )
    return name


def _other_names(model: TopicEstimator, replaced: list[int]) -> list[str]:
    return [name for topic, name in enumerate(model.topic_names_) if topic not in replaced]


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
