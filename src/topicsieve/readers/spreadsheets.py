"""Workbooks, and the HTML tables that some programs pass off as workbooks."""

from collections.abc import Iterator

import polars as pl

from topicsieve.errors import InputError
from topicsieve.readers.columns import listed, match_column
from topicsieve.readers.files import LONGEST_CELL, InputFile, suffixes, too_long
from topicsieve.readers.grid import read_grid
from topicsieve.readers.parsers import documents, workbooks
from topicsieve.readers.sandbox import OverLimits, ParserFailed
from topicsieve.readers.single_documents import html_document, read_one

Rows = list[list[str]]

# The sheet with the most text is the obvious one if it has this many times that of the next.
_OBVIOUS_LEAD = 3
# The rows of a sheet in which the name of the text column is sought.
_HEADER_ROWS = 30


def read_workbook(file: InputFile) -> Iterator[pl.DataFrame]:
    """Read the sheet that holds the documents, and record its name as ``file.sheet``."""
    content, size, sheets = _open(file)
    with_cells = [name for name, (has_cells, _) in sheets.items() if has_cells]
    names = [name for name in with_cells if sheets[name][1]] or with_cells
    if file.options.sheet is not None:
        names = [_find_sheet(list(sheets), str(file.options.sheet), file.name)]
    loaded = {name: _load(file, content, size, name) for name in names if name in with_cells}
    file.sheet = _choose_sheet(loaded, file)
    return _read_rows(loaded[file.sheet], file)


def workbook_cells(file: InputFile) -> dict[str, Rows]:
    """Return the cells of each visible sheet as they stand."""
    content, size, sheets = _open(file)
    return {name: _load(file, content, size, name) for name, flags in sheets.items() if all(flags)}


def read_html(file: InputFile) -> Iterator[pl.DataFrame]:
    """Read a page's table or, if it is a page of prose, its text as one document."""
    is_page = not {".html", ".htm", ".xhtml"}.isdisjoint(suffixes(file.path))
    must_be_table = not is_page or file.options.header_row is not None
    if rows := file.parse(documents.html_table, file.whole_text(), must_be_table):
        return _read_rows(rows, file)
    if {".xls", ".xlsx", ".csv"}.intersection(suffixes(file.path)):
        raise InputError(f"{file.name} is an HTML page without a table. Export the table again.")
    return read_one(file, html_document)


def _open(file: InputFile) -> tuple[bytes, int, dict[str, tuple[bool, bool]]]:
    """Return a workbook's bytes, its unpacked size, and what `workbooks.list_sheets` gives."""
    content = file.whole_bytes()
    try:
        size = file.unpacked_size(content)
        return content, size, file.sandbox.run(workbooks.list_sheets, content, size=size)
    except ParserFailed as error:
        raise InputError(
            f"{file.name} cannot be opened as a workbook: it is damaged, protected by a password, "
            "or another kind of archive. Save it again as xlsx or CSV, or unpack it."
        ) from error


def _read_rows(rows: Rows, file: InputFile) -> Iterator[pl.DataFrame]:
    if any(len(cell) > LONGEST_CELL for row in rows for cell in row):
        raise too_long(f"A cell of {file.name}")
    return read_grid(enumerate(rows, 1), file)


def _load(file: InputFile, content: bytes, size: int, sheet: str) -> Rows:
    try:
        return file.sandbox.run(workbooks.sheet_rows, content, sheet, size=size)
    except ParserFailed as error:
        cause = "is damaged"
        if isinstance(error, OverLimits) or "Cell limit" in str(error):  # The parser has its own.
            cause = (
                "takes far more memory or time than its size should: it is damaged, or has a "
                "stray value far from the table"
            )
        raise InputError(
            f'The sheet "{sheet}" of {file.name} {cause}. Save the table as CSV, or name another '
            "sheet with sheet (--sheet)."
        ) from error


def _find_sheet(names: list[str], sheet: str, source: str) -> str:
    found = match_column(names, sheet)
    if found is None and sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        found = names[int(sheet) - 1]
    if found is None:
        raise InputError(f'{source} has no sheet "{sheet}"; it has {listed(names)}.')
    return found


def _choose_sheet(sheets: dict[str, Rows], file: InputFile) -> str:
    """Return the sheet that has the text column or, failing that, by far the most text."""
    names = list(sheets)
    if wanted := file.options.first_text_column:
        names = [
            name
            for name in names
            if any(match_column(row, wanted) for row in sheets[name][:_HEADER_ROWS])
        ] or names
    sizes = {name: sum(len(cell) for row in sheets[name] for cell in row) for name in names}
    rivals = [name for name in names if sizes[name] * _OBVIOUS_LEAD > max(sizes.values())]
    if not rivals:
        raise InputError(f"{file.name} is empty.")
    if len(rivals) > 1:
        raise InputError(
            f"In {file.name}, any of the sheets {listed(rivals)} could hold the documents. Name "
            "one with sheet (--sheet)."
        )
    return rivals[0]
