import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from topicsieve.themes import wording
from topicsieve.themes.weights import rarity, unit_rows
from topicsieve.themes.wording import drawn_together, letter_runs, read_wording

TEXTS = ts.datasets.support_tickets(600)["text"].drop_nulls().to_list()


def read(texts, **settings):
    pipeline = ts.TextPipeline(**settings)
    counts = pipeline.fit_transform(texts)
    return read_wording(counts, lambda: pipeline._spelled(ts.Corpus(texts))), counts


def shared_runs(texts):
    found, counts = read(texts)
    runs = found.runs(counts, np.arange(len(texts)))
    return (runs @ runs.T).toarray()


def test_runs_are_the_five_letter_windows_that_occur_twice():
    texts = ["abcdefg", "xbcdefx", "", "abc", "defgh abcde abcde", "ñandú", "el ñandú"]
    windows = [{text[at : at + 5] for at in range(len(text) - 4)} for text in texts]
    products = (letter_runs(pl.Series(texts)) @ letter_runs(pl.Series(texts)).T).toarray()
    between = ~np.eye(len(texts), dtype=bool)
    expected = np.array([[len(a & b) for b in windows] for a in windows])
    assert (products == expected)[between].all()
    assert expected[between].sum() == 6


@pytest.mark.parametrize(
    "texts",
    [
        ["Kreditkarte gesperrt", "Kreditkartenlimit", "Passwort vergessen"],
        ["how many left", "how many gone", "left behind"],
        ["足球比赛", "篮球教练", "股票下跌"],
    ],
)
def test_texts_without_a_counted_word_in_common_can_share_their_wording(texts):
    shared = shared_runs(texts)
    assert shared[0, 1] > shared[0, 2]
    assert shared[1, 2] == 0


def test_markup_addresses_and_the_words_that_the_user_drops_are_no_part_of_the_wording():
    clean = ["The card is late", "My CAFÉ bill"]
    messy = [
        "<p>The card is late</p> http://example.org/a",
        "My caf&eacute; Acme bill. Best wishes",
    ]
    found, _ = read(messy, drop_words=["acme", "best wishes"])
    assert found.openings.to_list() == read(clean)[0].openings.to_list()
    assert found.openings[0] == " the card is late "


def test_a_text_that_lost_a_passage_has_no_runs():
    found, counts = read(["card stolen today", "card stolen again", "card stolen twice"])
    counts[1, counts[1].indices[0]] = 0
    assert (np.diff(found.runs(counts, np.arange(3)).indptr) > 0).tolist() == [True, False, True]


def test_long_texts_and_large_collections_are_not_read_again(monkeypatch):
    assert read(TEXTS)[0] is not None
    assert read([" ".join(TEXTS[at : at + 20]) for at in range(100)])[0] is None
    monkeypatch.setattr(wording, "MOST_LETTERS", 1000)
    assert read(TEXTS)[0] is None


def test_a_document_is_drawn_to_the_others_that_share_its_runs_and_not_to_itself():
    runs = letter_runs(pl.Series(TEXTS[:40]))
    vectors = unit_rows(np.random.default_rng(0).normal(size=(40, 8)))
    held = runs.toarray()
    links = (held * rarity(runs) / (held.sum(axis=0) - 1 + wording.DOUBT)) @ held.T
    np.fill_diagonal(links, 0)
    pulls = unit_rows(links @ (vectors - vectors.mean(axis=0)))
    expected = unit_rows(vectors + wording.PULL * pulls)
    np.testing.assert_allclose(drawn_together(vectors, runs), expected, atol=1e-4)


def test_the_order_of_texts_that_differ_only_in_stop_words_does_not_matter():
    texts = TEXTS + [f"and it is that {text}" for text in TEXTS]
    first, second = (ts.TopicModel(8, random_state=0).fit(t) for t in (texts, texts[::-1]))
    np.testing.assert_array_equal(first.components_, second.components_)


def test_the_model_reads_the_wording(monkeypatch):
    with_wording = ts.TopicModel(8, random_state=0).fit(TEXTS)
    monkeypatch.setattr(wording, "MOST_WORDS", 0)
    without = ts.TopicModel(8, random_state=0).fit(TEXTS)
    assert not np.array_equal(with_wording.components_, without.components_)
