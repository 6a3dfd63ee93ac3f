"""An analysis's documents as the arrays on which effects of covariates are estimated."""

import numpy as np
import polars as pl

from topicsieve.analysis.breakdown import column
from topicsieve.arrays import Counts, Ints, membership, one_hot, presence
from topicsieve.assignment.assignment import Assignment
from topicsieve.effects.formula import Covariate
from topicsieve.effects.prevalence import Prevalence
from topicsieve.effects.words import group_words
from topicsieve.errors import InputError
from topicsieve.findings.indicators import find_clusters
from topicsieve.tables.quoting import mask_columns

_MEASURES = {
    "share": "share of a document's words",
    "main": "share of documents",
    "mention": "share of documents with a mention",
}


def prevalence(
    assignment: Assignment, owners: Ints | None, level: str, basis: str | None
) -> Prevalence:
    """Return how much each given document says about each topic or subtopic.

    A text that was cut has the mean of its passages' shares, and all their main topics and
    mentions. ``owners`` are those of the `Breakdown`; the other arguments are `Analysis.effects`'s.
    """
    basis = basis or ("share" if level == "topic" else "main")
    items, whole, rows = _items(assignment, level), assignment.whole_documents(), _rows(assignment)
    if (level, basis) == ("topic", "share"):
        matrix = whole.shares
    else:
        members = _members(assignment, level, basis, len(items))
        matrix = presence(membership(rows, len(whole.given)) @ members)
    clusters = _clusters(assignment, owners)[np.unique(rows, return_index=True)[1]]
    return Prevalence(matrix, items, whole.main >= 0, clusters, _MEASURES[basis])


def word_table(
    assignment: Assignment, owners: Ints | None, name: str, level: str, basis: str
) -> pl.DataFrame:
    """Return the table of `Analysis.group_words`."""
    items, cells = _items(assignment, level), column(assignment.given, name)
    groups = Covariate.of(cells, "factor").masked()
    if len(groups.levels) < 2:
        raise InputError(f'The column "{cells.name}" does not part the documents into groups.')
    found = group_words(
        assignment.counts,
        _members(assignment, level, basis, len(items)),
        np.nan_to_num(groups.values, nan=-1).astype(np.int64)[_rows(assignment)],
        _clusters(assignment, owners),
    )
    found = found.with_columns(
        group=groups.shown(found["group"].to_numpy()),
        word=pl.Series(assignment.model.vocabulary_).gather(found["word"]),
    )
    return mask_columns(items[found["item"]].hstack(found.drop("item")), "word")


def _items(assignment: Assignment, level: str) -> pl.DataFrame:
    """Return the numbers and masked names of the topics or of the subtopics."""
    if level == "topic":
        names = assignment.model.topic_names_
        return mask_columns(pl.DataFrame({"topic": range(len(names)), "name": names}), "name")
    if level != "subtopic":
        raise InputError(f'level must be "topic" or "subtopic", not {level!r}.')
    if assignment.subtopic_table is None:
        raise InputError("Only the default model, a TopicModel, has subtopics.")
    return mask_columns(assignment.subtopic_table.select("topic", "subtopic", "name"), "name")


def _members(assignment: Assignment, level: str, basis: str, n_items: int) -> Counts:
    """Return rows x items, with 1 for a row's main topic or subtopic, or for its mentions."""
    if basis == "main":
        return one_hot(
            np.asarray(assignment.main if level == "topic" else assignment.subtopics), n_items
        )
    if basis == "mention":
        return assignment.mentions if level == "topic" else assignment.subtopic_mentions
    raise InputError(
        f'basis must be "main", "mention" or, for effects on topics, "share", not {basis!r}.'
    )


def _rows(assignment: Assignment) -> Ints:
    """Return the given document of each row that the model reads."""
    rows = assignment.source_rows
    return np.arange(len(assignment.given)) if rows is None else rows


def _clusters(assignment: Assignment, owners: Ints | None) -> Ints:
    owners = _rows(assignment) if owners is None else owners
    return find_clusters(owners, assignment.fingerprints)
