"""The tutorial's commands and edits run as printed, and find what it says they find.

Names and sizes differ a little between kinds of CPU, so topics are known here by their themes.
"""

import re
import shlex
from pathlib import Path

import openpyxl
import polars as pl

from ticket_analysis import best_f1

TUTORIAL = (Path(__file__).resolve().parents[2] / "docs/tutorial.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.M | re.S)).splitlines()


def rows_meant(description, sheet, columns):
    """Return the sheet's rows that a phrase such as "each other topic on refunds" means."""
    if description == "a new row":
        return [sheet.max_row + 1]
    which, level, theme = re.fullmatch(r"(.*) (\w+) on (.*?)s?", description).groups()
    documents = pl.read_csv("results/documents.csv").drop_nulls(level)
    themes = documents.group_by(level).agg(pl.col("theme").mode().first(), pl.len())
    numbers = themes.filter(theme=theme).sort("len", descending=True)[level]
    numbers = numbers[1:] if which == "each other" else numbers[:1]
    assert len(numbers), description
    meant = {(level, str(number)) for number in numbers}
    return [
        row
        for row, cells in enumerate(sheet.values, 1)
        if (cells[columns["level"] - 1], str(cells[columns[level] - 1])) in meant
    ]


def edit_as_the_table_says(path):
    header, _, *edits = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]]
        for line in TUTORIAL.splitlines()
        if line.startswith("|")
    )
    workbook = openpyxl.load_workbook(path)
    sheet = workbook["codebook"]
    columns = {cell.value: cell.column for cell in sheet[1]}
    for description, *cells in edits:
        for row in rows_meant(description, sheet, columns):
            for column, value in zip(header[1:], cells, strict=True):
                if value:
                    sheet.cell(row, columns[column], value)
    workbook.save(path)


def form_of(line):
    """Return a pattern for a printed line with any figures, and any name and words of a topic."""
    if row := re.match(r"\s*\d+[\s\d.%]+", line):
        line = row.group()
    pattern = re.sub(r"\d[\d,]*", r"[\\d,]+", r"\s+".join(map(re.escape, line.split())))
    return re.sub("“.*?”", "“.*?”", pattern)


def test_the_tutorial_uncovers_every_rare_problem(run):
    printed = ""
    for line in blocks("sh"):
        program, arguments = line.split(" ", 1)
        if program == "python":
            exec(shlex.split(arguments)[1], {})
            continue
        if "--apply" in arguments:
            edit_as_the_table_says(arguments.split()[-1])
        printed += run(arguments).out
    for line in blocks("text"):
        assert re.search(form_of(line), printed), line

    year, january = pl.read_csv("results/documents.csv"), pl.read_csv("january/documents.csv")
    named = {
        "Late delivery": "late delivery",
        "Refunds": "refund",
        "Damaged goods": "damaged item",
        "Account takeover": "account takeover",
    }
    for name, theme in named.items():
        assert best_f1((year["topic_name"] == name).to_numpy(), theme, year) > 0.9
    for theme in ("parcel locker", "battery overheats"):
        assert best_f1(year["topic"].to_numpy(), theme, year) > 0.9
    battery = year.filter(theme="battery overheats")["topic"].mode().item()
    assert pl.read_csv("results/topics.csv")["trend"][battery] == "rising"
    has_phrase = year["text"].str.contains("size chart|size guide")
    assert (year["topic_name"] == "Size chart").equals(has_phrase)
    assert january["new_theme"].drop_nulls().n_unique() == 1
    assert best_f1(january["new_theme"].is_not_null().to_numpy(), "customs fee", january) > 0.9
