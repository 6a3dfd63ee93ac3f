"""Results for more documents than fit in memory, made a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from topicsieve.analysis import documents, folder, methods
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.breakdown import Breakdown, Settings, column
from topicsieve.analysis.census import Census
from topicsieve.analysis.findings import gather_findings, summary_tables
from topicsieve.analysis.novelty import News, compare_sizes, find_news
from topicsieve.analysis.outputs import Location, check_not_input, input_paths
from topicsieve.analysis.sample import Sample
from topicsieve.corpus import Corpus
from topicsieve.corpus.readers import Paths, expand_paths
from topicsieve.corpus.store import StoredCorpus, is_stored_corpus
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.curated import history
from topicsieve.report.topic_page import topic_page
from topicsieve.tables.export import write_batches, write_tables

# In memory, a run takes about ten times its input's size.
LARGE_BYTES = 200_000_000
_PACKED, _PACKING = (".gz", ".bz2", ".xz", ".zip", ".parquet"), 3.5
# The sample from which examples, coherence, the tree and new themes come. It is smaller for long
# documents, so that it holds no more than so many words.
_SAMPLED_DOCUMENTS, _SAMPLED_WORDS = 30_000, 3_000_000
_LEAST_QUOTA = 20


def is_large(files: Paths) -> bool:
    """Tell whether the input is a stored corpus, or likely to hold over `LARGE_BYTES` unpacked."""
    paths = expand_paths(files)
    if any(map(is_stored_corpus, paths)):
        return True
    inner = (file for path in paths for file in (path.rglob("*") if path.is_dir() else [path]))
    sizes = (
        file.stat().st_size * (_PACKING if file.suffix.lower() in _PACKED else 1)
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

    The other parameters are those of `Analysis`. The named columns are read and checked at once,
    so make this before a long fit.

    Attributes
    ----------
    census, sample : the exact counts and the sampled `Corpus`, after `save` or `apply`.
    """

    census: Census
    sample: Corpus

    def __init__(
        self,
        corpus: StoredCorpus | Callable[[], Iterable[Corpus]],
        *,
        group_columns: str | Sequence[str] = (),
        date_column: str | None = None,
        date_format: str | None = None,
        period: str = "auto",
        title: str | None = None,
    ) -> None:
        self._batches = corpus.batches if isinstance(corpus, StoredCorpus) else corpus
        self._title = title
        settings = Settings.of(group_columns, date_column, date_format, period, title)
        names = [*settings.group_columns, *([] if date_column is None else [date_column])]
        parts = [
            pl.DataFrame({cells.name: cells for cells in (column(batch, name) for name in names)})
            for batch in (self._batches() if names else ())
        ]
        table = pl.concat(parts, how="diagonal_relaxed") if parts else pl.DataFrame()
        self._breakdown = Breakdown.of(table, "The input", settings)

    def save(self, model: TopicEstimator, path: Location) -> pl.DataFrame:
        """Write a fitted model, its tables and its report to a folder. Return its topics' table."""
        if history(_fitted(model))[0].passage_length_ is not None:
            raise InputError("A report on passages needs them in memory; use an Analysis.")
        first, batches = self._open()
        with folder.replacing(path, first, len(history(model)[1])) as draft:
            write_batches(self._tables(model, batches, by_topic=True), draft / folder.DOCUMENTS)
            reading = Assignment.infer(model, self.sample)
            title = self._title or methods.title_of(first.source)
            findings = gather_findings(reading, self.census, self._breakdown, {}, title)
            tables = summary_tables(findings)
            write_tables(tables, draft, workbook=None)
            model.save(draft / folder.MODEL)
            (draft / folder.REPORT).write_bytes(topic_page(findings).encode())
        return tables[folder.TOPICS]

    def apply(self, model: TopicEstimator, path: Location) -> News:
        """Write the table of documents to a file, and say what is new in them.

        The topics' sizes are exact. The rest is that of a uniform sample.
        """
        _fitted(model)
        first, batches = self._open()
        check_not_input(path, input_paths(first))
        write_batches(self._tables(model, batches, by_topic=False), path)
        news = find_news(Assignment.infer(model, self.sample))
        return news._replace(topics=compare_sizes(model, self.census.sizes))

    def _open(self) -> tuple[Corpus, Iterator[Corpus]]:
        """Return an empty corpus that knows the source, and the batches."""
        batches = iter(self._batches())
        first = next(batches)
        return first[:0], chain([first], batches)

    def _tables(
        self, model: TopicEstimator, batches: Iterable[Corpus], *, by_topic: bool
    ) -> Iterator[pl.DataFrame]:
        """Yield each batch's rows of the table of documents, and take the census and sample."""
        length = model.topic_tokens_.sum() / max(model.topic_documents_.sum(), 1)
        size = min(_SAMPLED_DOCUMENTS, _SAMPLED_WORDS / max(length, 1))
        sample = Sample(max(_LEAST_QUOTA, int(size / len(model.components_) if by_topic else size)))
        for number, batch in enumerate(batches):
            reading = Assignment.infer(model, batch)
            flags = documents.document_flags(reading)
            census = Census.of(reading, flags)
            self.census = self.census + census if number else census
            sample.add(reading.corpus, reading.main if by_topic else np.zeros_like(reading.main))
            yield documents.document_table(reading, flags)
        self.sample = sample.corpus


def _fitted(model: TopicEstimator) -> TopicEstimator:
    if not (isinstance(model, TopicEstimator) and model.__sklearn_is_fitted__()):
        raise InputError("A LargeAnalysis takes a topic model that is fitted; call its fit first.")
    return model
