"""The scores that we and the peers get. They use nothing of topicsieve's, so they can check it.

A document's topic is a number from 0, or -1 for none, which counts as a miss. Each F1 limits the
number of topics, because more topics would raise it for nothing.
"""

from collections import Counter
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.preprocessing import normalize


def theme_f1(themes, topics):
    """Return each theme's F1, from the largest theme down, given twice as many topics as themes.

    A theme is found by all the topics in which it is the commonest. The larger theme wins a tie.
    """
    truth = _theme_members(themes)
    found = _topic_members(topics, limit=2 * truth.shape[1])
    commonest = (truth.T @ found).argmax(axis=0)
    return _f1_table(truth, found @ _members(commonest, range(truth.shape[1]))).diagonal()


def matched_f1(themes, topics):
    """Return each theme's F1, from the largest down, when themes and topics pair off one to one."""
    truth = _theme_members(themes)
    table = _f1_table(truth, _topic_members(topics, limit=truth.shape[1]))
    return table[linear_sum_assignment(table, maximize=True)]


def rare_f1(themes, topics, rare):
    """Return each rare theme's F1 with its best topic or subtopic, of one for 20 documents."""
    used = sorted(set(topics) - {-1})
    if 20 * len(used) > len(themes):
        raise ValueError(f"{len(used)} topics are too many for {len(themes)} documents.")
    return _f1_table(_members(themes, rare), _members(topics, used)).max(axis=1, initial=0)


def mention_f1(truth, mentions):
    """Return each theme's F1 with its best topic, from two tables of 0 and 1 by document."""
    if mentions.shape[1] > 2 * truth.shape[1]:
        raise ValueError(f"{mentions.shape[1]} topics are too many for {truth.shape[1]} themes.")
    if not np.array_equal(mentions, mentions.astype(bool)):
        raise ValueError("A mention is 0 or 1, not a share.")
    return _f1_table(truth.astype(float), mentions.astype(float)).max(axis=1, initial=0)


def _members(values, groups):
    """Return documents x groups, with 1 where a document is in a group."""
    return (np.asarray(values)[:, None] == np.asarray(groups)).astype(float)


def _theme_members(themes):
    return _members(themes, [theme for theme, _ in Counter(sorted(themes)).most_common()])


def _topic_members(topics, limit):
    if not np.isin(topics, range(-1, limit)).all():
        raise ValueError(f"This score takes whole numbers from -1 to {limit - 1} as topics.")
    return _members(topics, range(limit))


def _f1_table(truth, found):
    """Return the F1 of every column of ``truth`` (rows) with every column of ``found``."""
    return 2 * (truth.T @ found) / np.add.outer(truth.sum(axis=0), found.sum(axis=0))


def npmi(topic_word, counts):
    """Return the mean NPMI of the pairs among each topic's first ten words, over documents.

    Two words that share no document get -1.
    """
    by_word, pairs = sparse.csc_array(counts), []
    for top_words in np.argsort(-topic_word, axis=1)[:, :10]:
        for first, second in combinations(by_word[:, top_words].toarray().T > 0, 2):
            joint, by_chance = (first & second).mean(), first.mean() * second.mean()
            pairs.append(np.log(by_chance) / np.log(joint) - 1 if joint else -1)
    return float(np.mean(pairs))


def completion_split(counts, seed=0):
    """Hold out a tenth of the documents, and toss a coin for each of their tokens.

    Return the counts of the other documents, of the tokens that are seen, and of those hidden.
    """
    rng = np.random.RandomState(seed)
    is_held_out = rng.random_sample(counts.shape[0]) < 0.1
    held_out = counts[is_held_out]
    heads = rng.binomial(held_out.data.astype(np.int64, casting="safe"), 0.5)
    seen = sparse.csr_matrix((heads, held_out.indices, held_out.indptr), held_out.shape, copy=True)
    seen.eliminate_zeros()
    return counts[~is_held_out], seen, held_out - seen


def completion_perplexity(topic_word, seen, hidden):
    """Return the perplexity of the hidden tokens, with each mixture fitted to the seen ones.

    Every model gets the same inference: 30 steps of EM, with a prior worth 5 tokens. A thousandth
    of each topic is spread over all words. More topics score better, so compare equal numbers.
    """
    n_topics, n_words = topic_word.shape
    phi = 0.999 * normalize(topic_word, "l1") + 0.001 / n_words
    theta = normalize(np.ones((seen.shape[0], n_topics)), "l1")
    for _ in range(30):
        surprise = seen.astype(float)
        surprise.data /= _word_probabilities(surprise, theta, phi)
        theta = normalize(theta * (surprise @ phi.T) + 5 / n_topics, "l1")
    log_likelihoods = np.log(_word_probabilities(hidden, theta, phi))
    return float(np.exp(-np.average(log_likelihoods, weights=hidden.data)))


def _word_probabilities(counts, theta, phi):
    """Return p(w | d) for each stored cell of the counts, in their order."""
    documents, words = counts.tocoo().coords
    return np.vecdot(theta[documents], phi.T[words])
