"""The cells of xlsx, xlsm, xlsb, xls and ods workbooks, as strings."""

import io
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from topicsieve.readers.parsers.number_formats import padded_cells

# Further decimals are mostly the error of binary fractions, which no spreadsheet shows.
_DECIMALS = 9


def list_sheets(workbook: bytes) -> dict[str, tuple[bool, bool]]:
    """Return each sheet's name, with whether it holds cells (a chart does not) and is visible."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    return {
        sheet.name: (
            sheet.typ == SheetTypeEnum.WorkSheet,
            sheet.visible == SheetVisibleEnum.Visible,
        )
        for sheet in _open(workbook).sheets_metadata
    }


def sheet_rows(workbook: bytes, name: str) -> list[list[str]]:
    """Return a sheet's rows from the first on, less the empty columns to the left of its cells."""
    sheet = _open(workbook).get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start is None:
        return []
    top, left = sheet.start
    rows = [list(map(_as_text, row)) for row in sheet.to_python()]
    for row, column, shown in padded_cells(workbook, name):
        rows[row - top][column - left] = shown
    return [[]] * top + rows


@lru_cache(maxsize=1)
def _open(workbook: bytes) -> Any:
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(io.BytesIO(workbook))


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return f"{value:.{_DECIMALS}f}".rstrip("0").removesuffix(".")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
