"""Writing counts as Vowpal Wabbit or UCI."""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import numpy as np
import polars as pl

from topicsieve.arrays import Counts
from topicsieve.errors import InputError
from topicsieve.readers.counts import MAIN_MODALITY
from topicsieve.readers.vocabularies import DEFAULT_CLASS
from topicsieve.storage.atomic import atomic_write

# What ends a field, starts a weight or opens a modality cannot stand in a token.
_BLANKS = re.compile(r"\s|^$")
_VOWPAL_SIGNS = re.compile(r"[\s:]|^\||^$")


def choose_format(path: Path, form: str | None) -> str:
    """Return "vw" or "uci": the format that was named, or else the one that the name suggests."""
    form = form or ("uci" if "docword" in path.name or ".uci" in path.suffixes else "vw")
    if form not in ("vw", "uci"):
        raise InputError(f'A corpus is written as "vw" or "uci", not as "{form}".')
    return form


def write_counts(
    path: Path,
    form: str,
    ids: pl.Series,
    counts: Counts,
    vocabulary: list[str],
    modalities: dict[str, tuple[int, int]],
) -> None:
    """Write a documents x words matrix. ``modalities`` has each one's range of columns."""
    modalities = {
        DEFAULT_CLASS if name == MAIN_MODALITY else _BLANKS.sub("_", name): columns
        for name, columns in modalities.items()
    }
    signs = _VOWPAL_SIGNS if form == "vw" else _BLANKS
    words = [
        word
        for columns in modalities.values()
        for word in _spell_safely(vocabulary[slice(*columns)], signs)
    ]
    try:
        if form == "vw":
            _write_vowpal(path, ids, counts, words, modalities)
        else:
            _write_uci(path, counts, words, modalities)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def _spell_safely(words: list[str], signs: re.Pattern[str]) -> Iterator[str]:
    """Put "_" for each sign, and add more where that would make two words one."""
    taken = set(words)
    for word in words:
        safe = signs.sub("_", word)
        while safe != word and safe in taken:
            safe += "_"
        taken.add(safe)
        yield safe


def _write_vowpal(
    path: Path,
    ids: pl.Series,
    counts: Counts,
    words: list[str],
    modalities: dict[str, tuple[int, int]],
) -> None:
    cells = _cells(counts).with_columns(word=pl.Series(words).gather(counts.indices))
    count = pl.col("count")
    token = (
        pl.when(count == "1").then("word").otherwise(pl.concat_str("word", count, separator=":"))
    )
    titles = ids.cast(pl.String).fill_null("_").str.replace_all(r"\s|^\||^$", "_")
    parts = [titles]
    for name, (start, stop) in modalities.items():
        own = cells.filter(pl.col("column").is_between(start + 1, stop))
        joined = own.group_by("document", maintain_order=True).agg(tokens=token.str.join(" "))
        texts = pl.repeat("", len(ids), eager=True).scatter(
            joined["document"] - 1, joined["tokens"]
        )
        # The bar is written even before no tokens, since BigARTM refuses a line of one field.
        parts.append((f"|{name} " + texts).str.strip_chars_end())
    lines = pl.select(pl.concat_str([pl.lit(part) for part in parts], separator=" "))
    with _created(path) as stream:
        stream.write(lines.write_csv(include_header=False, quote_style="never").encode())


def _write_uci(
    path: Path, counts: Counts, words: list[str], modalities: dict[str, tuple[int, int]]
) -> None:
    name = path.name.removesuffix(".gz")
    beside = name.replace("docword", "vocab") if "docword" in name else f"{name}.vocab"
    lines = [
        f"{word}\n" if modality == DEFAULT_CLASS else f"{word} {modality}\n"
        for modality, columns in modalities.items()
        for word in words[slice(*columns)]
    ]
    with _created(path.with_name(beside)) as vocabulary, _created(path) as stream:
        vocabulary.write("".join(lines).encode())
        stream.write(f"{counts.shape[0]}\n{counts.shape[1]}\n{counts.nnz}\n".encode())
        stream.write(_cells(counts).write_csv(include_header=False, separator=" ").encode())


def _cells(counts: Counts) -> pl.DataFrame:
    """Return each entry's document and column, from 1, and its count as it is written."""
    return pl.DataFrame(
        {
            "document": np.arange(1, counts.shape[0] + 1).repeat(np.diff(counts.indptr)),
            "column": counts.indices + 1,
            "count": pl.Series(counts.data).cast(pl.String).str.strip_suffix(".0"),
        }
    )


@contextmanager
def _created(path: Path) -> Iterator[IO[bytes]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with atomic_write(path) as draft, opener(draft, "wb") as stream:
        yield cast(IO[bytes], stream)
