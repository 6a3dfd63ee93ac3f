"""The changes that an analyst makes to a fitted model's topics.

Each says what becomes of the topics and of a document's shares. A topic keeps its number through
every edit, except that when one is removed the last topics take the numbers that fall free.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints, weighted_rows
from topicsieve.models.base import TopicEstimator
from topicsieve.models.shares import main_topics
from topicsieve.storage.schema import Schema, Storable

# The share that its second topic must have for a dropped topic's document to move there. At 0,
# junk such as automatic replies would be counted under topics that it barely touches.
_SECOND_CHOICE = 1 / 3


class TopicLabel(NamedTuple):
    """What is known of a topic beside its words.

    Attributes
    ----------
    name : str
    given : bool
        Whether the name is the user's own.
    category : str or None
    origins : tuple of int
        The topics of the unedited model that it continues. A merge has several, and a topic that
        was added or split off has none.
    """

    name: str
    given: bool = False
    category: str | None = None
    origins: tuple[int, ...] = ()


class Topics(NamedTuple):
    """A model's topics before or after an edit: topics x words, and a label for each topic."""

    topic_word: Floats
    labels: list[TopicLabel]


@dataclass(eq=False)
class Edit(Storable):
    """One change. ``note`` describes it in the methods record."""

    note: str

    _takes_settings = True

    _schema = Schema("", arguments=("note",))

    def topics(self, before: Topics) -> Topics:
        """Return the topics after the change."""
        raise NotImplementedError

    def shares(self, theta: Floats, counts: Counts) -> Floats:
        """Return the documents' shares after the change, and leave ``theta`` as it is."""
        return theta

    def selects(self, counts: Counts) -> Bools:
        """Mark the documents that this edit puts in a topic of their own, whatever their shares."""
        return np.zeros(counts.shape[0], bool)


@dataclass(eq=False)
class Rename(Edit):
    """Give a topic another name."""

    topic: int
    name: str

    _schema = Edit._schema.extend("rename_edit", arguments=("topic", "name"))

    def topics(self, before: Topics) -> Topics:
        return _relabelled(before, [self.topic], name=self.name, given=True)


@dataclass(eq=False)
class Categorise(Edit):
    """Put some topics in a category or, with no name, in none. They stay topics of their own."""

    members: list[int]
    name: str | None

    _schema = Edit._schema.extend("categorise_edit", arguments=("members", "name"))

    def topics(self, before: Topics) -> Topics:
        return _relabelled(before, self.members, category=self.name)


@dataclass(eq=False)
class Merge(Edit):
    """Make one topic of several, under the first one's number.

    It is in the category of the largest member that has one.

    Attributes
    ----------
    members : list of int
    weights : ndarray of shape (n_members,)
        Each member's share of the tokens, by which their words are mixed.
    name : str
    given : bool, default True
        Whether the name is the user's own.
    """

    members: list[int]
    weights: Floats
    name: str
    given: bool = True

    _schema = Edit._schema.extend("merge_edit", arguments=("members", "weights", "name", "given"))

    def topics(self, before: Topics) -> Topics:
        topic_word = before.topic_word.copy()
        topic_word[self.members[0]] = self.weights @ topic_word[self.members]
        by_size = (before.labels[self.members[i]] for i in np.argsort(-self.weights, stable=True))
        category = next((label.category for label in by_size if label.category), None)
        labels = before.labels.copy()
        origins = tuple(origin for member in self.members for origin in labels[member].origins)
        labels[self.members[0]] = TopicLabel(self.name, self.given, category, origins)
        return _without(Topics(topic_word, labels), self.members[1:])

    def shares(self, theta: Floats, counts: Counts) -> Floats:
        merged = theta.copy()
        for member in self.members[1:]:
            merged[:, self.members[0]] += theta[:, member]
        return merged.take(_remaining(theta.shape[1], self.members[1:]), axis=1)


@dataclass(eq=False)
class Drop(Edit):
    """Remove some topics. Their documents go to a clear second choice, or have no topic."""

    members: list[int]

    _schema = Edit._schema.extend("drop_edit", arguments=("members",))

    def topics(self, before: Topics) -> Topics:
        return _without(before, self.members)

    def shares(self, theta: Floats, counts: Counts) -> Floats:
        kept = theta.take(_remaining(theta.shape[1], self.members), axis=1)
        orphans = np.isin(main_topics(theta), self.members)
        kept[orphans & (kept.max(axis=1) < _SECOND_CHOICE)] = 0
        return kept / np.maximum(kept.sum(axis=1, keepdims=True), 1e-30)


