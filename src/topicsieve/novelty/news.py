"""What a new file holds that the model has not seen: unknown words, outliers and new themes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Ints, document_frequencies, largest
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import document_table
from topicsieve.errors import warn
from topicsieve.models.base import TopicEstimator
from topicsieve.novelty.new_themes import new_themes
from topicsieve.tables.quoting import mask_columns

_UNKNOWN_WORDS = 100  # How many are listed.


class News(NamedTuple):
    """What `Analysis.news` finds.

    Attributes
    ----------
    documents : polars.DataFrame
        The table of `Analysis.documents`, with ``new_theme`` after the flag.
    topics : polars.DataFrame
        The topic, name, any category, documents, and their share ``now`` and ``in_fit``.
    themes : polars.DataFrame
        The name, documents, words and example of each new theme, the largest first.
    unknown_share : float
        The share of the words, stop words aside, that the model does not know.
    unknown_words : polars.DataFrame
        The word and its documents, for the 100 unknown words that most documents hold.
    """

    documents: pl.DataFrame
    topics: pl.DataFrame
    themes: pl.DataFrame
    unknown_share: float
    unknown_words: pl.DataFrame


def find_news(assignment: Assignment) -> News:
    """Compare documents with the model that read them."""
    model, terms = assignment.model, assignment.terms
    if not assignment.baseline.poor_fit:
        warn(
            "This model was fitted on too few documents, or by partial_fit, to know what ordinary "
            'ones are like, so none is flagged "fits no topic".'
        )
    themes, members = new_themes(assignment)
    theme_names = pl.Series("new_theme", [*themes["name"], None], pl.String).gather(members)
    occurrences = np.asarray(terms.counts.sum(axis=0, dtype=float))[0]
    occurrences *= assignment.single_words(terms.words)
    frequencies = document_frequencies(terms.counts) * (terms.columns < 0)
    widespread = largest(frequencies.astype(float), _UNKNOWN_WORDS)
    unknown = pl.DataFrame(
        {
            "word": pl.Series(terms.words, dtype=pl.String)[widespread],
            "documents": frequencies[widespread],
        }
    )
    return News(
        documents=document_table(assignment, theme_names),
        topics=compare_sizes(model, assignment.sizes),
        themes=themes,
        unknown_share=float(occurrences[terms.columns < 0].sum() / max(occurrences.sum(), 1)),
        unknown_words=mask_columns(unknown, "word"),
    )


def compare_sizes(model: TopicEstimator, sizes: Ints) -> pl.DataFrame:
    """Return the topics' shares of some documents beside their shares in the fit."""
    return (
        mask_columns(model.topics(), "name", "category")
        .select("topic", "name", pl.col("^category$"))
        .with_columns(
            documents=sizes,
            now=sizes / max(sizes.sum(), 1),
            in_fit=model.topic_documents_ / max(model.topic_documents_.sum(), 1),
        )
    )
