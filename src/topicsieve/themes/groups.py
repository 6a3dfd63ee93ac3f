"""Many small, pure groups of documents: communities of the neighbour graph."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, membership, ranks
from topicsieve.engine.inference import csr_rows
from topicsieve.kernels.themes import candidate_products
from topicsieve.kernels.threads import thread_map
from topicsieve.themes import tuning
from topicsieve.themes.space import DocumentSpace

# The documents of one thread's task.
_TASK_ROWS = 2048


def communities(graph: sparse.csr_matrix, n_groups: int, rng: np.random.Generator) -> Ints:
    """Return each document's Leiden community, of ``n_groups`` or somewhat more."""
    from graspologic_native import leiden_csr

    n_rows = graph.shape[0]
    parts = (graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data)
    aim, most = n_groups * (1 + tuning.SPARE_GROUPS / 3), n_groups * (1 + tuning.SPARE_GROUPS)
    resolution = tuning.RESOLUTION_PER_GROUP * aim
    found, too_low, too_high = np.arange(n_rows), 0.0, np.inf
    while n_groups < n_rows and resolution < 10 * n_rows and too_high > 1.05 * too_low:
        seed = int(rng.integers(1, 2**31))
        _, labels = leiden_csr(*parts, n_rows, resolution=resolution, seed=seed)
        groups = renumber(np.array([labels[row] for row in range(n_rows)]))
        if (n_found := groups.max() + 1) < n_groups:
            too_low = resolution
        elif n_found > most and too_high == np.inf:
            found, too_high = groups, resolution
        else:
            return groups
        # The groups grow in number more slowly than the resolution does.
        resolution *= (aim / n_found) ** 1.6
        if not too_low < resolution < too_high:
            resolution = (too_low * too_high) ** 0.5
    return found


def reassign(
    groups: Ints,
    space: DocumentSpace,
    neighbours: Ints | None = None,
    vote_weight: float = 0,
    n_rounds: int = tuning.REASSIGN_ROUNDS,
    n_jobs: int | None = 1,
) -> Ints:
    """Let each document choose between its own group and its neighbours'. None is left empty.

    It goes by its cosines with their centroids and, by ``vote_weight``, by the share of its
    ``neighbours`` in each. Those are by default the close ones.
    """
    neighbours = space.close if neighbours is None else neighbours
    for _ in range(n_rounds):
        offers = np.column_stack([groups, groups[neighbours]])
        chosen = offers[np.arange(len(groups)), _choose(offers, space, vote_weight, n_jobs)]
        while (deserted := ~np.isin(groups, chosen)).any():
            chosen[deserted] = groups[deserted]
        groups = chosen
    return groups


def _choose(candidates: Ints, space: DocumentSpace, vote_weight: float, n_jobs: int | None) -> Ints:
    """Return each document's best column of ``candidates``, whose first is where it is now."""
    own, choices = candidates[:, 0], np.zeros(len(candidates), np.int64)
    centres = group_sums(space.words, own), membership(own) @ space.vectors
    # Those who have a choice, in an order in which their centres stay in the cache.
    torn = np.flatnonzero((candidates != own[:, None]).any(axis=1))
    torn = torn[np.argsort(own[torn], kind="stable")]
    products = np.empty((*candidates.shape, 2), np.float32)
    squares = [np.einsum("gj,gj->g", sums, sums) for sums in centres]
    words = csr_rows(space.words, 0, len(own))

    def choose(part: Ints) -> None:
        candidate_products(words, space.vectors, centres, candidates, part, products)
        offers = candidates[part]
        by_words, by_vector = (_cosines(products[part, :, k], squares[k][offers]) for k in (0, 1))
        scores = (by_words + space.vector_weight * by_vector) / (1 + space.vector_weight)
        if vote_weight:
            votes = sum(offers == offers[:, [place]] for place in range(1, offers.shape[1]))
            scores += vote_weight / (offers.shape[1] - 1) * votes
        # Its own group is judged without it, or nobody would ever leave.
        scores[:, 1:][offers[:, 1:] == offers[:, :1]] = -np.inf
        choices[part] = scores.argmax(axis=1)

    thread_map(choose, np.array_split(torn, 1 + len(torn) // _TASK_ROWS), n_jobs)
    return choices


def _cosines(products: Floats, squares: Floats) -> Floats:
    """Turn products with centroids into cosines, leaving the document out of the first one."""
    squares[:, 0] += 1 - 2 * products[:, 0]
    products[:, 0] -= 1
    return products / np.sqrt(np.maximum(squares, 1e-3))


def group_sums(rows: Counts, groups: Ints, n_groups: int | None = None) -> Floats:
    """Return groups x columns: the sum of each group's rows, as a dense array."""
    cells = np.repeat(groups.astype(np.int32), np.diff(rows.indptr)), rows.indices
    shape = n_groups or groups.max() + 1, rows.shape[1]
    return sparse.coo_matrix((rows.data, cells), shape).toarray()


def renumber(labels: Ints) -> Ints:
    """Number the labels 0, 1, 2 and so on, in the order of their first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return ranks(first)[inverse]
