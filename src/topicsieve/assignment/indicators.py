"""All that the documents are assigned to, in the form that the tests of `findings` take."""

import numpy as np

from topicsieve.arrays import Ints
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.totals import Totals
from topicsieve.findings.indicators import Indicators, find_clusters
from topicsieve.tables.quoting import mask_columns, mask_list


def indicators_of(assignment: Assignment, totals: Totals, owners: Ints | None) -> Indicators:
    """Return the topics, subtopics, mentions and clusters of the rows that ``totals`` counts.

    ``assignment`` may be a sample of them. ``owners`` numbers each row's text or respondent.
    """
    table = assignment.subtopic_table
    owners = np.arange(len(totals.main)) if owners is None else owners
    return Indicators.of(
        totals.main,
        [mask_list(name) for name in assignment.model.topic_names_],
        mentions=totals.mentions,
        subtopics=None if table is None else (totals.subtopics, mask_columns(table, "name")),
        subtopic_mentions=None if table is None else totals.subtopic_mentions(len(table)),
        clusters=find_clusters(owners, totals.fingerprints),
        unit="document" if assignment.model.passage_length_ is None else "passage",
    )
