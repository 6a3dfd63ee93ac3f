"""Subtopics in the tables, the workbook and the report, in memory and in batches."""

from functools import cache

import polars as pl
from markupsafe import escape

import topicsieve as ts
from ticket_analysis import TICKETS, known_analysis, with_rows

ROWS = with_rows("")


@cache
def fitted():
    return ts.Analysis(ts.TopicModel(4, random_state=0), ROWS, date_column="opened")


def batteries():
    subtopic = fitted().documents().filter(theme="battery overheats")["subtopic"].mode()[0]
    return fitted().subtopics().row(subtopic, named=True)


def test_a_rare_theme_without_a_topic_has_words_a_size_examples_and_a_trend():
    row, documents = batteries(), fitted().documents()
    assert "batter" in row["words"]
    assert row["documents"] == len(documents.filter(subtopic=row["subtopic"]))
    assert row["share_of_topic"] == row["documents"] / len(documents.filter(topic=row["topic"]))
    assert (row["trend"], row["easy_to_miss"] is None) == ("rising", False)
    examples = fitted().examples("subtopic").filter(subtopic=row["subtopic"])
    assert examples["passage"][0] == row["example"]
    quoted = documents.filter(pl.col("ticket").is_in(examples["document"].implode()))
    assert quoted["subtopic"].to_list() == [row["subtopic"]] * len(examples)


def test_an_empty_document_has_no_subtopic():
    assert fitted().documents()["subtopic", "subtopic_name"].row(-1) == (-1, None)


def test_the_folder_and_the_page_have_them(tmp_path):
    fitted().save(tmp_path, excel=True)
    names = fitted().subtopics().filter(pl.col("documents") > 0)["name"]
    assert pl.read_csv(tmp_path / "subtopics.csv")["name"].equals(fitted().subtopics()["name"])
    sheet = ts.Corpus.read(tmp_path / "tables.xlsx", "name", sheet="subtopics")
    assert len(sheet) == len(fitted().subtopics())
    page = (tmp_path / "report.html").read_text("utf-8")
    short_list, topics = page.split('<section id="rare">')[1].split('<section id="details">')
    assert f"<bdi>{escape(batteries()['name'])}</bdi>" in short_list
    assert all(f"<bdi>{escape(name)}</bdi>" in topics for name in names)

    known_analysis().save(tmp_path)
    assert not (tmp_path / "subtopics.csv").exists()
    assert "subtopic" not in known_analysis().documents()


def test_batches_give_the_same_counts_and_quote_even_the_rarest(tmp_path, monkeypatch):
    monkeypatch.setattr("topicsieve.curation.sampled._SAMPLED_DOCUMENTS", 80)
    corpus, model = ts.Corpus(ROWS), fitted().rename(0, "First").model
    large = ts.LargeAnalysis(lambda: [corpus[:900], corpus[900:]], date_column="opened")
    large.save(model, tmp_path)
    expected = fitted().rename(0, "First").subtopics()
    assert large.results.summaries["subtopics.csv"].drop("example").equals(expected.drop("example"))
    assert (
        not large.results.summaries["subtopics.csv"]
        .filter(pl.col("documents") > 0)["example"]
        .has_nulls()
    )
    written = pl.read_csv(tmp_path / "documents.csv", columns=["subtopic", "subtopic_name"])
    assert written.equals(fitted().documents()["subtopic", "subtopic_name"])


def test_a_text_in_passages_has_a_subtopic_of_its_own_passages_and_its_main_topic():
    texts = [" ".join(TICKETS["text"][n : n + 3]) for n in range(0, 900, 3)] + [""]
    analysis = ts.Analysis(ts.TopicModel(4, random_state=0), texts, passage_length=20)
    documents = analysis.documents().with_columns(pl.col("id").cast(pl.String))
    placed = documents.filter(pl.col("subtopic") >= 0)
    assert len(texts) > len(placed) > 0.95 * len(texts)
    passages = analysis.passages().rename({"document_id": "id"})
    assert placed.join(passages, on=["id", "topic", "subtopic"], how="anti").is_empty()
