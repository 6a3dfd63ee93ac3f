"""Commands that change a folder of results, and rewrite its files."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from topicsieve.cli.name_options import NameOptions
from topicsieve.cli.options import ResultsFolder, option
from topicsieve.cli.results_folder import (
    opened_for_editing,
    rewrite,
    say_rewritten,
)
from topicsieve.cli.summaries import show_topics
from topicsieve.cli.terminal import notify, say, working
from topicsieve.errors import InputError

if TYPE_CHECKING:
    from topicsieve import Analysis

Topic = Annotated[str, Argument(metavar="TOPIC", help="A topic's number, or its name.")]
Topics = Annotated[list[str], Argument(metavar="TOPIC", help="Numbers or names.")]


def codebook(
    results: ResultsFolder,
    out: Annotated[
        Path | None,
        option(
            "FILE", "The sheet to write: .xlsx or .csv [default: DIR/codebook.xlsx]", "--out", "-o"
        ),
    ] = None,
    check: Annotated[
        int | None, option("N", "How many documents to propose for checking. [default: 50]", min=0)
    ] = None,
    apply: Annotated[Path | None, option("FILE", "Apply this edited sheet, as one edit.")] = None,
    match: Annotated[
        bool, Option("--match", help="Apply another fit's sheet to the topics that are alike.")
    ] = False,
) -> None:
    """Write the topics as a sheet to edit in a spreadsheet, or apply an edited one."""
    if apply is not None:
        if out is not None or check is not None:
            raise InputError("--out and --check write a sheet; do that in a command of its own.")
        _edit(results, lambda analysis: _apply_sheet(analysis, apply, match=match))
        return
    if match:
        raise InputError("--match needs a sheet; name it with --apply.")
    with working("Writing the codebook"):
        from topicsieve import Analysis
        from topicsieve.curation.sheet.file import CODEBOOK

        out = out or results / CODEBOOK
        Analysis.open(results).write_codebook(out, *([] if check is None else [check]))
    say(f"Wrote {out}. Edit it in a spreadsheet, and then run:")
    say(f"  topicsieve codebook {_quoted(results)} --apply {_quoted(out)}")


def rename(
    results: ResultsFolder,
    name_options: NameOptions,
    topic: Annotated[
        str | None, Argument(metavar="TOPIC", help="A topic's number, or its name.")
    ] = None,
    name: Annotated[str | None, Argument(metavar="NAME", help="The new name.")] = None,
) -> None:
    """Give a topic a name of your own, or have a language model name them all."""
    name_options.check()
    if name_options.name_with is not None and topic is None:
        if not _edit(results, name_options.write):
            raise InputError("No name was written, so nothing has changed.")
    elif name_options.name_with is None and topic is not None and name is not None:
        _edit(results, lambda analysis: analysis.rename(topic, name))
    else:
        raise InputError("Give either a TOPIC and its new NAME, or --name-with URL.")


def merge(
    results: ResultsFolder,
    topics: Topics,
    name: Annotated[str | None, option("TEXT", "The merged topic's name.")] = None,
) -> None:
    """Make one topic of several."""
    _edit(results, lambda analysis: analysis.merge(topics, name))


def split(
    results: ResultsFolder,
    topic: Topic,
    into: Annotated[int | None, option("N", "The number of parts. [default: auto]", min=2)] = None,
    subtopics: Annotated[
        list[int] | None,
        option("N", "Take just this subtopic out, as a new topic. Repeatable.", "--subtopic"),
    ] = None,
) -> None:
    """Divide a topic into its smaller themes, and make each a topic."""
    _edit(results, lambda analysis: analysis.split(topic, into, subtopics=subtopics or None))


def drop(results: ResultsFolder, topics: Topics) -> None:
    """Remove topics, such as one of automatic replies."""
    _edit(results, lambda analysis: analysis.drop(topics))


def categorise(
    results: ResultsFolder,
    category: Annotated[
        str, Argument(metavar="NAME", help='A new or old category, or "" for none.')
    ],
    topics: Topics,
) -> None:
    """Put topics in a named category, in which each stays a topic."""
    _edit(results, lambda analysis: analysis.categorise(topics, category))


def resize(
    results: ResultsFolder,
    n_topics: Annotated[int, Argument(metavar="N", min=1, help="The number of topics.")],
) -> None:
    """Take fewer or more topics without fitting again."""
    with opened_for_editing(results) as before:
        with working("Resizing"):
            analysis = before.resize(n_topics)
        rewrite(results, analysis)
    show_topics(analysis.topics())
    say_rewritten(results)


def undo(results: ResultsFolder) -> None:
    """Take back the last edit."""
    _edit(results, lambda analysis: analysis.undo())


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


def _edit(results: Path, change: Callable[["Analysis"], "Analysis"]) -> bool:
    """Make an edit, save it and describe it. Return whether there was anything to change."""
    with opened_for_editing(results) as before:
        with working("Editing"):
            after = change(before)
        if after.model is before.model:  # A warning has said so.
            return False
        rewrite(results, after)
    say_changes(results, before, after)
    return True


def _apply_sheet(analysis: "Analysis", sheet: Path, *, match: bool) -> "Analysis":
    """Apply a codebook, and give each bad row a line of its own before the error."""
    from topicsieve.curation.sheet.rows import SheetError

    try:
        return analysis.apply_codebook(sheet, match=match)
    except SheetError as error:
        for problem in error.problems:
            notify(problem)
        raise InputError(error.summary) from None


def _quoted(path: Path) -> str:
    return f'"{path}"' if " " in str(path) else str(path)


def say_changes(results: Path, before: "Analysis", after: "Analysis") -> None:
    """Describe an edit, and say which topics are new or have another size or number."""
    from topicsieve.curation.keys import Keys
    from topicsieve.tables.quoting import counted, mask_list

    earlier, later = before.model.edits_, after.model.edits_
    note = later[-1].note if len(later) > len(earlier) else f"Took back: {earlier[-1].note}"
    say(mask_list(note))
    for step in getattr(later[-1], "steps", ()) if len(later) > len(earlier) else ():
        say(f"  {mask_list(step.note)}")
    old = {key: number for number, key in enumerate(Keys.of(before.model).topics)}
    was, now = (
        list(zip(map(mask_list, model.topic_names_), model.topic_documents_, strict=True))
        for model in (before.model, after.model)
    )
    changed = []
    for number, key in enumerate(Keys.of(after.model).topics):
        if old.get(key, number) != number:
            say(f'Topic {old[key]} "{now[number][0]}" is now topic {number}.')
        if key not in old or was[old[key]] != now[number]:
            changed.append(number)
    if changed:
        say("The topics that changed:")
        show_topics(after.topics(), changed)
    if (n_lost := int(before.model.topic_documents_.sum() - sum(size for _, size in now))) > 0:
        say(f"That left {counted(n_lost, 'document')} without a topic.")
    say_rewritten(results)
