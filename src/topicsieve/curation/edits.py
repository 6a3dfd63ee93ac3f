"""The changes that an analyst makes to a fitted model's topics.

Each says what becomes of the topics and of a document's shares. A topic keeps its number through
every edit, except that when one is removed the last topics take the numbers that fall free.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, count
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints, membership
from topicsieve.engine.inference import main_topics
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.storage.checks import require
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes.cuts import parents
from topicsieve.themes.inner_topics import chunks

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
    subtopics : tuple of int
        The subtopics of the unedited model that lie in it.
    description : str or None
    codes : tuple of AddCode
        The edits that added it as a code. A merge may have several, and a part of a split has none.
    """

    name: str
    given: bool = False
    category: str | None = None
    origins: tuple[int, ...] = ()
    subtopics: tuple[int, ...] = ()
    description: str | None = None
    codes: tuple[Any, ...] = ()


class Topics(NamedTuple):
    """A model's topics before or after an edit: topics x words, and a label for each topic."""

    topic_word: Floats
    labels: list[TopicLabel]


@dataclass
class EditInput:
    """Some documents as the unedited model sees them. Each view is worked out once, on first use.

    Attributes
    ----------
    base : TopicEstimator
        The unedited model.
    counts : sparse matrix of shape (n_documents, n_columns)
        What its ``count`` returns.
    matches : dict of str to ndarray of shape (n_documents,)
        For each query of the edits, the documents that it matches.
    """

    base: TopicEstimator
    counts: Counts
    matches: dict[str, Bools]

    @classmethod
    def of(cls, base: TopicEstimator, edits: Sequence["Edit"], counts: Counts) -> Self:
        """Take what the edited model's ``count`` returns, which ends in a column for each query."""
        if not (queries := queries_of(edits)):
            return cls(base, counts, {})
        own, found = counts[:, : -len(queries)], counts[:, -len(queries) :].toarray().T > 0
        return cls(base, own, dict(zip(queries, found, strict=True)))

    @classmethod
    def in_chunks(
        cls, base: TopicEstimator, edits: Sequence["Edit"], counts: Counts
    ) -> Iterator[Self]:
        """Yield the documents in parts whose shares of the inner topics fit in memory."""
        return (cls.of(base, edits, part) for part in chunks(counts))

    @cached_property
    def content(self) -> Counts:
        """The counts of the main modality, less boilerplate."""
        return self.base.content_counts(self.counts)

    def edited_shares(self, edits: Sequence["Edit"]) -> Floats:
        """Infer theta, and pass it through the edits."""
        theta = self.inner_shares
        if isinstance(self.base, TopicModel):
            theta = (membership(self.base.inner_.topic) @ theta.T).T
        steps = list(single_steps(edits))
        superseded = [step for step in steps if step.supersedes][:-1]
        steps = [step for step in steps if step not in superseded]
        return reduce(lambda shares, step: step.shares(shares, self), steps, theta)

    def subtopics(self, main: Ints, pairs: Sequence[tuple[int, int | None]]) -> Ints:
        """Return each document's subtopic within its ``main`` topic, or -1.

        ``pairs`` is what `number_subtopics` returns.
        """
        found, number_of = np.full(len(main), -1), {pair: n for n, pair in enumerate(pairs)}
        for topic in np.unique(main[main >= 0]).tolist():
            rows = np.flatnonzero(main == topic)
            own = [one for t, one in pairs if t == topic and one is not None]
            fitted = self.best_subtopics(rows, own).tolist() if own else [None]
            found[rows] = [number_of[topic, one] for one in fitted]
        return found

    def best_subtopics(self, rows: Ints, among: Sequence[int]) -> Ints:
        """Return the best of some subtopics for each of these rows, as ``assign`` chooses it."""
        subtopic_of_inner, shares = self._subtopic_of_inner, self.inner_shares
        candidates = np.flatnonzero(np.isin(subtopic_of_inner, among))
        return subtopic_of_inner[candidates[shares[np.ix_(rows, candidates)].argmax(axis=1)]]

    @cached_property
    def inner_shares(self) -> Floats:
        """Documents x inner topics. Those of a model that has none are its topics."""
        if not isinstance(base := self.base, TopicModel):
            return base.infer(self.counts)
        return base.inner_.inner_shares(base.main_counts(self.counts), base.n_jobs)

    @cached_property
    def _subtopic_of_inner(self) -> Ints:
        return require_subtopics(self.base).subtopic_of_inner_


