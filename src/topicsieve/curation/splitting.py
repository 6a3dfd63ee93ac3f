"""Searching one topic's documents for smaller themes.

The search starts afresh on those documents alone. The words that they all share then carry no
weight, and the words that divide them, which the whole collection drowned, come forward.
"""

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Floats, Ints
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.edits import Split
from topicsieve.curation.requests import Topic, find_topic, label, name_for
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.studies.subsets import fit_subset, join_twins, shared_columns
from topicsieve.tables.topics import default_names

_USUAL_PARTS, _MOST_PARTS = 12, 16  # More find a little more, and are too many to read at once.
_SMALLEST_PART, _SMALLEST_INNER = 3, 8
_MOST_OF_IT = 0.8  # A part with this share of the topic keeps even a made-up name.
# Parts stay apart unless single documents of the two are this alike. The means of large parts lie
# close whatever their subjects, so the means alone would join everything in a large topic.
_SAME_WORDING = 0.08


def split(assignment: Assignment, topic: Topic, n_parts: int | None) -> Split:
    """Return the edit that divides a topic, into ``n_parts`` or as many as are clearly unlike."""
    model = assignment.model
    number = find_topic(model, topic)
    rows = np.flatnonzero(assignment.main == number)
    counts = assignment.counts[rows]
    columns = shared_columns(counts)
    counts = counts[:, columns]
    n_usable = np.count_nonzero(np.diff(counts.indptr))
    if n_usable < (2 if n_parts is None else whole_number("n_parts", n_parts, least=2)):
        raise InputError(f"Topic {number} has {len(rows):,} documents, too few for this split.")

    words = [model.vocabulary_[column] for column in columns]
    fewest = n_parts or min(_n_inner_topics(assignment, rows), _MOST_PARTS)
    most = n_parts or max(fewest, _USUAL_PARTS)
    part_model, found = fit_subset(model, counts, words, fewest=fewest, most=most)
    # The vectors have the whole collection's idf. By that, two wordings of one complaint are
    # close, while a theme that was only lodged here is far from the rest.
    overlap, least = (np.inf, 1) if n_parts else (_SAME_WORDING, _SMALLEST_PART)
    vectors = assignment.profiles.vectors[rows]
    parts = join_twins(vectors, found, part_model.n_topics_, overlap=overlap, least=least)
    if not parts.any():
        advice = "" if n_parts else "; to divide it all the same, give a number of parts (--into)"
        raise InputError(f"There are no smaller themes to be seen in topic {number}{advice}.")

    weights = (parts == np.arange(parts.max() + 1)[:, None]) * (part_model.topic_tokens_ + 1e-6)
    by_part = weights @ part_model.components_ + 1e-30
    topic_word = np.zeros((len(weights), len(model.vocabulary_)), np.float32)
    topic_word[:, columns] = by_part / by_part.sum(axis=1, keepdims=True)
    # The largest part is the topic less the others, so that it keeps the words it was known by.
    topic_word[0] = model.components_[number]
    topic_word[0, columns] *= by_part[0] / by_part.sum(axis=0)
    topic_word[0] /= max(topic_word[0].sum(), 1e-30)
    names = _names(model, number, topic_word, weights.sum(axis=1) / weights.sum())
    note = f"Split {label(model, number)} into {len(names)}."
    return Split(note, number, part_model, columns, parts, topic_word, names)


def _n_inner_topics(assignment: Assignment, rows: Ints) -> int:
    """Count the inner topics among which the whole collection's search divided these documents.

    A few hundred short texts may show no structure by themselves, where the whole collection did.
    """
    base = assignment.model.unedited
    if not isinstance(base, TopicModel):
        return 1
    inner = base.inner_.inner_shares(assignment.counts[rows], base.n_jobs).argmax(axis=1)
    return max(1, int((np.bincount(inner) >= _SMALLEST_INNER).sum()))


def _names(model: TopicEstimator, topic: int, topic_word: Floats, shares: Floats) -> list[str]:
    """Name the smaller parts by what sets them apart from the rest of the topic."""
    keeps_name = topic in model.given_names() or shares[0] >= _MOST_OF_IT
    first = model.topic_names_[topic] if keeps_name else name_for(model, topic_word[0], [topic])
    taken = [*model.topic_names_, first]
    return [first, *default_names(topic_word, model.vocabulary_, shares, taken=taken)[1:]]
