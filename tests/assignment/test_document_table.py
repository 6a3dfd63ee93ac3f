import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, known_model
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import document_table, passage_table
from topicsieve.corpus.parquet import read_corpus, write_corpus

# As a spreadsheet shows it, the texts are in rows 4, 5, 7 and 9.
SHEET = 'Survey 2024\n\nid,text,more\na,refund,x\nb,"late\ndelivery",y\n,,\nc,login,z\nid,text,more\nd,,w\n'  # noqa: E501


def table_of(corpus):
    return document_table(Assignment.infer(known_model(), corpus))


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "survey.csv").write_text(SHEET)
    with pytest.warns(ts.TopicSieveWarning, match="header"):
        yield tmp_path / "survey.csv"


def test_rows_are_numbered_as_in_a_spreadsheet(sheet, tmp_path):
    corpus = ts.Corpus.read(sheet, "text")
    assert corpus.table.columns == ["id", "text", "more"]
    assert table_of(corpus)["id", "file_row"].rows() == [("a", 4), ("b", 5), ("c", 7), ("d", 9)]
    assert corpus[[3, 1]].file_rows.to_list() == [9, 5]
    batches = ts.Corpus.batches(sheet, 3, text_column="text")
    assert [batch.file_rows.to_list() for batch in batches] == [[4, 5, 7], [9]]
    write_corpus(tmp_path / "corpus.parquet", corpus)
    assert read_corpus(tmp_path / "corpus.parquet").file_rows.to_list() == [4, 5, 7, 9]


def test_the_answers_of_one_respondent_share_a_row_and_keep_their_ids(sheet):
    table = table_of(ts.Corpus.read(sheet, ["text", "more"]))
    assert table["document_id", "file_row"].rows()[:3] == [("a/1", 4), ("a/2", 4), ("b/1", 5)]


def test_ids_are_kept_beside_other_columns():
    corpus = ts.Corpus(["refund", "login"], ids=["x", "y"], columns={"app": ["a", "b"]})
    table = table_of(corpus)
    assert table[:, :2].to_dict(as_series=False) == {"id": ["x", "y"], "app": ["a", "b"]}
    assert "file_row" not in table
    assert table_of(ts.Corpus(["refund"], columns={"app": ["a"]})).columns[:2] == ["app", "topic"]


def test_shares_are_written_without_exponents():
    texts = TICKETS["text"][:200]
    shares = table_of(ts.Corpus(texts)).select(pl.col(r"^topic_\d+$"))
    assert "e" not in shares.write_csv(include_header=False)
    assert np.abs(shares.to_numpy() - known_model().transform(texts)).max() < 1e-5


def test_a_text_mentions_what_its_passages_do():
    texts = ["\n\n".join(TICKETS["text"][n : n + 10]) for n in range(0, 300, 10)]
    passages = Assignment.fit(ts.TopicModel(5, random_state=0), ts.Corpus(texts), 20)
    marks = pl.col(r"^mentions_\d+$")
    expected = passage_table(passages).group_by("document_id", maintain_order=True).agg(marks.max())
    assert document_table(passages).select(marks).equals(expected.select(marks))
    assert expected.select(pl.sum_horizontal(marks)).to_series().max() > 2
