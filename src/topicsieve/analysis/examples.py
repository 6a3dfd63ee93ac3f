"""The documents that a report quotes, each as a masked excerpt with its topic's words marked."""

import sys
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, largest
from topicsieve.assignment.assignment import Assignment
from topicsieve.effects.outcome import usual_rows
from topicsieve.tables.input_rows import document_ids
from topicsieve.tables.periods import period_label
from topicsieve.tables.profiles import choose_examples, profile_vectors
from topicsieve.tables.quoting import Excerpt, alias, excerpt, id_alias, masked_start
from topicsieve.tables.topics import NAME_WORDS, top_words
from topicsieve.text.hashing import are_rare
from topicsieve.text.masking import mask

# Its topic or subtopic, its kind, the "pieces" of its excerpt, its "id" for the analyst, and what
# a report shows beside it: its id as "label", its "file_row", "date" and "outcome".
Example = dict[str, Any]

_MARKED_WORDS = 15  # Top words of a topic that are highlighted in its examples.
_SEARCHED_LENGTH = 2000  # Characters of a long text that are searched for an excerpt.
_LISTED_WORDS = 25  # Shown of a document that has no text.
_TYPICAL, _RANDOM = 5, 3  # How many of each are shown for a topic.
_MOST_EXAMPLES = 2400  # In all; with hundreds of topics each gets fewer, to keep a report small.


def topic_examples(
    assignment: Assignment,
    *,
    is_sample: bool,
    outcomes: Floats | None = None,
    days: pl.Series | None = None,
) -> list[Example]:
    """Return typical and random documents of each topic.

    The rows of a sample are not the input's, so with ``is_sample`` no alias names a row. With
    ``outcomes``, one for each row, a typical document also has a usual outcome for its topic.
    """
    model = assignment.model
    marked = top_words(model.components_, model.vocabulary_, model.topic_shares_, _MARKED_WORDS)
    room = max(2, _MOST_EXAMPLES // assignment.n_topics)
    n_random = min(_RANDOM, (room + 1) // 3)
    origins, found = _origins(assignment, outcomes, days), []
    for topic, words in enumerate(marked):
        rows = np.flatnonzero(assignment.main == topic)
        n_typical = min(_TYPICAL, room - n_random)
        usual = usual_rows(rows, outcomes)
        chosen = choose_examples(assignment.profiles, rows, usual, n_typical, n_random)
        quoted = _quote(assignment, origins, chosen, words, is_sample)
        found += [{"topic": topic, **one} for one in quoted]
    return found


def subtopic_examples(
    assignment: Assignment,
    subtopics: pl.DataFrame,
    n_typical: int = _TYPICAL,
    n_random: int = _RANDOM,
    *,
    is_sample: bool = False,
    outcomes: Floats | None = None,
    days: pl.Series | None = None,
) -> list[Example]:
    """Return the same as `topic_examples` for each row of a table of subtopics."""
    assert assignment.subtopics is not None
    profiles = profile_vectors(assignment.profiles.vectors, assignment.subtopics, len(subtopics))
    origins, found = _origins(assignment, outcomes, days), []
    column_of = {word: column for column, word in enumerate(assignment.model.vocabulary_)}
    for subtopic, words in enumerate(subtopics["words"].str.split(", ").to_list()):
        rows = np.flatnonzero(assignment.subtopics == subtopic)
        # The centre of a few documents is vague, so typical ones must also show a leading word.
        leading = [column_of[word] for word in words[:NAME_WORDS] if word in column_of]
        usual = usual_rows(rows, outcomes)
        showing = usual[assignment.counts[usual][:, leading].getnnz(axis=1) > 0]
        candidates = showing if len(showing) else usual
        chosen = choose_examples(profiles, rows, candidates, n_typical, n_random)
        quoted = _quote(assignment, origins, chosen, words, is_sample)
        found += [{"subtopic": subtopic, **one} for one in quoted]
    return found


def all_documents(
    assignment: Assignment, outcomes: Floats | None, days: pl.Series | None
) -> list[Example]:
    """Return every document, whole and masked, as an example of its main topic or of -1."""
    texts, origins = assignment.corpus.texts, _origins(assignment, outcomes, days)

    def pieces(row: int) -> Excerpt:
        if texts is None:
            return _excerpt(assignment, row, set())
        return [(masked_start(texts[row] or "", sys.maxsize), False)]

    return [
        {**_origin(origins, row, False), "topic": topic, "pieces": pieces(row)}
        for row, topic in enumerate(assignment.main.tolist())
    ]


def example_table(examples: list[Example], level: str = "topic") -> pl.DataFrame:
    """Return examples as a table: topic or subtopic, kind, document and passage."""
    rows = [
        (row[level], row["kind"], row["id"], "".join(text for text, _ in row["pieces"]))
        for row in examples
    ]
    schema = {level: pl.Int64, "kind": pl.String, "document": pl.String, "passage": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def _quote(
    assignment: Assignment,
    origins: pl.DataFrame,
    chosen: tuple[list[int], list[int]],
    words: list[str],
    is_sample: bool,
) -> list[Example]:
    return [
        {
            **_origin(origins, row, is_sample),
            "kind": kind,
            "pieces": _excerpt(assignment, row, set(words)),
        }
        for kind, rows in zip(("typical", "random"), chosen, strict=True)
        for row in rows
    ]


def _origins(
    assignment: Assignment, outcomes: Floats | None, days: pl.Series | None
) -> pl.DataFrame:
    """Return each document's id, text, file_row, date and outcome."""
    file_rows = assignment.given.file_rows
    if file_rows is not None and assignment.source_rows is not None:
        file_rows = file_rows.gather(assignment.source_rows)
    ids, texts = document_ids(assignment.corpus).fill_null(""), assignment.corpus.texts
    table = pl.select(id=ids, text=texts, file_row=file_rows, date=days, outcome=outcomes)
    return table.fill_nan(None)


def _origin(origins: pl.DataFrame, row: int, is_sample: bool) -> Example:
    name, text, file_row, day, outcome = origins.row(row)
    return {
        "id": mask(name) if is_sample else id_alias(name, row),
        # Where the file's row is shown, an alias would name a second one.
        "label": mask(name) if is_sample or file_row else alias(name, row),
        "file_row": file_row,
        "date": day and period_label(day, "day"),
        "outcome": outcome,
        "document": hash((name, file_row, text)),  # The same in two quotes of one document.
    }


def _excerpt(assignment: Assignment, row: int, words: set[str]) -> Excerpt:
    """Return a masked excerpt of a document with ``words`` marked or, lacking text, its words."""
    texts, model = assignment.corpus.texts, assignment.model
    if texts is None:
        weights = assignment.profiles.vectors[row]
        # A saved model has only hashes of the words that a single document held.
        terms = [model.vocabulary_[column] for column in weights.indices]
        listed = [terms[n] for n in largest(weights.data * ~are_rare(terms), _LISTED_WORDS)]
        return [piece for word in listed for piece in ((mask(word), word in words), (" ", False))]
    text = masked_start(texts[row] or "", _SEARCHED_LENGTH)
    marks: list[tuple[int, int]] = []
    for start, stop, term in model.pipeline_.spans(text):
        if term in words and marks and not text[marks[-1][1] : start].strip():
            marks[-1] = (marks[-1][0], max(stop, marks[-1][1]))
        elif term in words:
            marks.append((start, stop))
    return excerpt(text, marks)
