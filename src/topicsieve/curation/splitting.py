"""Dividing one topic into several.

A `TopicModel`'s topic is divided where the model's tree divides it, so its subtopics stay whole. A
topic with too few subtopics, or of another model, has a new `TopicModel` fitted on its documents
alone. The words that they all share then carry no weight, and those that divide them come forward.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Floats, Ints
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.edits import (
    Split,
    SplitByRefit,
    SplitBySubtopics,
    number_subtopics,
    require_subtopics,
)
from topicsieve.curation.requests import Topic, find_topic, label, name_for
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.studies.subsets import fit_subset, join_twins, shared_columns
from topicsieve.themes.inner_topics import damp_frequent_words
from topicsieve.themes.tree import cut

# The most parts that are sought, and rare subtopics beside them. More are too many to read at once.
_USUAL_PARTS, _RARE_PARTS = 12, 4
_SMALLEST_PART = 3  # In documents.
_MOST_OF_IT = 0.8  # A part with this share of the topic keeps even a made-up name.
# Parts stay apart unless single documents of the two are this alike. The means of large parts lie
# close whatever their subjects, so the means alone would join everything in a large topic.
_SAME_WORDING = 0.08


def split(
    assignment: Assignment, topic: Topic, n_parts: int | None, subtopics: Sequence[int] | None
) -> Split:
    """Return the edit that divides a topic, as `Analysis.split` describes it."""
    model = assignment.model
    number = find_topic(model, topic)
    if n_parts is not None:
        n_parts = whole_number("n_parts", n_parts, least=2)
    if subtopics is not None:
        if n_parts is not None:
            raise InputError("Give either the number of parts or the subtopics to take out.")
        return _take_out(assignment, number, subtopics)
    for route in (_by_tree, _by_refit):
        # If the clearly unlike themes happen to be as many as were asked for, they are the parts.
        for wanted in dict.fromkeys([None, n_parts]):
            edit = route(assignment, number, wanted)
            if edit is not None and n_parts in (wanted, len(edit.names)):
                return edit
    advice = "" if n_parts else "; to divide it all the same, give a number of parts (--into)"
    raise InputError(f"There are no smaller themes to be seen in topic {number}{advice}.")


def _take_out(assignment: Assignment, topic: int, subtopics: Sequence[int]) -> Split:
    """Make one new topic of some of a topic's subtopics."""
    numbers, fitted = _subtopics_of(assignment.model, topic)
    if strays := [subtopic for subtopic in subtopics if subtopic not in numbers]:
        listed = ", ".join(map(str, numbers)) or "none but itself"
        raise InputError(f"Topic {topic} has no subtopic {strays[0]}; it has {listed}.")
    parts = np.isin(numbers, subtopics).astype(np.int64)
    if parts.all() or not parts.any():
        raise InputError("Take out at least one subtopic, and leave at least one in the topic.")
    return by_subtopics(assignment.model, topic, fitted, parts)


def _by_tree(assignment: Assignment, topic: int, n_parts: int | None) -> Split | None:
    """Cut the topic's branch of the tree. Return None if that cannot give the parts."""
    model, rows = assignment.model, np.flatnonzero(assignment.main == topic)
    if assignment.subtopics is None or len(np.unique(assignment.subtopics[rows])) < (n_parts or 2):
        return None
    base, (numbers, fitted) = require_subtopics(model.unedited), _subtopics_of(model, topic)
    place = np.searchsorted(numbers, assignment.subtopics[rows])
    leaves = np.unique(base.subtopic_of_inner_, return_index=True)[1][fitted]
    present = np.unique(place)

    def n_branches(n_cut: int) -> int:
        return len(np.unique(cut(base.tree_.merges, n_cut)[leaves[present]]))

    # With as many parts as subtopics, a topic of one subject would fall into scraps.
    wanted = n_parts or min(math.ceil(math.sqrt(len(present))) + 1, len(present), _USUAL_PARTS)
    n_cut = bisect_left(range(len(base.inner_.topic) + 1), wanted, lo=1, key=n_branches)
    branches = cut(base.tree_.merges, n_cut)[leaves]
    if n_parts is None:
        # The tree joins a small theme early, however unlike it is. The short list knows those.
        ranks = base.subtopics()["easy_to_miss"].gather(fitted)
        rare = ranks.arg_sort(nulls_last=True)[: min(ranks.count(), _RARE_PARTS)].to_numpy()
        branches[rare] = n_cut + np.arange(len(rare))
    branches = np.unique(branches, return_inverse=True)[1]
    parts = _join_parts(assignment, rows, branches[place], branches.max() + 1, n_parts)[branches]
    return by_subtopics(model, topic, fitted, parts) if parts.any() else None


