"""The file that keeps an analysis's documents and settings, so that it can be curated later."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl

from topicsieve.corpus import Corpus
from topicsieve.corpus.documents import Kind
from topicsieve.corpus.source import Source
from topicsieve.errors import InputError
from topicsieve.storage.archive import DAMAGE
from topicsieve.storage.checks import require, require_array, require_texts
from topicsieve.text.tokens import Tokens, offsets_of

_VERSION = 1
_KEY = "topicsieve"
_INPUT_PREFIX = "input/"  # Sets the input's columns apart from ours.


def write_state(path: Path, corpus: Corpus, settings: dict[str, Any]) -> None:
    """Write a corpus as a Parquet table, with the settings among its metadata."""
    columns = [corpus.ids.alias("id"), *(c.alias(_INPUT_PREFIX + c.name) for c in corpus.table)]
    text_column = None
    if corpus.texts is not None:
        text_column = next(
            (c.name for c in columns if c.equals(corpus.texts, check_dtypes=True)), "text"
        )
        columns += [corpus.texts.alias("text")] if text_column == "text" else []
    words: dict[str, list[str] | None] = dict.fromkeys(corpus.content)
    for name, tokens in corpus.content.items():
        if isinstance(tokens, Tokens):
            words[name] = tokens.words
            columns.append(_by_document(f"tokens/{name}", tokens.ids, tokens))
            if len(tokens.weights):
                columns.append(_by_document(f"weights/{name}", tokens.weights, tokens))
    source = corpus.source
    if source is not None and source.path != "-":  # The folder may be opened from anywhere.
        source = replace(source, path=str(Path(source.path).expanduser().absolute()))
    record = {
        "version": _VERSION,
        "settings": settings,
        "source": source and asdict(source),
        "kind": corpus.kind,
        "has_words": corpus.has_words,
        "text_column": text_column,
        "words": words,
    }
    pl.DataFrame(columns).write_parquet(
        path, compression_level=1, metadata={_KEY: json.dumps(record)}
    )


def read_state(path: Path) -> tuple[Corpus, dict[str, Any]]:
    """Return the corpus and the settings that `write_state` wrote."""
    try:
        record = _read_record(path)
        if record["version"] <= _VERSION:
            _check_settings(record["settings"])
            return _corpus(pl.read_parquet(path, glob=False), record), record["settings"]
    except DAMAGE as error:
        raise InputError(f"{path} is damaged; copy it again, or fit again.") from error
    raise InputError(f"{path} was written by a newer topicsieve; upgrade to open it.")


def read_stability(path: Path) -> dict[str, float]:
    """Return only the stability scores, of which a missing or damaged file has none."""
    try:
        return dict(_read_record(path)["settings"]["stability"])
    except DAMAGE:
        return {}


def _read_record(path: Path) -> Any:
    with path.open("rb") as file:
        return json.loads(pl.read_parquet_metadata(file)[_KEY])


def _check_settings(state: dict[str, Any]) -> None:
    named = dict(state["settings"])
    require_texts(named.pop("group_columns"), "groups")
    require(named.keys() == {"date_column", "date_format", "period", "title"}, "other settings")
    named.pop("title")
    require_texts([value for value in named.values() if value is not None], "settings")
    require(all(isinstance(value, float) for value in state["stability"].values()), "no scores")


def _by_document(name: str, values: Any, tokens: Tokens) -> pl.Series:
    cells = np.split(values, tokens.offsets[1:-1])
    kind = pl.List(pl.Series(values[:0]).dtype)
    return pl.Series(name, cells, kind).cast(kind)  # Cells of one length first make an Array.


def _corpus(table: pl.DataFrame, record: dict[str, Any]) -> Corpus:
    content = {
        name: table[record["text_column"]] if words is None else _tokens(table, name, words)
        for name, words in record["words"].items()
    }
    require(content, "no documents")
    own = [
        c.alias(c.name.removeprefix(_INPUT_PREFIX))
        for c in table
        if c.name.startswith(_INPUT_PREFIX)
    ]
    corpus = Corpus(next(iter(content.values())), ids=table["id"], columns=pl.DataFrame(own))
    corpus.content, corpus.kind, corpus.has_words = content, record["kind"], record["has_words"]
    require(corpus.kind in get_args(Kind) and corpus.has_words in (True, False), "no kind")
    require(corpus.texts is None or corpus.texts.dtype == pl.String, "no texts")
    if record["source"] is not None:
        corpus.source = Source(**record["source"])
        require(all(isinstance(v, str | None) for v in record["source"].values()), "no source")
    return corpus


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
