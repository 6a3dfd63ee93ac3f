"""Codes and searches on tickets whose themes are known."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, best_f1, known_analysis, known_model, with_rows
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.retrieval import Search
from topicsieve.search.feedback import grow
from topicsieve.themes.weights import tf_idf

CODE = len(known_model().components_)  # The number of the first code.
RULE = '"to be" OR (zorblax* NOT parcel)'
NEW = ["To be or not", "a Zorblaxian refund", "zorblaxian parcel", "be to refund", None]


def taken(analysis, code):
    found = analysis.similar(code)["document"].to_list()
    return analysis.corpus.table["ticket"].is_in(found).to_numpy()


def ids_of(theme, n=3):
    return TICKETS.filter(theme=theme)["ticket"][:n].to_list()


@cache
def dialects():
    """Twelve themes, each told in two dialects that share no word, and taught by embeddings."""
    rng = np.random.default_rng(0)
    themes, dialect = np.repeat(np.arange(12), 30), rng.integers(2, size=(360, 1))
    words = 10 * themes[:, None] + 5 * dialect + rng.integers(5, size=(360, 6))
    texts = [" ".join(f"w{word}x" for word in row) for row in words]
    vectors = np.eye(12)[themes] + rng.normal(0, 0.05, (360, 12))
    model = ts.TopicModel(12, random_state=0).fit(texts, embeddings=vectors)
    return ts.Analysis(model, texts), themes


def test_a_rule_holds_exactly_in_a_saved_model_on_words_that_it_never_saw(tmp_path):
    analysis = ts.Analysis(known_model(), with_rows("it has to be")).add_code(
        ts.Code("R", rule=RULE)
    )
    analysis.model.save(tmp_path / "model")
    model, expected = ts.load(tmp_path / "model"), [True, True, False, False, False]
    assert (model.assign(NEW) == CODE).tolist() == expected
    assert (model.transform(NEW).argmax(axis=1) == CODE).tolist() == expected
    assert (model.mentions(NEW)[:, CODE] > 0).tolist() == expected
    assert model.topic_codes_[CODE] == [ts.Code("R", rule=RULE)]
    with pytest.raises(ts.InputError, match="reads texts"):
        model.assign(model.pipeline_.transform(NEW))


def test_two_rules_both_hold_in_mentions():
    analysis = known_analysis().add_code(ts.Code("A", rule="refund"))
    model = analysis.add_code(ts.Code("B", rule="parcel")).model
    assert model.mentions(["refund my parcel", "refund"])[:, CODE:].tolist() == [[1, 1], [1, 0]]


def test_words_take_their_rare_theme_and_not_its_host():
    found = taken(known_analysis(), ts.Code("L", words="locker"))
    searched = TICKETS["text"].str.contains("(?i)locker").fill_null(False).to_numpy()
    assert best_f1(found, "parcel locker") >= max(best_f1(searched, "parcel locker") - 0.02, 0.7)


PASSING = "My invoice shows the wrong VAT number and billing address on the invoice locker"


@pytest.mark.parametrize(
    ("parts", "mentions"),
    [({}, True), ({"rule": "NOT vat"}, False), ({"counter_examples": ids_of("invoice", 1)}, False)],
)
def test_a_document_with_a_codes_word_mentions_it_unless_the_definition_objects(parts, mentions):
    model = known_analysis().add_code(ts.Code("L", "locker", **parts), n_documents=5).model
    assert model.assign([PASSING])[0] != CODE
    assert bool(model.mentions([PASSING])[0, CODE]) == mentions
    assert not model.uncoded.coded(model.count([PASSING])).any()


def test_a_description_takes_documents_of_its_theme_and_no_others():
    found = taken(known_analysis(), ts.Code("B", description="The battery gets hot or overheats."))
    assert set(TICKETS["theme"].filter(found)) == {"battery overheats"}
    assert found.sum() > 5


def test_examples_hold_and_counter_examples_take_their_kind_away():
    words, against = "locker, battery", ids_of("battery overheats", 5)
    both = taken(known_analysis(), ts.Code("L", words))
    stray = ids_of("invoice", 1)
    one = taken(known_analysis(), ts.Code("L", words, examples=stray, counter_examples=against))
    batteries = (TICKETS["theme"] == "battery overheats").to_numpy()
    assert one[batteries].sum() < 0.2 * both[batteries].sum()
    assert one[TICKETS["ticket"].is_in(stray)].all()
    assert not one[TICKETS["ticket"].is_in(against)].any()


def test_a_rule_limits_what_examples_teach():
    examples = TICKETS.filter(~pl.col("text").str.contains("(?i)money"), theme="refund")["ticket"]
    free, limited = (
        known_analysis().similar(ts.Code("R", examples=examples[:5], rule=rule))["text"]
        for rule in (None, "NOT money")
    )
    assert free.str.contains("money").any()
    assert len(limited) > 5
    assert not limited.str.contains("money").any()


def test_a_word_that_no_document_has_yet_is_warned_of_and_found_later():
    with pytest.warns(ts.TopicSieveWarning, match="No document here"):
        model = known_analysis().add_code(ts.Code("Z", words="zorblaxian")).model
    assert (model.assign(NEW) == CODE).tolist() == [False, True, True, False, False]


def test_a_counter_example_is_left_out_even_if_it_alone_has_the_word():
    analysis = ts.Analysis(known_model(), with_rows("a wasp in the parcel"))
    with pytest.warns(ts.TopicSieveWarning, match="No document here"):
        assert analysis.similar(ts.Code("W", "wasp", counter_examples=["x0"])).is_empty()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({}, "needs words"),
        ({"rule": "(late"}, "does not close"),
        ({"examples": "00001"}, "must be a list"),
        ({"rule": "late", "counter_examples": ["00001"]}, "narrow it with NOT"),
        ({"examples": ["00001"], "counter_examples": ["00001"]}, "both an example"),
        ({"examples": ["00001"], "rule": "zorblax"}, "rule does not match"),
    ],
)
def test_a_definition_that_makes_no_sense_is_refused(parts, message):
    with pytest.raises(ts.InputError, match=message):
        known_analysis().add_code(ts.Code("X", **parts))


def test_an_address_among_the_ids_is_not_saved(tmp_path):
    ids = [f"user{n}@example.org" for n in range(400)]
    analysis = ts.Analysis(known_model(), ts.Corpus(TICKETS["text"][:400], ids=ids))
    model = analysis.add_code(ts.Code("X", examples=ids[1:3])).model
    model.save(tmp_path / "model")
    assert b"example.org" not in (tmp_path / "model").read_bytes()
    assert analysis.add_code(model.topic_codes_[CODE][0]).model.topic_keys() == model.topic_keys()


def test_search_says_how_each_document_was_found():
    analysis = ts.Analysis(known_model(), with_rows("Two WASPS", "a wasp"))
    found = analysis.search("wasp?")["document", "found_by", "matched"]
    assert found.rows() == [("x1", "words", "wasp"), ("x0", "other form", "wasps")]


def test_search_by_meaning_finds_the_other_dialect_and_works_in_batches():
    analysis, themes = dialects()
    found = analysis.search("w0x")
    assert set(themes[found["document"].cast(int)]) == {0}
    by_meaning = found.filter(found_by="meaning")
    assert by_meaning["text"].str.contains("w[5-9]x").any()
    assert by_meaning["score"].is_sorted(descending=True)
    for exact in (analysis.search("w0x", exact=True), analysis.search('"w0x"')):
        assert len(exact) == len(found) - len(by_meaning)
    model, corpus = analysis.model, analysis.corpus
    search = Search.learn(Assignment.infer(model, corpus), "w0x")
    parts = [search.find(Assignment.infer(model, corpus[rows])) for rows in np.s_[:17, 17:]]
    assert pl.concat(parts).sort("document").equals(found.sort("document"))


def test_a_document_with_a_seeds_word_mentions_it_before_and_after_an_edit():
    seeds = {"lockers": ["locker", "compartment"]}
    analysis = ts.Analysis(ts.TopicModel(5, seeds=seeds, random_state=0), TICKETS["text"])
    other = next(name for name in analysis.model.topic_names_ if name != "lockers")
    texts = [PASSING, PASSING.removesuffix("locker")]
    for model in (analysis.model, analysis.merge([other, "lockers"], "lockers").model):
        assert model.mentions(texts)[0, model.topic_names_.index("lockers")]
    assert not analysis.model.mentions(texts)[1, analysis.model.topic_names_.index("lockers")]


def test_a_seed_takes_its_rare_theme_and_not_its_host_now_and_later(tmp_path):
    model = ts.TopicModel(5, seeds={"lockers": ["locker"]}, random_state=0).fit(TICKETS["text"])
    model.save(tmp_path / "model")
    later = ts.datasets.support_tickets(1500, random_state=1)
    for table in (TICKETS, later):
        found = ts.load(tmp_path / "model").assign(table["text"]) == model.seeds_["topic"][0]
        searched = table["text"].str.contains("(?i)locker").fill_null(False).to_numpy()
        ours, theirs = (best_f1(own, "parcel locker", table) for own in (found, searched))
        assert ours >= max(theirs - 0.02, 0.7)


def test_examples_that_are_like_nothing_else_are_not_grown():
    odd = [
        f"Zebra quagga okapi tapir gazelle in my parcel, {word}" for word in ("one", "two", "six")
    ]
    counts = ts.TextPipeline().fit_transform([*odd, *TICKETS["text"][:500]])
    assert grow(tf_idf(counts), np.arange(3)).tolist() == [0, 1, 2]
    assert len(grow(tf_idf(counts), 3 + np.arange(3))) > 10


def test_a_code_is_not_described_by_words_that_every_topic_has():
    filler = ["", "I am not happy. ", "Not good, not at all. "]
    texts = [filler[row % 3] + (text or "") for row, text in enumerate(TICKETS["text"][:1200])]
    analysis = ts.Analysis(ts.TopicModel(8, random_state=0), texts)
    words = analysis.add_code(ts.Code("Money", words="refund")).topics()["words"][-1].split(", ")
    assert "not" in analysis.model.vocabulary_
    assert "refund" in words
    assert "not" not in words
