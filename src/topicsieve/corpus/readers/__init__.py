"""Reading corpora from files, whole or in batches.

A format's reader yields blocks, either of a table or of a corpus that is already in tokens.
"""

import glob
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from topicsieve.corpus.columns import listed
from topicsieve.corpus.documents import BareCorpus
from topicsieve.corpus.readers.bags import read_ldac, read_triples
from topicsieve.corpus.readers.delimited import read_delimited
from topicsieve.corpus.readers.excel import read_workbook
from topicsieve.corpus.readers.files import InputFile
from topicsieve.corpus.readers.formats import FORMATS, detect_format
from topicsieve.corpus.readers.records import (
    read_folder,
    read_json,
    read_json_lines,
    read_lines,
    read_mallet,
    read_parquet,
)
from topicsieve.corpus.readers.request import Request
from topicsieve.corpus.readers.tables import join_tables, table_documents, text_columns
from topicsieve.corpus.readers.vowpal import read_vowpal
from topicsieve.corpus.source import Source
from topicsieve.corpus.tokens import Tokens
from topicsieve.errors import InputError

__all__ = ["Paths", "Request", "as_documents", "read_batches", "read_documents"]

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
Block = pl.DataFrame | BareCorpus

_READERS: dict[str, Callable[[InputFile, Request], Iterable[Block]]] = {
    "csv": read_delimited,
    "jsonl": read_json_lines,
    "json": read_json,
    "lines": read_lines,
    "mallet": read_mallet,
    "vw": read_vowpal,
    "uci": lambda file, request: read_triples(file, request, "uci"),
    "mm": lambda file, request: read_triples(file, request, "mm"),
    "ldac": read_ldac,
}
_ALIASES = {"tsv": "csv", "xlsx": "excel", "xls": "excel", "ndjson": "jsonl", "txt": "lines"}


def as_documents(documents: Any) -> BareCorpus:
    """Return anything that ``fit`` takes as a ``BareCorpus``. A ``pathlib.Path`` is read."""
    if isinstance(documents, BareCorpus):
        return documents
    if isinstance(documents, PathLike):
        return read_documents(documents, Request())
    return BareCorpus(documents)


def read_documents(paths: Paths, request: Request) -> BareCorpus:
    """Read all the files as one corpus."""
    sources, blocks = zip(*_blocks(paths, request), strict=True)
    source = sources[0]
    if isinstance(paths, str) and sources[-1].path != source.path:
        source = replace(source, path=paths)
    tables = [block for block in blocks if isinstance(block, pl.DataFrame)]
    corpora = [block for block in blocks if isinstance(block, BareCorpus)]
    if not corpora:
        corpus = table_documents(join_tables(tables, _name(source)), source, _name(source), request)
        _check_every_file(list(zip(sources, tables, strict=True)), corpus)
        return corpus
    if tables:
        raise InputError("These files mix tables with count formats; read each kind on its own.")
    return _select(_join_corpora(corpora), source, request)


def read_batches(paths: Paths, request: Request) -> Iterator[BareCorpus]:
    """Yield the files' blocks. The first one settles the text column for all."""
    n_read, last = 0, None
    columns: list[str] = []
    for source, block in _blocks(paths, request):
        if isinstance(block, BareCorpus):
            batch = _select(block, source, request, first=not n_read)
        else:
            if source == last and source.format in ("jsonl", "json"):  # A block may lack a key.
                absent = [name for name in columns if name not in block.columns]
                block = block.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
            table = join_tables([block], _name(source))
            batch = table_documents(table, source, _name(source), request)
            request = replace(
                request, text_column=batch.source.text_column if batch.source else None
            )
        if not n_read:
            columns = batch.table.columns
        batch.first_row = n_read
        n_read, last = n_read + len(batch), source
        yield batch


