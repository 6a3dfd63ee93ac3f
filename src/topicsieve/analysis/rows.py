"""The rows of the input: their columns, ids and first words."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Ints
from topicsieve.corpus import Corpus
from topicsieve.errors import InputError
from topicsieve.tables.examples import excerpt

_LONGEST_ID = 64
_BEGINNING = 130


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
