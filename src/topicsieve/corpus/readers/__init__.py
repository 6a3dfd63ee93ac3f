"""Reading corpora from files."""

from os import PathLike
from pathlib import Path

import polars as pl

from topicsieve.corpus.collection import Corpus
from topicsieve.corpus.columns import find_column, find_text_column, match_column
from topicsieve.corpus.source import Source
from topicsieve.errors import InputError


def read_corpus(
    path: str | PathLike[str], text_column: str | None, id_column: str | None, encoding: str | None
) -> Corpus:
    """Read a CSV or JSON Lines file."""
    file = Path(path)
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if ".jsonl" in file.suffixes:
        form, table = "jsonl", pl.read_ndjson(file, infer_schema_length=None)
    else:
        form, table = "csv", pl.read_csv(file, infer_schema=False, encoding=encoding or "utf8")
    names = table.columns
    text = find_column(names, text_column, file.name) if text_column else None
    ids = find_column(names, id_column, file.name) if id_column else match_column(names, "id")
    text = text or find_text_column(table, file.name)
    corpus = Corpus(table[text], ids=table[ids] if ids else None, columns=table)
    corpus.source = Source(str(file), form, encoding or "utf-8", text, ids)
    return corpus
