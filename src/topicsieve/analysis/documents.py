"""What is said of each document: its id, its topic and shares, and a flag if they are doubtful."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis.assignment import Assignment
from topicsieve.arrays import Floats, Ints
from topicsieve.corpus import Corpus
from topicsieve.errors import InputError
from topicsieve.tables.documents import beside
from topicsieve.tables.examples import excerpt
from topicsieve.tables.support import rests_on_one_word

EMPTY, UNKNOWN, DROPPED = "no words", "no known word", "topic dropped"
MISFIT, ONE_WORD = "fits no topic", "rests on one word"
_LONGEST_ID = 64
_BEGINNING = 130


def document_table(reading: Assignment, flags: pl.Series, *extra: pl.Series) -> pl.DataFrame:
    """Return the input's columns, then topic, topic_name, flag, any others, and the shares."""
    results = pl.DataFrame([pl.Series("topic", reading.main), topic_names(reading), flags, *extra])
    shares = pl.from_numpy(
        reading.shares.astype(np.float32), list(reading.model.get_feature_names_out()), orient="row"
    )
    return beside(input_columns(reading.corpus), results.hstack(shares))


def topic_names(reading: Assignment) -> pl.Series:
    """Return the name of each document's main topic, or null."""
    return pl.Series("topic_name", [*reading.model.topic_names_, None]).gather(reading.main)


def input_columns(corpus: Corpus) -> pl.DataFrame:
    """Return the input's own columns or, if it had none, the ids and texts."""
    if corpus.table.width:
        return corpus.table
    texts = [] if corpus.texts is None else [corpus.texts.alias("text")]
    return pl.DataFrame([corpus.ids.alias("id"), *texts])


def document_ids(corpus: Corpus) -> pl.Series:
    """Return the ids as text. Where none were given, a first column of unique codes serves."""
    ids = corpus.ids
    if corpus.table.width > 1 and ids.equals(pl.int_range(len(ids), eager=True)):
        first = corpus.table.to_series(0)
        if first.dtype == pl.String or first.dtype.is_integer():
            codes = first.cast(pl.String).str.contains(rf"^\S{{1,{_LONGEST_ID}}}$")
            ids = first if codes.fill_null(False).all() and first.is_unique().all() else ids
    return ids.cast(pl.String)


def find_rows(corpus: Corpus, wanted: Sequence[Any]) -> Ints:
    """Return the positions of the documents with these ids."""
    ids, rows = document_ids(corpus), set()
    for name in map(str, wanted):
        found = (ids == name).arg_true()
        if len(found) != 1:
            raise InputError(
                f'{len(found) or "No"} documents have the id "{name}"; give ids that name one, '
                f'written like "{ids[0]}".'
            )
        rows.add(found[0])
    return np.array(sorted(rows), np.int64)


def beginnings(corpus: Corpus, rows: Iterable[int]) -> list[str]:
    """Return the first words of some documents, where there is text."""
    texts = ["" if corpus.texts is None else corpus.texts[int(row)] or "" for row in rows]
    return ["".join(piece for piece, _ in excerpt(text, (), _BEGINNING)) for text in texts]


def word_totals(reading: Assignment) -> tuple[Floats, Floats]:
    """Return how many words each document has, and how many of them the model does not know."""
    terms = reading.terms
    single = _single_words(reading, terms.words)
    return terms.counts @ single, terms.counts @ (single * (terms.columns < 0))


def document_fits(reading: Assignment) -> Floats:
    """Return how close each document comes to a fitted topic. An ordinary one has about 1."""
    return reading.baseline.fit(reading.counts, word_totals(reading)[1])


def document_flags(reading: Assignment, fits: Floats | None = None) -> pl.Series:
    """Return, for each document, why its topic is missing or doubtful, or null."""
    model, unassigned = reading.model, reading.main < 0
    fits = document_fits(reading) if fits is None else fits
    is_word = _single_words(reading, model.vocabulary_) > 0
    cases = {
        EMPTY: unassigned & (np.diff(reading.terms.counts.indptr) == 0),
        UNKNOWN: unassigned & (np.diff(reading.counts.indptr) == 0),
        DROPPED: unassigned,
        MISFIT: (fits < reading.baseline.poor_fit) & ~reading.gathered,
        ONE_WORD: rests_on_one_word(
            model.components_, model.topic_shares_, reading.counts, reading.main, is_word
        ),
    }
    numbers = np.select(list(cases.values()), np.arange(len(cases)), len(cases))
    return pl.Series("flag", [*cases, None]).gather(numbers)


def _single_words(reading: Assignment, words: list[str]) -> Floats:
    phrases = set(reading.model.pipeline_.phrases_)
    return np.array([word not in phrases for word in words], np.float32)
