"""The lines that several commands print."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicsieve.cli.terminal import say, show_subtopics, show_table

if TYPE_CHECKING:
    import polars as pl

    from topicsieve import Analysis, TextPipeline
    from topicsieve.analysis.breakdown import Breakdown
    from topicsieve.tables.input_rows import Spans

_DOCUMENTS_SHOWN = _SUBTOPICS_SHOWN = 10


def say_read(corpus: Any, n_documents: int | None = None) -> None:
    """Say what was read and how, so that a wrong guess is seen. Any kind of corpus will do."""
    from topicsieve.analysis.methods import input_facts

    facts = input_facts(corpus.source, n_documents or len(corpus))
    count = facts.pop("Documents")
    opening = f"Read {count} document{'s' * (count != '1')} from {facts.pop('File')}"
    say(f"{opening} ({'; '.join(f'{name.lower()}: {value}' for name, value in facts.items())}).")


def say_dates(breakdown: "Breakdown") -> None:
    """Give the range of the dates, if there are any, so that a wrong reading is seen."""
    if facts := breakdown.date_facts():
        missing = facts.get("Without a date")
        say(f"Dates: {facts['Dates']}{f'; {missing} without a date' if missing else ''}.")


def say_passages(model: Any, n_passages: int) -> None:
    """Say that the texts were cut, if they were."""
    if (length := model.passage_length_) is not None:
        say(f"Cut them into {n_passages:,} passages of about {length} words; sizes count those.")


def out_of(analysis: "Analysis", found: "pl.DataFrame") -> str:
    """Return words such as "12 of 300 documents"."""
    unit = "documents" if analysis.model.passage_length_ is None else "passages"
    return f"{len(found):,} of {analysis.n_documents:,} {unit}"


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


def say_themes(model: Any) -> None:
    """Say what taught the search for themes, what it discounted, and how its seeds fared."""
    from topicsieve.analysis.methods import theme_facts
    from topicsieve.encoders.loading import MULTILINGUAL_NAME

    for name, fact in theme_facts(model).items():
        say(f"{name}: {fact}.")
    wants_encoder = getattr(model, "encoder", None) == "auto" and model.inner_.word_vectors is None
    if wants_encoder and model.pipeline_.languages_[:1] not in ([], ["en"], ["ko"]):
        say(f'With the "encoders" extra, you could also try --encoder {MULTILINGUAL_NAME}')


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
