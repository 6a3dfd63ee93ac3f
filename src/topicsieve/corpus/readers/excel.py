"""Workbooks: xlsx, xlsm, xlsb, xls and ods."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import polars as pl

from topicsieve.corpus.columns import listed, match_column
from topicsieve.corpus.readers.files import LONGEST_CELL, InputFile, check_unpacked, too_long
from topicsieve.corpus.readers.grid import tidy_blocks
from topicsieve.corpus.readers.header import find_header
from topicsieve.corpus.readers.padded import open_xls, padded_in_xls, with_padding_as_text
from topicsieve.corpus.readers.request import Request
from topicsieve.errors import InputError

# A sheet is held as a full rectangle, so one stray value far from the table could fill memory.
_MOST_CELLS = 100_000_000
# The sheet with the most text is the obvious one if it has this many times that of the next.
_OBVIOUS_LEAD = 3

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_FAR_CELL = re.compile(rb'<c r="[A-Z](?:[A-Z]{2}|[A-Z]?\d{7})')

# Kinds of record in an xls file: a sheet's extent, and the cells that hold a value.
_XLS_EXTENT, _XLS_CELLS = 0x200, {0x06, 0xBD, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E}
_XLS_COLUMNS = 256


def read_workbook(file: InputFile, request: Request) -> tuple[str, Iterator[pl.DataFrame]]:
    """Return the name of the sheet that holds the documents, and its table in blocks."""
    import fastexcel

    with file.binary() as stream:
        data = stream.read()
    try:
        # xlrd refuses sectors that run in a circle, which fastexcel follows until memory is full.
        xls = None if data.startswith(b"PK") else open_xls(data)
        if xls is None:
            _check_size(data, file.name)
            data = with_padding_as_text(data)
        else:
            _check_records(xls.mem[xls.base : xls.base + xls.stream_len])
        book = fastexcel.read_excel(data)
        loaded = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in _wanted(book, request.sheet, file.name)
        ]
        visible = [sheet for sheet in loaded if sheet.visible == "visible"]
        sheets = {sheet.name: _cells(sheet, xls) for sheet in visible or loaded}
    except (InputError, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:  # A panic of the Rust parser is no Exception, and has no name.
        raise InputError(
            f"{file.name} cannot be opened as a workbook: it is damaged, protected by a password, "
            "or another kind of archive. Save it again as xlsx or CSV, or unpack it."
        ) from error
    name = _choose(sheets, request, file.name)
    if any((column.str.len_chars() > LONGEST_CELL).any() for column in sheets[name]):
        raise too_long(f"A cell of {file.name}")
    rows = ((number, list(cells)) for number, cells in enumerate(sheets[name].iter_rows(), 1))
    header = find_header(rows, file.name, request)
    table = sheets[name][header.last_line :]
    table.columns = header.names
    return name, tidy_blocks([table], file.name, request)


def _wanted(book: Any, sheet: str | int | None, source: str) -> list[str]:
    names: list[str] = book.sheet_names
    if sheet is None:
        return names
    found = match_column(names, str(sheet))
    if found is None and str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        found = names[int(sheet) - 1]
    if found is None:
        raise InputError(f'{source} has no sheet "{sheet}"; it has {listed(names)}.')
    return [found]


def _cells(sheet: Any, xls: Any) -> pl.DataFrame:
    if not sheet.width:
        return pl.DataFrame()
    table = pl.DataFrame(sheet)
    if xls is not None:
        left = sheet.selected_columns[0].absolute_index
        for column, shown in padded_in_xls(xls, sheet.name).items():
            cells = table.to_series(column - left).scatter(list(shown), list(shown.values()))
            table.replace_column(column - left, cells)
    date = pl.all().str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    return table.select(date.fill_null(""))


def _choose(sheets: dict[str, pl.DataFrame], request: Request, source: str) -> str:
    """Return the sheet that has the text column or, failing that, by far the most text."""
    names = list(sheets)
    if request.text_column:
        wanted = request.text_column.split("+")[0]
        names = [
            name
            for name in names
            if any(match_column(row, wanted) for row in sheets[name].head(30).iter_rows())
        ] or names
    sizes = {name: sum(column.str.len_chars().sum() for column in sheets[name]) for name in names}
    rivals = [name for name in names if sizes[name] * _OBVIOUS_LEAD > max(sizes.values())]
    if not rivals:
        raise InputError(f"{source} is empty.")
    if len(rivals) > 1:
        raise InputError(
            f"In {source}, any of the sheets {listed(rivals)} could hold the documents. Name one "
            "with sheet (--sheet)."
        )
    return rivals[0]


def _check_size(data: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(source, sum(member.file_size for member in archive.infolist()), len(data))
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                with archive.open(member) as sheet:
                    if _too_wide(sheet):
                        raise InputError(
                            f"A sheet of {source} spans over {_MOST_CELLS:,} cells, which is the "
                            "limit. Clear any stray value far from the table, or save it as CSV."
                        )


def _too_wide(sheet: IO[bytes]) -> bool:
    text = sheet.read()
    stated = _DIMENSION.findall(text, 0, 4096)
    # Some programs state A1 whatever the sheet holds.
    if stated and _area(stated) <= _MOST_CELLS and not _FAR_CELL.search(text):
        return False
    # Formatting alone stretches the stated dimension, so only the filled cells can tell.
    return _area(_FILLED_CELL.findall(text)) > _MOST_CELLS


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in cells), key=lambda name: (len(name), name), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)


def _check_records(stream: bytes) -> None:
    """Refuse an xls file for which fastexcel would ask so much memory that the process aborts."""
    at = 0
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        if kind == _XLS_EXTENT and length in (10, 14):
            layout = "<IIHH" if length == 14 else "<HHHH"
            top, bottom, _, right = struct.unpack_from(layout, stream, at + 4)
            if bottom and (bottom - top) % 2**32 * right > _MOST_CELLS:
                raise ValueError("A sheet's extent is impossible.")
        elif kind in _XLS_CELLS and struct.unpack_from("<H", stream, at + 6)[0] >= _XLS_COLUMNS:
            raise ValueError("A cell lies beyond the last column.")
        at += 4 + length
