"""Many small, pure groups of documents: communities of the neighbour graph."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, membership, ranks
from topicsieve.engine.inference import csr_rows
from topicsieve.kernels.themes import candidate_products
from topicsieve.kernels.threads import thread_map
from topicsieve.themes.products import group_sums

# The resolution for 2,000 documents, where it gives groups of about 40. It grows with the root
# of their number. Smaller groups keep smaller themes apart, and are harder to join correctly.
RESOLUTION = 5.0
# The tree's work grows with the square of the groups, so a search for more stops this near its aim.
SPARE_GROUPS = 500
# When a document chooses its group, the weights beside its words: of its vector, and of the share
# of its neighbours in that group.
VECTOR_WEIGHT = 0.15
VOTE_WEIGHT = 0.1
N_ROUNDS = 2
_BLOCK = 2048


def neighbour_graph(nearest: Ints) -> sparse.csr_matrix:
    """Link neighbours, each pair weighted by the Jaccard overlap of their neighbourhoods."""
    n_rows, width = nearest.shape
    circles = np.column_stack([np.arange(n_rows), nearest]).astype(np.int32)
    shared = np.empty(nearest.shape)
    for start in range(0, n_rows, _BLOCK):
        own = circles[start : start + _BLOCK]
        both = np.concatenate([circles[own[:, 1:]], np.repeat(own[:, None], width, 1)], axis=2)
        both.sort(axis=2)
        shared[start : start + _BLOCK] = (both[..., 1:] == both[..., :-1]).sum(axis=2)
    weights = shared / (2 * width + 2 - shared)
    parts = (weights.ravel(), nearest.ravel(), np.arange(n_rows + 1) * width)
    graph = sparse.csr_matrix(parts, (n_rows, n_rows)).sorted_indices()
    return graph.maximum(graph.T).tocsr()


def communities(graph: sparse.csr_matrix, at_least: int, rng: np.random.Generator) -> Ints:
    """Return each document's Leiden community, at a resolution that gives enough of them."""
    from graspologic_native import leiden_csr

    n_rows = graph.shape[0]
    parts = (graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data)
    resolution = RESOLUTION * max(1, n_rows / 2000) ** 0.5
    found, too_low, too_high = np.arange(n_rows), 0.0, np.inf
    while at_least < n_rows and resolution < 10 * n_rows and too_high > 1.05 * too_low:
        seed = int(rng.integers(1, 2**31))
        _, labels = leiden_csr(*parts, n_rows, resolution=resolution, seed=seed)
        groups = renumber(np.array([labels[row] for row in range(n_rows)]))
        if (n_groups := groups.max() + 1) < at_least:
            too_low = resolution
        elif too_low and n_groups > at_least + SPARE_GROUPS:
            found, too_high = groups, resolution
        else:
            return groups
        # The groups mostly grow in number more slowly than the resolution, so aim past the mark.
        aim = resolution * 1.2 * (at_least / n_groups) ** 1.3
        resolution = aim if too_high == np.inf else (too_low * too_high) ** 0.5
    return found


def regroup(
    groups: Ints,
    nearest: Ints,
    rows: Counts,
    vectors: Floats,
    *,
    themes: Ints | None = None,
    trust: float = 1,
    n_jobs: int | None = 1,
) -> Ints:
    """Let each document choose between its own group and its neighbours'. None is left empty.

    With ``themes``, each group's theme, it chooses a theme, and joins its nearest neighbour there.
    ``trust`` multiplies the weight of vectors and neighbours against that of the words.
    """
    for _ in range(N_ROUNDS):
        offers = np.column_stack([groups, groups[nearest]])
        candidates = offers if themes is None else themes[offers]
        choices = _choose(candidates, rows, vectors, trust, n_jobs)
        chosen = offers[np.arange(len(groups)), choices]
        while (deserted := ~np.isin(groups, chosen)).any():
            chosen[deserted] = groups[deserted]
        groups = chosen
    return groups


def _choose(
    candidates: Ints, rows: Counts, vectors: Floats, trust: float, n_jobs: int | None
) -> Ints:
    """Return each document's best column of ``candidates``, whose first is where it is now."""
    own, choices = candidates[:, 0], np.zeros(len(candidates), np.int64)
    centres = group_sums(rows, own), membership(own) @ vectors
    # Those who have a choice, in an order in which their centres stay in the cache.
    torn = np.flatnonzero((candidates != own[:, None]).any(axis=1))
    torn = torn[np.argsort(own[torn], kind="stable")]
    products = np.empty((*candidates.shape, 2), np.float32)
    squares = [np.einsum("gj,gj->g", sums, sums) for sums in centres]

    def choose(part: Ints) -> None:
        candidate_products(
            csr_rows(rows, 0, len(own)), vectors, centres, candidates, part, products
        )
        offers = candidates[part]
        by_words, by_vector = (_cosines(products[part, :, k], squares[k][offers]) for k in (0, 1))
        votes = sum(offers == offers[:, [place]] for place in range(1, offers.shape[1]))
        votes = votes / (offers.shape[1] - 1)
        scores = by_words + trust * (VECTOR_WEIGHT * by_vector + VOTE_WEIGHT * votes)
        # Its own group is judged without it, or nobody would ever leave.
        scores[:, 1:][offers[:, 1:] == offers[:, :1]] = -np.inf
        choices[part] = scores.argmax(axis=1)

    thread_map(choose, np.array_split(torn, 1 + len(torn) // _BLOCK), n_jobs)
    return choices


def _cosines(products: Floats, squares: Floats) -> Floats:
    """Turn products with centroids into cosines, leaving the document out of the first one."""
    squares[:, 0] += 1 - 2 * products[:, 0]
    products[:, 0] -= 1
    return products / np.sqrt(np.maximum(squares, 1e-3))


def renumber(labels: Ints) -> Ints:
    """Number the labels 0, 1, 2 and so on, in the order of their first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return ranks(first)[inverse]
