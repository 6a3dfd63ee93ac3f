import json
from pathlib import Path

import distributed
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import topicsieve as ts
from ticket_analysis import TICKETS, known_analysis, known_model
from topicsieve.analysis import large

OPTIONS = "--topics 6 --group-column channel --date-column opened"


def visible(folder):
    return {path.name for path in Path(folder).iterdir()}


@pytest.mark.parametrize("kind", ["themes", "lda"])
def test_large_input_goes_out_of_core_by_itself(run, monkeypatch, kind):
    monkeypatch.setattr(large, "LARGE_BYTES", 1000)
    assert "in batches" in run(f"fit tickets.csv --out new/results {OPTIONS} --model {kind}").out
    assert visible(".") == {"tickets.csv", "new"}
    documents, topics = (
        pl.read_csv(f"new/results/{n}.csv", infer_schema=False) for n in ("documents", "topics")
    )
    assert documents[:, :6].equals(pl.read_csv("tickets.csv", infer_schema=False))
    model = ts.load("new/results/model.topicsieve")
    assert documents["topic"].cast(int).to_list() == model.assign(documents["text"]).tolist()
    assert topics["documents"].cast(int).to_list() == model.topic_documents_.tolist()
    assert "of 400 documents hold refund" in run("search new/results refund").out
    run("rename new/results 0 Mine")
    assert "Mine" in pl.read_csv("new/results/documents.csv")["topic_name"]
    assert "--in-memory" in run("effects new/results channel", fails=True).err


def test_the_commands_search_and_edit_a_fit_in_batches(run, monkeypatch):
    monkeypatch.setattr("topicsieve.curation.sampled._SAMPLED_DOCUMENTS", 50)
    run("fit tickets.csv --out results --topics 4 --out-of-core")
    fitted = Path("results/documents.csv").read_bytes()
    ids = pl.read_csv("tickets.csv", infer_schema=False)["ticket"]
    assert ids[-1] in run(f"similar results {ids[-1]} --top 30 --keep Mine --out like.csv").out
    sizes = dict(pl.read_csv("results/topics.csv")["name", "documents"].rows())
    assert sizes["Mine"] == len(pl.read_csv("like.csv")) >= 30
    run("undo results")
    assert Path("results/documents.csv").read_bytes() == fitted
    run("split results 0 --into 2")
    run("codebook results --out sheet.csv")
    assert len(pl.read_csv("sheet.csv").filter(level="topic")) == 5


def test_batches_give_the_exact_tables_and_a_sample_that_keeps_small_topics(tmp_path, monkeypatch):
    monkeypatch.setattr("topicsieve.curation.sampled._SAMPLED_DOCUMENTS", 600)
    TICKETS.write_csv(tmp_path / "tickets.csv")
    analysis = ts.LargeAnalysis(
        lambda: ts.Corpus.batches(tmp_path / "tickets.csv", size=300),
        group_columns="channel",
        date_column="opened",
    )
    topics = analysis.save(known_model(), tmp_path / "batches")
    columns = {"group_columns": "channel", "date_column": "opened"}
    ts.Analysis(known_model(), tmp_path / "tickets.csv", **columns).save(tmp_path / "whole")
    for name in ("documents.csv", "groups.csv", "periods.csv"):
        assert (tmp_path / "batches" / name).read_bytes() == (
            tmp_path / "whole" / name
        ).read_bytes()
    assert_frame_equal(topics[:, :6], known_analysis().topics()[:, :6])
    sampled = pl.Series(known_model().assign(analysis.sample)).value_counts(name="n").sort("")["n"]
    assert sampled.to_list() == topics["documents"].clip(upper_bound=60).to_list()
    assert "drawn evenly from the topics" in (tmp_path / "batches/report.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.jsonl"])
def test_a_column_that_first_appears_in_a_late_batch_is_kept(tmp_path, name):
    rows = [{"text": text} for text in TICKETS["text"][:50]] + [{"text": "refund", "note": "très"}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ts.LargeAnalysis(lambda: ts.Corpus.batches(tmp_path / "in.jsonl", size=10)).apply(
        known_model(), tmp_path / name
    )
    assert ts.Corpus.read(tmp_path / name).table["note"].to_list() == [None] * 50 + ["très"]
    assert visible(tmp_path) == {"in.jsonl", name}


def test_a_stored_corpus_is_input_to_fit_and_apply(run):
    run("store tickets.csv --out stored --drop-words refund")
    run("fit stored --out results --model lda --topics 5 --batch-size 100 --checkpoint state")
    model = ts.load("results/model.topicsieve")
    assert (model.batch_size, "refund" in model.vocabulary_) == (100, False)
    assert "random sample of 400" in run("apply results stored --out out.csv").out
    assert Path("out.csv").read_bytes() == Path("results/documents.csv").read_bytes()
    run("correlations stored --out links")
    assert "invoice" in run("neighbours links vat").out
    assert "in memory" in run("fit stored --out results --label-column team", fails=True).err
    assert "already read" in run("fit stored --out results --text-column team", fails=True).err


def test_a_cluster_gives_the_single_machines_topics(run):
    fit = "fit tickets.csv --model lda --topics 5"
    run(f"{fit} --out alone")
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "processes": False,
        "protocol": "tcp",
    }
    with distributed.LocalCluster(n_workers=1, **settings) as cluster:
        run(f"{fit} --out shared --scheduler {cluster.scheduler_address}")
    alone, shared = (pl.read_csv(f"{name}/topics.csv")[:, :4] for name in ("alone", "shared"))
    assert_frame_equal(alone, shared, abs_tol=1e-3)
