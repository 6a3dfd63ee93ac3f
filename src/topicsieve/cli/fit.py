"""``topicsieve fit``."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from topicsieve.cli.models import Kind, Modelling
from topicsieve.cli.options import Cleaning, Inputs, Reading, option
from topicsieve.cli.scale import Scaling
from topicsieve.cli.summaries import (
    say_cleaned,
    say_flags,
    say_passages,
    say_read,
    say_themes,
    say_written,
)
from topicsieve.cli.terminal import say, show_table, show_topics, working
from topicsieve.errors import InputError, warn


@dataclass(frozen=True)
class Reporting:
    """What the report compares."""

    group_columns: Annotated[
        list[str] | None,
        option("NAME", "Compare shares by this column's values. Repeatable.", "--group-column"),
    ] = None
    date_column: Annotated[str | None, option("NAME", "Follow shares over time.")] = None
    date_format: Annotated[
        str | None, option("FORMAT", 'Such as "%d/%m/%Y", where dates are ambiguous.')
    ] = None
    period: Annotated[str, option("NAME", "day, week, month, quarter or year.")] = "auto"
    title: Annotated[str | None, option("TEXT", "The report's heading.")] = None

    def options(self) -> dict[str, Any]:
        return asdict(self) | {"group_columns": self.group_columns or ()}


def fit(
    inputs: Inputs,
    out: Annotated[Path, option("DIR", "The folder for the results.", "--out", "-o")],
    modelling: Modelling,
    reading: Reading,
    reporting: Reporting,
    cleaning: Cleaning,
    scaling: Scaling,
    label_column: Annotated[
        str | None, option("NAME", "Learn this column's labels, and fill in its blank cells.")
    ] = None,
    passage_length: Annotated[
        int | None, option("N", "Cut long texts into passages of about N words.", min=10)
    ] = None,
    excel: Annotated[bool, Option("--excel", help="Also write the tables as a workbook.")] = False,
    force: Annotated[bool, Option("--force", help="Replace results that were edited.")] = False,
) -> None:
    """Find the topics in a file, or learn its labels.

    Writes model.topicsieve, topics.csv, documents.csv and report.html.
    """
    with working("Starting"):
        from topicsieve.analysis.folder import check_folder, last_run
        from topicsieve.analysis.outputs import prepare_file

        check_folder(out, inputs)
        if last_run(out).n_edits and not force:
            raise InputError(
                f"{out} holds topics that were edited, and a new fit would lose the edits; name "
                "another folder, or pass --force."
            )
        model = modelling.topic_model() if label_column is None else modelling.classifier()
        if settings := cleaning.settings():
            model.set_params(pipeline=model._default_pipeline().set_params(**settings))
    by_em = label_column is None and modelling.kind != Kind.gibbs
    if scaling.checkpoint is not None:
        if not by_em or modelling.kind == Kind.themes:
            raise InputError("Only --model lda and plsa can resume; leave out --checkpoint.")
        prepare_file(scaling.checkpoint, inputs)
    if passage_length is not None and label_column is not None:
        raise InputError("A classifier labels whole documents; leave out --passage-length.")
    job = _Job(model, inputs, out, reading, reporting, scaling, excel)
    if scaling.in_batches(inputs, possible=by_em and passage_length is None):
        job.in_batches()
    elif label_column is None:
        job.in_memory(passage_length)
    else:
        job.classifier(label_column)
    say_written(out)


@dataclass(frozen=True)
class _Job:
    """The three ways to fit, write the results, and show them."""

    model: Any
    inputs: list[str]
    out: Path
    reading: Reading
    reporting: Reporting
    scaling: Scaling
    excel: bool

    def in_memory(self, passage_length: int | None) -> None:
        from topicsieve import Analysis

        with working("Reading") as step:
            corpus = self.reading.read(self.inputs)
            step("Finding topics")
            options = self.reporting.options() | self.scaling.fit_options()
            analysis = Analysis(self.model, corpus, passage_length=passage_length, **options)
            step("Writing the report")
            analysis.save(self.out, excel=self.excel)
        say_read(corpus)
        say_passages(self.model, len(analysis.corpus))
        say_cleaned(self.model.pipeline_)
        show_topics(analysis.topics())
        say_flags(analysis.flags, len(analysis.corpus))
        say_themes(self.model)

    def in_batches(self) -> None:
        from topicsieve import LargeAnalysis

        if self.excel:
            warn("Results that are made in batches have no workbook, so --excel is ignored.")
        opened = self.scaling.opened(self.inputs, self.reading, self.model.pipeline, self.out)
        with working("Reading") as step, opened as (corpus, batches, options):
            analysis = LargeAnalysis(batches, **self.reporting.options())
            step("Finding topics")
            self.model.fit(corpus, **options)
            step("Writing the tables")
            topics = analysis.save(self.model, self.out)
        say_read(corpus)
        say_cleaned(self.model.pipeline_)
        show_topics(topics)
        say_flags(analysis.census.flags, len(analysis.census.main))
        say_themes(self.model)
        say(f"Worked in batches; the examples come from {len(analysis.sample):,} documents.")

    def classifier(self, label_column: str) -> None:
        from topicsieve import Labelling

        title = self.reporting.title
        if self.reporting != Reporting(title=title):
            warn("A classifier's report has no groups or dates, so those options are ignored.")
        with working("Reading") as step:
            corpus = self.reading.read(self.inputs)
            step("Learning the labels")
            labelling = Labelling(self.model, corpus, label_column, title=title)
            step("Writing the report")
            labelling.save(self.out, excel=self.excel)
        say_read(corpus)
        say_cleaned(self.model.pipeline_)
        scores = labelling.scores().sort("documents", descending=True, maintain_order=True)
        show_table([name.replace("_", " ") for name in scores.columns], scores.rows(), wrap=2)
        held_out = self.model.held_out_
        say(f"Held-out accuracy {held_out.accuracy:.3f}, macro F1 {held_out.macro_f1:.3f}.")
        say(f"Labelled {scores['newly_labelled'].sum():,} blank rows: see the column final_label.")
        say_flags(labelling.flags, len(corpus))