@dataclass(eq=False)
class Edit(Storable):
    """One change. ``note`` describes it in the methods record."""

    note: str

    # Whether it is learned from all that the earlier ones of its kind were, and so replaces them.
    supersedes: ClassVar[bool] = False
    _takes_settings = True

    _schema: ClassVar[Schema] = Schema("", arguments=("note",))

    @property
    def identity(self) -> str:
        """What tells this change from others, when two histories of one fit are compared."""
        return self.note

    @property
    def only_labels(self) -> bool:
        """Whether the change leaves every document's shares as they are."""
        return all(type(step).shares is Edit.shares for step in single_steps([self]))

    @property
    def queries(self) -> list[str]:
        """The queries that must be run on a document's text to apply the change."""
        return []

    def topics(self, before: Topics) -> Topics:
        """Return the topics after the change."""
        raise NotImplementedError

    def shares(self, theta: Floats, documents: EditInput) -> Floats:
        """Return the documents' shares after the change, and leave ``theta`` as it is."""
        return theta


@dataclass(eq=False)
class EditGroup(Edit):
    """Several changes in order, which count as one edit, so that one undo takes them back.

    ``source`` is a hash of what asked for them, such as a sheet. It tells apart two groups with one
    note.
    """

    steps: list[Edit]
    source: str = ""

    _schema = Edit._schema.extend("edit_group", arguments=("steps", "source"))

    @property
    def identity(self) -> str:
        return f"{self.note} {self.source}"

    def topics(self, before: Topics) -> Topics:
        return reduce(lambda topics, step: step.topics(topics), self.steps, before)

    def shares(self, theta: Floats, documents: EditInput) -> Floats:
        return reduce(lambda shares, step: step.shares(shares, documents), self.steps, theta)


@dataclass(eq=False)
class Rename(Edit):
    """Give a topic another name."""

    topic: int
    name: str

    _schema = Edit._schema.extend("rename_edit", arguments=("topic", "name"))

    def topics(self, before: Topics) -> Topics:
        return _relabelled(before, [self.topic], name=self.name, given=True)


@dataclass(eq=False)
class Describe(Edit):
    """Give a topic a sentence of description or, with None, take it away."""

    topic: int
    description: str | None

    _schema = Edit._schema.extend("describe_edit", arguments=("topic", "description"))

    def topics(self, before: Topics) -> Topics:
        return _relabelled(before, [self.topic], description=self.description)


@dataclass(eq=False)
class LabelSubtopics(Edit):
    """Give names and descriptions to subtopics, by their numbers in the unedited model."""

    names: dict[int, str]
    descriptions: dict[int, str | None]

    _schema = Edit._schema.extend("subtopic_label_edit", arguments=("names", "descriptions"))

    def topics(self, before: Topics) -> Topics:
        return before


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

    It has the category, and the description, of the largest member that has one.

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
        labels = before.labels.copy()
        by_size = [labels[self.members[i]] for i in np.argsort(-self.weights, stable=True)]
        labels[self.members[0]] = TopicLabel(
            self.name,
            self.given,
            category=next((label.category for label in by_size if label.category), None),
            origins=tuple(one for member in self.members for one in labels[member].origins),
            subtopics=tuple(one for member in self.members for one in labels[member].subtopics),
            description=next((label.description for label in by_size if label.description), None),
            codes=tuple(one for member in self.members for one in labels[member].codes),
        )
        return _without(Topics(topic_word, labels), self.members[1:])

    def shares(self, theta: Floats, documents: EditInput) -> Floats:
        merged = theta.copy()
        for member in self.members[1:]:
            merged[:, self.members[0]] += theta[:, member]
        return merged.take(remaining(theta.shape[1], self.members[1:]), axis=1)


