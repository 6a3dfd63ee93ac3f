"""Held-out perplexity by document completion, in one routine for any model's topics."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, with_values
from topicsieve.corpus import Corpus
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.errors import InputError
from topicsieve.kernels.threads import thread_map
from topicsieve.scores.score import Score
from topicsieve.scores.topics import Topics, as_corpus_or_counts, as_topics

# Every model gets the same allowances, so that none gains from its own way of inference.
# This share of each topic is spread evenly over the words: a zero costs much, but not infinity.
UNIFORM_SHARE = 1e-3
# Pseudo-tokens spread over a document's topics, which keep a short half from overfitting.
PRIOR_TOKENS = 5.0
UPDATES = 30

# Cells gathered by one task: few enough to stay in the CPU's cache.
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
    """Fit each document's topics on half of its tokens, and score the other half. Lower is better.

    The value is ``exp(-sum n_dw ln p(w|d) / sum n_dw)`` over the hidden halves. Compare only
    models with the same vocabulary, on documents that none of them was fitted on.

    ``details`` holds the hidden tokens, the share of them to which every topic gives probability
    zero, and the share of all tokens left out as unknown words.

    Parameters
    ----------
    topics : fitted model, topics x words matrix, or the state of a fit
    documents : texts, token lists, Corpus or documents x words counts
    hidden : like ``documents``, optional
        The second halves, if you have split the documents yourself.
    vocabulary : sequence of str, optional
        The word in each column, where the topics are a bare matrix and the documents are not.
    random_state : int, default 0
        Decides which tokens are hidden.
    n_jobs : int or None, default None
        Threads; None means every core.

    Examples
    --------
    >>> round(perplexity(np.ones((1, 4)), np.full((3, 4), 5)), 3)
    4.0
    """
    model = as_topics(topics, vocabulary)
    if hasattr(topics, "_undamped_components"):  # A TopicModel damps them, for reading.
        model = replace(model, weights=topics._undamped_components()[:, : model.weights.shape[1]])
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
    """Deal each token to one of two halves by the toss of a coin; a fraction counts as one."""
    rng = np.random.default_rng(random_state)
    fractions, whole = np.modf(counts.data.astype(np.float32))
    first = rng.binomial(whole.astype(np.int64), 0.5).astype(np.float32)
    first_fractions = fractions * rng.integers(0, 2, len(fractions), np.int8)

    def half(values: Floats) -> Counts:
        part = with_values(counts, values).copy()
        part.eliminate_zeros()
        return part

    return half(first + first_fractions), half(whole - first + (fractions - first_fractions))


def _known_counts(topics: Topics, source: Any) -> tuple[Counts, float]:
    """Return the counts of the topics' words, and the number of tokens of other words."""
    documents = as_corpus_or_counts(source)
    if not isinstance(documents, Corpus):
        return topics.main_columns(documents), 0.0
    pipeline, columns = topics.reader(documents)
    if topics.pipeline is not None:
        counts, stream = pipeline.transform_and_stream(documents)
        return topics.main_columns(counts), float((stream.tokens >= counts.shape[1]).sum())
    counts = pipeline.transform(documents)
    ours = np.flatnonzero(columns >= 0)
    moves = sparse.csr_matrix(
        (np.ones(len(ours), np.float32), (columns[ours], ours)), (counts.shape[1], len(columns))
    )
    known = counts @ moves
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
