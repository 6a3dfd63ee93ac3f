"""Workbooks of each kind, from rows of cells that are (value, format, text as shown)."""

import io
import struct
import zipfile

import openpyxl
import xlwt


def xlsx_with_formats(rows):
    book = openpyxl.Workbook()
    for row, cells in enumerate(rows, 2):
        for column, (value, code, _) in enumerate(cells, 2):
            book.active.cell(row, column, value).number_format = code
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def xls_with_formats(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate(rows, 1):
        for column, (value, code, _) in enumerate(cells, 1):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def ods_with_formats(rows):
    """An ods cell holds what it shows, so the formats themselves are left out."""

    def cell(value, _, shown):
        kind = 'string"' if isinstance(value, str) else f'float" office:value="{value}"'
        text = f"<text:p>{shown}</text:p>"
        return f'<table:table-cell office:value-type="{kind}>{text}</table:table-cell>'

    lines = ("".join(cell(*parts) for parts in cells) for cells in rows)
    table = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="data">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return stream.getvalue()


def xlsb_with_formats(rows, chart=False):
    """Numbers take turns at the three kinds of record that hold one, where they fit."""

    def record(kind, body=b""):
        def packed(n):
            return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + packed(n >> 7)

        return packed(kind) + packed(len(body)) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cell(row, column, value, code, _):
        place = struct.pack("<II", column, codes.index(code))
        if isinstance(value, str):
            return record(6, place + text(value))
        if row % 3 == 0 or value > 2**22:
            return record(5, place + struct.pack("<d", value))
        if row % 3 == 1:
            return record(2, place + struct.pack("<i", round(100 * value) << 2 | 3))
        return record(9, place + struct.pack("<d10x", value))

    codes = list(dict.fromkeys(code for cells in rows for _, code, _ in cells))
    count = struct.pack("<I", len(codes))
    styles = [record(615, count)]
    styles += [record(44, struct.pack("<H", n) + text(code)) for n, code in enumerate(codes, 164)]
    styles += [record(616), record(626, b"\1\0\0\0"), record(47, bytes(16)), record(617, count)]
    styles += [record(47, struct.pack("<2xH12x", n)) for n, _ in enumerate(codes, 164)]
    sheet = [record(129), record(148, struct.pack("<4I", 0, len(rows), 0, 9)), record(145)]
    for row, cells in enumerate(rows):
        sheet.append(record(0, struct.pack("<I13x", row)))
        sheet += [cell(row, column, *parts) for column, parts in enumerate(cells)]
    entry = record(156, struct.pack("<II", 0, 1) + text("rId1") + text("data"))
    link = '<Relationship Id="{}" Type="{}{}" Target="{}"/>'.format
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    main = link("rId1", kinds, "officeDocument", "xl/workbook.bin")
    sheets = link("rId1", kinds, "worksheet", "worksheets/sheet1.bin")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as book:
        if chart:
            entry = record(156, struct.pack("<II", 0, 2) + text("rId2") + text("chart")) + entry
            sheets += link("rId2", kinds, "chartsheet", "chartsheets/sheet1.bin")
            book.writestr("xl/chartsheets/sheet1.bin", record(129) + record(130))
        book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
        book.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{sheets}</Relationships>")
        book.writestr("xl/workbook.bin", record(131) + entry + record(144) + record(132))
        book.writestr("xl/styles.bin", b"".join([*styles, record(618)]))
        book.writestr("xl/worksheets/sheet1.bin", b"".join([*sheet, record(146), record(130)]))
    return stream.getvalue()


WORKBOOKS = {
    "xlsx": xlsx_with_formats,
    "xlsb": xlsb_with_formats,
    "xls": xls_with_formats,
    "ods": ods_with_formats,
}
