"""Redrawing the borders between the topics of a cut.

The tree merges whole groups and never undoes a merge, so its borders depend on the luck of the
groups. Documents that choose their topic again and again end up at much the same borders from any
start.
"""

import numpy as np

from topicsieve.arrays import Bools, Ints, membership
from topicsieve.themes import tuning
from topicsieve.themes.groups import reassign
from topicsieve.themes.neighbours import inward_shares
from topicsieve.themes.space import DocumentSpace


def redraw_borders(
    groups: Ints, topics: Ints, held: Bools, space: DocumentSpace, min_size: int, n_jobs: int | None
) -> tuple[Ints, Ints]:
    """Let each document choose its topic. Return the documents' groups and the groups' topics.

    A ``held`` group keeps its documents and its topic, and gains none. No group or topic is left
    empty, and no topic falls under ``min_size`` documents.
    """
    voters = space.nearest[:, : int(tuning.VOTERS_PER_CLOSE * space.n_close)]
    chosen = reassign(
        topics[groups], space, voters, tuning.VOTE_WEIGHT, tuning.BORDER_ROUNDS, n_jobs
    )

    # A group goes where most of its documents want to be, unless a held group is there.
    wanted = (membership(groups) @ membership(chosen).T).toarray().argmax(axis=1)
    moving = ~held & ~np.isin(wanted, topics[held])
    topics = _move(
        topics, wanted, moving, np.arange(topics.max() + 1), np.bincount(groups), min_size
    )

    # The others join the group of their nearest neighbour in their chosen topic.
    offers = np.column_stack([groups, groups[space.nearest]])
    places = (topics[offers] == chosen[:, None]).argmax(axis=1)
    wanted = offers[np.arange(len(groups)), places]
    moving = ~(held[groups] | held[wanted] | _anchored(groups, space))
    return _move(groups, wanted, moving, topics, np.ones(len(groups), int), min_size), topics


def _anchored(groups: Ints, space: DocumentSpace) -> Bools:
    """Mark the cores of isolated groups. A rare theme would be scattered over several topics."""
    at_home = (groups[space.close] == groups[:, None]).mean(axis=1) >= tuning.ANCHORED
    return at_home & (inward_shares(groups, space.nearest) >= tuning.ISOLATED)[groups]


def _move(
    labels: Ints, wanted: Ints, moving: Bools, topics: Ints, sizes: Ints, min_size: int
) -> Ints:
    """Give the ``moving`` items their ``wanted`` labels, where that leaves enough behind.

    ``topics`` holds each label's topic, and ``sizes`` each item's documents.
    """
    while True:
        moved = np.where(moving, wanted, labels)
        short = np.bincount(topics[moved], sizes, topics.max() + 1) < min_size
        missed = moving & (short[topics[labels]] | ~np.isin(labels, moved))
        if not missed.any():
            return moved
        moving = moving & ~missed
