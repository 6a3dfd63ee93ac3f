"""Each document's nearest neighbours, in close to linear time."""

from itertools import pairwise

import numpy as np

from topicsieve.arrays import Floats, Ints, membership
from topicsieve.kernels.themes import keep_nearest
from topicsieve.kernels.threads import thread_map
from topicsieve.themes.weights import unit_rows

# Up to this many documents, comparing all pairs costs no more than the cells do.
ALL_PAIRS = 2500
# Beyond it, k-means makes cells of about so many documents, and each document looks through the
# nearest few. More or larger cells miss fewer; these find 97% or more of the ten nearest.
CELL_SIZE, N_VISITS = 100, 12
# A cell shows its visitors no more documents than this, which bounds the work if most are alike.
FULLEST = 2000
# A document in a dense place is near to many. This share of its closeness does not count.
HUB_PENALTY = 0.5
_K_MEANS_ROUNDS, _K_MEANS_SHARE = 2, 0.4
# The rows of one task: against a whole table, and in the cells.
_BLOCK, _PARTY = 256, 5000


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
    if n_rows <= ALL_PAIRS:
        return _best_in(vectors, vectors, min(n_neighbours, n_rows - 1), n_jobs)
    centres = _centres(vectors, rng, n_jobs)
    visits = _best_in(centres, vectors, N_VISITS, n_jobs)[0]
    by_home = np.argsort(visits[:, 0], kind="stable")
    cells = [rows[:FULLEST] for rows in _members(visits[:, 0], len(centres))]
    shown = [vectors[rows] for rows in cells]
    nearest, scores = _no_neighbours(n_rows, n_neighbours)

    def search(party: Ints) -> None:
        # The home cell comes first, so that few later finds displace a neighbour.
        for places in np.split(visits[party], [1], axis=1):
            for cell, guests in enumerate(_members(places.ravel(), len(cells))):
                if len(rows := party[guests // places.shape[1]]):
                    keep_nearest(vectors[rows] @ shown[cell].T, rows, cells[cell], nearest, scores)

    thread_map(search, np.array_split(by_home, 2 * -(-n_rows // (2 * _PARTY))), n_jobs)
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
        part = slice(start, start + _BLOCK)
        keep_nearest(vectors[part] @ table.T, rows[part], columns, nearest, scores)

    thread_map(compare, range(0, len(vectors), _BLOCK), n_jobs)
    return nearest - first, scores


def _no_neighbours(n_rows: int, width: int) -> tuple[Ints, Floats]:
    return np.full((n_rows, width), -1, np.int64), np.full((n_rows, width), -np.inf, np.float32)


def _centres(vectors: Floats, rng: np.random.Generator, n_jobs: int | None) -> Floats:
    n_rows = len(vectors)
    centres = vectors[rng.choice(n_rows, n_rows // CELL_SIZE, replace=False)]
    for _ in range(_K_MEANS_ROUNDS):
        sample = vectors[rng.choice(n_rows, int(_K_MEANS_SHARE * n_rows), replace=False)]
        homes = _best_in(centres, sample, 1, n_jobs)[0][:, 0]
        centres = unit_rows(centres + membership(homes, len(centres)) @ sample)
    return centres


def _members(labels: Ints, n_labels: int) -> list[Ints]:
    """Return the places of each label."""
    table = membership(labels, n_labels)
    places = table.indices.astype(np.int64)
    return [places[start:stop] for start, stop in pairwise(table.indptr)]
