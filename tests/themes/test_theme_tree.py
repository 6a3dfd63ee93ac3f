import numpy as np
import pytest
from scipy import sparse

from topicsieve.themes import tree
from topicsieve.themes.tree import Likeness, cut, grow_tree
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


def test_each_merge_is_the_cheapest_of_all_pairs():
    branches, alive = tree._Branches(LIKENESS, tree.SIZE_POWER), list(range(12))
    for merge in grow_tree(LIKENESS).merges:
        _, a, b = min((branches.costs(a)[b], a, b) for a in alive for b in alive if a < b)
        assert merge.tolist() == [a, b]
        branches.join(a, b)
        alive.remove(b)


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
