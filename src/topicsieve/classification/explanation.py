"""Why a document got its label."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Floats
from topicsieve.corpus import TokenStream

# The most tokens in all the copies of a document together. Beyond it only its most frequent
# words are tried.
_MAX_TOKENS = 5_000_000


@dataclass(frozen=True, repr=False)
class Explanation:
    """The label of one document, and the words and topics behind it.

    Attributes
    ----------
    label : str, int or None
        The label that is explained, by default the most probable, or None if the document has
        no known word.
    probability : float
        The probability of that label.
    runner_up : str, int or None
        The most probable other label. It is None for a model of several labels a document.
    words : polars.DataFrame
        ``word`` and ``effect``, the largest in size first. The effect is how far the log odds of
        the label fall when that word is deleted: against the runner-up, if there is one.
    topics : polars.DataFrame
        ``topic``, ``name``, ``label`` (null for a shared topic) and ``share``.
    labels : list
        All the labels that the document gets.
    """

    label: Any
    probability: float
    runner_up: Any
    words: pl.DataFrame
    topics: pl.DataFrame
    labels: list[Any] = field(default_factory=list)

    def __repr__(self) -> str:
        if self.label is None:
            return "No label: the document has no known word."
        beside = f"ahead of {self.runner_up}"
        if self.runner_up is None:
            beside = f"predicted: {', '.join(map(str, self.labels)) or 'no label'}"
        lines = [f"{self.label} ({self.probability:.0%}), {beside}"]
        for title, sign in (("for", 1), ("against", -1)):
            words = [f"{word} {size:+.2f}" for word, size in self.words.rows() if sign * size > 0]
            if words:
                lines.append(f"  {title}: {', '.join(words)}")
        lines += [f"  topic {t} ({share:.0%}): {name}" for t, name, _, share in self.topics.rows()]
        return "\n".join(lines)


def word_effects(stream: TokenStream, margins: Callable[[TokenStream], Floats]) -> pl.DataFrame:
    """Delete each word of one document in turn, and return by how much its margin falls."""
    tokens = stream.tokens
    words, repeats = np.unique(tokens, return_counts=True)
    words = words[np.argsort(-repeats, stable=True)[: 1 + _MAX_TOKENS // max(len(tokens), 1)]]
    kept = tokens != np.append(-1, words)[:, None]
    before = np.append(0, kept.cumsum())
    starts = np.arange(len(kept) + 1) * len(tokens)
    sentences = (starts[:-1, None] + stream.sentence_offsets[:-1]).ravel()
    copies = TokenStream(
        np.broadcast_to(tokens, kept.shape)[kept],
        before[starts],
        np.unique(before[np.append(sentences, kept.size)]),
        stream.vocabulary,
        stream.unknown,
    )
    found = margins(copies)
    names = pl.Series([stream.words[word] for word in words], dtype=pl.String)
    table = pl.DataFrame({"word": names, "effect": found[0] - found[1:]})
    telling = table.filter(pl.col("effect") != 0)
    return telling.sort(pl.col("effect").abs(), descending=True, maintain_order=True)