@dataclass(eq=False)
class Drop(Edit):
    """Remove some topics. Their documents go to a clear second choice, or have no topic."""

    members: list[int]

    _schema = Edit._schema.extend("drop_edit", arguments=("members",))

    def topics(self, before: Topics) -> Topics:
        return _without(before, self.members)

    def shares(self, theta: Floats, documents: EditInput) -> Floats:
        kept = theta.take(remaining(theta.shape[1], self.members), axis=1)
        orphans = np.isin(main_topics(theta), self.members)
        kept[orphans & (kept.max(axis=1) < _SECOND_CHOICE)] = 0
        return kept / np.maximum(kept.sum(axis=1, keepdims=True), 1e-30)


@dataclass(eq=False)
class Split(Edit):
    """Divide a topic into parts. Part 0 keeps its number, and the others come last.

    A document's whole share of the topic goes to one part, so no document of another topic moves.
    The two subclasses differ in how they choose that part.

    Attributes
    ----------
    topic : int
    topic_word : ndarray of shape (n_parts, n_words)
    names : list of str
    """

    topic: int
    topic_word: Floats
    names: list[str]

    _schema = Edit._schema.extend("", arguments=("topic", "topic_word", "names"))

    def topics(self, before: Topics) -> Topics:
        topic_word = np.vstack([before.topic_word, self.topic_word[1:]])
        topic_word[self.topic] = self.topic_word[0]
        whole = before.labels[self.topic]
        labels = before.labels + [
            TopicLabel(name, category=whole.category) for name in self.names[1:]
        ]
        labels[self.topic] = whole._replace(name=self.names[0], codes=())
        return Topics(topic_word, labels)

    def shares(self, theta: Floats, documents: EditInput) -> Floats:
        divided = np.pad(theta, ((0, 0), (0, len(self.names) - 1)))
        rows = np.flatnonzero(theta[:, self.topic])
        if len(rows):
            parts = self._choose_parts(documents, rows)
            moved = rows[parts > 0]
            divided[moved, theta.shape[1] + parts[parts > 0] - 1] = theta[moved, self.topic]
            divided[moved, self.topic] = 0
        return divided

    def _choose_parts(self, documents: EditInput, rows: Ints) -> Ints:
        raise NotImplementedError


@dataclass(eq=False)
class SplitBySubtopics(Split):
    """A split that shares out the topic's subtopics. Each document goes where its subtopic does.

    Attributes
    ----------
    subtopics : list of list of int
        Those of each part, as the unedited model numbers them.
    """

    subtopics: list[list[int]]

    _schema = Split._schema.extend("subtopic_split_edit", arguments=("subtopics",))

    def topics(self, before: Topics) -> Topics:
        whole = before.labels[self.topic].subtopics
        require(sorted(chain(*self.subtopics)) == sorted(whole), "a split loses a subtopic")
        after = super().topics(before)
        numbers = [self.topic, *range(len(before.labels), len(after.labels))]
        for topic, own in zip(numbers, self.subtopics, strict=True):
            after.labels[topic] = after.labels[topic]._replace(subtopics=tuple(own))
        return after

    def _choose_parts(self, documents: EditInput, rows: Ints) -> Ints:
        best = documents.best_subtopics(rows, list(chain(*self.subtopics)))
        return np.argmax([np.isin(best, own) for own in self.subtopics], axis=0)


@dataclass(eq=False)
class SplitByRefit(Split):
    """A split by a new model of the topic's own documents. Any subtopics stay in part 0.

    Attributes
    ----------
    part_model : TopicEstimator
    columns : ndarray of int
        The words that ``part_model`` reads, as columns of the edited model's vocabulary.
    parts : ndarray of int
        The part for each topic of ``part_model``.
    """

    part_model: TopicEstimator
    columns: Ints
    parts: Ints

    _schema = Split._schema.extend(
        "split_edit", arguments=("router", "columns", "parts"), names={"router": "part_model"}
    )

    def _choose_parts(self, documents: EditInput, rows: Ints) -> Ints:
        main = main_topics(self.part_model.infer(documents.content[rows][:, self.columns]))
        return np.where(main >= 0, self.parts[main], 0)


