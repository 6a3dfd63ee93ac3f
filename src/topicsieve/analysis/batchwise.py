"""The passes over documents in batches that `Analysis` and `LargeAnalysis` share."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from topicsieve.analysis.breakdown import ReportSettings, named_columns
from topicsieve.analysis.outputs import Location
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import document_table
from topicsieve.assignment.totals import Totals
from topicsieve.corpus import Corpus
from topicsieve.curation.corrections import corrections_of
from topicsieve.tables.export import write_batches


def compared_columns(batches: Iterable[Corpus], settings: ReportSettings) -> pl.DataFrame:
    """Return the columns of all documents from which a `Breakdown` with these settings is made."""
    others = filter(None, (settings.date_column, settings.outcome_column))
    names = [*settings.group_columns, *others]
    parts = [named_columns(batch, names) for batch in (batches if names else ())]
    return pl.concat(parts, how="diagonal_relaxed") if parts else pl.DataFrame()


def write_documents(
    batches: Iterable[Assignment], path: Location, has_corrections: bool = False
) -> Totals:
    """Write the table of documents a batch at a time, and return the counts over all of them."""
    totals: list[Totals] = []

    def tables() -> Iterator[pl.DataFrame]:
        subtopics = None
        for batch in batches:
            subtopics = subtopics if totals else batch.subtopic_table
            totals[:] = [totals[0] + Totals.of(batch) if totals else Totals.of(batch)]
            lacks_column = has_corrections and not corrections_of(batch)
            extra = [pl.Series("corrected", np.zeros(len(batch.main), bool))] * lacks_column
            yield document_table(batch, *extra, subtopics=subtopics)

    write_batches(tables(), path)
    return totals[0]
