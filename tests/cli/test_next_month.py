from pathlib import Path

import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import THEMES, known_analysis

MORE = ts.datasets.support_tickets(3000, random_state=2)
NEXT = pl.concat([MORE.sample(600, seed=0), MORE.filter(theme="invoice")])


@pytest.fixture
def fitted(run):
    known_analysis().save("results")
    NEXT.write_csv("next.csv")


@pytest.mark.usefixtures("fitted")
@pytest.mark.parametrize("route", ["--in-memory", "--out-of-core"])
def test_a_folder_gets_full_results_by_the_columns_of_the_fit(run, route):
    printed = run(f"apply results next.csv -o next --where channel!=chat {route}").out
    topics = pl.read_csv("next/topics.csv").drop_nulls("change")
    # Most tickets about logging in come by chat.
    expected = [(THEMES.index("login"), "fewer"), (THEMES.index("invoice"), "more")]
    assert topics["topic", "change"].rows() == expected
    [sentence] = pl.read_csv("next/findings.csv").filter(kind="more")["sentence"]
    assert sentence in printed
    kept = NEXT.filter(pl.col("channel") != "chat")
    assert pl.read_csv("next/documents.csv", infer_schema=False)["ticket"].equals(kept["ticket"])
    assert set(pl.read_csv("next/groups.csv")["group"]) == set(kept["channel"])
    assert Path("next/periods.csv").exists()
    page = Path("next/report.html").read_text("utf-8")
    assert "channel!=chat" in page
    then = ts.Analysis.open("results").methods()["Input"]["Dates"].partition(",")[0]
    assert f"an earlier file (<bdi>The corpus, {then}</bdi>)" in page


@pytest.mark.usefixtures("fitted")
def test_a_new_theme_leads_the_findings_and_a_missing_column_is_done_without(run):
    texts = [
        f"Kayak paddle {verb} near the harbour {n}"
        for verb in ("sank", "snapped")
        for n in range(15)
    ]
    pl.DataFrame({"text": [*NEXT["text"][:600], *texts]}).write_csv("next.csv")
    assert 'do without the column "channel"' in run("apply results next.csv -o next").err
    reopened = ts.Analysis.open("next").rename(0, "Late")
    first = reopened.findings().row(0, named=True)
    assert (first["kind"], first["documents"]) == ("new", 30)
    assert reopened.documents()["new_theme"].tail(30).to_list() == [first["name"]] * 30


@pytest.mark.usefixtures("fitted")
def test_the_fitted_results_are_never_replaced(run):
    assert "would be lost" in run("apply results next.csv -o results", fails=True).err
    assert "give --out a folder" in run("apply results next.csv -o a.csv --title A", fails=True).err


@pytest.mark.parametrize("route", ["--in-memory", "--out-of-core"])
def test_a_fit_reads_only_the_chosen_rows(run, route):
    run(f"fit tickets.csv -o out --model plsa --topics 3 --where channel=chat {route}")
    kept = pl.read_csv("tickets.csv").filter(channel="chat")
    assert pl.read_csv("out/documents.csv")["ticket"].equals(kept["ticket"])
    assert ts.load("out/model.topicsieve").topic_documents_.sum() == len(kept)


def test_a_fit_on_some_rows_is_not_silently_compared_with_all(run):
    run("fit tickets.csv -o out --model plsa --topics 3 --where channel=chat")
    assert 'The fit had --where "channel=chat"' in run("apply out tickets.csv -o next").err