def by_subtopics(
    model: TopicEstimator, topic: int, fitted: Ints, parts: Ints, names: list[str] | None = None
) -> Split:
    """Return the edit that puts each of the unedited model's subtopics ``fitted`` in a part."""
    base = require_subtopics(model.unedited)
    part_of = np.full(base.subtopic_of_inner_.max() + 1, -1)
    part_of[fitted] = parts
    counts = base.inner_.topic_counts(part_of[base.subtopic_of_inner_])
    topic_word = damp_frequent_words(counts, base.inner_.word_weights)
    names = names or _names(model, topic, topic_word, counts.sum(axis=1) / counts.sum())
    subtopics = [fitted[parts == part].tolist() for part in range(len(names))]
    return SplitBySubtopics(_note(model, topic, names), topic, topic_word, names, subtopics)


def _by_refit(assignment: Assignment, topic: int, n_parts: int | None) -> Split | None:
    """Search the topic's documents afresh. Return None if they turn out to be one theme."""
    model, rows = assignment.model, np.flatnonzero(assignment.main == topic)
    counts = assignment.counts[rows]
    columns = shared_columns(counts)
    counts = counts[:, columns]
    if np.count_nonzero(np.diff(counts.indptr)) < (n_parts or 2):
        raise InputError(f"Topic {topic} has {len(rows):,} documents, too few for this split.")

    words = [model.vocabulary_[column] for column in columns]
    part_model, found = fit_subset(
        model, counts, words, fewest=n_parts or 1, most=n_parts or _USUAL_PARTS
    )
    parts = _join_parts(assignment, rows, found, part_model.n_topics_, n_parts)
    if not parts.any():
        return None

    weights = (parts == np.arange(parts.max() + 1)[:, None]) * (part_model.topic_tokens_ + 1e-6)
    by_part = weights @ part_model.components_ + 1e-30
    topic_word = np.zeros((len(weights), len(model.vocabulary_)), np.float32)
    topic_word[:, columns] = by_part / by_part.sum(axis=1, keepdims=True)
    # The largest part is the topic less the others, so that it keeps the words it was known by.
    topic_word[0] = model.components_[topic]
    topic_word[0, columns] *= by_part[0] / by_part.sum(axis=0)
    topic_word[0] /= max(topic_word[0].sum(), 1e-30)
    names = _names(model, topic, topic_word, weights.sum(axis=1) / weights.sum())
    note = _note(model, topic, names)
    return SplitByRefit(note, topic, topic_word, names, part_model, columns, parts)


def _subtopics_of(model: TopicEstimator, topic: int) -> tuple[Ints, Ints]:
    """Return a topic's subtopics in order, by their present numbers and by their fitted ones."""
    pairs = enumerate(number_subtopics(model.unedited, model.edits_))
    own = [(number, one) for number, (t, one) in pairs if t == topic and one is not None]
    numbers, fitted = np.array(own, np.int64).reshape(-1, 2).T
    return numbers, fitted


def _join_parts(
    assignment: Assignment, rows: Ints, found: Ints, n_found: int, n_parts: int | None
) -> Ints:
    """Return a part for each group found. Groups are joined only if no number was asked for."""
    # The vectors have the whole collection's idf. By that, two wordings of one complaint are
    # close, while a theme that was only lodged here is far from the rest.
    overlap, least = (np.inf, 1) if n_parts else (_SAME_WORDING, _SMALLEST_PART)
    vectors = assignment.profiles.vectors[rows]
    return join_twins(vectors, found, n_found, overlap=overlap, least=least)


def _note(model: TopicEstimator, topic: int, names: list[str]) -> str:
    return f"Split {label(model, topic)} into {len(names)}."


def _names(model: TopicEstimator, topic: int, topic_word: Floats, shares: Floats) -> list[str]:
    """Name the smaller parts by what sets them apart from the rest of the topic."""
    keeps_name = topic in model.given_names() or shares[0] >= _MOST_OF_IT
    first = model.topic_names_[topic] if keeps_name else name_for(model, topic_word[0], [topic])
    taken = [*model.topic_names_, first]
    return [first, *model.unedited.name_topics(topic_word[1:], shares @ topic_word, taken)]
