"""Each topic's top words by relevance, and the table that lists them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from topicsieve.arrays import Counts, Floats, Ints, largest
from topicsieve.errors import silenced
from topicsieve.scores.coherence import npmi
from topicsieve.text.hashing import are_rare

# Relevance (Sievert and Shirley, 2014) is log p(w|t) - LIFT_WEIGHT log p(w). At 0 the words that
# are frequent everywhere lead each topic; at 1 the words of a single document do.
LIFT_WEIGHT = 0.4
# A word is left out if a listed phrase accounts for this share of its occurrences in the topic.
_PHRASE_SHARE = 0.7
# In a smoothed topic, a word needs this many times the least probability to be listed. Higher
# values also hide words of which the topic has a small part of one token.
_SMOOTHED = 1.5
# Nor is a word listed with less than this share of the top word's probability. A topic of one
# repeated answer has only traces of other words.
_TRACE = 1e-3
N_WORDS = 10  # The top words that are shown and scored.
NAME_WORDS = 3  # The leading words, which name a topic that has no phrase.


def top_word_indices(
    topic_word: Floats,
    vocabulary: Sequence[str],
    shares: Floats,
    n_words: int,
    lift: float = LIFT_WEIGHT,
) -> list[list[int]]:
    """Return each topic's most relevant columns, best first.

    Words that it never uses are left out, and so are those that it uses mainly within a phrase, and
    those that only one document had.

    Parameters
    ----------
    topic_word : array of shape (n_topics, n_words)
    vocabulary : sequence of str
    shares : array of shape (n_topics,)
        The topics' shares of the collection, from which p(w) is computed.
    n_words : int
        The most columns to return for a topic.
    lift : float, default=0.4
        The weight of lift against probability.

    Returns
    -------
    list of list of int
    """
    # The floor keeps p(w) above zero for the words of a topic that has no documents.
    weights = np.maximum(shares, 1e-9).astype(topic_word.dtype)
    discount = np.maximum(np.einsum("t,tw->w", weights, topic_word), 1e-30) ** -lift
    discount[are_rare(vocabulary)] = 0
    ranked = []
    for row in topic_word:
        columns = largest(_without_smoothing(row) * discount, 3 * n_words + 10).tolist()
        in_phrase: dict[str, float] = {}
        for column in columns:
            for word in vocabulary[column].split(" ") if " " in vocabulary[column] else ():
                in_phrase[word] = max(in_phrase.get(word, 0), row[column])
        free = [c for c in columns if in_phrase.get(vocabulary[c], 0) < _PHRASE_SHARE * row[c]]
        ranked.append(free[:n_words])
    return ranked


def top_words(
    topic_word: Floats, vocabulary: Sequence[str], shares: Floats, n_words: int = 10
) -> list[list[str]]:
    """Return each topic's most relevant words, best first."""
    ranked = top_word_indices(topic_word, vocabulary, shares, n_words)
    return [[vocabulary[column] for column in columns] for columns in ranked]


def top_word_coherence(
    topic_word: Floats, vocabulary: Sequence[str], shares: Floats, counts: Counts
) -> pl.Series:
    """Return the NPMI of each topic's top words, counted by document, or null."""
    lists = top_word_indices(topic_word, vocabulary, shares, N_WORDS)
    used = sorted({column for columns in lists for column in columns})
    words = [[vocabulary[column] for column in columns] for columns in (used, *lists)]
    with silenced():  # Words may be absent from a few documents without fault.
        score = npmi(words[1:], counts[:, used], top_n=N_WORDS, vocabulary=words[0])
    return pl.Series("coherence", score.per_topic, nan_to_null=True)


def topic_table(
    topic_word: Floats,
    vocabulary: Sequence[str],
    *,
    shares: Floats,
    documents: Ints,
    names: Sequence[str],
    n_words: int = 10,
) -> pl.DataFrame:
    """Return a row for each topic, in the order of their numbers.

    ``words`` are ranked by relevance and ``frequent_words`` by probability alone. Both are joined
    by commas, so that the table can be written as CSV; `top_words` gives lists.
    """
    listed = ~are_rare(vocabulary)
    frequent = [
        [vocabulary[column] for column in largest(_without_smoothing(row) * listed, n_words)]
        for row in topic_word
    ]
    return pl.DataFrame(
        {
            "topic": np.arange(len(topic_word), dtype=np.int64),
            "name": list(names),
            "share": np.asarray(shares, dtype=np.float64),
            "documents": np.asarray(documents, dtype=np.int64),
            "words": [", ".join(row) for row in top_words(topic_word, vocabulary, shares, n_words)],
            "frequent_words": [", ".join(row) for row in frequent],
        }
    )


def _without_smoothing(row: Floats) -> Floats:
    """Return a topic's probabilities, with zeros for the words that only smoothing gives it."""
    least, most = row.min(), row.max()
    floor = _TRACE * most
    if least and np.count_nonzero(row <= 1.01 * least) > len(row) / 2:
        # An idle topic is all but even.
        floor = max(floor, min(_SMOOTHED * least, (least + most) / 2))
    return row * (row > floor) if most > floor else row
