"""What a new file holds that the model has not seen: unknown words, outliers and new themes."""

from typing import NamedTuple

import polars as pl

from topicsieve.arrays import Ints, column_sums, document_frequencies, largest
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import document_table
from topicsieve.assignment.indicators import indicators_of
from topicsieve.assignment.totals import Totals
from topicsieve.errors import warn
from topicsieve.findings.summary import findings_table
from topicsieve.models.base import TopicEstimator
from topicsieve.novelty.changes import change_tests, with_changes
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
        The topic, name, any category, documents, and their share ``now`` and ``in_fit``. ``change``
        is "more" or "fewer" where the two differ by more than chance gives.
    themes : polars.DataFrame
        The name, documents, words and example of each new theme, the largest first.
    unknown_share : float
        The share of the words, stop words aside, that the model does not know.
    unknown_words : polars.DataFrame
        The word and its documents, for the 100 unknown words that most documents hold.
    changes : polars.DataFrame
        The topics and subtopics that changed, with the columns of `Analysis.findings`.
    """

    documents: pl.DataFrame
    topics: pl.DataFrame
    themes: pl.DataFrame
    unknown_share: float
    unknown_words: pl.DataFrame
    changes: pl.DataFrame


def find_news(
    assignment: Assignment, totals: Totals | None = None, owners: Ints | None = None
) -> News:
    """Compare documents with the model that read them.

    ``totals`` are of all documents, if ``assignment`` is a sample. ``owners`` numbers the text or
    the respondent of each.
    """
    model, terms, totals = assignment.model, assignment.terms, totals or Totals.of(assignment)
    indicators = indicators_of(assignment, totals, owners)
    changes = findings_table(indicators, [change_tests(assignment, totals, indicators)])
    if not assignment.baseline.poor_fit:
        warn(
            "This model was fitted on too few documents, or by partial_fit, to know what ordinary "
            'ones are like, so none is flagged "fits no topic".'
        )
    themes, theme_names = named_new_themes(assignment)
    occurrences = column_sums(terms.counts) * assignment.single_words(terms.words)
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
        topics=with_changes(_sizes(model, totals.sizes), assignment, changes),
        themes=themes,
        unknown_share=float(occurrences[terms.columns < 0].sum() / max(occurrences.sum(), 1)),
        unknown_words=mask_columns(unknown, "word"),
        changes=changes,
    )


def named_new_themes(assignment: Assignment) -> tuple[pl.DataFrame, pl.Series]:
    """Return the table of new themes, and the column ``new_theme`` with each document's."""
    themes, members = new_themes(assignment)
    return themes, pl.Series("new_theme", [*themes["name"], None], pl.String).gather(members)


def _sizes(model: TopicEstimator, sizes: Ints) -> pl.DataFrame:
    """Return the topics' shares of some documents."""
    return (
        mask_columns(model.topics(), "name", "category")
        .select("topic", "name", pl.col("^category$"))
        .with_columns(documents=sizes, now=sizes / max(sizes.sum(), 1))
    )
