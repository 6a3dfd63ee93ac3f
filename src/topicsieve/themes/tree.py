"""Joining groups of documents into ever larger themes.

A tree is a list of merges. Each is a pair (a, b) of leaves with a < b, and joins the branch whose
lowest leaf is b to the branch whose lowest leaf is a.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.themes.groups import renumber
from topicsieve.themes.weights import membership, row_sums, with_values

# The cost of a merge is minus the log of the mean product between the two branches' documents,
# which takes no notice of how tight each is, so that a thread joins its theme. To that come the
# logs of the following, times these powers.
# One minus their cosine: two loose branches of one theme have a low product, but a high cosine.
COSINE_POWER = 0.75
# Their harmonic size. At 0, odd scraps stay to the end; from 1 up sizes even out, and themes go.
SIZE_POWER = 0.2
# The tightness of the smaller and of the larger. A tight small branch owes its low product to
# words of its own, and a tight large one would have a higher product with a true part of itself.
TIGHTNESS_POWERS = (-0.2, 0.28)
# The larger one's mean product with all other documents: a bland branch is near to everything.
BLANDNESS_POWER = 0.33
# Where vectors have a say, their cost is that of their cosine, and of the size to this power.
VECTOR_SIZE_POWER = 0.2
# From this cosine up, a larger branch is more of a seed's own theme, and may join it.
SEED_TWIN = 0.9
# Added to what would otherwise have no logarithm, or one that outweighs the rest.
_LEAST_PRODUCT, _LEAST_GAP = 3e-4, 0.05
# A merge waits while any with a lower delay is left, whatever their costs. The delays add up, and
# each outweighs those before it: under the least size, a seed's own leaves, a larger branch
# taking in a seed's, two seeds, and two labels of ``within``.
_TOO_SMALL, _SAME_SEED, _OVER_SEED, _TWO_SEEDS, _ACROSS = -1, -2, 2, 4, 16
_COST_OF_DELAY = 1e3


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
        sums = (members @ rows).toarray()
        selves = members @ row_sums(with_values(rows, rows.data**2))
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
    branches = _Branches(likeness, size_power)
    leaves, sizes = np.arange(len(branches.sizes)), branches.sizes
    labels = np.zeros_like(leaves) if within is None else within
    owners = np.full_like(leaves, -1) if seeds is None else seeds.copy()
    alive = np.ones(len(leaves), bool)

    def costs_of(a: int) -> Floats:
        small = (sizes < min_size) & (owners < 0)
        delay = _ACROSS * (labels != labels[a]) + _TOO_SMALL * (small | small[a])
        delay += _seed_delays(owners, branches, a)
        return np.where(alive & (leaves != a), branches.costs(a) + _COST_OF_DELAY * delay, np.inf)

    costs = np.array([costs_of(a) for a in range(len(leaves))])
    partners = costs.argmin(axis=1)
    merges, cosines = np.empty((len(leaves) - 1, 2), np.int64), np.empty(len(leaves) - 1)
    for step in range(len(merges)):
        first = int(costs[leaves, partners].argmin())
        a, b = merges[step] = sorted((first, int(partners[first])))
        cosines[step] = branches.words.compare(a, sizes).cosines[b]
        branches.join(a, b)
        owners[a], alive[b] = max(owners[a], owners[b]), False
        costs[b] = costs[:, b] = np.inf
        costs[a] = costs[:, a] = costs_of(a)
        changed = (partners == a) | (partners == b) | (leaves == a)
        stale = alive & (changed | (costs[a] < costs[leaves, partners]))
        partners[stale] = costs[stale].argmin(axis=1)
    return Tree(merges, cosines)


def cut(merges: Ints, n_branches: int) -> Ints:
    """Return each leaf's branch at the point where ``n_branches`` are left."""
    labels = np.arange(len(merges) + 1)
    for a, b in merges[: len(labels) - n_branches][::-1]:
        labels[b] = labels[a]
    return renumber(labels)


def unlikeness(means: Floats, cosines: Floats) -> Floats:
    """Return the main part of the cost of a merge, from mean products and cosines."""
    return COSINE_POWER * _log(1 - cosines, _LEAST_GAP) - _log(means, _LEAST_PRODUCT)


class _Comparison(NamedTuple):
    """By branch: its mean product with a given one, that within itself, and their cosine."""

    means: Floats
    tightness: Floats
    cosines: Floats


class _Products:
    def __init__(self, table: Floats, sizes: Floats) -> None:
        self.table, self.totals = table.copy(), table.sum(axis=1)
        # A group of one has no pair to measure its tightness by, so each starts from the usual.
        self.usual = (table.trace() + 0.5) / ((sizes * (sizes - 1)).sum() + 1)

    def compare(self, a: int, sizes: Floats) -> _Comparison:
        means = self.table[a] / (sizes[a] * sizes)
        own = np.maximum((self.table.diagonal() + self.usual) / (sizes * (sizes - 1) + 1), 1e-3)
        return _Comparison(means, own, np.minimum(means / np.sqrt(own[a] * own), 1))

    def join(self, a: int, b: int) -> None:
        self.table[a] += self.table[b]
        self.table[:, a] += self.table[:, b]
        self.totals[a] += self.totals[b]


class _Branches:
    def __init__(self, likeness: Likeness, size_power: float) -> None:
        self.sizes, self.n_documents = likeness.sizes.copy(), likeness.sizes.sum()
        self.size_power, self.vector_weight = size_power, likeness.vector_weight
        self.words = _Products(likeness.products, self.sizes)
        table = likeness.vector_products
        self.vectors = None if table is None else _Products(table, self.sizes)

    def costs(self, a: int) -> Floats:
        sizes, words = self.sizes, self.words
        means, tightness, cosines = words.compare(a, sizes)
        pairs_outward = sizes * np.maximum(self.n_documents - sizes, 1)
        blandness = (words.totals - words.table.diagonal()) / pairs_outward
        as_smaller, as_larger = np.outer(TIGHTNESS_POWERS, np.log(tightness))
        as_larger += BLANDNESS_POWER * _log(blandness, _LEAST_PRODUCT)
        lead = sizes[a] / (sizes[a] + sizes)
        log_size = np.log(lead * sizes)
        costs = unlikeness(means, cosines)
        costs += lead * (as_larger[a] + as_smaller) + (1 - lead) * (as_smaller[a] + as_larger)
        if self.vectors is not None:
            gaps = _log(1 - self.vectors.compare(a, sizes).cosines, _LEAST_GAP)
            costs += self.vector_weight * (gaps + VECTOR_SIZE_POWER * log_size)
        return costs + self.size_power * log_size

    def join(self, a: int, b: int) -> None:
        self.sizes[a] += self.sizes[b]
        for products in filter(None, (self.words, self.vectors)):
            products.join(a, b)


def _log(values: Floats, least: float) -> Floats:
    return np.log(np.maximum(values, 0) + least)


def _seed_delays(owners: Ints, branches: _Branches, a: int) -> Ints | int:
    if owners.max() < 0:
        return 0
    sizes = branches.sizes
    unlike = branches.words.compare(a, sizes).cosines < SEED_TWIN
    if owners[a] < 0:
        return _OVER_SEED * (unlike & (owners >= 0) & (sizes < sizes[a]))
    among_seeds = np.where(owners == owners[a], _SAME_SEED, _TWO_SEEDS)
    return np.where(owners < 0, _OVER_SEED * (unlike & (sizes[a] < sizes)), among_seeds)
