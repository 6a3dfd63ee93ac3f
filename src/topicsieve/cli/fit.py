"""``topicsieve fit``."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from topicsieve.cli.compiling import compiling_ahead
from topicsieve.cli.model_options import ModelKind, ModelOptions
from topicsieve.cli.name_options import NameOptions
from topicsieve.cli.options import Force, Inputs, ReadOptions, ReportOptions, TextOptions, option
from topicsieve.cli.results_folder import reserved
from topicsieve.cli.scale import ScaleOptions
from topicsieve.cli.summaries import (
    say_cleaned,
    say_findings,
    say_flags,
    say_input,
    say_read,
    say_written,
    show_short_list,
    show_topics,
)
from topicsieve.cli.terminal import say, show_table, working
from topicsieve.errors import InputError, silenced, warn

if TYPE_CHECKING:
    import polars as pl

    from topicsieve.analysis.results import Results
    from topicsieve.effects.columns import Outcome

# The characters of a question that name its folder. Windows limits a whole path to 260.
_SLUG_LENGTH = 40
_COSTS_SHOWN = 8
_NEARLY_ALL = 0.99  # If fewer documents than this have a topic, the percentages' base is stated.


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
    if label_separator != "auto" and label_column is None:
        raise InputError("--label-separator needs a --label-column.")
    if label_column is not None and passage_length is not None:
        raise InputError("A classifier labels whole documents; leave out --passage-length.")
    can_resume = label_column is None and model_options.kind in (ModelKind.lda, ModelKind.plsa)
    if scale_options.checkpoint is not None and not can_resume:
        raise InputError("Only --model lda and plsa can resume; leave out --checkpoint.")
    name_options.check(has_topics=label_column is None)

    groups = model_options, read_options, report_options, text_options, scale_options
    whole = _Run(inputs, out, *groups, excel, force)
    for run in whole.by_question() if each_question else [whole]:
        if label_column is None:
            run.find_topics(passage_length, name_options)
        else:
            run.learn_labels(label_column, None if label_separator == "none" else label_separator)
        say_written(run.out)


@dataclass(frozen=True)
class _Run:
    """One fit into one folder, with the options that topics and labels have in common."""

    inputs: list[str]
    out: Path
    model: ModelOptions
    reading: ReadOptions
    report: ReportOptions
    text: TextOptions
    scale: ScaleOptions
    excel: bool
    force: bool

    def by_question(self) -> list["_Run"]:
        """Return a run into a folder such as ``out/2-Why-not`` for each question, if all exist."""
        questions = self.reading.text_column or []
        if len(questions) < 2:
            raise InputError("--each-question needs a --text-column for each of several questions.")
        if "-" in self.inputs or self.scale.checkpoint is not None:
            raise InputError(
                "--each-question fits several times: give it files, and no --checkpoint."
            )
        with silenced():
            next(self.reading.batches(self.inputs))
        runs = []
        for number, question in enumerate(questions, 1):
            slug = "-".join(re.findall(r"\w+", question[:_SLUG_LENGTH]))
            reading = replace(self.reading, text_column=[question])
            runs.append(replace(self, out=self.out / f"{number}-{slug}", reading=reading))
        return runs

    def find_topics(self, passage_length: int | None, names: NameOptions) -> None:
        """Fit a topic model, write its results and show them."""
        report, given = self.report.options(), self.report.group_columns or []
        if len(self.reading.text_column or ()) > 1 and "question" not in given:
            report["group_columns"] = ["question", *given]
        with self._started(self.model.topic_model) as (model, step):
            from topicsieve import Analysis
            from topicsieve.analysis.outputs import prepare_file

            if self.scale.checkpoint is not None:
                prepare_file(self.scale.checkpoint, self.inputs)
            needs_memory = passage_length or names.name_with or self.model.kind == ModelKind.gibbs
            in_batches = self.scale.in_batches(self.inputs, possible=not needs_memory)
            step("Reading")
            vectors = self.model.fit_options()
            if in_batches:
                results = self._in_batches(model, report, vectors, step)
            else:
                corpus = self.reading.read(self.inputs)
                step("Finding topics")
                options = report | self.scale.fit_options() | vectors
                with _with_bars(model):
                    analysis = Analysis(model, corpus, passage_length=passage_length, **options)
                if names.name_with is not None:
                    step("Asking for names")
                    analysis = names.write(analysis)
                step("Writing the results")
                analysis.save(self.out, excel=self.excel, force=self.force)
                results = analysis.results
        _show_results(results)

    def learn_labels(self, column: str, separator: str | None) -> None:
        """Fit a classifier, write its results and show its scores."""
        with self._started(self.model.classifier) as (model, step):
            from topicsieve import Labelling

            if replace(self.report, title=None, quotes=None) != ReportOptions():
                warn(
                    "A classifier's report has no groups, dates or outcome, so those options are "
                    "ignored."
                )
            self.scale.in_batches(self.inputs, possible=False)  # It refuses what asks for them.
            step("Reading")
            corpus = self.reading.read(self.inputs)
            step("Learning the labels")
            title, quotes = self.report.title, self.report.quotes or "some"
            try:
                with _with_bars(model):
                    labelling = Labelling(
                        model, corpus, column, separator=separator, title=title, quotes=quotes
                    )
            except MemoryError:
                raise InputError("Out of memory; merge rare labels, or set --max-words.") from None
            step("Writing the results")
            labelling.save(self.out, excel=self.excel, force=self.force)
        say_read(corpus)
        say_cleaned(model.pipeline_)
        scores = labelling.scores().sort("documents", descending=True, maintain_order=True)
        show_table([name.replace("_", " ") for name in scores.columns], scores.rows(), wrap=2)
        for line in labelling.summary():
            say(line)
        say_flags(labelling.flags, len(corpus))

    @contextmanager
    def _started(
        self, make_model: Callable[[], Any]
    ) -> Iterator[tuple[Any, Callable[[str], None]]]:
        """Hold the folder, and yield the new model and the function that names each step."""
        with (
            working("Starting") as step,
            compiling_ahead(self.model.threads),
            reserved(self.out, self.inputs, force=self.force),
        ):
            model = make_model()
            if settings := self.text.settings():
                model.set_params(pipeline=model.default_pipeline().set_params(**settings))
            yield model, step

    def _in_batches(
        self,
        model: Any,
        report: dict[str, Any],
        vectors: dict[str, Any],
        step: Callable[[str], None],
    ) -> "Results":
        from topicsieve import LargeAnalysis

        if self.excel:
            warn("Results that are made in batches have no workbook, so --excel is ignored.")
        opened = self.scale.opened(self.inputs, self.reading, model.pipeline, self.out)
        with opened as (corpus, batches, fit_options):
            step("Finding topics")
            analysis = LargeAnalysis(batches, **report)
            with _with_bars(model):
                model.fit(corpus, **fit_options, **vectors)
            step("Writing the results")
            analysis.save(model, self.out, force=self.force)
        return analysis.results


@contextmanager
def _with_bars(model: Any) -> Iterator[None]:
    """Show a model's own progress bars under the spinner, and leave it quiet for saving."""
    model.set_params(verbose=sys.stderr.isatty())
    yield
    model.set_params(verbose=False)


