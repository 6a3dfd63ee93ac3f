"""All that a report on topics shows, as tables."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import polars as pl

from topicsieve.arrays import Floats
from topicsieve.tables.dendrogram import Dendrogram


@dataclass(frozen=True)
class ReportTables:
    """The tables that a report shows, already masked. Most have a column ``topic``."""

    title: str
    fit_title: str | None  # That of the earlier documents, if these are compared with the fit.
    topic_keys: list[str]  # Hashes that no edit gives to another topic, as it may a number.
    subtopic_keys: list[str | None]  # None for a subtopic that is just its topic.
    n_documents: int
    n_rows: int  # Of the input. They differ from the documents if those are passages.
    flags: Counter[str]  # The documents with each flag.
    unit: str  # What is counted: "document" or "passage".
    topics: pl.DataFrame  # name, documents, coherence, and perhaps category, trend and stability.
    definitions: dict[int, str]  # Of the topics that the analyst made from codes.
    findings: pl.DataFrame  # The `findings_table`.
    has_tests: bool  # Whether there was anything to compare, so that no finding is news too.
    categories: pl.DataFrame | None
    words: pl.DataFrame  # word, documents, elsewhere.
    examples: list[dict[str, Any]]  # See analysis/examples.py.
    warnings: pl.DataFrame  # warning, message. The topic is null for the whole model.
    input_warnings: list[tuple[str, str]]  # Label and message.
    subtopics: pl.DataFrame | None  # subtopic, name, documents, easy_to_miss, words, perhaps trend.
    subtopic_examples: list[dict[str, Any]]  # As ``examples``, but by ``subtopic``.
    similarity: Floats
    tree: Dendrogram
    groups: pl.DataFrame | None
    periods: pl.DataFrame | None
    subtopic_periods: pl.DataFrame | None  # Of the subtopics with a finding over time.
    period: str
    date_range: str | None
    new_theme: pl.Series | None  # Each document's, if they were compared with the fit. Not shown.
    outcome: tuple[str, str | None] | None  # Its name, and which end is better.
    outcomes: pl.DataFrame | None
    methods: dict[str, dict[str, str]]

    def address(self, topic: int, subtopic: int | None = None) -> str:
        """Return how an address names a topic or a subtopic: its number, and a part of its key.

        By the key, a link that was shared before an edit still opens the same topic or none.
        """
        key = (None if subtopic is None else self.subtopic_keys[subtopic]) or self.topic_keys[topic]
        return f"{topic if subtopic is None else subtopic}-{key[:6]}"
