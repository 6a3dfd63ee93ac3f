"""Held-out perplexity by document completion, computed in the same way for any model's topics."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from topicsieve.arrays import Counts, Floats, membership, without_zeros
from topicsieve.corpus import Corpus
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.errors import InputError
from topicsieve.kernels.threads import thread_map
from topicsieve.scores.base import Score, ScoredTopics, as_corpus_or_counts, as_topics

# All models are scored with these three settings, so that none gains from its own inference.
# Weight of the uniform distribution mixed into each topic, which keeps a zero's cost finite.
UNIFORM_SHARE = 1e-3
# Sum of the Dirichlet prior on a document's topics, which keeps a short half from overfitting.
PRIOR_TOKENS = 5.0
# Updates of each document's topics.
UPDATES = 30

# Counts x topics in one thread's task: few enough to stay in the CPU's cache.
_TASK_CELLS = 100_000


def perplexity(
    topics: Any,
    documents: Any,
    hidden: Any = None,
    *,
    vocabulary: Iterable[str] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Score:
    """Return the held-out perplexity by document completion. Lower is better.

    Each document's topics are fitted on a random half of its tokens. The value is
    ``exp(-sum n_dw ln p(w|d) / sum n_dw)`` over the other, hidden halves. Compare only models
    with the same vocabulary, on documents that none of them was fitted on.

    Parameters
    ----------
    topics : fitted model, array of shape (n_topics, n_words), or State
    documents : texts, token lists, Corpus or counts of shape (n_documents, n_words)
    hidden : same type as ``documents``, optional
        The second halves, if you have split the documents yourself.
    vocabulary : sequence of str, optional
        The word in each column, if the topics are a bare matrix and the documents are not.
    random_state : int, default 0
        The seed that decides which tokens are hidden.
    n_jobs : int or None, default None
        The number of threads; None means every core.

    Returns
    -------
    Score
        Its ``details`` has the numbers of ``documents`` and ``hidden_tokens``;
        ``zero_probability``, the share of hidden tokens that every topic gives probability 0; and
        ``unknown_words``, the share of all tokens that are left out as not in the vocabulary.

    Examples
    --------
    >>> round(perplexity(np.ones((1, 4)), np.full((3, 4), 5)), 3)
    4.0
    """
    model = as_topics(topics, vocabulary)
    if hasattr(topics, "word_probabilities"):  # A TopicModel's components_ are of damped counts.
        model = replace(model, weights=topics.word_probabilities()[:, : model.weights.shape[1]])
    seen, unknown = _known_counts(model, documents)
    if hidden is None:
        seen, hidden = split_tokens(seen, random_state)
    else:
        hidden, more = _known_counts(model, hidden)
        unknown += more
    if seen.shape != hidden.shape:
        raise InputError(
            f"There are {seen.shape[0]:,} documents but {hidden.shape[0]:,} hidden halves; "
            "give one for each."
        )
    weights = hidden.data.astype(np.float64)
    if not weights.sum():
        raise InputError("No hidden token is a word of the topics. Give more or other documents.")

    n_topics, n_words = model.weights.shape
    phi = (1 - UNIFORM_SHARE) * model.probabilities(np.float32) + UNIFORM_SHARE / n_words
    infer = Inference(phi, DocumentPrior(offset=PRIOR_TOKENS / n_topics), UPDATES)
    theta = infer(seen, n_jobs=n_jobs)
    theta[~theta.any(axis=1)] = 1 / n_topics
    logs = np.log(_cell_probabilities(hidden, theta, phi, n_jobs), dtype=np.float64)
    impossible = model.weights.max(axis=0)[hidden.indices] == 0
    details = {
        "documents": seen.shape[0],
        "hidden_tokens": round(weights.sum()),
        "zero_probability": float(weights[impossible].sum() / weights.sum()),
        "unknown_words": float(unknown / (unknown + seen.sum() + weights.sum())),
    }
    return Score(np.exp(-(weights * logs).sum() / weights.sum()), "perplexity", None, details)


def split_tokens(counts: Counts, random_state: int = 0) -> tuple[Counts, Counts]:
    """Split each document at random into two halves, for `perplexity`.

    Each token goes to either half with probability 1/2. So does the fractional part of a count.

    Parameters
    ----------
    counts : CSR matrix of shape (n_documents, n_words)
    random_state : int, default 0

    Returns
    -------
    seen, hidden : CSR matrices of shape (n_documents, n_words)
        They add up to ``counts``.
    """
    rng = np.random.default_rng(random_state)
    fractions, whole = np.modf(counts.data.astype(np.float32))
    first = rng.binomial(whole.astype(np.int64), 0.5).astype(np.float32)
    first_fractions = fractions * rng.integers(0, 2, len(fractions), np.int8)
    seen, hidden = first + first_fractions, whole - first + (fractions - first_fractions)
    return without_zeros(counts, seen), without_zeros(counts, hidden)


def _known_counts(topics: ScoredTopics, source: Any) -> tuple[Counts, float]:
    """Return the counts of the topics' words, and the number of tokens of other words."""
    documents = as_corpus_or_counts(source)
    if not isinstance(documents, Corpus):
        return topics.main_columns(documents), 0.0
    pipeline, columns = topics.pipeline_for(documents)
    if topics.pipeline is not None:
        counts, stream = pipeline.transform_and_stream(documents)
        return topics.main_columns(counts), float((stream.tokens >= counts.shape[1]).sum())
    counts = pipeline.transform(documents)
    known = counts @ membership(columns, counts.shape[1])
    known.sort_indices()
    main = counts[:, : pipeline.n_main_words_]
    return known, float(main.data.sum(dtype=np.float64) - known.data.sum(dtype=np.float64))


def _cell_probabilities(counts: Counts, theta: Floats, phi: Floats, n_jobs: int | None) -> Floats:
    """Return ``(theta @ phi)[counts.nonzero()]`` without the dense product."""
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    by_word = np.ascontiguousarray(phi.T)
    step = max(1, _TASK_CELLS // len(phi))

    def work(start: int) -> Floats:
        cells = slice(start, start + step)
        return np.einsum("it,it->i", theta[rows[cells]], by_word[counts.indices[cells]])

    return np.concatenate(thread_map(work, range(0, counts.nnz, step), n_jobs))
