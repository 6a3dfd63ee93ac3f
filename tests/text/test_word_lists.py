"""The user's lists of words to drop and to keep."""

import pytest

from topicsieve import TextPipeline, TopicSieveWarning


def test_stop_words_and_listed_words_match_any_spelling(terms):
    assert terms("الى إِلَى البنك الأسعار", "ar", drop_words=["الاسعار"]) == ["البنك"]
    assert terms("ΕΙΝΑΙ είναι κάρτα", "el") == ["κάρτα"]


def test_stop_words_can_be_replaced_or_switched_off(terms):
    text = "The cat is a cat"
    assert terms(text, stop_words=None) == ["the", "cat", "is", "a", "cat"]
    assert terms(text, stop_words=["Cat"]) == ["the", "is", "a"]
    assert terms(text, "de", stop_words="english") == ["cat", "cat"]


def test_dropped_passage_leaves_its_words_elsewhere(terms):
    text = "Phone lost. Sent from my phone"
    assert terms(text, drop_words=["sent from my Phone", "LOST"]) == ["phone"]


def test_dropped_passage_does_not_span_documents():
    pipeline = TextPipeline(drop_words=["best regards"]).fit(["the best", "regards"])
    assert pipeline.vocabulary_ == ["best", "regards"]


def test_listed_words_that_never_occur_are_reported():
    with pytest.warns(TopicSieveWarning, match="drop_words: crad"):
        TextPipeline(drop_words=["crad", "lost"]).fit(["card lost"])
