"""Choosing how much text a folder's report holds."""

from typing import Annotated

from topicsieve.cli.options import ResultsFolder, option
from topicsieve.cli.results_folder import opened_for_editing, rewrite
from topicsieve.cli.terminal import say


def report(
    results: ResultsFolder,
    quotes: Annotated[str, option("AMOUNT", "The text that it holds: none, some or all.")],
) -> None:
    """Write the report again, with less or more text.

    The choice is kept through later edits, and for next month's file.
    """
    with opened_for_editing(results) as analysis:
        rewrite(results, analysis.with_quotes(quotes))
    say(f"{results / 'report.html'} now holds {quotes} of the documents' text.")
