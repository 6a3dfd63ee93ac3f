"""The cost of joining two branches of a tree of themes, and the loop that joins the cheapest."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.kernels.jit import helper, kernel

# The cost of a merge is minus the log of the mean product between the two branches' documents,
# which takes no notice of how tight each is, so that a thread joins its theme. To that come the
# logs of their harmonic size and of the following, times these powers.
# One minus their cosine: two loose branches of one theme have a low product, but a high cosine.
COSINE_POWER = 0.75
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
LEAST_PRODUCT, LEAST_GAP, LEAST_TIGHTNESS = 3e-4, 0.05, 1e-3
# A merge waits while any with a lower delay is left, whatever their costs. The delays add up, and
# each outweighs those before it: under the least size, a seed's own leaves, a larger branch
# taking in a seed's, two seeds, and two labels.
_TOO_SMALL, _SAME_SEED, _OVER_SEED, _TWO_SEEDS, _ACROSS = -1, -2, 2, 4, 16
_COST_OF_DELAY = 1e3

# A branch stands in the place of its lowest leaf. The places of its other leaves have size 0.
BRANCH = np.dtype(
    [
        ("size", np.float64),
        ("label", np.int64),  # Branches with different labels join last.
        ("owner", np.int64),  # Its seed, or -1.
        ("partner", np.int64),  # The branch that it is cheapest to join.
        ("tightness", np.float64),  # The mean product of its documents' words.
        ("vector_tightness", np.float64),
        ("as_smaller", np.float64),  # What it adds to a cost as the smaller of the two.
        ("as_larger", np.float64),
    ]
)


class Rules(NamedTuple):
    """The settings of one tree. A leaf of one document has the ``usual`` tightness."""

    size_power: float
    vector_weight: float
    min_size: float
    usual: float
    usual_of_vectors: float


@register_jitable
def unlikeness(means: Any, cosines: Any) -> Any:
    """Return the main part of the cost of a merge, from mean products and cosines up to 1."""
    return COSINE_POWER * np.log(1 - cosines + LEAST_GAP) - np.log(means + LEAST_PRODUCT)


@kernel
def join_cheapest(
    branches: Array, products: Floats, rules: Rules, costs: Floats, merges: Ints, cosines: Floats
) -> None:
    """Fill ``merges``, and ``cosines`` with the cosine between the words of each one's branches.

    ``products[a, b]`` holds the summed products of two leaves' words, and of their vectors. It and
    ``branches`` are used up. ``costs`` has a cell for each two leaves, and starts infinite.
    """
    n_leaves = len(branches)
    for a in range(n_leaves):
        _enter(branches, products, rules, a, a, costs)
    for a in range(n_leaves):
        branches[a].partner = _cheapest(costs, a)
    for step in range(len(merges)):
        a = 0
        for other in range(n_leaves):
            if costs[other, branches[other].partner] < costs[a, branches[a].partner]:
                a = other
        a, b = min(a, branches[a].partner), max(a, branches[a].partner)
        merges[step, 0], merges[step, 1] = a, b
        cosines[step] = _compare(branches[a], branches[b], products[a, b, 0], products[a, b, 1])[1]
        _join(branches, products, a, b, costs)
        _enter(branches, products, rules, a, n_leaves, costs)
        for other in range(n_leaves):
            partner = branches[other].partner
            if branches[other].size and (other == a or partner in (a, b)):
                branches[other].partner = _cheapest(costs, other)
            elif costs[a, other] < costs[other, partner]:
                branches[other].partner = a


@helper
def _cheapest(costs: Floats, a: int) -> int:
    best, least = 0, np.inf
    for other in range(len(costs)):
        if costs[a, other] < least:
            best, least = other, costs[a, other]
    return best


@helper
def _join(branches: Array, products: Floats, a: int, b: int, costs: Floats) -> None:
    # The loop below then gives the joined branch all the products within it, as a comes before b.
    for kind in range(2):
        products[b, a, kind] += products[b, b, kind] + products[a, b, kind]
    for other in range(len(branches)):
        if branches[other].size:
            costs[b, other] = costs[other, b] = np.inf
            for kind in range(2):
                total = products[a, other, kind] + products[b, other, kind]
                products[a, other, kind] = products[other, a, kind] = total
    branches[a].size += branches[b].size
    branches[a].owner = max(branches[a].owner, branches[b].owner)
    branches[b].size = 0


@helper
def _enter(
    branches: Array, products: Floats, rules: Rules, a: int, stop: int, costs: Floats
) -> None:
    """Describe a new branch, and enter its costs with those before ``stop``."""
    new, outward, n_others = branches[a], 0.0, 0.0
    for b in range(len(branches)):
        if branches[b].size and b != a:
            outward += products[a, b, 0]
            n_others += branches[b].size
    n_pairs = new.size * (new.size - 1) + 1
    new.tightness = max((products[a, a, 0] + rules.usual) / n_pairs, LEAST_TIGHTNESS)
    new.vector_tightness = (products[a, a, 1] + rules.usual_of_vectors) / n_pairs
    new.vector_tightness = max(new.vector_tightness, LEAST_TIGHTNESS)
    blandness = max(outward / (new.size * max(n_others, 1.0)), 0.0)
    new.as_smaller = TIGHTNESS_POWERS[0] * np.log(new.tightness)
    new.as_larger = TIGHTNESS_POWERS[1] * np.log(new.tightness)
    new.as_larger += BLANDNESS_POWER * np.log(blandness + LEAST_PRODUCT)
    for b in range(stop):
        if branches[b].size and b != a:
            cost = _cost(new, branches[b], products[a, b, 0], products[a, b, 1], rules)
            costs[a, b] = costs[b, a] = cost


@helper
def _cost(a: Any, b: Any, words: float, vectors: float, rules: Rules) -> float:
    mean, cosine, vector_cosine = _compare(a, b, words, vectors)
    lead = a.size / (a.size + b.size)
    log_size = np.log(lead * b.size)
    cost: float = unlikeness(max(mean, 0.0), cosine) + rules.size_power * log_size
    cost += lead * (a.as_larger + b.as_smaller) + (1 - lead) * (a.as_smaller + b.as_larger)
    gap = np.log(1 - vector_cosine + LEAST_GAP)
    cost += rules.vector_weight * (gap + VECTOR_SIZE_POWER * log_size)
    return cost + _COST_OF_DELAY * _delay(a, b, cosine, rules.min_size)


@helper
def _compare(a: Any, b: Any, words: float, vectors: float) -> tuple[float, float, float]:
    """Return the mean product of two branches' words, their cosine, and that of their vectors."""
    mean, vector_mean = words / (a.size * b.size), vectors / (a.size * b.size)
    cosine = mean / np.sqrt(a.tightness * b.tightness)
    vector_cosine = vector_mean / np.sqrt(a.vector_tightness * b.vector_tightness)
    return mean, min(cosine, 1.0), min(vector_cosine, 1.0)


@helper
def _delay(a: Any, b: Any, cosine: float, min_size: float) -> int:
    delay: int = _ACROSS * (a.label != b.label)
    if a.owner < b.owner:
        a, b = b, a
    if b.owner >= 0:
        return delay + (_SAME_SEED if a.owner == b.owner else _TWO_SEEDS)
    if b.size < min_size or (a.owner < 0 and a.size < min_size):
        delay += _TOO_SMALL
    if a.owner >= 0 and a.size < b.size and cosine < SEED_TWIN:
        delay += _OVER_SEED
    return delay
