"""Learning and counting phrases."""

import pytest

from topicsieve import TextPipeline


@pytest.fixture(scope="module")
def tickets():
    filler = [f"topic{n % 40} item{n % 37} and thing{n % 31}" for n in range(200)]
    return [
        *filler,
        *["my credit card was stolen"] * 6,
        *["the card is not working"] * 3,
        *["card working again", "I have not been paid", "still not paid"],
        *["red, apple"] * 6,
        *["green of pear"] * 6,
        "big deal " * 10,
    ]


def test_phrases_are_pairs_that_many_documents_write_together(tickets):
    assert TextPipeline().fit(tickets).phrases_ == ["not paid", "not working"]
    assert TextPipeline(phrases=True).fit(tickets).phrases_ == [
        "credit card",
        "not paid",
        "not working",
    ]
    assert TextPipeline(phrases=False).fit(tickets).phrases_ == []


def test_phrase_is_counted_beside_its_words(tickets):
    pipeline = TextPipeline(phrases=True).fit(tickets)
    row = pipeline.transform(["stolen", "Credit card isn't working", "credit"])[1]
    found = [pipeline.vocabulary_[column] for column in row.indices]
    assert found == ["card", "credit", "credit card", "not", "not working", "working"]


def test_phrase_does_not_cross_punctuation_or_documents(tickets):
    pipeline = TextPipeline(phrases=True).fit(tickets)
    counts = pipeline.transform(["credit. Card", "credit", "card", "not, working"])
    assert counts.sum() == 6


def test_spans_point_at_the_characters_of_each_term(tickets):
    text = "😀 é <b>Credit  Card</b> isn’t working, zebra"
    spans = TextPipeline(phrases=True).fit(tickets).spans(text)
    assert [(text[start:stop], term) for start, stop, term in spans] == [
        ("Credit", "credit"),
        ("Credit  Card", "credit card"),
        ("Card", "card"),
        ("isn’t", "not"),
        ("isn’t working", "not working"),
        ("working", "working"),
    ]
