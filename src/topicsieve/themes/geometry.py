"""Where the documents lie: their vectors, their neighbours, and which words carry themes."""

from collections.abc import Sequence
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
# The fewer words a text has, the less they say beside its vector. At this many it is half short.
SHORT_TEXT = 15
# How much more outside vectors weigh for the shortest texts.
SHORT_OUTSIDE = 2.0
# For the shortest texts, the weight of vectors in the tree: of our own, and of each outside unit.
TREE_WEIGHTS = (2.0, 0.25)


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
    outside_weight: float
    shortness: float

    @property
    def trust(self) -> float:
        """How much more than usual the vectors count when a document chooses its group."""
        return 1 + 2 * (self.outside_weight + self.shortness)

    @property
    def vector_weight(self) -> float:
        """The vectors' weight beside the words when groups are joined."""
        return self.shortness * (TREE_WEIGHTS[0] + TREE_WEIGHTS[1] * self.outside_weight)


def geometry(
    counts: Counts,
    rng: np.random.Generator,
    *,
    outside: Sequence[Outside] = (),
    n_neighbours: int = N_NEIGHBOURS,
    n_jobs: int | None = None,
) -> Geometry:
    """Place at least two documents, each of which has a word."""
    shortness = float(1 / (1 + (np.median(np.diff(counts.indptr)) / SHORT_TEXT) ** 2))
    boost = 1 + SHORT_OUTSIDE * shortness
    outside = [Outside(part.vectors, part.weight * boost) for part in outside]
    outside_weight = sum(part.weight for part in outside)
    tf_idf = weighted_rows(counts, rarity(counts))
    start = spectrum(tf_idf, WIDTH, rng)
    vectors = _blend(document_vectors(tf_idf, start, rng), outside)
    weights = topicality(counts, vectors)
    rows = weighted_rows(counts, weights)
    basis, variances = spectrum(rows, TOPICAL_WIDTH, rng)
    own_share = 1 / (1 + outside_weight)
    vectors = unit_rows(np.hstack([vectors, own_share**0.5 * unit_rows(basis * variances**0.5)]))
    # In a handful of documents, ten neighbours would be everybody.
    n_neighbours = min(n_neighbours, max(2, int(len(vectors) ** 0.5 / 1.5)))
    nearest = nearest_neighbours(vectors, n_neighbours, rng, n_jobs)
    return Geometry(rows, vectors, nearest, weights, outside_weight, shortness)


def _blend(vectors: Floats, outside: Sequence[Outside]) -> Floats:
    parts = [vectors]
    for part in outside:
        units = unit_rows(part.vectors)
        known = units.any(axis=1, keepdims=True)
        centre = units.sum(axis=0) / max(1, known.sum())
        parts.append(part.weight**0.5 * unit_rows((units - centre) * known))
    return unit_rows(np.hstack(parts))
