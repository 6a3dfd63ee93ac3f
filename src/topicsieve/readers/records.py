"""JSON Lines, JSON, Parquet, plain lines and MALLET's lines, each as blocks of a table."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from topicsieve.errors import InputError
from topicsieve.readers.columns import as_column, with_unique_names
from topicsieve.readers.files import LONGEST_CELL, InputFile, check_names, too_long
from topicsieve.readers.grid import tidy_blocks

# Tabs and line breaks inside strings are against the standard, but have one meaning.
_decode = json.JSONDecoder(strict=False).decode
# Inner objects give columns such as "fields.summary", down to this depth.
_DEPTH = 3


def read_json_lines(file: InputFile) -> Iterator[pl.DataFrame]:
    """Read one JSON value a line: an object, a text or a list of tokens."""
    blocks = (
        [_parse(line, file.name, n) for n, line in enumerate(lines, first) if not line.isspace()]
        for first, lines in file.line_blocks(file.options.block_rows)
    )
    return _tables(blocks, file.name)


def read_json(file: InputFile) -> Iterator[pl.DataFrame]:
    """Read one JSON value: a list of records, an object that holds one, or an object of columns."""
    with file.text() as stream:
        value = _parse(stream.read(), file.name, 1)
    if isinstance(value, dict):
        value = _records_in(value)
    if not isinstance(value, list):
        raise InputError(f"{file.name} holds no list of documents; save one object for each line.")
    return record_tables(value, file)


def record_tables(records: Sequence[Any], file: InputFile) -> Iterator[pl.DataFrame]:
    """Yield a file's records in blocks, with a column for each key."""
    size = file.options.block_rows
    return _tables((records[n : n + size] for n in range(0, len(records), size)), file.name)


def read_parquet(file: InputFile) -> Iterator[pl.DataFrame]:
    """Read a Parquet file, whose columns keep their types."""
    try:
        with file.binary() as stream:
            rows = pl.scan_parquet(stream if stream.seekable() else stream.read())
            n_rows = rows.select(pl.len()).collect().item()
            size = file.options.size or n_rows + 1
            for start in range(0, n_rows, size):
                yield rows.slice(start, size).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{file.name} is not a whole Parquet file; export it again.") from error


def read_lines(file: InputFile) -> Iterator[pl.DataFrame]:
    """Read one document a line. A blank line between others is an empty document."""
    tables = (
        pl.Series("text", lines).str.strip_suffix("\n").to_frame()
        for _, lines in file.line_blocks(file.options.block_rows)
    )
    return (table.fill_null("") for table in tidy_blocks(tables, file))


def read_mallet(file: InputFile) -> Iterator[pl.DataFrame]:
    """Read lines of an id, a label and the text, separated by tabs or else by spaces."""
    for first, lines in file.line_blocks(file.options.block_rows):
        rows = []
        for number, line in enumerate(lines, first):
            cells = line.split("\t" if line.count("\t") > 1 else None, 2)
            if len(cells) == 1:
                raise InputError(f"Line {number} of {file.name} needs an id, a label and a text.")
            if cells:
                rows.append([cell.strip() for cell in [*cells, ""][:3]])
        if rows:
            yield pl.DataFrame(rows, schema=["id", "label", "text"], orient="row")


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
    """Return the records of an object: itself, its one list of objects, or its columns' rows."""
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


def _tables(blocks: Iterable[Sequence[Any]], source: str) -> Iterator[pl.DataFrame]:
    keys: dict[str, None] = {}
    for records in filter(None, blocks):
        objects = [record if isinstance(record, dict) else {"text": record} for record in records]
        table = with_unique_names(list(_columns(objects, source)))
        keys |= dict.fromkeys(table.columns)
        check_names(keys, source, "keys")
        strings = (column for column in table if column.dtype == pl.String)
        if any((column.str.len_chars() > LONGEST_CELL).any() for column in strings):
            raise too_long(f"A text in {source}")
        yield table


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
