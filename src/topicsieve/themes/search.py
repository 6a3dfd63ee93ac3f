"""The search for themes, from distinct documents to inner topics and the tree that joins them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    Ints,
    document_frequencies,
    membership,
    ranks,
    scale_rows,
    unit_rows,
    weighted_rows,
    with_values,
)
from topicsieve.kernels.threads import in_background, one_blas_thread
from topicsieve.kernels.tree import WORDS
from topicsieve.search.evidence import Documents
from topicsieve.themes import tuning
from topicsieve.themes.groups import communities, group_sums, reassign, renumber
from topicsieve.themes.isolation import isolation
from topicsieve.themes.neighbours import shared_neighbour_graph
from topicsieve.themes.ngrams import character_ngrams, need_ngrams
from topicsieve.themes.proper_names import find_names
from topicsieve.themes.sampling import Sample
from topicsieve.themes.seeds import SeedGate, SeedWords, split_off_seeds
from topicsieve.themes.space import DocumentSpace, embed_documents
from topicsieve.themes.spectrum import measure_structure
from topicsieve.themes.teacher import Teacher
from topicsieve.themes.texts import TextSource
from topicsieve.themes.topics import Merger, has_borders
from topicsieve.themes.tree import Affinities, cut, grow_tree, large_enough, prune
from topicsieve.themes.weights import topicality


class SearchSettings(NamedTuple):
    """What the user asked for.

    Attributes
    ----------
    n_topics, min_size : int or None
    seeds : sequence of ndarray
        Each seed's columns.
    phrases : ndarray of shape (n_words,) or None
        From `are_phrases`, if the columns are words.
    seed_words : sequence of SeedWords
        Each seed's words, by which its documents are chosen.
    """

    n_topics: int | None = None
    min_size: int | None = None
    seeds: Sequence[Ints] = ()
    phrases: Bools | None = None
    seed_words: Sequence[SeedWords] = ()


class SearchResult(NamedTuple):
    """What the search found.

    Attributes
    ----------
    start : ndarray of shape (n_words, n_inner)
        The inner topics' counts, from which EM begins.
    merges : ndarray of shape (n_inner - 1, 2)
        The tree over the inner topics.
    n_topics : int
        Where to cut the tree.
    seeds : ndarray of shape (n_inner,)
        Each inner topic's seed, or -1.
    word_weights : ndarray of shape (n_words,)
        How much each word says about a document's theme.
    mixed : bool
        The documents are mixtures of these few topics, so that free EM is safe. They get their
        tree from `with_mixed_topics`.
    above_chance : bool
        The words hold some structure.
    smallest_visible : int
        A theme of fewer documents is unlikely to have an inner topic of its own.
    isolation : ndarray of shape (n_inner,) or None
        How far each inner topic stands out as a rare theme, or 0 if it does not.
    word_vectors, centroids : ndarray or None
        As in `InnerTopics`.
    gate : SeedGate or None
        Likewise.
    """

    start: Floats
    merges: Ints
    n_topics: int
    seeds: Ints
    word_weights: Floats
    mixed: bool = False
    above_chance: bool = True
    smallest_visible: int = 1
    isolation: Floats | None = None
    word_vectors: Floats | None = None
    centroids: Floats | None = None
    gate: SeedGate | None = None


@one_blas_thread()
def find_themes(
    sample: Sample,
    settings: SearchSettings,
    rng: np.random.Generator,
    *,
    teachers: Sequence[Teacher] = (),
    texts: TextSource | None = None,
    n_jobs: int | None = None,
) -> SearchResult:
    """Search documents that all have a word, and are at least as many as the topics wanted.

    ``teachers`` have a row for each document. ``texts`` show the spelling that counts lose.
    """
    counts = sample.distinct.counts
    if counts.shape[0] == 1:
        weights = np.ones(counts.shape[1], np.float32)
        no_merges, no_seed = np.empty((0, 2), np.int64), np.array([-1])
        return SearchResult(counts.T.toarray(), no_merges, 1, no_seed, weights, above_chance=False)
    min_size = math.ceil((settings.min_size or 0) * sample.share)

    # 1. Choose the terms, and the documents that have any.
    rows, term_of_word = _choose_terms(sample, settings)
    terms = (counts[rows] @ membership(term_of_word).T).tocsc().tocsr()
    teachers = [t._replace(vectors=t.vectors[rows]) for t in teachers if t.vectors[rows].any()]

    # 2. Give each document a vector and neighbours, and test the words against chance.
    ngrams, is_name = _read_spelling(texts, sample, settings, rows, term_of_word)
    n_close = min(tuning.CLOSE_NEIGHBOURS, max(3, min_size or tuning.CLOSE_NEIGHBOURS))
    first, second = rng.spawn(2)
    space = embed_documents(
        terms,
        first,
        teachers=teachers,
        ngrams=ngrams,
        is_name=is_name,
        n_close=n_close,
        n_jobs=n_jobs,
    )
    # The next two stages mostly use one core.
    measured = in_background(partial(measure_structure, terms, second), n_jobs)

    # 3. Gather the documents into small groups. Seeds and frequent answers get their own.
    group_size = tuning.GROUP_SIZE * len(rows) / counts.shape[0]
    groups = _small_groups(space, group_size, settings.n_topics or 1, min_size, rng, n_jobs)
    space = _reweigh_words(space, terms, groups)
    word_weights = np.append(space.topicality, np.float32(tuning.MIN_TOPICALITY))[term_of_word]
    taught = space.term_vectors
    word_vectors = None if taught is None else membership(term_of_word).T @ taught
    gate, seeds = None, np.full(groups.max() + 1, -1)
    if settings.seed_words:
        documents = Documents(counts[rows], groups, word_weights, word_vectors)
        gate = SeedGate.learn(documents, settings.seed_words)
        owners = gate.owners(documents.counts, word_vectors)
        groups, seeds = split_off_seeds(groups, owners, settings.n_topics or 1)
    answers = np.searchsorted(rows, sample.answers)
    answers = answers[seeds[groups[answers]] < 0]
    groups, seeds, apart_until = _set_answers_apart(groups, seeds, answers)

    # 4. Merge the groups into a tree.
    merger = Merger(space, seeds, apart_until, min_size, n_jobs)
    tree, structure = merger.grow(groups), measured()
    above_chance = structure.above_chance or len(answers) > 0

    weighted = scale_rows(counts, sample.weights)[rows]
    # A theme is seen if its documents can be each other's neighbours, and most of a group.
    smallest = round(max(space.n_close, len(rows) / len(seeds) / 2) / sample.share)
    is_plain = not (settings.seeds or teachers or len(answers))
    if structure.exhaustive and is_plain and not has_borders(tree, groups, space):
        n_topics = min(max(structure.n_themes, settings.n_topics or 1), len(seeds))
        start = group_sums(weighted, cut(tree.merges, n_topics)[groups]).T
        no_seeds, ones = np.full(n_topics, -1), np.ones_like(word_weights)
        return SearchResult(
            start, tree.merges[:0], n_topics, no_seeds, ones, mixed=True, smallest_visible=smallest
        )

    # 5. Choose the topics and their borders, and grow the tree again within those.
    if settings.n_topics:
        groups, topics = merger.asked_topics(tree, groups, settings.n_topics)
    else:
        is_noise = not (teachers or structure.above_chance)
        groups, topics = merger.clear_topics(tree, groups, is_noise=is_noise)
    tree, n_topics = merger.grow(groups, topics), int(topics.max()) + 1

    # 6. Take the groups as inner topics or, if they are too many, the branches of a fine cut.
    room = min(tuning.MAX_INNER, tuning.MAX_INNER_CELLS // counts.shape[1])
    leaves, merges = prune(tree.merges, min(len(seeds), max(room, n_topics + tuning.SPARE_INNER)))
    inner, inner_seeds = leaves[groups], np.full(len(merges) + 1, -1)
    np.maximum.at(inner_seeds, leaves, seeds)
    _raise_weights(word_weights, settings.seeds, counts[sample.answers].indices)
    return SearchResult(
        start=group_sums(weighted, inner).T,
        merges=merges,
        n_topics=n_topics,
        seeds=inner_seeds,
        word_weights=word_weights,
        above_chance=above_chance,
        smallest_visible=smallest,
        isolation=isolation(space, inner, merges),
        word_vectors=word_vectors,
        centroids=None if word_vectors is None else _centroids(counts[rows], word_vectors, inner),
        gate=gate and gate.before(inner_seeds),
    )


def with_mixed_topics(
    themes: SearchResult, topic_word: Floats, sizes: Ints, settings: SearchSettings
) -> SearchResult:
    """Return ``mixed`` themes with their tree, once EM has settled their words and sizes."""
    roots, documents = np.sqrt(topic_word), np.maximum(sizes, 1.0)
    products = np.zeros((len(sizes), len(sizes), 3))
    products[..., WORDS] = np.einsum("aw,bw->ab", roots, roots) * np.outer(documents, documents)
    cost, min_size = tuning.WORD_COST._replace(size=0.0), settings.min_size or 0
    merges = grow_tree(Affinities(documents, products), cost, min_size=min_size).merges
    n_topics = settings.n_topics or large_enough(merges, documents, min_size)
    return themes._replace(merges=merges, n_topics=n_topics)


def _choose_terms(sample: Sample, settings: SearchSettings) -> tuple[Ints, Ints]:
    """Return the documents worth searching, and each column's term in the search, or -1.

    A word of one document links nothing, so it is read only if too few documents have others.
    """
    counts = sample.distinct.counts
    frequencies = document_frequencies(counts)
    usable = frequencies if settings.phrases is None else frequencies * ~settings.phrases
    chosen = (usable > 1) & (ranks(-usable) < tuning.MAX_TERMS)
    for kept in (*settings.seeds, counts[sample.answers].indices):
        chosen[kept] = True
    rows = np.flatnonzero(counts @ chosen.astype(np.float32))
    if len(rows) < max(2, settings.n_topics or 0, len(settings.seeds), counts.shape[0] / 2):
        rows, chosen = np.arange(counts.shape[0]), frequencies > 0
    return rows, np.where(chosen, chosen.cumsum() - 1, -1)


def _read_spelling(
    texts: TextSource | None,
    sample: Sample,
    settings: SearchSettings,
    rows: Ints,
    term_of_word: Ints,
) -> tuple[Counts | None, Bools | None]:
    """Return the character n-grams of these rows, if they help, and which terms are names.

    No word of a seed counts as a name, since a name may be muted.
    """
    if texts is None:
        return None, None
    documents, ngrams = sample.distinct, None
    if need_ngrams(documents.counts):
        openings = texts.openings(documents.rows, documents.had_boilerplate)
        ngrams = character_ngrams(texts.pipeline.normalise(openings))[rows]
    is_name = find_names(texts, documents)
    for columns in settings.seeds:
        is_name[columns] = False
    return ngrams, is_name[term_of_word >= 0]


def _small_groups(
    space: DocumentSpace,
    group_size: float,
    n_topics: int,
    min_size: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Ints:
    """Return each document's group. They are about as fine as subtopics, or finer if need be."""
    n_rows = len(space.vectors)
    group_size = min(group_size, 2 * max(min_size, 3)) if min_size else group_size
    n_groups = np.clip(n_rows / group_size, min(tuning.MIN_GROUPS, n_rows / 4), tuning.MAX_GROUPS)
    n_groups = min(int(max(n_groups, tuning.GROUPS_PER_TOPIC * n_topics)), n_rows)
    groups = communities(shared_neighbour_graph(space.close), n_groups, rng)
    return reassign(groups, space, n_jobs=n_jobs)


