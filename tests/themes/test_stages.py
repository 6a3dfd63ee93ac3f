"""Each stage of the search on its own."""

import numpy as np
import pytest
from scipy import sparse

from planted import plant
from themed import BLOCK, themed
from topicsieve.arrays import membership, unit_rows
from topicsieve.themes import contrastive, neighbours, spectrum, tuning
from topicsieve.themes.groups import communities, group_sums, reassign
from topicsieve.themes.inner_topics import damp_frequent_words
from topicsieve.themes.neighbours import shared_neighbour_graph
from topicsieve.themes.space import embed_documents
from topicsieve.themes.spectrum import measure_structure, truncated_svd
from topicsieve.themes.weights import are_phrases, tf_idf, topicality

COUNTS, THEMES = themed([200, 60, 20])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def space():
    return embed_documents(COUNTS, np.random.default_rng(0))


def test_spectrum_agrees_with_the_full_svd(rng):
    rows = tf_idf(COUNTS)
    exact = np.linalg.svd(rows.toarray(), compute_uv=False) ** 2
    basis, values, _ = truncated_svd(rows, 30, rng, n_iter=4)
    np.testing.assert_allclose(values[:4] ** 2, exact[:4], rtol=1e-2)
    np.testing.assert_allclose(basis.T @ basis, np.eye(30), atol=1e-3)


@pytest.mark.parametrize("alpha", [0.1, 1])
def test_structure_counts_planted_topics(alpha, rng):
    assert measure_structure(plant(600, 5, 300, alpha=alpha).counts, rng) == (5, True, True)


@pytest.mark.parametrize("length", [3, 8, 80])
def test_noise_has_no_structure_however_uneven_its_words(length, rng):
    odds = 1 / np.arange(1, 501)
    noise = sparse.csr_matrix(rng.multinomial(length, odds / odds.sum(), 600), dtype=np.float32)
    assert measure_structure(noise, rng) == (1, False, False)


def test_many_tiny_themes_in_short_texts_are_more_than_chance(rng):
    words = np.eye(60).repeat(6, axis=1).repeat(5, axis=0) / 6
    counts = sparse.csr_matrix(rng.multinomial(3, words), dtype=np.float32)
    assert spectrum._pairs_recur(counts, spectrum._shuffled(counts, rng))
    assert measure_structure(counts, rng).above_chance


def test_vectors_are_the_same_bits_on_any_number_of_threads():
    rows = tf_idf(themed([900, 300, 100])[0])
    one, three = (contrastive.train_word_vectors(rows, np.random.default_rng(1), n) for n in (1, 3))
    assert rows.nnz > 3 * contrastive._THREAD_ENTRIES
    np.testing.assert_array_equal(one, three)


def test_texts_of_three_words_find_neighbours_of_their_theme(rng):
    themes = np.repeat([0, 1, 2], 300)
    words = np.eye(3).repeat(100, axis=1)[themes] / 100
    counts = sparse.csr_matrix(rng.multinomial(3, words), dtype=np.float32)
    assert (themes[embed_documents(counts, rng).close] == themes[:, None]).mean() > 0.97


def test_topicality_is_the_mean_product_of_a_words_documents(rng):
    vectors = unit_rows(rng.standard_normal((len(THEMES), 5)) + 3 * np.eye(5)[THEMES])
    own = (vectors - vectors.mean(axis=0))[COUNTS[:, BLOCK].nonzero()[0]]
    expected = np.sqrt((own @ own.T)[np.triu_indices(len(own), 1)].mean())
    assert topicality(COUNTS, vectors)[BLOCK] == pytest.approx(expected, rel=1e-4)


def test_words_of_a_theme_weigh_more_than_words_of_all(space):
    assert space.topicality[BLOCK : 3 * BLOCK].min() > 3 * space.topicality[-BLOCK:].max()


def test_cells_find_nearly_all_neighbours(rng):
    centres = rng.standard_normal((60, 24))
    vectors = unit_rows(centres[rng.integers(60, size=6000)] + rng.standard_normal((6000, 24)))
    exact = np.argpartition(-vectors[:500] @ vectors.T + 9 * np.eye(500, 6000), 10)[:, :10]
    one, three = (
        neighbours.largest_products(vectors, 10, np.random.default_rng(1), n)[0] for n in (1, 3)
    )
    np.testing.assert_array_equal(one, three)
    assert (one[:500, :, None] == exact[:, None]).any(axis=2).mean() > 0.95


def test_every_document_gets_neighbours_even_if_its_cells_are_empty(rng, monkeypatch):
    monkeypatch.setattr(tuning, "CELLS_PROBED", 1)
    vectors = np.eye(40, dtype=np.float32)[np.r_[[0] * 3000, np.repeat(np.arange(1, 40), 5)]]
    nearest = neighbours.largest_products(vectors, 10, rng)[0]
    assert nearest.min() >= 0
    assert {len({row, *near}) for row, near in enumerate(nearest)} == {11}


def test_work_stays_bounded_when_all_documents_are_alike(rng, monkeypatch):
    sizes, keep = [], neighbours.keep_nearest
    monkeypatch.setattr(tuning, "MAX_CELL", 50)
    monkeypatch.setattr(neighbours, "keep_nearest", lambda *a: sizes.append(a[0].size) or keep(*a))
    nearest = neighbours.largest_products(np.full((3000, 4), 0.5, np.float32), 10, rng)[0]
    assert nearest.min() >= 0
    assert sum(sizes) < 3000 * 200


def test_links_are_weighted_by_shared_neighbours(space):
    graph = shared_neighbour_graph(space.close).tocoo()
    circles = [{row, *near} for row, near in enumerate(space.close)]
    pairs = [(circles[a], circles[b]) for a, b in zip(graph.row, graph.col, strict=True)]
    np.testing.assert_allclose(graph.data, [len(a & b) / len(a | b) for a, b in pairs])
    assert (graph != graph.T).nnz == 0


@pytest.mark.parametrize("wanted", [12, 60, 280])
def test_communities_are_as_many_as_wanted_and_pure(wanted, space, rng):
    groups = communities(shared_neighbour_graph(space.close), wanted, rng)
    assert wanted <= len(set(groups)) <= 1.5 * wanted
    assert len(set(zip(groups, THEMES, strict=True))) == len(set(groups))


def test_rows_are_summed_by_group():
    np.testing.assert_allclose(
        group_sums(COUNTS, THEMES, 5), (membership(THEMES, 5) @ COUNTS).toarray()
    )


def test_misplaced_documents_go_home(space):
    groups = THEMES.copy()
    groups[:10] = (groups[:10] + 1) % 3
    moved = reassign(groups, space)
    np.testing.assert_array_equal(moved, THEMES)


def test_phrases_are_told_from_words():
    assert are_phrases(["card", "not working", "e-mail"]).tolist() == [False, True, False]


def test_frequent_bland_words_are_damped_and_rare_ones_left():
    counts = np.array([[900, 300, 200, *[20] * 100, *[0.1] * 900]], np.float32)
    weights = np.array([0.05, *[0.8] * 102, *[0.05] * 900], np.float32)
    row = damp_frequent_words(counts, weights)[0]
    assert row.argmax() == 1
    assert row[-1] / row[1] == pytest.approx(0.1 / 300, rel=0.05)
