"""How large each topic is, and how uneven the sizes are (Veselova and Vorontsov, 2020)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError
from topicsieve.scores.base import Score, as_corpus_or_counts


@dataclass(frozen=True)
class Capacities:
    """The sizes of a model's topics, as `capacities` returns them.

    Attributes
    ----------
    tokens : array of shape (n_topics,)
        The capacity ``n_t = sum_d p(t|d) n_d``: the expected number of tokens in each topic.
    documents : array of shape (n_topics,)
        N(t), the number of documents whose main topic is t.
    """

    tokens: Floats
    documents: Ints

    @property
    def shares(self) -> Floats:
        """p(t), each topic's share of the tokens, as an array of shape (n_topics,)."""
        return self.tokens / max(self.tokens.sum(), 1e-30)

    @property
    def token_imbalance(self) -> float:
        """The largest n_t over the smallest; infinite if a topic has no token."""
        return _imbalance(self.tokens)

    @property
    def document_imbalance(self) -> float:
        """The largest N(t) over the smallest; infinite if a topic is no document's main one."""
        return _imbalance(self.documents)

    def table(self) -> pl.DataFrame:
        """Return a data frame with a row for each topic: topic, tokens, token_share, documents."""
        return pl.DataFrame(
            {
                "topic": np.arange(len(self.tokens)),
                "tokens": self.tokens,
                "token_share": self.shares,
                "documents": self.documents,
            }
        )


def capacities(model: Any, documents: Any = None) -> Capacities:
    """Measure the topics' sizes. A document without a known word counts for no topic.

    Parameters
    ----------
    model : fitted model, State, or array of shape (n_documents, n_topics)
    documents : texts, token lists, Corpus or counts of shape (n_documents, n_words), optional
        For a model, what to measure on instead of its training documents. An array of topic
        shares needs them, for the documents' lengths.

    Returns
    -------
    Capacities

    Examples
    --------
    >>> sizes = capacities([[1.0, 0.0], [0.75, 0.25], [0.0, 1.0]], np.diag([6, 4, 2]))
    >>> sizes.tokens, sizes.documents, sizes.token_imbalance
    (array([9., 3.]), array([2, 1]), 3.0)
    """
    if documents is None:
        if isinstance(model, State):
            return Capacities(model.n_t, model.topic_documents)
        if hasattr(model, "topic_tokens_"):
            return Capacities(model.topic_tokens_, model.topic_documents_)
        raise InputError(
            "Sizes need a fitted topicsieve model, or a documents x topics matrix together with "
            "the documents x words counts."
        )
    counts = as_corpus_or_counts(documents)
    theta = np.asarray(model.transform(counts) if hasattr(model, "transform") else model, float)
    if isinstance(counts, Corpus):
        pipeline = getattr(model, "pipeline_", None) or TextPipeline().fit(counts)
        counts = pipeline.transform(counts)
    if theta.ndim != 2 or len(theta) != counts.shape[0] or not (theta >= 0).all():
        raise InputError(
            f"The shares must be a matrix with a row for each of the {counts.shape[0]:,} "
            "documents, and no negative or missing value."
        )
    lengths, totals = counts @ np.ones(counts.shape[1]), theta.sum(axis=1)
    placed = (lengths > 0) & (totals > 0)
    theta = theta[placed] / totals[placed, None]
    main = np.bincount(theta.argmax(axis=1), minlength=theta.shape[1])
    return Capacities(np.einsum("d,dt->t", lengths[placed], theta), main)


def token_imbalance(model: Any, documents: Any = None) -> Score:
    """Return the largest topic's tokens over the smallest's, as a `Score` from 1 to infinity.

    The parameters are those of `capacities`.
    """
    return Score(capacities(model, documents).token_imbalance, "token imbalance")


def document_imbalance(model: Any, documents: Any = None) -> Score:
    """Return the largest topic's documents over the smallest's, as a `Score` from 1 to infinity.

    A document counts for its main topic. The parameters are those of `capacities`.
    """
    return Score(capacities(model, documents).document_imbalance, "document imbalance")


def _imbalance(sizes: Array) -> float:
    return float(sizes.max() / sizes.min()) if sizes.min() > 0 else np.inf
