"""What a new file holds that the model has not seen: unknown words, misfits and new themes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.analysis import documents
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.new_themes import new_themes
from topicsieve.arrays import Ints
from topicsieve.errors import warn
from topicsieve.matrices import document_frequencies
from topicsieve.models.base import TopicEstimator
from topicsieve.scores.topics import largest

_UNKNOWN_WORDS = 100


class News(NamedTuple):
    """What `Analysis.news` finds.

    Attributes
    ----------
    documents : the table of `Analysis.documents`, with ``new_theme`` after the flag.
    topics : topic, name, any category, documents, and their share ``now`` and ``in_fit``.
    themes : name, documents, words and example of each new theme, the largest first.
    unknown_share : the share of the words, stop words aside, that the model does not know.
    unknown_words : word and documents, for the 100 most widespread of them.
    """

    documents: pl.DataFrame
    topics: pl.DataFrame
    themes: pl.DataFrame
    unknown_share: float
    unknown_words: pl.DataFrame


def find_news(reading: Assignment) -> News:
    """Compare documents with the model that read them."""
    model, terms = reading.model, reading.terms
    if not reading.baseline.poor_fit:
        warn(
            "This model was fitted on too few documents, or by partial_fit, to know what ordinary "
            'ones are like, so none is flagged "fits no topic".'
        )
    themes, members = new_themes(reading)
    marks = pl.Series("new_theme", [*themes["name"], None], pl.String).gather(members)
    flags = documents.document_flags(reading)
    uses = np.asarray(terms.counts.sum(axis=0, dtype=float))[0] * reading.single_words(terms.words)
    holders = document_frequencies(terms.counts) * (terms.columns < 0)
    widespread = largest(holders.astype(float), _UNKNOWN_WORDS)
    return News(
        documents=documents.document_table(reading, flags, marks),
        topics=compare_sizes(model, reading.sizes),
        themes=themes,
        unknown_share=float(uses[terms.columns < 0].sum() / max(uses.sum(), 1)),
        unknown_words=pl.DataFrame(
            {
                "word": pl.Series(terms.words, dtype=pl.String)[widespread],
                "documents": holders[widespread],
            }
        ),
    )


def compare_sizes(model: TopicEstimator, sizes: Ints) -> pl.DataFrame:
    """Return the topics' shares of some documents beside their shares in the fit."""
    return (
        model.topics()
        .select("topic", "name", pl.col("^category$"))
        .with_columns(
            documents=sizes,
            now=sizes / max(sizes.sum(), 1),
            in_fit=model.topic_documents_ / max(model.topic_documents_.sum(), 1),
        )
    )
