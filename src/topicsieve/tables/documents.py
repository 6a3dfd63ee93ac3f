"""Parts of the table that has a row for each document."""

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Counts, Floats, Ints, row_sums
from topicsieve.errors import warn

_SOLE_EVIDENCE = 0.85  # Share of a document's evidence from one word at which it is flagged.


def beside(inputs: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """Put results after the input's columns. One that has a name of ours gets "input_" in front."""
    taken = {*inputs.columns, *results.columns}
    renamed = {}
    for name in [name for name in inputs.columns if name in results.columns]:
        other = f"input_{name}"
        while other in taken:
            other = f"input_{other}"
        taken.add(other)
        renamed[name] = other
    if renamed:
        name, other = next(iter(renamed.items()))
        more = f", and likewise {len(renamed) - 1} more" if len(renamed) > 1 else ""
        warn(f'The input\'s column "{name}" is kept as "{other}"{more}.')
    return inputs.rename(renamed).hstack(results)


def rests_on_one_word(
    topic_word: Floats, shares: Floats, counts: Counts, main_topics: Ints, is_word: Bools
) -> Bools:
    """Mark the documents in which one word gives nearly all the evidence for the main topic.

    A word's evidence is its log lift, ln p(w|t) / p(w), where that is positive. Columns that are
    no words, but phrases of them, give none.
    """
    word_probabilities = np.einsum("t,tw->w", shares.astype(np.float32), topic_word) + np.float32(
        1e-12
    )
    n_terms = np.diff(counts.indptr)
    lifts = (
        topic_word[np.repeat(main_topics, n_terms), counts.indices]
        * (is_word / word_probabilities)[counts.indices]
    )
    evidence = np.log(np.maximum(lifts, 1))
    strongest = np.zeros(len(n_terms), np.float32)
    strongest[n_terms > 0] = np.maximum.reduceat(evidence, counts.indptr[:-1][n_terms > 0])
    alone = row_sums(counts, is_word[counts.indices].astype(np.float32)) == 1
    return alone | (strongest > _SOLE_EVIDENCE * row_sums(counts, evidence))
