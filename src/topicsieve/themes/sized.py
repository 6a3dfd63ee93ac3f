"""Splitting the documents into themes of stated sizes.

Of all splits with those sizes, it looks for one whose themes are unlike each other and part few
neighbours. Likelihood is no guide: it would rather fill a small topic with a corner of a large one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    Ints,
    document_frequencies,
    membership,
    ranks,
    row_sums,
    unit_rows,
)
from topicsieve.kernels.threads import one_blas_thread, thread_map
from topicsieve.kernels.tree import MIN_COHESION, WORDS, word_cost
from topicsieve.themes import tuning
from topicsieve.themes.groups import communities, reassign
from topicsieve.themes.neighbours import adjacency, shared_neighbour_graph
from topicsieve.themes.repeats import content_order, find_boilerplate
from topicsieve.themes.space import DocumentSpace, embed_documents
from topicsieve.themes.spectrum import measure_structure
from topicsieve.themes.tree import Affinities, cut, grow_tree


class SizedGroups(NamedTuple):
    """``themes`` has each document's theme, or -1 if it shares no word with the others.

    If ``mixed``, the documents are mixtures of just so many topics. Neighbours then show no
    borders, and free EM is safe.
    """

    themes: Ints
    mixed: bool


def sized_themes(
    counts: Counts, shares: Floats, rng: np.random.Generator, n_jobs: int | None = None
) -> SizedGroups:
    """Split the documents, of which at least as many as ``shares`` have a word."""
    themes = np.full(counts.shape[0], -1)
    rows, usable = _linked_documents(counts, len(shares))
    if len(shares) == 1 or len(rows) <= len(shares):
        themes[rows] = np.arange(len(rows)) % len(shares)
        return SizedGroups(themes, mixed=False)
    with one_blas_thread():
        space, found = embed_documents(usable, rng, n_jobs=n_jobs), measure_structure(usable, rng)
        order = np.argsort(-shares, kind="stable")
        splitter = _Splitter(_walk(space.close), space, _whole(shares[order], len(rows)))
        splits, branches = _first_splits(splitter, rng, n_jobs)
        best = max(splits, key=splitter.merit)
        themes[rows] = order[_improve(best, splitter, branches, rng)]
    return SizedGroups(themes, mixed=found.exhaustive and found.n_themes == len(shares))


def fill_quotas(scores: Floats, quotas: Ints, n_sweeps: int = 3) -> Ints:
    """Give each row its best column, once each column has a bonus that about fills its quota.

    There are two columns or more, and the quotas are above 0 and add up to the number of rows.
    """
    bids = scores.T.copy()
    nothing = np.full(len(scores), -np.inf, bids.dtype)
    for _ in range(n_sweeps):
        earlier, later = nothing, [*np.maximum.accumulate(bids[::-1])[-2::-1], nothing]
        for bid, rivals, quota in zip(bids, later, quotas, strict=True):
            gaps = np.partition(np.maximum(earlier, rivals) - bid, quota)
            bid += (gaps[:quota].max() + gaps[quota]) / 2
            earlier = np.maximum(earlier, bid)
    return bids.argmax(axis=0)


@dataclass(frozen=True)
class _Splitter:
    """A step of a random walk over neighbours, where documents lie, and sizes, largest first."""

    walk: sparse.csr_matrix
    space: DocumentSpace
    sizes: Ints

    def settle(self, themes: Ints) -> Ints:
        """Bring any split to the sizes, by the neighbours' votes. A theme of -1 has no vote."""
        vectors = self.space.vectors
        for _ in range(tuning.SIZED_ROUNDS):
            votes = (themes[:, None] == np.arange(len(self.sizes))).astype(np.float32)
            centroids = unit_rows(votes.T @ vectors)
            for _ in range(tuning.SIZED_HOPS):
                votes = self.walk @ votes
            themes = fill_quotas(
                votes + tuning.SIZED_CENTROID * (vectors @ centroids.T), self.sizes
            )
        return themes

    def merit(self, themes: Ints) -> float:
        """Weigh the themes' separation, and the share of the walk's steps that stay in a theme."""
        inside = themes.repeat(np.diff(self.walk.indptr)) == themes[self.walk.indices]
        staying = float(self.walk.data[inside].sum(dtype=np.float64)) / len(themes)
        # Alone, the steps choose a clique of a large theme as soon as a size is a little wrong.
        # They count for more among many themes, where the separation tells good splits apart less.
        return self.separation(themes) + (2 + len(self.sizes)) * staying

    def separation(self, themes: Ints) -> float:
        """Return the mean cost, as the tree counts it, of joining a theme to its nearest one."""
        sizes, products = Affinities.of_words(self.space.words, themes, len(self.sizes))
        means = np.maximum(products[..., WORDS], 0) / np.outer(sizes, sizes)
        cohesion = np.maximum(means.diagonal(), MIN_COHESION)
        cosines = np.minimum(means / np.sqrt(np.outer(cohesion, cohesion)), 1)
        costs = word_cost(means, cosines, tuning.WORD_COST)
        np.fill_diagonal(costs, np.inf)
        # With equal weights, odd scraps would be worth as much as the largest theme.
        return float(np.average(costs.min(axis=1), weights=np.sqrt(sizes)))


