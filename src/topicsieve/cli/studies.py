"""Commands that compare models: ``sweep``, ``stability`` and ``match``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from topicsieve.cli.options import Export, Model, RandomSeed, ResultsFolder, option
from topicsieve.cli.results_folder import (
    check_export,
    export,
    opened_for_editing,
    rewrite,
    say_rewritten,
)
from topicsieve.cli.terminal import say, show_table, working
from topicsieve.errors import warn

if TYPE_CHECKING:
    from topicsieve import Analysis, Corpus


def sweep(
    results: ResultsFolder,
    numbers: Annotated[
        list[int] | None,
        Argument(metavar="N", min=1, help="The numbers of topics. [default: from 5 to 50]"),
    ] = None,
    seed: RandomSeed = 0,
    out: Export = None,
) -> None:
    """Score the fit's settings at several numbers of topics."""
    with working("Refitting"):
        import topicsieve as ts

        check_export(out, ("n_topics", "exclusivity"), results)
        analysis = ts.Analysis.open(results)
        documents = _documents(analysis)
        table = ts.sweep(analysis.model, documents, numbers or None, random_state=seed)
    rows = [(n, round(perplexity), *rest) for n, perplexity, *rest in table.rows()]
    show_table(("topics", *table.columns[1:]), rows)
    say("Lower perplexity is better, and higher coherence and exclusivity.")
    say("Averages favour few topics: a rare theme shows only where the smallest topic is small.")
    export(table, out)


def stability(
    results: ResultsFolder,
    refits: Annotated[int, option("N", "Each takes about as long as the fit.", min=1)] = 5,
    seed: RandomSeed = 0,
) -> None:
    """Refit on samples, and see which topics recur.

    Adds each topic's stability, from 0 to 1, to topics.csv and the report.
    """
    with opened_for_editing(results) as before:
        with working("Refitting"):
            analysis = before.with_stability(refits, random_state=seed)
        rewrite(results, analysis)
    table = analysis.topics().sort("stability", nulls_last=True, maintain_order=True)
    columns = ("topic", "documents", "stability", "warnings", "name")
    show_table(columns, table.select(columns).rows())
    say_rewritten(results)


def match(
    first: Model,
    second: Annotated[Path, Argument(metavar="OTHER", help="Another one.")],
    by_documents: Annotated[
        bool,
        Option("--by-documents", help="Compare on the documents in MODEL's folder, not by words."),
    ] = False,
    out: Export = None,
) -> None:
    """Pair the topics of two models, one to one."""
    with working("Comparing"):
        import topicsieve as ts
        from topicsieve.analysis.folder import model_path, open_model

        folders = [model_path(path).parent for path in (first, second)]
        check_export(out, ("match", "match_name"), *folders)
        models = open_model(first), open_model(second)
        documents = _documents(ts.Analysis.open(folders[0])) if by_documents else None
        table = ts.match_topics(*models, documents)
    columns = ("topic", "match", "similarity", "name", "match_name")
    show_table((*columns[:-1], "its match's name"), table.select(columns).rows(), wrap=2)
    n_first, n_second = (len(model.components_) for model in models)
    n_paired = table["similarity"].count()
    say(f"{n_paired} of {n_first} topics have a match among the other's {n_second}.")
    export(table, out)


def _documents(analysis: "Analysis") -> "Corpus":
    """Return the documents that are in memory, and warn if they are a sample."""
    if len(corpus := analysis.corpus) < analysis.n_documents:
        warn(f"This uses {len(corpus):,} of the documents, drawn evenly from the topics.")
    return corpus
