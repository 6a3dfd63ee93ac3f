"""Writing tables so that a spreadsheet shows their text as text."""

import csv
import os
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import polars.selectors as cs

from topicsieve.errors import InputError, warn
from topicsieve.storage.atomic import atomic_write

FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][+-]?\d+)?%?$"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL = 1_048_575, 16_384, 32_767


def check_format(path: str | os.PathLike[str]) -> str:
    """Return the format in which a table would be written to this path."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"Cannot tell how to write {path}; end its name in {', '.join(FORMATS)}.")
    return suffix


def written_columns(path: str | os.PathLike[str]) -> list[str]:
    """Return the columns of a file as `write_table` writes them, or none if it is anything else."""
    from fastexcel import FastExcelError, read_excel

    suffix = check_format(path)
    try:
        if suffix == ".xlsx":
            book = read_excel(Path(path))
            columns = book.load_sheet(0, n_rows=1, dtypes="string").available_columns()
            return [column.name for column in columns] if len(book.sheet_names) == 1 else []
        with Path(path).open("rb") as file:
            if suffix == ".parquet":
                return list(pl.read_parquet_schema(file))
            if suffix == ".jsonl":
                return pl.read_ndjson(file.readline()).columns
            lines = (line.decode("utf-8-sig") for line in file)
            return next(csv.reader(lines, delimiter=_SEPARATORS[suffix]), [])
    except (FastExcelError, pl.exceptions.PolarsError, csv.Error, ValueError):
        return []


def write_table(table: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table, whole or not at all, as CSV, TSV, xlsx, Parquet or JSON Lines.

    In CSV and TSV, a cell that a spreadsheet would run as a formula gets an apostrophe in front.
    The other formats keep every cell as it is.
    """
    suffix = check_format(path)
    with atomic_write(path) as draft:
        if suffix == ".parquet":
            table.write_parquet(draft)
        elif suffix == ".xlsx":
            _write_workbook({"documents": table}, draft)
        else:
            _write_text([table], draft, suffix, marked=not _is_ascii(table))


def write_batches(tables: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write tables as the rows of one file, as `write_table` would, in bounded memory."""
    suffix, tables = check_format(path), iter(tables)
    first, second = next(tables), next(tables, None)
    if second is None:
        return write_table(first, path)
    if suffix == ".xlsx":
        raise InputError("A workbook cannot be written in batches; write CSV or Parquet.")
    # They wait on disk until all columns are known: a key may first appear on a file's last line.
    with atomic_write(path) as draft, TemporaryDirectory(prefix=".", dir=draft.parent) as scratch:
        parts: list[Path] = []
        empty, marked = first.clear(), False
        for table in chain([first, second], tables):
            parts.append(Path(scratch) / f"{len(parts)}.parquet")
            table.write_parquet(parts[-1], compression="lz4", statistics=False)
            empty = pl.concat([empty, table.clear()], how="diagonal_relaxed")
            marked = marked or not _is_ascii(table)
        read = (pl.scan_parquet(part, glob=False) for part in parts)
        aligned = (pl.concat([empty.lazy(), part], how="diagonal_relaxed") for part in read)
        if suffix == ".parquet":
            pl.concat(aligned).sink_parquet(draft)
        else:
            _write_text((part.collect() for part in aligned), draft, suffix, marked=marked)
    return None


def write_tables(tables: Mapping[str, pl.DataFrame], folder: Path, workbook: str | None) -> None:
    """Write tables under their file names and, if a workbook is named, as its sheets too."""
    for name, table in tables.items():
        write_table(table, folder / name)
    if workbook is not None:
        _write_workbook(
            {Path(name).stem: table for name, table in tables.items()}, folder / workbook
        )


def _write_workbook(sheets: Mapping[str, pl.DataFrame], path: Path) -> None:
    """Write a sheet for each table. Text is stored as text, so 00123 and =1+1 stay as they are."""
    from xlsxwriter import Workbook

    for table in sheets.values():
        _check_fits_excel(table)
    options = {
        "constant_memory": True,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with path.open("wb") as file, Workbook(file, options) as workbook:
        bold = workbook.add_format({"bold": True})
        for name, table in sheets.items():
            sheet = workbook.add_worksheet(name)
            sheet.add_write_handler(str, type(sheet).write_string)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, table.height, table.width - 1)
            sheet.set_column(0, table.width - 1, 18)
            sheet.write_row(0, 0, table.columns, bold)
            for number, row in enumerate(_for_excel(table).iter_rows(), 1):
                sheet.write_row(number, 0, row)


def _write_text(tables: Iterable[pl.DataFrame], path: Path, suffix: str, *, marked: bool) -> None:
    """Write CSV, TSV or JSON Lines. ``marked`` puts a byte order mark before the first two."""
    options: dict[str, Any] = {"separator": _SEPARATORS.get(suffix), "include_header": False}
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            if suffix == ".jsonl":
                table.write_ndjson(file)
                continue
            if not number:
                header = pl.DataFrame({"name": table.columns}).select(_inert(pl.col("name")))
                header.transpose().write_csv(file, include_bom=marked, **options)
            _flat(table).with_columns(_inert(cs.string())).write_csv(file, **options)


def _is_ascii(table: pl.DataFrame) -> bool:
    """Tell whether a file can do without the byte order mark, over which some programs stumble.

    Without one, Excel reads the file in the local code page.
    """
    texts = [pl.Series(table.columns), *_flat(table).select(cs.string())]
    return all(text.str.len_bytes().sum() == text.str.len_chars().sum() for text in texts)


def _inert(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text).name.keep()


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """Turn what has no place in a cell, such as a list, into text.

    The columns are named by position, since Polars takes a name such as "*" for a pattern.
    """
    columns = []
    for number, original in enumerate(table):
        column = original.alias(str(number))
        if column.dtype.is_nested():
            wrapped = column.alias("v").to_frame().to_struct().struct.json_encode()
            cells = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None)
            column = cells.alias(column.name)
        elif column.dtype == pl.Binary:
            column = column.bin.encode("hex")
        elif column.dtype == pl.Duration:
            column = column.dt.to_string("iso")
        elif column.dtype in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        columns.append(column)
    return pl.DataFrame(columns)


def _for_excel(table: pl.DataFrame) -> pl.DataFrame:
    """Keep long whole numbers as text, since Excel keeps only 15 digits."""
    table = _flat(table)
    long = [c.name for c in table.select(cs.integer()) if (c.cast(pl.Float64).abs() >= 1e15).any()]
    cut = cs.string().str.head(_EXCEL_CELL)
    return table.with_columns(cs.by_name(long).cast(pl.String), cut)


def _check_fits_excel(table: pl.DataFrame) -> None:
    if table.height > _EXCEL_ROWS or table.width > _EXCEL_COLUMNS:
        raise InputError(
            f"A table of {table.height:,} rows and {table.width:,} columns does not fit in an "
            "Excel sheet; write CSV or Parquet."
        )
    texts = _flat(table).select(cs.string())
    cut = sum(int((text.str.len_chars() > _EXCEL_CELL).sum()) for text in texts)
    if cut:
        warn(f"The workbook cuts {cut:,} cells at {_EXCEL_CELL:,} characters, Excel's limit.")
