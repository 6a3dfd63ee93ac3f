"""The rows of the input: their columns, ids and first words."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Ints
from topicsieve.corpus import Corpus
from topicsieve.errors import InputError, warn
from topicsieve.readers.columns import unique_names
from topicsieve.tables.quoting import excerpt, id_alias, masked_start

_LONGEST_ID = 64  # In characters. A first column with longer cells is not taken for ids.
_BEGINNING = 130  # Characters shown of a document: about two lines of a terminal's table.
_SEARCHED = 20_000  # Characters of a long text in which a match is sought to show.

Spans = Callable[[str], Sequence[tuple[int, int]]]


def input_columns(corpus: Corpus) -> pl.DataFrame:
    """Return the input's own columns or, if it had none, the ids and texts.

    Ids that are in none of the columns come first, unless they only number the rows.
    """
    table, ids = corpus.table, corpus.ids
    if not table.width:
        texts = [] if corpus.texts is None else [corpus.texts.alias("text")]
        return pl.DataFrame([ids.alias("id"), *texts])
    numbers = corpus.first_row + pl.int_range(len(ids), eager=True)
    if any(ids.equals(column, check_dtypes=True) for column in (numbers, *table)):
        return table
    name = unique_names([*table.columns, "document_id" if "id" in table else "id"])[-1]
    return pl.DataFrame([ids.alias(name), *table])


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
    """Return the positions of the documents with these ids, or with these aliases of ids."""
    ids, rows = document_ids(corpus), set()
    for name in map(str, wanted):
        found = (ids == name).arg_true()
        if not len(found) and (alias := re.search(r" of row ([1-9]\d*)$", name)):
            row = int(alias[1]) - 1
            if row < len(ids) and id_alias(ids[row] or "", row) == name:
                found = pl.Series([row])
        if len(found) != 1:
            raise InputError(
                f'{len(found) or "No"} documents have the id "{name}"; give ids that name one, '
                f'written like "{id_alias(str(ids[0]), 0)}".'
            )
        rows.add(found[0])
    return np.array(sorted(rows), np.int64)


def masked_beginnings(corpus: Corpus, rows: Iterable[int], spans: Spans | None = None) -> list[str]:
    """Return the first words of some documents, masked. Without text they are empty.

    With a function that finds ``spans`` in a text, it returns the words around those instead.
    """
    texts = ["" if corpus.texts is None else corpus.texts[int(row)] or "" for row in rows]
    starts = (masked_start(text, _SEARCHED if spans else 2 * _BEGINNING) for text in texts)
    excerpts = (excerpt(start, spans(start) if spans else (), _BEGINNING) for start in starts)
    return ["".join(piece for piece, _ in pieces) for pieces in excerpts]


def join_results(inputs: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """Put results after the input's columns. One that has a name of ours gets "input_" in front."""
    taken = {*inputs.columns, *results.columns}
    renamed = {}
    for name in [name for name in inputs.columns if name in results.columns]:
        other = f"input_{name}"
        while other in taken:
            other = f"input_{other}"
        taken.add(other)
        renamed[name] = other
    if renamed:
        name, other = next(iter(renamed.items()))
        more = f", and likewise {len(renamed) - 1} more" if len(renamed) > 1 else ""
        warn(f'The input\'s column "{name}" is kept as "{other}"{more}.')
    return inputs.rename(renamed).hstack(results)
