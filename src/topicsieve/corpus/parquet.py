"""A corpus as one Parquet file, as a folder of results and a `StoredCorpus` both keep it.

The columns are ``id``, ``input/NAME`` for each of the input's own, ``text`` unless one of those
holds the texts, any ``file_row``, and ``tokens/MODALITY`` with ``weights/MODALITY``. The metadata
holds the rest.
"""

import json
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, get_args

import numpy as np
import polars as pl

from topicsieve.corpus.documents import Corpus, Kind
from topicsieve.errors import InputError
from topicsieve.readers.source import Source
from topicsieve.storage.checks import require, require_array, require_texts
from topicsieve.storage.migration import format1_batch
from topicsieve.text.tokens import Tokens, offsets_of

_VERSION = 1
_KEY = "topicsieve"
_INPUT_PREFIX = "input/"


class NewerFormatError(InputError):
    """The file is whole, but a later version wrote it."""


def write_corpus(
    path: Path | BinaryIO, corpus: Corpus, settings: Any = None, *, with_tokens: bool = True
) -> None:
    """Write a corpus, and any JSON ``settings`` with it.

    Without ``with_tokens``, only its texts are written, and `read_corpus` must be given the rest.
    """
    columns = [corpus.ids.alias("id"), *(c.alias(_INPUT_PREFIX + c.name) for c in corpus.table)]
    text_column = None
    if corpus.texts is not None:
        text_column = next(
            (c.name for c in columns if c.equals(corpus.texts, check_dtypes=True)), "text"
        )
        columns += [corpus.texts.alias("text")] if text_column == "text" else []
    if corpus.file_rows is not None:
        columns.append(corpus.file_rows.alias("file_row"))
    words: dict[str, list[str] | None] = dict.fromkeys(corpus.content)
    for name, tokens in corpus.content.items():
        if isinstance(tokens, Tokens) and with_tokens:
            words[name] = tokens.words
            columns.append(_by_document(f"tokens/{name}", tokens.ids, tokens))
            if len(tokens.weights):
                columns.append(_by_document(f"weights/{name}", tokens.weights, tokens))
    record = {
        "version": _VERSION,
        "settings": settings,
        "source": corpus.source and asdict(corpus.source),
        "kind": corpus.kind,
        "has_words": corpus.has_words,
        "text_column": text_column,
        "words": words,
    }
    with path.open("wb") if isinstance(path, Path) else nullcontext(path) as file:
        metadata = {_KEY: json.dumps(record)}
        pl.DataFrame(columns).write_parquet(file, compression_level=1, metadata=metadata)


def read_corpus(path: Path | bytes) -> Corpus:
    """Return the corpus that `write_corpus` wrote. A damaged file raises one of ``DAMAGE``."""
    record, table = read_record(path), _table(path)
    tokens = {
        name: Tokens.empty(len(table)) if words is None else _tokens(table, name, words)
        for name, words in record["words"].items()
    }
    corpus = _corpus(table, tokens, record["kind"], record["text_column"])
    corpus.has_words = record["has_words"]
    require(corpus.has_words in (True, False), "no kind")
    if record["source"] is not None:
        corpus.source = Source(**record["source"])
        require(all(isinstance(v, str | None) for v in record["source"].values()), "no source")
    return corpus


def read_batch(
    path: Path, counts: Mapping[str, Tokens], rows: range, text_column: str | None
) -> Corpus:
    """Return a corpus that was written without its tokens, with ``counts`` in their place.

    Format 1 needs the batch's ``rows`` and the input's ``text_column``, or None if it has no texts.
    """
    table = _table(path)
    if _KEY in _metadata(path):
        text_column = read_record(path)["text_column"]
    else:
        table, text_column = format1_batch(table, rows, text_column)
    require(len(table) == len(rows), "a table lacks rows")
    return _corpus(table, counts, "counts" if text_column is None else "texts", text_column)


def read_record(path: Path | bytes) -> dict[str, Any]:
    """Return the file's metadata, which holds the ``settings``, without reading its documents."""
    record = dict(json.loads(_metadata(path)[_KEY]))
    if record["version"] > _VERSION:
        name = path if isinstance(path, Path) else "This folder"
        raise NewerFormatError(f"{name} was written by a newer topicsieve; upgrade to open it.")
    return record


def _table(path: Path | bytes) -> pl.DataFrame:
    with _opened(path) as file:
        return pl.read_parquet(file)


def _metadata(path: Path | bytes) -> dict[str, str]:
    with _opened(path) as file:
        return pl.read_parquet_metadata(file)


def _opened(path: Path | bytes) -> BinaryIO:
    """Polars is given open files, since it takes no path that is not UTF-8."""
    return path.open("rb") if isinstance(path, Path) else BytesIO(path)


def _corpus(
    table: pl.DataFrame, tokens: Mapping[str, Tokens], kind: Kind, text_column: str | None
) -> Corpus:
    require(tokens and kind in get_args(Kind), "no documents")
    corpus = Corpus.of_tokens(tokens, kind, ids=table["id"])
    corpus.file_rows = table.get_column("file_row", default=None)
    if kind == "texts":
        texts = table.get_column(str(text_column))
        require(texts.dtype == pl.String, "its texts are damaged")
        corpus.content[corpus.modalities[0]] = texts
    corpus.table = pl.DataFrame(
        [
            c.alias(c.name.removeprefix(_INPUT_PREFIX))
            for c in table
            if c.name.startswith(_INPUT_PREFIX)
        ]
    )
    return corpus


def _by_document(name: str, values: Any, tokens: Tokens) -> pl.Series:
    cells = np.split(values, tokens.offsets[1:-1])
    kind = pl.List(pl.Series(values[:0]).dtype)
    return pl.Series(name, cells, kind).cast(kind)  # Cells of one length first make an Array.


def _tokens(table: pl.DataFrame, name: str, words: list[str]) -> Tokens:
    def joined(column: pl.Series) -> Any:
        return column.explode(empty_as_null=False).drop_nulls().to_numpy()

    cells, weights = table[f"tokens/{name}"], table.get_column(f"weights/{name}", default=None)
    ids = joined(cells)
    require_texts(words, "words")
    require_array(ids, "tokens", np.int32, (None,), 0, len(words) - 1)
    if weights is not None:
        require(weights.list.len().equals(cells.list.len()), "the weights do not fit the tokens")
        require_array(joined(weights), "weights", np.float32, ids.shape, 0, np.inf)
    offsets = offsets_of(cells.list.len().to_numpy().astype(np.int64))
    require(offsets[-1] == len(ids) and not cells.has_nulls(), "a token is missing")
    return Tokens.from_ids(words, ids, offsets, None if weights is None else joined(weights))
