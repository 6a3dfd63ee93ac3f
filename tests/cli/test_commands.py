import csv
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS
from topicsieve.tables.export import write_table

FIT = "fit tickets.csv --out results --topics 6"


def read(path):
    return pl.read_csv(path, infer_schema=False)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "topicsieve", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--text-column" in done.stdout
    assert not re.search(r"\| +(numpy|polars|numba|sklearn|rich|jinja2)\b", done.stderr)


def test_the_demo_shows_topics_and_a_command_that_runs_as_it_did(run, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.argv", ["src/topicsieve/__main__.py"])
    monkeypatch.setattr("sys.executable", str(tmp_path / ".venv" / "python"))
    printed = run("demo --out demo").out
    assert re.search(r"run: \.venv.python -m topicsieve fit FILE", printed)
    assert re.search(r"Bessel.* special\.\w+", printed)
    assert len(read("demo/documents.csv")) > 1200


def test_fit_gives_what_python_gives_and_prints_it(run):
    printed = run(f"{FIT} --seed 3").out
    model = ts.TopicModel(6, random_state=3).fit(TICKETS["text"].head(400))
    documents = read("results/documents.csv")
    assert documents[:, :6].equals(read("tickets.csv"))
    assert documents["topic"].cast(int).to_list() == model.assign(documents["text"]).tolist()
    assert read("results/topics.csv")["name"].to_list() == model.topic_names_
    assert ts.load("results/model.topicsieve").topics().equals(model.topics())
    for expected in (
        *model.topic_names_,
        "encoding: utf-8",
        "text column: text",
        "(stop word): the",
    ):
        assert expected in printed


def test_a_second_fit_writes_the_same_tables_at_any_thread_count(run):
    run(f"{FIT} --threads 1")
    first = snapshot()
    run(f"{FIT} --threads 3")
    changed = [path.name for path, data in snapshot().items() if first[path] != data]
    # The model records n_jobs, and the manifest has the model's checksum.
    assert sorted(changed) == [".topicsieve-run.json", "model.topicsieve"]


def test_text_options_reach_the_pipeline(run):
    Path("words.txt").write_text("\ufeffparcel\r\nkind regards\r\n", encoding="utf-8")
    run(
        f"{FIT} --drop-words @words.txt --drop-words refund,Card --keep-words my "
        "--no-phrases --min-df 5"
    )
    model = ts.load("results/model.topicsieve")
    assert not {"parcel", "refund", "card"} & set(model.vocabulary_)
    assert "my" in model.vocabulary_
    assert (model.pipeline_.min_df, model.pipeline_.phrases) == (5, False)


@pytest.mark.parametrize(("kind", "name"), [("lda", "LDA"), ("gibbs", "LDA"), ("plsa", "ARTM")])
def test_other_models_can_be_chosen(run, kind, name):
    run(f"{FIT} --model {kind}")
    model = ts.load("results/model.topicsieve")
    assert (type(model).__name__, getattr(model, "inference", "") == "gibbs") == (
        name,
        kind == "gibbs",
    )


def test_search_names_the_words_that_it_looked_for(run):
    run(f"{FIT} --model plsa")
    assert "documents hold Late AND parcel.\n" in run("search results 'my Late parcel'").out
    assert "Only whole words" in run("search results parc").out


def test_a_classifiers_fit_counts_its_flags_and_its_topics_show_their_labels(run):
    rows = read("tickets.csv")
    pl.concat([rows, rows.head(3).with_columns(text=pl.lit(""), team=None)]).write_csv("few.csv")
    assert "no known word (3, 0.7%)" in run("fit few.csv --out teams --label-column team").out
    assert re.search(r"billing > \w+", run("topics teams").out)
    error = run("rename teams 0 Money", fails=True).err
    assert "holds a classifier, which" in error
    assert "--in-memory" not in error


def test_a_classifier_that_runs_out_of_memory_gets_advice_that_applies(run, monkeypatch):
    def exhaust(*_, **__):
        raise MemoryError

    monkeypatch.setattr(ts.Labelling, "__init__", exhaust)
    assert "merge rare labels" in run("fit tickets.csv -o r --label-column team", fails=True).err


@pytest.mark.parametrize("way", ["--in-memory", "--out-of-core"])
def test_fit_prints_the_range_of_the_dates(run, way):
    printed = run(f"{FIT} --model plsa --date-column opened {way}").out
    opened = TICKETS["opened"].head(400)
    assert re.search(rf"\nDates: .*{opened.min():%Y}.*{opened.max():%Y}", printed)


def test_usage_shows_a_repeated_argument_with_one_set_of_dots(run):
    assert run("merge --help").out.splitlines()[0].count("...") <= 1


def test_a_seed_topic_has_its_name(run):
    printed = run(f"{FIT} --seed-topic Invoices=vat,invoice,levy").out
    size = read("results/topics.csv").filter(name="Invoices")["documents"].item()
    assert f"in a topic of {size}; unknown words: levy." in printed
    invoices = read("results/documents.csv").filter(theme="invoice")
    assert (invoices["topic_name"] == "Invoices").all()


def test_formulas_and_escape_codes_in_the_input_stay_inert(run):
    rows = [
        ("=id", "text"),
        *((f"@{n}", f"=1+1 \x1b[2J[bold]{text}") for n, text in enumerate(TICKETS["text"][:60])),
    ]
    with Path("odd.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    run("fit odd.csv --out results --topics 3 --group-column =id --excel")
    run("rename results 0 =2+2")
    printed = run("search results refund --out results/found.csv").out
    assert "\x1b" not in printed
    assert "[bold]" in printed
    for path in Path("results").glob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell[:1] in ("=", "@")]
    assert read("results/documents.csv")["text"][0] == "'" + rows[1][1]
    cell = openpyxl.load_workbook("results/tables.xlsx")["topics"]["B2"]
    assert (cell.value, cell.data_type) == ("=2+2", "s")


def test_apply_uses_the_edits_and_the_text_column_of_the_fit(run):
    read("tickets.csv").rename({"text": "body"}).with_columns(text=pl.lit("n/a")).write_csv(
        "tickets.csv"
    )
    run(f"{FIT} --text-column body")
    assert 'Topic 5 "' in run("merge results 0 1 --name Both").out
    run("apply results/model.topicsieve tickets.csv --out new/out.csv")
    fitted, applied = read("results/documents.csv"), read("new/out.csv")
    assert "Both" in applied["topic_name"]
    assert applied.select(fitted.columns).equals(fitted)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_an_export_replaces_an_earlier_one_but_no_other_file(run, suffix):
    run(f"{FIT} --model plsa")
    out = Path(f"out.{suffix}")
    out.touch()
    for _ in range(2):
        assert not run(f"search results refund --out {out}").err
    write_table(pl.DataFrame({"budget": ["très"]}), out)
    for content in (out.read_bytes(), b"\xff\x00 no table"):
        out.write_bytes(content)
        for line in ("apply results tickets.csv", "search results refund", "sweep results 3"):
            assert "is no earlier result" in run(f"{line} --out {out}", fails=True).err
        assert out.read_bytes() == content


def test_apply_can_be_repeated_and_reports_categories(run):
    run(FIT)
    run("categorise results Parcels 0 2")
    assert "Parcels > " in run("topics results").out
    run("apply results tickets.csv --out out.csv")
    printed = run("apply results/model.topicsieve tickets.csv --out out.csv").out
    inside = read("out.csv").filter(topic_category="Parcels")
    assert set(inside["topic"]) == {"0", "2"}
    assert re.search(rf"{len(inside)} +([\d.]+%) +\1 +Parcels", printed)


def test_passages_are_cut_again_by_apply_in_memory_and_in_batches(run):
    texts = [" ".join(TICKETS["text"][row : row + 8]) for row in range(0, 400, 8)]
    pl.DataFrame({"text": texts}).write_csv("long.csv")
    assert (
        "passages of about 20" in run("fit long.csv -o results --topics 6 --passage-length 20").out
    )
    fitted = read("results/documents.csv")
    assert len(read("results/passages.csv")) > 5 * len(fitted) == 250
    assert re.search(r"(?s)passages hold refund.*\n\d+/\d+ ", run("search results refund").out)
    for way in ("--in-memory", "--out-of-core"):
        assert "Read 50 documents" in run(f"apply results long.csv --out {way[2:]}.csv {way}").out
        assert read(f"{way[2:]}.csv").select(fitted.columns).equals(fitted)


def test_sweep_and_match_print_and_write_their_tables(run):
    run(FIT)
    assert "exclusivity" in run("sweep results 3 8 --out sweep.csv").out
    assert read("sweep.csv")["n_topics"].to_list() == ["3", "8"]
    ts.Analysis.open("results").drop(0).model.save("fewer")
    for way in ("", "--by-documents"):
        assert "5 of 6 topics have a match" in run(f"match results fewer {way} -o pairs.csv").out
        assert read("pairs.csv")["match"].to_list() == [None, "1", "2", "3", "4", "0"]


def test_a_warning_from_reading_is_shown(run):
    Path("lone.csv").write_text(
        "\n".join(["Too late", *TICKETS["text"][:60].str.replace_all(",", "")])
    )
    assert re.search("Warning: .*--header-row", run("fit lone.csv --out results --topics 3").err)


def test_results_from_standard_input_can_be_curated(run, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("tickets.csv").read_bytes()))
    )
    run("fit - --out results --topics 6")
    first = snapshot()
    run("drop results 2")
    assert len(read("results/topics.csv")) == 5
    assert "Edit 1: Dropped 2" in run("topics results").out
    run("undo results")
    assert all(snapshot()[path] == first[path] for path in Path("results").glob("*.csv"))


