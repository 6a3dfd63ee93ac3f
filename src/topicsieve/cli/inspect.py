"""Commands that look at a folder of results: ``topics`` and ``search``."""

from typing import Annotated

from typer import Argument

from topicsieve.cli.folders import FOUND_COLUMNS, check_export, export
from topicsieve.cli.options import Export, Model, ResultsFolder
from topicsieve.cli.summaries import out_of, show_documents
from topicsieve.cli.terminal import say, show_topics, working


def topics(model: Model) -> None:
    """List a saved model's topics, and the edits made to it."""
    from topicsieve.analysis.folder import open_model

    loaded = open_model(model)
    show_topics(loaded.topics())
    for number, edit in enumerate(loaded.edits_, 1):
        say(f"Edit {number}: {edit.note}")


def search(
    results: ResultsFolder,
    words: Annotated[
        list[str], Argument(metavar="WORD", help="Whole words; a document must hold them all.")
    ],
    out: Export = None,
) -> None:
    """Find the documents that hold some words, however rare."""
    with working("Searching"):
        from topicsieve import Analysis
        from topicsieve.analysis.lookup import searched_words

        check_export(out, FOUND_COLUMNS, results)
        analysis = Analysis.open(results)
        found = analysis.search(" ".join(words))
    if analysis.corpus.kind == "texts":
        words = searched_words(" ".join(words), analysis.model.pipeline_)
    say(f"{out_of(analysis, found)} hold {' and '.join(words)}.")
    if len(found):
        show_documents(analysis, found)
    else:
        say("Only whole words are found here; the report's search also completes beginnings.")
    export(found, out)