def _show_results(results: "Results") -> None:
    from topicsieve.analysis.folder import OUTCOMES, SUBTOPICS, TOPICS

    model: Any = results.assignment.model.unedited
    breakdown = results.breakdown
    say_input(results)
    say_cleaned(model.pipeline_)
    show_topics(results.summaries[TOPICS])
    if (n_assigned := results.totals.sizes.sum()) < _NEARLY_ALL * len(results.totals.main):
        say(f"Percentages are of the {n_assigned:,} {results.tables.unit}s that have a topic.")
    if breakdown.outcome is not None:
        _show_outcome(breakdown.outcome, results.summaries[OUTCOMES])
    if (subtopics := results.summaries.get(SUBTOPICS)) is not None:
        show_short_list(subtopics, above_chance=model.above_chance_)
    _say_themes(model)
    say_flags(results.totals.flags, len(results.totals.main))
    if (sample := results.assignment.sample) is not None:
        say(f"Worked in batches; the examples come from {len(sample.rows):,} documents.")
    if breakdown.compares_any:
        say_findings(results.tables.findings, rest_in="findings.csv")


def _show_outcome(outcome: "Outcome", outcomes: "pl.DataFrame") -> None:
    """Say how the outcome was read, and list the topics that cost most."""
    from topicsieve.effects.columns import rounded

    say(f"Outcome: {outcome.describe()}.")
    topics = outcomes.filter(level="topic", basis="main")
    found = topics.filter(topics["differs"].fill_null("better") != "better")
    found = found.sort(-found["excess"].abs()).head(_COSTS_SHOWN)
    verb = "worse than" if outcome.better else "unlike"
    if found.is_empty():
        say(f"No topic is {verb} the rest by more than chance.")
        return
    say(f"The topics that are {verb} the rest, by what that comes to in all:")
    figures = ("mean", "difference", "excess")
    rows = [
        (row["topic"], row["documents"], *(rounded(row[name]) for name in figures), row["name"])
        for row in found.to_dicts()
    ]
    show_table(("topic", "documents", "mean", "difference", "in all", "name"), rows)


def _say_themes(model: Any) -> None:
    """Say what taught the search for themes, what it discounted, and how its seeds fared."""
    from topicsieve.analysis.methods import theme_facts
    from topicsieve.encoders.loading import MULTILINGUAL_NAME

    for name, fact in theme_facts(model).items():
        say(f"{name}: {fact}.")
    wants_encoder = getattr(model, "encoder", None) == "auto" and model.inner_.word_vectors is None
    if wants_encoder and model.pipeline_.languages_[:1] not in ([], ["en"], ["ko"]):
        say(f'With the "encoders" extra, you could also try --encoder {MULTILINGUAL_NAME}')
