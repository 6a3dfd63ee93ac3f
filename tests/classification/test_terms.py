from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse

import topicsieve as ts
from topicsieve.arrays import damped
from topicsieve.classification.features import FeatureExtractor, tokenise
from topicsieve.classification.terms import count_terms

TEXTS = ["refund my order", "refunded my order", "order", "my"]


def learn(documents):
    corpus, pipeline = ts.Corpus(documents), ts.TextPipeline(stop_words=None, phrases=False)
    counts = pipeline.fit_transform(corpus)
    extractor, features = FeatureExtractor.fit_transform(
        pipeline, counts, tokenise(pipeline, corpus), None, learn_vectors=False
    )
    return pipeline, extractor.terms, features


def test_count_terms_matches_numpy():
    rng = np.random.default_rng(0)
    documents = [rng.integers(-1, 30, size) * 64 for size in (0, 50, 1, 0, 200, 7)]
    terms = np.concatenate(documents).astype(np.int32)
    offsets, bonuses = np.cumsum([0, *map(len, documents)]), 2 * np.exp(-np.arange(120) / 15)
    plain, damped = np.zeros((2, len(documents), 2000))
    for row, document in enumerate(documents):
        found, first, repeats = np.unique(document, return_index=True, return_counts=True)
        plain[row, found] = (1 + np.log(repeats)) * (found >= 0)
        damped[row, found] = (1 + np.log(repeats) + np.pad(bonuses, (0, 200))[first]) * (found >= 0)
    np.testing.assert_allclose(count_terms(terms, offsets, 2000).toarray(), plain, rtol=1e-6)
    with_bonus = count_terms(terms, offsets, 2000, opening_bonus=True)
    np.testing.assert_allclose(with_bonus.toarray(), damped, rtol=1e-6)


def test_only_pairs_that_two_documents_have_are_terms():
    pipeline, terms, _ = learn([*TEXTS, "order", "my", "", "refund refund refund refund"])
    pairs = [[pipeline.vocabulary_[i] for i in divmod(key, 4)] for key in terms.bigrams]
    assert pairs == [["my", "order"]]


def test_pairs_are_learned_from_the_openings_and_then_count_anywhere(monkeypatch):
    monkeypatch.setattr("topicsieve.classification.terms._BIGRAM_WORDS", 3)
    pipeline, terms, features = learn(["aa bb cc dd"] * 2 + ["dd dd dd aa bb"])
    pairs = [[pipeline.vocabulary_[i] for i in divmod(key, 4)] for key in terms.bigrams]
    assert pairs == [["aa", "bb"], ["bb", "cc"]]
    assert (features.terms[2, terms.first_bigram :] > 0).toarray().tolist() == [[True, False]]


def test_every_pair_is_found_in_its_own_column():
    words = np.random.default_rng(0).choice([f"w{c}" for c in "abcdefghi"], (30, 6)).tolist()
    pipeline, terms, features = learn(words)
    found = features.terms[:, terms.first_bigram :].toarray() > 0
    pairs = [tuple(pipeline.vocabulary_[i] for i in divmod(key, 9)) for key in terms.bigrams]
    assert len(pairs) > 20
    assert found.tolist() == [[pair in pairwise(own) for pair in pairs] for own in words]


def test_further_words_are_damped_and_added_with_their_stems():
    _, terms, features = learn(TEXTS)
    counts = np.array([[0, 0.5, 0.75, 3], [0, 0, 0, 0], [2, 0, 0, 0], [0, 0, 0.25, 0]], "f4")
    by_stem = counts @ np.eye(len(terms.stems))[terms.word_stems]
    added = np.pad(damped(np.hstack([counts, by_stem])), ((0, 0), (0, len(terms.bigrams))))
    found = terms.add_words(features.terms, sparse.csr_matrix(counts))
    np.testing.assert_allclose(found.toarray(), features.terms.toarray() + added, rtol=1e-6)
    assert found.nnz == np.count_nonzero(found.toarray())


def test_unknown_word_counts_through_its_stem():
    pipeline, terms, _ = learn(TEXTS)
    table = terms.transform(tokenise(pipeline, ts.Corpus(["refunding zebra"])))
    assert table.indices.tolist() == [terms.first_stem + terms.stems.index("refun")]
    assert table.data.tolist() == [3]  # It opens the document.


def test_counts_have_no_order_and_bare_columns_no_shared_stems():
    _, terms, features = learn(sparse.csr_matrix([[np.e, 0.5] + [0] * 20] * 2))
    assert (len(terms.stems), len(terms.bigrams)) == (22, 0)
    assert sorted(features.terms[0].data) == pytest.approx([0.5, 0.5, 2, 2])


def test_words_stems_and_pairs_are_scaled_apart():
    _, terms, features = learn(TEXTS)
    scales = np.arange(1, terms.n_terms + 1, dtype=np.float32)
    parts = np.split(
        features.terms[0].toarray()[0] * scales, [terms.first_stem, terms.first_bigram]
    )
    expected = [p / np.linalg.norm(p) * n for p, n in zip(parts, (0.65, 0.65, 0.4), strict=True)]
    found = terms.scale(features.terms, scales).toarray()[0]
    np.testing.assert_allclose(found, np.concatenate(expected), rtol=1e-5)


def test_word_of_one_class_outweighs_one_of_both_and_an_unseen_one_is_zero():
    pipeline, terms, features = learn(["own both", "own", "both other", "other", "unseen"])
    scales = terms.fit_scales(features.terms[:4], np.array([0, 0, 1, 1]))
    by_word = dict(zip(pipeline.vocabulary_, scales, strict=False))
    assert by_word["own"] > 5 * by_word["both"] > by_word["unseen"] == 0
