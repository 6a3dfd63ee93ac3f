import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topicsieve as ts
from topicsieve.search import query as query_module
from topicsieve.search.query import Query

CASES = json.loads(Path(__file__).with_name("cases.json").read_text("utf-8"))


@cache
def pipeline(language="en", **settings):
    return ts.TextPipeline(language=language, segment=False, **settings).fit(["parcel box"])


def found(query, documents, fitted=None):
    return Query(query, fitted or pipeline()).matches(ts.Corpus(documents)).tolist()


@pytest.mark.parametrize(("query", "meaning"), CASES["read_as"])
def test_how_a_query_is_read(query, meaning):
    assert str(Query(query, pipeline())) == meaning
    assert str(Query(meaning, pipeline())) == meaning


@pytest.mark.parametrize(("query", "message"), CASES["refused"])
def test_a_bad_query_is_told_what_is_wrong(query, message):
    with pytest.raises(ts.InputError, match=re.escape(message)):
        Query(query, pipeline())


@pytest.mark.parametrize("case", CASES["matches"], ids=lambda case: case["query"])
def test_what_a_query_finds_and_where(case):
    query = Query(case["query"], pipeline(case["language"]))
    texts = [re.sub(r"[][]", "", text) for text in case["finds"]]
    expected = [True] * len(texts) + [False] * len(case["misses"])
    assert query.matches(ts.Corpus(texts + case["misses"])).tolist() == expected
    for text, marked in zip(texts, case["finds"], strict=True):
        for start, stop in reversed(query.spans(text)):
            text = f"{text[:start]}[{text[start:stop]}]{text[stop:]}"
        assert text == marked


PIECES = st.sampled_from([*"ab s*\"'()-|[]\\.^$é\u0301ß退,?#~&<", " OR ", " NOT ", " or "])


@given(st.lists(PIECES | st.characters(codec="utf-8"), max_size=12).map("".join))
def test_any_query_runs_or_is_refused(text):
    try:
        query = Query(text, pipeline())
    except ts.InputError as error:
        assert "The query" in str(error)  # noqa: PT017
    else:
        assert len(query.matches(ts.Corpus([text, None]))) == 2
        assert all(0 <= start <= stop <= len(text) for start, stop in query.spans(text))


@pytest.mark.parametrize("query", ["(" * 500 + "a" + ")" * 500, "NOT " * 500 + "a", "a " * 9000, 5])
def test_a_query_past_the_limits_is_refused(query):
    with pytest.raises(ts.InputError, match=r"more than|may have|must be text"):
        Query(query, pipeline())


def test_batches_change_nothing(monkeypatch):
    texts = ["late parcel", None, "lost parcels", "late", "parcel"]
    monkeypatch.setattr(query_module, "_BATCH", 2)
    assert found("parcel NOT late", texts) == [False, False, True, False, True]


def test_token_lists_have_phrases_and_counts_have_none():
    tokens = [["money", "back"], ["back", "money"], ["Money_Back"]]
    fitted = ts.TextPipeline().fit(tokens)
    assert found('"money back"', tokens, fitted) == [True, False, False]
    assert found("money_back", tokens, fitted) == [False, False, True]
    counts = ts.Corpus(np.array([[1, 1], [1, 0]]), vocabulary=["money", "back"])
    assert Query("money back", fitted).matches(counts).tolist() == [True, False]
    assert not Query('"money back"', fitted).matches(counts).any()


def test_lemmas_give_the_forms_that_no_ending_shows():
    pytest.importorskip("simplemma")
    assert found("mouse", ["two mice", "moose"]) == [False, False]
    assert found("mouse", ["two mice", "moose"], pipeline(lemmas=True)) == [True, False]
