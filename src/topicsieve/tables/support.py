"""Whether a document's topic rests on a single word."""

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.matrices import row_sums

_SOLE_EVIDENCE = 0.85  # A document rests on a word that gives this share of its evidence.


def rests_on_one_word(
    topic_word: Floats, shares: Floats, counts: Counts, main_topics: Ints, is_word: Bools
) -> Bools:
    """Mark the documents in which one word gives nearly all the evidence for the main topic.

    A word's evidence is its log lift, ln p(w|t) / p(w), where that is positive. Columns that are
    no words, but phrases of them, give none.
    """
    usual = np.einsum("t,tw->w", shares.astype(np.float32), topic_word) + np.float32(1e-12)
    n_terms = np.diff(counts.indptr)
    lifts = (
        topic_word[np.repeat(main_topics, n_terms), counts.indices]
        * (is_word / usual)[counts.indices]
    )
    evidence = np.log(np.maximum(lifts, 1))
    strongest = np.zeros(len(n_terms), np.float32)
    strongest[n_terms > 0] = np.maximum.reduceat(evidence, counts.indptr[:-1][n_terms > 0])
    alone = row_sums(counts, is_word[counts.indices].astype(np.float32)) == 1
    return alone | (strongest > _SOLE_EVIDENCE * row_sums(counts, evidence))
