"""The page's search, on the cases that the Python one must pass too."""

import json
import random
import re
from functools import cache
from pathlib import Path

import pytest

import topicsieve as ts
from topicsieve.report.explorer import search_tables
from topicsieve.report.rendering import bundle
from topicsieve.search.query import Query

CASES = json.loads((Path(__file__).parents[1] / "search" / "cases.json").read_text("utf-8"))
RUN = """(cases) => cases.map(([query, texts, tables]) => {
  const { Search } = modules["explorer/search/matching.js"];
  const { fold } = modules["explorer/search/patterns.js"];
  try {
    const search = new Search(query, tables);
    const marked = (text) => search.spans(text).sort((a, b) => b[0] - a[0])
      .reduce((t, [a, b]) => `${t.slice(0, a)}[${t.slice(a, b)}]${t.slice(b)}`, text);
    const found = texts.filter((text) => search.matches(text, fold(text)));
    return { meaning: search.meaning, found, marked: found.map(marked) };
  } catch (error) {
    return { error: error.message };
  }
})"""


@cache
def pipeline(language):
    return ts.TextPipeline(language=language, segment=False).fit(["parcel box"])


@pytest.fixture(scope="module")
def run(browser):
    page = browser.new_page(offline=True)
    page.add_script_tag(content=bundle("explorer/search/matching.js"))

    def run_cases(cases):
        tables = {language: search_tables(pipeline(language)) for *_, language in cases}
        given = json.dumps([(query, texts, tables[language]) for query, texts, language in cases])
        return page.evaluate(f"(text) => ({RUN})(JSON.parse(text))", given)

    return run_cases


def test_how_queries_are_read(run):
    results = run([(query, [], "en") for query, _ in CASES["read_as"]])
    assert [result.get("meaning") for result in results] == [read for _, read in CASES["read_as"]]


def test_bad_queries_are_told_what_is_wrong(run):
    results = run([(query, [], "en") for query, _ in CASES["refused"]])
    for (query, message), result in zip(CASES["refused"], results, strict=True):
        assert message in result.get("error", ""), query


def test_what_queries_find_and_where(run):
    cases = [
        (
            c["query"],
            [re.sub(r"[][]", "", text) for text in c["finds"]] + c["misses"],
            c["language"],
        )
        for c in CASES["matches"]
    ]
    assert [result.get("marked") for result in run(cases)] == [c["finds"] for c in CASES["matches"]]


def test_random_queries_find_what_they_do_in_python(run):
    words = "late lost the a or and OR AND NOT not e-mail café cards 3.5 c++ IT 退款 's"
    parts = [*words.split(), *"()\"-*?,|'/\\[]{}^$.+&#", *" " * 30]
    texts = [
        "The card is late",
        "lost e-mails (3.5)",
        "Cafe, c++ or IT?",
        "我要退款 a$b",
        "café isn't",
    ]
    rng, corpus = random.Random(0), ts.Corpus(texts)
    queries = ["".join(rng.choices(parts, k=rng.randint(1, 9))) for _ in range(200)]
    for text, result in zip(queries, run([(q, texts, "en") for q in queries]), strict=True):
        try:
            query = Query(text, pipeline("en"))
        except ts.InputError as error:
            assert str(error).endswith(result["error"].removeprefix("This search")), text  # noqa: PT017
        else:
            found = corpus.texts.filter(query.matches(corpus)).to_list()
            assert (result.get("meaning"), result.get("found")) == (str(query), found), text
