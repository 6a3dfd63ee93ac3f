"""Where the documents lie: their vectors, their neighbours, and which words carry themes."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.themes.embedding import WIDTH, document_vectors
from topicsieve.themes.neighbours import nearest_neighbours
from topicsieve.themes.spectrum import spectrum
from topicsieve.themes.weights import rarity, topicality, unit_rows, weighted_rows

N_NEIGHBOURS = 10
# Directions of the topical words, which stand beside the learned vectors with equal weight.
TOPICAL_WIDTH = 96


class Outside(NamedTuple):
    """Vectors of the documents that come from elsewhere, and their weight beside ours, at 1."""

    vectors: Floats
    weight: float


class Geometry(NamedTuple):
    """``rows`` are the documents' words weighted by ``topicality``. They and ``vectors`` have unit
    length.
    """

    rows: Counts
    vectors: Floats
    nearest: Ints
    topicality: Floats


def geometry(
    counts: Counts,
    rng: np.random.Generator,
    *,
    outside: list[Outside] | None = None,
    n_neighbours: int = N_NEIGHBOURS,
    n_jobs: int | None = None,
) -> Geometry:
    """Place at least two documents, each of which has a word."""
    tf_idf = weighted_rows(counts, rarity(counts))
    start = spectrum(tf_idf, WIDTH, rng)
    vectors = _blend(document_vectors(tf_idf, start, rng), outside or [])
    weights = topicality(counts, vectors)
    rows = weighted_rows(counts, weights)
    basis, variances = spectrum(rows, TOPICAL_WIDTH, rng)
    own_share = 1 / (1 + sum(part.weight for part in outside or []))
    vectors = unit_rows(np.hstack([vectors, own_share**0.5 * unit_rows(basis * variances**0.5)]))
    # In a handful of documents, ten neighbours would be everybody.
    n_neighbours = min(n_neighbours, max(2, int(len(vectors) ** 0.5 / 1.5)))
    return Geometry(rows, vectors, nearest_neighbours(vectors, n_neighbours, rng, n_jobs), weights)


def _blend(vectors: Floats, outside: list[Outside]) -> Floats:
    parts = [vectors]
    for part in outside:
        units = unit_rows(part.vectors)
        known = units.any(axis=1, keepdims=True)
        centre = units.sum(axis=0) / max(1, known.sum())
        parts.append(part.weight**0.5 * unit_rows((units - centre) * known))
    return unit_rows(np.hstack(parts))
