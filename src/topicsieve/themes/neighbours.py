"""Each document's nearest neighbours, in close to linear time."""

from collections.abc import Iterator

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.themes import keep_nearest
from topicsieve.kernels.threads import thread_map

# Up to this many documents, comparing all pairs costs no more than the trees do.
ALL_PAIRS = 8000
# Beyond it, documents meet in the leaves of random trees. More or larger leaves miss fewer.
N_TREES = 8
LEAF_SIZE = 1000
# A document in a dense place is near to many. This share of its closeness does not count.
HUB_PENALTY = 0.5
_BLOCK = 256


def nearest_neighbours(
    vectors: Floats, n_neighbours: int, rng: np.random.Generator, n_jobs: int | None = None
) -> Ints:
    """Return each row's neighbours, best first: the rows that are near it, but not near all."""
    nearest, scores = largest_products(vectors, 2 * n_neighbours, rng, n_jobs)
    crowding = scores[:, :n_neighbours].mean(axis=1)
    order = np.argsort(HUB_PENALTY * crowding[nearest] - scores, axis=1, kind="stable")
    return np.take_along_axis(nearest, order[:, :n_neighbours], axis=1)


def largest_products(
    vectors: Floats, n_neighbours: int, rng: np.random.Generator, n_jobs: int | None = None
) -> tuple[Ints, Floats]:
    """Return for each row the other rows that have the largest products with it, and those."""
    n_rows = len(vectors)
    nearest = np.full((n_rows, min(n_neighbours, n_rows - 1)), -1, np.int64)
    scores = np.full(nearest.shape, -np.inf, np.float32)
    everyone = np.arange(n_rows)

    def compare_with_all(start: int) -> None:
        part = slice(start, start + _BLOCK)
        keep_nearest(vectors[part] @ vectors.T, everyone[part], everyone, nearest, scores)

    def compare_within(leaf: Ints) -> None:
        part = vectors[leaf]
        keep_nearest(part @ part.T, leaf, leaf, nearest, scores)

    if n_rows <= ALL_PAIRS:
        thread_map(compare_with_all, range(0, n_rows, _BLOCK), n_jobs)
        return nearest, scores
    trees = thread_map(
        lambda own: list(_leaves(vectors, everyone, own)), rng.spawn(N_TREES), n_jobs
    )
    for leaves in trees:
        thread_map(compare_within, leaves, n_jobs)
    return nearest, scores


def _leaves(vectors: Floats, rows: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """Halve the rows again and again, each time between two means of a sample."""
    if len(rows) <= LEAF_SIZE:
        yield rows
        return
    sample = vectors[rng.choice(rows, 128)]
    sample -= sample.mean(axis=0)
    direction = sample[0]
    for _ in range(2):
        direction = np.sign(sample @ direction) @ sample
    parts = np.array_split(rows, -(-len(rows) // 4096))
    heights = np.concatenate([vectors[part] @ direction for part in parts])
    order = rows[np.argsort(heights, kind="stable")]
    # Cutting at a whole number of leaves keeps all of them full, whatever the number of rows.
    n_leaves = -(-len(rows) // LEAF_SIZE)
    for half in np.split(order, [len(rows) * (n_leaves // 2) // n_leaves]):
        yield from _leaves(vectors, np.sort(half), rng)
