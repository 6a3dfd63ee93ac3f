"""Having an analysis's topics named by the user's function or endpoint, as one edit."""

from collections.abc import Callable
from typing import Any

import polars as pl

from topicsieve.curation.edits import Edit
from topicsieve.curation.requests import rename_all
from topicsieve.errors import InputError, warn
from topicsieve.models.base import TopicEstimator
from topicsieve.naming.endpoint import Endpoint
from topicsieve.naming.writing import Writer, ask_writer
from topicsieve.progress import stderr_console
from topicsieve.report.tables import ReportTables
from topicsieve.tables.quoting import EXCERPT_LENGTH

# Sent for each topic. More show a broad topic better, and give more of the documents away.
_EXAMPLES, _PARTS = 8, 8


def written_names(
    model: TopicEstimator,
    tables: ReportTables,
    examples: Callable[[Any], pl.DataFrame],
    writer: Writer | str,
    language_model: str | None,
) -> Edit | None:
    """Return the edit that gives the writer's names, or None if it wrote none.

    All that the writer sees comes from the masked ``tables``, and the ``examples`` of a
    level. It is asked about the topics that nobody has named, and the short list of subtopics.
    """
    ask = _checked(writer, language_model)
    topics, subtopics = tables.topics, tables.subtopics
    unnamed = topics.filter(~pl.col("topic").is_in(list(model.given_names())))
    if unnamed.is_empty():
        warn("Every topic has a name that it was given, so none was written; undo those first.")
        return None
    briefs, names = _briefs(unnamed, examples("topic"), "topic"), topics["name"].to_list()
    if subtopics is not None:
        for topic, brief in briefs.items():
            parts = subtopics.filter(topic=topic).sort("documents", descending=True)["name"]
            brief["parts"] = parts.head(_PARTS).to_list() if len(parts) > 1 else []
        is_part = pl.len().over("topic") > 1
        rare = subtopics.filter(pl.col("easy_to_miss").is_not_null() & is_part)
        # Subtopics are numbered on from the topics, so that all names are in one list.
        found = _briefs(rare, examples("subtopic"), "subtopic") if len(rare) else {}
        briefs |= {len(topics) + subtopic: brief for subtopic, brief in found.items()}
    by = f"{ask.model} at {ask.host}" if isinstance(ask, Endpoint) else "your function"
    if isinstance(ask, Endpoint):
        stderr_console().print(
            f"Sending to {by}, for each of {len(briefs)} topics and subtopics: names, top words, "
            f"and up to {_EXAMPLES} excerpts of {EXCERPT_LENGTH} characters. E-mail addresses and "
            "long numbers are masked; people's names are not.",
            markup=False,
            highlight=False,
        )
    names += [] if subtopics is None else subtopics["name"].to_list()
    written, failures = ask_writer(ask, briefs, names, len(topics))
    if failures:
        kept = f"{len(briefs) - len(written)} of {len(briefs)} names"
        warn(f"Kept {kept} as they were, since {by} failed: {'; '.join(dict.fromkeys(failures))}.")
    if not written:
        return None
    return rename_all(
        model,
        {n: pair for n, pair in written.items() if n < len(topics)},
        f"Took {len(written)} names that {by} wrote.",
        {n - len(topics): pair for n, pair in written.items() if n >= len(topics)},
    )


def _checked(writer: Writer | str, language_model: str | None) -> Writer:
    if isinstance(writer, str):
        return Endpoint(writer, language_model)
    if not callable(writer) or language_model is not None:
        raise InputError("Give a function alone, or an endpoint's address and the model's name.")
    return writer


def _briefs(table: pl.DataFrame, examples: pl.DataFrame, level: str) -> dict[int, dict[str, Any]]:
    """Return what a writer is told of each topic or subtopic of a table, by its number."""
    return {
        number: {
            "name": name,
            "words": words.split(", "),
            "parts": [],
            "examples": examples.filter(pl.col(level) == number)["passage"][:_EXAMPLES].to_list(),
        }
        for number, name, words in table.select(level, "name", "words").iter_rows()
    }