def _reweigh_words(space: DocumentSpace, terms: Counts, groups: Ints) -> DocumentSpace:
    """Weigh the words again, by how well they tell broad themes apart and not threads."""
    merges = grow_tree(Affinities.of_words(space.words, groups), tuning.WORD_COST).merges
    n_themes = max(tuning.MIN_THEMES, len(merges) // tuning.GROUPS_PER_THEME)
    themes = cut(merges, min(n_themes, len(merges) + 1))[groups]
    weights = topicality(
        terms, unit_rows(membership(themes) @ space.vectors)[themes], space.volumes
    )
    return space._replace(words=weighted_rows(terms, weights), topicality=weights)


def _set_answers_apart(groups: Ints, seeds: Ints, answers: Ints) -> tuple[Ints, Ints, Ints]:
    """Make a group of each answer. Return the groups, their seeds and ``apart_until``.

    The answers take at most half of the topics of any cut, and the most frequent stay longest.
    """
    labels = groups.copy()
    labels[answers] = -1 - np.arange(len(answers))
    labels = renumber(labels)
    new_seeds, apart_until = np.zeros((2, labels.max() + 1), np.int64)
    new_seeds[labels], apart_until[labels[answers]] = seeds[groups], 2 + 2 * np.arange(len(answers))
    return labels, new_seeds, apart_until


def _raise_weights(word_weights: Floats, seeds: Sequence[Ints], answer_words: Ints) -> None:
    """Make the words of seeds and of answers count. An answer's may be in no other document."""
    usual = np.median(word_weights[word_weights > tuning.MIN_TOPICALITY].tolist() or [1])
    word_weights[answer_words] = np.maximum(word_weights[answer_words], usual)
    for columns in seeds:
        word_weights[columns] = word_weights.max()


def _centroids(counts: Counts, word_vectors: Floats, inner: Ints) -> Floats:
    """Return each inner topic's mean direction, as the taught words' vectors give it."""
    documents = unit_rows(with_values(counts, np.log1p(counts.data)) @ word_vectors)
    return unit_rows(membership(inner) @ documents)
