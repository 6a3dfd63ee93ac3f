"""Keys by which a sheet names topics, subtopics and documents, whatever their numbers become.

A key is a letter and a hash of what the thing is made of. So it means the same after any later
edit, and nothing in another fit.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

import numpy as np

from topicsieve.assignment.assignment import Assignment
from topicsieve.corpus import Corpus
from topicsieve.curation.codes import Code
from topicsieve.curation.edits import TopicLabel, edited_topics, number_subtopics
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.tables.input_rows import document_ids, find_rows

KEY_LENGTH = 10  # Hexadecimal digits.


def digest(value: Any, length: int = KEY_LENGTH) -> str:
    """Return a short hash of bytes, or of a value as Python writes it."""
    content = value if isinstance(value, bytes) else ascii(value).encode()
    return sha256(content).hexdigest()[:length]


@dataclass
class Keys:
    """The hashes of a model's topics, past and present, and of its subtopics.

    A topic keeps its hash when it is renamed, or when a part leaves or joins it. A merged one has a
    new hash, from the *members* that were once topics of their own.

    Attributes
    ----------
    model : TopicEstimator
    topics : list of str
        The hash of each present topic.
    labels : list of TopicLabel
        The present topics' labels.
    members : dict of str to frozenset
        The members of every topic that the model has had, by its hash.
    codes : list of (Code, str)
        Each code that was added, with the hash of the first topic that it was in.
    """

    model: TopicEstimator
    topics: list[str] = field(default_factory=list)
    labels: list[TopicLabel] = field(default_factory=list)
    members: dict[str, frozenset[int]] = field(default_factory=dict)
    codes: list[tuple[Code, str]] = field(default_factory=list)

    @classmethod
    def of(cls, model: TopicEstimator) -> Self:
        """Follow a model's topics through its edits."""
        keys, base, seen = cls(model), model.unedited, set[int]()
        topics = edited_topics(base, [], base.components_)
        # The members travel as the labels' origins, which a merge joins and a new topic lacks.
        topics.labels[:] = [label._replace(origins=()) for label in topics.labels]
        for edit in [None, *model.edits_]:
            topics = topics if edit is None else edit.topics(topics)
            for topic, label in enumerate(topics.labels):
                if not label.origins:
                    member = int(digest(topics.topic_word[topic].tobytes()), 16)
                    while member in seen:  # Two topics may have the same words.
                        member += 1
                    seen.add(member)
                    topics.labels[topic] = label._replace(origins=(member,))
            keys._record(topics.labels)
        return keys

    @cached_property
    def subtopics(self) -> list[str]:
        """The hash of each subtopic of the unedited model."""
        if not isinstance(base := self.model.unedited, TopicModel):
            return []
        subtopic, inner = base.subtopic_of_inner_, base.inner_.components
        return [digest(inner[subtopic == one].tobytes()) for one in range(subtopic.max() + 1)]

    @cached_property
    def fitted(self) -> list[int | None]:
        """For each present subtopic, its number in the unedited model."""
        if not self.model.has_subtopics:
            return []
        return [one for _, one in number_subtopics(self.model.unedited, self.model.edits_)]

    @property
    def present_subtopics(self) -> list[str | None]:
        """The hash of each present subtopic, or None for one that is just its topic."""
        return [None if one is None else self.subtopics[one] for one in self.fitted]

    def topic_of(self, key: str) -> int | None:
        """Return the present topic that is, or has taken in, this one. None if it was dropped."""
        own = self.members[key]
        return next((t for t, now in enumerate(self.topics) if own <= self.members[now]), None)

    def _record(self, labels: list[TopicLabel]) -> None:
        self.topics, self.labels = [digest(sorted(label.origins)) for label in labels], labels
        for key, label in zip(self.topics, labels, strict=True):
            self.members[key] = frozenset(label.origins)
            known = [code for code, _ in self.codes]
            self.codes += [(edit.code, key) for edit in label.codes if edit.code not in known]


def row_finder(corpus: Corpus) -> Callable[[Any], int]:
    """Return a function from an id to its row, for many ids. It refuses what `find_rows` does."""
    ids = document_ids(corpus)
    rows = {name: row for row, name in enumerate(ids.set(ids.is_duplicated(), None))}
    return lambda name: rows[str(name)] if str(name) in rows else int(find_rows(corpus, [name])[0])


def document_hash(assignment: Assignment, row: int) -> str:
    """Return a hash of a document's text or, if it has none, of its terms."""
    if (texts := assignment.corpus.texts) is not None:
        return digest(texts[row])
    columns = np.sort(assignment.terms.counts[row].indices)
    return digest(sorted(assignment.terms.words[column] for column in columns))
