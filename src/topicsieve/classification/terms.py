"""What `TopicClassifier` reads in a document: its words, their stems, and pairs of words."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints, with_values
from topicsieve.classification.linear import feature_use
from topicsieve.corpus import TokenStream
from topicsieve.corpus.tokens import joined_ranges, offsets_of
from topicsieve.kernels import rows
from topicsieve.kernels.terms import add_words, list_terms, tally, unit_parts
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes.weights import idf

# A word's stem is its first letters. That joins "refund" with "refunded", in many languages.
STEM_LETTERS = 5
# The most pairs to keep. It bounds the model's size.
_MOST_PAIRS = 200_000
# Pairs are learned from so many first words of each document. Those further on classify no better.
_PAIR_WORDS = 200
# Titles and opening lines name the subject: a term that starts a document counts as three, and
# the bonus fades over some fifteen words.
_OPENING_BONUS = (2 * np.exp(-np.arange(120) / 15)).astype(np.float32)
# The lengths to which a document's words, stems and pairs are scaled. Together they make 1.
_PART_LENGTHS = np.array([0.65, 0.65, 0.4])


class Reading(NamedTuple):
    """Documents as terms in order, and as counts of whatever has no order, if anything."""

    stream: TokenStream
    bag: Counts | None = None

    def counts(self, n_words: int) -> Counts:
        """Return the plain counts of the first ``n_words`` words."""
        tokens, offsets = self.stream.tokens, self.stream.document_offsets
        counts = tally(np.where(tokens < n_words, tokens, -1), offsets, n_words)
        return counts if self.bag is None else rows.add(counts, self.bag)


@dataclass(frozen=True)
class Terms(Storable):
    """The columns of a table of terms: the vocabulary's words, then stems, then pairs.

    Stems are in falling order of frequency. A pair of the words i and j is ``i * n_words + j``.
    """

    stems: list[str]
    word_stems: Ints
    pairs: Ints
    ordered: bool

    _schema = Schema("term_features", arguments=("stems", "word_stems", "pairs", "ordered"))

    @classmethod
    def learn(cls, stems: list[str], counts: Counts, stream: TokenStream) -> Self:
        """Number the stem given for each word, and the pairs that two documents have."""
        numbers: dict[str, int] = {}
        word_stems = np.array([numbers.setdefault(stem, len(numbers)) for stem in stems])
        order = np.argsort(
            -np.bincount(word_stems[counts.indices], minlength=len(numbers)), stable=True
        )
        names = list(numbers)
        ranks = np.argsort(order).astype(np.int32)
        pairs, ordered = _common_pairs(stream, len(stems)), len(stream.tokens) > 0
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
        cells = rows.parts_of(table), rows.parts_of(counts)
        width = table.shape[1]
        return rows.matrix_of(add_words(*cells, self.word_stems, rows.blank(width)), width)

    def scales(self, table: Counts, codes: Ints) -> Floats:
        """Weigh each term by how rare it is, and a word or stem also by how few classes use it.

        A term that these documents lack gets 0, and so does a pair that only one has.
        """
        (documents, evenness), first_pair = feature_use(table, codes), self.edges[1]
        scales = idf(documents, int((codes >= 0).sum())) * (documents > 0)
        scales[first_pair:] *= documents[first_pair:] > 1
        scales[:first_pair] *= np.sqrt(np.maximum(1 - evenness[:first_pair], 1e-3))
        return scales

    def weigh(self, table: Counts, scales: Floats) -> tuple[Counts, Bools]:
        """Apply the scales, and bring documents to about unit length; say which have any left."""
        values, known = np.empty_like(table.data), np.empty(len(table.indptr) - 1, bool)
        unit_parts(rows.parts_of(table), scales, self.edges, _PART_LENGTHS, values, known)
        return with_values(table, values), known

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

    def _check_stored(self) -> None:
        require_array(self.word_stems, "stems", np.int32, (None,), 0, len(self.stems) - 1)
        require_array(self.pairs, "pairs of words", np.int64, (None,), least=0)
        require(isinstance(self.ordered, bool), "its terms are damaged")


def _common_pairs(stream: TokenStream, n_words: int) -> Ints:
    """Return the sorted keys of the pairs that are in the most documents, and in two at least."""
    starts = stream.document_offsets
    lengths = np.clip(np.diff(starts), 1, _PAIR_WORDS) - 1
    places = joined_ranges(starts[:-1], offsets_of(lengths))
    first, second = stream.tokens[places].astype(np.int64), stream.tokens[places + 1]
    # The last bits of a document's number are enough to tell its own repeats from others' uses.
    documents = np.repeat(np.arange(len(lengths)) & 0xFFF, lengths)
    uses = ((first * n_words + second) << 12 | documents)[np.maximum(first, second) < n_words]
    uses.sort()
    keys = uses[np.diff(uses, prepend=-1) > 0] >> 12
    keys, repeats = np.unique(keys[1:][keys[1:] == keys[:-1]], return_counts=True)
    return np.sort(keys[np.argsort(-repeats, stable=True)[:_MOST_PAIRS]])
