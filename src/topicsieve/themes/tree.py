"""Joining groups of documents into ever larger themes.

A tree is a list of merges. Each is a pair (a, b) of leaves with a < b, and joins the branch whose
lowest leaf is b to the branch whose lowest leaf is a.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, membership, row_sums
from topicsieve.kernels.tree import BRANCH, Rules, join_cheapest
from topicsieve.themes.groups import renumber
from topicsieve.themes.products import group_sums

# The power of two branches' harmonic size in the cost of joining them. At 0, odd scraps stay to
# the end; from 1 up sizes even out, and themes go. `kernels.tree` has the rest of the cost.
SIZE_POWER = 0.2


@dataclass(frozen=True)
class Likeness:
    """For each pair of groups, the summed products of two different documents' words.

    ``vector_products`` is the same for their vectors, which count ``vector_weight`` times as much.
    """

    products: Floats
    sizes: Floats
    vector_products: Floats | None = None
    vector_weight: float = 0

    @classmethod
    def of(cls, rows: Counts, groups: Ints, n_groups: int | None = None) -> Self:
        members = membership(groups, n_groups)
        sums = group_sums(rows, groups, n_groups)
        selves = members @ row_sums(rows, rows.data**2)
        products = (sums @ sums.T).astype(np.float64) - np.diag(selves)
        return cls(products, np.maximum(row_sums(members), 1).astype(np.float64))

    def with_vectors(self, vectors: Floats, groups: Ints, weight: float) -> Self:
        """Give the documents' unit vectors a say."""
        sums = (membership(groups) @ vectors).astype(np.float64)
        return type(self)(self.products, self.sizes, sums @ sums.T - np.diag(self.sizes), weight)

    def joined(self, labels: Ints) -> Self:
        """Return the same for the unions of the groups that share a label."""
        members = membership(labels)
        words, vectors = (
            None if table is None else members @ (members @ table).T
            for table in (self.products, self.vector_products)
        )
        return type(self)(np.asarray(words), members @ self.sizes, vectors, self.vector_weight)


class Tree(NamedTuple):
    """The merges in order, and the cosine between the words of each one's two branches."""

    merges: Ints
    cosines: Floats


def grow_tree(
    likeness: Likeness,
    *,
    size_power: float = SIZE_POWER,
    min_size: float = 0,
    within: Ints | None = None,
    seeds: Ints | None = None,
) -> Tree:
    """Merge the cheapest pair of branches until one is left.

    Branches under ``min_size`` go first, and those with different labels in ``within`` last.
    ``seeds`` gives each leaf's seed topic, or -1. A seed's leaves join first. Its branch then takes
    in smaller ones, but joins a larger one or another seed's only when nothing else is left.
    """
    sizes, words, vectors = likeness.sizes, likeness.products, likeness.vector_products
    products = np.stack([words, words if vectors is None else vectors], axis=2, dtype=np.float64)
    branches = np.zeros(len(sizes), BRANCH)
    branches["size"] = sizes
    branches["label"] = 0 if within is None else within
    branches["owner"] = -1 if seeds is None else seeds
    usual = (products.trace() + 0.5) / (sizes @ (sizes - 1) + 1)
    rules = Rules(*map(float, (size_power, likeness.vector_weight, min_size, *usual)))
    tree = Tree(np.empty((len(sizes) - 1, 2), np.int64), np.empty(len(sizes) - 1))
    join_cheapest(branches, products, rules, np.full(words.shape, np.inf), *tree)
    return tree


def cut(merges: Ints, n_branches: int) -> Ints:
    """Return each leaf's branch at the point where ``n_branches`` are left."""
    labels = np.arange(len(merges) + 1)
    for a, b in merges[: len(labels) - n_branches][::-1]:
        labels[b] = labels[a]
    return renumber(labels)
