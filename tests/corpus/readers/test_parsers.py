"""Polars and Python's parsers share the work, and a file reads the same whichever has it."""

import csv
import io
import json
import random
import warnings

import pytest

from topicsieve import Corpus, InputError
from topicsieve.corpus.readers import delimited, files, records

CELLS = ["card lost", "a, b", 'say "hi"', "two\nlines", "cr\r\nlf", "", " ", " 007", "é;\t", "NA"]
DAMAGE = ['"', ",", "\n", "\n\n", "\r", ' "', "\\", "\x1f", "\0"]
VALUES = ["a", "é\n😀", "", None, 1, 2**63, -0.5, True, [], ["x"], [1], {}, {"k": "v"}, {"k": {}}]


def outcome(path):
    try:
        with warnings.catch_warnings(action="ignore"):
            table = Corpus.read(path).table
    except InputError as error:
        return str(error)
    return table.columns, table.rows()


def random_csv(rng):
    width, stream = rng.choice([1, 2, 3]), io.StringIO()
    writer = csv.writer(
        stream,
        delimiter=rng.choice(",;\t"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerow(["text", "id", "note"][:width])
    # The header is sought with the csv module, so the rows that differ must come later.
    writer.writerows([["plain words", str(n), "x"][:width] for n in range(110)])
    head = stream.tell()
    writer.writerows(rng.choices(CELLS, k=width) for _ in range(20))
    text, at = stream.getvalue(), rng.randrange(head, stream.tell())
    return text[:at] + rng.choice(["", rng.choice(DAMAGE)]) + text[at + rng.choice([0, 0, 1]) :]


def random_json_lines(rng):
    kinds = {key: [rng.choice(VALUES), None] for key in "ab"}
    rows = [{"text": "card"} | {key: rng.choice(kinds[key]) for key in "ab"} for _ in range(9)]
    rows.append({"text": rng.choice(["fee", "cut \ud83d"]), "late": 1})
    text = "".join(json.dumps(row) + "\n" for row in rows)
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["", rng.choice(DAMAGE)]) + text[at:]


@pytest.mark.parametrize(
    ("name", "write", "module", "parser"),
    [
        ("t.csv", random_csv, delimited, "_parse"),
        ("t.jsonl", random_json_lines, records, "_plain_records"),
    ],
)
def test_both_parsers_give_one_table_or_error(tmp_path, monkeypatch, name, write, module, parser):
    fast, parsed = getattr(module, parser), []

    def counted(*arguments):
        parsed.append(fast(*arguments))
        return parsed[-1]

    for seed in range(60):
        rng = random.Random(seed)
        (tmp_path / name).write_bytes(write(rng).encode())
        monkeypatch.setattr(files, "_BLOCK", rng.choice([300, 700, 10**6]))
        monkeypatch.setattr(module, parser, counted)
        shared = outcome(tmp_path / name)
        monkeypatch.setattr(module, parser, lambda *_: None)
        assert shared == outcome(tmp_path / name), seed
    assert sum(table is not None for table in parsed) >= 10


def test_cells_of_many_lines_are_left_to_polars_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 100)
    monkeypatch.setattr(delimited, "_even_rows", None)
    text = 'Dear "all",\n' * 30
    with (tmp_path / "t.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([["text", "note"], *[[text, ""], []] * 9])
    assert Corpus.read(tmp_path / "t.csv").texts.to_list() == [text] * 9
    assert [len(batch) for batch in Corpus.batches(tmp_path / "t.csv", 4)] == [4, 4, 1]


@pytest.mark.parametrize("row", ['7,"a "b" c"', '7,"a" b', "7,a,b", "late"])
def test_late_fault_that_polars_would_pass_is_named(tmp_path, monkeypatch, row):
    monkeypatch.setattr(files, "_BLOCK", 1000)
    (tmp_path / "t.csv").write_text("id,text\n" + '1,"two\nlines"\n' * 500 + row + "\n8,fine\n")
    with pytest.raises(InputError, match=r"ine 1002 of t\.csv"):
        Corpus.read(tmp_path / "t.csv")
