"""Commands that find documents in a folder of results, and may keep them as a code."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from topicsieve.cli.curate import say_changes
from topicsieve.cli.options import Export, ResultsFolder, option
from topicsieve.cli.results_folder import (
    check_export,
    export,
    opened_for_editing,
    rewrite,
)
from topicsieve.cli.terminal import say, show_table, working

if TYPE_CHECKING:
    import polars as pl

    from topicsieve import Analysis
    from topicsieve.tables.input_rows import Spans

_DOCUMENTS_SHOWN = 10
_FOUND_COLUMNS = ("document", "topic", "topic_name")  # In every table of found documents.


def search(
    results: ResultsFolder,
    words: Annotated[
        list[str],
        Argument(metavar="QUERY", help='Words, "phrases", prefixes*, OR, NOT and brackets.'),
    ],
    exact: Annotated[bool, Option("--exact", help="Find none by meaning alone.")] = False,
    out: Export = None,
    keep: Annotated[str | None, option("NAME", "Keep the query as a code's exact rule.")] = None,
) -> None:
    """Find the documents that hold some words, however rare, or that mean the same."""
    with working("Starting"):
        from topicsieve import Code
        from topicsieve.search.query import Query

        check_export(out, _FOUND_COLUMNS, results)
    text = " ".join(words)
    with _opened(results, keep) as before:
        with working("Searching"):
            query = Query(text, before.model.pipeline_)
            found = before.search(text, exact=exact or keep is not None)
            after = None if keep is None else before.add_code(Code(keep, rule=text))
        matching = found.filter(found["found_by"] != "meaning")
        say(f"{_out_of(before, matching)} hold {query}.")
        if len(matching):
            show_documents(before, matching, query.spans)
        else:
            say("Only whole words are found; for their beginnings, end one with a *.")
        if len(others := found.filter(found_by="meaning")):
            say(f"{len(others):,} more are close in meaning, the closest first:")
            show_documents(before, others)
        _finish(results, before, after, found, out)


def similar(
    results: ResultsFolder,
    ids: Annotated[
        list[str] | None, Argument(metavar="ID", help="Examples; three work well.")
    ] = None,
    unlike: Annotated[list[str] | None, option("ID", "A counter-example. Repeatable.")] = None,
    words: Annotated[str, option("LIST", "Words of the subject: scam,fraud*,rip off")] = "",
    describe: Annotated[str | None, option("TEXT", "A sentence that describes it.")] = None,
    rule: Annotated[str | None, option("QUERY", "Take only what this query matches.")] = None,
    top: Annotated[int | None, option("N", "How many to take. [default: auto]", min=1)] = None,
    out: Export = None,
    keep: Annotated[str | None, option("NAME", "Keep them as a code with this name.")] = None,
) -> None:
    """Count, export or keep the documents that are like some examples, words or a description."""
    with working("Starting"):
        from topicsieve import Code

        check_export(out, _FOUND_COLUMNS, results)
        code = Code(keep or "", words, describe, ids or (), unlike or (), rule)
    with _opened(results, keep) as before:
        with working("Comparing"):
            found = before.similar(code, top)
            after = None if keep is None else before.add_code(code, top)
        if ids:
            show_table(("id", "example"), before.beginnings(ids))
        if len(found):
            say(f"{_out_of(before, found)} are like these, the most alike first:")
            show_documents(before, found)
        _finish(results, before, after, found, out)


def show_documents(
    analysis: "Analysis", found: "pl.DataFrame", spans: "Spans | None" = None
) -> None:
    """Print the first and last few of a table of documents, and how they divide among topics.

    With ``spans``, each is shown where that function finds something in it.
    """
    from topicsieve.tables.quoting import mask_list

    half = _DOCUMENTS_SHOWN // 2
    shown = found if len(found) <= _DOCUMENTS_SHOWN else found.head(half).vstack(found.tail(half))
    quoted = analysis.beginnings(shown["document"].fill_null("").to_list(), spans)
    rows = [(name, topic, text) for (name, text), topic in zip(quoted, shown["topic"], strict=True)]
    if len(found) > len(shown):
        rows.insert(half, ("...", None, ""))
    show_table(("id", "topic", "text"), rows)
    counts = (
        found.group_by("topic", "topic_name").len().sort("len", "topic", descending=[True, False])
    )
    listed = [
        f'{n:,} in {topic} "{mask_list(name)}"' if topic >= 0 else f"{n:,} in none"
        for topic, name, n in counts.rows()
    ]
    say(f"By topic: {'; '.join(listed[:5])}{'; and others' if len(listed) > 5 else ''}.")


def _out_of(analysis: "Analysis", found: "pl.DataFrame") -> str:
    """Return words such as "12 of 300 documents"."""
    unit = "documents" if analysis.model.passage_length_ is None else "passages"
    return f"{len(found):,} of {analysis.n_documents:,} {unit}"


def _opened(results: Path, keep: str | None) -> AbstractContextManager["Analysis"]:
    from topicsieve import Analysis

    if keep is not None:
        return opened_for_editing(results)
    with working("Opening"):
        return nullcontext(Analysis.open(results))


def _finish(
    results: Path,
    before: "Analysis",
    after: "Analysis | None",
    found: "pl.DataFrame",
    out: Path | None,
) -> None:
    export(found, out)
    if after is not None:
        rewrite(results, after)
        say_changes(results, before, after)
