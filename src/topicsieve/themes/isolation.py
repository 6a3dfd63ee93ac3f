"""Which subtopics are rare and unlike the rest, and so belong on the short list."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from topicsieve.arrays import Floats, Ints, membership, unit_rows
from topicsieve.themes import tuning
from topicsieve.themes.groups import group_sums
from topicsieve.themes.neighbours import inward_shares
from topicsieve.themes.space import DocumentSpace
from topicsieve.themes.tree import cut


def isolation(space: DocumentSpace, inner: Ints, merges: Ints) -> Floats:
    """Score each inner topic, given each document's: above 0 if it stands out, and else 0.

    Subtopics that are near-twins are judged as one family, for which its largest inner topic
    stands. So no rare theme is hidden by its own other half, and no paraphrase counts as rare.
    """
    subtopic_of = cut(merges, int(np.clip(len(inner) // tuning.SUBTOPIC_SIZE, 1, len(merges) + 1)))
    are_twins = _cosines(membership(subtopic_of[inner]) @ space.vectors) >= tuning.FAMILY_COSINE
    family_of = connected_components(are_twins)[1][subtopic_of]
    families = family_of[inner]
    sizes, word_sums = np.bincount(families), group_sums(space.words, families)

    word_cosines = _cosines(word_sums)
    by_vectors = _cosines(membership(families) @ space.vectors).max(axis=1)
    # A thread of a large theme has many links from outside, and the same few words throughout.
    from_outside = 1 - inward_shares(families, space.nearest)
    products = np.einsum("fw,fw->f", word_sums, word_sums) - sizes
    cohesion = np.sqrt(np.clip(products / (sizes * (sizes - 1) + 1), 0, 1))
    likenesses = np.column_stack([word_cosines.max(axis=1), by_vectors, from_outside, cohesion])
    scores = (1 - likenesses) @ np.array(tuning.ISOLATION_WEIGHTS)
    scores *= (likenesses[:, 0] < tuning.ORDINARY_COSINE) & (sizes <= largest_rare(len(families)))
    # Of two that have much the same words, the list needs only the better.
    scores *= ~((word_cosines >= tuning.REPEAT_COSINE) & (scores > scores[:, None])).any(axis=1)

    by_size = np.argsort(-np.bincount(inner), kind="stable")
    found = np.zeros(len(family_of))
    found[by_size[np.unique(family_of[by_size], return_index=True)[1]]] = scores
    return found


def largest_rare(n_documents: float) -> float:
    """Return the size up to which a theme is easy to miss."""
    return max(tuning.RARE_SHARE * n_documents, 2 * tuning.SUBTOPIC_SIZE)


def _cosines(sums: Floats) -> Floats:
    """Return the cosines between different rows, with zeros on the diagonal."""
    centroids = unit_rows(sums)
    cosines = centroids @ centroids.T
    np.fill_diagonal(cosines, 0)
    return cosines
