import numpy as np
import pytest
from scipy import sparse

import near_copies
import topicsieve as ts
from near_copies import COPIES, edited
from planted import plant
from topicsieve.classification.duplicates import duplicate_groups

FOOTER = near_copies.texts(1, 80, seed=9)[0]
FORMS = {"footer": "{} " + FOOTER, "template": FOOTER[:203] + " {} " + FOOTER[204:]}


def groups_of(texts):
    pipeline = ts.TopicClassifier().default_pipeline()
    return duplicate_groups(pipeline.fit_transform(texts), pipeline.vocabulary_)


@pytest.mark.parametrize("n_words", [6, 15, 120])
@pytest.mark.parametrize("kind", COPIES)
def test_copies_join_their_original_and_nothing_else(kind, n_words):
    originals, rng = near_copies.texts(200, n_words), np.random.default_rng(1)
    first, second = groups_of(originals + [COPIES[kind](t, rng) for t in originals]).reshape(2, -1)
    assert first.tolist() == list(range(200))
    assert (first == second).mean() > 0.97


@pytest.mark.parametrize("n_words", [1, 2, 3])
def test_replies_to_the_shortest_texts_are_found(n_words):
    originals = near_copies.texts(100, n_words)
    first, second = groups_of(originals + [f"RE: AW: {t}" for t in originals]).reshape(2, -1)
    assert first.tolist() == second.tolist()
    assert len(set(first)) > 0.95 * len(first)


@pytest.mark.parametrize("n_words", [4, 12])
@pytest.mark.parametrize("share", [0.1, 0.4, 1])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_footer_or_template_joins_no_texts_and_hides_no_copy(form, share, n_words):
    own, rng = near_copies.texts(300, n_words), np.random.default_rng(1)
    own += [edited(text, rng) if n_words > 4 else f"RE: {text}" for text in own]
    texts = [form.format(t) if row % 300 < share * 300 else t for row, t in enumerate(own)]
    first, second = groups_of([*texts, form.format("")])[:-1].reshape(2, -1)
    assert len(set(first)) >= 297
    assert (first == second).mean() > 0.97


def test_signatures_that_cross_with_footers_make_no_chain():
    signatures, footers = near_copies.texts(20, 20, seed=1), near_copies.texts(7, 60, seed=2)
    own = near_copies.texts(700, 10)
    texts = [f"{text} {signatures[row % 20]} {footers[row % 7]}" for row, text in enumerate(own)]
    assert np.bincount(groups_of(texts)).max() <= 15


def test_stock_phrase_does_not_join_the_texts_that_hold_it():
    phrase = near_copies.texts(1, 8, seed=5)[0]
    texts = [f"{t} {phrase}" if row < 30 else t for row, t in enumerate(near_copies.texts(300, 25))]
    assert len(set(groups_of([*texts, phrase]))) == 301


def test_long_text_does_not_gather_the_short_ones_whose_words_it_has():
    texts = [*near_copies.texts(200, 8), " ".join(near_copies.WORDS)]
    assert len(set(groups_of(texts))) == 201


@pytest.mark.parametrize("vary", [edited, lambda text, rng: f"{text} ref{rng.integers(10**6)}"])
def test_large_families_of_copies_stay_whole(vary):
    rng = np.random.default_rng(1)
    groups = groups_of([vary(t, rng) for t in near_copies.texts(10, 20) for _ in range(60)])
    assert groups.tolist() == np.repeat(np.arange(0, 600, 60), 60).tolist()


def test_quotation_stays_with_a_large_family():
    others, rng = near_copies.texts(300, 20), np.random.default_rng(1)
    family = [*(edited(others[0], rng) for _ in range(30)), COPIES["quoted"](others[0], rng)]
    assert not groups_of(others + family)[300:].any()


def test_thread_of_nested_quotations_is_one_group():
    messages = near_copies.texts(200, 20)
    groups = groups_of([" > ".join(messages[row - row % 8 : row + 1]) for row in range(200)])
    assert groups.tolist() == np.repeat(np.arange(0, 200, 8), 8).tolist()


def test_counts_of_the_same_few_words_are_no_copies_and_nor_are_empty_rows():
    counts = np.random.default_rng(0).integers(1, 30, (100, 8))
    counts = sparse.csr_matrix(np.vstack([counts, counts[:1], np.zeros((2, 8))]), dtype=np.float32)
    groups = duplicate_groups(counts, list("abcdefgh"))
    assert groups.tolist() == [*range(100), 0, 101, 102]


def test_few_documents_with_few_words_do_not_become_one_group_a_theme():
    assert len(set(groups_of(plant(60).texts))) > 45


@pytest.mark.parametrize("n_documents", [1, 5])
def test_documents_of_nothing_but_markers_stand_alone(n_documents):
    counts = sparse.csr_matrix(np.ones((n_documents, 1), np.float32))
    assert duplicate_groups(counts, ["re"]).tolist() == list(range(n_documents))
