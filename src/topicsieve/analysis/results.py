"""A model with its documents: their tables, the report, and the folder that holds them."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from topicsieve.analysis import documents, folder, methods, pyldavis
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.breakdown import Breakdown, Settings
from topicsieve.analysis.census import Census
from topicsieve.analysis.findings import example_table, gather_findings, summary_tables
from topicsieve.analysis.novelty import News, find_news
from topicsieve.analysis.outputs import Location, check_not_input, input_paths
from topicsieve.analysis.state import read_state, write_state
from topicsieve.arguments import check_arguments
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.errors import InputError, silenced
from topicsieve.models.base import TopicEstimator
from topicsieve.models.curated import history
from topicsieve.models.loading import load
from topicsieve.report.notebook import topics_html
from topicsieve.report.topic_page import Findings, topic_page
from topicsieve.storage.atomic import atomic_write
from topicsieve.tables.export import write_tables

if TYPE_CHECKING:
    from topicsieve.report.plots import Plots


class Results:
    """The part of an `Analysis` that reads, shows and saves."""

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
        passage_length: int | None = None,
        **fit_options: Any,
    ) -> None:
        if not isinstance(model, TopicEstimator):
            raise InputError(f"An Analysis takes a topic model first, not {type(model).__name__}.")
        check_arguments(type(self), locals())
        corpus = as_corpus(corpus)
        source = methods.title_of(corpus.source)
        self._title = title or source
        self._settings = Settings.of(group_columns, date_column, date_format, period, self._title)
        breakdown = Breakdown.of(corpus.table, source, self._settings)
        if not model.__sklearn_is_fitted__():
            self._reading = Assignment.fit(model, corpus, passage_length, **fit_options)
        elif fit_options or passage_length not in (None, history(model)[0].passage_length_):
            unused = next(iter(fit_options), "passage_length")
            raise InputError(f"The model is fitted already, so {unused} has no use.")
        else:
            self._reading = Assignment.infer(model, corpus)
        self._breakdown = breakdown.taken(self._reading.owners)
        self._stability: dict[str, float] = {}

    @classmethod
    def open(
        cls, path: Location, *, tokenizer: Callable[[str], Iterable[str]] | None = None
    ) -> Self:
        """Open the folder that `save` or ``topicsieve fit`` wrote."""
        if not (Path(path) / folder.STATE).is_file():
            if (Path(path) / folder.MODEL).is_file():
                kind, remedy = "a fit in batches", "with --in-memory"
                if (Path(path) / folder.SCORES).is_file():
                    kind, remedy = "a classifier", "without --label-column"
                elif not (Path(path) / folder.REPORT).is_file():
                    kind, remedy = "a model without its documents", "into a folder"
                raise InputError(
                    f"{path} holds {kind}, which cannot be edited or searched; fit again {remedy}."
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
        """What the model reads: the documents or, with ``passage_length``, their passages."""
        return self._reading.corpus

    @cached_property
    def flags(self) -> pl.Series:
        """For each row of `corpus`, why its topic is missing or doubtful, or null."""
        return documents.document_flags(self._reading)

    def topics(self) -> pl.DataFrame:
        """Return the model's table of topics, with coherence, warnings and a typical document."""
        return summary_tables(self._findings)[folder.TOPICS]

    def examples(self) -> pl.DataFrame:
        """Return the report's typical and random documents: topic, kind, document and passage."""
        return example_table(self._findings)

    def documents(self) -> pl.DataFrame:
        """Return the input's rows and columns, then topic, topic_name, flag and the shares.

        A text that was cut into passages has the mean of their shares, weighted by length.
        """
        return documents.document_table(self._reading, self.flags)

    def passages(self) -> pl.DataFrame:
        """Return each passage's id, document_id and text, then the results as in `documents`."""
        if self._reading.owners is None:
            raise InputError("This model was fitted without passage_length; fit it with one.")
        return documents.reading_table(self._reading, self.flags)

    def categories(self) -> pl.DataFrame:
        """Return each category's topics, documents and share, with its 95% interval."""
        if self._findings.categories is None:
            raise InputError("No topic is in a category yet; call categorise first.")
        return self._findings.categories

    def by_group(self) -> pl.DataFrame:
        """Return each topic's share in each group of ``group_columns``, with 95% intervals."""
        return _named(self._breakdown.by_group(self._reading.main, self._names), "group_columns")

    def by_period(self) -> pl.DataFrame:
        """Return each topic's share in each period of ``date_column``, with 95% intervals."""
        return _named(self._breakdown.by_period(self._reading.main, self._names), "date_column")

    def methods(self) -> dict[str, dict[str, str]]:
        """Return the methods record that ends the report."""
        return self._findings.methods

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
        return pyldavis.arguments(self._reading)

    def pyldavis(self, **options: Any) -> Any:
        """Return the picture for ``pyLDAvis.display``. ``options`` go to ``pyLDAvis.prepare``."""
        return pyldavis.prepared(self._reading, **options)

    def write_report(self, path: Location) -> None:
        """Write the report: one HTML file that opens offline."""
        check_not_input(path, input_paths(self.corpus))
        with atomic_write(path) as draft:
            draft.write_bytes(topic_page(self._findings).encode())

    def save(self, path: Location, *, excel: bool = False) -> None:
        """Write the model, the tables and the report to a folder, all together or not at all.

        With ``excel``, the tables are also the sheets of one workbook.
        """
        named = summary_tables(self._findings) | {folder.DOCUMENTS: self.documents()}
        if self._reading.owners is not None:
            named[folder.PASSAGES] = self.passages()
        state = {"settings": self._settings._asdict(), "stability": self._stability}
        with folder.replacing(path, self.corpus, len(history(self.model)[1])) as draft:
            self.model.save(draft / folder.MODEL)
            self.write_report(draft / folder.REPORT)
            write_state(draft / folder.STATE, self._reading.given, state)
            write_tables(named, draft, workbook=folder.WORKBOOK if excel else None)

    def __repr__(self) -> str:
        return f"Analysis({len(self._reading.given):,} documents, {len(self._names):,} topics)"

    def _repr_html_(self) -> str:
        table = self.model.topics().with_columns(documents=self._reading.sizes)
        return topics_html(self._title, table)

    @property
    def _names(self) -> list[str]:
        return self.model.topic_names_

    @cached_property
    def _findings(self) -> Findings:
        census = Census.of(self._reading, self.flags)
        return gather_findings(self._reading, census, self._breakdown, self._stability, self._title)

    def _with(self, reading: Assignment) -> Self:
        other = copy(self)
        other._reading = reading
        for derived in ("flags", "_findings", "plot"):
            vars(other).pop(derived, None)
        return other


def _named(table: pl.DataFrame | None, argument: str) -> pl.DataFrame:
    if table is None:
        raise InputError(f"This Analysis was made without {argument}; give it one.")
    return table
