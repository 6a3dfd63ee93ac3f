import numpy as np
import pytest
from scipy import sparse

from topicsieve.tables.dendrogram import dendrogram
from topicsieve.tables.profiles import (
    choose_examples,
    document_frequencies_by_topic,
    profile_topics,
)
from topicsieve.tables.quoting import excerpt


def as_counts(rows):
    return sparse.csr_matrix(np.array(rows, np.float32))


def test_profiles_agree_with_dense_arithmetic():
    counts = np.random.default_rng(0).poisson(0.7, (30, 20))
    main = np.arange(30) % 4 - 1
    profiles = profile_topics(as_counts(counts), main, 4)
    vectors = np.log1p(counts) * np.log(32 / ((counts > 0).sum(axis=0) + 1))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    own = vectors[main == 1]
    others = own[1:].sum(axis=0)
    assert profiles.centrality[2] == pytest.approx(own[0] @ others / np.linalg.norm(others), 1e-4)
    assert (
        document_frequencies_by_topic(as_counts(counts), main, 4)[1].toarray()[0]
        == (counts[main == 1] > 0).sum(axis=0)
    ).all()


def test_typical_documents_are_central_and_no_copies_of_each_other():
    rows = [[1, 1, 0, 0, 0]] * 5 + [[1, 0, 1, 0, 0], [0, 0, 0, 1, 0]] + [[0, 0, 0, 0, 1]] * 9
    profiles = profile_topics(as_counts(rows), np.repeat([0, 1], [7, 9]), 2)
    typical, others = choose_examples(profiles, np.arange(7), np.arange(7), 2, 3)
    assert typical == [0, 5]
    assert len(set(others) & {1, 2, 3, 4, 6}) == 3


def test_an_excerpt_shows_the_marked_words_of_a_long_text():
    text = "filler " * 200 + "the battery\n\nmelted today " + "filler " * 200
    pieces = excerpt(text, [(1404, 1411), (1404, 1411), (1413, 1419)], length=120)
    assert [piece for piece, marked in pieces if marked] == ["battery", "melted"]
    shown = "".join(piece for piece, _ in pieces)
    assert "filler the battery melted today filler" in shown
    assert (shown[:9], shown[-9:]) == ("… filler ", " filler …")
    assert len(shown) <= 124


def test_similar_topics_are_neighbours_in_the_tree():
    tree = dendrogram(
        1 - np.array([[1, 0.1, 0.8, 0], [0.1, 1, 0, 0.7], [0.8, 0, 1, 0], [0, 0.7, 0, 1]]), "ward"
    )
    assert tree.order.tolist() == [0, 2, 1, 3]
    assert tree.families.tolist() == [0, 1, 0, 1]
