"""Joining groups of documents into ever larger themes.

A tree is a list of merges. Each is a pair (a, b) of leaves with a < b, and joins the branch whose
lowest leaf is b to the branch whose lowest leaf is a.
"""

from typing import NamedTuple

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
SIZE_POWER = 0.28
# The tightness of the smaller and of the larger. A tight small branch owes its low product to
# words of its own, and a tight large one would have a higher product with a true part of itself.
TIGHTNESS_POWERS = (-0.2, 0.28)
# The larger one's mean product with all other documents: a bland branch is near to everything.
BLANDNESS_POWER = 0.33
_LAST_RESORT = 1e3


class Likeness(NamedTuple):
    """The summed products of two different documents, for each pair of groups; and their sizes."""

    products: Floats
    sizes: Floats

    @classmethod
    def of(cls, rows: Counts, groups: Ints, n_groups: int | None = None) -> "Likeness":
        members = membership(groups, n_groups)
        sums = (members @ rows).toarray()
        selves = members @ row_sums(with_values(rows, rows.data**2))
        products = (sums @ sums.T).astype(np.float64) - np.diag(selves)
        return cls(products, np.maximum(row_sums(members), 1).astype(np.float64))

    def joined(self, labels: Ints) -> "Likeness":
        """Return the same for the unions of the groups that share a label."""
        members = membership(labels)
        return Likeness(members @ (members @ self.products).T, members @ self.sizes)


class Tree(NamedTuple):
    """The merges in order, and the cosine between the two branches of each."""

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
    products, sizes = likeness.products.copy(), likeness.sizes.copy()
    n_leaves, n_documents, totals = len(sizes), sizes.sum(), products.sum(axis=1)
    labels = np.zeros(n_leaves, int) if within is None else within
    owners = np.full(n_leaves, -1) if seeds is None else seeds.copy()
    alive = np.ones(n_leaves, bool)
    # A group of one has no pair to measure its tightness by, so each starts from the usual one.
    usual = (products.trace() + 0.5) / ((sizes * (sizes - 1)).sum() + 1)

    def costs_of(a: int) -> tuple[Floats, Floats]:
        mean = np.maximum(products[a], 0) / (sizes[a] * sizes)
        tightness = np.maximum((products.diagonal() + usual) / (sizes * (sizes - 1) + 1), 1e-3)
        cosine = np.minimum(mean / np.sqrt(tightness[a] * tightness), 1)
        cost = COSINE_POWER * np.log(1.05 - cosine) - np.log(mean + 3e-4)
        cost += size_power * np.log(sizes[a] * sizes / (sizes[a] + sizes))
        outward = (totals - products.diagonal()) / (sizes * np.maximum(n_documents - sizes, 1))
        as_smaller, as_larger = np.outer(TIGHTNESS_POWERS, np.log(tightness))
        as_larger += BLANDNESS_POWER * np.log(np.maximum(outward, 0) + 3e-4)
        lead = sizes[a] / (sizes[a] + sizes)
        cost += lead * (as_larger[a] + as_smaller) + (1 - lead) * (as_smaller[a] + as_larger)
        small = (sizes < min_size) & (owners < 0)
        delay = 16 * (labels != labels[a]) + _seed_delays(owners, sizes, a) - (small | small[a])
        cost += _LAST_RESORT * delay
        cost[~alive] = cost[a] = np.inf
        return cost, cosine

    costs = np.array([costs_of(a)[0] for a in range(n_leaves)])
    partners = costs.argmin(axis=1)
    merges, cosines = np.empty((n_leaves - 1, 2), np.int64), np.empty(n_leaves - 1)
    for step in range(n_leaves - 1):
        first = int(costs[np.arange(n_leaves), partners].argmin())
        a, b = merges[step] = sorted((first, int(partners[first])))
        cosines[step] = costs_of(a)[1][b]
        products[a] += products[b]
        products[:, a] += products[:, b]
        sizes[a] += sizes[b]
        totals[a] += totals[b]
        owners[a] = max(owners[a], owners[b])
        alive[b] = False
        costs[b] = costs[:, b] = np.inf
        costs[a] = costs[:, a] = costs_of(a)[0]
        stale = np.isin(partners, (a, b)) | (costs[a] < costs[np.arange(n_leaves), partners])
        stale[a] = True
        partners[stale & alive] = costs[stale & alive].argmin(axis=1)
    return Tree(merges, cosines)


def _seed_delays(owners: Ints, sizes: Floats, a: int) -> Ints:
    if owners[a] < 0:
        return 2 * ((owners >= 0) & (sizes < sizes[a]))
    return np.where(owners < 0, 2 * (sizes[a] < sizes), np.where(owners == owners[a], -2, 4))


def cut(merges: Ints, n_branches: int) -> Ints:
    """Return each leaf's branch at the point where ``n_branches`` are left."""
    labels = np.arange(len(merges) + 1)
    for a, b in merges[: len(labels) - n_branches][::-1]:
        labels[b] = labels[a]
    return renumber(labels)
