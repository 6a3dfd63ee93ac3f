"""Finding documents by their words, or by examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.documents import topic_columns
from topicsieve.analysis.rows import document_ids, find_rows, input_columns
from topicsieve.analysis.similar import Likeness, learn_likeness
from topicsieve.arguments import whole_number
from topicsieve.arrays import Ints
from topicsieve.corpus import TextPipeline
from topicsieve.errors import InputError
from topicsieve.tables.documents import beside

_ACCENT = r"[\x{300}-\x{36f}]"


def searched_words(query: str, pipeline: TextPipeline) -> list[str]:
    """Return the words that a query looks for in texts. Its stop words are not among them."""
    phrases = set(pipeline.phrases_)
    return [term for term in dict.fromkeys(pipeline.terms(query)) if term not in phrases]


def holding(assignment: Assignment, query: str) -> Ints:
    """Return the rows that hold every word of the query, which is read as the documents are."""
    terms, pipeline = assignment.terms, assignment.model.pipeline_
    spelled = bare = pl.Series(terms.words, dtype=pl.String)
    if assignment.corpus.kind == "texts":
        words = searched_words(query, pipeline)
        bare = spelled.str.normalize("NFD").str.replace_all(_ACCENT, "").str.normalize("NFC")
    else:
        words = [query] if query in terms.words else query.split()
    if not words:
        raise InputError(f'"{query}" holds only stop words, which cannot be searched for.')
    columns = [((spelled == word) | (bare == word)).arg_true().to_numpy() for word in words]
    return np.flatnonzero(np.all([terms.counts[:, own].getnnz(axis=1) for own in columns], axis=0))


def alike(assignment: Assignment, ids: Sequence[Any], n_documents: int | None) -> Likeness:
    """Learn a linear score for what the documents with these ids share."""
    if isinstance(ids, str) or not len(ids):
        raise InputError("Give a list with the ids of one or more documents; three work well.")
    if n_documents is not None:
        whole_number("The number of documents", n_documents)
    rows = find_rows(assignment.corpus, ids)
    if len(blank := rows[np.diff(assignment.counts.indptr)[rows] == 0]):
        name = document_ids(assignment.corpus)[int(blank[0])]
        raise InputError(f'The document "{name}" has no word that the model knows; choose another.')
    likeness = learn_likeness(assignment.profiles.vectors, rows, n_documents)
    if likeness.scores.max() < likeness.threshold:
        raise InputError("No word sets these documents apart from the others; choose others.")
    return likeness


def listed(assignment: Assignment, rows: Ints, *extra: pl.Series) -> pl.DataFrame:
    """Return some rows of the input, each with its topic and, as ``document``, its id."""
    inputs, ids = input_columns(assignment.corpus), document_ids(assignment.corpus)
    results = [*topic_columns(assignment)[rows], *extra]
    return beside(inputs[rows], pl.DataFrame([ids[rows].alias("document"), *results]))
