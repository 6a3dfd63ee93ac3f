"""Names that list a few top words, for topics that have no phrases to be named by."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.tables.topics import NAME_WORDS, top_word_indices
from topicsieve.text.stemming import same_stem

_NAME_CANDIDATES = 15  # The top words from which a name is made.
_NAME_LIFT = 0.5  # LIFT_WEIGHT for names, which should set topics apart more than lists do.
# A word that a topic uses under this many times as much as the others do, such as "said", comes
# last for a name. Higher values would also cost neighbouring topics the subject that they share.
_NAME_CONTRAST = 3.5


def default_names(
    topic_word: Floats,
    vocabulary: Sequence[str],
    shares: Floats,
    *,
    taken: Sequence[str] = (),
    undamped: Floats | None = None,
) -> list[str]:
    """Name each topic by a few top words that do not repeat each other. No two names are alike.

    Parameters
    ----------
    topic_word, vocabulary, shares
        As in `top_word_indices`.
    taken : sequence of str, default=()
        Names that other topics have.
    undamped : array of shape (n_topics, n_words), optional
        The plain word frequencies, if ``topic_word`` is reweighted. They show which words all
        topics use, such as "said".

    Returns
    -------
    list of str
    """
    use = topic_word if undamped is None else undamped
    weights = np.asarray(shares, np.float64)
    overall, rest = np.einsum("t,tw->w", weights, use), np.maximum(weights.sum() - weights, 1e-30)
    names, used = [], set(map(_words_of, taken))
    candidates = top_word_indices(topic_word, vocabulary, shares, _NAME_CANDIDATES, _NAME_LIFT)
    for topic, columns in enumerate(candidates):
        elsewhere = (overall[columns] - weights[topic] * use[topic, columns]) / rest[topic]
        is_filler = use[topic, columns] < _NAME_CONTRAST * elsewhere
        words = [vocabulary[columns[place]] for place in np.argsort(is_filler, stable=True)]
        names.append(_unused_name(words, used))
        used.add(_words_of(names[-1]))
    return names


def names_against(
    topic_word: Floats, against: Floats, vocabulary: Sequence[str], taken: Sequence[str]
) -> list[str]:
    """Return `default_names` by the words that set each topic apart from one distribution."""
    rows = np.vstack([topic_word, against])
    return default_names(rows, vocabulary, np.eye(len(rows))[-1], taken=taken)[:-1]


def distinct_name(words: Sequence[str], *, taken: Sequence[str]) -> str:
    """Make a name of the first few words, with as many more as set it apart from ``taken``."""
    return _unused_name(words, set(map(_words_of, taken)))


def _unused_name(words: Sequence[str], used: set[frozenset[str]]) -> str:
    words = [word for word in words if any(map(str.isalpha, word))] or words
    for length in range(NAME_WORDS, max(len(words), NAME_WORDS) + 1):
        name = ", ".join(_without_repeats(words, length)) or "empty"
        if _words_of(name) not in used:
            return name
    stem = ", ".join(_without_repeats(words, NAME_WORDS)) or "empty"
    numbered = (f"{stem} ({number})" for number in range(2, len(used) + 3))
    return next(name for name in numbered if _words_of(name) not in used)


@lru_cache(maxsize=4096)
def _words_of(name: str) -> frozenset[str]:
    return frozenset(name.split(", "))


def _without_repeats(words: Sequence[str], length: int) -> list[str]:
    """Return the first words that no earlier one contains. A phrase replaces its parts."""
    kept: list[str] = []
    for word in words:
        if len(kept) == length:
            break
        if any(_contains(earlier, word) for earlier in kept):
            continue
        covered = [earlier for earlier in kept if _contains(word, earlier)]
        place = kept.index(covered[0]) if covered else len(kept)
        kept = [earlier for earlier in kept if earlier not in covered]
        kept.insert(place, word)
    return kept


def _contains(phrase: str, other: str) -> bool:
    """Tell whether every word of ``other`` is in ``phrase``, in one form or another."""
    if other[:3] not in phrase:
        return False
    parts = phrase.split(" ")
    return all(any(same_stem(word, part) for part in parts) for word in other.split(" "))
