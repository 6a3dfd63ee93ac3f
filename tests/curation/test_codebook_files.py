"""The codebook as a file, in the forms in which spreadsheets save it."""

import csv
from functools import cache

import openpyxl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, known_model, main_topics
from topicsieve.cli import main

NAMES = ["=1+1 café", "退款", "3/4 sizes"]


@cache
def start():
    analysis = ts.Analysis(known_model(), TICKETS.head(400))
    return analysis.rename(0, NAMES[0]).rename(1, NAMES[1]).rename(2, NAMES[2])


def csv_rows(path):
    start().write_codebook(path, 3)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, path, encoding="utf-8", above="", **dialect):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        file.write(above)
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


def topic(rows, number):
    return next(row for row in rows if (row["level"], row["topic"]) == ("topic", str(number)))


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "utf-8-sig", "delimiter": ";"},
        {"encoding": "utf-16", "delimiter": "\t"},
        {"quoting": csv.QUOTE_ALL, "above": "Our codebook\r\n\r\n"},
    ],
)
def test_csv_is_read_as_spreadsheets_save_it(options, tmp_path):
    rows = csv_rows(path := tmp_path / "codebook.csv")
    assert topic(rows, 0)["name"] == "'=1+1 café"
    topic(rows, 3).update(name="'+Größe; 5", description='Two\nlines, "quoted"')
    document = rows[-1]
    document.update(document=document["document"].lstrip("0"), into="退款")
    save(rows, path, **options)
    after = start().apply_codebook(path)
    assert after.model.topic_names_[:4] == [*NAMES, "+Größe; 5"]
    assert after.model.topic_descriptions_[3] == 'Two lines, "quoted"'
    assert main_topics(after)[int(document["document"]) - 1] == 1


@pytest.mark.filterwarnings("ignore:.*not Unicode")
def test_a_csv_that_has_lost_letters_renames_nothing(tmp_path):
    save(csv_rows(path := tmp_path / "codebook.csv"), path, "ascii")
    with pytest.raises(ts.InputError, match=r"(?s)caf\?\" has lost letters.*\"\?\?\" has lost"):
        start().apply_codebook(path)


def test_a_program_needs_only_keys_and_the_cells_that_it_changes(tmp_path):
    keys = [key.partition("-")[0] for key in start().codebook(0)["key"]]
    lines = ["key,document,name,action,into", f"{keys[4]},,Money,,", f"{keys[9]},,,merge,{keys[4]}",
             f"{keys[8]},,,drop,", f",00007,,move,{keys[9]}"]  # fmt: skip
    (path := tmp_path / "page.csv").write_text("\n".join(lines))
    after = start().apply_codebook(path)
    assert after.model.topic_names_[:5:4] == [NAMES[0], "Money"]
    assert (len(after.model.topic_names_), main_topics(after)[6]) == (8, 4)


def test_the_commands_never_touch_an_edited_workbook(tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([arguments[0], str(tmp_path), *map(str, arguments[1:])])
        return stop.value.code, "".join(capsys.readouterr())

    def edit(**cells):
        book = openpyxl.load_workbook(path)
        header = [cell.value for cell in book["codebook"][1]]
        for column, value in cells.items():
            book["codebook"].cell(5, header.index(column) + 1, value)
        book["documents"]["F2"] = 9
        book.save(path)
        return path.read_bytes()

    start().save(tmp_path)
    assert run("codebook")[0] == 0
    book = openpyxl.load_workbook(path := tmp_path / "codebook.xlsx")
    assert (book["codebook"]["D2"].value, book["codebook"]["D2"].data_type) == (NAMES[0], "s")
    assert "nothing was changed" in run("codebook", "--apply", path)[1]

    edit(name="Broken", into="nowhere")
    code, said = run("codebook", "--apply", path)
    assert (code, said.splitlines()[0][:22]) == (1, 'Row 5 of "codebook": T')
    edited = edit(into="")
    said = run("codebook", "--apply", path)[1]
    assert 'to "Broken"' in said
    assert path.read_bytes() == edited
    assert len(ts.Analysis.open(tmp_path).model.edits_) == 4
    assert run("codebook")[0] == 0
    assert (tmp_path / "codebook.kept-1.xlsx").read_bytes() == edited
    assert run("codebook", "--out", tmp_path / "topics.csv")[0] == 1
