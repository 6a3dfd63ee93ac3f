"""From a table to a corpus."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from topicsieve.corpus.columns import (
    find_column,
    find_text_column,
    match_column,
    split_tags,
    with_unique_names,
)
from topicsieve.corpus.documents import BareCorpus
from topicsieve.corpus.readers.request import Request
from topicsieve.corpus.source import Source
from topicsieve.errors import InputError

_ADVICE = "Name one with text_column (--text-column)."
_TAG_SEPARATORS = ",;|\n"


def join_tables(tables: list[pl.DataFrame], name: str) -> pl.DataFrame:
    """Stack blocks or files, matching their columns by name."""
    names: dict[str, None] = {}
    aligned = []
    for table in tables:
        table = with_unique_names(table.get_columns())
        # Another file may write a name in another case. A column without values has no type yet.
        own = dict.fromkeys(table.columns)
        absent = [known for known in names if known not in own]
        renamed = {new: match_column(absent, new) or new for new in own if new not in names}
        empty = [column.name for column in table if column.null_count() == len(column)]
        aligned.append(table.with_columns(pl.lit(None).alias(n) for n in empty).rename(renamed))
        names |= dict.fromkeys(renamed.values())
    try:
        joined = pl.concat(aligned, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"A column of {name} holds lists in some rows and single values in others. Make it "
            "one or the other."
        ) from error
    unused = [
        column.name
        for position, column in enumerate(joined, 1)
        if column.dtype == pl.Null and column.name == f"column_{position}"
    ]
    return joined.drop(unused).cast({pl.Null: pl.String})


def table_documents(table: pl.DataFrame, source: Source, name: str, request: Request) -> BareCorpus:
    """Return the corpus of a table, and record in its source which columns were taken."""
    names = table.columns
    wanted = request.modalities
    if not isinstance(wanted, Mapping):
        wanted = dict.fromkeys([wanted] if isinstance(wanted, str) else wanted, _TAG_SEPARATORS)
    tags = {modality: find_column(names, modality, name) for modality in wanted}
    ids = match_column(names, "id")
    if request.id_column is not None:
        ids = find_column(names, request.id_column, name, " Name one with id_column (--id-column).")
    chosen = request.text_column or find_text_column(table, name, [*tags.values(), ids], _ADVICE)
    texts = text_columns(names, chosen, name)

    others = [n for n, kind in table.schema.items() if kind == pl.String and n not in (*texts, ids)]
    if others and source.format in ("csv", "excel", "jsonl", "json"):
        table = table.with_columns(_one_spelling(pl.DataFrame([table[n] for n in others])))
    corpus = BareCorpus(
        _join_texts([table[column] for column in texts], name),
        ids=table[ids] if ids else None,
        columns=table,
        modalities={key: split_tags(table[tags[key]], wanted[key]) for key in wanted},
    )
    corpus.source = replace(source, text_column="+".join(texts), id_column=ids)
    return corpus


def text_columns(names: list[str], wanted: str, source: str) -> list[str]:
    """Return the column that ``wanted`` names, or the several in "subject+body"."""
    parts = [wanted] if match_column(names, wanted) else wanted.split("+")
    return [find_column(names, part, source, f" {_ADVICE}") for part in parts]


def _one_spelling(table: pl.DataFrame) -> list[pl.Series]:
    """Blanks around a value, or a second spelling of an accent, would make a group of their own."""
    text = pl.all().str
    in_ascii = table.select((text.len_bytes() == text.len_chars()).all()).row(0)
    return [
        column if plain else column.str.normalize("NFC")
        for column, plain in zip(table.select(text.strip_chars()), in_ascii, strict=True)
    ]


def _join_texts(columns: list[pl.Series], name: str) -> pl.Series:
    if len(columns) == 1 and columns[0].dtype == pl.List(pl.String):
        return columns[0]
    for column in columns:
        if column.dtype.is_nested() or column.dtype == pl.Binary:
            raise InputError(
                f'The column "{column.name}" of {name} holds {column.dtype}, not text.'
            )
    texts = [column.cast(pl.String) for column in columns]
    if len(texts) == 1:
        return texts[0]
    return pl.select(pl.concat_str(texts, separator="\n\n", ignore_nulls=True)).to_series()
