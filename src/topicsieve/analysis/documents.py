"""What is said of each document: its topic and shares, and a flag if they are doubtful."""

from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.rows import input_columns
from topicsieve.models.curated import categories
from topicsieve.tables.documents import beside
from topicsieve.tables.support import rests_on_one_word

EMPTY, UNKNOWN, DROPPED = "no words", "no known word", "topic dropped"
MISFIT, ONE_WORD = "fits no topic", "rests on one word"


def document_table(reading: Assignment, flags: pl.Series, *marks: pl.Series) -> pl.DataFrame:
    """Return a row for each row of the input, as `reading_table` does, adding up any passages.

    A document has a flag if all its passages have one, and the first mark that any has.
    """
    if reading.owners is None:
        return reading_table(reading, flags, *marks)
    by_owner = pl.DataFrame([flags, *marks]).group_by(
        pl.Series(reading.owners), maintain_order=True
    )
    flag, *others = (pl.col(column.name).drop_nulls().first() for column in (flags, *marks))
    joined = by_owner.agg(pl.when(pl.col(flags.name).null_count() == 0).then(flag), *others)
    return reading_table(reading.whole_documents(), *joined.get_columns()[1:])


def reading_table(reading: Assignment, *marks: pl.Series) -> pl.DataFrame:
    """Return the columns of what was read, then its `topic_columns`, marks and shares."""
    results = topic_columns(reading).hstack(list(marks))
    shares = pl.from_numpy(
        reading.shares.astype(np.float32), list(reading.model.get_feature_names_out()), orient="row"
    )
    return beside(input_columns(reading.corpus), results.hstack(shares))


def topic_columns(reading: Assignment) -> pl.DataFrame:
    """Return each document's topic, topic_name and, if the model has any, topic_category."""
    model = reading.model
    by_topic: dict[str, list[Any]] = {
        "topic": [*range(reading.n_topics), -1],
        "topic_name": [*model.topic_names_, None],
    }
    if any(categories(model)):
        by_topic["topic_category"] = [*categories(model), None]
    return pl.DataFrame(by_topic)[reading.main % (reading.n_topics + 1)]


def document_flags(reading: Assignment) -> pl.Series:
    """Return, for each document, why its topic is missing or doubtful, or null."""
    model, unassigned = reading.model, reading.main < 0
    is_word = reading.single_words(model.vocabulary_)
    cases = {
        EMPTY: unassigned & (np.diff(reading.terms.counts.indptr) == 0),
        UNKNOWN: unassigned & (np.diff(reading.counts.indptr) == 0),
        DROPPED: unassigned,
        MISFIT: (reading.fits < reading.baseline.poor_fit) & ~reading.gathered,
        ONE_WORD: rests_on_one_word(
            model.components_, model.topic_shares_, reading.counts, reading.main, is_word
        ),
    }
    numbers = np.select(list(cases.values()), np.arange(len(cases)), len(cases))
    return pl.Series("flag", [*cases, None]).gather(numbers)
