"""The tree over the inner topics, with the sizes that every cut of it would have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Floats, Ints, row_sums
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.e_step import Block
from topicsieve.kernels.tree import tally_cuts
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes import tuning
from topicsieve.themes.inner_topics import InnerTopics, chunks
from topicsieve.themes.isolation import largest_rare
from topicsieve.themes.search import SearchResult
from topicsieve.themes.seeds import has_seed_words
from topicsieve.themes.tree import cut


@dataclass(frozen=True, eq=False)
class TopicTree(Storable):
    """What a model needs to cut its topics and subtopics elsewhere, without its documents.

    The leaves are the inner topics.

    Attributes
    ----------
    merges : ndarray of shape (n_leaves - 1, 2)
        As `themes.tree` describes it.
    seeds : ndarray of shape (n_leaves,)
        Each leaf's seed, or -1.
    masses : ndarray of shape (2, n_leaves)
        Each leaf's summed shares of the documents, and its tokens.
    tallies : ndarray of shape (n_leaves, 1 + n_seeds, n_leaves)
        ``tallies[n - 1, 0, leaf]`` documents have this leaf as the best one within their main
        topic, when there are ``n`` topics. Row ``1 + seed`` counts those with that seed's words.
    isolation : ndarray of shape (n_leaves,) or None
        How far each leaf stands out as a rare theme, or 0 if it does not. None if not measured.
    """

    merges: Ints
    seeds: Ints
    masses: Floats
    tallies: Ints
    isolation: Floats | None

    _schema = Schema("topic_tree", arguments=("merges", "seeds", "masses", "tallies", "isolation"))

    def topics(self, n_topics: int) -> Ints:
        """Return each leaf's topic, numbered from the one with the most documents down."""
        branches = cut(self.merges, n_topics)
        documents, shares, _ = self.sizes(branches)
        return np.argsort(np.lexsort((-shares, -documents)))[branches]

    def subtopics(self, topic: Ints) -> Ints:
        """Return each leaf's subtopic. They are numbered by topic, and within it by size.

        They are the finest cut that has at most one for every `tuning.SUBTOPIC_SIZE` documents, or
        else the topics themselves.
        """
        n_fine = min(self.tallies[0, 0].sum() // tuning.SUBTOPIC_SIZE, len(topic))
        branches = cut(self.merges, max(n_fine, topic.max() + 1))
        documents, shares, _ = self.sizes(topic, branches)
        return np.argsort(np.lexsort((-shares, -documents, parents(branches, topic))))[branches]

    def sizes(self, topic: Ints, parts: Ints | None = None) -> Floats:
        """Return the rows of `inference.topic_sizes` for a cut, or for its finer ``parts``."""
        rows = (self.tallies[topic.max(), 0], *self.masses)
        return np.array([np.bincount(topic if parts is None else parts, row) for row in rows])

    def too_small(self, n_topics: int, min_size: int) -> list[int]:
        """Return the topics of a cut, but for the seeds', that have under so many documents."""
        topic = self.topics(n_topics)
        small = np.flatnonzero(self.sizes(topic)[0] < min_size)
        return np.setdiff1d(small, topic[self.seeds >= 0]).tolist()

    def short_list(self, subtopic: Ints, documents: Floats) -> Ints:
        """Return the subtopics that are rare and unlike the rest, the most isolated first."""
        if self.isolation is None:
            return np.empty(0, np.int64)
        isolation = np.zeros(len(documents))
        np.maximum.at(isolation, subtopic, self.isolation)
        listed = (isolation > 0) & (documents >= tuning.MIN_LISTED)
        listed &= documents <= largest_rare(documents.sum())
        order = np.argsort(-isolation, kind="stable")
        rare = order[listed[order]]
        return rare[: min(tuning.SHORT_LIST, int(tuning.SHORT_LIST_SHARE * len(order)))]

    def seed_counts(self, topic: Ints, seed: int) -> tuple[int | None, int, int, int]:
        """Return a seed's topic in a cut; its documents; those with the seed's words; and both."""
        everyone, mentioning = self.tallies[topic.max(), [0, 1 + seed]]
        if seed not in self.seeds:
            return None, 0, int(mentioning.sum()), 0
        number = int(topic[self.seeds == seed][0])
        own = topic == number
        return number, int(everyone[own].sum()), int(mentioning.sum()), int(mentioning[own].sum())

    def branches(self) -> tuple[pl.DataFrame, Bools]:
        """Return a table of the branches, the root first, and branches x inner topics."""
        n_inner = len(self.seeds)
        inside = np.eye(2 * n_inner - 1, n_inner, dtype=bool)
        parent, first_at = np.full(len(inside), -1), np.ones(len(inside), int)
        last_at, holder = np.full(len(inside), n_inner), np.arange(n_inner)
        for step, pair in enumerate(self.merges):
            branch, children = n_inner + step, holder[pair]
            inside[branch] = inside[children].any(axis=0)
            parent[children], first_at[children] = len(inside) - 1 - branch, n_inner - step
            last_at[branch], holder[pair[0]] = n_inner - step - 1, branch
        table = pl.DataFrame(
            {
                "parent": pl.Series(parent).replace(-1, None),
                "first_at": first_at,
                "last_at": last_at,
                "share": inside @ self.masses[0] / self.masses[0].sum(),
                "documents": (self.tallies[first_at - 1, 0] * inside).sum(axis=1),
            }
        )
        from_root = table.reverse().insert_column(0, pl.Series("branch", range(len(table))))
        return from_root, inside[::-1]

    def _check_stored(self) -> None:
        n = len(self.seeds)
        require_array(self.seeds, "seeds", np.signedinteger, (n,), least=-1)
        require_array(self.merges, "branches", np.signedinteger, (n - 1, 2))
        lower, higher = self.merges.T
        require(sorted(higher) == list(range(1, n)), "its tree is damaged")
        require(((lower >= 0) & (lower < higher)).all(), "its tree is damaged")
        require_array(self.masses, "sizes", np.floating, (2, n), 0, np.inf)
        require_array(self.tallies, "sizes", np.signedinteger, (n, None, n), least=0)
        require(self.seeds.max() + 1 < self.tallies.shape[1], "its seeds are damaged")
        if self.isolation is not None:
            require_array(self.isolation, "subtopics", np.floating, (n,), -1e6, 1e6)


def parents(parts: Ints, wholes: Ints) -> Ints:
    """Return each part's whole, given each leaf's part and its whole."""
    return wholes[np.unique(parts, return_index=True)[1]]


def measure_tree(
    themes: SearchResult,
    inner: InnerTopics,
    blocks: Blocks,
    seeds: Sequence[Ints],
    n_jobs: int | None = None,
) -> TopicTree:
    """Add up the sizes of every cut over all documents. ``seeds`` holds each seed's columns."""
    merges, n_leaves = np.ascontiguousarray(themes.merges), len(themes.seeds)

    def measure(block: Block) -> tuple[Floats, Ints]:
        masses = np.zeros((2, n_leaves))
        changes = np.zeros((1 + len(seeds), n_leaves, n_leaves), np.int64)
        for counts in chunks(block.counts):
            theta = inner.inner_shares(counts, n_jobs)
            masses += theta.sum(axis=0, dtype=float), np.einsum("d,dt->t", row_sums(counts), theta)
            known, mentions = theta.any(axis=1), has_seed_words(counts, seeds)
            for rows, own in zip([known, *(known & mentions)], changes, strict=True):
                tally_cuts(theta[rows], merges, own)
        return masses, changes

    masses, changes = reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), blocks.map(measure))
    tallies = np.ascontiguousarray(changes.cumsum(axis=1).transpose(1, 0, 2)[::-1], np.int32)
    return TopicTree(merges, themes.seeds, masses, tallies, themes.isolation)
