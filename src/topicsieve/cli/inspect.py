"""Commands that look at a folder of results: ``topics``, ``search`` and ``stability``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from topicsieve.cli.options import Export, Results, option
from topicsieve.cli.summaries import say_written, show_documents
from topicsieve.cli.terminal import say, show_table, show_topics, working
from topicsieve.errors import silenced

if TYPE_CHECKING:
    import polars as pl

    from topicsieve import Analysis


def topics(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model file, or its folder.")],
) -> None:
    """List a saved model's topics, and the edits made to it."""
    from topicsieve.analysis.folder import open_model
    from topicsieve.models.curated import history

    loaded = open_model(model)
    show_topics(loaded.topics())
    for number, edit in enumerate(history(loaded)[1], 1):
        say(f"Edit {number}: {edit.note}")


def search(
    results: Results,
    words: Annotated[list[str], Argument(metavar="WORD...")],
    out: Export = None,
) -> None:
    """Find the documents that hold some words, however rare."""
    with working("Searching"):
        from topicsieve import Analysis

        analysis = Analysis.open(results)
        found = analysis.search(" ".join(words))
        export(found, out, results)
    say(f"{len(found):,} of {len(analysis.corpus):,} documents hold {' and '.join(words)}.")
    if len(found):
        show_documents(analysis, found)
    if out is not None:
        say(f"Wrote {out}")


def stability(
    results: Results,
    refits: Annotated[int, option("N", "Each takes about as long as the fit.", min=1)] = 5,
    seed: Annotated[int, option("N", "The same seed gives the same results.", min=0)] = 0,
) -> None:
    """See which topics recur when the model is refitted on samples.

    Adds each topic's stability, from 0 to 1, to topics.csv and the report.
    """
    with working("Refitting"):
        from topicsieve import Analysis

        analysis = Analysis.open(results).with_stability(refits, random_state=seed)
    rewrite(results, analysis)
    table = analysis.topics().sort("stability", nulls_last=True, maintain_order=True)
    columns = ("topic", "documents", "stability", "warnings", "name")
    show_table(columns, table.select(columns).rows())
    say_written(results)


def rewrite(results: Path, analysis: "Analysis") -> None:
    """Save an analysis in place of the one that a folder held, with a workbook if that had one."""
    from topicsieve.analysis.folder import WORKBOOK, last_run

    with working("Writing the report"), silenced():
        # Those about the input were given at the fit.
        analysis.save(results, excel=WORKBOOK in last_run(results).files)


def export(found: "pl.DataFrame", out: Path | None, results: Path) -> None:
    """Write some documents, if asked to, but not over the input or the results."""
    from topicsieve.analysis.folder import prepare_file, protected_files
    from topicsieve.tables.export import write_table

    if out is not None:
        prepare_file(out, protected_files(results))
        write_table(found, out)
