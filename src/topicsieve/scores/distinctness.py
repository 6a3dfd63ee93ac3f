"""Scores of how distinct the topics' words are: diversity, sparsity and lexical kernels.

They need no documents. A topic's lexical kernel, as in BigARTM, is the words that point to it.
"""

from typing import Any

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Floats
from topicsieve.errors import InputError
from topicsieve.scores.base import Score, as_topics, as_word_lists


def diversity(topics: Any, *, top_n: int = 25) -> Score:
    """Return the share of distinct words among all topics' top words: 1 if none is shared.

    Parameters
    ----------
    topics : fitted model, array of shape (n_topics, n_words), lists of words, or State
    top_n : int, default 25
        The number of top words taken from each topic.

    Returns
    -------
    Score
        Its ``per_topic`` counts a word that k topics share as 1/k, so near-duplicates stand out.

    Examples
    --------
    >>> diversity([["sun", "moon"], ["sun", "tax"]])
    diversity 0.75 (top_n=25)
    """
    whole_number("top_n", top_n, least=2)
    lists = as_word_lists(topics)
    tops = as_topics(topics).top_columns(top_n) if lists is None else [r[:top_n] for r in lists]
    owners = np.repeat(np.arange(len(tops)), [len(top) for top in tops])
    words = np.concatenate(tops)
    _, numbers, uses = np.unique(words, return_inverse=True, return_counts=True)
    with np.errstate(invalid="ignore"):
        own = np.bincount(owners, 1 / uses[numbers], len(tops))
        per_topic = own / np.bincount(owners, minlength=len(tops))
    return Score(len(uses) / max(len(words), 1), "diversity", per_topic, {"top_n": top_n})


def sparsity(topics: Any, *, threshold: float = 0.0) -> Score:
    """Return the share of the probabilities that are at most ``threshold``.

    Parameters
    ----------
    topics : fitted model, array of shape (n_topics, n_words), or State
        For the sparsity of the documents' topics, pass the result of ``transform`` instead.
    threshold : float, default 0
        It is compared with the rows after they are scaled to sum to 1.

    Returns
    -------
    Score
        From 0 to 1, with each row's share in ``per_topic``.
    """
    scored = as_topics(topics)
    small = scored.weights <= threshold * scored.totals()[:, None]
    return Score.mean_of("sparsity", small.mean(axis=1), threshold=threshold)


def kernel_size(topics: Any, *, threshold: float = 0.25, shares: Any = None) -> Score:
    """Return the mean size of a topic's lexical kernel: the words with ``p(t|w) >= threshold``.

    Parameters
    ----------
    topics : fitted model, array of shape (n_topics, n_words), or State
    threshold : float, default 0.25
        Above 0 and at most 1. BigARTM's default is 0.1.
    shares : array of shape (n_topics,), optional
        The topics' probabilities p(t), for Bayes' rule. The default is the model's own. For a
        matrix it is the row sums, which is right for counts, and uniform for probabilities.

    Returns
    -------
    Score
        With each topic's number of words in ``per_topic``.
    """
    sizes, _, _ = _lexical_kernels(topics, threshold, shares)
    return Score.mean_of("kernel size", sizes, threshold=threshold)


def kernel_purity(topics: Any, *, threshold: float = 0.25, shares: Any = None) -> Score:
    """Return the mean probability that a topic gives to its lexical kernel. Higher is better.

    The parameters are those of `kernel_size`.

    Returns
    -------
    Score
        From 0 to 1, with each topic's sum of p(w|t) over its kernel in ``per_topic``.
    """
    _, masses, _ = _lexical_kernels(topics, threshold, shares)
    return Score.mean_of("kernel purity", masses, threshold=threshold)


def kernel_contrast(topics: Any, *, threshold: float = 0.25, shares: Any = None) -> Score:
    """Return the mean p(t|w) over a topic's lexical kernel. Higher is better.

    The parameters are those of `kernel_size`.

    Returns
    -------
    Score
        From 0 to 1, with each topic's mean in ``per_topic``. An empty kernel scores 0.
    """
    sizes, _, posteriors = _lexical_kernels(topics, threshold, shares)
    return Score.mean_of("kernel contrast", posteriors / np.maximum(sizes, 1), threshold=threshold)


def _lexical_kernels(source: Any, threshold: float, shares: Any) -> tuple[Floats, Floats, Floats]:
    """Return each kernel's size, its sum of p(w|t), and its sum of p(t|w)."""
    if not 0 < threshold <= 1:
        raise InputError(f"threshold is a probability above 0 and up to 1, not {threshold!r}.")
    topics = as_topics(source)
    shares = topics.shares if shares is None else np.asarray(shares, dtype=float)
    if shares.shape != (len(topics.weights),) or not (shares >= 0).all():
        raise InputError(
            f"shares must hold {len(topics.weights)} numbers of at least 0, one for each topic."
        )
    totals = topics.totals()
    joint = topics.weights * (shares / totals)[:, None]
    marginal = joint.sum(axis=0)
    rows, words = np.nonzero(joint >= np.where(marginal > 0, threshold * marginal, np.inf))
    sizes = np.bincount(rows, minlength=len(totals)).astype(float)
    masses = np.bincount(rows, topics.weights[rows, words], len(totals)) / totals
    posteriors = np.bincount(rows, joint[rows, words] / marginal[words], len(totals))
    return sizes, masses, posteriors.astype(float)
