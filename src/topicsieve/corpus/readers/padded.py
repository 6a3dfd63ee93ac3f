"""Numbers that a workbook shows with leading zeros, such as the id 123 in the format 00000.

fastexcel gives a cell's value and never its format, so these cells are found apart from it.
"""

import html
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from topicsieve.corpus.readers.xlsb import style_formats, with_numbers_as_text

# Digit places with literal text around and between them, as in "ID-"0000 or 000\-00\-0000.
_PIECE = re.compile(r'"([^"]*)"|\\(.)|([-+()/: $])|([0#])|\[[^\]]*\]|[_*].|(.)')

_NUMBER_FORMAT = re.compile(r"<(?:\w+:)?numFmt\s[^>]*")
_CELL_STYLES = re.compile(r"<(?:\w+:)?cellXfs.*?cellXfs>", re.DOTALL)
_STYLE = re.compile(r"<(?:\w+:)?xf\b[^>]*")
_XLSX_NUMBER = re.compile(
    rb"(<(?:\w+:)?c\b[^>/]*)>((?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*<[^>]*>))?<(?:\w+:)?v>)"
    rb"(\d{1,20})(?:\.0+)?<"
)
_XLSB_SHEET = re.compile(r"xl/worksheets/sheet[^/]*\.bin")
_ODS_NUMBER = re.compile(
    rb'office:value-type="float" office:value="(\d+)"([^>]*><text:p>([^<]*)</text:p>)'
)


def padded(number: float, code: str) -> str | None:
    """Return a number as a format shows it, or None unless it is whole and padded with zeros.

    >>> padded(123, "00000"), padded(123, '"T-"0000'), padded(123, "0.00")
    ('00123', 'T-0123', None)
    """
    pieces = _PIECE.findall(code.split(";")[0])
    places = [piece[3] for piece in pieces if piece[3]]
    if number < 0 or number % 1 or places.count("0") < 2 or any(piece[4] for piece in pieces):
        return None
    digits, shown, left = list(str(int(number))), [], len(places)
    for *literal, place, _ in reversed(pieces):
        left -= bool(place)
        if not place:
            shown.append("".join(literal))
        elif digits:  # The first place takes all the digits that remain.
            shown.append(digits.pop() if left else "".join(digits))
        elif place == "0":
            shown.append("0")
    return "".join(reversed(shown))


def with_padding_as_text(data: bytes) -> bytes:
    """Return an xlsx, xlsb or ods file in which the padded numbers are text."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        names = book.namelist()
        changes: dict[str, Callable[[bytes], bytes]] = {}
        if "content.xml" in names:
            changes["content.xml"] = partial(_ODS_NUMBER.sub, _ods_cell)
        elif "xl/styles.xml" in names and (codes := _padding_styles(book.read("xl/styles.xml"))):
            change = partial(_XLSX_NUMBER.sub, partial(_xlsx_cell, codes))
            changes = {name: change for name in names if name.startswith("xl/worksheets/")}
        elif "xl/styles.bin" in names and (
            change_binary := _xlsb_change(book.read("xl/styles.bin"))
        ):
            changes = dict.fromkeys(filter(_XLSB_SHEET.fullmatch, names), change_binary)
        if not changes:
            return data
        with zipfile.ZipFile(changed := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(names):
                copy.writestr(name, changes.get(name, bytes)(book.read(name)))
    return changed.getvalue()


def open_xls(data: bytes) -> Any:
    """Return an xls workbook as xlrd opens it, with its formats and no sheet read yet."""
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "logfile": io.StringIO()}
    return xlrd.open_workbook(file_contents=data, ragged_rows=True, **options)


def padded_in_xls(book: Any, sheet_name: str) -> dict[int, dict[int, str]]:
    """Return the padded numbers of an xls sheet, by column and then by row."""
    import xlrd

    found: dict[int, dict[int, str]] = defaultdict(dict)
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    pads = any(padded(0, code) for code in codes)
    is_table = sheet_name in book.sheet_names()  # xlrd leaves out the sheets of charts and macros.
    rows = book.sheet_by_name(sheet_name).get_rows() if pads and is_table else []
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            number = cell.ctype == xlrd.XL_CELL_NUMBER
            if number and (shown := padded(cell.value, codes[cell.xf_index])):
                found[column][row] = shown
    return found


def _padding_styles(styles: bytes) -> dict[str, str]:
    """Return the format of each cell style that pads, by the style's number."""
    text = styles.decode(errors="replace")
    codes = {
        _attribute(tag, "numFmtId"): _attribute(tag, "formatCode")
        for tag in _NUMBER_FORMAT.findall(text)
    }
    tags = _STYLE.findall("".join(_CELL_STYLES.findall(text)))
    used = (codes.get(_attribute(tag, "numFmtId"), "") for tag in tags)
    return {str(number): code for number, code in enumerate(used) if padded(0, code)}


def _attribute(tag: str, name: str) -> str:
    found = re.search(rf'\s{name}="([^"]*)"', tag)
    return html.unescape(found[1]) if found else ""


def _xlsx_cell(codes: dict[str, str], cell: re.Match[bytes]) -> bytes:
    tag = cell[1].decode(errors="replace")
    code = codes.get(_attribute(tag, "s"))
    if code is None or _attribute(tag, "t") not in ("", "n"):
        return cell[0]
    shown = html.escape(str(padded(int(cell[3]), code))).encode()
    return cell[1].replace(b' t="n"', b"") + b' t="str">' + cell[2] + shown + b"<"


def _xlsb_change(styles: bytes) -> Callable[[bytes], bytes] | None:
    """Return what turns a sheet's padded numbers into text, or None if no style pads."""
    codes = {n: code for n, code in enumerate(style_formats(styles)) if padded(0, code)}

    def shown(number: float, style: int) -> str | None:
        return padded(number, codes[style]) if style in codes else None

    return partial(with_numbers_as_text, shown=shown) if codes else None


def _ods_cell(cell: re.Match[bytes]) -> bytes:
    """An ods cell holds its text as shown, beside its value."""
    digits = re.sub(rb"\D", b"", cell[3])
    pads = digits != cell[1] and digits.lstrip(b"0") == cell[1] and b"E" not in cell[3]
    return b'office:value-type="string"' + cell[2] if pads else cell[0]
