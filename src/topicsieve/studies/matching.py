"""Comparing and pairing the topics of two models."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from topicsieve.arrays import Floats
from topicsieve.errors import InputError, warn
from topicsieve.scores.base import ScoredTopics, as_topics, word_columns

Vocabularies: TypeAlias = tuple[Iterable[str] | None, Iterable[str] | None]

# A comparison warns if the words that both models know hold less than this share of either.
_LOW_COVERAGE = 0.5
# Added to each word's log lift. Without it a model's only topic would not match itself.
_LOG_LIFT_OFFSET = 0.05


def topic_similarity(
    first: Any, second: Any, documents: Any = None, *, vocabularies: Vocabularies = (None, None)
) -> Floats:
    """Return how alike each topic of ``first`` is to each of ``second``, from 0 to 1.

    Without documents it is the cosine between the topics' words, each weighted by
    ``p(w|t) / sqrt(p(w))`` times the log of its lift, so that words common to all topics count for
    little. Only words that both vocabularies hold are compared. With documents it is the
    correlation between the topics' shares of them, or 0 where that is negative.

    Parameters
    ----------
    first, second : fitted model, or array of shape (n_topics, n_words)
        Arrays can be compared only without ``documents``.
    documents : anything that both models' ``transform`` takes, optional
    vocabularies : pair of list of str, default (None, None)
        The word in each column of the two arrays. Give None for a model.

    Returns
    -------
    ndarray of shape (n_first_topics, n_second_topics)
    """
    if documents is None:
        return _word_similarity(*map(as_topics, (first, second), vocabularies))
    if not (hasattr(first, "transform") and hasattr(second, "transform")):
        raise InputError("Comparing on documents needs two fitted models; leave documents out.")
    return share_correlations(first.transform(documents), second.transform(documents))


def match_topics(
    first: Any,
    second: Any,
    documents: Any = None,
    *,
    min_similarity: float = 0.3,
    vocabularies: Vocabularies = (None, None),
) -> pl.DataFrame:
    """Pair the topics of two models one to one, so that their total similarity is greatest.

    Parameters
    ----------
    first, second, documents, vocabularies
        As in `topic_similarity`.
    min_similarity : float, default 0.3
        The least similarity of a pair.

    Returns
    -------
    polars.DataFrame
        ``topic``, ``name``, ``match``, ``match_name`` and ``similarity``: a row for each topic of
        ``first``, then one for each topic of ``second`` that is left over. A topic without a
        partner has nulls.

    Examples
    --------
    >>> old, new = np.array([[9, 1, 0], [0, 1, 9]]), np.array([[8, 0], [0, 8]])
    >>> words = ["sun", "and", "tax"], ["tax", "sun"]
    >>> match_topics(old, new, vocabularies=words)["match"].to_list()
    [1, 0]
    """
    similarity = topic_similarity(first, second, documents, vocabularies=vocabularies)
    close = similarity >= min_similarity
    rows, columns = linear_sum_assignment(similarity * close, maximize=True)
    partners = {int(r): int(c) for r, c in zip(rows, columns, strict=True) if close[r, c]}
    left_over = sorted(set(range(similarity.shape[1])) - set(partners.values()))
    pairs: list[tuple[int | None, int | None]] = [
        *((topic, partners.get(topic)) for topic in range(len(similarity))),
        *((None, match) for match in left_over),
    ]
    return pl.DataFrame(
        [
            (t, _name(first, t), m, _name(second, m), None if None in (t, m) else similarity[t, m])
            for t, m in pairs
        ],
        schema={
            "topic": pl.Int64,
            "name": pl.String,
            "match": pl.Int64,
            "match_name": pl.String,
            "similarity": pl.Float64,
        },
        orient="row",
    )


def share_correlations(first: Floats, second: Floats) -> Floats:
    """Correlate the columns of two documents x topics tables. Negative values become 0."""
    first, second = np.asarray(first), np.asarray(second)  # set_output may have made them frames.
    if first.shape[1] == second.shape[1] == 1:
        return np.ones((1, 1))
    # A document with no known word has equal shares, and is left out.
    read = (np.ptp(first, axis=1) > 0) & (np.ptp(second, axis=1) > 0)
    if not read.any():
        return np.zeros((first.shape[1], second.shape[1]))
    first, second = first[read], second[read]
    return _cosines((first - first.mean(axis=0)).T, (second - second.mean(axis=0)).T)


def _word_similarity(first: ScoredTopics, second: ScoredTopics) -> Floats:
    tables = [first.probabilities(), second.probabilities()]
    if first.vocabulary is not None and second.vocabulary is not None:
        columns = word_columns(first.vocabulary, second.vocabulary)
        tables = [tables[0][:, columns >= 0], tables[1][:, columns[columns >= 0]]]
        if (coverage := min(table.sum(axis=1).mean() for table in tables)) < _LOW_COVERAGE:
            warn(
                f"The words that both models know hold only {coverage:.0%} of one model's topics. "
                "Compare them on documents instead."
            )
    elif (first.vocabulary or second.vocabulary) or tables[0].shape[1] != tables[1].shape[1]:
        raise InputError(
            "The two sets of topics may not have the same columns. Name the words of each bare "
            "matrix with vocabularies=(first_words, second_words)."
        )
    usual = np.maximum(tables[0].mean(axis=0) + tables[1].mean(axis=0), 1e-30) / 2
    lifts = [table / usual for table in tables]
    weights = (
        np.sqrt(usual) * lift * (np.log(np.maximum(lift, 1)) + _LOG_LIFT_OFFSET) for lift in lifts
    )
    return _cosines(*weights)


def _cosines(first: Floats, second: Floats) -> Floats:
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    return np.clip(first @ second.T / np.maximum(lengths, 1e-12), 0, 1)


def _name(model: Any, topic: int | None) -> str | None:
    names = getattr(model, "topic_names_", None)
    return None if names is None or topic is None else names[topic]