class _Branches(NamedTuple):
    """Sets of documents that might be a theme: every branch of a tree over small groups."""

    groups: Ints  # Each document's group.
    members: Bools  # Branches x groups.
    sizes: Floats
    isolation: Floats  # The share of steps from a branch that stay in it.

    @classmethod
    def of(cls, groups: Ints, merges: Ints, walk: sparse.csr_matrix) -> "_Branches":
        latest = list(np.eye(len(merges) + 1, dtype=bool))
        found = latest.copy()
        for a, b in merges[:-1]:
            latest[a] = latest[a] | latest[b]
            found.append(latest[a])
        members, by_group = np.array(found), membership(groups)
        sizes = members @ row_sums(by_group)
        staying = ((members @ (by_group @ walk @ by_group.T)) * members).sum(axis=1)
        return cls(groups, members, sizes, staying / sizes)

    def draw(self, size: int, rng: np.random.Generator) -> Bools:
        """Return the documents of a branch, most likely an isolated one of about this size."""
        misfit = np.log(self.sizes / size) ** 2
        odds = (
            self.isolation**tuning.SIZED_ISOLATION * np.exp(-tuning.SIZED_MISFIT * misfit) + 1e-30
        )
        return self.members[rng.choice(len(odds), p=odds / odds.sum())][self.groups]


def _first_splits(
    splitter: _Splitter, rng: np.random.Generator, n_jobs: int | None
) -> tuple[list[Ints], list[_Branches]]:
    """Cut several trees into as many branches as themes, and pair those with sizes by rank."""
    space, n_themes = splitter.space, len(splitter.sizes)
    graph = shared_neighbour_graph(space.close)
    n_groups = min(
        max(2 * n_themes, int(tuning.SIZED_GROUPS * graph.shape[0] ** 0.5)), graph.shape[0]
    )
    splits, branches = [], []
    for _ in range(tuning.SIZED_GROUPINGS):
        groups = reassign(communities(graph, n_groups, rng), space)
        affinities = Affinities.of_words(space.words, groups)
        costs = [tuning.WORD_COST._replace(size=weight) for weight in tuning.SIZED_WEIGHTS]
        trees = [grow_tree(affinities, cost).merges for cost in costs]
        branches.append(_Branches.of(groups, trees[len(trees) // 2], splitter.walk))
        for merges in trees:
            parts = cut(merges, n_themes)[groups]
            splits.append(ranks(-np.bincount(parts))[parts])
    return thread_map(splitter.settle, splits, n_jobs), branches


def _improve(
    themes: Ints, splitter: _Splitter, branches: list[_Branches], rng: np.random.Generator
) -> Ints:
    """Try trading two themes' sizes, or giving a theme another branch, and keep what helps."""
    sizes, best = splitter.sizes, splitter.merit(themes)
    wanted = min(15 * len(sizes), tuning.SIZED_CELLS // (len(themes) * len(sizes)))
    for _ in range(np.clip(wanted, *tuning.SIZED_TRIALS)):
        trial, theme = themes.copy(), rng.integers(len(sizes))
        if theme > 0 and len(sizes) > 2 and rng.random() < 1 / 3:
            trial[themes == theme], trial[themes == theme - 1] = theme - 1, theme
        else:
            branch = branches[rng.integers(len(branches))].draw(sizes[theme], rng)
            taken = np.bincount(themes[branch])
            loser = taken.argmax()
            # A theme that loses most of its documents gets the winner's old ones in exchange.
            trial[themes == theme] = loser if 2 * taken[loser] > sizes[loser] else -1
            trial[branch] = theme
        trial = splitter.settle(trial)
        if (merit := splitter.merit(trial)) > best:
            themes, best = trial, merit
    return themes


def _linked_documents(counts: Counts, n_themes: int) -> tuple[Ints, Counts]:
    """Return the rows worth searching and their counts, less boilerplate and lone words."""
    rows = content_order(counts)
    ordered = counts[rows]
    cleaned = find_boilerplate(ordered).removed_from(ordered)
    cleaned = cleaned[:, document_frequencies(cleaned) > 1]
    linked = np.diff(cleaned.indptr) > 0
    if linked.sum() > max(n_themes, len(rows) / 2):
        return rows[linked], cleaned[linked]
    return rows, ordered


def _walk(nearest: Ints) -> sparse.csr_matrix:
    links = adjacency(nearest)
    links = links + links.T
    return sparse.diags(1 / row_sums(links)) @ links


def _whole(shares: Floats, total: int) -> Ints:
    """Return whole numbers of at least 1, in about these proportions, that add up to the total."""
    return 1 + np.diff(np.rint(np.cumsum(shares) * (total - len(shares))), prepend=0).astype(int)
