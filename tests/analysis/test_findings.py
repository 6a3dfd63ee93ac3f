"""What travels with the findings: warnings, the range of the dates, and the model's tree."""

import html
import random
from functools import partial

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, known_model
from topicsieve.analysis.breakdown import Breakdown, ReportSettings
from topicsieve.analysis.report_tables import topic_dendrogram
from topicsieve.cli.summaries import say_dates

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")


def saved(analysis, folder):
    """The table of topics and the report's text, as they are written."""
    analysis.save(folder)
    page = html.unescape((folder / "report.html").read_text("utf-8"))
    return pl.read_csv(folder / "topics.csv", infer_schema=False), page


def article(page, topic):
    return page.split(f'<article id="topic-{topic}"')[1].split("</article>")[0]


def test_the_range_of_the_dates_is_recorded_and_printed(capsys):
    days = ["0000-01-01", "3 Sept 2024", *["25/12/2024"] * 97, "2025-02-20"]
    table = TICKETS.head(100).with_columns(opened=pl.Series(days))
    record = ts.Analysis(known_model(), table, date_column="opened", period="month").methods()
    assert record["Input"]["Dates"] == "3 Sep 2024 to 20 Feb 2025, by month"
    assert record["Input"]["Without a date"] == "1"
    say_dates(Breakdown.of(table, "", ReportSettings([], "opened", None, "month", None)))
    printed = "Dates: 3 Sep 2024 to 20 Feb 2025, by month; 1 without a date."
    assert capsys.readouterr().out.strip() == printed


def test_warnings_about_the_input_reach_the_report_of_a_reopened_folder(tmp_path):
    days = TICKETS["opened"].cast(pl.String).scatter([3, 4], "1900-01-01")
    table = TICKETS.with_columns(opened=days, channel=TICKETS["channel"].clone().scatter(0, "CHAT"))
    analysis = ts.Analysis(known_model(), table, date_column="opened", group_columns="channel")
    analysis.save(tmp_path)
    topics, page = saved(ts.Analysis.open(tmp_path).rename(0, "Late"), tmp_path)
    assert "2 of 2,500 cells hold a placeholder" in page
    assert 'counting "CHAT" as "chat"' in page
    assert topics["trend"].count() > 0
    assert (topics["warnings"].fill_null("") == "dates").equals(topics["trend"].is_not_null())
    found = pl.read_csv(tmp_path / "findings.csv")
    assert (found["warnings"].fill_null("") == "dates").equals(found["since"].is_not_null())


def test_a_warning_about_the_whole_model_stands_beside_every_topic(tmp_path):
    rng, words = random.Random(0), " ".join(TICKETS["text"][:500]).split()
    noise = [" ".join(rng.choices(words, k=30)) for _ in range(400)]
    ts.Analysis(ts.TopicModel(6, random_state=0), noise).save(tmp_path)
    topics, page = saved(ts.Analysis.open(tmp_path).merge([0, 1]), tmp_path)
    assert topics["warnings"].fill_null("").str.contains("may be arbitrary").all()
    assert topics["warning_messages"].str.contains("no more than by chance").all()
    assert "no more than by chance" in page.split('<section id="topics">')[0]
    assert all("no more than by chance" in article(page, topic) for topic in range(5))


def test_a_warning_about_a_topic_follows_it_through_edits(tmp_path):
    model = ts.TopicModel(6, seeds={"Bills": ["invoice", "zebra"]}, random_state=0)
    analysis = ts.Analysis(model, TICKETS.head(600))
    analysis.save(tmp_path)
    others = [name for name in model.topic_names_ if name != "Bills"]
    edited = ts.Analysis.open(tmp_path).drop(others[0]).rename("Bills", "Invoices")
    topics, page = saved(edited, tmp_path)
    warned = topics.filter(pl.col("warning_messages").str.contains("zebra"))
    assert warned["name"].to_list() == ["Invoices"]
    shown = [str(topic) for topic in range(5) if "zebra" in article(page, topic)]
    assert shown == warned["topic"].to_list()


def branches(drawn):
    """The topics under each join of a drawn tree, the lowest join first."""
    under = {(float(place), 0.0): {int(topic)} for place, topic in enumerate(drawn.order)}
    for left, left_height, right, right_height, height in drawn.joins:
        under[(left + right) / 2, height] = under[left, left_height] | under[right, right_height]
    return list(under.values())[len(drawn.order) :]


