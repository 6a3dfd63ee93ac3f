import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from themed import as_texts, themed
from topicsieve.arrays import unit_rows
from topicsieve.themes import tuning
from topicsieve.themes.ngrams import character_ngrams, need_ngrams, smooth_by_ngrams
from topicsieve.themes.weights import column_idf

TEXTS = ts.datasets.support_tickets(600)["text"].drop_nulls().to_list()


def shared_ngrams(texts):
    ngrams = character_ngrams(pl.Series(texts))
    return (ngrams @ ngrams.T).toarray()


def test_ngrams_are_the_five_character_windows_that_occur_twice():
    texts = ["abcdefg", "xbcdefx", "", "abc", "defgh abcde abcde", "ñandú", "el ñandú"]
    windows = [{f" {text}"[at : at + 5] for at in range(len(text) - 3)} for text in texts]
    between = ~np.eye(len(texts), dtype=bool)
    expected = np.array([[len(a & b) for b in windows] for a in windows])
    assert (shared_ngrams(texts) == expected)[between].all()
    assert expected[between].sum() == 10


@pytest.mark.parametrize(
    "texts",
    [
        ["kreditkarte gesperrt", "kreditkartenlimit", "passwort vergessen"],
        ["how many left", "how many gone", "left behind"],
        ["足球比赛", "篮球教练", "股票下跌"],
    ],
)
def test_texts_without_a_counted_word_in_common_can_share_ngrams(texts):
    shared = shared_ngrams(texts)
    assert shared[0, 1] > shared[0, 2]
    assert shared[1, 2] == 0


def test_long_texts_and_large_collections_are_not_read_again(monkeypatch):
    long_texts = [" ".join(TEXTS[at : at + 20]) for at in range(100)]
    assert not need_ngrams(ts.TextPipeline().fit_transform(long_texts))
    assert need_ngrams(counts := ts.TextPipeline().fit_transform(TEXTS))
    monkeypatch.setattr(tuning, "NGRAM_MAX_CHARACTERS", 1000)
    assert not need_ngrams(counts)


def test_a_document_is_drawn_to_the_others_that_share_its_ngrams_and_not_to_itself():
    ngrams = character_ngrams(pl.Series(TEXTS[:40]))
    vectors = unit_rows(np.random.default_rng(0).normal(size=(40, 8)))
    held = ngrams.toarray()
    links = (held * column_idf(ngrams) / (held.sum(axis=0) - 1 + tuning.NGRAM_SHRINKAGE)) @ held.T
    np.fill_diagonal(links, 0)
    pulls = unit_rows(links @ (vectors - vectors.mean(axis=0)))
    expected = unit_rows(vectors + tuning.NGRAM_WEIGHT * pulls)
    np.testing.assert_allclose(smooth_by_ngrams(vectors, ngrams), expected, atol=1e-4)


def test_the_order_of_texts_that_differ_only_in_stop_words_does_not_matter():
    texts = TEXTS + [f"and it is that {text}" for text in TEXTS]
    first, second = (ts.TopicModel(8, random_state=0).fit(t) for t in (texts, texts[::-1]))
    np.testing.assert_array_equal(first.components_, second.components_)


def test_markup_and_the_words_that_the_user_drops_are_no_part_of_the_ngrams():
    plain = as_texts(themed([150, 50], length=10)[0])
    marked = [f"<p>{text}</p> Acme" if row % 2 else text for row, text in enumerate(plain)]
    model = ts.TopicModel(8, pipeline=ts.TextPipeline(drop_words=["acme"]), random_state=0)
    expected = ts.TopicModel(8, random_state=0).fit(plain).components_
    np.testing.assert_array_equal(model.fit(marked).components_, expected)


def test_the_model_reads_the_ngrams(monkeypatch):
    with_ngrams = ts.TopicModel(8, random_state=0).fit(TEXTS)
    monkeypatch.setattr(tuning, "NGRAM_MAX_WORDS", 0)
    without = ts.TopicModel(8, random_state=0).fit(TEXTS)
    assert not np.array_equal(with_ngrams.components_, without.components_)
