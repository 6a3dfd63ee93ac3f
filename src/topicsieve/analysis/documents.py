"""What is said of each document: its topic and shares, and a flag if they are doubtful."""

from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.rows import input_columns
from topicsieve.tables.documents import beside, rests_on_one_word

EMPTY, UNKNOWN, DROPPED = "no words", "no known word", "topic dropped"
MISFIT, ONE_WORD = "fits no topic", "rests on one word"


def document_table(assignment: Assignment, flags: pl.Series, *marks: pl.Series) -> pl.DataFrame:
    """Return a row for each row of the input, as `reading_table` does, adding up any passages.

    A document has a flag if all its passages have one, and the first mark that any has.
    """
    if assignment.owners is None:
        return reading_table(assignment, flags, *marks)
    by_owner = pl.DataFrame([flags, *marks]).group_by(
        pl.Series(assignment.owners), maintain_order=True
    )
    flag, *others = (pl.col(column.name).drop_nulls().first() for column in (flags, *marks))
    joined = by_owner.agg(pl.when(pl.col(flags.name).null_count() == 0).then(flag), *others)
    return reading_table(assignment.whole_documents(), *joined.get_columns()[1:])


def reading_table(assignment: Assignment, *marks: pl.Series) -> pl.DataFrame:
    """Return a row for each document or passage: its columns, `topic_columns`, marks and shares.

    ``marks`` are further columns of results, such as the flags.
    """
    results = topic_columns(assignment).hstack(list(marks))
    shares = pl.from_numpy(
        assignment.shares.astype(np.float32),
        list(assignment.model.get_feature_names_out()),
        orient="row",
    )
    return beside(input_columns(assignment.corpus), results.hstack(shares))


def topic_columns(assignment: Assignment) -> pl.DataFrame:
    """Return each document's topic, topic_name and, if the model has any, topic_category."""
    model = assignment.model
    by_topic: dict[str, list[Any]] = {
        "topic": [*range(assignment.n_topics), -1],
        "topic_name": [*model.topic_names_, None],
    }
    if any(model.topic_categories_):
        by_topic["topic_category"] = [*model.topic_categories_, None]
    return pl.DataFrame(by_topic)[assignment.main % (assignment.n_topics + 1)]


def document_flags(assignment: Assignment) -> pl.Series:
    """Return, for each document, why its topic is missing or doubtful, or null."""
    model, unassigned = assignment.model, assignment.main < 0
    is_word = assignment.single_words(model.vocabulary_)
    cases = {
        EMPTY: unassigned & (np.diff(assignment.terms.counts.indptr) == 0),
        UNKNOWN: unassigned & (np.diff(assignment.counts.indptr) == 0),
        DROPPED: unassigned,
        MISFIT: (assignment.fits < assignment.baseline.poor_fit) & ~assignment.gathered,
        ONE_WORD: rests_on_one_word(
            model.components_, model.topic_shares_, assignment.counts, assignment.main, is_word
        ),
    }
    numbers = np.select(list(cases.values()), np.arange(len(cases)), len(cases))
    return pl.Series("flag", [*cases, None]).gather(numbers)
