"""Merging groups of documents into ever larger themes, by agglomerative clustering.

A tree is an array of merges. Each is a pair (a, b) of leaves with a < b, and joins the branch whose
lowest leaf is b to the branch whose lowest leaf is a.
"""

from typing import NamedTuple, Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, membership, row_sums
from topicsieve.kernels.tree import BRANCH, LINKS, VECTORS, WORDS, MergeCost, Rules, merge_cheapest
from topicsieve.themes import tuning
from topicsieve.themes.groups import group_sums, renumber
from topicsieve.themes.neighbours import adjacency
from topicsieve.themes.space import DocumentSpace


class Affinities(NamedTuple):
    """What is known of each pair of groups.

    Attributes
    ----------
    sizes : ndarray of shape (n_groups,)
    products : ndarray of shape (n_groups, n_groups, 3)
        Sums over the pairs of different documents: the products of their weighted words, those of
        their vectors, and their links in the neighbour graph.
    """

    sizes: Floats
    products: Floats

    @classmethod
    def of_words(cls, words: Counts, groups: Ints, n_groups: int | None = None) -> Self:
        """Compare the groups by their words alone."""
        members, sums = membership(groups, n_groups), group_sums(words, groups, n_groups)
        products = np.zeros((len(sums), len(sums), 3))
        products[..., WORDS] = sums @ sums.T - np.diag(members @ row_sums(words, words.data**2))
        return cls(np.maximum(row_sums(members), 1).astype(np.float64), products)

    @classmethod
    def of(cls, space: DocumentSpace, groups: Ints) -> Self:
        """Compare the groups in all three ways."""
        found, members = cls.of_words(space.words, groups), membership(groups)
        sums = members @ space.vectors
        links = (members @ adjacency(space.nearest) @ members.T).toarray()
        found.products[..., VECTORS] = sums @ sums.T - np.diag(found.sizes)
        found.products[..., LINKS] = links + links.T
        return found


class Tree(NamedTuple):
    """The merges in order, and the cosine between the words of each one's two branches."""

    merges: Ints
    cosines: Floats


def merge_costs(shortness: float) -> tuple[MergeCost, MergeCost]:
    """Return the costs of the fine and of the broad merges, for texts of this shortness."""
    stages = (tuning.FINE_COSTS, tuning.BROAD_COSTS)
    fine, broad = np.array([1 - shortness, shortness]) @ np.array(stages)
    return MergeCost(*fine.tolist()), MergeCost(*broad.tolist())


def grow_tree(
    affinities: Affinities,
    cost: MergeCost,
    broad_cost: MergeCost | None = None,
    *,
    min_size: float = 0,
    seeds: Ints | None = None,
    apart_until: Ints | None = None,
    topics: Ints | None = None,
) -> Tree:
    """Merge the cheapest pair of branches until one is left.

    Parameters
    ----------
    affinities : Affinities
    cost, broad_cost : MergeCost
        The second, if given, takes over step by step from `tuning.FINE_BRANCHES` branches down.
        From there on, twins merge first: branches that are alike in words and in vectors.
    min_size : float, default 0
        Smaller branches merge first.
    seeds : ndarray of shape (n_groups,), optional
        Each group's seed, or -1. A seed's groups merge first. Its branch takes in another
        only when nothing else is left.
    apart_until : ndarray of shape (n_groups,), optional
        Where it is not 0, the group stays alone in every cut of that many branches or more, and
        in no other.
    topics : ndarray of shape (n_groups,), optional
        Each group's topic. They become a cut of the tree, whatever the other rules say.
    """
    sizes, products = affinities
    branches = np.zeros(len(sizes), BRANCH)
    branches["size"], branches["degree"] = sizes, products[..., LINKS].sum(axis=1) + 1
    branches["seed"] = -1 if seeds is None else seeds
    branches["apart_until"] = 0 if apart_until is None else apart_until
    branches["topic"] = 0 if topics is None else topics
    usual = (products.trace() + 0.5) / (sizes @ (sizes - 1) + 1)
    rules = Rules(
        np.array([cost]) if broad_cost is None else _schedule(cost, broad_cost),
        float(min_size),
        tuning.TWIN_COSINES,
        float(usual[WORDS]),
        float(usual[VECTORS]),
    )
    tree = Tree(np.empty((len(sizes) - 1, 2), np.int64), np.empty(len(sizes) - 1))
    merge_cheapest(branches, products.copy(), rules, np.full(products.shape[:2], np.inf), *tree)
    return tree


def _schedule(fine: MergeCost, broad: MergeCost) -> Floats:
    """Return the cost's weights for each number of branches, up to `tuning.FINE_BRANCHES`."""
    costs = broad._replace(size=broad.size - tuning.LAST_SIZE_RELIEF), broad, fine
    stages = np.log([tuning.LAST_BRANCHES, tuning.BROAD_BRANCHES, tuning.FINE_BRANCHES])
    steps = np.log(np.arange(tuning.FINE_BRANCHES + 1).clip(1))
    return np.column_stack([np.interp(steps, stages, weights) for weights in np.transpose(costs)])


def cut(merges: Ints, n_branches: int) -> Ints:
    """Return each leaf's branch at the point where ``n_branches`` are left."""
    labels = np.arange(len(merges) + 1)
    for a, b in merges[: len(labels) - n_branches][::-1]:
        labels[b] = labels[a]
    return renumber(labels)


def large_enough(merges: Ints, sizes: Floats, min_size: int) -> int:
    """Return the most branches among which none is too small."""
    sizes = sizes.astype(float)
    for step, (a, b) in enumerate(merges):
        if sizes.min() >= min_size:
            return len(sizes) - step
        sizes[a], sizes[b] = sizes[a] + sizes[b], np.inf
    return 1


def prune(merges: Ints, n_leaves: int) -> tuple[Ints, Ints]:
    """Make leaves of the branches of a cut. Return each old leaf's new one, and their tree."""
    leaves = cut(merges, n_leaves)
    return leaves, leaves[merges[len(leaves) - n_leaves :]]


def graft(merges: Ints, n_branches: int, moved: int, host: int) -> Ints:
    """Return a tree in which two branches of a cut, given by their lowest leaves, merge next.

    The finer cuts stay as they are. In the coarser ones, ``moved`` goes where ``host`` goes.
    """
    n_fine = len(merges) + 1 - n_branches
    # For each branch of the old tree, a leaf that has not moved.
    staying = {leaf: leaf for leaf in range(len(merges) + 1) if leaf != moved}
    pairs = [(moved, host)]
    for a, b in merges[n_fine:].tolist():
        if a not in staying:
            staying[a] = staying[b]
        elif b in staying:
            pairs.append((staying[a], staying[b]))
    grafted, lowest = merges.copy(), np.arange(len(merges) + 1)
    for step, pair in enumerate(pairs, n_fine):
        grafted[step] = a, b = sorted(lowest[list(pair)])
        lowest[lowest == b] = a
    return grafted