def test_the_reports_tree_joins_topics_as_resize_does():
    model = ts.TopicModel(8, random_state=0).fit(TICKETS["text"].head(600))
    joined = branches(topic_dendrogram(model, np.eye(8)))
    for n_topics, topics in zip(range(7, 0, -1), joined, strict=True):
        coarser = model.resize(n_topics).inner_.topic
        [branch] = set(coarser[np.isin(model.inner_.topic, list(topics))])
        assert set(model.inner_.topic[coarser == branch]) == topics

    analysis = ts.Analysis(model, TICKETS.head(600))
    assert branches(topic_dendrogram(analysis.rename(0, "First").model, np.eye(8))) == joined
    assert branches(topic_dendrogram(analysis.split(0, 2).model, np.eye(9)))[0] == {0, 8}


@pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")
@pytest.mark.parametrize("route", ["reopened", "batches", "store", "classifier"])
def test_what_the_readers_left_out_is_in_the_report(route, tmp_path):
    rows = TICKETS.head(300).select("text", "team", amount=pl.lit("1"))
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").write_text(rows[:150].write_csv(), "utf-8")
    (tmp_path / "in" / "b.csv").write_text(rows[150:].write_csv() + "Total,,300\n", "utf-8")
    (tmp_path / "in" / "c.csv").write_text(rows[:50].write_csv(), "utf-8")
    (tmp_path / "in" / "Secret plan.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(50))
    corpus, out = ts.Corpus.read(tmp_path / "in", "text"), tmp_path / "out"
    model = ts.ARTM(3, random_state=0).fit(corpus)
    if route == "reopened":
        ts.Analysis(model, corpus).save(out)
        ts.Analysis.open(out).rename(0, "First").save(out)
    elif route == "batches":
        batches = partial(ts.Corpus.batches, tmp_path / "in", 100, text_column="text")
        ts.LargeAnalysis(batches).save(model, out)
    elif route == "store":
        store = ts.StoredCorpus.create(tmp_path / "in", tmp_path / "store", text_column="text")
        ts.LargeAnalysis(store).save(model, out)
    else:
        ts.Labelling(ts.TopicClassifier(random_state=0), corpus, "team").save(out)
    page = (out / "report.html").read_text("utf-8")
    assert "part of the input: 1 file; a row of totals." in page
    assert "Secret" not in page
    if route != "classifier":
        assert pl.read_csv(out / "topics.csv")["warnings"].str.contains("left out").all()


def test_stray_dates_are_reported_and_change_no_finding():
    days = TICKETS["opened"].cast(pl.String)
    typos, blanks = (days.clone().scatter([3, 4], cell) for cell in ("2027-11-05", None))
    with pytest.warns(ts.TopicSieveWarning, match="2 of the dates lie in months.*Nov 2027"):
        stray = ts.Analysis(known_model(), TICKETS.with_columns(typos), date_column="opened")
    clean = ts.Analysis(known_model(), TICKETS.with_columns(blanks), date_column="opened")
    assert len(clean.findings()) > 0
    assert stray.findings().equals(clean.findings())
    assert stray.by_period().equals(clean.by_period())


@pytest.mark.parametrize("route", ["memory", "batches"])
def test_the_answers_of_one_respondent_are_not_independent(route, tmp_path):
    table = TICKETS.head(1200).sort("theme").select("text", person=pl.int_range(pl.len()) // 40)
    table = table.with_columns(
        side=pl.Series(np.random.default_rng(0).choice(["a", "b"], 30)[table["person"]])
    )

    def found(rows):
        if route == "memory":
            return ts.Analysis(known_model(), rows, group_columns="side").findings()
        large = ts.LargeAnalysis(
            lambda: map(ts.Corpus, rows.iter_slices(500)), group_columns="side"
        )
        large.save(known_model(), tmp_path)
        return large.results.tables.findings

    assert len(found(table)) > 0
    assert found(table.rename({"person": "Respondent"})).is_empty()


def test_groups_keep_their_order_and_their_marks_their_real_names():
    is_login = pl.col("theme") == "login"
    table = TICKETS.with_columns(
        age=pl.when(is_login).then(pl.lit("Under 18")).otherwise(pl.lit("18-64")),
        agent=pl.when(is_login).then(pl.lit("zoe@example.org")).otherwise(pl.lit("al@example.org")),
    )
    analysis = ts.Analysis(known_model(), table, group_columns=["age", "agent"])
    assert analysis.by_group().filter(topic=2)["group", "differs"].rows() == [
        ("Under 18", "above"), ("18-64", "below"),
        ("al@example.org", "below"), ("zoe@example.org", "above"),
    ]  # fmt: skip
    assert "example.org" not in analysis.findings().write_csv()