def test_a_new_fit_does_not_discard_edits_unasked(run):
    run(FIT)
    run("rename results 0 Mine")
    assert "--force" in run(FIT, fails=True).err
    run(f"{FIT} --force")
    assert "Mine" not in read("results/topics.csv")["name"]


def test_a_classifier_is_fitted_and_applied(run):
    run(f"{FIT} --date-column opened")
    printed = run("fit tickets.csv --out results --label-column Team").out
    assert re.search(r"billing +\d+ +[01]\.\d\d +[01]\.\d\d", printed)
    assert read("results/documents.csv")["final_label"].null_count() == 0
    assert not Path("results/periods.csv").exists()
    Path("new.txt").write_text("I forgot my password\nMy parcel is late\n")
    run("apply results new.txt --out new.jsonl")
    assert pl.read_ndjson("new.jsonl")["predicted_label"].to_list() == ["accounts", "shipping"]
    assert "--label-column" in run("split results 0", fails=True).err


def test_correlations_are_built_inspected_and_used(run):
    assert "%" in run("correlations tickets.csv --out links --coverage tickets.csv").out
    assert "invoice" in run("neighbours links VAT").out
    run(f"{FIT} --correlations links")
    assert "holds no model" in run("apply links tickets.csv --out out.csv", fails=True).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit missing.csv --out results", "no file missing.csv"),
        ("fit tickets.csv --out results --text-column txt", 'no column "txt"; it has ticket'),
        ("fit tickets.csv --out results --topics 5000", "5,000"),
        ("fit tickets.csv --out results --topics many", "--topics takes a number"),
        ("fit tickets.csv --out results --min-df 9999", "min_df"),
        ("fit tickets.csv --out results --model lda", "needs a number of --topics"),
        ("fit tickets.csv --out results --model lda --min-topic-size 5", "need --model themes"),
        ("fit tickets.csv --out results --seed-topic fraud", "fraud=scam"),
        ("fit tickets.csv --out results --drop-words @none.txt", "none.txt"),
        ("fit tickets.csv --out tickets.csv/results", "is a file"),
        ("fit results/documents.csv --out results", "would be overwritten"),
        ("fit results/doc*.csv --out results", "would be overwritten"),
        ("apply results tickets.csv --out ./tickets.csv", "would be overwritten"),
        ("apply results tickets.csv --out results/model.topicsieve", "end its name in"),
        (
            "apply tickets.csv tickets.csv --out out.csv",
            "not a topicsieve file; name a saved model",
        ),
        ("apply results results/topics.csv --out tickets.csv", "would be overwritten"),
        ("apply results tickets.csv --out results/documents.csv", "would be overwritten"),
        ("rename results 0 3", "or a number"),
        ("search results refund --out tickets.csv", "would be overwritten"),
        ("similar results 00001 --keep '' --out found.csv", "cannot be empty"),
        ("correlations tickets.csv --out tickets.csv", "would be overwritten"),
        ("correlations tickets.csv --out results/topics.csv", "is no earlier result"),
        (
            "fit tickets.csv --out results --passage-length 20 --label-column team",
            "whole documents",
        ),
        ("fit tickets.csv --out results --passage-length 20 --out-of-core", "in memory"),
        ("apply results tickets.csv --out results", "end its name in"),
        ("merge results 0 77", 'no topic "77"'),
        ("undo nowhere", "holds no results"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(run, line, message):
    run(f"{FIT} --model plsa")
    before = snapshot()
    error = run(line, fails=True).err
    assert re.fullmatch(r"Error: .*\.\n", error)
    assert message in error
    assert snapshot() == before


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (OSError(28, "No space left on device"), 1, "No space left"),
    ],
)
def test_ctrl_c_or_a_full_disk_leaves_the_earlier_results_whole(
    run, monkeypatch, error, code, message
):
    run(FIT)
    before = snapshot()

    def stop(*_, **__):
        raise error

    monkeypatch.setattr(pl.DataFrame, "write_csv", stop)
    outcome = run("fit tickets.csv --out results --topics 3", fails=True)
    assert (outcome.code, message in outcome.err, snapshot() == before) == (code, True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a name must be Unicode.")
def test_names_of_files_need_not_be_unicode(run):
    name = os.fsdecode("dépôt".encode("cp1252"))
    Path("tickets.csv").rename(f"{name}.csv")
    run(f"fit {name}.csv --out {name} --model lda --topics 3")
    assert "d\ufffdp\ufffdt.csv" in Path(name, "report.html").read_text("utf-8")
    run(f"apply {name} {name}.csv --out {name}.parquet")
    assert len(pl.read_parquet(Path(f"{name}.parquet").read_bytes())) == 400
    run(f"rename {name} 0 {'Größe'.encode().decode('ascii', 'surrogateescape')}")  # As in locale C.
    assert "Größe" in run(f"topics {name}").out
