"""The tutorial's commands and edits run as printed, and find what it says they find."""

import re
import shlex
from pathlib import Path

import openpyxl
import polars as pl

from ticket_analysis import best_f1

TUTORIAL = (Path(__file__).resolve().parents[2] / "docs/tutorial.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.M | re.S)).splitlines()


def edit_as_the_table_says(path):
    header, _, *edits = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]]
        for line in TUTORIAL.splitlines()
        if line.startswith("|")
    )
    workbook = openpyxl.load_workbook(path)
    sheet = workbook["codebook"]
    columns = {cell.value: cell.column for cell in sheet[1]}
    names = [row[columns["name"] - 1] for row in sheet.values]
    for name, *cells in edits:
        row = sheet.max_row + 1 if name == "a new row" else names.index(name) + 1
        for column, value in zip(header[1:], cells, strict=True):
            if value:
                sheet.cell(row, columns[column], value)
    workbook.save(path)


def test_the_tutorial_uncovers_every_rare_problem(run):
    printed = []
    for line in blocks("sh"):
        program, arguments = line.split(" ", 1)
        if program == "python":
            exec(shlex.split(arguments)[1], {})
            continue
        if "--apply" in arguments:
            edit_as_the_table_says(arguments.split()[-1])
        printed += run(arguments).out.split()
    for line in blocks("text"):
        # The last column is cut to the terminal's width.
        assert " ".join(line.split()[:8]) in " ".join(printed)

    year, january = pl.read_csv("results/documents.csv"), pl.read_csv("january/documents.csv")
    named = {
        "Late delivery": "late delivery",
        "Refunds": "refund",
        "Damaged goods": "damaged item",
        "Account takeover": "account takeover",
        "Parcel locker": "parcel locker",
        "Fire hazard & battery": "battery overheats",
    }
    for name, theme in named.items():
        assert best_f1((year["topic_name"] == name).to_numpy(), theme, year) > 0.9
    has_phrase = year["text"].str.contains("size chart|size guide")
    assert (year["topic_name"] == "Size chart").equals(has_phrase)
    assert january["new_theme"].drop_nulls().n_unique() == 1
    assert best_f1(january["new_theme"].is_not_null().to_numpy(), "customs fee", january) > 0.9
