"""JSON Lines, JSON, Parquet, plain lines, MALLET's lines and folders, each as blocks of a table."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from topicsieve.corpus.columns import as_column, with_unique_names
from topicsieve.corpus.readers.files import LONGEST_CELL, InputFile, count_lines, too_long
from topicsieve.corpus.readers.grid import has_long_cell, tidy_blocks
from topicsieve.corpus.readers.keys import check_names, has_many_keys
from topicsieve.corpus.readers.request import Request
from topicsieve.errors import InputError

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst", ".html", ".htm")

# Tabs and line breaks inside strings are against the standard, but have one meaning.
_decode = json.JSONDecoder(strict=False).decode
# Half of a surrogate pair, which Polars would read as a NUL.
_HALF_PAIR = re.compile(rb"\\u[dD][89abAB]..(?!\\u)")
_PLAIN_TYPES = (pl.String, pl.Int64, pl.Float64, pl.Boolean, pl.Null, pl.List(pl.String))
# Inner objects give columns such as "fields.summary", down to this depth.
_DEPTH = 3


def read_json_lines(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    """Read one JSON value a line: an object, a text or a list of tokens."""
    return _within_key_limit(_json_lines(file, request), file.name)


def read_json(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    """Read one JSON value: a list of records, an object that holds one, or an object of columns."""
    return _within_key_limit(_json_value(file, request), file.name)


def _within_key_limit(tables: Iterable[pl.DataFrame], source: str) -> Iterator[pl.DataFrame]:
    keys: dict[str, None] = {}
    for table in tables:
        keys |= dict.fromkeys(table.columns)
        check_names(keys, source, "keys")
        yield table


def _json_lines(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    lines_read = 0
    for block in file.utf8_blocks():
        table = _plain_records(b"[%b]" % block.rstrip().replace(b"\n", b","))
        n_lines = count_lines(block)
        if table is None or len(table) > n_lines:
            break
        lines_read += n_lines
        yield from table.iter_slices(request.size or len(table))
    else:
        return
    for first, lines in file.line_blocks(request.rows, lines_read):
        numbered = enumerate(lines, first)
        if records := [_parse(line, file.name, n) for n, line in numbered if not line.isspace()]:
            yield _as_table(records, file.name)


def _plain_records(records: bytes) -> pl.DataFrame | None:
    """Return the table of a list of objects, if Polars reads it as ``_as_table`` would.

    Python's slower parser takes the rest: it names a bad line, and keeps values of any shape.
    """
    if _HALF_PAIR.search(records) or has_many_keys(records):
        return None
    try:
        table = pl.read_json(records, infer_schema_length=None)
        for _ in range(_DEPTH):
            table = pl.DataFrame([part for column in table for part in _fields(column)])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    plain = table.width and all(kind in _PLAIN_TYPES for kind in table.dtypes)
    if not plain or (len(records) > LONGEST_CELL and has_long_cell(table)):
        return None
    return table.cast({pl.Null: pl.String})


def _fields(column: pl.Series) -> list[pl.Series]:
    if column.dtype != pl.Struct:
        return [column]
    return [field.alias(f"{column.name}.{field.name}") for field in column.struct.unnest()]


def _json_value(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    data = file.utf8()
    if data.startswith(b"[") and (whole := _plain_records(data)) is not None:
        yield from whole.iter_slices(request.size or len(whole))
        return
    with file.text() as stream:
        value = _parse(stream.read(), file.name, 1)
    if isinstance(value, dict):
        value = _records_in(value)
    if not isinstance(value, list):
        raise InputError(f"{file.name} holds no list of documents; save one object for each line.")
    for start in range(0, len(value), request.rows):
        table = _as_table(value[start : start + request.rows], file.name)
        if has_long_cell(table):
            raise too_long(f"A text in {file.name}")
        yield table


def read_parquet(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    """Read a Parquet file, whose columns keep their types."""
    try:
        if request.size is None or not file.path.is_file():
            with file.binary() as stream:
                table = pl.read_parquet(stream.read())
            yield from table.iter_slices(request.size or len(table) + 1)
            return
        rows = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
        for start in range(0, rows.select(pl.len()).collect().item(), request.size):
            yield rows.slice(start, request.size).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{file.name} is not a whole Parquet file; export it again.") from error


def read_lines(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    """Read one document a line. A blank line between others is an empty document."""
    return (table.fill_null("") for table in tidy_blocks(_lines(file), file.name, request))


def _lines(file: InputFile) -> Iterator[pl.DataFrame]:
    n_lines = 0
    for block in file.utf8_blocks():
        ended = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
        try:
            lines = pl.Series("text", [ended]).cast(pl.String).str.split("\n")[0][:-1]
        except pl.exceptions.PolarsError as error:
            raise file.undecodable() from error
        n_lines += len(lines)
        if len(block) > LONGEST_CELL:
            raise too_long(f"Line {n_lines} of {file.name}")
        yield lines.to_frame("text")


def read_mallet(file: InputFile, request: Request) -> Iterator[pl.DataFrame]:
    """Read lines of an id, a label and the text, separated by tabs or else by spaces."""
    for first, lines in file.line_blocks(request.rows):
        rows = []
        for number, line in enumerate(lines, first):
            cells = line.split("\t" if line.count("\t") > 1 else None, 2)
            if len(cells) == 1:
                raise InputError(f"Line {number} of {file.name} needs an id, a label and a text.")
            if cells:
                rows.append([cell.strip() for cell in [*cells, ""][:3]])
        if rows:
            yield pl.DataFrame(rows, schema=["id", "label", "text"], orient="row")


def read_folder(folder: Path, request: Request) -> Iterator[pl.DataFrame]:
    """Read each text file below a folder as a document, with its path as the id."""
    found = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    paths = [
        path
        for path in found
        if not any(part.startswith(".") for part in path.parts)
        and Path(path.name.removesuffix(".gz")).suffix.lower() in _TEXT_SUFFIXES
    ]
    if not paths or any(path.name.startswith("vocab.") for path in paths):
        raise InputError(
            f"{folder} is not a folder of text files. Name the file in it to read, or several "
            f'with a pattern such as "{folder / "*.csv"}".'
        )
    guesses: dict[str, list[Path]] = defaultdict(list)
    for start in range(0, len(paths), request.rows):
        rows = []
        for path in paths[start : start + request.rows]:
            file = InputFile(folder / path, request.encoding)
            if file.guessed:
                guesses[file.encoding].append(file.path)
            with file.text() as stream:
                text = stream.read(LONGEST_CELL + 1)
            if len(text) > LONGEST_CELL:
                raise too_long(str(path))
            rows.append((path.as_posix(), path.parent.as_posix(), text))
        yield pl.DataFrame(rows, schema=["id", "folder", "text"], orient="row")
    for first, *others in guesses.values():
        InputFile(first).report_guess(len(others))


def _parse(text: str, source: str, first_line: int) -> Any:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        reason = "it is nested too deeply or holds too long a number"
        if isinstance(error, json.JSONDecodeError):
            first_line += text.rstrip().count("\n", 0, error.pos)
            reason = f"{error.msg.lower()} at character {error.colno}"
        raise InputError(
            f"Line {first_line} of {source} is not valid JSON ({reason}). Correct or remove it."
        ) from error


def _records_in(value: dict[str, Any]) -> list[Any]:
    if isinstance(value.get("text"), str):
        return [value]
    lists = [member for member in value.values() if isinstance(member, list)]
    tables = [member for member in lists if member and isinstance(member[0], dict)]
    if len(tables) == 1:
        return tables[0]
    # pandas writes each column as an object keyed by the row.
    columns = [list(v.values()) if isinstance(v, dict) else v for v in value.values()]
    if all(isinstance(column, list) for column in columns) and len(set(map(len, columns))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return [value]


def _as_table(records: list[Any], source: str) -> pl.DataFrame:
    objects = [record if isinstance(record, dict) else {"text": record} for record in records]
    return with_unique_names(list(_columns(objects, source)))


def _columns(
    objects: list[dict[str, Any]], source: str, prefix: str = "", depth: int = _DEPTH
) -> Iterator[pl.Series]:
    """Yield a column for each key."""
    keys = {prefix + key: key for key in dict.fromkeys(chain.from_iterable(objects))}
    check_names(keys, source, "keys")
    for name, key in keys.items():
        values = [record.get(key) for record in objects]
        if depth and set(map(type, values)) - {type(None)} == {dict}:
            yield from _columns([value or {} for value in values], source, f"{name}.", depth - 1)
        else:
            yield as_column(name, values)
