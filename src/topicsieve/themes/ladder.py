"""The tree over the inner topics, with the sizes that every cut of it would have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Floats, Ints, row_sums
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.e_step import Block
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes.inner import InnerTopics
from topicsieve.themes.search import Themes
from topicsieve.themes.seeds import seed_evidence
from topicsieve.themes.tree import cut


@dataclass(frozen=True, eq=False)
class Ladder(Storable):
    """What a model needs to change its number of topics without its documents.

    Attributes
    ----------
    merges : the tree, as `themes.tree` describes it.
    seeds : each inner topic's seed, or -1.
    masses : two rows, of each inner topic's summed shares of documents, and its tokens.
    tallies : ``tallies[n - 1, 0, leaf]`` documents have as their main topic, among ``n``, the
        branch whose lowest leaf this is. Row ``1 + seed`` counts those with that seed's words.
    """

    merges: Ints
    seeds: Ints
    masses: Floats
    tallies: Ints

    _schema = Schema("topic_tree", arguments=("merges", "seeds", "masses", "tallies"))

    def topics(self, n_topics: int) -> Ints:
        """Return each inner topic's topic, numbered from the one with the most documents down."""
        branches = cut(self.merges, n_topics)
        documents, shares, _ = self.sizes(branches)
        return np.argsort(np.lexsort((-shares, -documents)))[branches]

    def sizes(self, topic: Ints) -> Floats:
        """Return the rows of `models.shares.topic_sizes` for a cut."""
        rows = (self.tallies[topic.max(), 0], *self.masses)
        return np.array([np.bincount(topic, row) for row in rows])

    def too_small(self, n_topics: int, min_size: int) -> list[int]:
        """Return the topics of a cut, but for the seeds', that have under so many documents."""
        topic = self.topics(n_topics)
        small = np.flatnonzero(self.sizes(topic)[0] < min_size)
        return np.setdiff1d(small, topic[self.seeds >= 0]).tolist()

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
        parents, first_at = np.full(len(inside), -1), np.ones(len(inside), int)
        last_at, holder = np.full(len(inside), n_inner), np.arange(n_inner)
        for step, pair in enumerate(self.merges):
            branch, children = n_inner + step, holder[pair]
            inside[branch] = inside[children].any(axis=0)
            parents[children], first_at[children] = len(inside) - 1 - branch, n_inner - step
            last_at[branch], holder[pair[0]] = n_inner - step - 1, branch
        table = pl.DataFrame(
            {
                "parent": pl.Series(parents).replace(-1, None),
                "first_at": first_at,
                "last_at": last_at,
                "share": inside @ self.masses[0] / self.masses[0].sum(),
                "documents": self.tallies[first_at - 1, 0, inside.argmax(axis=1)],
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


def measure_ladder(
    themes: Themes,
    inner: InnerTopics,
    blocks: Blocks,
    seeds: Sequence[Ints],
    n_jobs: int | None = None,
) -> Ladder:
    """Add up the sizes over all documents. ``seeds`` holds each seed's columns."""
    merges = themes.merges

    def measure(block: Block) -> tuple[Floats, Ints]:
        counts = block.counts
        theta = inner.inner_shares(counts, n_jobs)
        weights = np.array([np.ones(len(theta)), row_sums(counts)])
        mentions = seed_evidence(counts, seeds) > 0 if seeds else np.empty((len(theta), 0), bool)
        return np.einsum("kd,dt->kt", weights, theta), _tally(merges, theta, mentions)

    masses, tallies = reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), blocks.map(measure))
    return Ladder(merges, themes.seeds, masses, tallies)


def _tally(merges: Ints, theta: Floats, mentions: Bools) -> Ints:
    known = theta.any(axis=1)
    shares = theta[known].T.copy()
    chosen = [slice(None), *map(np.flatnonzero, mentions[known].T)]
    main, best = shares.argmax(axis=0), shares.max(axis=0)

    def count() -> list[Ints]:
        return [np.bincount(main[rows], minlength=len(shares)) for rows in chosen]

    tallies = [count()]
    for a, b in merges:
        shares[a] += shares[b]
        main[(shares[a] > best) | (main == b)] = a
        best = np.maximum(best, shares[a])
        tallies.append(count())
    return np.array(tallies[::-1])
