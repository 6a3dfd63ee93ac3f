"""``topicsieve fit``."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from topicsieve.cli.models import Modelling
from topicsieve.cli.options import Cleaning, Inputs, Reading, option
from topicsieve.cli.summaries import say_cleaned, say_flags, say_read, say_written
from topicsieve.cli.terminal import say, show_table, show_topics, working
from topicsieve.errors import InputError, warn

if TYPE_CHECKING:
    from topicsieve import Analysis, Labelling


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


def fit(
    inputs: Inputs,
    out: Annotated[Path, option("DIR", "The folder for the results.", "--out", "-o")],
    modelling: Modelling,
    reading: Reading,
    reporting: Reporting,
    cleaning: Cleaning,
    label_column: Annotated[
        str | None, option("NAME", "Learn this column's labels, and fill in its blank cells.")
    ] = None,
    excel: Annotated[bool, Option("--excel", help="Also write the tables as a workbook.")] = False,
    force: Annotated[bool, Option("--force", help="Replace results that were edited.")] = False,
) -> None:
    """Find the topics in a file, or learn its labels.

    Writes model.topicsieve, topics.csv, documents.csv and report.html.
    """
    with working("Reading") as step:
        import topicsieve as ts
        from topicsieve.analysis.folder import check_folder, last_run
        from topicsieve.analysis.methods import theme_facts

        check_folder(out, inputs)
        if last_run(out).n_edits and not force:
            raise InputError(
                f"{out} holds topics that were edited, and a new fit would lose the edits; name "
                "another folder, or pass --force."
            )
        model = modelling.topic_model() if label_column is None else modelling.classifier()
        if settings := cleaning.settings():
            model.set_params(pipeline=model._default_pipeline().set_params(**settings))
        corpus = reading.read(inputs)
        results: Analysis | Labelling
        if label_column is None:
            step("Finding topics")
            columns = asdict(replace(reporting, group_columns=reporting.group_columns or []))
            results = ts.Analysis(model, corpus, **columns)
        else:
            if reporting != Reporting(title=reporting.title):
                warn("A classifier's report has no groups or dates, so those options are ignored.")
            step("Learning the labels")
            results = ts.Labelling(model, corpus, label_column, title=reporting.title)
        step("Writing the report")
        results.save(out, excel=excel)
    say_read(corpus)
    say_cleaned(results.model.pipeline_)
    if isinstance(results, ts.Analysis):
        show_topics(results.topics())
        say_flags(results.flags)
        for name, fact in theme_facts(model).items():
            say(f"{name}: {fact}.")
    else:
        _show_scores(results)
    say_written(out)


def _show_scores(labelling: "Labelling") -> None:
    scores, held_out = labelling.scores(), labelling.model.held_out_
    table = scores.sort("documents", descending=True, maintain_order=True)
    show_table([name.replace("_", " ") for name in table.columns], table.rows(), wrap=0)
    say(f"Held-out accuracy {held_out.accuracy:.3f}, macro F1 {held_out.macro_f1:.3f}.")
    say(f"Labelled {scores['newly_labelled'].sum():,} blank rows: see the column final_label.")
