"""Writing tables so that a spreadsheet shows their text as text."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from topicsieve.errors import InputError, warn
from topicsieve.storage.atomic import guarded_write, scratch_folder

FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][+-]?\d+)?%?$"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL = 1_048_575, 16_384, 32_767
_SHEET = "documents"
_COLUMN_WIDTH = 18  # In characters.
_WORKBOOK_OPTIONS = {
    "constant_memory": True,
    "use_zip64": True,
    "nan_inf_to_errors": True,
    "remove_timezone": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
}


def check_format(path: str | os.PathLike[str]) -> str:
    """Return the format in which a table would be written to this path."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"Cannot tell how to write {path}; end its name in {', '.join(FORMATS)}.")
    return suffix


def written_columns(path: str | os.PathLike[str]) -> list[str]:
    """Return the columns of a file that `write_table` wrote, or none if it is anything else.

    It may since have been saved by a spreadsheet, with another separator, encoding or sheet.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    suffix = check_format(path)
    try:
        if suffix == ".xlsx":
            with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                first_rows = book.get_sheet_by_name(_SHEET, load_merged_cells=False).to_python(
                    nrows=1
                )
            return [str(cell) for row in first_rows for cell in row]
        with Path(path).open("rb") as file:
            if suffix == ".parquet":
                return list(pl.read_parquet_schema(file))
            if suffix == ".jsonl":
                return pl.read_ndjson(file.readline()).columns
            with TextIOWrapper(file, "utf-8-sig", "replace", newline="") as lines:
                return _header(lines)
    except (CalamineError, pl.exceptions.PolarsError, csv.Error, ValueError):
        return []


def _header(lines: Iterable[str]) -> list[str]:
    """Return the names in the first row, whether commas, semicolons or tabs separate them."""
    return next(csv.reader(re.sub("[;\t]", ",", line) for line in lines), [])


def write_table(table: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table, whole or not at all, as CSV, TSV, xlsx, Parquet or JSON Lines.

    In CSV and TSV, a cell that a spreadsheet would run as a formula gets an apostrophe in front.
    The other formats keep every cell as it is. An earlier file that has been edited is kept under
    another name.
    """
    suffix = check_format(path)
    with guarded_write(path) as draft:
        if suffix == ".parquet":
            with draft.open("wb") as file:  # Polars takes no path that is not UTF-8.
                table.write_parquet(file)
        elif suffix == ".xlsx":
            _write_workbook({_SHEET: table}, draft)
        else:
            _write_text([table], draft, suffix, needs_bom=not _is_ascii(table))


