"""Giving up the topics of the search's cut that inference has all but emptied.

If the search has cut one theme in two, a document has shares of both parts, and the larger part is
nearly always its main topic. A lower cut would not do: it may merge a true small theme first.
"""

import numpy as np

from topicsieve.arrays import Floats, Ints, unit_rows
from topicsieve.engine.blocks import Blocks
from topicsieve.themes import tuning
from topicsieve.themes.cuts import TopicTree, measure_tree
from topicsieve.themes.inner_topics import InnerTopics
from topicsieve.themes.search import SearchResult, SearchSettings
from topicsieve.themes.tree import graft

# A topic that takes in scraps may empty another. Each try reads the collection again.
_TRIES = 3


def settle_tree(
    themes: SearchResult,
    inner: InnerTopics,
    blocks: Blocks,
    settings: SearchSettings,
    n_jobs: int | None = None,
) -> tuple[TopicTree, int]:
    """Return the measured tree and where to cut it, after each scrap has joined its nearest topic.

    A scrap is emptied, or is under ``settings.min_size``. A number of topics that was asked stays:
    if one of them has no document, the parts of a finer cut take the scraps' places.
    """
    asked, tries_left = settings.n_topics, _TRIES
    while True:
        tree = measure_tree(themes, inner, blocks, settings.seeds, n_jobs)
        if themes.n_topics == asked:
            has_empty = tries_left and not themes.mixed and tree.too_small(asked, 1)
            if not (has_empty and (n_finer := _finer_cut(tree, asked))):
                return tree, asked
            themes, tries_left = themes._replace(n_topics=n_finer), tries_left - 1
        topic = tree.topics(themes.n_topics)
        documents, shares, _ = tree.sizes(topic)
        seeded = np.isin(np.arange(themes.n_topics), topic[tree.seeds >= 0])
        if asked:
            kept = np.where(seeded, np.inf, documents / np.maximum(shares, 1e-30))
            scraps = np.sort(np.argsort(kept, kind="stable")[: themes.n_topics - asked])
        else:
            # In true mixtures, a topic may be a part of many documents and the main one of few.
            least = np.maximum(settings.min_size or 1, tuning.EMPTIED * shares * (not themes.mixed))
            scraps = np.flatnonzero((documents < least) & ~seeded)
        if not len(scraps) or themes.n_topics == 1:
            return tree, themes.n_topics
        words = unit_rows(inner.topic_counts(topic) * inner.word_weights)
        # A seed's topic takes in another only when nothing else is left.
        nearness = np.einsum("aw,bw->ab", words, words) - 2 * seeded
        themes = _joined(themes, topic, scraps[::-1], nearness)


def _finer_cut(tree: TopicTree, n_topics: int) -> int | None:
    """Return the fewest branches, above ``n_topics``, of which that many are no scraps."""
    for n_branches in range(n_topics + 1, len(tree.seeds) + 1):
        documents, shares, _ = tree.sizes(tree.topics(n_branches))
        if np.count_nonzero(documents > tuning.EMPTIED * shares) >= n_topics:
            return n_branches
    return None


def _joined(themes: SearchResult, topic: Ints, scraps: Ints, nearness: Floats) -> SearchResult:
    """Graft the scraps in turn. One that has taken in another waits to be measured again."""
    hosts = set()
    for scrap in scraps:
        if scrap in hosts:
            continue
        host = max(np.setdiff1d(topic, scrap), key=nearness[scrap].__getitem__)
        lowest = (int(np.argmax(topic == one)) for one in (scrap, host))
        merges = graft(themes.merges, themes.n_topics, *lowest)
        themes = themes._replace(merges=merges, n_topics=themes.n_topics - 1)
        topic = np.where(topic == scrap, host, topic)
        hosts.add(host)
    return themes
