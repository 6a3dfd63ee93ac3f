import numpy as np
import pytest
from scipy import sparse

from topicsieve.kernels import tree as kernel
from topicsieve.themes.tree import SIZE_POWER, Likeness, cut, grow_tree
from topicsieve.themes.weights import unit_rows

RNG = np.random.default_rng(0)
GROUPS = RNG.permutation(np.repeat(np.arange(12), RNG.integers(3, 30, 12)))
VECTORS = unit_rows(RNG.gamma(0.3, size=(12, 25))[GROUPS] + RNG.gamma(0.2, size=(len(GROUPS), 25)))
ROWS = sparse.csr_matrix(VECTORS)
LIKENESS = Likeness.of(ROWS, GROUPS).with_vectors(VECTORS, GROUPS, 0.5)


def test_likeness_sums_the_products_of_different_documents():
    products = VECTORS @ VECTORS.T - np.eye(len(GROUPS))
    labels = np.arange(12) % 3
    members = np.eye(3)[labels[GROUPS]]
    joined = LIKENESS.joined(labels)
    for table in (joined.products, joined.vector_products):
        np.testing.assert_allclose(table, members.T @ products @ members, rtol=1e-4)


def compared(table, leaves, sizes):
    """Each two branches' mean product and cosine, and each one's tightness."""
    usual = (leaves.trace() + 0.5) / (LIKENESS.sizes @ (LIKENESS.sizes - 1) + 1)
    tightness = (table.diagonal() + usual) / (sizes * (sizes - 1) + 1)
    means = table / np.outer(sizes, sizes)
    return means, np.minimum(means / np.sqrt(np.outer(tightness, tightness)), 1), tightness


def costs_and_cosines(branches):
    """The oracle: the costs of all merges, worked out afresh from the leaves."""
    sizes, table = branches.sizes, branches.products
    means, cosines, tightness = compared(table, LIKENESS.products, sizes)
    vector_cosines = compared(branches.vector_products, LIKENESS.vector_products, sizes)[1]
    blandness = (table.sum(axis=1) - table.diagonal()) / (sizes * (sizes.sum() - sizes))
    smaller, larger = np.outer(kernel.TIGHTNESS_POWERS, np.log(tightness))
    larger += kernel.BLANDNESS_POWER * np.log(blandness + kernel.LEAST_PRODUCT)
    lead = sizes[:, None] / np.add.outer(sizes, sizes)
    roles, log_size = lead * np.add.outer(larger, smaller), np.log(lead * sizes)
    by_vector = np.log(1 - vector_cosines + kernel.LEAST_GAP) + kernel.VECTOR_SIZE_POWER * log_size
    costs = kernel.unlikeness(means, cosines) + roles + roles.T + SIZE_POWER * log_size
    return costs + branches.vector_weight * by_vector + np.diag([np.inf] * len(sizes)), cosines


def test_each_merge_is_the_cheapest_of_all_pairs():
    tree = grow_tree(LIKENESS)
    for step, (merge, cosine) in enumerate(zip(*tree, strict=True)):
        labels = cut(tree.merges, 12 - step)
        costs, cosines = costs_and_cosines(LIKENESS.joined(labels))
        assert costs[*labels[merge]] == pytest.approx(costs.min())
        assert cosine == pytest.approx(cosines[*labels[merge]])


def test_cuts_nest():
    merges = grow_tree(LIKENESS).merges
    for n in range(1, 12):
        coarse, fine = cut(merges, n), cut(merges, n + 1)
        assert (len(set(coarse)), len(set(zip(coarse, fine, strict=True)))) == (n, n + 1)


def test_tight_thread_joins_its_theme_before_a_loose_small_theme_does():
    theme, thread, other, everyone = np.eye(4).repeat(20, axis=1)
    centres = np.array([theme, theme, theme + 2 * thread, 0.7 * other]) + everyone
    groups = np.repeat(np.arange(4), [100, 100, 20, 20])
    rows = sparse.csr_matrix(unit_rows(RNG.poisson(0.4 * centres[groups]).astype(float)))
    assert cut(grow_tree(Likeness.of(rows, groups)).merges, 2).tolist() == [0, 0, 0, 1]


def test_labels_are_kept_apart_to_the_end():
    labels = np.arange(12) % 3
    np.testing.assert_array_equal(cut(grow_tree(LIKENESS, within=labels).merges, 3), labels)


def test_small_branches_go_first():
    merges = grow_tree(LIKENESS, min_size=15).merges
    n_large = int((LIKENESS.sizes >= 15).sum())
    assert np.bincount(cut(merges, n_large), LIKENESS.sizes).min() >= 15


@pytest.mark.parametrize("n_branches", [2, 3, 6])
def test_a_seeds_leaves_stay_together_and_seeds_apart(n_branches):
    seeds = np.array([0, 1, 0, 1, *[-1] * 8])
    first, second, third, fourth = cut(grow_tree(LIKENESS, seeds=seeds).merges, n_branches)[:4]
    assert first == third != second == fourth
