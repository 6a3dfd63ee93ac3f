"""Each document's nearest neighbours, in close to linear time, and the graph that they make."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, membership, sparse_rows, unit_rows
from topicsieve.kernels.themes import keep_nearest
from topicsieve.kernels.threads import thread_map
from topicsieve.themes import tuning

# The rows of one task: against a whole table, in the cells, and when neighbourhoods are compared.
_TABLE_ROWS, _CELL_ROWS, _GRAPH_ROWS = 256, 5000, 2048


def nearest_neighbours(
    vectors: Floats, n_neighbours: int, rng: np.random.Generator, n_jobs: int | None = None
) -> Ints:
    """Return each row's neighbours, best first. Hubs, which are near to many rows, rank lower."""
    nearest, scores = largest_products(vectors, n_neighbours, rng, n_jobs)
    hubness = scores[:, : tuning.CLOSE_NEIGHBOURS].mean(axis=1)
    order = np.argsort(tuning.HUB_PENALTY * hubness[nearest] - scores, axis=1, kind="stable")
    return np.take_along_axis(nearest, order, axis=1)


def adjacency(nearest: Ints, weights: Floats | None = None) -> Counts:
    """Return the directed graph from each row to its neighbours, by default with weights of 1."""
    n_rows, width = nearest.shape
    values = np.ones(nearest.size, np.float32) if weights is None else weights.ravel()
    return sparse_rows(values, nearest.flatten(), np.arange(n_rows + 1) * width, n_rows)


def inward_shares(groups: Ints, nearest: Ints) -> Floats:
    """Return the share of the links to each group's documents that come from the group itself."""
    named, n_groups = groups[nearest], groups.max() + 1
    from_inside = np.bincount(named[named == groups[:, None]], minlength=n_groups)
    return from_inside / (np.bincount(named.ravel(), minlength=n_groups) + 1)


def shared_neighbour_graph(nearest: Ints) -> sparse.csr_matrix:
    """Link neighbours, each pair weighted by the Jaccard overlap of their neighbourhoods."""
    n_rows, width = nearest.shape
    circles = np.column_stack([np.arange(n_rows), nearest]).astype(np.int32)
    shared = np.empty(nearest.shape)
    for start in range(0, n_rows, _GRAPH_ROWS):
        own = circles[start : start + _GRAPH_ROWS]
        both = np.concatenate([circles[own[:, 1:]], np.repeat(own[:, None], width, 1)], axis=2)
        both.sort(axis=2)
        shared[start : start + _GRAPH_ROWS] = (both[..., 1:] == both[..., :-1]).sum(axis=2)
    graph = adjacency(nearest, shared / (2 * width + 2 - shared)).sorted_indices()
    return graph.maximum(graph.T).tocsr()


def largest_products(
    vectors: Floats, n_neighbours: int, rng: np.random.Generator, n_jobs: int | None = None
) -> tuple[Ints, Floats]:
    """Return for each row the other rows that have the largest products with it, and those.

    Many rows are searched through an inverted file: each probes its nearest k-means cells.
    """
    n_rows = len(vectors)
    if n_rows <= tuning.ALL_PAIRS:
        return _best_in(vectors, vectors, min(n_neighbours, n_rows - 1), n_jobs)
    centres = _centres(vectors, rng, n_jobs)
    visits = _best_in(centres, vectors, tuning.CELLS_PROBED, n_jobs)[0]
    by_home = np.argsort(visits[:, 0], kind="stable")
    cells = [rows[: tuning.MAX_CELL] for rows in _members(visits[:, 0], len(centres))]
    shown = [vectors[rows] for rows in cells]
    nearest, scores = _no_neighbours(n_rows, n_neighbours)

    def search(queries: Ints) -> None:
        # The home cell comes first, so that few later finds displace a neighbour.
        for places in np.split(visits[queries], [1], axis=1):
            for cell, asking in enumerate(_members(places.ravel(), len(cells))):
                if len(rows := queries[asking // places.shape[1]]):
                    keep_nearest(vectors[rows] @ shown[cell].T, rows, cells[cell], nearest, scores)

    thread_map(search, np.array_split(by_home, 2 * -(-n_rows // (2 * _CELL_ROWS))), n_jobs)
    # An outlier's cells may hold too few documents to fill its list.
    lonely, others = np.flatnonzero(nearest[:, -1] < 0), np.arange(n_neighbours + 1)
    keep_nearest(vectors[lonely] @ vectors[others].T, lonely, others, nearest, scores)
    return nearest, scores


def _best_in(table: Floats, vectors: Floats, width: int, n_jobs: int | None) -> tuple[Ints, Floats]:
    """Compare each vector with every row of the table but itself."""
    nearest, scores = _no_neighbours(len(vectors), width)
    # Rows of another table are numbered apart, so that none is taken for the vector itself.
    first = 0 if table is vectors else len(vectors)
    rows, columns = np.arange(len(vectors)), first + np.arange(len(table))

    def compare(start: int) -> None:
        part = slice(start, start + _TABLE_ROWS)
        keep_nearest(vectors[part] @ table.T, rows[part], columns, nearest, scores)

    thread_map(compare, range(0, len(vectors), _TABLE_ROWS), n_jobs)
    return nearest - first, scores


def _no_neighbours(n_rows: int, width: int) -> tuple[Ints, Floats]:
    return np.full((n_rows, width), -1, np.int64), np.full((n_rows, width), -np.inf, np.float32)


def _centres(vectors: Floats, rng: np.random.Generator, n_jobs: int | None) -> Floats:
    n_rows = len(vectors)
    centres = vectors[rng.choice(n_rows, n_rows // tuning.CELL_SIZE, replace=False)]
    for _ in range(tuning.K_MEANS_ROUNDS):
        sample = vectors[rng.choice(n_rows, int(tuning.K_MEANS_SHARE * n_rows), replace=False)]
        homes = _best_in(centres, sample, 1, n_jobs)[0][:, 0]
        centres = unit_rows(centres + membership(homes, len(centres)) @ sample)
    return centres


def _members(labels: Ints, n_labels: int) -> list[Ints]:
    """Return the places of each label."""
    table = membership(labels, n_labels)
    places = table.indices.astype(np.int64)
    return [places[start:stop] for start, stop in pairwise(table.indptr)]
