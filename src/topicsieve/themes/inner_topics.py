"""Inner topics: the leaves of the tree, from which a document's topics are inferred."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from topicsieve.arrays import Counts, Floats, Ints, membership, row_sums, with_values
from topicsieve.engine.inference import TRANSFORM_ITER, Inference
from topicsieve.kernels.threads import one_blas_thread
from topicsieve.storage.checks import require, require_array, require_number
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes import tuning
from topicsieve.themes.repeats import Boilerplate
from topicsieve.themes.seeds import SeedGate

# What is left of boilerplate, so that a text with nothing else still gets a topic.
_BOILERPLATE_TRACE = 1e-3
# Documents inferred at once. It bounds the memory for their shares of the inner topics.
_CHUNK = 10_000


@dataclass(frozen=True, eq=False)
class InnerTopics(Storable):
    """The finest parts of a `TopicModel`'s topics. A large theme has many, and a small one has one.

    Attributes
    ----------
    components : ndarray of shape (n_inner, n_words)
        Each row sums to 1.
    tokens : ndarray of shape (n_inner,)
        The training tokens of each inner topic, which are its weight within its topic.
    topic : ndarray of shape (n_inner,)
        The topic that each one belongs to.
    word_weights : ndarray of shape (n_words,)
        How much each word counts when a document's topics are inferred.
    passages : Boilerplate
        The boilerplate, which is first taken out of a document.
    word_vectors, centroids : ndarrays of shape (n_words, n_dimensions), (n_inner, n_dimensions)
        The meaning of each word and of each inner topic, as a teacher taught it, or else None.
    n_iter : int
        The EM updates of a document's shares.
    gate : SeedGate or None
        If there are seeds, it keeps each one's inner topics to the documents that are about it.
    """

    components: Floats
    tokens: Floats
    topic: Ints
    word_weights: Floats
    passages: Boilerplate
    word_vectors: Floats | None = None
    centroids: Floats | None = None
    n_iter: int = TRANSFORM_ITER
    gate: SeedGate | None = None

    _schema = Schema(
        "inner_topics",
        arguments=(
            "components", "tokens", "topic", "word_weights", "boilerplate", "word_vectors",
            "centroids", "n_iter", "gate",
        ),
        names={"boilerplate": "passages"},
    )  # fmt: skip

    def topic_counts(self, groups: Ints | None = None) -> Floats:
        """Return the training tokens of each topic, of shape (n_topics, n_words).

        With ``groups``, a number for each inner topic, it adds them up by that instead.
        """
        members = self._members if groups is None else membership(groups)
        return with_values(members, self.tokens[members.indices]) @ self.components

    def topic_components(self) -> Floats:
        """Return the topics' distributions over the words, as `damp_frequent_words` leaves them."""
        return damp_frequent_words(self.topic_counts(), self.word_weights)

    def content(self, counts: Counts) -> Counts:
        """Return the counts less the boilerplate."""
        return self.passages.removed_from(counts, trace=_BOILERPLATE_TRACE)

    def inner_shares(self, counts: Counts, n_jobs: int | None = None) -> Floats:
        """Return documents x inner topics, with zeros for a document without a known word."""
        counts = self.content(counts)
        shares = self._free_shares(counts, n_jobs)
        return shares if self.gate is None else self.gate.passed(shares, counts, self.word_vectors)

    def _free_shares(self, counts: Counts, n_jobs: int | None) -> Floats:
        weighted = with_values(counts, counts.data * self.word_weights[counts.indices])
        shares = self._inference(weighted, n_jobs=n_jobs)
        if self.word_vectors is None:
            return shares
        # A document's meaning is a prior on its shares, and counts for less the more words it has.
        logs = with_values(counts, np.log1p(counts.data, dtype=np.float32))
        vectors = logs @ self.word_vectors
        norms = np.sqrt(np.einsum("dj,dj->d", vectors, vectors))
        cosines = (logs @ self._word_affinities) / np.maximum(norms, 1e-20)[:, None]
        weights = tuning.MEANING_SHARE / (1 + row_sums(counts) / tuning.MEANING_WORDS)
        weights = (weights * (norms > 0) * shares.any(axis=1)).astype(np.float32)[:, None]
        return shares + weights * (softmax(tuning.MEANING_SHARPNESS * cosines, axis=1) - shares)

    def shares(self, counts: Counts, n_jobs: int | None = None) -> Floats:
        """Return documents x topics, with zeros for a document without a known word."""
        parts = [self._members @ self.inner_shares(part, n_jobs).T for part in chunks(counts)]
        return np.hstack(parts).T

    def best(self, counts: Counts, n_jobs: int | None = None) -> Ints:
        """Return each document's best inner topic within its main topic, or -1 if it has none."""
        return np.concatenate([self._infer(part, n_jobs)[1] for part in chunks(counts)])

    def shares_and_best(self, counts: Counts, n_jobs: int | None = None) -> tuple[Floats, Ints]:
        """Return both `shares` and `best`, from one inference."""
        shares, best = zip(*(self._infer(part, n_jobs) for part in chunks(counts)), strict=True)
        return np.vstack(shares), np.concatenate(best)

    def _infer(self, counts: Counts, n_jobs: int | None) -> tuple[Floats, Ints]:
        inner = self.inner_shares(counts, n_jobs)
        shares = (self._members @ inner.T).T
        inside = np.where(self.topic == shares.argmax(axis=1)[:, None], inner, -1).argmax(axis=1)
        return shares, np.where(inner.any(axis=1), inside, -1)

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.components, n_iter=self.n_iter)

    @cached_property
    def _members(self) -> Counts:
        return membership(self.topic)

    @cached_property
    def _word_affinities(self) -> Floats:
        """Words x inner topics. A dense product for each batch would depend on the batch's size."""
        assert self.word_vectors is not None
        assert self.centroids is not None
        with one_blas_thread():
            return self.word_vectors @ self.centroids.T

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _check_stored(self) -> None:
        n_inner, n_words = self.components.shape
        require_array(self.topic, "inner topics", np.signedinteger, (n_inner,), 0, n_inner - 1)
        require(np.bincount(self.topic).all(), "a topic has no inner topic")
        require_array(self.tokens, "inner sizes", np.float32, (n_inner,), 1e-30, 3e38)
        require_array(self.word_weights, "word weights", np.float32, (n_words,), 1e-6, 1e3)
        require_array(self.passages.words.data, "boilerplate", np.float32, (None,), least=0)
        require(self.passages.words.shape[1] == n_words, "its boilerplate has other words")
        require_number(self.n_iter, "number of updates", int)
        require(1 <= self.n_iter <= TRANSFORM_ITER, "its number of updates is damaged")
        require(isinstance(self.gate, SeedGate | None), "its seeds are damaged")
        require((self.word_vectors is None) == (self.centroids is None), "it lacks some vectors")
        if self.word_vectors is not None and self.centroids is not None:
            require_array(self.word_vectors, "vectors", np.float32, (n_words, None), -1e6, 1e6)
            shape = (n_inner, self.word_vectors.shape[1])
            require_array(self.centroids, "vectors", np.float32, shape, -2, 2)


def damp_frequent_words(topic_word: Floats, word_weights: Floats) -> Floats:
    """Normalise the rows, after damping the frequent words that weigh less than a row's own do.

    All documents of a theme together use "said" and "new" more than any word of the theme.
    """
    shares = topic_word / topic_word.sum(axis=1, keepdims=True)
    rank = min(tuning.FREQUENT_RANK, shares.shape[1] // 10)
    for row in shares:
        weighted = row * word_weights
        usual = (weighted * word_weights).sum() / weighted.sum()
        frequent = row / (row + 2 * np.partition(row, -rank - 1)[-rank - 1] + 1e-30)
        row *= np.minimum(word_weights / usual, 1) ** (tuning.DAMPING * frequent)
        row /= row.sum()
    return shares.astype(np.float32, copy=False)


def chunks(counts: Counts) -> Iterator[Counts]:
    """Yield the rows in parts, small enough for their inner shares to fit in memory."""
    if counts.shape[0] <= _CHUNK:
        yield counts
    else:
        yield from (counts[start : start + _CHUNK] for start in range(0, counts.shape[0], _CHUNK))
