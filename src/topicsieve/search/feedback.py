"""Relevance feedback: growing a few examples into the documents that share their words."""

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, largest, row_sums

# Documents added in the first round, and the most rounds. Each later one at most doubles the set.
_FIRST_ADDED, _ROUNDS = 7, 12
# Under 1, the set's second and third words count for more, which finds other wordings in short
# texts. At 0.5 it drifts into the neighbouring subjects.
_FREQUENCY_POWER = 0.75
# A document belongs if it scores this share of the median member's score. Lower values drift into
# neighbouring subjects; higher ones stop at the examples' own wording.
_MEMBERSHIP = 0.5
# Examples that share far more with each other than with any other document are the whole subject:
# the best other one scores under this share of theirs. Higher values also stop real subjects.
_ISOLATED = 0.25
_ANCHOR = 0.25  # The examples' extra weight, as a share of the whole set's: it holds off drift.


def grow(vectors: Counts, examples: Ints) -> Ints:
    """Grow a set from the examples, relearning which words set it apart after each round."""
    usual = usual_weights(vectors)
    members = examples
    for number in range(_ROUNDS):
        votes = np.ones(len(members), np.float32)
        votes[np.isin(members, examples)] += _ANCHOR * len(members) / len(examples)
        weights, scores = feedback_scores(vectors, members, votes, usual)
        others = np.delete(scores, members).max(initial=0)
        if number == 0 and len(examples) > 1 and others < _ISOLATED * scores[members].min():
            return np.unique(examples)
        chance = usual @ weights
        threshold = chance + _MEMBERSHIP * max(float(np.median(scores[members]) - chance), 0)
        passing = int((scores >= threshold).sum())
        size = min(passing, 2 * len(members)) if number else len(examples) + _FIRST_ADDED
        grown = np.union1d(largest(scores, size), examples)
        if np.array_equal(grown, members):
            break
        members = grown
    return np.union1d(largest(scores, passing), examples)


def usual_weights(vectors: Counts) -> Floats:
    """Return each word's mean weight in the collection, which is never 0."""
    return np.asarray(vectors.mean(axis=0)).ravel() + np.float32(1e-9)


def feedback_scores(
    vectors: Counts, members: Ints, votes: Floats, usual: Floats
) -> tuple[Floats, Floats]:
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
