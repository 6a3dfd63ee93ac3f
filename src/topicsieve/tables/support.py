"""How well a document's words bear out its topics."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats
from topicsieve.tables.profiles import row_sums

# A document fits no topic below this estimated share of words from its leading topics. A few in a
# hundred new articles on a model's own subjects fall below it; more do where the model is of a few
# hundred documents, or of headlines.
POOR_FIT = 0.3
_LEADING_TOPICS, _LEADING_SHARE = 3, 0.1  # With more, any text passes for a blend of topics.
_SOLE_EVIDENCE = 0.85  # A document rests on a word that gives this share of its evidence.


class Support(NamedTuple):
    """By document. ``fit`` is about 1 if its words are all its topics', and 0 at chance."""

    fit: Floats
    on_one_word: Bools


def measure_support(
    topic_word: Floats, shares: Floats, counts: Counts, unknown: Floats, theta: Floats
) -> Support:
    """Compare each document's evidence for its leading topics with what they would give.

    A word's evidence is its log lift, ln p(w|t) / p(w), where that is positive. ``unknown`` counts
    each document's other words, which give none. The scale comes from the topics alone, so a
    result does not depend on the other documents.
    """
    topic_word = topic_word / np.maximum(topic_word.sum(axis=1, keepdims=True), 1e-30)
    usual = np.einsum("t,tw->w", shares.astype(np.float32), topic_word) + np.float32(1e-12)
    evidence = np.log(np.maximum(topic_word / usual, 1))
    by_chance = np.einsum("tw,w->t", evidence, usual)
    attainable = np.einsum("tw,tw->t", evidence, topic_word) - by_chance

    n_words, known = np.diff(counts.indptr), row_sums(counts, counts.data)
    explained, alone = np.zeros(len(theta)), n_words == 1
    left, rows = theta.copy(), np.arange(len(theta))
    for rank in range(min(_LEADING_TOPICS, theta.shape[1])):
        topics = left.argmax(axis=1)
        leading = left[rows, topics] > (_LEADING_SHARE if rank else 0)
        left[rows, topics] = 0
        cells = evidence[np.repeat(topics, n_words), counts.indices]
        excess = np.maximum(row_sums(counts, counts.data * cells) - known * by_chance[topics], 0)
        # Where a topic is the whole collection, only unknown words tell against a document.
        scale = attainable[topics]
        explained += leading * np.where(scale > 1e-3, excess / np.maximum(scale, 1e-3), known)
        if rank == 0:
            alone = leading & (alone | _one_stands_out(counts, cells))
    return Support(explained / np.maximum(known + unknown, 1e-9), alone)


def _one_stands_out(counts: Counts, cells: Floats) -> Bools:
    filled = np.diff(counts.indptr) > 0
    strongest = np.zeros(len(filled), np.float32)
    strongest[filled] = np.maximum.reduceat(cells, counts.indptr[:-1][filled])
    return strongest > _SOLE_EVIDENCE * row_sums(counts, cells)
