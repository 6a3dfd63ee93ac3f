import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, best_f1, known_analysis

NEXT = ts.datasets.support_tickets(600, next_month=True)


@pytest.fixture(scope="module")
def model():
    return ts.TopicModel(20, random_state=0).fit(TICKETS["text"])


def test_a_new_theme_is_found_with_its_documents_and_words(model):
    news = ts.Analysis(model, NEXT).news()
    [theme] = news.themes.to_dicts()
    assert "customs" in theme["words"]
    assert (
        best_f1(
            (news.documents["new_theme"] == theme["name"]).fill_null(False).to_numpy(),
            "customs fee",
            NEXT,
        )
        > 0.9
    )
    doubtful = news.documents["flag"].is_not_null().to_numpy()
    assert best_f1(doubtful, "customs fee", NEXT) > 0.7
    assert news.unknown_words["word"][0] == "customs"
    assert news.unknown_share == pytest.approx(model.pipeline_.unknown_share(NEXT["text"]), rel=0.1)


def test_more_of_the_same_is_no_news(model):
    news = ts.Analysis(model, NEXT.filter(pl.col("theme") != "customs fee")).news()
    assert news.themes.is_empty()
    assert news.unknown_share < 0.001
    assert (news.topics["now"] - news.topics["in_fit"]).abs().max() < 0.06


def test_a_dropped_topic_does_not_come_back_as_news():
    news = ts.Analysis(known_analysis().drop(1).model, TICKETS.head(500)).news()
    assert not news.themes["words"].str.contains("refund").any()


@pytest.mark.parametrize(
    "texts", [["zebra"], [None] * 9, ["the same words"] * 9, list("abcdefghi")]
)
def test_a_file_with_next_to_nothing_keeps_its_rows(model, texts):
    assert ts.Analysis(model, texts).news().documents["topic"].to_list() == [-1] * len(texts)
