"""Inner topics: the rows that inference uses, and how they add up to topics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, membership, with_values
from topicsieve.engine.inference import Inference
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes.repeats import Passages

# What is left of a repeated passage, so that a text with nothing else still gets a topic.
PASSAGE_TRACE = 1e-3
# Documents inferred at once. It bounds the memory for their shares of the inner topics.
CHUNK = 50_000
# Damping makes a topic's first words its own, and costs it some fit to text. It fades out around
# this rank, since rarer words crowd nothing out.
DAMPING = 2.0
FREQUENT_RANK = 100


@dataclass(frozen=True, eq=False)
class InnerTopics(Storable):
    """The parts of a `TopicModel`'s topics. A large theme has many, and a small one has one.

    Attributes
    ----------
    components : inner topics x words. Each row sums to 1.
    tokens : the training tokens of each inner topic, which are its weight within its topic.
    topic : the topic that each one belongs to.
    word_weights : how much each word counts when a document's topics are inferred.
    passages : the repeated passages that are first taken out of it.
    """

    components: Floats
    tokens: Floats
    topic: Ints
    word_weights: Floats
    passages: Passages

    _schema = Schema(
        "subtopics",
        arguments=("components", "tokens", "topic", "word_weights", "passages"),
    )

    def topic_counts(self) -> Floats:
        """Return topics x words: the training tokens of each topic's inner topics together."""
        return with_values(self._members, self.tokens[self._members.indices]) @ self.components

    def topic_components(self) -> Floats:
        """Return topics x words as distributions, with frequent words that say little damped."""
        return telling(self.topic_counts(), self.word_weights)

    def inner_shares(self, counts: Counts, n_jobs: int | None = None) -> Floats:
        """Return documents x inner topics, with zeros for a document without a known word."""
        counts = self.passages.removed_from(counts, trace=PASSAGE_TRACE)
        weighted = with_values(counts, counts.data * self.word_weights[counts.indices])
        return self._inference(weighted, n_jobs=n_jobs)

    def shares(self, counts: Counts, n_jobs: int | None = None) -> Floats:
        """Return documents x topics, likewise."""
        parts = [self._members @ self.inner_shares(part, n_jobs).T for part in _chunks(counts)]
        return np.hstack(parts).T

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.components)

    @cached_property
    def _members(self) -> Counts:
        return membership(self.topic)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _check_stored(self) -> None:
        n_inner, n_words = self.components.shape
        require_array(self.topic, "inner topics", np.signedinteger, (n_inner,), 0, n_inner - 1)
        require(np.bincount(self.topic).all(), "a topic has no inner topic")
        require_array(self.tokens, "inner sizes", np.float32, (n_inner,), 1e-30, 3e38)
        require_array(self.word_weights, "word weights", np.float32, (n_words,), 1e-6, 1e3)
        require_array(self.passages.words.data, "passages", np.float32, (None,), least=0)
        require(self.passages.words.shape[1] == n_words, "its passages do not fit its words")


def telling(topic_word: Floats, word_weights: Floats) -> Floats:
    """Normalise the rows, after damping the frequent words that weigh less than a row's own do.

    All documents of a theme together use "said" and "new" more than any word of the theme.
    """
    shares = topic_word / topic_word.sum(axis=1, keepdims=True)
    rank = min(FREQUENT_RANK, shares.shape[1] // 10)
    for row in shares:
        weighted = row * word_weights
        usual = (weighted * word_weights).sum() / weighted.sum()
        frequent = row / (row + 2 * np.partition(row, -rank - 1)[-rank - 1] + 1e-30)
        row *= np.minimum(word_weights / usual, 1) ** (DAMPING * frequent)
        row /= row.sum()
    return shares.astype(np.float32, copy=False)


def _chunks(counts: Counts) -> Iterator[Counts]:
    if counts.shape[0] <= CHUNK:
        yield counts
    else:
        yield from (counts[start : start + CHUNK] for start in range(0, counts.shape[0], CHUNK))
