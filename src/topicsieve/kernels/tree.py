"""Agglomerative clustering of groups of documents, and the sizes of every cut of its tree."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.kernels.jit import helper, kernel

# The three tables in the last axis of ``products``.
WORDS, VECTORS, LINKS = range(3)
# Floors for what would otherwise have no logarithm, or one that outweighs the other terms.
MIN_PRODUCT, MIN_DISTANCE, MIN_COHESION, MIN_LINKS = 3e-4, 0.05, 1e-3, 0.5
# A merge waits while any with a lower priority class is left, whatever their costs. The classes
# add up, and each outweighs those before it.
_TWINS, _TOO_SMALL, _SAME_SEED = -1, -2, -4
_OVER_SEED, _TWO_SEEDS, _KEPT_APART, _TWO_TOPICS = 4, 8, 32, 64
_COST_OF_CLASS = 1e3

# A branch stands in the place of its lowest leaf. The places of its other leaves have size 0.
BRANCH = np.dtype(
    [
        ("size", np.float64),
        ("degree", np.float64),  # Its links in the neighbour graph, inside and outside.
        ("seed", np.int64),  # Or -1.
        ("apart_until", np.int64),  # If not 0, it stays alone in all cuts of this many or more.
        ("topic", np.int64),  # Branches of one topic merge before any of two.
        ("partner", np.int64),  # The branch that it is cheapest to join.
        ("cohesion", np.float64),  # The mean product between its documents' words.
        ("vector_cohesion", np.float64),
        ("as_smaller", np.float64),  # What it adds to a cost as the smaller of the two.
        ("as_larger", np.float64),
        ("log_degree", np.float64),
    ]
)


class MergeCost(NamedTuple):
    """The weight of each term in the cost of merging two branches. Every term is a logarithm.

    Attributes
    ----------
    mean_product : float
        Of 1 / the mean product between their documents' words. This is average linkage, which
        ignores how tight each branch is, so that a thread joins its theme.
    word_distance, vector_distance : float
        Of 1 - the cosine between their words, and between their vectors.
    links : float
        Of ``smaller degree * sqrt(larger degree) / links between them`` in the neighbour graph.
    size : float
        Of their harmonic size. At 0 odd scraps stay to the end, and from 1 up sizes even out.
    smaller_cohesion, larger_cohesion : float
        Of each one's cohesion. A tight small branch owes its low product to words of its own,
        and a tight large one would have a higher product with a true part of itself.
    blandness : float
        Of the larger one's mean product with all other documents: a bland branch is near to all.
    """

    mean_product: float = 0.0
    word_distance: float = 0.0
    vector_distance: float = 0.0
    links: float = 0.0
    size: float = 0.0
    smaller_cohesion: float = 0.0
    larger_cohesion: float = 0.0
    blandness: float = 0.0


class Rules(NamedTuple):
    """The settings of one tree.

    Attributes
    ----------
    weights : ndarray of shape (n_steps, 8)
        Row ``n`` is the `MergeCost` while ``n`` branches are left. The last row holds for more.
    min_size : float
        Smaller branches merge first.
    twin_cosines : (float, float)
        The cosines, of words and of vectors, from which two branches merge before others. They
        apply once the last row of ``weights`` no longer does.
    usual_cohesion, usual_vector_cohesion : float
        Those of a leaf of one document.
    """

    weights: Floats
    min_size: float
    twin_cosines: tuple[float, float]
    usual_cohesion: float
    usual_vector_cohesion: float


@register_jitable
def word_cost(means: Any, cosines: Any, weights: MergeCost) -> Any:
    """Return the terms of a merge's cost that compare two branches' words."""
    distance = weights.word_distance * np.log(1 - cosines + MIN_DISTANCE)
    return distance - weights.mean_product * np.log(means + MIN_PRODUCT)


@kernel
def merge_cheapest(
    branches: Array, products: Floats, rules: Rules, costs: Floats, merges: Ints, cosines: Floats
) -> None:
    """Fill ``merges``, and ``cosines`` with the cosine between the words of each one's branches.

    ``products`` has shape (n_leaves, n_leaves, 3). It and ``branches`` are used up. ``costs`` has
    shape (n_leaves, n_leaves), and starts infinite.
    """
    n_leaves = len(branches)
    for step in range(len(merges)):
        n_left = n_leaves - step
        if step == 0 or n_left < len(rules.weights) - 1 or _release(branches, n_left):
            for a in range(n_leaves):
                if branches[a].size:
                    _enter(branches, products, rules, a, a, n_left, costs)
            for a in range(n_leaves):
                branches[a].partner = _cheapest(costs, a)
        a = 0
        for other in range(n_leaves):
            if costs[other, branches[other].partner] < costs[a, branches[a].partner]:
                a = other
        a, b = min(a, branches[a].partner), max(a, branches[a].partner)
        merges[step, 0], merges[step, 1] = a, b
        cosines[step] = _compare(branches, products, a, b)[1]
        _merge(branches, products, a, b, costs)
        _enter(branches, products, rules, a, n_leaves, n_left - 1, costs)
        for other in range(n_leaves):
            partner = branches[other].partner
            if branches[other].size and (other == a or partner in (a, b)):
                branches[other].partner = _cheapest(costs, other)
            elif costs[a, other] < costs[other, partner]:
                branches[other].partner = a


@helper
def _release(branches: Array, n_left: int) -> bool:
    """Tell whether a branch that was kept apart may merge from now on."""
    found = False
    for a in range(len(branches)):
        found |= branches[a].apart_until == n_left
    return found


@helper
def _cheapest(costs: Floats, a: int) -> int:
    best, least = 0, np.inf
    for other in range(len(costs)):
        if costs[a, other] < least:
            best, least = other, costs[a, other]
    return best


@helper
def _merge(branches: Array, products: Floats, a: int, b: int, costs: Floats) -> None:
    # The loop below then gives the joined branch all the products within it, as a comes before b.
    for kind in range(3):
        products[b, a, kind] += products[b, b, kind] + products[a, b, kind]
    for other in range(len(branches)):
        if branches[other].size:
            costs[b, other] = costs[other, b] = np.inf
            for kind in range(3):
                total = products[a, other, kind] + products[b, other, kind]
                products[a, other, kind] = products[other, a, kind] = total
    branches[a].size += branches[b].size
    branches[a].degree += branches[b].degree
    branches[a].seed = max(branches[a].seed, branches[b].seed)
    branches[a].apart_until = branches[b].size = 0


@helper
def _enter(
    branches: Array, products: Floats, rules: Rules, a: int, stop: int, n_left: int, costs: Floats
) -> None:
    """Describe branch ``a``, and enter its costs with those before ``stop``."""
    row = rules.weights[min(n_left, len(rules.weights) - 1)]
    weights = MergeCost(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7])
    new, outward, n_others = branches[a], 0.0, 0.0
    for b in range(len(branches)):
        if branches[b].size and b != a:
            outward += products[a, b, WORDS]
            n_others += branches[b].size
    n_pairs = new.size * (new.size - 1) + 1
    new.cohesion = max((products[a, a, WORDS] + rules.usual_cohesion) / n_pairs, MIN_COHESION)
    new.vector_cohesion = (products[a, a, VECTORS] + rules.usual_vector_cohesion) / n_pairs
    new.vector_cohesion = max(new.vector_cohesion, MIN_COHESION)
    blandness = max(outward / (new.size * max(n_others, 1.0)), 0.0)
    new.as_smaller = weights.smaller_cohesion * np.log(new.cohesion)
    new.as_larger = weights.larger_cohesion * np.log(new.cohesion)
    new.as_larger += weights.blandness * np.log(blandness + MIN_PRODUCT)
    new.log_degree = np.log(new.degree)
    for b in range(stop):
        if branches[b].size and b != a:
            mean, cosine, vector_cosine = _compare(branches, products, a, b)
            cost = word_cost(mean, cosine, weights)
            cost += weights.vector_distance * np.log(1 - vector_cosine + MIN_DISTANCE)
            cost += _shape_cost(new, branches[b], products[a, b, LINKS], weights)
            cost += _COST_OF_CLASS * _priority(
                new, branches[b], cosine, vector_cosine, rules, n_left
            )
            costs[a, b] = costs[b, a] = cost


@helper
def _compare(branches: Array, products: Floats, a: int, b: int) -> tuple[float, float, float]:
    """Return the mean product of two branches' words, their cosine, and that of their vectors."""
    first, second = branches[a], branches[b]
    n_pairs = first.size * second.size
    mean, vector_mean = max(products[a, b, WORDS] / n_pairs, 0.0), products[a, b, VECTORS] / n_pairs
    cosine = mean / np.sqrt(first.cohesion * second.cohesion)
    vector_cosine = vector_mean / np.sqrt(first.vector_cohesion * second.vector_cohesion)
    return mean, min(cosine, 1.0), min(vector_cosine, 1.0)


