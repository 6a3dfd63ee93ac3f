"""The lines and tables that several commands print."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicsieve.cli.terminal import say, show_table

if TYPE_CHECKING:
    import polars as pl

    from topicsieve import TextPipeline
    from topicsieve.analysis.breakdown import Breakdown
    from topicsieve.analysis.results import Results

_SUBTOPICS_SHOWN, _FINDINGS_SHOWN = 10, 8
# These warnings have been given in full, and beside a name would seem to be about the topic.
_ABOUT_INPUT = ("left out", "dates", "outcome")
_MORE_WORDS = 6  # Shown beside a name.


def say_read(corpus: Any, n_documents: int | None = None) -> None:
    """Say what was read and how, so that a wrong guess is seen. Any kind of corpus will do."""
    from topicsieve.analysis.methods import input_facts

    facts = input_facts(corpus.source, n_documents or len(corpus))
    count = facts.pop("Documents")
    opening = f"Read {count} document{'s' * (count != '1')} from {facts.pop('File')}"
    say(f"{opening} ({'; '.join(f'{name.lower()}: {value}' for name, value in facts.items())}).")


def say_input(results: "Results") -> None:
    """Say what was read, how it was cut and its range of dates, so that a misreading is seen."""
    say_read(results.assignment.given, results.totals.n_rows)
    if (length := results.assignment.model.passage_length_) is not None:
        n_passages = len(results.totals.main)
        say(f"Cut them into {n_passages:,} passages of about {length} words; sizes count those.")
    say_dates(results.breakdown)


def say_dates(breakdown: "Breakdown") -> None:
    """Give the range of the dates, if there are any."""
    if facts := breakdown.date_facts():
        missing = facts.get("Without a date")
        say(f"Dates: {facts['Dates']}{f'; {missing} without a date' if missing else ''}.")


def say_cleaned(pipeline: "TextPipeline") -> None:
    """Show the most frequent removed words, among which a subject may have been lost."""
    from topicsieve.analysis.methods import removed_words, text_facts

    facts = text_facts(pipeline)
    language = f" (language: {facts['Language']})" if "Language" in facts else ""
    say(f"Kept {facts['Vocabulary']}{language}.")
    for reason, words in removed_words(pipeline, 12).items():
        say(f"Removed most often ({reason}): {words}")


def say_flags(flags: Iterable[str | None] | Counter[str], total: int) -> None:
    """Count the flagged documents among so many, from each one's flag or from their counts."""
    from topicsieve.assignment.assignment import OUTLIER
    from topicsieve.models.baseline import FALSE_ALARMS
    from topicsieve.tables.quoting import percent

    usual = {OUTLIER: f"; up to about {FALSE_ALARMS:.0%} is usual"}
    counts = [
        f"{flag} ({count:,}, {percent(count / total)}{usual.get(flag, '')})"
        for flag, count in Counter(flags).most_common()
        if flag and count
    ]
    if counts:
        say(f"Flagged: {', '.join(counts)}.")


def say_findings(findings: "pl.DataFrame", *, rest_in: str) -> None:
    """Print the first findings' sentences, and say where the others are, or that there are none."""
    sentences = findings.filter(repeats=False)["sentence"]
    say("Findings:" if len(sentences) else "No difference or change goes clearly beyond chance.")
    for sentence in sentences.head(_FINDINGS_SHOWN):
        say(f"- {sentence}")
    if (n_more := len(sentences) - _FINDINGS_SHOWN) > 0:
        say(f"There {'is' if n_more == 1 else 'are'} {n_more:,} more in {rest_in}.")


def show_topics(topics: "pl.DataFrame", numbers: Sequence[int] | None = None) -> None:
    """Print a table of topics, or those with some numbers, the largest first."""
    from topicsieve.tables.quoting import percent

    total = max(topics["documents"].sum(), 1)
    chosen = topics if numbers is None else topics[list(numbers)]
    rows = []
    for row in chosen.sort("documents", descending=True, maintain_order=True).to_dicts():
        labels = [row.get("trend"), *(row.get("warnings") or "").split(", ")]
        notes = ", ".join(label for label in labels if label and label not in _ABOUT_INPUT)
        name = row["name"] + (f" [{notes}]" if notes else "")
        within = row.get("category", row.get("label"))
        name = name if within is None else f"{within} > {name}"
        share = percent(row["documents"] / total)
        rows.append((row["topic"], row["documents"], share, name, _more_words(row)))
    show_table(("topic", "documents", "", "name", "more words"), rows, wrap=2)


def show_subtopics(subtopics: "pl.DataFrame") -> None:
    """Print a table of subtopics in its own order."""
    rows = []
    for row in subtopics.to_dicts():
        notes = ", ".join(filter(None, (row.get("trend"), row.get("outcome_differs"))))
        name = row["name"] + (f" [{notes}]" if notes else "")
        rows.append((row["subtopic"], row["documents"], row["topic"], name, _more_words(row)))
    show_table(("subtopic", "documents", "in topic", "name", "more words"), rows, wrap=2)


def _more_words(row: dict[str, Any]) -> str:
    others = [word for word in row["words"].split(", ") if word not in row["name"].split(", ")]
    return ", ".join(others[:_MORE_WORDS])


def short_list(subtopics: "pl.DataFrame", *, above_chance: bool) -> "pl.DataFrame":
    """Return the head of the short list, which is empty if the topics may be arbitrary."""
    ranked = subtopics.drop_nulls("easy_to_miss").sort("easy_to_miss")
    return ranked.head(_SUBTOPICS_SHOWN if above_chance else 0)


def show_short_list(subtopics: "pl.DataFrame", *, above_chance: bool) -> None:
    """Print the rare subtopics that are least like the rest, if there are any."""
    if len(listed := short_list(subtopics, above_chance=above_chance)):
        say(f"Easy to miss: the rare ones that stand out most among {len(subtopics):,} subtopics.")
        show_subtopics(listed)


def say_written(folder: Path) -> None:
    """List the files that a run wrote."""
    from topicsieve.analysis.folder import read_manifest

    say(f"Wrote to {folder}: {', '.join(read_manifest(folder).files)}")
