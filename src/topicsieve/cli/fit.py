"""``topicsieve fit``."""

import re
import sys
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from topicsieve.cli.compiling import compiling_ahead
from topicsieve.cli.effects import show_outcome
from topicsieve.cli.findings import say_findings
from topicsieve.cli.model_options import ModelKind, ModelOptions
from topicsieve.cli.name_options import NameOptions
from topicsieve.cli.options import Force, Inputs, ReadOptions, TextOptions, option
from topicsieve.cli.results_folder import reserved
from topicsieve.cli.scale import ScaleOptions
from topicsieve.cli.summaries import (
    say_cleaned,
    say_dates,
    say_flags,
    say_passages,
    say_read,
    say_themes,
    say_written,
    show_short_list,
)
from topicsieve.cli.terminal import say, show_table, show_topics, working
from topicsieve.errors import InputError, silenced, warn

if TYPE_CHECKING:
    import polars as pl

    from topicsieve import Labelling
    from topicsieve.analysis.breakdown import Breakdown

# The characters of a question that name its folder. Windows limits a whole path to 260.
_SLUG_LENGTH = 40


@dataclass(frozen=True)
class ReportOptions:
    """What the report compares and holds."""

    group_columns: Annotated[
        list[str] | None,
        option("NAME", "Compare shares by this column's values. Repeatable.", "--group-column"),
    ] = None
    date_column: Annotated[str | None, option("NAME", "Follow shares over time.")] = None
    date_format: Annotated[
        str | None, option("FORMAT", 'Such as "%d/%m/%Y", where dates are ambiguous.')
    ] = None
    period: Annotated[str, option("NAME", "day, week, month, quarter or year.")] = "auto"
    outcome_column: Annotated[
        str | None, option("NAME", "Compare topics by this column, such as stars or minutes.")
    ] = None
    outcome_better: Annotated[
        str | None, option("END", "Which end of the outcome is good: higher or lower.")
    ] = None
    title: Annotated[str | None, option("TEXT", "The report's heading.")] = None
    quotes: Annotated[
        str | None, option("AMOUNT", "The text in the report: none, some or all. [default: some]")
    ] = None

    def options(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return given | {"group_columns": self.group_columns or ()}


def fit(
    inputs: Inputs,
    out: Annotated[Path, option("DIR", "The folder for the results.", "--out", "-o")],
    model_options: ModelOptions,
    read_options: ReadOptions,
    report_options: ReportOptions,
    text_options: TextOptions,
    scale_options: ScaleOptions,
    name_options: NameOptions,
    label_column: Annotated[
        str | None, option("NAME", "Learn this column's labels, and fill in its blank cells.")
    ] = None,
    label_separator: Annotated[
        str, option("TEXT", 'What stands between the labels of one cell, such as ";", or "none".')
    ] = "auto",
    passage_length: Annotated[
        int | None, option("N", "Cut long texts into passages of about N words.", min=10)
    ] = None,
    each_question: Annotated[
        bool, Option("--each-question", help="Analyse each --text-column in a folder of its own.")
    ] = False,
    excel: Annotated[bool, Option("--excel", help="Also write the tables as a workbook.")] = False,
    force: Force = False,
) -> None:
    """Find the topics in a file, or learn its labels.

    Writes model.topicsieve, topics.csv, subtopics.csv, documents.csv and report.html.
    """
    if each_question:
        for folder, question in _question_folders(inputs, out, read_options, scale_options):
            one = replace(read_options, text_column=[question])
            groups = (model_options, one, report_options, text_options, scale_options, name_options)
            fit(
                inputs,
                folder,
                *groups,
                label_column,
                label_separator,
                passage_length,
                excel=excel,
                force=force,
            )
        return
    if label_separator != "auto" and label_column is None:
        raise InputError("--label-separator needs a --label-column.")
    given = report_options.group_columns or []
    if len(read_options.text_column or ()) > 1 and label_column is None and "question" not in given:
        report_options = replace(report_options, group_columns=["question", *given])

    with working("Starting") as step, ExitStack() as stack:
        stack.enter_context(compiling_ahead(model_options.threads))
        stack.enter_context(reserved(out, inputs, force=force))
        from topicsieve import Analysis, Labelling, LargeAnalysis

        model = model_options.topic_model() if label_column is None else model_options.classifier()
        if settings := text_options.settings():
            model.set_params(pipeline=model.default_pipeline().set_params(**settings))
        _check_options(
            inputs, model_options, report_options, scale_options, label_column, passage_length
        )
        name_options.check(has_topics=label_column is None)
        can_batch = (
            label_column is None
            and passage_length is None
            and name_options.name_with is None
            and model_options.kind != ModelKind.gibbs
        )
        in_batches = scale_options.in_batches(inputs, possible=can_batch)

        step("Reading")
        vectors = model_options.fit_options() if label_column is None else {}
        if in_batches:
            if excel:
                warn("Results that are made in batches have no workbook, so --excel is ignored.")
            opened = scale_options.opened(inputs, read_options, model.pipeline, out)
            corpus, batches, fit_options = stack.enter_context(opened)
        else:
            corpus, fit_options = read_options.read(inputs), scale_options.fit_options()

        step("Finding topics" if label_column is None else "Learning the labels")
        model.set_params(verbose=sys.stderr.isatty())  # Its own bars show under the spinner.
        results: Analysis | LargeAnalysis | Labelling
        if label_column is not None:
            try:
                separator = None if label_separator == "none" else label_separator
                results = Labelling(
                    model,
                    corpus,
                    label_column,
                    separator=separator,
                    title=report_options.title,
                    quotes=report_options.quotes or "some",
                )
            except MemoryError:
                raise InputError("Out of memory; merge rare labels, or set --max-words.") from None
        elif in_batches:
            results = LargeAnalysis(batches, **report_options.options())
            model.fit(corpus, **fit_options, **vectors)
        else:
            options = report_options.options() | fit_options | vectors
            results = Analysis(model, corpus, passage_length=passage_length, **options)

        model.set_params(verbose=False)
        if isinstance(results, Analysis):
            results = name_options.applied(results, step)
        step("Writing the results")
        if isinstance(results, LargeAnalysis):
            topics = results.save(model, out, force=force)
        else:
            results.save(out, excel=excel, force=force)

    say_read(corpus)
    if isinstance(results, Labelling):
        say_cleaned(model.pipeline_)
        _show_scores(results)
    elif isinstance(results, Analysis):
        say_passages(model, len(results.corpus))
        subtopics = results.subtopics() if model_options.kind == ModelKind.themes else None
        _show_findings(model, results.breakdown, results.topics(), subtopics)
        say_flags(results.flags, len(results.corpus))
    else:
        _show_findings(model, results.breakdown, topics, results.subtopics)
        say_flags(results.census.flags, len(results.census.main))
        say(f"Worked in batches; the examples come from {len(results.sample):,} documents.")
    if not isinstance(results, Labelling) and results.breakdown.compares_any:
        found = results.findings() if isinstance(results, Analysis) else results.findings
        say_findings(found, rest_in="findings.csv")
    say_written(out)


def _question_folders(
    inputs: list[str], out: Path, read_options: ReadOptions, scale_options: ScaleOptions
) -> list[tuple[Path, str]]:
    """Return a folder such as ``out/2-Why-not`` for each question, once all are known to exist."""
    questions = read_options.text_column or []
    if len(questions) < 2:
        raise InputError("--each-question needs a --text-column for each of several questions.")
    if "-" in inputs or scale_options.checkpoint is not None:
        raise InputError("--each-question fits several times: give it files, and no --checkpoint.")
    with silenced():
        next(read_options.batches(inputs))
    slugs = ["-".join(re.findall(r"\w+", question[:_SLUG_LENGTH])) for question in questions]
    return [(out / f"{n}-{slugs[n - 1]}", question) for n, question in enumerate(questions, 1)]


def _check_options(
    inputs: list[str],
    model_options: ModelOptions,
    report_options: ReportOptions,
    scale_options: ScaleOptions,
    label_column: str | None,
    passage_length: int | None,
) -> None:
    """Refuse options that rule each other out, and warn of those that have no effect."""
    from topicsieve.analysis.outputs import prepare_file

    if scale_options.checkpoint is not None:
        if label_column is not None or model_options.kind not in (ModelKind.lda, ModelKind.plsa):
            raise InputError("Only --model lda and plsa can resume; leave out --checkpoint.")
        prepare_file(scale_options.checkpoint, inputs)
    if label_column is not None and passage_length is not None:
        raise InputError("A classifier labels whole documents; leave out --passage-length.")
    if (
        label_column is not None
        and replace(report_options, title=None, quotes=None) != ReportOptions()
    ):
        warn("A classifier's report has no groups, dates or outcome, so those options are ignored.")


def _show_findings(
    model: Any, breakdown: "Breakdown", topics: "pl.DataFrame", subtopics: "pl.DataFrame | None"
) -> None:
    say_dates(breakdown)
    say_cleaned(model.pipeline_)
    show_topics(topics)
    if breakdown.outcome is not None:
        show_outcome(breakdown.outcome, topics)
    if subtopics is not None:
        show_short_list(subtopics, above_chance=model.unedited.above_chance_)
    say_themes(model)


def _show_scores(labelling: "Labelling") -> None:
    scores = labelling.scores().sort("documents", descending=True, maintain_order=True)
    show_table([name.replace("_", " ") for name in scores.columns], scores.rows(), wrap=2)
    for line in labelling.summary():
        say(line)
    say_flags(labelling.flags, len(labelling.corpus))
