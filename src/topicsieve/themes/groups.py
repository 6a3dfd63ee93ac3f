"""Many small, pure groups of documents: communities of the neighbour graph."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, ranks
from topicsieve.engine.inference import rows_of
from topicsieve.kernels.themes import candidate_products
from topicsieve.themes.weights import membership

# The resolution for 2,000 documents, where it gives groups of about 40. It grows with the root
# of their number. Smaller groups keep smaller themes apart, and are harder to join correctly.
RESOLUTION = 5.0
# When a document chooses its group, the weights beside its words: of its vector, and of the share
# of its neighbours in that group.
VECTOR_WEIGHT = 0.15
VOTE_WEIGHT = 0.1
N_ROUNDS = 2


def neighbour_graph(nearest: Ints) -> sparse.csr_matrix:
    """Link neighbours, each pair weighted by the Jaccard overlap of their neighbourhoods."""
    n_rows, width = nearest.shape
    circles = np.column_stack([np.arange(n_rows), nearest]).astype(np.int32)
    shared = np.empty(nearest.shape)
    for start in range(0, n_rows, 2048):
        own = circles[start : start + 2048]
        both = np.concatenate([circles[own[:, 1:]], np.repeat(own[:, None], width, 1)], axis=2)
        both.sort(axis=2)
        shared[start : start + 2048] = (both[..., 1:] == both[..., :-1]).sum(axis=2)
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
    while at_least < n_rows and resolution < 10 * n_rows:
        seed = int(rng.integers(1, 2**31))
        _, found = leiden_csr(*parts, n_rows, resolution=resolution, seed=seed)
        groups = renumber(np.array([found[row] for row in range(n_rows)]))
        if (n_groups := groups.max() + 1) >= at_least:
            return groups
        # The groups grow in number more slowly than the resolution, so this aims past the mark.
        resolution *= 1.2 * (at_least / n_groups) ** 1.3
    return np.arange(n_rows)


def regroup(
    groups: Ints,
    nearest: Ints,
    rows: Counts,
    vectors: Floats,
    *,
    themes: Ints | None = None,
    trust: float = 1,
) -> Ints:
    """Let each document choose between its own group and its neighbours'. None is left empty.

    With ``themes``, each group's theme, it chooses a theme, and joins its nearest neighbour there.
    ``trust`` multiplies the weight of vectors and neighbours against that of the words.
    """
    for _ in range(N_ROUNDS):
        offers = np.column_stack([groups, groups[nearest]])
        choices = _choose(offers if themes is None else themes[offers], rows, vectors, trust)
        chosen = offers[np.arange(len(groups)), choices]
        while (deserted := ~np.isin(groups, chosen)).any():
            chosen[deserted] = groups[deserted]
        groups = chosen
    return groups


def _choose(candidates: Ints, rows: Counts, vectors: Floats, trust: float) -> Ints:
    """Return each document's best column of ``candidates``, whose first is where it is now."""
    members = membership(candidates[:, 0])
    by_words = np.empty(candidates.shape, np.float32)
    sums = (members @ rows).T.toarray(order="C")
    candidate_products(rows_of(rows, 0, len(candidates)), sums, candidates, by_words)
    by_words = _cosines(by_words, np.einsum("wg,wg->g", sums, sums)[candidates])
    sums = members @ vectors
    by_vector = np.column_stack([np.einsum("ij,ij->i", vectors, sums[c]) for c in candidates.T])
    by_vector = _cosines(by_vector, np.einsum("gj,gj->g", sums, sums)[candidates])
    votes = (candidates[:, :, None] == candidates[:, None, 1:]).mean(axis=2)
    scores = by_words + trust * (VECTOR_WEIGHT * by_vector + VOTE_WEIGHT * votes)
    # Its own group is judged without it, or nobody would ever leave.
    scores[:, 1:][candidates[:, 1:] == candidates[:, :1]] = -np.inf
    return scores.argmax(axis=1)


def _cosines(products: Floats, squares: Floats) -> Floats:
    """Turn products with centroids into cosines, leaving the document out of the first one."""
    squares[:, 0] += 1 - 2 * products[:, 0]
    products[:, 0] -= 1
    return products / np.sqrt(np.maximum(squares, 1e-3))


def renumber(labels: Ints) -> Ints:
    """Number the labels 0, 1, 2 and so on, in the order of their first appearance."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return ranks(first)[inverse]
