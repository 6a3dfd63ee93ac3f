"""The borders between the topics of a cut: redrawing them, and giving up those that are unclear.

The tree merges whole groups and never undoes a merge, so its borders depend on the luck of the
groups. Documents that choose their topic again and again end up at much the same borders from any
start.
"""

import numpy as np

from topicsieve.arrays import Bools, Ints, membership
from topicsieve.themes import tuning
from topicsieve.themes.groups import reassign, renumber
from topicsieve.themes.neighbours import adjacency, inward_shares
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


def join_unclear(topics: Ints, space: DocumentSpace, held: Bools, at_least: int) -> Ints:
    """Join each topic that has no clear border to the one most like it. Return the new numbers.

    A border is clear if the share of the topic's close links that stay inside is well above its
    cosine with any other topic. So two wordings of one subject join, and so does a scrap, while
    subjects that are alike but seldom confused stay apart. ``topics`` holds each document's topic.
    The ``held`` topics take no part, and ``at_least`` topics remain.
    """
    joined: Ints = np.arange(len(held))
    members = membership(topics)
    sums, links = members @ space.vectors, members @ adjacency(space.close) @ members.T
    for _ in range(len(held) - at_least):
        parts = membership(joined)
        sizes, centres = np.bincount(joined[topics]), parts @ sums
        products = centres @ centres.T
        # A document's product with itself would make a small topic look tighter than it is.
        squares = (products.diagonal() - sizes).clip(1e-3) * sizes / (sizes - 1).clip(1)
        inside = (parts @ links @ parts.T).diagonal() / (sizes * space.close.shape[1])
        clearness = inside[:, None] - products / np.sqrt(np.outer(squares, squares))
        clearness[joined[held]] = clearness[:, joined[held]] = np.inf
        np.fill_diagonal(clearness, np.inf)
        if clearness.min() >= tuning.CLEAR_BORDER:
            break
        unclear, host = np.unravel_index(clearness.argmin(), clearness.shape)
        joined = renumber(np.where(joined == unclear, host, joined))
    return joined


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
