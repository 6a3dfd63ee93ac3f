"""Scores that need the topics alone: diversity, sparsity, and each topic's kernel of words."""

from typing import Any

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Bools, Floats
from topicsieve.errors import InputError
from topicsieve.scores.score import Score
from topicsieve.scores.topics import as_topics, as_word_lists


def diversity(topics: Any, *, top_n: int = 25) -> Score:
    """Share of distinct words among all the topics' top words: 1 if no two topics share one.

    ``per_topic`` counts a word that k topics share as 1/k, so topics with twins stand out.

    Examples
    --------
    >>> diversity([["sun", "moon"], ["sun", "tax"]])
    diversity 0.75 (top_n=25)
    """
    whole_number("top_n", top_n, least=2)
    lists = as_word_lists(topics)
    tops = as_topics(topics).top_columns(top_n) if lists is None else [r[:top_n] for r in lists]
    owners = np.repeat(np.arange(len(tops)), [len(top) for top in tops])
    words = [word for top in tops for word in top]
    _, numbers, uses = np.unique(words, return_inverse=True, return_counts=True)
    with np.errstate(invalid="ignore"):
        own = np.bincount(owners, 1 / uses[numbers], len(tops))
        per_topic = own / np.bincount(owners, minlength=len(tops))
    return Score(len(uses) / max(len(words), 1), "diversity", per_topic, {"top_n": top_n})


def sparsity(topics: Any, *, threshold: float = 0.0) -> Score:
    """Share of the probabilities that are no more than ``threshold``.

    For the sparsity of documents' topics, pass the result of ``transform``.
    """
    probabilities = as_topics(topics).probabilities()
    return Score.mean_of("sparsity", (probabilities <= threshold).mean(axis=1), threshold=threshold)


def kernel_size(topics: Any, *, threshold: float = 0.25, shares: Any = None) -> Score:
    """Mean number of words in a topic's kernel: the words with p(t|w) of ``threshold`` or more.

    Parameters
    ----------
    topics : fitted model, topics x words matrix, or the state of a fit
    threshold : float, default 0.25
        BigARTM's default is 0.1.
    shares : array of shape (n_topics,), optional
        p(t), for Bayes' rule. The default is the model's own, and for a matrix its row sums:
        right for counts, and equal shares for probabilities.
    """
    _, _, inside = _kernels(topics, threshold, shares)
    return Score.mean_of("kernel size", inside.sum(axis=1, dtype=float), threshold=threshold)


def kernel_purity(topics: Any, *, threshold: float = 0.25, shares: Any = None) -> Score:
    """Mean probability that a topic gives to its kernel. See `kernel_size` for the parameters."""
    probabilities, _, inside = _kernels(topics, threshold, shares)
    return Score.mean_of("kernel purity", (probabilities * inside).sum(axis=1), threshold=threshold)


def kernel_contrast(topics: Any, *, threshold: float = 0.25, shares: Any = None) -> Score:
    """Mean p(t|w) over a topic's kernel, or 0 for an empty one. See `kernel_size`."""
    _, posterior, inside = _kernels(topics, threshold, shares)
    per_topic = (posterior * inside).sum(axis=1) / np.maximum(inside.sum(axis=1), 1)
    return Score.mean_of("kernel contrast", per_topic, threshold=threshold)


def _kernels(source: Any, threshold: float, shares: Any) -> tuple[Floats, Floats, Bools]:
    """Return p(w|t), p(t|w), and which words are in which kernel."""
    if not 0 < threshold <= 1:
        raise InputError(f"threshold is a probability above 0 and up to 1, not {threshold!r}.")
    topics = as_topics(source)
    shares = topics.shares if shares is None else np.asarray(shares, dtype=float)
    if shares.shape != (len(topics.weights),) or not (shares >= 0).all():
        raise InputError(
            f"shares must hold {len(topics.weights)} numbers of at least 0, one for each topic."
        )
    probabilities = topics.probabilities()
    joint = probabilities * shares[:, None]
    totals = joint.sum(axis=0)
    posterior = joint / np.where(totals > 0, totals, 1)
    return probabilities, posterior, posterior >= threshold
