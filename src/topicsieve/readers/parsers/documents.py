"""The text of Word, OpenDocument, PDF and HTML files, and the table in an HTML file."""

import io
from html.parser import HTMLParser
from xml.etree import ElementTree
from zipfile import ZipFile

from topicsieve.errors import InputError

# Elements of a Word or OpenDocument file that end a line, stand for a space, or are not shown.
_LINE_ENDS, _SPACES = ("p", "h", "br", "cr", "line-break"), ("tab", "s")
_UNSHOWN = {"del", "moveFrom", "instrText", "pPr", "Fallback", "tracked-changes", "annotation"}
_UNSHOWN |= {"posOffset", "align", "pctWidth", "pctHeight"}  # A drawing's place and size.

_HTML_BLOCKS = {"p", "div", "br", "hr", "li", "tr", "td", "th", "blockquote", "pre", "title"}
_HTML_BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6", "dt", "dd", "section", "article"}
# HTML's own limit on the columns that a cell spans.
_WIDEST_SPAN = 1000
# A page is a table of data if this share of its text is in one table, of at least these rows.
_TABLE_SHARE, _TABLE_ROWS = 0.8, 3


def office_text(content: bytes) -> str:
    """Return the body of a docx or odt file with its tables, and with tracked changes accepted."""
    parts = ZipFile(io.BytesIO(content))
    main = next(n for n in parts.namelist() if n.startswith(("word/document", "content.xml")))
    pieces: list[str] = []

    def collect(node: ElementTree.Element) -> None:
        tag = node.tag.rpartition("}")[2]
        if tag not in _UNSHOWN:
            pieces.append(node.text or "")
            for child in node:
                collect(child)
            pieces.append("\n" if tag in _LINE_ENDS else " " if tag in _SPACES else "")
        pieces.append(node.tail or "")

    collect(ElementTree.fromstring(parts.read(main)))
    return "".join(pieces).strip()


def pdf_text(content: bytes, name: str) -> str:
    """Return the text of a PDF file's pages."""
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(content) as pages:
            text = "\n".join(page.get_textpage().get_text_bounded() for page in pages)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InputError(f"{name} is protected by a password. Save it without.") from None
        raise
    if not text.strip():
        raise InputError(f"{name} has pictures but no text. Run text recognition (OCR) on it.")
    # PDFium marks where it has joined a word that was hyphenated at the end of a line.
    return text.replace("\x02", "").replace("\ufffe", "").replace("\r\n", "\n").strip()


def html_text(html: str) -> str:
    """Return the text that a page shows. A line of a mail's quotation starts with ">"."""
    return _Page(html).text()


def html_table(html: str, required: bool) -> list[list[str]]:
    """Return the rows of a page's largest table. Unless ``required``, it must fill the page."""
    page = _Page(html)
    tables = [[[_tidy("".join(cell)) for cell in row] for row in rows] for rows in page.tables]
    sizes = [sum(len(cell) + 1 for row in rows for cell in row if cell) for rows in tables]
    if not any(sizes):
        return []
    rows = tables[sizes.index(max(sizes))]
    fills_page = max(sizes) >= _TABLE_SHARE * len(page.text()) and len(rows) >= _TABLE_ROWS
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows] if required or fills_page else []


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


class _Page(HTMLParser):
    """Collects the pieces of a page's text, and those of each cell of each table."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.tables: list[list[list[list[str]]]] = []
        self._pieces: list[str] = []
        # The open tables, each with the last row that a cell from above covers, by column.
        self._open: list[tuple[list[list[list[str]]], dict[int, int]]] = []
        self._cell: list[str] = []
        self._depth = dict.fromkeys(("script", "style", "xml", "pre", "cite"), 0)
        self.feed(html)
        self.close()

    def text(self) -> str:
        return _tidy("".join(self._pieces))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._break_at(tag)
        values = {name: value or "" for name, value in attrs}
        is_quotation = values.get("type") == "cite" or "gmail_quote" in values.get("class", "")
        if tag == "blockquote" and (is_quotation or self._depth["cite"]):
            self._depth["cite"] += 1
        elif tag in self._depth and tag != "cite":
            self._depth[tag] += 1
        elif tag == "table":
            self.tables.append([])
            self._open.append((self.tables[-1], {}))
        elif tag == "tr" and self._open:
            self._open[-1][0].append([])
        elif tag in ("td", "th") and self._open and self._open[-1][0]:
            self._start_cell(*(_span(values.get(name, "")) for name in ("rowspan", "colspan")))

    def handle_endtag(self, tag: str) -> None:
        self._break_at(tag)
        counted = {"blockquote": "cite", "cite": ""}.get(tag, tag)
        if self._depth.get(counted):
            self._depth[counted] -= 1
        elif tag in ("td", "th", "tr", "table"):
            self._cell = []
            if tag == "table" and self._open:
                self._open.pop()

    def handle_data(self, data: str) -> None:
        if not (self._depth["script"] or self._depth["style"] or self._depth["xml"]):
            data = data if self._depth["pre"] else data.replace("\n", " ")
            if self._depth["cite"]:
                data = "> " + data.replace("\n", "\n> ")
            self._pieces.append(data)
            self._cell.append(data)

    def _break_at(self, tag: str) -> None:
        if tag in _HTML_BLOCKS:
            self._pieces.append("\n")
            self._cell.append("\n")

    def _start_cell(self, height: int, width: int) -> None:
        """Add a cell to the last row. As in a worksheet, the rest of a merged cell is blank."""
        rows, covered = self._open[-1]
        row, self._cell = rows[-1], []
        while covered.get(len(row), 0) >= len(rows):
            row.append([])
        covered |= dict.fromkeys(range(len(row), len(row) + width), len(rows) + height - 1)
        row += [self._cell, *([] for _ in range(width - 1))]


def _span(value: str) -> int:
    return min(max(int(value[:9]), 1), _WIDEST_SPAN) if value.isdecimal() else 1
