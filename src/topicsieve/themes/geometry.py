"""Where the documents lie: their vectors, their neighbours, and which words carry themes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.themes.embedding import WIDTH, document_vectors, emphasised
from topicsieve.themes.neighbours import nearest_neighbours
from topicsieve.themes.spectrum import spectrum
from topicsieve.themes.weights import rarity, topicality, unit_rows, weighted_rows
from topicsieve.themes.wording import drawn_together

N_NEIGHBOURS = 10
# The fewer words a text has, the less they say beside its vector. At this many it is half short.
SHORT_TEXT = 15
# The next two are for median texts of these numbers of different words, and change evenly between.
LENGTHS = (6, 20, 50)
# The power of `emphasised`. In short texts the finer directions are mostly chance.
EMPHASES = (0.35, 0.35, 0.1)
# The weight of the topical words' directions beside the learned vectors. They keep small themes
# sharp, but gather short texts around single words.
TOPICAL_WEIGHTS = (0.2, 0.35, 1.0)
TOPICAL_WIDTH = 96
# The most that they weigh at these numbers of documents. In a large collection the broad themes
# take all the directions, and a rare one is sharper without them.
MANY_DOCUMENTS, MOST_TOPICAL = (15_000, 30_000), (1.0, 0.3)
# The power of `emphasised` for vectors from elsewhere.
OUTSIDE_EMPHASIS = 0.12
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
    runs: Counts | None = None,
    n_neighbours: int = N_NEIGHBOURS,
    n_jobs: int | None = None,
) -> Geometry:
    """Place at least two documents, each of which has a word. ``runs`` is their `letter_runs`."""
    length = np.median(np.diff(counts.indptr))
    shortness = float(1 / (1 + (length / SHORT_TEXT) ** 2))
    boost = 1 + SHORT_OUTSIDE * shortness
    outside = [Outside(part.vectors, part.weight * boost) for part in outside]
    outside_weight = sum(part.weight for part in outside)
    tf_idf = weighted_rows(counts, rarity(counts))
    own = document_vectors(tf_idf, spectrum(tf_idf, WIDTH, rng, n_jobs=n_jobs), rng, n_jobs)
    own = emphasised(own, float(np.interp(length, LENGTHS, EMPHASES)))
    others = [part.weight**0.5 * _centred(part.vectors) for part in outside]
    weights = topicality(counts, unit_rows(np.hstack([own, *others])), n_jobs)
    rows = weighted_rows(counts, weights)
    basis, variances = spectrum(rows, TOPICAL_WIDTH, rng, n_jobs=n_jobs)
    topical_weight = float(np.interp(length, LENGTHS, TOPICAL_WEIGHTS))
    topical_weight = min(topical_weight, float(np.interp(len(own), MANY_DOCUMENTS, MOST_TOPICAL)))
    # The collection's own words keep some say, however much the outside vectors weigh.
    topical_weight *= (1 + outside_weight) ** 0.5
    topical = topical_weight**0.5 * unit_rows(basis * variances**0.5)
    own = own if runs is None else drawn_together(own, runs, n_jobs)
    vectors = unit_rows(np.hstack([own, *others, topical]))
    # In a handful of documents, ten neighbours would be everybody.
    n_neighbours = min(n_neighbours, max(2, int(len(vectors) ** 0.5 / 1.5)))
    nearest = nearest_neighbours(vectors, n_neighbours, rng, n_jobs)
    return Geometry(rows, vectors, nearest, weights, outside_weight, shortness)


def _centred(vectors: Floats) -> Floats:
    """Return unit vectors without what all of them share. A row of zeros is a gap, and stays so."""
    units = unit_rows(vectors)
    known = units.any(axis=1, keepdims=True)
    centre = units.sum(axis=0) / max(1, known.sum())
    return emphasised(unit_rows((units - centre) * known), OUTSIDE_EMPHASIS)
