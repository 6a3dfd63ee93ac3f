"""Results for more documents than fit in memory, made a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from topicsieve.analysis import folder, methods
from topicsieve.analysis.breakdown import Breakdown, ReportSettings, named_columns
from topicsieve.analysis.findings import gather_findings, summary_tables
from topicsieve.analysis.folder import Lineage, Revision
from topicsieve.analysis.outputs import (
    ASSIGNED_COLUMNS,
    Location,
    input_paths,
)
from topicsieve.arrays import Floats, Ints
from topicsieve.assignment.assignment import Assignment, subtopic_table
from topicsieve.assignment.document_table import document_table
from topicsieve.assignment.totals import Totals
from topicsieve.corpus import Corpus
from topicsieve.corpus.store import StoredCorpus
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.novelty.news import News, find_news
from topicsieve.readers.paths import expand_paths, is_stored_corpus
from topicsieve.readers.source import Paths
from topicsieve.report.topic_page import topic_page
from topicsieve.tables.export import write_batches
from topicsieve.tables.row_filter import select_in_batches
from topicsieve.text.tokens import Tokens

# In memory, a run takes about ten times its input's size.
LARGE_BYTES = 200_000_000
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip", ".parquet")
_COMPRESSION_RATIO = 3.5  # What is usual for text.
# The largest sample, in documents and in words, from which examples, coherence, the tree and new
# themes come. A larger one shows rarer themes, and takes more memory.
_SAMPLED_DOCUMENTS, _SAMPLED_WORDS = 30_000, 3_000_000
_MIN_SAMPLED_PER_TOPIC = 20  # Enough for a topic's examples, however many topics there are.
_SAMPLED_PER_SUBTOPIC = 10  # In a second sample, from which each subtopic's example is chosen.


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
    """The tables and the report of an `Analysis`, in bounded memory and without curation.

    Sizes, shares, flags and the documents that hold each word are exact. Examples, coherence and
    the tree come from a sample with equally many documents of each topic.

    Parameters
    ----------
    corpus : a `StoredCorpus`, or a function that yields the documents in batches each time
        Such as ``lambda: Corpus.batches("mail/*.csv")``.
    group_columns, date_column, date_format, period, title : as for `Analysis`
        The named columns are read and checked at once, so make this before a long fit.
    outcome_column, outcome_better, where, compare_with_fit : as for `Analysis`
        Likewise.

    Attributes
    ----------
    census : Totals
        The exact counts of topics, flags and words, after `save` or `apply`.
    sample : `Corpus`
        The sampled documents, after `save` or `apply`.
    subtopics : polars.DataFrame or None
        The table of subtopics.csv, after `save`, if the model has subtopics.
    findings : polars.DataFrame
        The table of findings.csv, after `save`.
    """

    census: Totals
    sample: Corpus
    subtopics: pl.DataFrame | None
    findings: pl.DataFrame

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
    ) -> None:
        read = corpus.batches if isinstance(corpus, StoredCorpus) else corpus
        self._batches = lambda: select_in_batches(read(), where)
        self._title = title
        settings = ReportSettings.of(
            group_columns, date_column, date_format, period, title, outcome_column, outcome_better
        )._replace(compare_with_fit=compare_with_fit)
        names = [*settings.group_columns, *filter(None, (date_column, outcome_column))]
        parts = [named_columns(batch, names) for batch in (self._batches() if names else ())]
        table = pl.concat(parts, how="diagonal_relaxed") if parts else pl.DataFrame()
        self.breakdown = Breakdown.of(table, "The input", settings)

    def save(self, model: TopicEstimator, path: Location, *, force: bool = False) -> pl.DataFrame:
        """Write a fitted model, its tables and its report to a folder, as `Analysis.save` does.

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
            write_batches(self._tables(model, batches, by_topic=True), draft / folder.DOCUMENTS)
            assignment = Assignment.infer(model, self.sample)
            title = self._title or methods.title_of(first.source)
            sample = self._subtopic_sample
            rare = None if sample is None else Assignment.infer(model, sample)
            findings = gather_findings(
                assignment, self.census, self.breakdown, {}, title, rare, self._sampled_rows
            )
            tables = summary_tables(findings)
            folder.write_results(draft, model, topic_page(findings), tables)
        self.subtopics, self.findings = tables.get(folder.SUBTOPICS), findings.found
        return tables[folder.TOPICS]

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
        write_batches(self._tables(model, batches, by_topic=False), path)
        return find_news(Assignment.infer(model, self.sample), self.census)

    def _peek(self) -> tuple[Corpus, Iterator[Corpus]]:
        """Return an empty corpus that knows the source, and the batches."""
        batches = iter(self._batches())
        first = next(batches)
        return first[:0], chain([first], batches)

    def _tables(
        self, model: TopicEstimator, batches: Iterable[Corpus], *, by_topic: bool
    ) -> Iterator[pl.DataFrame]:
        """Yield each batch's rows of the table of documents, and keep totals and a sample."""
        length = model.topic_tokens_.sum() / max(model.topic_documents_.sum(), 1)
        size = min(_SAMPLED_DOCUMENTS, _SAMPLED_WORDS / max(length, 1))
        sample = _StratifiedSample(
            max(_MIN_SAMPLED_PER_TOPIC, int(size / len(model.components_) if by_topic else size))
        )
        by_subtopic, subtopics = _StratifiedSample(_SAMPLED_PER_SUBTOPIC), subtopic_table(model)
        for number, batch in enumerate(batches):
            assignment = Assignment.infer(model, batch)
            totals = Totals.of(assignment)
            self.census = self.census + totals if number else totals
            sample.add(
                assignment.corpus, assignment.main if by_topic else np.zeros_like(assignment.main)
            )
            if by_topic and assignment.subtopics is not None:
                by_subtopic.add(assignment.corpus, assignment.subtopics)
            yield document_table(assignment, subtopics=subtopics)
        self._subtopic_sample = by_subtopic.corpus if by_topic and subtopics is not None else None
        self.sample, self._sampled_rows = sample.corpus, (sample.rows, by_subtopic.rows)
        if self.sample.source and batch.source:  # Only the last batch knows all that was left out.
            self.sample.source = replace(self.sample.source, left_out=batch.source.left_out)


