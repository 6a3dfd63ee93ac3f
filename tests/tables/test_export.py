import codecs
import csv
from datetime import UTC, datetime, timedelta

import openpyxl
import polars as pl
import pytest

from topicsieve import InputError, TopicSieveWarning
from topicsieve.tables.export import write_batches, write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "{=1+1}"]
PLAIN = ["00123", "-5", "+1.5e3", "a=b", 'say "hi",\nthen go', "http://example.com"]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_formulas_are_inert_in_csv_and_all_else_is_unchanged(tmp_path):
    cells = FORMULAS[:-1] + PLAIN
    table = pl.DataFrame({"=name": cells, "kind": pl.Series(cells, dtype=pl.Categorical)})
    write_table(table, tmp_path / "out.csv")
    expected = [["'" + cell] * 2 for cell in FORMULAS[:-1]] + [[cell] * 2 for cell in PLAIN]
    assert read_csv(tmp_path / "out.csv") == [["'=name", "kind"], *expected]


@pytest.mark.parametrize(
    ("name", "cell", "marked"), [("a", "b", False), ("a", "très", True), ("é", "b", True)]
)
def test_excel_is_told_of_utf8_where_it_matters(tmp_path, name, cell, marked):
    write_table(pl.DataFrame({name: [cell]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(codecs.BOM_UTF8) == marked
    assert read_csv(tmp_path / "out.csv") == [[name], [cell]]


def test_a_workbook_holds_text_as_text(tmp_path):
    cells = FORMULAS[:5] + FORMULAS[6:] + PLAIN
    write_table(pl.DataFrame({"=name": cells, "id": 2**60}), tmp_path / "out.xlsx")
    first, second = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in first] == [(c, "s") for c in ["=name", *cells]]
    assert second[1].value == str(2**60)


@pytest.mark.parametrize(
    ("text", "n_kept"),
    [("x" * 40_000, 32_767), ("😀" + "x" * 32_766, 32_766), ("😀" * 20_000, 16_383)],
    ids=["letters", "one emoji", "emojis"],
)
def test_a_cell_too_long_for_excel_is_reported_and_its_row_kept(tmp_path, text, n_kept):
    with pytest.warns(TopicSieveWarning, match="cuts 1 cells"):
        write_table(pl.DataFrame({"text": [text], "topic": 3}), tmp_path / "out.xlsx")
    [_, row] = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert row == (text[:n_kept], 3)


def test_a_text_that_looks_like_a_workbooks_xml_plants_no_formula(tmp_path):
    text = '<r><t>a</t></r></is></c><c r="B2"><f>1+1</f></c><c r="C2" t="inlineStr"><is><r></r>'
    write_table(pl.DataFrame({"text": [text]}), tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1] == (text,)


def test_nested_cells_are_written_as_json(tmp_path):
    write_table(
        pl.DataFrame({"tags": [["a", "é"], None], "user": [{"n": 1}] * 2}), tmp_path / "o.csv"
    )
    assert read_csv(tmp_path / "o.csv")[1:] == [['["a","é"]', '{"n":1}'], ["", '{"n":1}']]


@pytest.mark.parametrize(
    ("name", "read"), [("o.parquet", pl.read_parquet), ("o.jsonl", pl.read_ndjson)]
)
def test_formats_for_programs_keep_every_cell(tmp_path, name, read):
    table = pl.DataFrame({"text": FORMULAS})
    write_table(table, tmp_path / name)
    assert read(tmp_path / name).equals(table)


@pytest.mark.parametrize("cell", ["＝1+1", "＋A1", "－A1", "＠SUM(A1)", "\n =1"])
def test_formulas_in_wide_letters_are_inert_in_tsv_too(tmp_path, cell):
    write_table(pl.DataFrame({"text": [cell], "n": [1]}), tmp_path / "out.tsv")
    assert pl.read_csv(tmp_path / "out.tsv", separator="\t").row(0) == ("'" + cell, 1)


@pytest.mark.parametrize("name", ["*", "^a.*$"])
def test_a_column_named_like_a_pattern_is_written_once(tmp_path, name):
    write_table(pl.DataFrame([pl.Series(name, ["=1"]), pl.Series("ab", ["x"])]), tmp_path / "o.csv")
    assert read_csv(tmp_path / "o.csv") == [[name, "ab"], ["'=1", "x"]]


def test_bytes_durations_and_times_with_a_zone_have_a_place_in_a_cell(tmp_path):
    noon = datetime(2025, 1, 2, 12, tzinfo=UTC)
    table = pl.DataFrame({"raw": [b"\xff="], "took": [timedelta(hours=2)], "at": [noon]})
    write_table(table, tmp_path / "o.csv")
    assert read_csv(tmp_path / "o.csv")[1][:2] == ["ff3d", "PT2H"]
    write_table(table, tmp_path / "o.xlsx")
    [_, row] = openpyxl.load_workbook(tmp_path / "o.xlsx").active.values
    assert row == ("ff3d", "PT2H", noon.replace(tzinfo=None))


def test_a_table_too_large_for_a_sheet_is_refused_and_the_old_file_stays(tmp_path):
    (tmp_path / "o.xlsx").write_text("old")
    with pytest.raises(InputError, match=r"1,048,576 rows .* write CSV or Parquet"):
        write_table(pl.select(n=pl.int_range(1_048_576)), tmp_path / "o.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_batches_are_guarded_as_one_table_is(tmp_path):
    batches = [pl.DataFrame({"text": ["plain"]}), pl.DataFrame({"text": ["=é"]})]
    write_batches(batches, tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text("utf-8") == "\ufefftext\nplain\n'=é\n"
    with pytest.raises(InputError, match="cannot be written in batches"):
        write_batches(batches, tmp_path / "o.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["o.csv"]


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"end its name in \.csv"):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "out.doc")
