"""Numbers that a workbook shows with leading zeros, such as the id 123 in the format 00000.

The workbook parser gives a cell's value and never its format, so these cells are found apart from
it. That takes a second, slower pass, which a workbook without such a format is spared.
"""

import io
import re
import struct
from collections.abc import Iterator
from itertools import product
from xml.etree import ElementTree
from zipfile import ZipFile

Cells = Iterator[tuple[int, int, str]]

# Digit places with literal text around and between them, as in "ID-"0000 or 000\-00\-0000.
_PIECE = re.compile(r'"([^"]*)"|\\(.)|([-+()/: $])|([0#])|\[[^\]]*\]|[_*].|(.)')

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"

# Kinds of xlsb record. A number is a cell in four bytes, in eight, or a formula's result in eight.
_ROW, _SHORT_NUMBER, _NUMBER, _FORMULA = 0, 2, 5, 9
_FORMAT, _STYLE, _SHEET, _CELL_STYLES = 44, 47, 156, 617
_RECORD_START = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")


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


def padded_cells(workbook: bytes, sheet: str) -> Cells:
    """Yield the row and column, from 0, and the text of each padded number in a sheet."""
    if not workbook.startswith(b"PK"):
        return _in_xls(workbook, sheet)
    parts = ZipFile(io.BytesIO(workbook))
    names = parts.namelist()
    if "content.xml" in names:
        return _in_ods(parts, sheet)
    if "xl/styles.bin" in names:
        return _in_xlsb(parts, sheet)
    if "xl/styles.xml" in names:
        formats = ElementTree.fromstring(parts.read("xl/styles.xml")).iterfind(".//{*}numFmt")
        if any(padded(0, one.get("formatCode", "")) for one in formats):
            return _in_xlsx(workbook, sheet)
    return iter(())


def _in_xlsx(workbook: bytes, sheet: str) -> Cells:
    import openpyxl

    cells = openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=True)[sheet]
    cells.reset_dimensions()  # Some programs state a wrong size.
    for row in cells.iter_rows():
        for cell in row:
            if type(cell.value) in (int, float) and (
                text := padded(cell.value, cell.number_format)
            ):
                yield cell.row - 1, cell.column - 1, text


def _in_xls(workbook: bytes, sheet: str) -> Cells:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=workbook,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,  # PHPExcel gives one sector two owners, to no harm.
    )
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    if any(padded(0, code) for code in codes):
        for row, cells in enumerate(book.sheet_by_name(sheet).get_rows()):
            for column, cell in enumerate(cells):
                is_number = cell.ctype == xlrd.XL_CELL_NUMBER
                if is_number and (text := padded(cell.value, codes[cell.xf_index])):
                    yield row, column, text


def _in_ods(parts: ZipFile, sheet: str) -> Cells:
    """An ods cell holds its text as shown, beside its value. Equal neighbours are stored once."""
    row = column = 0
    own = False
    for event, node in ElementTree.iterparse(parts.open("content.xml"), ("start", "end")):
        if event == "start" and node.tag == _TABLE + "table":
            own, row = node.get(_TABLE + "name") == sheet, 0
        elif event == "end" and node.tag == _TABLE + "table-row":
            rows = range(row, row + int(node.get(_TABLE + "number-rows-repeated", 1)))
            row, column = rows.stop, 0
            for cell in node if own else ():
                width = int(cell.get(_TABLE + "number-columns-repeated", 1))
                text = cell.findtext("{*}p", "")
                digits, value = re.sub(r"\D", "", text), cell.get(_OFFICE + "value")
                if digits != value and digits.lstrip("0") == value and "E" not in text:
                    yield from product(rows, range(column, column + width), [text])
                column += width
            node.clear()


def _in_xlsb(parts: ZipFile, sheet: str) -> Cells:
    """No maintained library gives an xlsb cell's format, so this follows [MS-XLSB] itself."""
    formats: dict[bytes, str] = {}
    codes: list[str] = []
    for kind, body in _records(parts.read("xl/styles.bin")):
        if kind == _FORMAT:
            formats[body[:2]] = _string(body, 2)
        elif kind == _CELL_STYLES:  # The styles so far are those that cell styles derive from.
            codes.clear()
        elif kind == _STYLE:
            codes.append(formats.get(body[2:4], ""))
    if not any(padded(0, code) for code in codes):
        return
    row = 0
    for kind, body in _records(parts.read(_xlsb_part(parts, sheet))):
        if kind == _ROW:
            row = int.from_bytes(body[:4], "little")
        elif kind in (_SHORT_NUMBER, _NUMBER, _FORMULA):
            column, style = struct.unpack_from("<IH", body)
            if text := padded(_number(kind, body[8:]), codes[style]):
                yield row, column, text


def _xlsb_part(parts: ZipFile, sheet: str) -> str:
    links = ElementTree.fromstring(parts.read("xl/_rels/workbook.bin.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for kind, body in _records(parts.read("xl/workbook.bin")):
        if kind == _SHEET and _string(body, 12 + 2 * len(link := _string(body, 8))) == sheet:
            return "xl/" + targets[link].removeprefix("/xl/")
    raise KeyError(sheet)


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each record's kind and body. Its kind and length are written seven bits to a byte."""
    at = 0
    while start := _RECORD_START.match(part, at):
        kind, length = (sum((b & 0x7F) << 7 * n for n, b in enumerate(f)) for f in start.groups())
        at = start.end() + length
        yield kind, part[start.end() : at]


def _string(body: bytes, at: int) -> str:
    (length,) = struct.unpack_from("<I", body, at)
    return body[at + 4 : at + 4 + 2 * length].decode("utf-16-le", "replace")


def _number(kind: int, value: bytes) -> float:
    if kind != _SHORT_NUMBER:
        return struct.unpack_from("<d", value)[0]
    # Bit 0 means hundredths. Bit 1 means that the rest is an integer, and not the top of a double.
    (bits,) = struct.unpack_from("<i", value)
    number = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))[0]
    return number / 100 if bits & 1 else number
