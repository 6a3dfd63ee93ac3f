"""What `TopicClassifier` reads in a document: its words, their stems, and pairs of words."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, sparse_rows, with_values
from topicsieve.classification.linear import class_totals
from topicsieve.corpus import TokenStream
from topicsieve.engine.starts import damped
from topicsieve.kernels import rows
from topicsieve.kernels.terms import list_terms, tally, unit_parts
from topicsieve.storage.checks import require_array
from topicsieve.storage.records import Storable, require
from topicsieve.themes.weights import idf

# A word's stem is its first letters. That joins "refund" with "refunded", in many languages.
STEM_LETTERS = 5
# The most pairs to keep. It bounds the model's size, and binds from about two million words.
_MOST_PAIRS = 200_000
# Titles and opening lines name the subject: a term that starts a document counts as three, and
# the bonus fades over some fifteen words.
_OPENING_BONUS = (2 * np.exp(-np.arange(120) / 15)).astype(np.float32)
# The lengths to which a document's words, stems and pairs are scaled. Together they make 1.
_PART_LENGTHS = np.array([0.65, 0.65, 0.4])


class Reading(NamedTuple):
    """Documents as terms in order, and as counts of whatever has no order, if anything."""

    stream: TokenStream
    bag: Counts | None = None


@dataclass(frozen=True)
class Terms(Storable):
    """The columns of a table of terms: the vocabulary's words, then stems, then pairs.

    Stems are in falling order of frequency. A pair of the words i and j is ``i * n_words + j``.
    """

    stems: list[str]
    word_stems: Ints
    pairs: Ints
    ordered: bool

    @classmethod
    def learn(cls, stems: list[str], counts: Counts, stream: TokenStream) -> Self:
        """Number the stem given for each word, and the pairs that occur at least twice."""
        numbers: dict[str, int] = {}
        word_stems = np.array([numbers.setdefault(stem, len(numbers)) for stem in stems])
        order = np.argsort(
            -np.bincount(word_stems[counts.indices], minlength=len(numbers)), stable=True
        )
        names = list(numbers)
        keys, repeats = np.unique(_pair_keys(stream, len(stems)), return_counts=True)
        repeats[keys < 0] = 0
        frequent = np.argsort(-repeats, stable=True)[: min(_MOST_PAIRS, (repeats > 1).sum())]
        ranks = np.argsort(order).astype(np.int32)
        pairs, ordered = np.sort(keys[frequent]), len(stream.tokens) > 0
        return cls([names[i] for i in order], ranks[word_stems], pairs, ordered)

    @cached_property
    def edges(self) -> Ints:
        """Where the stems and the pairs begin, and where the pairs end."""
        return np.cumsum([len(self.word_stems), len(self.stems), len(self.pairs)])

    def table(self, reading: Reading) -> Counts:
        """Return documents x terms: damped counts, with a bonus for opening the document."""
        stream, (_, first_pair, width) = reading.stream, self.edges
        unknown = [word[:STEM_LETTERS] for word in stream.unknown]
        found = np.fromiter(map(self._stem_numbers.get, unknown, repeat(-1)), np.int32)
        terms, offsets = np.empty(3 * len(stream.tokens), np.int32), stream.document_offsets
        pairs = self.pairs, self._pair_starts, first_pair
        list_terms(stream.tokens, offsets, self.word_stems, found, *pairs, terms)
        table = tally(terms, 3 * offsets, width, self._bonuses)
        return table if reading.bag is None else self.add(table, reading.bag)

    def add(self, table: Counts, counts: Counts) -> Counts:
        """Return the table with further counts of words added to those words and their stems."""
        spread = rows.product(counts, self._word_terms)
        spread.data = damped(spread.data)
        return rows.add(table, spread)

    def scales(self, table: Counts, codes: Ints) -> Floats:
        """Weigh each term by how rare it is, and a word or stem also by how few classes use it.

        A term that these documents lack gets 0, and so does a pair that only one has.
        """
        by_class = class_totals(with_values(table, np.ones_like(table.data)), codes)
        documents, first_pair = by_class.sum(axis=1), self.edges[1]
        scales = idf(documents, len(codes)) * (documents > 0)
        scales[first_pair:] *= documents[first_pair:] > 1
        sizes = np.bincount(codes)
        shares = by_class[:first_pair] * (sizes.mean() / sizes).astype(np.float32) + 0.1
        shares /= shares.sum(axis=1, keepdims=True)
        entropy = -np.einsum("tc,tc->t", shares, np.log(shares)) / np.log(len(sizes))
        scales[:first_pair] *= np.sqrt(np.maximum(1 - entropy, 1e-3))
        return scales

    def weigh(self, table: Counts, scales: Floats) -> Counts:
        """Apply the scales, and bring every document to about unit length."""
        values = table.data * scales[table.indices]
        unit_parts(table.indptr, table.indices, values, self.edges, _PART_LENGTHS, np.empty(3))
        return with_values(table, values)

    @cached_property
    def _stem_numbers(self) -> dict[str, int]:
        return {stem: number for number, stem in enumerate(self.stems)}

    @cached_property
    def _pair_starts(self) -> Ints:
        n_words = len(self.word_stems)
        return self.pairs.searchsorted(np.arange(n_words + 1) * n_words)

    @cached_property
    def _bonuses(self) -> Floats:
        return _OPENING_BONUS.repeat(3) * np.float32(self.ordered)

    @cached_property
    def _word_terms(self) -> Counts:
        n_words = len(self.word_stems)
        columns = np.column_stack([np.arange(n_words), n_words + self.word_stems]).ravel()
        offsets = np.arange(0, 2 * n_words + 1, 2)
        return sparse_rows(np.ones(2 * n_words, np.float32), columns, offsets, self.edges[2])

    def _check_stored(self) -> None:
        require_array(self.word_stems, "stems", np.int32, (None,), 0, len(self.stems) - 1)
        require_array(self.pairs, "pairs of words", np.int64, (None,), least=0)
        require(isinstance(self.ordered, bool), "its terms are damaged")


def count_words(stream: TokenStream, n_words: int) -> Counts:
    """Return the plain counts of a stream's first ``n_words`` words."""
    known = np.where(stream.tokens < n_words, stream.tokens, -1)
    return tally(known, stream.document_offsets, n_words)


def _pair_keys(stream: TokenStream, n_words: int) -> Ints:
    """Return the key of the pair that ends at each token, or -1 where there is none."""
    tokens = stream.tokens.astype(np.int64)
    keys = np.full(len(tokens) + 1, -1)
    both_known = np.maximum(tokens[:-1], tokens[1:]) < n_words
    keys[1:-1] = np.where(both_known, tokens[:-1] * n_words + tokens[1:], -1)
    keys[stream.document_offsets] = -1
    return keys[:-1]
