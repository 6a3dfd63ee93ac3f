"""Outcomes and effects through `Analysis`, `LargeAnalysis` and the command line."""

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from topicsieve.cli import main


@pytest.fixture(scope="module")
def tickets():
    table = ts.datasets.support_tickets(900)
    slow = (table["theme"] == "login").to_numpy()
    minutes = np.random.default_rng(0).lognormal(3 + 1.5 * slow, 0.7)
    regards = pl.when(channel="chat").then(pl.lit(" Cheerio.")).otherwise(pl.lit(""))
    return table.with_columns(
        pl.Series("minutes", minutes.round(1)).cast(pl.String).str.replace(r"\.", ","),
        text=pl.col("text") + regards,
    )


@pytest.fixture(scope="module")
def analysis(tickets):
    model = ts.TopicModel(8, random_state=0)
    corpus = ts.Corpus(tickets, ids=tickets["ticket"])
    return ts.Analysis(model, corpus, outcome_column="minutes", outcome_better="lower")


@pytest.fixture(scope="module")
def documents(analysis):
    return analysis.documents().with_columns(pl.col("minutes").str.replace(",", ".").cast(float))


@pytest.fixture(scope="module")
def login(documents):
    return documents.filter(theme="login")["topic"].mode()[0]


def test_the_slow_topic_is_the_first_finding_and_its_mean_is_its_documents(
    analysis, documents, login
):
    row = analysis.topics().row(login, named=True)
    assert row["outcome_differs"] == "worse"
    assert row["outcome_mean"] == pytest.approx(documents.filter(topic=login)["minutes"].mean())
    assert analysis.findings()["kind", "topic"].row(0) == ("worse", login)
    mentioning = documents.filter(pl.col(f"mentions_{login}") == 1)["minutes"]
    by_mention = analysis.outcomes().filter(level="topic", basis="mention", topic=login)
    assert by_mention["total"][0] == pytest.approx(mentioning.sum())


def test_typical_examples_have_a_usual_outcome(analysis, documents):
    for level in ("topic", "subtopic"):
        place = (pl.col("minutes").rank() / (pl.len() + 1)).over(level)
        places = documents.filter(pl.len().over(level) > 20).select(document="ticket", place=place)
        quoted = analysis.examples(level).filter(kind="typical").join(places, "document")["place"]
        assert len(quoted) > 20
        assert quoted.is_between(0.2, 0.8).all()


def test_a_folder_and_batches_give_the_same_outcomes(analysis, tickets, tmp_path):
    analysis.save(tmp_path / "a")
    assert ts.Analysis.open(tmp_path / "a").outcomes().equals(analysis.outcomes())
    tickets.write_csv(tmp_path / "in.csv")
    corpus = ts.Corpus.read(tmp_path / "in.csv", text_column="text")
    batches = [corpus[start : start + 250] for start in range(0, 900, 250)]
    large = ts.LargeAnalysis(lambda: batches, outcome_column="minutes", outcome_better="lower")
    topics = large.save(analysis.model, tmp_path / "b")
    first, second = ((tmp_path / name / "outcomes.csv").read_bytes() for name in "ab")
    assert first == second
    assert topics["example"].equals(analysis.topics()["example"])


def test_an_effect_is_the_difference_between_the_groups(analysis, documents, login):
    shares = dict(documents.group_by("channel").agg(pl.col("topic").eq(login).mean()).rows())
    row = analysis.effects("channel", basis="main").table.filter(topic=login).row(1, named=True)
    assert (row["term"], row["differs"]) == ("channel[email vs chat]", "below")
    assert row["estimate"] == pytest.approx(shares["email"] - shares["chat"])
    subtopics = analysis.effects("channel", level="subtopic", basis="mention").table
    assert len(subtopics) == 3 * len(analysis.subtopics())


def test_passages_are_added_up_to_their_documents(tickets):
    joined = tickets.head(300).with_columns(text=pl.col("text") + " " + pl.col("text").reverse())
    cut = ts.Analysis(
        ts.LDA(4, random_state=0),
        joined,
        passage_length=10,
        outcome_column="minutes",
        outcome_better="lower",
    )
    passages = cut.passages().filter(pl.col("topic") >= 0)
    expected = passages.group_by("topic").agg(pl.n_unique("document_id")).sort("topic")
    assert (
        cut.outcomes().filter(basis="main")["documents"].to_list()
        == expected["document_id"].to_list()
    )
    assert cut.effects("channel").n_documents == 300
    assert set(cut.group_words("channel")["word"]) == {"cheerio"}


def test_the_command_writes_a_table_a_picture_and_words(analysis, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["effects", str(tmp_path / "a"), *map(str, arguments)])
        return stop.value.code, "".join(capsys.readouterr())

    analysis.save(tmp_path / "a")
    code, printed = run("channel + opened", "-o", tmp_path / "e.csv", "--plot", tmp_path / "e.svg")
    assert code == 0
    assert "channel[email vs chat]" in printed
    expected = analysis.effects("channel + opened").table["estimate"]
    np.testing.assert_allclose(pl.read_csv(tmp_path / "e.csv")["estimate"], expected)
    assert "<svg" in (tmp_path / "e.svg").read_text(encoding="utf-8")
    assert "cheerio" in run("channel", "--words")[1]
    code, printed = run("__import__('os').getcwd()")
    assert code == 1
    assert "cannot be read" in printed