@dataclass(eq=False)
class Split(Edit):
    """Divide a topic into parts. Part 0 keeps its number, and the others come last.

    A document's whole share of the topic goes to one part, so no document of another topic moves.

    Attributes
    ----------
    topic : int
    part_model : TopicEstimator
        A model of the topic's own documents, which assigns a document to a part.
    columns : ndarray of int
        The words that ``part_model`` reads, as columns of the edited model's vocabulary.
    parts : ndarray of int
        The part for each topic of ``part_model``.
    topic_word : ndarray of shape (n_parts, n_words)
    names : list of str
    """

    topic: int
    part_model: TopicEstimator
    columns: Ints
    parts: Ints
    topic_word: Floats
    names: list[str]

    _schema = Edit._schema.extend(
        "split_edit",
        arguments=("topic", "router", "columns", "parts", "topic_word", "names"),
        names={"router": "part_model"},
    )

    def topics(self, before: Topics) -> Topics:
        topic_word = np.vstack([before.topic_word, self.topic_word[1:]])
        topic_word[self.topic] = self.topic_word[0]
        whole = before.labels[self.topic]
        labels = before.labels + [
            TopicLabel(name, category=whole.category) for name in self.names[1:]
        ]
        labels[self.topic] = whole._replace(name=self.names[0])
        return Topics(topic_word, labels)

    def shares(self, theta: Floats, counts: Counts) -> Floats:
        divided = _widened(theta, len(self.names) - 1)
        rows = np.flatnonzero(theta[:, self.topic])
        if len(rows):
            main = main_topics(self.part_model.infer(counts[rows][:, self.columns]))
            parts = np.where(main >= 0, self.parts[main], 0)
            moved = rows[parts > 0]
            divided[moved, theta.shape[1] + parts[parts > 0] - 1] = theta[moved, self.topic]
            divided[moved, self.topic] = 0
        return divided


@dataclass(eq=False)
class AddTopic(Edit):
    """Add a topic for the documents that a linear classifier on tf-idf vectors selects.

    Each of them hands the share of its former main topic to the new one.

    Attributes
    ----------
    idf, weights : ndarray of shape (n_words,)
        Each word's inverse document frequency, and its coefficient in the classifier.
    threshold : float
        The least score of a selected document.
    words : ndarray of shape (n_words,)
        The new topic's distribution over the words.
    name : str
    given : bool, default True
        Whether the name is the user's own.
    """

    idf: Floats
    weights: Floats
    threshold: float
    words: Floats
    name: str
    given: bool = True

    _schema = Edit._schema.extend(
        "add_edit",
        arguments=("idf", "weights", "threshold", "words", "name", "given"),
    )

    def selects(self, counts: Counts) -> Bools:
        return weighted_rows(counts, self.idf) @ self.weights >= self.threshold

    def topics(self, before: Topics) -> Topics:
        labels = [*before.labels, TopicLabel(self.name, self.given)]
        return Topics(np.vstack([before.topic_word, self.words]), labels)

    def shares(self, theta: Floats, counts: Counts) -> Floats:
        rows = np.flatnonzero(self.selects(counts))
        shares, former = _widened(theta, 1), theta[rows].argmax(axis=1)
        share = theta[rows, former]
        shares[rows, former] = 0
        shares[rows, -1] = np.where(share > 0, share, 1)  # Its topic may have been dropped.
        return shares


def _remaining(n_topics: int, removed: list[int]) -> list[int]:
    """Return the former number of each topic that remains, in the new order."""
    n_left = n_topics - len(removed)
    movers = (topic for topic in range(n_left, n_topics) if topic not in removed)
    return [next(movers) if topic in removed else topic for topic in range(n_left)]


def _without(topics: Topics, removed: list[int]) -> Topics:
    kept = _remaining(len(topics.labels), removed)
    return Topics(topics.topic_word[kept], [topics.labels[topic] for topic in kept])


def _relabelled(topics: Topics, members: list[int], **changes: Any) -> Topics:
    labels = topics.labels.copy()
    for topic in members:
        labels[topic] = labels[topic]._replace(**changes)
    return Topics(topics.topic_word, labels)


def _widened(theta: Floats, n_new: int) -> Floats:
    return np.hstack([theta, np.zeros((len(theta), n_new), theta.dtype)])
