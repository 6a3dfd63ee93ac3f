"""Results for more documents than fit in memory, made a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from topicsieve.analysis import folder
from topicsieve.analysis.batchwise import (
    TOO_MANY_TO_QUOTE,
    compared_columns,
    write_documents,
    writing_cache,
)
from topicsieve.analysis.breakdown import Breakdown, ReportSettings
from topicsieve.analysis.outputs import ASSIGNED_COLUMNS, Location, input_paths
from topicsieve.analysis.results import Results
from topicsieve.analysis.state import Lineage, Revision
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.population import BATCH_SIZE, Population, writing_population
from topicsieve.assignment.totals import Totals
from topicsieve.cells.row_filter import select_in_batches
from topicsieve.corpus import Corpus
from topicsieve.corpus.store import StoredCorpus
from topicsieve.curation.sampled import as_sample, draw_sample, fetch_documents
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.novelty.news import News, find_news
from topicsieve.readers.paths import expand_paths, is_stored_corpus
from topicsieve.readers.source import Paths
from topicsieve.storage.atomic import scratch_folder

# In memory, a run takes about ten times its input's size.
LARGE_BYTES = 200_000_000
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip", ".parquet")
_COMPRESSION_RATIO = 3.5  # What is usual for text.


def is_large(files: Paths) -> bool:
    """Tell whether the input is a stored corpus, or likely to hold over `LARGE_BYTES` unpacked."""
    paths = expand_paths(files)
    if any(map(is_stored_corpus, paths)):
        return True
    inner = (file for path in paths for file in (path.rglob("*") if path.is_dir() else [path]))
    sizes = (
        file.stat().st_size
        * (_COMPRESSION_RATIO if file.suffix.lower() in _COMPRESSED_SUFFIXES else 1)
        for file in inner
        if file.is_file() and not file.suffix.lower().startswith(".xls")  # Read whole in any case.
    )
    return sum(sizes) > LARGE_BYTES


class LargeAnalysis:
    """The tables and the report of an `Analysis`, in bounded memory.

    Sizes, shares, flags and the documents that hold each word are exact. Examples, coherence and
    the tree come from a sample with equally many documents of each topic. The folder keeps the
    documents, so `Analysis.open` can search and edit them, in bounded memory too.

    Parameters
    ----------
    corpus : a `StoredCorpus`, or a function that yields the documents in batches each time
        Such as ``lambda: Corpus.batches("mail/*.csv")``.
    group_columns, date_column, date_format, period, title : as for `Analysis`
        The named columns are read and checked at once, so make this before a long fit.
    outcome_column, outcome_better, where, compare_with_fit, fit_title : as for `Analysis`
        Likewise.
    quotes : {"none", "some"}, default "some"
        How much of the documents' text the report holds.

    Attributes
    ----------
    census : Totals
        The exact counts of topics, flags and words, after `save` or `apply`.
    sample : `Corpus`
        The sampled documents, after `save` or `apply`.
    """

    census: Totals
    sample: Corpus
    results: Results  # After `save` or `apply`.

    def __init__(
        self,
        corpus: StoredCorpus | Callable[[], Iterable[Corpus]],
        *,
        group_columns: str | Sequence[str] = (),
        date_column: str | None = None,
        date_format: str | None = None,
        period: str = "auto",
        outcome_column: str | None = None,
        outcome_better: str | None = None,
        title: str | None = None,
        where: str | Sequence[str] = (),
        compare_with_fit: bool = False,
        fit_title: str | None = None,
        quotes: str = "some",
    ) -> None:
        self._settings = ReportSettings.of(locals())
        if quotes == "all":
            raise InputError(TOO_MANY_TO_QUOTE)
        read = corpus.batches if isinstance(corpus, StoredCorpus) else corpus
        self._batches = lambda: select_in_batches(read(), where)
        table = compared_columns(self._batches(), self._settings)
        self._breakdown = Breakdown.of(table, "The input", self._settings)

    def save(self, model: TopicEstimator, path: Location, *, force: bool = False) -> pl.DataFrame:
        """Write a fitted model, its documents, tables and pages, as `Analysis.save` does.

        Parameters
        ----------
        model : any topic model
            It must be fitted.
        path : str or path
            The folder, which is made if it is missing.
        force : bool, default False
            Replace the folder's topics even if that loses edits.

        Returns
        -------
        polars.DataFrame
            The table of topics, as in topics.csv.
        """
        if _require_fitted(model).passage_length_ is not None:
            raise InputError("A report on passages needs them in memory; use an Analysis.")
        first, batches = self._peek()
        lineage = Lineage((Revision.of(model, {}),))
        with folder.replacing(path, first, lineage, force=force) as draft:
            self._survey(model, batches, draft / folder.DOCUMENTS, draft, by_topic=True)
            self.results.write_rest(draft, {}, excel=False)
        return self.results.summaries[folder.TOPICS]

    def apply(self, model: TopicEstimator, path: Location) -> News:
        """Write the table of documents to a file, and say what is new in them.

        Parameters
        ----------
        model : any topic model
            It must be fitted.
        path : str or path
            A new file or an earlier such table, ending in .csv, .tsv, .parquet or .jsonl. One that
            has been edited is kept under another name.

        Returns
        -------
        News
            As from `Analysis.news`. The topics' sizes are exact, and the rest describes a uniform
            sample.
        """
        _require_fitted(model)
        first, batches = self._peek()
        folder.prepare_export(path, ASSIGNED_COLUMNS, input_paths(first))
        with scratch_folder(Path(path).parent, reported_as=path) as scratch:
            self._survey(model, batches, path, scratch, by_topic=False)
        return find_news(self.results.assignment, self.census)

    def _peek(self) -> tuple[Corpus, Iterator[Corpus]]:
        """Return an empty corpus that knows the source, and the batches."""
        batches = iter(self._batches())
        first = next(batches)
        return first[:0], chain([first], batches)

    def _survey(
        self,
        model: TopicEstimator,
        batches: Iterable[Corpus],
        table: Location,
        scratch: Path,
        *,
        by_topic: bool,
    ) -> None:
        """Write the table of documents, keep them in ``scratch``, and draw the sample."""
        sources = []

        def assigned() -> Iterator[Assignment]:
            n_rows = 0
            for given in batches:
                sources.append(given.source)
                for start in range(0, len(given), BATCH_SIZE):
                    batch = copy(given)
                    batch.first_row = n_rows
                    batch = batch[start : start + BATCH_SIZE]
                    batch.first_row += start
                    assignment = Assignment.infer(model, batch)
                    keep(assignment.corpus, assignment.all_counts[:, : model.n_features_in_])
                    yield assignment
                n_rows += len(given)

        with writing_population(scratch / folder.POPULATION) as keep:
            parts = writing_cache(assigned(), scratch) if by_topic else assigned()
            self.census = census = write_documents(parts, table)
        subtopics = census.subtopics if model.has_subtopics else None
        rows = draw_sample(model, census.main if by_topic else None, subtopics, len(census.main))
        population = Population(scratch / folder.POPULATION)
        self.sample = fetch_documents(population, rows)
        first, last = sources[0], sources[-1]
        # Only the last batch knows all that was left out.
        self.sample.source = first and last and replace(first, left_out=last.left_out)
        assignment = as_sample(Assignment.infer(model, self.sample), population, rows, ())
        self.results = Results(assignment, self._settings, {})
        self.results.breakdown, self.results.totals = self._breakdown, census


def _require_fitted(model: TopicEstimator) -> TopicEstimator:
    if not (isinstance(model, TopicEstimator) and model.__sklearn_is_fitted__()):
        raise InputError("A LargeAnalysis takes a topic model that is fitted; call its fit first.")
    return model
