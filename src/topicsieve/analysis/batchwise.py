"""The passes over all documents of a fit in batches.

A pass that writes a folder also writes its cache: a zip with each batch's topics, flags and
mentions. It serves while no document moves, so a new name needs no inference. Without it the
results are the same.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, cast
from zipfile import ZipFile

import numpy as np
import polars as pl

from topicsieve import __version__
from topicsieve.analysis.breakdown import ReportSettings, named_columns
from topicsieve.analysis.folder import CACHE
from topicsieve.analysis.outputs import Location
from topicsieve.arrays import Counts
from topicsieve.assignment.assignment import Assignment, Correction
from topicsieve.assignment.document_table import document_table
from topicsieve.assignment.totals import Totals
from topicsieve.corpus import Corpus
from topicsieve.curation import sampled
from topicsieve.curation.edits import single_steps
from topicsieve.curation.keys import digest
from topicsieve.models.base import TopicEstimator
from topicsieve.models.counting import TermCounts
from topicsieve.storage.archive import DAMAGE
from topicsieve.tables.export import write_batches

TOO_MANY_TO_QUOTE = 'A report made in batches cannot hold all text; choose "some" quotes.'


def compared_columns(batches: Iterable[Corpus], settings: ReportSettings) -> pl.DataFrame:
    """Return the columns of all documents from which a `Breakdown` with these settings is made."""
    others = filter(None, (settings.date_column, settings.outcome_column))
    names = [*settings.group_columns, *others]
    parts = [named_columns(batch, names) for batch in (batches if names else ())]
    return pl.concat(parts, how="diagonal_relaxed") if parts else pl.DataFrame()


def assigned_batches(assignment: Assignment) -> Iterator[Assignment]:
    """Yield all documents in order, with what `Totals` and `document_table` read of them."""
    if (sample := assignment.sample) is None:
        yield assignment
        return
    model, population = assignment.model, sample.population
    corrections = assignment.input_corrections
    path, key = population.path.with_name(CACHE), _key(model, corrections)
    kept = zip(population.corpora(), population.counts(model.n_features_in_), strict=True)
    for corpus, counts in kept:
        rows, batch = corpus.first_row + np.arange(len(corpus)), None
        with suppress(*DAMAGE), ZipFile(path) as cache:
            batch = _recalled(
                cache, key, model, corpus, counts, sampled.corrections_among(corrections, rows)
            )
        yield batch or sampled.assign_batch(assignment, corpus, rows)


def writing_cache(
    batches: Iterable[Assignment], draft: Path, corrections: Sequence[Correction] = ()
) -> Iterator[Assignment]:
    """Pass on the batches, and write their cache into the folder that `replacing` yields."""
    with ZipFile(draft / CACHE, "w") as cache:
        key = None
        for batch in batches:
            key = key or _key(batch.model, corrections)
            columns = {"theta": batch.theta, "flag": batch.flags, "subtopic": batch.subtopics}
            for name, table in (("documents", pl.DataFrame(columns)), ("clauses", batch.clauses)):
                table.write_parquet(content := BytesIO(), compression="lz4", statistics=False)
                cache.writestr(f"{key}/{batch.corpus.first_row}.{name}", content.getvalue())
            yield batch


def write_documents(
    batches: Iterable[Assignment], path: Location, *, has_corrections: bool = False
) -> Totals:
    """Write the table of documents a batch at a time, and return the counts over all of them."""
    totals: Totals | None = None

    def tables() -> Iterator[pl.DataFrame]:
        nonlocal totals
        shared: dict[str, Any] = {}
        for batch in batches:
            totals = Totals.of(batch) if totals is None else totals + Totals.of(batch)
            lacks_column = has_corrections and not batch.corrections
            extra = [pl.Series("corrected", batch.corrected)] if lacks_column else []
            yield document_table(batch.knowing(**shared), *extra)
            shared = batch.known("subtopic_table")

    write_batches(tables(), path)
    return cast(Totals, totals)


def _key(model: TopicEstimator, corrections: Sequence[Correction]) -> str:
    """Return a hash of all that decides the documents' topics, which no label does."""
    moves = [step.note for step in single_steps(model.edits_) if not step.only_labels]
    topics = model.unedited.topic_keys(), model.topic_keys(), model.topic_shares_.tolist()
    return digest((__version__, topics, moves, list(corrections)), 32)


def _recalled(
    cache: ZipFile,
    key: str,
    model: TopicEstimator,
    corpus: Corpus,
    counts: Counts,
    corrections: Sequence[Correction],
) -> Assignment:
    """Return a batch from the cache, or raise one of ``DAMAGE`` if that lacks it."""
    documents, clauses = (
        pl.read_parquet(cache.read(f"{key}/{corpus.first_row}.{name}"))
        for name in ("documents", "clauses")
    )
    terms = cast(TermCounts, None)  # Only the flags would need them.
    theta = documents["theta"].to_numpy()
    subtopics = documents["subtopic"].to_numpy() if model.has_subtopics else None
    batch = Assignment(model, corpus, corpus, None, terms, counts, theta, tuple(corrections))
    return batch.knowing(subtopics=subtopics, flags=documents["flag"], clauses=clauses)
