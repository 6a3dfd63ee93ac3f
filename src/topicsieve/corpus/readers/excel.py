"""Workbooks: xlsx, xlsm, xlsb, xls and ods."""

import io
import logging
import zipfile
from collections.abc import Iterator
from typing import Any

import polars as pl

from topicsieve.corpus.columns import listed, match_column
from topicsieve.corpus.readers.files import InputFile, check_unpacked, too_long
from topicsieve.corpus.readers.grid import has_long_cell, tidy_blocks
from topicsieve.corpus.readers.header import find_header
from topicsieve.corpus.readers.padded import open_xls, padded_in_xls, with_padding_as_text
from topicsieve.corpus.readers.request import Request
from topicsieve.corpus.readers.trial import try_workbook
from topicsieve.errors import InputError

# The sheet with the most text is the obvious one if it has this many times that of the next.
_OBVIOUS_LEAD = 3

# fastexcel's parser logs that a chart sheet is "not valid", which Python would print by default.
logging.getLogger("calamine").addHandler(logging.NullHandler())


def read_workbook(file: InputFile, request: Request) -> tuple[str, Iterator[pl.DataFrame]]:
    """Return the name of the sheet that holds the documents, and its table in blocks."""
    import fastexcel

    with file.binary() as stream:
        data = stream.read()
    try:
        xls, size = None, len(data)
        if data.startswith(b"PK"):
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            check_unpacked(file.name, size, len(data))
            data = with_padding_as_text(data)
        else:
            xls = open_xls(data)
        asked = None if request.sheet is None else str(request.sheet)
        _try(data, size, asked, file.name)
        book = fastexcel.read_excel(data)
        names = book.sheet_names if asked is None else [_find(book.sheet_names, asked, file.name)]
        if asked is not None and names != [asked]:  # The trial knows a sheet only by its very name.
            _try(data, size, names[0], file.name)
        loaded = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names
        ]
        visible = [sheet for sheet in loaded if sheet.visible == "visible"]
        sheets = {sheet.name: _cells(sheet, xls) for sheet in visible or loaded}
    except (InputError, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:  # A panic of the Rust parser is no Exception, and has no name.
        raise _unopened(file.name) from error
    name = _choose(sheets, request, file.name)
    if has_long_cell(sheets[name]):
        raise too_long(f"A cell of {file.name}")
    rows = ((number, list(cells)) for number, cells in enumerate(sheets[name].iter_rows(), 1))
    header = find_header(rows, file.name, request)
    table = sheets[name][header.last_line :]
    table.columns = header.names
    return name, tidy_blocks([table], file.name, request)


def _try(data: bytes, size: int, sheet: str | None, source: str) -> None:
    if (failure := try_workbook(data, size, sheet)) is None:
        return
    what, way_out = source, "Save the table as CSV"
    if failure.sheet is not None:
        what = f'The sheet "{failure.sheet}" of {source}'
        way_out += ", or name another sheet with sheet (--sheet)"
    elif not failure.over_limits:
        raise _unopened(source)
    cause = "is damaged"
    if failure.over_limits:
        cause = (
            "takes far more memory or time than its size should: it is damaged, or has a stray "
            "value far from the table"
        )
    raise InputError(f"{what} {cause}. {way_out}.")


def _unopened(source: str) -> InputError:
    return InputError(
        f"{source} cannot be opened as a workbook: it is damaged, protected by a password, "
        "or another kind of archive. Save it again as xlsx or CSV, or unpack it."
    )


def _find(names: list[str], sheet: str, source: str) -> str:
    found = match_column(names, sheet)
    if found is None and sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        found = names[int(sheet) - 1]
    if found is None:
        raise InputError(f'{source} has no sheet "{sheet}"; it has {listed(names)}.')
    return found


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
    size = pl.all().str.len_chars().cast(pl.Int64).sum()
    sizes = {name: sum(map(sum, sheets[name].select(size).rows())) for name in names}
    rivals = [name for name in names if sizes[name] * _OBVIOUS_LEAD > max(sizes.values())]
    if not rivals:
        raise InputError(f"{source} is empty.")
    if len(rivals) > 1:
        raise InputError(
            f"In {source}, any of the sheets {listed(rivals)} could hold the documents. Name one "
            "with sheet (--sheet)."
        )
    return rivals[0]
