import numpy as np
import pytest
from scipy import sparse

from topicsieve.arrays import unit_rows
from topicsieve.kernels import tree as kernel
from topicsieve.themes import tuning
from topicsieve.themes.space import DocumentSpace
from topicsieve.themes.tree import Affinities, cut, grow_tree, prune

RNG = np.random.default_rng(0)
GROUPS = RNG.permutation(np.repeat(np.arange(12), RNG.integers(3, 30, 12)))
WORDS, VECTORS = (
    unit_rows(RNG.gamma(0.3, size=(12, 25))[GROUPS] + RNG.gamma(0.2, size=(len(GROUPS), 25)))
    for _ in range(2)
)
NEAREST = np.argsort(-VECTORS @ VECTORS.T)[:, 1:25]
SPACE = DocumentSpace(sparse.csr_matrix(WORDS), None, None, VECTORS, NEAREST, 8, 0.5, 1, None)
LEAVES = Affinities.of(SPACE, GROUPS)
FINE = kernel.MergeCost(0.5, 0.4, 0.3, 1.0, 0.2, -0.1, 0.2, 0.3)
BROAD = kernel.MergeCost(1.5, 0.8, 0.6, 0.1, 0.5, -0.4, 0.4, 0.5)


def test_affinities_sum_over_pairs_of_different_documents():
    identity, members = np.eye(len(GROUPS)), np.eye(12)[GROUPS]
    links = identity[NEAREST].sum(axis=1)
    pairs = (WORDS @ WORDS.T - identity, VECTORS @ VECTORS.T - identity, links + links.T)
    for kind, table in enumerate(pairs):
        expected = members.T @ table @ members
        np.testing.assert_allclose(LEAVES.products[..., kind], expected, rtol=1e-4)


def compared(branches, kind):
    """Each two branches' mean product and cosine, and each one's cohesion."""
    sizes, table = branches.sizes, branches.products[..., kind]
    usual = (LEAVES.products[..., kind].trace() + 0.5) / (LEAVES.sizes @ (LEAVES.sizes - 1) + 1)
    cohesion = (table.diagonal() + usual) / (sizes * (sizes - 1) + 1)
    means = table / np.outer(sizes, sizes)
    return means, np.minimum(means / np.sqrt(np.outer(cohesion, cohesion)), 1), cohesion


def costs_and_cosines(labels, weights):
    """The oracle: the costs of all merges, worked out afresh from the documents."""
    branches = Affinities.of(SPACE, labels[GROUPS])
    sizes, (words, _, links) = branches.sizes, branches.products.transpose(2, 0, 1)
    means, cosines, cohesion = compared(branches, kernel.WORDS)
    vector_cosines = compared(branches, kernel.VECTORS)[1]
    blandness = (words.sum(axis=1) - words.diagonal()) / (sizes * (sizes.sum() - sizes))
    larger = weights.larger_cohesion * np.log(cohesion)
    larger += weights.blandness * np.log(blandness + kernel.MIN_PRODUCT)
    lead = sizes[:, None] / np.add.outer(sizes, sizes)
    roles = lead * np.add.outer(larger, weights.smaller_cohesion * np.log(cohesion))
    degrees = links.sum(axis=1) + np.bincount(labels)
    expected = np.minimum.outer(degrees, degrees) * np.maximum.outer(degrees, degrees) ** 0.5
    costs = (
        weights.word_distance * np.log(1 - cosines + kernel.MIN_DISTANCE)
        - weights.mean_product * np.log(means + kernel.MIN_PRODUCT)
        + weights.vector_distance * np.log(1 - vector_cosines + kernel.MIN_DISTANCE)
        + weights.links * np.log(expected / (links + kernel.MIN_LINKS))
        + weights.size * np.log(lead * sizes)
        + (roles + roles.T)
    )
    return costs + np.diag([np.inf] * len(sizes)), cosines


def test_each_merge_is_the_cheapest_of_all_pairs(monkeypatch):
    monkeypatch.setattr(tuning, "FINE_BRANCHES", 8)
    monkeypatch.setattr(tuning, "BROAD_BRANCHES", 4)
    monkeypatch.setattr(tuning, "LAST_BRANCHES", 3)
    monkeypatch.setattr(tuning, "TWIN_COSINES", (2.0, 2.0))
    tree = grow_tree(LEAVES, FINE, BROAD)
    for step, (merge, cosine) in enumerate(zip(*tree, strict=True)):
        labels = cut(tree.merges, 12 - step)
        fineness = np.clip(np.log2((12 - step) / 4), 0, 1)
        weights = kernel.MergeCost(*fineness * np.array(FINE) + (1 - fineness) * np.array(BROAD))
        weights = weights._replace(size=weights.size - tuning.LAST_SIZE_RELIEF * (12 - step <= 3))
        costs, cosines = costs_and_cosines(labels, weights)
        assert costs[*labels[merge]] == pytest.approx(costs.min(), rel=1e-4)
        assert cosine == pytest.approx(cosines[*labels[merge]], rel=1e-4)


