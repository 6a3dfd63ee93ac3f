"""Finding the documents that are like a few examples, and where they end."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, largest, row_sums

# The first round adds so many documents. Then the set at most doubles, until it stops by itself.
_FIRST_ADDED, _ROUNDS = 7, 12
# Under 1, the set's second and third words count for more, which finds other wordings in short
# texts. At 0.5 it drifts into the neighbouring subjects.
_FREQUENCY_POWER = 0.75
# A document belongs if it scores this share of the median member's score. Lower values drift into
# neighbouring subjects; higher ones stop at the examples' own wording.
_MEMBERSHIP = 0.5
_ANCHOR = 0.25  # The examples' extra weight, as a share of the whole set's: it holds off drift.


class Likeness(NamedTuple):
    """A linear rule: a document is alike if its tf-idf vector scores the threshold."""

    weights: Floats
    threshold: float
    scores: Floats


def learn_likeness(vectors: Counts, examples: Ints, n_documents: int | None = None) -> Likeness:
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
    return Likeness(weights, float(max(np.float32(threshold), np.float32(1e-9))), scores)


def _score(vectors: Counts, members: Ints, votes: Floats, usual: Floats) -> tuple[Floats, Floats]:
    """Return the words' weights and the documents' scores."""
    own = vectors[members]
    totals = own.T @ votes
    weights = _telling(totals / votes.sum(), usual)
    scores = vectors @ weights
    if len(members) > 1:
        # A member is scored by the others alone, or its own rare words would keep it in the set.
        vote = np.repeat(votes, np.diff(own.indptr))
        others = (totals[own.indices] - vote * own.data) / (votes.sum() - vote)
        scores[members] = row_sums(own, own.data * _telling(others, usual[own.indices]))
    return weights, scores


def _telling(mean: Floats, usual: Floats) -> Floats:
    """Weigh a word by its mean in the set, times the logarithm of its lift."""
    return np.maximum(mean, 0) ** _FREQUENCY_POWER * np.log(np.maximum(mean / usual, 1))
