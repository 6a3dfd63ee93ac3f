"""Each topic's telling words, its default name, and the table that lists them."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints

# Relevance (Sievert and Shirley, 2014) is log p(w|t) - LIFT_WEIGHT log p(w). At 0 the words that
# are frequent everywhere lead each topic; at 1 the words of a single document do.
LIFT_WEIGHT = 0.4
NAME_WORDS = 3
_NAME_CANDIDATES = 15


def relevant_words(topic_word: Floats, shares: Floats, n_words: int) -> list[Ints]:
    """Return each topic's most relevant columns, best first. Words it never uses are left out."""
    # The floor keeps p(w) above zero for the words of a topic that has no documents.
    weights = np.maximum(shares, 1e-9).astype(topic_word.dtype)
    discount = np.maximum(np.einsum("t,tw->w", weights, topic_word), 1e-30) ** -LIFT_WEIGHT
    return [largest(row * discount, n_words) for row in topic_word]


def largest(scores: Floats, n: int) -> Ints:
    """Return the positions of the ``n`` largest positive scores. Ties go to the earlier one."""
    floor = np.partition(scores, -n)[-n] if 0 < n < len(scores) else 0
    positions = np.flatnonzero((scores >= floor) & (scores > 0))
    return positions[np.argsort(-scores[positions], kind="stable")[:n]]


def top_words(
    topic_word: Floats, vocabulary: Sequence[str], shares: Floats, n_words: int = 10
) -> list[list[str]]:
    """Return each topic's most relevant words, best first."""
    ranked = relevant_words(topic_word, shares, n_words)
    return [[vocabulary[column] for column in columns] for columns in ranked]


def default_names(topic_word: Floats, vocabulary: Sequence[str], shares: Floats) -> list[str]:
    """Name each topic by a few telling words that do not repeat each other. No two are alike."""
    names: list[str] = []
    for words in top_words(topic_word, vocabulary, shares, _NAME_CANDIDATES):
        names.append(distinct_name(words, taken=names))
    return names


def distinct_name(words: Sequence[str], *, taken: Sequence[str]) -> str:
    """Make a name of the first few words, with as many more as set it apart from ``taken``."""
    words = _without_repeats([word for word in words if not word.isdigit()] or words)
    used = {frozenset(name.split(", ")) for name in taken}
    for length in range(min(NAME_WORDS, len(words)), len(words) + 1):
        if length and frozenset(words[:length]) not in used:
            return ", ".join(words[:length])
    stem = ", ".join(words[:NAME_WORDS]) or "empty"
    numbered = [stem, *(f"{stem} ({number})" for number in range(2, len(taken) + 3))]
    return next(name for name in numbered if frozenset(name.split(", ")) not in used)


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
    frequent = [[vocabulary[column] for column in largest(row, n_words)] for row in topic_word]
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


def _without_repeats(words: Sequence[str]) -> list[str]:
    """Drop words that an earlier one already says; a phrase takes the place of its own parts."""
    kept: list[str] = []
    for word in words:
        if any(_says(earlier, word) for earlier in kept):
            continue
        covered = [earlier for earlier in kept if _says(word, earlier)]
        place = kept.index(covered[0]) if covered else len(kept)
        kept = [earlier for earlier in kept if earlier not in covered]
        kept.insert(place, word)
    return kept


def _says(phrase: str, other: str) -> bool:
    """Tell whether every word of ``other`` is in ``phrase``, in one form or another."""
    parts = re.split("[ _]", phrase)
    return all(any(_same_stem(word, part) for part in parts) for word in re.split("[ _]", other))


def _same_stem(first: str, second: str) -> bool:
    """Match "card" with "cards" and "charged" with "charges", but not "car" with "card"."""
    shared = sum(first[: end + 1] == second[: end + 1] for end in range(len(first)))
    shorter, longer = sorted([first, second], key=len)
    plural = shared >= 3 and longer == shorter + "s"
    return first == second or plural or shared >= max(4, len(longer) - 3, len(shorter) - 2)
