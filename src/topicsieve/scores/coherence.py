"""Coherence: whether a topic's top words occur together in a reference collection.

Each measure is a function of one table for each topic: P(i, j), the share of contexts that hold
both of two top words, with P(i) on its diagonal. Logarithms are natural.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError, warn
from topicsieve.scores.reference import joint_shares
from topicsieve.scores.score import Score

# What Röder, Both and Hinneburg (2015) add to P(i, j), so that its logarithm is finite.
EPSILON = 1e-12
# Below this share of top words found, the reference was probably tokenised in another way.
_LOW_COVERAGE = 0.5


def npmi(
    topics: Any,
    reference: Any = None,
    *,
    top_n: int = 10,
    window: int | None = None,
    epsilon: float = 0.0,
    vocabulary: Iterable[str] | None = None,
    n_jobs: int | None = None,
) -> Score:
    """Mean over pairs of ``ln[P(i, j) / (P(i) P(j))] / -ln P(i, j)``, from -1 to 1.

    A pair that never occurs together scores -1, as does a pair with a word that the reference
    lacks. ``details["coverage"]`` is the share of top words that it has.

    Parameters
    ----------
    topics : fitted model, topics x words matrix, lists of words, or the state of a fit
    reference : texts, token lists, Corpus or documents x words counts
        Where pairs are counted. For the state of a fit, the default is its own counts.
    top_n : int, default 10
        How many of each topic's most probable words are scored.
    window : int or None, default None
        A context is a sliding window of this many words, or with None a whole document.
    epsilon : float, default 0
        Added to P(i, j). With 1e-12, as in gensim, a pair that never occurs together scores
        about -0.5, and the rarer its words the better.
    vocabulary : sequence of str, optional
        The word in each column, where the topics or the counts are a bare matrix.
    n_jobs : int or None, default None
        Threads; None means every core.

    Examples
    --------
    >>> texts = [["sun", "moon"], ["sun", "moon", "tax"], ["tax", "law"], ["law"]]
    >>> npmi([["sun", "moon"], ["tax", "law"], ["sun", "law"]], texts).per_topic
    array([ 1.,  0., -1.])
    """
    if not 0 <= epsilon < 1:
        raise InputError(f"epsilon must be at least 0 and below 1, not {epsilon!r}.")
    measure = partial(_mean_npmi, epsilon=epsilon)
    score = _coherence("NPMI", measure, topics, reference, top_n, window, vocabulary, n_jobs)
    if epsilon:
        score.details["epsilon"] = epsilon
    return score


def umass(
    topics: Any,
    reference: Any = None,
    *,
    top_n: int = 10,
    window: int | None = None,
    vocabulary: Iterable[str] | None = None,
    n_jobs: int | None = None,
) -> Score:
    """Mean of ``ln[(P(i, j) + 1e-12) / P(j)]``, with j the more probable word; at best 0.

    A pair with a word that the reference lacks scores the lowest possible value, ln 1e-12.
    The parameters are those of `npmi`.
    """
    return _coherence("UMass", _mean_umass, topics, reference, top_n, window, vocabulary, n_jobs)


def c_v(
    topics: Any,
    reference: Any = None,
    *,
    top_n: int = 10,
    window: int | None = 110,
    vocabulary: Iterable[str] | None = None,
    n_jobs: int | None = None,
) -> Score:
    """Mean cosine between each word's NPMIs with the top words and the sum of those vectors.

    The exponent is 1, and a word's NPMI with itself is included. A word that the reference lacks
    scores 0 and is left out of the other words' vectors. The parameters are those of `npmi`,
    except that the default window is 110 words.
    """
    return _coherence("C_v", _mean_cosine, topics, reference, top_n, window, vocabulary, n_jobs)


def _coherence(
    name: str,
    measure: Callable[[Floats], Floats],
    topics: Any,
    reference: Any,
    top_n: int,
    window: int | None,
    vocabulary: Iterable[str] | None,
    n_jobs: int | None,
) -> Score:
    if reference is None and isinstance(topics, State):
        reference = topics.documents.counts
    if reference is None:
        raise InputError(f"{name} needs a reference: pass the texts or counts to look in.")
    tables, n_documents = joint_shares(
        topics, reference, top_n=top_n, window=window, vocabulary=vocabulary, n_jobs=n_jobs
    )
    found = np.concatenate([table.diagonal() > 0 for table in tables])
    coverage = float(found.mean()) if len(found) else 0.0
    if len(found) and coverage < _LOW_COVERAGE:
        warn(
            f"The reference holds only {coverage:.0%} of the top words, so {name} says little. "
            "Check that it is tokenised as the topics' words are."
        )
    sizes, per_topic = np.array([len(table) for table in tables]), np.full(len(tables), np.nan)
    for size in np.unique(sizes[sizes > 1]):
        alike = np.flatnonzero(sizes == size)
        per_topic[alike] = measure(np.stack([tables[topic] for topic in alike]))
    return Score.mean_of(
        name,
        per_topic,
        top_n=top_n,
        window=window or "document",
        reference_documents=n_documents,
        coverage=coverage,
    )


def _npmi_tables(joint: Floats, epsilon: float) -> Floats:
    """Here and below, ``joint`` is topics x words x words."""
    alone = joint.diagonal(axis1=1, axis2=2)
    chance = alone[:, :, None] * alone[:, None, :]
    with np.errstate(divide="ignore", invalid="ignore"):
        tables = np.log((joint + epsilon) / chance) / -np.log(joint + epsilon)
    tables[(chance == 0) | (joint + epsilon == 0)] = -1
    tables[joint == 1] = 1  # The limit for two words that never part.
    return tables


def _mean_npmi(joint: Floats, epsilon: float) -> Floats:
    earlier, later = np.triu_indices(joint.shape[1], 1)
    return _npmi_tables(joint, epsilon)[:, earlier, later].mean(axis=1)


def _mean_umass(joint: Floats) -> Floats:
    earlier, later = np.triu_indices(joint.shape[1], 1)
    first, second = joint[:, earlier, earlier], joint[:, later, later]
    given = np.where((first > 0) & (second > 0), first, 1)
    return np.log((joint[:, earlier, later] + EPSILON) / given).mean(axis=1)


def _mean_cosine(joint: Floats) -> Floats:
    found = joint.diagonal(axis1=1, axis2=2) > 0
    vectors = _npmi_tables(joint, EPSILON) * (found[:, :, None] & found[:, None, :])
    totals = vectors.sum(axis=1, keepdims=True)
    lengths = np.linalg.norm(vectors, axis=2) * np.linalg.norm(totals, axis=2)
    return ((vectors * totals).sum(axis=2) / np.maximum(lengths, EPSILON)).mean(axis=1)