def _require_fitted(model: TopicEstimator) -> TopicEstimator:
    if not (isinstance(model, TopicEstimator) and model.__sklearn_is_fitted__()):
        raise InputError("A LargeAnalysis takes a topic model that is fitted; call its fit first.")
    return model


class _StratifiedSample:
    """Keeps up to ``quota`` documents of each stratum, so a small stratum is kept whole.

    Each document draws a random key, and those with a stratum's lowest keys stay.
    """

    corpus: Corpus

    def __init__(self, quota: int) -> None:
        self._quota = quota
        self._rng = np.random.default_rng(0)
        self._keys: Floats = np.empty(0)
        self._strata: Ints = np.empty(0, np.int64)
        self.rows: Ints = np.empty(0, np.int64)  # The kept documents' positions in the input.
        self._n_seen = 0

    def add(self, batch: Corpus, strata: Ints) -> None:
        n_old = len(self._keys)
        keys, strata = (
            np.append(self._keys, self._rng.random(len(batch))),
            np.append(self._strata, strata),
        )
        ranks = pl.DataFrame({"key": keys, "stratum": strata}).select(
            pl.col("key").rank("ordinal").over("stratum")
        )
        kept = ranks.to_series().to_numpy() <= self._quota
        newcomers = batch[kept[n_old:]]
        self.corpus = _joined(self.corpus[kept[:n_old]], newcomers) if n_old else newcomers
        self._keys, self._strata = keys[kept], strata[kept]
        self.rows = np.append(self.rows, self._n_seen + np.arange(len(batch)))[kept]
        self._n_seen += len(batch)


def _joined(first: Corpus, second: Corpus) -> Corpus:
    """Return the documents and ids of both. A sample needs none of their other columns."""
    joined = copy(first)
    vars(joined).pop("texts", None)
    joined.table, joined.file_rows = pl.DataFrame(), None
    joined.given_ids = pl.concat([first.ids.cast(pl.String), second.ids.cast(pl.String)])
    texts = {}
    if first.texts is not None and second.texts is not None:
        texts[first.modalities[0]] = pl.concat([first.texts, second.texts], rechunk=True)
    joined.content = {
        name: texts[name]
        if name in texts
        else Tokens.concatenate([first.tokens(name), second.tokens(name)])
        for name in dict.fromkeys(first.modalities + second.modalities)
    }
    return joined
