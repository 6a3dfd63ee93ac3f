"""What the commands on a folder of results share."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from topicsieve.cli.terminal import notify, say, working
from topicsieve.errors import silenced

if TYPE_CHECKING:
    import polars as pl

    from topicsieve import Analysis


@contextmanager
def reserved(out: Path, inputs: list[str], *, force: bool) -> Iterator[None]:
    """Hold a folder for a new fit, once it is clear that the results can go there."""
    from topicsieve.analysis.folder import reserving

    with reserving(out, inputs, force=force, on_wait=partial(_say_waiting, out)):
        yield


@contextmanager
def opened_for_editing(results: Path) -> Iterator["Analysis"]:
    """Open a folder's analysis, and keep other commands from changing it until the block ends."""
    with working("Starting"):
        from topicsieve import Analysis
        from topicsieve.analysis.folder import check_has_analysis, locked_for_editing

    if not results.is_dir():
        check_has_analysis(results)
    with locked_for_editing(results, partial(_say_waiting, results)):
        with working("Opening"):
            analysis = Analysis.open(results)
        yield analysis


def rewrite(results: Path, analysis: "Analysis") -> None:
    """Save an analysis in place of the one that a folder held, with a workbook if that had one."""
    from topicsieve.analysis.folder import WORKBOOK, read_manifest

    # The warnings about the input were given at the fit.
    with working("Writing the report"), silenced():
        analysis.save(results, excel=WORKBOOK in read_manifest(results).files)


def say_rewritten(results: Path) -> None:
    """Say that a folder now shows a change."""
    say(f"Rewrote the model, tables, report and explorer in {results}")


def check_export(out: Path | None, columns: Collection[str], *folders: Path) -> None:
    """Check that a table with these columns can be written, if one is asked for."""
    from topicsieve.analysis.folder import prepare_export

    if out is not None:
        prepare_export(out, columns, folders=folders)


def export(table: "pl.DataFrame", out: Path | None) -> None:
    """Write a table, if asked to, and say so."""
    from topicsieve.tables.export import write_table

    if out is not None:
        write_table(table, out)
        say(f"Wrote {out}")


def _say_waiting(folder: Path) -> None:
    notify(f"Waiting for another command to finish with {folder}")