@helper
def _shape_cost(a: Any, b: Any, links: float, weights: MergeCost) -> float:
    """Return the terms of a merge's cost that come from sizes, cohesions and links."""
    lead = a.size / (a.size + b.size)
    cost: float = lead * (a.as_larger + b.as_smaller) + (1 - lead) * (a.as_smaller + b.as_larger)
    degrees = min(a.log_degree, b.log_degree) + max(a.log_degree, b.log_degree) / 2
    cost += weights.links * (degrees - np.log(links + MIN_LINKS))
    cost += weights.size * np.log(lead * b.size)
    return cost


@helper
def _priority(
    a: Any, b: Any, cosine: float, vector_cosine: float, rules: Rules, n_left: int
) -> int:
    priority: int = _KEPT_APART * (0 < a.apart_until < n_left or 0 < b.apart_until < n_left)
    priority += _TWO_TOPICS * (a.topic != b.topic)
    if a.seed < b.seed:
        a, b = b, a
    if b.seed >= 0:
        return priority + (_SAME_SEED if a.seed == b.seed else _TWO_SEEDS)
    are_twins = cosine >= rules.twin_cosines[0] and vector_cosine >= rules.twin_cosines[1]
    if are_twins and n_left < len(rules.weights) - 1:
        priority += _TWINS
    # A branch that is no longer kept apart gives up its place at once.
    released = max(a.apart_until, b.apart_until) >= n_left
    if released or b.size < rules.min_size or (a.seed < 0 and a.size < rules.min_size):
        priority += _TOO_SMALL
    if a.seed >= 0:
        priority += _OVER_SEED
    return priority


@kernel
def tally_cuts(theta: Floats, merges: Ints, changes: Ints) -> None:
    """Follow each document's best leaf, within its main branch, from the finest cut to the root.

    ``theta`` has shape (n_documents, n_leaves). ``changes`` has shape (n_leaves, n_leaves): its
    sum over the first ``n + 1`` rows counts the documents of each leaf after ``n`` merges.
    """
    n_leaves = theta.shape[1]
    shares, best_leaf = np.empty(n_leaves, theta.dtype), np.empty(n_leaves, np.int64)
    for row in theta:
        main = 0
        for leaf in range(n_leaves):
            shares[leaf], best_leaf[leaf] = row[leaf], leaf
            main = leaf if row[leaf] > row[main] else main
        chosen = main
        changes[0, chosen] += 1
        for step in range(len(merges)):
            a, b = merges[step, 0], merges[step, 1]
            shares[a] += shares[b]
            if row[best_leaf[b]] > row[best_leaf[a]]:
                best_leaf[a] = best_leaf[b]
            if main == b or shares[a] > shares[main]:
                main = a
            if best_leaf[main] != chosen:
                changes[step + 1, chosen] -= 1
                chosen = best_leaf[main]
                changes[step + 1, chosen] += 1