def single_steps(edits: Sequence[Edit]) -> Iterator[Edit]:
    """Yield the edits in order, with each group replaced by its steps."""
    for edit in edits:
        yield from single_steps(edit.steps) if isinstance(edit, EditGroup) else [edit]


def subtopic_labels(edits: Sequence[Edit]) -> tuple[dict[Any, str], dict[Any, str | None]]:
    """Return the given names and descriptions, by the unedited model's subtopics."""
    steps = [step for step in single_steps(edits) if isinstance(step, LabelSubtopics)]
    return (
        {one: name for step in steps for one, name in step.names.items()},
        {one: text for step in steps for one, text in step.descriptions.items()},
    )


def queries_of(edits: Sequence[Edit]) -> list[str]:
    """Return each query of the edits once, in the order of the columns that ``count`` appends."""
    return list(dict.fromkeys(query for step in single_steps(edits) for query in step.queries))


def require_subtopics(base: TopicEstimator) -> TopicModel:
    """Return an unedited model, or refuse it if it is of a kind that has no subtopics."""
    if not isinstance(base, TopicModel):
        raise InputError(f"Only a TopicModel has subtopics; {type(base).__name__} has none.")
    return base


def edited_topics(base: TopicEstimator, edits: Sequence[Edit], topic_word: Floats) -> Topics:
    """Return what edits make of a model's topics, whose words are given as ``topic_word``."""
    given = base.given_names()
    labels = [
        TopicLabel(name, t in given, origins=(t,)) for t, name in enumerate(base.topic_names_)
    ]
    if isinstance(base, TopicModel):
        topic_of = parents(base.subtopic_of_inner_, base.inner_.topic)
        for topic, label in enumerate(labels):
            own = np.flatnonzero(topic_of == topic).tolist()
            labels[topic] = label._replace(subtopics=tuple(own))
    return reduce(lambda topics, edit: edit.topics(topics), edits, Topics(topic_word, labels))


def number_subtopics(base: TopicEstimator, edits: Sequence[Edit]) -> list[tuple[int, int | None]]:
    """Return each subtopic's topic after the edits, and its number in the unedited model.

    That is None where an edit left a topic to be its own subtopic. Subtopics are numbered as topics
    are: new ones come last, and the last ones take the numbers that fall free.
    """
    topics = edited_topics(require_subtopics(base), [], base.components_)
    topic_of = {one: t for t, label in enumerate(topics.labels) for one in label.subtopics}
    order, new_ids = sorted(topic_of), count(-1, -1)  # New subtopics have negative ids in here.
    for edit in edits:
        topics = edit.topics(topics)
        for topic, label in enumerate(topics.labels):
            fitted = tuple(one for one in label.subtopics if one >= 0)
            own = fitted or label.subtopics[:1] or (next(new_ids),)
            topics.labels[topic] = label._replace(subtopics=own)
        topic_of = {one: t for t, label in enumerate(topics.labels) for one in label.subtopics}
        order += sorted(topic_of.keys() - order, reverse=True)
        gone = [number for number, one in enumerate(order) if one not in topic_of]
        order = [order[number] for number in remaining(len(order), gone)]
    return [(topic_of[one], one if one >= 0 else None) for one in order]


def remaining(n_topics: int, removed: list[int]) -> list[int]:
    """Return the former number of each topic or subtopic that remains, in the new order."""
    n_left = n_topics - len(removed)
    movers = (topic for topic in range(n_left, n_topics) if topic not in removed)
    return [next(movers) if topic in removed else topic for topic in range(n_left)]


def _without(topics: Topics, removed: list[int]) -> Topics:
    kept = remaining(len(topics.labels), removed)
    return Topics(topics.topic_word[kept], [topics.labels[topic] for topic in kept])


def _relabelled(topics: Topics, members: list[int], **changes: Any) -> Topics:
    labels = topics.labels.copy()
    for topic in members:
        labels[topic] = labels[topic]._replace(**changes)
    return Topics(topics.topic_word, labels)
