"""Documents with their topics and settings: the one source of every table, page and folder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from topicsieve.analysis import folder
from topicsieve.analysis.batchwise import (
    assigned_batches,
    compared_columns,
    write_documents,
    writing_cache,
)
from topicsieve.analysis.breakdown import Breakdown, ReportSettings
from topicsieve.analysis.cache import read_cache, write_cache
from topicsieve.analysis.explorer import explorer_data
from topicsieve.analysis.methods import title_of
from topicsieve.analysis.report import report_page
from topicsieve.analysis.report_tables import report_tables, summary_tables
from topicsieve.analysis.state import Revision, State, read_documents, read_state, write_state
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import document_table, passage_table
from topicsieve.assignment.population import Population
from topicsieve.assignment.totals import Totals
from topicsieve.curation.editing import with_corrections
from topicsieve.curation.sampled import as_sample, measure_on_population
from topicsieve.errors import InputError, silenced, warn
from topicsieve.kernels.threads import meanwhile
from topicsieve.loading import load
from topicsieve.report.explorer import explorer_page
from topicsieve.report.tables import ReportTables

_NOT_COMPARED = (
    "These topics were edited here, so they are not compared with the fit. For that, edit the "
    "fit's own results, and apply those again."
)


@dataclass(eq=False)
class Results:
    """What an `Analysis` or a `LargeAnalysis` has found. Each table is made on first use.

    Attributes
    ----------
    assignment : Assignment
        All documents or, of a fit in batches, a sample. The properties are of all.
    settings : ReportSettings
    stability : dict of str to float
        The score of each topic for which it was measured, by the topic's key.
    """

    assignment: Assignment
    settings: ReportSettings
    stability: dict[str, float]

    @classmethod
    def read(cls, path: Path, tokenizer: Callable[[str], Iterable[str]] | None) -> Self:
        """Open the folder that `write` filled."""
        assignment = None
        with folder.locked_for_reading(path):
            folder.check_has_analysis(path)
            settings, stability, corrections, rows, _ = state = read_state(path / folder.STATE)
            corpus = read_documents(path / folder.STATE, state)
            model = load(path / folder.MODEL, tokenizer=tokenizer)
            if rows is None:
                assignment = read_cache(path, model, corpus, corrections)
            else:
                population = Population(path / folder.POPULATION)
                assignment = as_sample(
                    Assignment.infer(model, corpus), population, rows, corrections
                )
        if assignment is None:
            with silenced():  # The warnings about the input were given at the fit.
                assignment = with_corrections(Assignment.infer(model, corpus), corrections)
        settings = settings.for_reopening(corpus.table) if rows is None else settings
        return cls(assignment, settings, stability)

    def revised(self, assignment: Assignment) -> Self:
        """Return the results for the same documents after an edit."""
        other = replace(self, assignment=measure_on_population(self.assignment, assignment))
        if "breakdown" in vars(self):
            other.breakdown = self.breakdown
        return other

    @property
    def title(self) -> str:
        return self.settings.title or title_of(self.assignment.corpus.source)

    @property
    def revision(self) -> Revision:
        assignment = self.assignment
        return Revision.of(assignment.model, self.stability, assignment.input_corrections)

    @property
    def whole(self) -> Assignment:
        """The assignment, for work that a sample would falsify."""
        if self.assignment.sample is not None:
            raise InputError(
                "This needs all documents in memory, and they were fitted in batches; work from "
                f"{folder.DOCUMENTS}, or fit again with --in-memory."
            )
        return self.assignment

    @cached_property
    def breakdown(self) -> Breakdown:
        """Each document's groups, date and outcome."""
        assignment, table = self.assignment, self.assignment.given.table
        if assignment.sample is not None:
            table = compared_columns(assignment.sample.population.corpora(), self.settings)
        with silenced():  # The warnings about the input were given at the fit.
            breakdown = Breakdown.of(table, title_of(assignment.corpus.source), self.settings)
        return breakdown.take(assignment.source_rows)

    @cached_property
    def totals(self) -> Totals:
        return reduce(add, map(Totals.of, assigned_batches(self.assignment)))

    @cached_property
    def tables(self) -> ReportTables:
        breakdown, model = self.breakdown, self.assignment.model
        # An edit measures the sizes on the documents at hand, and those of the fit are then lost.
        is_measured_here = model.edits_ and np.array_equal(
            model.topic_documents_, self.totals.sizes
        )
        if breakdown.compare_with_fit and is_measured_here:
            warnings = (*breakdown.warnings, ("edits", _NOT_COMPARED))
            breakdown = replace(breakdown, compare_with_fit=False, warnings=warnings)
        return report_tables(
            self.assignment,
            self.totals,
            breakdown,
            self.stability,
            self.title,
            self.settings.fit_title,
        )

    @cached_property
    def summaries(self) -> dict[str, pl.DataFrame]:
        """All tables but those of documents and passages, by the names of their files."""
        return summary_tables(self.tables)

    def documents(self) -> pl.DataFrame:
        """Return the table of documents.csv."""
        new_theme = self.tables.new_theme if self.settings.compare_with_fit else None
        return document_table(self.whole, *([] if new_theme is None else [new_theme]))

    def report(self) -> str:
        """Return report.html."""
        return report_page(self.tables, self.assignment, self.breakdown, self.settings.quotes)

    def explorer(self, *, masked: bool = True) -> str:
        """Return explore.html."""
        shown = self.assignment, self.totals, self.breakdown, self.tables
        return explorer_page(explorer_data(*shown, masked=masked))

    def write(self, draft: Path, *, excel: bool) -> None:
        """Write all files into the folder that `replacing` yields."""
        assignment, tables = self.assignment, {}
        if assignment.sample is None:
            tables[folder.DOCUMENTS] = self.documents()
            if assignment.source_rows is not None:
                tables[folder.PASSAGES] = passage_table(assignment)
        else:
            corrections = assignment.input_corrections
            batches = writing_cache(assigned_batches(assignment), draft, corrections)
            self.totals = write_documents(
                batches, draft / folder.DOCUMENTS, has_corrections=bool(corrections)
            )
            assignment.sample.population.copy_to(draft / folder.POPULATION)
            if excel:
                warn("The documents of a fit in batches are left out of the workbook.")
        self.write_rest(draft, tables, excel=excel)

    def write_rest(self, draft: Path, tables: dict[str, pl.DataFrame], *, excel: bool) -> None:
        """Write some further ``tables``, and the files that need no pass over batches."""
        model, dates = self.assignment.model, self.breakdown.date_range
        # The pages keep one core busy in Python, and the other writes the large files.
        with meanwhile(partial(self._write_state, draft, dates), model.n_jobs):
            tables, page = self.summaries | tables, self.report()
        write = partial(folder.write_results, draft, model, page, tables, excel=excel)
        with meanwhile(write, model.n_jobs):
            (draft / folder.EXPLORER).write_bytes(self.explorer().encode())

    def _write_state(self, draft: Path, date_range: str | None) -> None:
        """Write what `read` needs beside the model."""
        assignment, settings = self.assignment, self.settings._replace(title=self.title)
        rows = assignment.sample and assignment.sample.rows
        state = State(settings, self.stability, assignment.input_corrections, rows, date_range)
        write_state(draft / folder.STATE, assignment.given, state)
        if rows is None:
            write_cache(draft, assignment)
