"""Learning which documents are about a subject, from its words and from examples."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    Ints,
    document_frequencies,
    idf,
    largest,
    row_sums,
    weighted_rows,
)
from topicsieve.search.selector import Selector

# Documents added in the first round, and the most rounds. Each later one at most doubles the set.
_FIRST_ADDED, _ROUNDS = 7, 12
# Under 1, the set's second and third words count for more, which finds other wordings in short
# texts. At 0.5 it drifts into the neighbouring subjects.
_FREQUENCY_POWER = 0.75
# A document belongs if it scores this share of the median member's score. Lower values drift into
# neighbouring subjects; higher ones stop at the examples' own wording.
_MEMBERSHIP = 0.5
_ANCHOR = 0.25  # The examples' extra weight, as a share of the whole set's: it holds off drift.


class Evidence(NamedTuple):
    """What is known of a subject: who ``has_words``, and examples for and against it, as rows."""

    has_words: Bools
    examples: Ints
    counter_examples: Ints
    description: Counts | None = None


def learn_selector(
    counts: Counts, word_vectors: Floats | None, evidence: Evidence, n_documents: int | None = None
) -> Selector:
    """Learn to select the documents that are about a subject."""
    weights = idf(document_frequencies(counts), counts.shape[0] + 1, floor=0)
    vectors = weighted_rows(counts, weights)
    start = np.union1d(evidence.examples, np.flatnonzero(evidence.has_words))
    if not len(start) and evidence.description is not None:
        start = largest(vectors @ weighted_rows(evidence.description, weights).toarray()[0], 5)
    return Selector(weights, *_grow_rule(vectors, start, n_documents))


def _grow_rule(vectors: Counts, examples: Ints, n_documents: int | None) -> tuple[Floats, float]:
    """Grow a set from the examples, relearning which words set it apart after each round.

    With ``n_documents``, the threshold admits that many, and any that tie with the last.
    """
    usual = np.asarray(vectors.mean(axis=0)).ravel() + np.float32(1e-9)
    members = examples
    for number in range(_ROUNDS):
        votes = np.ones(len(members), np.float32)
        votes[np.isin(members, examples)] += _ANCHOR * len(members) / len(examples)
        weights, scores = _score(vectors, members, votes, usual)
        chance = usual @ weights
        threshold = chance + _MEMBERSHIP * max(np.median(scores[members]) - chance, 0)
        passing = int((scores >= threshold).sum())
        size = min(passing, 2 * len(members)) if number else len(examples) + _FIRST_ADDED
        grown = np.union1d(largest(scores, min(size, n_documents or size)), examples)
        if np.array_equal(grown, members):
            break
        members = grown
    scores = vectors @ weights
    if n_documents is not None:
        threshold = scores[largest(scores, n_documents)].min(initial=np.inf)
    else:
        threshold = min(threshold, scores[examples].min())
    return weights, float(max(np.float32(threshold), np.float32(1e-9)))


def _score(vectors: Counts, members: Ints, votes: Floats, usual: Floats) -> tuple[Floats, Floats]:
    """Return the words' weights and the documents' scores."""
    own = vectors[members]
    totals = own.T @ votes
    weights = _word_weights(totals / votes.sum(), usual)
    scores = vectors @ weights
    if len(members) > 1:
        # A member is scored by the others alone, or its own rare words would keep it in the set.
        vote = np.repeat(votes, np.diff(own.indptr))
        others = (totals[own.indices] - vote * own.data) / (votes.sum() - vote)
        scores[members] = row_sums(own, own.data * _word_weights(others, usual[own.indices]))
    return weights, scores


def _word_weights(mean: Floats, usual: Floats) -> Floats:
    """Weigh a word by its mean in the set, times the logarithm of its lift."""
    return np.maximum(mean, 0) ** _FREQUENCY_POWER * np.log(np.maximum(mean / usual, 1))
