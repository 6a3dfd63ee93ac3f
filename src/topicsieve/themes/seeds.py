"""Seed topics: themes that the user names by a few words.

A seed's documents are chosen as a code's are. They get groups of their own in the search, and a
`SeedGate` keeps every other document out of the inner topics that those groups become.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints, presence
from topicsieve.search.evidence import Documents, Evidence, Words
from topicsieve.search.learning import learn_selector
from topicsieve.search.selector import Selector
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes import tuning
from topicsieve.themes.groups import renumber

# The least share that a seed's document has of its topic. Over a half, it is the main one in every
# cut of the tree.
_LEAST_SHARE = 0.55


@dataclass(frozen=True, eq=False)
class SeedWords(Storable):
    """A seed's words or phrases, each a row over the vocabulary.

    Attributes
    ----------
    typed : sparse matrix of shape (n_given, n_words)
        A document has one as it was typed if it has all the columns of its row.
    forms : sparse matrix of shape (n_given, n_words)
        It has another form of it if it has any of these.
    """

    typed: Counts
    forms: Counts

    _schema = Schema("seed_words", arguments=("typed", "forms"))

    def found_in(self, counts: Counts) -> Words:
        """Return which documents have each."""
        needed = np.maximum(self.typed.getnnz(axis=1), 1)
        typed = (presence(counts) @ self.typed.T).toarray() >= needed
        return Words(typed, typed | ((counts @ self.forms.T).toarray() > 0), self.typed)


@dataclass(frozen=True, eq=False)
class SeedGate(Storable):
    """Decides which documents are about each seed.

    Attributes
    ----------
    words : list of SeedWords
    selectors : list of Selector
    seed_of_inner : ndarray of shape (n_inner,)
        Each inner topic's seed, or -1.
    """

    words: list[SeedWords]
    selectors: list[Selector]
    seed_of_inner: Ints

    _schema = Schema("seed_gate", arguments=("words", "selectors", "seed_of_inner"))

    @classmethod
    def learn(cls, documents: Documents, seeds: Sequence[SeedWords]) -> Self:
        """Learn each seed's selector. The gate has no inner topics until `before` is called."""
        evidence = (Evidence(seed.found_in(documents.counts)) for seed in seeds)
        selectors = [learn_selector(documents, own) for own in evidence]
        return cls(list(seeds), selectors, np.empty(0, np.int64))

    def before(self, seed_of_inner: Ints) -> Self:
        """Return the gate of these inner topics."""
        return replace(self, seed_of_inner=seed_of_inner)

    def owners(self, counts: Counts, word_vectors: Floats | None) -> Ints:
        """Return the seed that takes each document by the widest margin, or -1."""
        margins = np.array(
            [
                selector.scores(counts, word_vectors, words.found_in(counts).has_any)
                - selector.threshold
                for words, selector in zip(self.words, self.selectors, strict=True)
            ]
        )
        return np.where(margins.max(axis=0) >= 0, margins.argmax(axis=0), -1)

    def mentioned(self, counts: Counts, topic_of_inner: Ints) -> Bools:
        """Return documents x topics: whether a document has a word of that topic's seed."""
        found = np.zeros((counts.shape[0], topic_of_inner.max() + 1), bool)
        for seed, words in enumerate(self.words):
            topics = np.unique(topic_of_inner[self.seed_of_inner == seed])
            found[:, topics] |= words.found_in(counts).has_any[:, None]
        return found

    def passed(self, shares: Floats, counts: Counts, word_vectors: Floats | None) -> Floats:
        """Return the documents' shares of the inner topics, with each seed's held to its own."""
        owners, seeds = self.owners(counts, word_vectors)[:, None], self.seed_of_inner
        own, free = (seeds == owners) & (owners >= 0), seeds < 0
        # Where every inner topic is a seed's, a document that none takes must still have one.
        free = free if free.any() else ~own.any(axis=1, keepdims=True)
        inside, outside = (_normalised((shares + np.float32(1e-20)) * part) for part in (own, free))
        share = np.maximum((shares * own).sum(axis=1, keepdims=True), _LEAST_SHARE)
        gated = _normalised(share * inside + np.maximum(1 - share, 1e-6) * outside)
        return gated * shares.any(axis=1, keepdims=True)

    def _check_stored(self) -> None:
        require(all(isinstance(own, SeedWords) for own in self.words), "a seed is damaged")
        require(all(isinstance(own, Selector) for own in self.selectors), "a seed is damaged")
        last = len(self.words) - 1
        require_array(self.seed_of_inner, "seeds", np.signedinteger, (None,), -1, last)


def has_seed_words(counts: Counts, seeds: Sequence[Ints]) -> Bools:
    """Return seeds x documents: whether a document has one of a seed's columns."""
    found = [counts[:, columns].getnnz(axis=1) > 0 for columns in seeds]
    return np.array(found, bool).reshape(len(seeds), counts.shape[0])


def split_off_seeds(groups: Ints, owners: Ints, at_least: int) -> tuple[Ints, Ints]:
    """Split the seeds' documents off their groups. Return the groups, and each one's seed or -1.

    ``owners`` is each document's seed, or -1.
    """
    parts = renumber(groups * (owners.max() + 2) + owners + 1)
    scraps = (owners >= 0) & (np.bincount(parts)[parts] < tuning.MIN_SEED_GROUP)
    pooled = renumber(np.where(scraps, -1 - owners, parts))
    parts = pooled if pooled.max() + 1 >= at_least else parts
    seed_of_group = np.empty(parts.max() + 1, np.int64)
    seed_of_group[parts] = owners
    return parts, seed_of_group


def _normalised(shares: Floats) -> Floats:
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), np.float32(1e-30))
