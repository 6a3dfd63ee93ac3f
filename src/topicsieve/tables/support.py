"""How well a document's words bear out its main topic."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.tables.profiles import row_sums

# A document fits no topic below this estimated share of words from its main one. Of new articles
# on a model's own subjects some 5 to 20% fall below it, and of headlines up to a third.
POOR_FIT = 0.2
_SOLE_EVIDENCE = 0.85  # A document rests on a word that gives this share of its evidence.


class Support(NamedTuple):
    """By document. ``fit`` is about 1 if its words are all its topic's, and 0 at chance."""

    fit: Floats
    on_one_word: Bools


def measure_support(
    topic_word: Floats, shares: Floats, counts: Counts, unknown: Floats, main_topics: Ints
) -> Support:
    """Compare each document's evidence for its main topic with what the topic would give.

    A word's evidence is its log lift, ln p(w|t) / p(w), where that is positive. ``unknown`` counts
    each document's other words, which give none. The scale comes from the topics alone, so a
    result does not depend on the other documents.
    """
    topic_word = topic_word / np.maximum(topic_word.sum(axis=1, keepdims=True), 1e-30)
    usual = np.einsum("t,tw->w", shares.astype(np.float32), topic_word) + np.float32(1e-12)
    evidence = np.log(np.maximum(topic_word / usual, 1))
    by_chance = np.einsum("tw,w->t", evidence, usual)
    from_topic = np.einsum("tw,tw->t", evidence, topic_word)

    cells = evidence[np.repeat(main_topics, np.diff(counts.indptr)), counts.indices]
    known = row_sums(counts, counts.data)
    lengths = np.maximum(known + unknown, 1e-9)
    excess = row_sums(counts, counts.data * cells) - known * by_chance[main_topics]
    attainable = (from_topic - by_chance)[main_topics]
    # Where a topic is the whole collection, only unknown words tell against a document.
    fit = np.where(attainable > 1e-3, excess / np.maximum(attainable, 1e-3), known) / lengths

    n_words = np.diff(counts.indptr)
    strongest = np.zeros(len(n_words), np.float32)
    strongest[n_words > 0] = np.maximum.reduceat(cells, counts.indptr[:-1][n_words > 0])
    alone = (n_words == 1) | (strongest > _SOLE_EVIDENCE * row_sums(counts, cells))
    return Support(np.where(main_topics >= 0, fit, 0), alone & (main_topics >= 0))
