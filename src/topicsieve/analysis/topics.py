"""What is said of each topic: its size, words, examples and coherence."""

from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.census import Census
from topicsieve.analysis.rows import document_ids
from topicsieve.arrays import Floats
from topicsieve.models.base import TopicEstimator
from topicsieve.models.curated import fingerprints, history
from topicsieve.models.topic_model import TopicModel
from topicsieve.scores.topics import largest
from topicsieve.tables.examples import Excerpt, choose_examples, excerpt
from topicsieve.tables.topics import N_WORDS, default_names, telling_columns, top_words

_MARKED_WORDS = 15
_SEARCHED_LENGTH = 2000  # Of a long text, this much is searched for a passage to show.
_TYPICAL, _RANDOM, _STRANDS = 5, 3, 6
_MOST_EXAMPLES = 2400  # In all; with hundreds of topics each gets fewer, to keep a report small.


def sized_topics(model: TopicEstimator, census: Census) -> pl.DataFrame:
    """Return the model's table of topics, with the sizes that they have in these documents."""
    shares = census.share_totals / max(census.share_totals.sum(), 1e-30)
    return model.topics(N_WORDS).with_columns(share=shares, documents=census.sizes.astype(np.int64))


def word_table(model: TopicEstimator, census: Census) -> pl.DataFrame:
    """Return each topic's telling words, with the documents that hold them, in it and elsewhere."""
    ranked = telling_columns(model.components_, model.vocabulary_, model.topic_shares_, N_WORDS)
    topics = np.repeat(np.arange(len(ranked)), [len(columns) for columns in ranked])
    columns = np.concatenate(ranked).astype(np.int64)
    holders = np.asarray(census.holders[topics + 1, columns], np.int64).ravel()
    everywhere = np.asarray(census.holders.astype(np.int64).sum(axis=0)).ravel()
    return pl.DataFrame(
        {
            "topic": topics,
            "word": [model.vocabulary_[column] for column in columns],
            "column": columns,
            "documents": holders,
            "elsewhere": everywhere[columns] - holders,
        }
    )


def inner_topics(model: TopicEstimator) -> pl.DataFrame:
    """Return the strands of each unedited topic that has several, by what sets each apart."""
    base, rows = history(model)[0], []
    if isinstance(base, TopicModel):
        fitted = {key: topic for topic, key in enumerate(fingerprints(base))}
        for topic, key in enumerate(fingerprints(model)):
            own = np.flatnonzero(base.inner_.topic == fitted.get(key, -1))
            if len(own) > 1:
                shares = base.inner_.tokens[own] / base.inner_.tokens[own].sum()
                names = default_names(base.inner_.components[own], model.vocabulary_, shares)
                shown = _strands_shown(base.inner_.components[own], shares)
                rows += [(topic, names[strand], shares[strand]) for strand in shown]
    schema = {"topic": pl.Int64, "words": pl.String, "share": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def _strands_shown(strand_word: Floats, shares: Floats) -> list[int]:
    """Pick the largest strands, and those least like the whole, among which a theme may hide."""
    likeness = np.sqrt(strand_word * (shares.astype(np.float32) @ strand_word)).sum(axis=1)
    by_size = np.argsort(-shares, stable=True).tolist()
    chosen = list(dict.fromkeys([*np.argsort(likeness, stable=True)[: _STRANDS // 2], *by_size]))
    return [strand for strand in by_size if strand in chosen[:_STRANDS]]


def examples(reading: Assignment) -> list[dict[str, Any]]:
    """Return typical and random documents of each topic, with its telling words marked."""
    model, ids = reading.model, document_ids(reading.corpus)
    marked = top_words(model.components_, model.vocabulary_, model.topic_shares_, _MARKED_WORDS)
    room = max(2, _MOST_EXAMPLES // reading.n_topics)
    n_random = min(_RANDOM, (room + 1) // 3)
    found = []
    for topic, words in enumerate(marked):
        rows = np.flatnonzero(reading.main == topic)
        chosen = choose_examples(reading.profiles, rows, min(_TYPICAL, room - n_random), n_random)
        found += [
            {
                "topic": topic,
                "kind": kind,
                "label": ids[row] or "",
                "pieces": passage(reading, row, set(words)),
            }
            for kind, picked in zip(("typical", "random"), chosen, strict=True)
            for row in picked
        ]
    return found


def passage(reading: Assignment, row: int, words: set[str]) -> Excerpt:
    """Return a passage of a document with these words marked or, without text, its top words."""
    texts, model = reading.corpus.texts, reading.model
    if texts is None:
        weights = reading.profiles.vectors[row]
        listed = [model.vocabulary_[c] for c in weights.indices[largest(weights.data, 25)]]
        return [piece for word in listed for piece in ((word, word in words), (" ", False))]
    text = (texts[row] or "")[:_SEARCHED_LENGTH]
    marks: list[tuple[int, int]] = []
    for start, stop, term in model.pipeline_.spans(text):
        if term in words and marks and not text[marks[-1][1] : start].strip():
            marks[-1] = (marks[-1][0], max(stop, marks[-1][1]))
        elif term in words:
            marks.append((start, stop))
    return excerpt(text, marks)
