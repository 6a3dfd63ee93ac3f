"""Scores that need the topics alone: diversity, sparsity, and each topic's kernel of words."""

from typing import Any

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Floats
from topicsieve.errors import InputError
from topicsieve.kernels.shapes import add_kernels, count_at_most
from topicsieve.kernels.threads import thread_map
from topicsieve.scores.score import Score
from topicsieve.scores.topics import as_topics, as_word_lists

# Words whose columns one task reads twice running. More would leave the cache in between.
_TASK_WORDS = 1024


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
    words = np.concatenate(tops)
    _, numbers, uses = np.unique(words, return_inverse=True, return_counts=True)
    with np.errstate(invalid="ignore"):
        own = np.bincount(owners, 1 / uses[numbers], len(tops))
        per_topic = own / np.bincount(owners, minlength=len(tops))
    return Score(len(uses) / max(len(words), 1), "diversity", per_topic, {"top_n": top_n})


def sparsity(topics: Any, *, threshold: float = 0.0) -> Score:
    """Share of the probabilities that are no more than ``threshold``.

    For the sparsity of documents' topics, pass the result of ``transform``.
    """
    read = as_topics(topics)
    n_topics, n_words = read.weights.shape
    limits = threshold * read.totals() if threshold else np.zeros(n_topics, read.weights.dtype)
    small = np.empty(n_topics, np.int64)
    read.by_rows(lambda rows: count_at_most(read.weights[rows], limits[rows], small[rows]))
    return Score.mean_of("sparsity", small / n_words, threshold=threshold)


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
    sizes, _, _ = _kernels(topics, threshold, shares)
    return Score.mean_of("kernel size", sizes, threshold=threshold)


def kernel_purity(topics: Any, *, threshold: float = 0.25, shares: Any = None) -> Score:
    """Mean probability that a topic gives to its kernel. See `kernel_size` for the parameters."""
    _, masses, _ = _kernels(topics, threshold, shares)
    return Score.mean_of("kernel purity", masses, threshold=threshold)


def kernel_contrast(topics: Any, *, threshold: float = 0.25, shares: Any = None) -> Score:
    """Mean p(t|w) over a topic's kernel, or 0 for an empty one. See `kernel_size`."""
    sizes, _, posteriors = _kernels(topics, threshold, shares)
    return Score.mean_of("kernel contrast", posteriors / np.maximum(sizes, 1), threshold=threshold)


def _kernels(source: Any, threshold: float, shares: Any) -> tuple[Floats, Floats, Floats]:
    """Return each kernel's size, its sum of p(w|t), and its sum of p(t|w)."""
    if not 0 < threshold <= 1:
        raise InputError(f"threshold is a probability above 0 and up to 1, not {threshold!r}.")
    topics = as_topics(source)
    shares = topics.shares if shares is None else np.asarray(shares, dtype=float)
    if shares.shape != (len(topics.weights),) or not (shares >= 0).all():
        raise InputError(
            f"shares must hold {len(topics.weights)} numbers of at least 0, one for each topic."
        )
    totals, n_words = topics.totals(), topics.weights.shape[1]

    def work(first: int) -> Floats:
        sums, size = np.zeros((3, len(totals))), min(_TASK_WORDS, n_words - first)
        add_kernels(topics.weights, first, size, shares / totals, float(threshold), sums)
        return sums

    parts = thread_map(work, range(0, n_words, _TASK_WORDS), topics.n_jobs)
    sizes, weights, posteriors = np.sum(parts, axis=0)
    return sizes, weights / totals, posteriors
