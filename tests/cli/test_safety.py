"""Commands lose no work: not to each other, to a kill, or to a full disk."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import openpyxl
import polars as pl
import pytest

import topicsieve as ts
from topicsieve.cli import curate, results_folder
from topicsieve.cli.name_options import NameOptions

FIT = "fit tickets.csv --out results --topics 4 --model lda"
only_on_unix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and rlimit")


def names():
    return ts.load("results/model.topicsieve").topic_names_


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@only_on_unix
def test_overlapping_and_killed_commands_lose_nothing(tmp_path):
    n_runs = os.environ.get("TOPICSIEVE_OVERLAPPING_RUNS", "8")
    script = Path(__file__).parents[1] / "overlapping.py"
    done = subprocess.run(
        [sys.executable, script, tmp_path, n_runs], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-5000:]
    tally = json.loads(done.stdout)
    assert tally["runs"] == int(n_runs)
    assert min(tally["killed"], tally["edits"]) > 0


def test_a_rename_during_stability_waits_and_both_are_saved(run, monkeypatch):
    run(FIT)
    waits, with_stability, renames = Event(), ts.Analysis.with_stability, []
    monkeypatch.setattr(
        results_folder, "notify", lambda message: "Waiting" in message and waits.set()
    )

    def slow(analysis, *arguments, **options):
        renames.append(pool.submit(curate.rename, Path("results"), NameOptions(), "0", "Mine"))
        assert waits.wait(60)
        return with_stability(analysis, *arguments, **options)

    monkeypatch.setattr(ts.Analysis, "with_stability", slow)
    with ThreadPoolExecutor(1) as pool:
        run("stability results --refits 1")
        renames[0].result(120)
    topics = pl.read_csv("results/topics.csv")
    assert (topics["name"][0], topics["stability"].null_count()) == ("Mine", 0)


@pytest.mark.parametrize("has_manifest", [True, False])
def test_no_command_replaces_edits_without_force(run, has_manifest):
    run(FIT)
    run("rename results 0 Mine")
    if not has_manifest:
        Path("results/.topicsieve-run.json").unlink()
    classify = "fit tickets.csv --out results --label-column team"
    for line in (FIT, f"{FIT} --out-of-core", "demo --out results", classify):
        assert "--force" in run(line, fails=True).err
    assert "Mine" in names()
    run(f"{classify} --force")
    assert "Mine" not in names()


def test_notes_in_a_table_outlast_an_edit(run):
    run(f"{FIT} --excel")
    pl.read_csv("results/topics.csv").with_columns(note=1).write_csv("results/topics.csv")
    noted = Path("results/topics.csv").read_bytes()
    warning = run("rename results 0 Mine").err
    assert re.fullmatch(r"Warning: .*topics.csv as topics.kept-1.csv\.\n", warning)
    assert Path("results/topics.kept-1.csv").read_bytes() == noted
    assert pl.read_csv("results/topics.csv")["name"][0] == "Mine"
    assert not run("rename results 1 More").err


def test_an_export_does_not_replace_a_table_of_other_results(run):
    run(FIT)
    run("fit tickets.csv --out other --topics 2 --model lda")
    before = snapshot()
    error = run("apply results tickets.csv --out other/documents.csv", fails=True).err
    assert ("would be overwritten" in error, snapshot()) == (True, before)


def test_applying_in_batches_can_be_repeated(run):
    run(FIT)
    for way in ("--out-of-core", "--in-memory", "--out-of-core"):
        assert not run(f"apply results tickets.csv --out out.csv {way}").err


def add_column(path):
    pl.read_csv(path, infer_schema=False).with_columns(note=1).write_csv(path)


def save_as_european_excel(path):
    table = pl.read_csv(path, infer_schema=False).with_columns(**{"vérifié": 1})
    path.write_text(table.write_csv(separator=";"), encoding="cp1252", errors="replace")


def add_sheet(path):
    book = openpyxl.load_workbook(path)
    book.create_sheet("My notes", 0)
    book.save(path)


@pytest.mark.parametrize("command", ["apply results tickets.csv", "search results refund"])
@pytest.mark.parametrize(
    ("suffix", "edit"), [("csv", add_column), ("csv", save_as_european_excel), ("xlsx", add_sheet)]
)
def test_notes_in_an_export_outlast_the_next(run, command, suffix, edit):
    run(FIT)
    run(f"{command} --out out.{suffix}")
    edit(path := Path(f"out.{suffix}"))
    noted = path.read_bytes()
    assert f"out.kept-1.{suffix}" in run(f"{command} --out {path}").err
    assert Path(f"out.kept-1.{suffix}").read_bytes() == noted != path.read_bytes()


@only_on_unix
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "line",
    [
        *(
            f"apply results tickets.csv -o o.{s}"
            for s in ("csv", "tsv", "xlsx", "parquet", "jsonl")
        ),
        "apply results tickets.csv -o o.parquet --out-of-core",
        "rename results 0 Mine",
        "fit tickets.csv -o other --topics 4 --model lda --out-of-core",
        "store tickets.csv -o stored",
        "correlations tickets.csv -o links",
    ],
)
def test_a_full_disk_gets_one_line_and_changes_nothing(run, line):
    import resource

    run(f"{FIT} --excel")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    run(line)  # Any kernel is compiled while its cache can still be written.
    before = snapshot()
    line = line.replace("stored", "again").replace("0 Mine", "1 More")
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        error = run(line, fails=True).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert re.fullmatch(r"Error: Could not use \w[\w.]*: [^\n]+\.\n", error)
    assert snapshot() == before
