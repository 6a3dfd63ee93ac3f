"""The table with a row for each document, as documents.csv and ``apply`` have it."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Counts, Ints, membership, row_sums
from topicsieve.assignment.assignment import Assignment
from topicsieve.tables.input_rows import document_ids, input_columns, join_results

# A share has this many decimals. With more, small ones would be written with an exponent.
_DECIMALS = 5


def document_table(assignment: Assignment, *extra: pl.Series) -> pl.DataFrame:
    """Return a row for each row of the input: its columns, our results and ``extra``.

    Passages are added up. A document mentions what its passages do, has a flag if they all have
    one, and of each column in ``extra`` the first value that any has.
    """
    subtopics, extra = assignment.subtopic_table, (*_corrected(assignment), *extra)
    if assignment.source_rows is None:
        columns = _subtopic_columns(assignment.subtopics, subtopics)
        return _table(assignment, assignment.mentions, *columns, assignment.flags, *extra)
    by_document = pl.DataFrame([assignment.flags, *extra]).group_by(
        pl.Series(assignment.source_rows), maintain_order=True
    )
    flag = pl.when(pl.col("flag").null_count() == 0).then(pl.first("flag"))
    joined = by_document.agg(
        flag,
        *(
            pl.any(name) if name == "corrected" else pl.col(name).drop_nulls().first()
            for name in (column.name for column in extra)
        ),
    )
    whole = assignment.whole_documents()
    columns = _subtopic_columns(_subtopics_of_texts(assignment, whole.main), subtopics)
    mentions = membership(assignment.source_rows, len(assignment.given)) @ assignment.mentions
    return _table(whole, mentions, *columns, *joined.get_columns()[1:])


def passage_table(assignment: Assignment) -> pl.DataFrame:
    """Return the results of `document_table` for each passage."""
    subtopics = _subtopic_columns(assignment.subtopics, assignment.subtopic_table)
    return _table(
        assignment, assignment.mentions, *subtopics, assignment.flags, *_corrected(assignment)
    )


def found_documents(assignment: Assignment, rows: Ints, *extra: pl.Series) -> pl.DataFrame:
    """Return some rows of the input, each with its id as ``document``, its topic and ``extra``."""
    ids = document_ids(assignment.corpus)[rows].alias("document")
    results = pl.DataFrame([ids, *_topic_columns(assignment)[rows], *extra])
    return join_results(input_columns(assignment.corpus)[rows], results)


def _table(assignment: Assignment, mentions: Counts, *extra: pl.Series) -> pl.DataFrame:
    names = list(assignment.model.get_feature_names_out())
    shares = pl.from_numpy(assignment.shares.round(_DECIMALS), names, orient="row")
    marks = (mentions > 0).astype(np.int8).toarray()
    mentioned = pl.from_numpy(marks, [f"mentions_{n}" for n in range(len(names))], orient="row")
    file_rows = assignment.corpus.file_rows
    extra += () if file_rows is None else (file_rows.alias("file_row"),)
    results = pl.DataFrame([*_topic_columns(assignment), *extra, *mentioned, *shares])
    return join_results(input_columns(assignment.corpus), results)


def _corrected(assignment: Assignment) -> list[pl.Series]:
    """Return the column that marks an analyst's corrections, if there are any."""
    return [pl.Series("corrected", assignment.corrected)] if assignment.corrections else []


def _topic_columns(assignment: Assignment) -> pl.DataFrame:
    """Return each document's topic, topic_name and, if the model has any, topic_category."""
    model = assignment.model
    by_topic: dict[str, list[Any]] = {
        "topic": [*range(assignment.n_topics), -1],
        "topic_name": [*model.topic_names_, None],
    }
    if any(model.topic_categories_):
        by_topic["topic_category"] = [*model.topic_categories_, None]
    return pl.DataFrame(by_topic)[assignment.main % (assignment.n_topics + 1)]


def _subtopic_columns(subtopics: Ints | None, table: pl.DataFrame | None) -> list[pl.Series]:
    if subtopics is None or table is None:
        return []
    numbers = pl.Series("subtopic", subtopics, pl.Int64)
    return [numbers, table["name"].gather(numbers.replace(-1, None)).alias("subtopic_name")]


def _subtopics_of_texts(passages: Assignment, main_topics: Ints) -> Ints | None:
    """Return the subtopic with most of each text's words, among those of its main topic, or -1."""
    rows, subtopics = passages.source_rows, passages.subtopics
    if rows is None or subtopics is None:
        return None
    words = row_sums(passages.counts) * (passages.main == main_topics[rows])
    votes = sparse.csr_matrix((words, (rows, subtopics + 1)))
    votes.eliminate_zeros()
    return np.asarray(votes.argmax(axis=1)).ravel() - 1
