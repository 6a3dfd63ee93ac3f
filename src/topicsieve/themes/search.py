"""The search for themes, from distinct documents to inner topics and the tree that joins them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, document_frequencies, membership, ranks
from topicsieve.kernels.threads import one_blas_thread, thread_map
from topicsieve.themes.distinct import capped
from topicsieve.themes.geometry import N_NEIGHBOURS, Geometry, Outside, geometry
from topicsieve.themes.groups import communities, neighbour_graph, regroup, renumber
from topicsieve.themes.seeds import seed_evidence, seed_groups
from topicsieve.themes.spectrum import Structure, structure
from topicsieve.themes.tree import Likeness, Tree, cut, grow_tree
from topicsieve.themes.weights import LEAST_TOPICALITY, topicality, unit_rows, weighted_rows

# The most frequent words that the search reads. Its largest tables are words x groups.
MAX_WORDS = 50_000
MAX_GROUPS = 2000
# Without a number of topics, branches join while they are this alike, and until this many are left.
SAME_THEME = 0.55
MAX_AUTO_TOPICS = 50
# Inner topics beyond the topics themselves. Each costs a row of words, and time in `transform`.
SPARE_INNER = 80
# The broad themes by which words are weighed have about this many groups each.
GROUPS_PER_THEME, FEWEST_THEMES = 3, 8
# The fewest groups for each topic, which leaves the tree some choice.
GROUPS_PER_TOPIC = 1.5
# Documents are no mixtures if a usual theme has under this share of its neighbours in others.
FEW_ABROAD = 0.02


@dataclass(frozen=True)
class Wishes:
    """What the user asked for, and what is known beside the counts.

    ``seeds`` holds each seed's columns; ``forms`` is `word_forms`, and ``runs`` `letter_runs`.
    """

    n_topics: int | None = None
    min_size: int | None = None
    seeds: Sequence[Ints] = ()
    outside: Sequence[Outside] = ()
    forms: Ints | None = None
    runs: Counts | None = None


class Themes(NamedTuple):
    """What the search found.

    Attributes
    ----------
    start : words x inner topics, the counts from which EM begins.
    merges : the tree over the inner topics.
    n_topics : where to cut the tree.
    seeds : each inner topic's seed, or -1.
    word_weights : how much each word says about a document's theme.
    mixed : the documents are mixtures of these few topics, so that free EM is safe. They
        get their tree from `with_mixed_topics`.
    above_chance : the words hold some structure.
    smallest_visible : a theme of fewer documents is unlikely to have been seen.
    """

    start: Floats
    merges: Ints
    n_topics: int
    seeds: Ints
    word_weights: Floats
    mixed: bool = False
    above_chance: bool = True
    smallest_visible: int = 1


def find_themes(
    counts: Counts, wishes: Wishes, rng: np.random.Generator, n_jobs: int | None = None
) -> Themes:
    """Search documents that all have a word, and are at least as many as the topics wanted."""
    if counts.shape[0] == 1:
        return Themes(
            counts.T.toarray(), np.empty((0, 2), np.int64), 1, np.array([-1]),
            np.ones(counts.shape[1], np.float32), above_chance=False,
        )  # fmt: skip
    with one_blas_thread():
        return _search(counts, wishes, rng, n_jobs)


def _search(counts: Counts, wishes: Wishes, rng: np.random.Generator, n_jobs: int | None) -> Themes:
    rows, features = _searchable(counts, wishes)
    counts = counts[rows]
    terms = (counts @ membership(features).T).tocsc().tocsr()
    places, directions = _look(terms, rows, wishes, rng, n_jobs)
    groups = _small_groups(places, wishes, rng, n_jobs)
    # A theme is seen if its documents can be each other's neighbours, and most of a group.
    smallest = max(places.nearest.shape[1], len(groups) // (groups.max() + 1) // 2)
    places = _broadened(places, terms, groups, n_jobs)
    seeds = np.full(groups.max() + 1, -1)
    if wishes.seeds:
        evidence = seed_evidence(counts, wishes.seeds)
        groups, seeds = seed_groups(
            groups, places.nearest, places.vectors, evidence, wishes.n_topics or 1
        )
    likeness = Likeness.of(places.rows, groups)
    likeness = likeness.with_vectors(places.vectors, groups, places.vector_weight)
    min_size = wishes.min_size or 0
    tree = grow_tree(likeness, min_size=min_size, seeds=seeds)
    weights = np.append(places.topicality, np.float32(LEAST_TOPICALITY))[features]
    mixed = directions.exhaustive and not (wishes.seeds or wishes.outside)
    mixed = mixed and not _has_borders(tree, groups, places.nearest)
    if mixed:
        n_topics = min(max(directions.n_themes, wishes.n_topics or 1), len(seeds))
        inner, merges = cut(tree.merges, n_topics), tree.merges[:0]
        weights[:] = 1
    else:
        n_topics = wishes.n_topics or _natural_number(tree, likeness, seeds, directions, wishes)
        inner, merges = _inner_topics(likeness, tree.merges, seeds, n_topics, min_size)
        groups = _settled(groups, cut(tree.merges, n_topics), seeds, places, min_size, n_jobs)
    start = (membership(inner[groups], inner.max() + 1) @ capped(counts)).T.toarray()
    seeds = _largest_in_each(inner, seeds)
    for seed_columns in wishes.seeds:
        weights[seed_columns] = weights.max()
    above_chance = directions.n_themes > 1 or bool(wishes.outside)
    return Themes(start, merges, n_topics, seeds, weights, mixed, above_chance, smallest)


def _look(
    terms: Counts, rows: Ints, wishes: Wishes, rng: np.random.Generator, n_jobs: int | None
) -> tuple[Geometry, Structure]:
    """Find where these rows lie, and in how many directions they differ by more than chance."""
    outside = [Outside(part.vectors[rows], part.weight) for part in wishes.outside]
    runs = None if wishes.runs is None else wishes.runs[rows]
    width = min(N_NEIGHBOURS, max(3, wishes.min_size or N_NEIGHBOURS))
    # The two have generators of their own, so that they can run side by side.
    first, second = rng.spawn(2)
    tasks: list[Callable[[], Any]] = [
        lambda: geometry(
            terms, first, outside=outside, runs=runs, n_neighbours=width, n_jobs=n_jobs
        ),
        lambda: structure(terms, second),
    ]
    places, directions = thread_map(lambda task: task(), tasks, n_jobs)
    return places, directions


def _broadened(places: Geometry, terms: Counts, groups: Ints, n_jobs: int | None) -> Geometry:
    """Weigh the words again, by how well they tell broad themes apart and not threads."""
    merges = grow_tree(Likeness.of(places.rows, groups)).merges
    n_themes = max(min(len(merges) + 1, FEWEST_THEMES), len(merges) // GROUPS_PER_THEME)
    themes = cut(merges, n_themes)[groups]
    centres = unit_rows(membership(themes) @ (places.vectors - places.vectors.mean(axis=0)))
    weights = topicality(terms, centres[themes], n_jobs)
    return places._replace(rows=weighted_rows(terms, weights), topicality=weights)


def _n_unlike(tree: Tree) -> int:
    """Count the branches that are left once all that are one theme have joined."""
    return 1 + int((tree.cosines < SAME_THEME).sum())


def _has_borders(tree: Tree, groups: Ints, nearest: Ints) -> bool:
    """Tell whether the documents fall into separate themes, with next to none in between."""
    n_branches = _n_unlike(tree)
    themes = cut(tree.merges, n_branches)[groups]
    abroad = np.bincount(themes, (themes[nearest] != themes[:, None]).mean(axis=1))
    return n_branches > 1 and bool(np.median(abroad / np.bincount(themes)) < FEW_ABROAD)


def _settled(
    groups: Ints, topics: Ints, seeds: Ints, places: Geometry, min_size: int, n_jobs: int | None
) -> Ints:
    """Let documents change topic, but not leave a seed or a topic that would become too small."""
    moved = regroup(
        groups,
        places.nearest,
        places.rows,
        places.vectors,
        themes=topics,
        trust=places.trust,
        n_jobs=n_jobs,
    )
    staying = seeds[groups] >= 0
    while True:
        moved[staying] = groups[staying]
        short = np.bincount(topics[moved], minlength=topics.max() + 1) < min_size
        if not (short[topics[groups]] & ~staying).any():
            return moved
        staying |= short[topics[groups]]


def with_mixed_topics(themes: Themes, topic_word: Floats, sizes: Ints, wishes: Wishes) -> Themes:
    """Return ``mixed`` themes with their tree, once EM has settled their words and sizes."""
    roots, documents = np.sqrt(topic_word), np.maximum(sizes, 1.0)
    products = np.einsum("aw,bw->ab", roots, roots) * np.outer(documents, documents)
    min_size = wishes.min_size or 0
    merges = grow_tree(Likeness(products, documents), size_power=0, min_size=min_size).merges
    n_topics = wishes.n_topics or _large_enough(merges, documents, themes.seeds, min_size)
    return themes._replace(merges=merges, n_topics=n_topics)


def _searchable(counts: Counts, wishes: Wishes) -> tuple[Ints, Ints]:
    """Return the documents worth searching, and each column's term in the search, or -1.

    A word of one document links nothing, so it is read only if too few documents have others.
    """
    columns = np.arange(counts.shape[1])
    forms = columns if wishes.forms is None else wishes.forms
    frequencies = document_frequencies(counts @ membership(forms, len(forms)).T)
    chosen = (forms >= 0) & ((frequencies > 1) & (ranks(-frequencies) < MAX_WORDS))[forms]
    for seed_columns in wishes.seeds:
        chosen[seed_columns] = True
    rows = np.flatnonzero(counts @ chosen.astype(np.float32))
    if len(rows) < max(2, wishes.n_topics or 0, len(wishes.seeds), counts.shape[0] / 2):
        rows, forms, chosen = np.arange(counts.shape[0]), columns, document_frequencies(counts) > 0
    features = np.full(len(columns), -1)
    features[chosen] = renumber(np.where(forms < 0, columns, forms)[chosen])
    return rows, features


def _small_groups(
    places: Geometry, wishes: Wishes, rng: np.random.Generator, n_jobs: int | None
) -> Ints:
    n_rows, n_topics = len(places.vectors), wishes.n_topics or 1
    wanted = int(GROUPS_PER_TOPIC * n_topics)
    if wishes.min_size:
        wanted = max(wanted, min(n_rows // (2 * max(wishes.min_size, 3)), MAX_GROUPS))
    groups = communities(neighbour_graph(places.nearest), min(wanted, n_rows), rng)
    return regroup(
        groups, places.nearest, places.rows, places.vectors, trust=places.trust, n_jobs=n_jobs
    )


def _natural_number(
    tree: Tree, likeness: Likeness, seeds: Ints, directions: Structure, wishes: Wishes
) -> int:
    """Return the number of topics that keeps unlike branches apart, as far as the words show."""
    n_seeds = len(set(seeds[seeds >= 0]))
    limits = [
        _n_unlike(tree),
        MAX_AUTO_TOPICS,
        _large_enough(tree.merges, likeness.sizes, seeds, wishes.min_size or 0),
    ]
    if not wishes.outside:
        # The spectrum of short texts shows only about half of their themes.
        limits.append(2 * directions.n_themes - 1 + n_seeds)
    return max(min(limits), n_seeds + bool((seeds < 0).any()))


def _large_enough(merges: Ints, sizes: Floats, seeds: Ints, min_size: int) -> int:
    """Return the most branches among which none, but a seed's, is too small."""
    sizes = np.where(seeds < 0, sizes, np.inf)
    for step, (a, b) in enumerate(merges):
        if sizes.min() >= min_size:
            return len(sizes) - step
        sizes[a], sizes[b] = sizes[a] + sizes[b], np.inf
    return 1


def _inner_topics(
    likeness: Likeness, merges: Ints, seeds: Ints, n_topics: int, min_size: int
) -> tuple[Ints, Ints]:
    """Return each group's inner topic, and the tree over the inner topics."""
    n_groups, n_inner = len(seeds), n_topics + SPARE_INNER
    if n_groups <= n_inner:
        return np.arange(n_groups), merges
    # Half of the spare rows follow the tree. The others cut its largest branches into even parts,
    # so that no inner topic is large enough for EM to want a small one's row.
    n_branches = n_topics + SPARE_INNER // 2
    branches = cut(merges, n_branches)
    inner = cut(grow_tree(likeness, size_power=2, within=branches, seeds=seeds).merges, n_inner)
    branches, seeds = _largest_in_each(inner, branches), _largest_in_each(inner, seeds)
    tree = grow_tree(likeness.joined(inner), min_size=min_size, within=branches, seeds=seeds)
    return inner, tree.merges


def _largest_in_each(labels: Ints, values: Ints) -> Ints:
    largest = np.full(labels.max() + 1, -1)
    np.maximum.at(largest, labels, values)
    return largest