def write_batches(tables: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write tables as the rows of one file, as `write_table` would, in bounded memory."""
    suffix, tables = check_format(path), iter(tables)
    first, second = next(tables), next(tables, None)
    if second is None:
        return write_table(first, path)
    if suffix == ".xlsx":
        raise InputError("A workbook cannot be written in batches; write CSV or Parquet.")
    # The batches wait on disk until all columns are known, since a JSON key may first appear on
    # the input's last line.
    with guarded_write(path) as draft, scratch_folder(draft.parent, reported_as=path) as scratch:
        parts: list[Path] = []
        empty, needs_bom = first.clear(), False
        for table in chain([first, second], tables):
            parts.append(scratch / f"{len(parts)}.parquet")
            with parts[-1].open("wb") as file:
                table.write_parquet(file, compression="lz4", statistics=False)
            empty = pl.concat([empty, table.clear()], how="diagonal_relaxed")
            needs_bom = needs_bom or not _is_ascii(table)
        if suffix == ".parquet":
            scans = (pl.scan_parquet(part, glob=False) for part in parts)
            pl.concat([empty.lazy(), *scans], how="diagonal_relaxed").sink_parquet(draft)
        else:
            read = (pl.read_parquet(part.read_bytes()) for part in parts)
            aligned = (pl.concat([empty, part], how="diagonal_relaxed") for part in read)
            _write_text(aligned, draft, suffix, needs_bom=needs_bom)
    return None


def write_tables(tables: Mapping[str, pl.DataFrame], folder: Path, workbook: str | None) -> None:
    """Write tables as CSV into a new folder and, if a workbook is named, as its sheets too."""
    for name, table in tables.items():
        _write_text([table], folder / name, ".csv", needs_bom=not _is_ascii(table))
    if workbook is not None:
        _write_workbook(
            {Path(name).stem: table for name, table in tables.items()}, folder / workbook
        )


def _write_workbook(sheets: Mapping[str, pl.DataFrame], path: Path) -> None:
    """Write a sheet for each table. Text is stored as text, so 00123 and =1+1 stay as they are."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for table in sheets.values():
        _check_fits_excel(table)
    # Zipped in memory: a zip file that a full disk leaves open prints a traceback at exit.
    zipped = BytesIO()
    with scratch_folder(path.parent, reported_as=path) as scratch:
        workbook = Workbook(zipped, _WORKBOOK_OPTIONS | {"tmpdir": scratch})
        try:
            n_cut = sum(_add_sheet(workbook, name, table) for name, table in sheets.items())
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.
        finally:
            for sheet in workbook.worksheets():  # After an error, their row files are still open.
                with suppress(OSError):
                    sheet.row_data_fh.close()
        path.write_bytes(zipped.getbuffer())
    if n_cut:
        warn(f"The workbook cuts {n_cut:,} cells at {_EXCEL_CELL:,} characters, Excel's limit.")


def _add_sheet(workbook: Any, name: str, table: pl.DataFrame) -> int:
    """Add a table to a workbook, and return the number of texts that were too long for a cell."""
    n_cut = 0

    def write_text(sheet: Any, *cell: Any) -> int:
        # XlsxWriter cuts a long text as Excel counts it, in UTF-16 units. It then returns an error
        # code, on which write_row would drop the rest of the row.
        nonlocal n_cut
        n_cut += sheet.write_string(*cell) != 0
        return 0

    sheet = workbook.add_worksheet(name)
    sheet.add_write_handler(str, write_text)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, table.height, table.width - 1)
    sheet.set_column(0, table.width - 1, _COLUMN_WIDTH)
    sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
    for number, row in enumerate(_for_excel(table).iter_rows(), 1):
        sheet.write_row(number, 0, row)
    return n_cut


def _write_text(
    tables: Iterable[pl.DataFrame], path: Path, suffix: str, *, needs_bom: bool
) -> None:
    """Write CSV, TSV or JSON Lines. Only the first two take a byte order mark."""
    options: dict[str, Any] = {"separator": _SEPARATORS.get(suffix), "include_header": False}
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            if suffix == ".jsonl":
                table.write_ndjson(file)
                continue
            if not number:
                header = pl.DataFrame({"name": table.columns}).select(
                    _escape_formulas(pl.col("name"))
                )
                header.transpose().write_csv(file, include_bom=needs_bom, **options)
            _flatten(table).with_columns(_escape_formulas(cs.string())).write_csv(file, **options)


def _is_ascii(table: pl.DataFrame) -> bool:
    """Tell whether a file can do without the byte order mark, over which some programs stumble.

    Without one, Excel reads the file in the local code page.
    """
    texts = [pl.Series(table.columns), *_flatten(table).select(cs.string())]
    return all(text.str.len_bytes().sum() == text.str.len_chars().sum() for text in texts)


def _escape_formulas(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text).name.keep()


def _flatten(table: pl.DataFrame) -> pl.DataFrame:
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
    table = _flatten(table)
    long = [c.name for c in table.select(cs.integer()) if (c.cast(pl.Float64).abs() >= 1e15).any()]
    return table.with_columns(cs.by_name(long).cast(pl.String))


def _check_fits_excel(table: pl.DataFrame) -> None:
    if table.height > _EXCEL_ROWS or table.width > _EXCEL_COLUMNS:
        raise InputError(
            f"A table of {table.height:,} rows and {table.width:,} columns does not fit in an "
            "Excel sheet; write CSV or Parquet."
        )