def test_large_twins_merge_before_small_branches_that_differ(monkeypatch):
    sizes, cosines = np.array([500.0, 500, 10, 10]), np.kron(np.diag([0.8, 0.3]), np.ones((2, 2)))
    np.fill_diagonal(cosines, 1)
    leaves = Affinities(sizes, np.dstack([0.2 * cosines * np.outer(sizes, sizes)] * 3))
    by_size = kernel.MergeCost(size=1.0)
    assert grow_tree(leaves, by_size, by_size).merges[0].tolist() == [0, 1]
    monkeypatch.setattr(tuning, "TWIN_COSINES", (0.55, 0.9))
    assert grow_tree(leaves, by_size, by_size).merges[0].tolist() == [2, 3]


def test_cuts_nest():
    merges = grow_tree(LEAVES, FINE).merges
    for n in range(1, 12):
        coarse, fine = cut(merges, n), cut(merges, n + 1)
        assert (len(set(coarse)), len(set(zip(coarse, fine, strict=True)))) == (n, n + 1)


def test_pruned_tree_has_the_same_cuts():
    merges = grow_tree(LEAVES, FINE).merges
    leaves, pruned = prune(merges, 7)
    for n in range(1, 8):
        np.testing.assert_array_equal(cut(pruned, n)[leaves], cut(merges, n))


def test_tight_thread_joins_its_theme_before_a_loose_small_theme_does():
    theme, thread, other, everyone = np.eye(4).repeat(20, axis=1)
    centres = np.array([theme, theme, theme + 2 * thread, 0.7 * other]) + everyone
    groups = np.repeat(np.arange(4), [100, 100, 20, 20])
    rows = sparse.csr_matrix(unit_rows(RNG.poisson(0.4 * centres[groups]).astype(float)))
    tree = grow_tree(Affinities.of_words(rows, groups), tuning.WORD_COST)
    assert cut(tree.merges, 2).tolist() == [0, 0, 0, 1]


def test_leaf_stays_apart_down_to_its_cut_and_no_further():
    leaf = grow_tree(LEAVES, FINE).merges[0, 1]
    merges = grow_tree(LEAVES, FINE, apart_until=5 * (np.arange(12) == leaf)).merges
    alone = [np.bincount(cut(merges, n))[cut(merges, n)[leaf]] == 1 for n in range(1, 13)]
    assert alone == [False] * 4 + [True] * 8


def test_given_topics_are_a_cut():
    topics = np.arange(12) % 4
    merges = grow_tree(LEAVES, FINE, BROAD, min_size=15, topics=topics).merges
    np.testing.assert_array_equal(cut(merges, 4), topics)


def test_small_branches_go_first():
    merges = grow_tree(LEAVES, FINE, min_size=15).merges
    n_large = int((LEAVES.sizes >= 15).sum())
    assert np.bincount(cut(merges, n_large), LEAVES.sizes).min() >= 15


@pytest.mark.parametrize("n_branches", [2, 3, 6])
def test_a_seeds_leaves_stay_together_and_seeds_apart(n_branches):
    seeds = np.array([0, 1, 0, 1, *[-1] * 8])
    merges = grow_tree(LEAVES, FINE, seeds=seeds).merges
    first, second, third, fourth = cut(merges, n_branches)[:4]
    assert first == third != second == fourth


def test_tallies_count_each_documents_best_leaf_within_its_main_branch():
    merges, theta = grow_tree(LEAVES, FINE).merges, RNG.dirichlet(np.full(12, 0.5), 300)
    theta, changes = theta.astype(np.float32), np.zeros((12, 12), np.int64)
    kernel.tally_cuts(theta, merges, changes)
    for n_merges, tally in enumerate(changes.cumsum(axis=0)):
        labels = cut(merges, 12 - n_merges)
        main = (theta @ np.eye(12)[labels]).argmax(axis=1)
        best = np.where(labels == main[:, None], theta, -1).argmax(axis=1)
        np.testing.assert_array_equal(tally, np.bincount(best, minlength=12))
