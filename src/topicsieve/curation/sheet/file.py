"""Writing the codebook as a workbook or as CSV, and reading it as a spreadsheet has saved it."""

from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from topicsieve.curation.sheet.rows import ACTIONS, COLUMNS, HELP, HELP_KEY, Row, clean
from topicsieve.errors import InputError
from topicsieve.readers.reading import read_cells
from topicsieve.storage.atomic import guarded_write
from topicsieve.tables.export import write_table

CODEBOOK = "codebook.xlsx"
# The columns by which an earlier codebook is told from another file of the user's.
CODEBOOK_COLUMNS = ("action", "into", "key")

_DOCUMENT_COLUMNS = ("document", "example", "topic", "name", "action", "into", "remark", "key")
_WIDTHS = {"name": 30, "into": 24, "category": 16, "description": 32, "words": 44, "example": 80,
           "remark": 24, "rule": 24}  # fmt: skip
_USUAL_WIDTH = 12
_EDITABLE = ("name", "action", "into", "category", "description", "rule", "like", "unlike")
_SPARE_ROWS = 100  # Below the table, for new codes. They have the lists to choose from too.
_HEADER_ROWS = 30  # The header is sought in so many, since a title may be put above it.


def write_sheet(table: pl.DataFrame, path: str | PathLike[str]) -> None:
    """Write a codebook with its help. An earlier one that was edited is kept under another name."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        content = _workbook(table)
        with guarded_write(path) as draft:
            draft.write_bytes(content)
    elif suffix in (".csv", ".tsv"):
        help_rows = pl.DataFrame({"level": "help", "name": HELP, "key": HELP_KEY})
        write_table(pl.concat([table.clear(), help_rows, table], how="diagonal"), path)
    else:
        raise InputError(
            f"A codebook is a workbook or CSV; end the name of {path} in .xlsx or .csv."
        )


def read_sheet(source: Any) -> list[Row]:
    """Return the rows of a file or a data frame. In a workbook, every tab with keys counts."""
    if isinstance(source, str | PathLike):
        tabs, name = read_cells(Path(source)), Path(source).name
    elif hasattr(source, "columns"):
        columns = [[column, *source[column]] for column in source.columns]
        tabs, name = {"": list(map(list, zip(*columns, strict=True)))}, "The table"
    else:
        raise InputError(f"A codebook is a file or a data frame, not {type(source).__name__}.")
    found: list[Row] = []
    headers = {tab: _header(cells) for tab, cells in tabs.items()}
    for tab, (first, names) in headers.items():
        where = f' of "{tab}"' if len(tabs) > 1 else ""
        if not names:
            continue
        if "key" not in names:
            raise InputError(f'{name} lacks the column "key"{where}; restore it, or export again.')
        if twice := [column for column in COLUMNS if names.count(column) > 1]:
            raise InputError(f'{name} has two columns "{twice[0]}"{where}; rename your own.')
        for number, cells in enumerate(tabs[tab][first:], first + 1):
            # A program may leave out the empty cells at the end of a row.
            padded = [*cells, *[""] * len(names)]
            found.append(Row.of(f"Row {number}{where}", dict(zip(names, padded, strict=False))))
    if not any(names for _, names in headers.values()):
        raise InputError(f'{name} is no codebook: it has no header with "key" and our columns.')
    return [row for row in found if not row.is_blank]


def _header(cells: list[list[Any]]) -> tuple[int, list[str]]:
    """Return the number of the header's row and its names, which are none if there is no header."""
    for number, row in enumerate(cells[:_HEADER_ROWS], 1):
        names = [clean(cell).lower() for cell in row]
        ours = set(names) & set(COLUMNS)
        if ("key" in ours and len(ours) > 1) or {"action", "into"} <= ours:
            return number, names
    return 0, []


def _workbook(table: pl.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    content, is_document = BytesIO(), pl.col("level") == "document"
    names = table.filter(level="topic")["name"]
    with Workbook(content, {"in_memory": True}) as book:
        actions = [*ACTIONS["topic"], *ACTIONS["subtopic"][:2]]
        _add_tab(book, "codebook", table.filter(~is_document).drop("document"), actions, len(names))
        documents = table.filter(is_document).select(_DOCUMENT_COLUMNS)
        _add_tab(book, "documents", documents, list(ACTIONS["document"]), len(names))
        help_tab, choices = book.add_worksheet("help"), book.add_worksheet("choices")
        help_tab.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
        choices.hide()
        for tab, lines in ((help_tab, HELP), (choices, names)):
            for number, line in enumerate(lines):
                tab.write_string(number, 0, line)
    return content.getvalue()


def _add_tab(book: Any, name: str, table: pl.DataFrame, actions: list[str], n_topics: int) -> None:
    """Add a table whose cells are formatted as text, so that what is typed there stays text too."""

    def style(column: str, *, bold: bool = False) -> Any:
        return book.add_format(
            {
                "num_format": "0" if table[column].dtype.is_integer() else "@",
                "font_color": "#000000" if column in _EDITABLE else "#595959",
                "text_wrap": column == "description" or (name, column) == ("documents", "example"),
                "valign": "top",
                "bold": bold,
                **({"bg_color": "#EDEDED"} if bold else {}),
            }
        )

    tab, last = book.add_worksheet(name), table.height + _SPARE_ROWS
    is_topic = table.get_column("level", default=pl.Series([""] * table.height)) == "topic"
    lists = {"action": actions, "into": f"=choices!$A$1:$A${n_topics}"}
    for place, column in enumerate(table.columns):
        plain, bold = style(column), style(column, bold=True)
        tab.set_column(place, place, _WIDTHS.get(column, _USUAL_WIDTH), plain)
        colour = "#FFE699" if column in _EDITABLE else "#D9D9D9"
        tab.write_string(0, place, column, book.add_format({"bold": True, "bg_color": colour}))
        for number, (cell, stands_out) in enumerate(zip(table[column], is_topic, strict=True), 1):
            write = tab.write_string if isinstance(cell, str) else tab.write
            write(number, place, cell, bold if stands_out else plain)
        if column in lists:
            choice = {"validate": "list", "source": lists[column], "show_error": False}
            tab.data_validation(1, place, last, place, choice)
    tab.write_comment(0, table.columns.index("action"), 'The tab "help" says what you can do.')
    tab.freeze_panes(1, table.columns.index("name") + 1 if name == "codebook" else 0)
    tab.autofilter(0, 0, table.height, table.width - 1)
