"""The documents that a report quotes, each as a masked excerpt with its topic's words marked."""

from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import largest
from topicsieve.assignment.assignment import Assignment
from topicsieve.tables.input_rows import document_ids
from topicsieve.tables.profiles import choose_examples
from topicsieve.tables.quoting import Excerpt, alias, excerpt, id_alias, masked_start
from topicsieve.tables.topics import top_words
from topicsieve.text.masking import mask

_MARKED_WORDS = 15  # Top words of a topic that are highlighted in its examples.
_SEARCHED_LENGTH = 2000  # Characters of a long text that are searched for an excerpt.
_TYPICAL, _RANDOM = 5, 3  # How many of each are shown for a topic.
_MOST_EXAMPLES = 2400  # In all; with hundreds of topics each gets fewer, to keep a report small.


def topic_examples(assignment: Assignment, *, is_sample: bool) -> list[dict[str, Any]]:
    """Return typical and random documents of each topic, with its top words marked.

    Each has its topic, kind, the ``pieces`` of its excerpt, a ``label`` for the report, and an
    ``id`` for the analyst. The rows of a sample are not the input's, so its aliases name none.
    """
    model, ids = assignment.model, document_ids(assignment.corpus)
    marked = top_words(model.components_, model.vocabulary_, model.topic_shares_, _MARKED_WORDS)
    room = max(2, _MOST_EXAMPLES // assignment.n_topics)
    n_random = min(_RANDOM, (room + 1) // 3)
    found = []
    for topic, words in enumerate(marked):
        rows = np.flatnonzero(assignment.main == topic)
        chosen = choose_examples(
            assignment.profiles, rows, min(_TYPICAL, room - n_random), n_random
        )
        found += [
            {
                "topic": topic,
                "kind": kind,
                "id": id_alias(name, row) if not is_sample else mask(name),
                "label": alias(name, row) if not is_sample else mask(name),
                "pieces": _excerpt(assignment, row, set(words)),
            }
            for kind, picked in zip(("typical", "random"), chosen, strict=True)
            for row, name in zip(picked, ids.gather(picked).fill_null(""), strict=True)
        ]
    return found


def _excerpt(assignment: Assignment, row: int, words: set[str]) -> Excerpt:
    """Return a masked excerpt of a document with ``words`` marked or, lacking text, its words."""
    texts, model = assignment.corpus.texts, assignment.model
    if texts is None:
        weights = assignment.profiles.vectors[row]
        listed = [model.vocabulary_[c] for c in weights.indices[largest(weights.data, 25)]]
        return [piece for word in listed for piece in ((mask(word), word in words), (" ", False))]
    text = masked_start(texts[row] or "", _SEARCHED_LENGTH)
    marks: list[tuple[int, int]] = []
    for start, stop, term in model.pipeline_.spans(text):
        if term in words and marks and not text[marks[-1][1] : start].strip():
            marks[-1] = (marks[-1][0], max(stop, marks[-1][1]))
        elif term in words:
            marks.append((start, stop))
    return excerpt(text, marks)


def example_table(examples: list[dict[str, Any]]) -> pl.DataFrame:
    """Return `topic_examples` as a table: topic, kind, document and passage."""
    rows = [
        (row["topic"], row["kind"], row["id"], "".join(text for text, _ in row["pieces"]))
        for row in examples
    ]
    schema = {"topic": pl.Int64, "kind": pl.String, "document": pl.String, "passage": pl.String}
    return pl.DataFrame(rows, schema, orient="row")
