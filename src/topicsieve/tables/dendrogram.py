"""The dendrogram of the topics, laid out for drawing."""

from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy

from topicsieve.arrays import Floats, Ints

N_FAMILIES = 8  # As many colours as most readers can tell apart.


class Dendrogram(NamedTuple):
    """A dendrogram. Leaves lie at places 0, 1, 2 and so on, and at height 0; the root at 1."""

    order: Ints  # The topic at each place.
    families: Ints  # By topic: its main branch, numbered in the order of places.
    joins: Floats  # Rows of: place and height of a branch, the same of another, the join's height.


def dendrogram(distances: Floats, method: str) -> Dendrogram:
    """Cluster the topics hierarchically.

    Parameters
    ----------
    distances : array of shape (n_topics, n_topics)
    method : str
        A method of ``scipy.cluster.hierarchy.linkage``.
    """
    n_topics = len(distances)
    if n_topics < 2:
        return Dendrogram(np.arange(n_topics), np.zeros(n_topics, int), np.empty((0, 5)))
    links = hierarchy.linkage(distances[np.triu_indices(n_topics, 1)], method)
    order = hierarchy.leaves_list(links)
    # Joins are spaced by rank: their distances may lie too close to follow the branches.
    heights = np.concatenate([np.zeros(n_topics), np.arange(1, n_topics) / (n_topics - 1)])
    places = np.argsort(order).astype(float).tolist()
    joins = []
    for number, (left, right) in enumerate(links[:, :2].astype(int), n_topics):
        places.append((places[left] + places[right]) / 2)
        joins.append((places[left], heights[left], places[right], heights[right], heights[number]))
    branches = hierarchy.fcluster(links, min(N_FAMILIES, (n_topics + 1) // 2), "maxclust")[order]
    families = np.cumsum(np.diff(branches, prepend=branches[0]) != 0)
    return Dendrogram(order, families[np.argsort(order)], np.array(joins))