def _blocks(paths: Paths, request: Request) -> Iterator[tuple[Source, Block]]:
    """Yield each block of each file, with how that file is read."""
    for path in expand_paths(paths):
        source, blocks = _open(path, request)
        empty = True
        for block in blocks:
            if len(block):
                empty = False
                yield source, block
        if empty:
            raise InputError(f"{_name(source)} holds no documents.")


def _open(path: Path, request: Request) -> tuple[Source, Iterable[Block]]:
    if path.is_dir():
        return Source(str(path), "folder", request.encoding), read_folder(path, request)
    form = request.format and _ALIASES.get(request.format.lower(), request.format.lower())
    if form and form not in FORMATS:
        raise InputError(f'There is no format "{request.format}"; choose from {listed(FORMATS)}.')
    file = InputFile(path, request.encoding, whole=request.size is None)
    named = request.text_column not in (None, "text") or request.id_column is not None
    form = form or detect_format(file, has_columns=named or request.header_row is not None)
    if form == "excel":
        sheet, tables = read_workbook(file, request)
        return Source(str(path), form, sheet=sheet), tables
    if form == "parquet":
        return Source(str(path), form), read_parquet(file, request)
    file.report_guess()
    return Source(str(path), form, file.encoding), _READERS[form](file, request)


def expand_paths(paths: Paths) -> list[Path]:
    """Return the files that these paths and patterns name, each pattern's in order of name."""
    found = []
    for entry in [paths] if isinstance(paths, str | PathLike) else paths:
        path = Path(entry).expanduser()
        if str(entry) and (str(path) == "-" or path.exists()):
            found.append(path)
        elif matches := sorted(glob.glob(str(path), recursive=True) if str(entry) else ()):  # noqa: PTH207
            found += map(Path, matches)
        else:
            raise InputError(f"There is no file {entry}. Check the name and the folder.")
    if not found:
        raise InputError("No file was named; give at least one.")
    return found


def _name(source: Source) -> str:
    return "standard input" if source.path == "-" else Path(source.path).name


def _check_every_file(tables: list[tuple[Source, pl.DataFrame]], corpus: BareCorpus) -> None:
    """Refuse a file that lacks the text column, whose rows would pass for empty documents."""
    columns: dict[Source, dict[str, None]] = {}
    for source, table in tables:
        columns.setdefault(source, {}).update(dict.fromkeys(table.columns))
    wanted = (corpus.source and corpus.source.text_column) or ""
    for source, names in columns.items():
        text_columns(list(names), wanted, _name(source))


def _join_corpora(blocks: list[BareCorpus]) -> BareCorpus:
    first = blocks[0]
    if len(blocks) == 1:
        return first
    if len({(block.kind, block.has_words) for block in blocks}) > 1:
        raise InputError("Some of these files have words and others only numbers; read them apart.")
    content = {
        name: Tokens.concatenate([block.tokens(name) for block in blocks])
        for name in dict.fromkeys(name for block in blocks for name in block.modalities)
    }
    joined = BareCorpus.of_tokens(
        content,
        first.kind,
        ids=pl.concat([block.ids for block in blocks]) if first.given_ids is not None else None,
    )
    joined.has_words, joined.source = first.has_words, first.source
    return joined


def _select(
    corpus: BareCorpus, source: Source, request: Request, *, first: bool = True
) -> BareCorpus:
    """Keep the modalities that were asked for, and record the source."""
    if request.text_column is not None or request.id_column is not None:
        raise InputError(
            f"{_name(source)} is in {source.format} format, which has no columns. Leave out the "
            "column options, or name another format with format (--format)."
        )
    wanted = [request.modalities] if isinstance(request.modalities, str) else request.modalities
    if first and (absent := [name for name in wanted if name not in corpus.modalities]):
        raise InputError(
            f'{_name(source)} has no modality "{absent[0]}"; it has {listed(corpus.modalities)}.'
        )
    if wanted:
        corpus.content = {name: corpus.tokens(name) for name in wanted}
    corpus.source = replace(source, vocabulary=corpus.source.vocabulary if corpus.source else None)
    return corpus
