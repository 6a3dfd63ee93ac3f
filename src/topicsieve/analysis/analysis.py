"""The `Analysis`: a model with its documents, and all that an analyst does with the two."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from topicsieve.analysis import curation, documents, folder, methods
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.breakdown import Breakdown
from topicsieve.analysis.census import Census
from topicsieve.analysis.curation import Topic
from topicsieve.analysis.findings import example_table, gather_findings, summary_tables
from topicsieve.analysis.lookup import alike, holding, listed
from topicsieve.analysis.novelty import News, find_news
from topicsieve.analysis.splitting import split
from topicsieve.analysis.state import read_state, write_state
from topicsieve.analysis.topics import fingerprints
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.errors import InputError, silenced
from topicsieve.models.base import TopicEstimator
from topicsieve.models.curated import history
from topicsieve.models.edits import Edit
from topicsieve.models.loading import load
from topicsieve.report.notebook import topics_html
from topicsieve.report.topic_page import Findings, topic_page
from topicsieve.storage.atomic import atomic_write
from topicsieve.studies.resampling import stability
from topicsieve.tables.export import write_tables

if TYPE_CHECKING:
    from topicsieve.report.plots import Plots


class Analysis:
    """A topic model together with documents: their tables, the report, and curation.

    An edit returns a new analysis and leaves this one as it is. Wherever a topic is asked for,
    its number or its name will do.

    Parameters
    ----------
    model : any topic model
        One that is not fitted yet is fitted to the documents, once the columns are checked.
    corpus : `Corpus`, data frame, or anything else that ``fit`` takes
    group_columns : str or list of str
        Columns by whose values the topics' shares are compared.
    date_column, date_format : str, optional
        A column of dates and, where they are ambiguous, their format, such as "%d/%m/%Y".
    period : "auto", "day", "week", "month", "quarter" or "year"
    title : str, optional
        The report's heading. The default is the input file's name.
    **fit_options : passed to the model's ``fit``, such as ``embeddings``.

    Examples
    --------
    >>> import topicsieve as ts
    >>> tickets = ts.datasets.support_tickets(500)
    >>> analysis = ts.Analysis(ts.TopicModel(8, random_state=0), tickets, date_column="opened")
    >>> analysis.rename(0, "Deliveries").merge([1, 2]).topics().height
    7
    """

    def __init__(
        self,
        model: TopicEstimator,
        corpus: Any,
        *,
        group_columns: str | Sequence[str] = (),
        date_column: str | None = None,
        date_format: str | None = None,
        period: str = "auto",
        title: str | None = None,
        **fit_options: Any,
    ) -> None:
        if not isinstance(model, TopicEstimator):
            raise InputError(f"An Analysis takes a topic model first, not {type(model).__name__}.")
        corpus = as_corpus(corpus)
        groups = [group_columns] if isinstance(group_columns, str) else list(group_columns)
        source = methods.title_of(corpus.source)
        self._breakdown = Breakdown.of(
            corpus.table, source, groups, date_column, date_format, period
        )
        self._settings: dict[str, Any] = {
            "group_columns": groups,
            "date_column": date_column,
            "date_format": date_format,
            "period": period,
            "title": title or source,
        }
        if not model.__sklearn_is_fitted__():
            self._reading = Assignment.fit(model, corpus, **fit_options)
        elif fit_options:
            raise InputError(
                f"The model is fitted already, so {next(iter(fit_options))} has no use."
            )
        else:
            self._reading = Assignment.infer(model, corpus)
        self._stability: dict[str, float] = {}

    @classmethod
    def open(
        cls, path: folder.Location, *, tokenizer: Callable[[str], Iterable[str]] | None = None
    ) -> Self:
        """Open the folder that `save` or ``topicsieve fit`` wrote."""
        if not (Path(path) / folder.STATE).is_file():
            if (Path(path) / folder.MODEL).is_file():
                raise InputError(
                    f"{path} holds a classifier or a fit in batches, which cannot be edited or "
                    "searched; fit again with --in-memory, and without --label-column."
                )
            raise InputError(f"{path} holds no results; name the folder that fit wrote.")
        corpus, state = read_state(Path(path) / folder.STATE)
        model = load(Path(path) / folder.MODEL, tokenizer=tokenizer)
        with silenced():  # Given at the fit.
            analysis = cls(model, corpus, **state["settings"])
        analysis._stability = state["stability"]
        return analysis

    @property
    def model(self) -> TopicEstimator:
        """The model, with every edit so far."""
        return self._reading.model

    @property
    def corpus(self) -> Corpus:
        return self._reading.corpus

    @cached_property
    def flags(self) -> pl.Series:
        """For each document, why its topic is missing or doubtful, or null."""
        return documents.document_flags(self._reading)

    def topics(self) -> pl.DataFrame:
        """Return the model's table of topics, with coherence, warnings and a typical document."""
        return summary_tables(self._findings)[folder.TOPICS]

    def examples(self) -> pl.DataFrame:
        """Return the report's typical and random documents: topic, kind, document and passage."""
        return example_table(self._findings)

    def documents(self) -> pl.DataFrame:
        """Return the input's rows and columns, then topic, topic_name, flag and the shares."""
        return documents.document_table(self._reading, self.flags)

    def by_group(self) -> pl.DataFrame:
        """Return each topic's share in each group of ``group_columns``, with 95% intervals."""
        return _named(self._breakdown.by_group(self._reading.main, self._names), "group_columns")

    def by_period(self) -> pl.DataFrame:
        """Return each topic's share in each period of ``date_column``, with 95% intervals."""
        return _named(self._breakdown.by_period(self._reading.main, self._names), "date_column")

    def methods(self) -> dict[str, dict[str, str]]:
        """Return the methods record that ends the report."""
        return self._findings.methods

    def search(self, words: str) -> pl.DataFrame:
        """Return the documents that hold all of these words, even ones too rare for the model."""
        return listed(self._reading, holding(self._reading, words))

    def similar(self, ids: Sequence[Any], n_documents: int | None = None) -> pl.DataFrame:
        """Return the documents that are like those with these ids, the most alike first.

        Their number is found from the data, unless ``n_documents`` gives it.
        """
        likeness = alike(self._reading, ids, n_documents)
        rows = np.flatnonzero(likeness.scores >= likeness.threshold)
        rows = rows[np.argsort(-likeness.scores[rows], kind="stable")]
        scores = likeness.scores[rows].astype(np.float64) / likeness.scores.max()
        return listed(self._reading, rows, pl.Series("similarity", scores))

    def add_similar(
        self, ids: Sequence[Any], name: str | None = None, n_documents: int | None = None
    ) -> Self:
        """Make the documents that `similar` finds a new topic, in later files too."""
        likeness = alike(self._reading, ids, n_documents)
        examples = ", ".join(map(str, ids[:10])) + (" and others" if len(ids) > 10 else "")
        return self._edited(curation.gather(self._reading, likeness, examples, name))

    def rename(self, topic: Topic, name: str) -> Self:
        """Give a topic a name of your own."""
        return self._edited(curation.rename(self._reading, topic, name))

    def merge(self, topics: Sequence[Topic], name: str | None = None) -> Self:
        """Make one topic of several. The last topics take the numbers that fall free."""
        return self._edited(curation.merge(self._reading, _several(topics), name))

    def drop(self, topics: Topic | Sequence[Topic]) -> Self:
        """Remove topics. The last topics take the numbers that fall free.

        A document of theirs moves to its next topic if that has a third of it, or else has none.
        """
        return self._edited(curation.drop(self._reading, _several(topics)))

    def split(self, topic: Topic, n_parts: int | None = None) -> Self:
        """Search one topic's documents for themes, and make each a topic. No other document moves.

        The largest part keeps the topic's number, and the others come last.
        """
        return self._edited(split(self._reading, topic, n_parts))

    def resize(self, n_topics: int) -> Self:
        """Take fewer or more topics from a `TopicModel`'s tree, before any edit."""
        return self._with(curation.resized(self._reading, n_topics))

    def undo(self) -> Self:
        """Take back the model's last edit."""
        return self._with(curation.undone(self._reading))

    def with_stability(self, n_resamples: int = 5, *, random_state: int = 0) -> Self:
        """Add each topic's `stability` to its table and the report. This refits the model."""
        base = history(self.model)[0]
        table = stability(base, self.corpus, n_resamples=n_resamples, random_state=random_state)
        other = self._with(self._reading)
        other._stability = dict(zip(fingerprints(base), table["stability"], strict=True))
        return other

    def news(self) -> News:
        """Say what in these documents is new to the model: words, misfits and themes."""
        return find_news(self._reading)

    @cached_property
    def plot(self) -> "Plots":
        """Figures: ``sizes()``, ``words()``, ``tree()``, ``groups()`` and ``timeline()``."""
        from topicsieve.report.plots import Plots

        return Plots(self._findings)

    def pyldavis_arguments(self) -> dict[str, Any]:
        """Return the arguments of ``pyLDAvis.prepare``, with our numbering of topics."""
        reading = self._reading
        counts, kept = reading.counts.astype(np.float64), reading.main >= 0
        topic_word = self.model.components_.astype(np.float64)
        return {
            "topic_term_dists": topic_word / topic_word.sum(axis=1, keepdims=True),
            "doc_topic_dists": reading.shares[kept],
            "doc_lengths": np.asarray(counts.sum(axis=1)).ravel()[kept],
            "vocab": self.model.vocabulary_,
            "term_frequency": np.asarray(counts.sum(axis=0)).ravel(),
            "sort_topics": False,
            "start_index": 0,
        }

    def write_report(self, path: folder.Location) -> None:
        """Write the report: one HTML file that opens offline."""
        folder.check_not_input(path, folder.input_paths(self.corpus))
        with atomic_write(path) as draft:
            draft.write_bytes(topic_page(self._findings).encode())

    def save(self, path: folder.Location, *, excel: bool = False) -> None:
        """Write the model, the tables and the report to a folder, all together or not at all.

        With ``excel``, the tables are also the sheets of one workbook.
        """
        named = summary_tables(self._findings) | {folder.DOCUMENTS: self.documents()}
        state = {"settings": self._settings, "stability": self._stability}
        with folder.replacing(path, self.corpus, len(history(self.model)[1])) as draft:
            self.model.save(draft / folder.MODEL)
            self.write_report(draft / folder.REPORT)
            write_state(draft / folder.STATE, self.corpus, state)
            write_tables(named, draft, workbook=folder.WORKBOOK if excel else None)

    def __repr__(self) -> str:
        return f"Analysis({len(self.corpus):,} documents, {len(self._names):,} topics)"

    def _repr_html_(self) -> str:
        table = self.model.topics().with_columns(documents=self._reading.sizes)
        return topics_html(self._settings["title"], table)

    @property
    def _names(self) -> list[str]:
        return self.model.topic_names_

    @cached_property
    def _findings(self) -> Findings:
        census, title = Census.of(self._reading, self.flags), self._settings["title"]
        return gather_findings(self._reading, census, self._breakdown, self._stability, title)

    def _edited(self, edit: Edit) -> Self:
        return self._with(curation.edited(self._reading, edit))

    def _with(self, reading: Assignment) -> Self:
        other = copy(self)
        other._reading = reading
        for derived in ("flags", "_findings", "plot"):
            vars(other).pop(derived, None)
        return other


def _several(topics: Topic | Sequence[Topic]) -> Sequence[Topic]:
    return [topics] if isinstance(topics, int | str | np.integer) else topics


def _named(table: pl.DataFrame | None, argument: str) -> pl.DataFrame:
    if table is None:
        raise InputError(f"This Analysis was made without {argument}; give it one.")
    return table
