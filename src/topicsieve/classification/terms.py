"""The sparse features of `TopicClassifier`: a document's words, their stems, and its bigrams."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import entr

from topicsieve.arrays import (
    Counts,
    Floats,
    Ints,
    damped,
    idf,
    membership,
    presence,
    sparse_rows,
    with_values,
)
from topicsieve.classification.linear import balanced_weights
from topicsieve.corpus import TokenStream
from topicsieve.kernels.threads import row_ranges
from topicsieve.storage.checks import require, require_array, require_texts
from topicsieve.storage.schema import Schema, Storable
from topicsieve.text.hashing import RareWord, are_rare, hash_rare, salt_for
from topicsieve.text.stemming import stem
from topicsieve.text.tokens import joined_ranges, offsets_of, translate
from topicsieve.text.word_index import WordIndex

# The letters of a stem. Saved classifiers hold stems of this length, so it must not change.
_STEM_LETTERS = 5
# The most bigrams to keep. It bounds the model's size.
MAX_BIGRAMS = 200_000
# Bigrams are learned from this many first words of each document. Later ones classify no better.
_BIGRAM_WORDS = 200
# Tokens whose terms are counted at a time. Their working arrays then stay in the processor's cache.
_BLOCK_TOKENS = 50_000
# Titles and opening lines name the subject. This is added to a term's damped count, by the position
# of its first occurrence: the first word counts as three, and the bonus fades over some 15 words.
_OPENING_BONUS = np.append(2 * np.exp(-np.arange(120) / 15), 0).astype(np.float32)
# The Euclidean norms of a document's words, stems and bigrams. Together they make about 1.
_NORMS = np.array([0.65, 0.65, 0.4], np.float32)
# Added to a term's documents in every class, so that a rare term seems less specific to one.
_ENTROPY_SMOOTHING = 0.1


def feature_stem(word: str) -> str:
    """Return the stem that a word counts towards, which joins "refund" with "refunded"."""
    return stem(word, _STEM_LETTERS, strip_plural=False)


class TokenisedDocuments(NamedTuple):
    """Documents' words in order, and the counts of any that have no order, such as tags."""

    stream: TokenStream
    unordered: Counts | None = None


@dataclass(frozen=True)
class TermFeatures(Storable):
    """The columns of a table of terms: the vocabulary's words, then stems, then bigrams.

    Attributes
    ----------
    stems : list of str
        In falling order of frequency. A file holds hashes for those that only rare words have.
    word_stems : ndarray of shape (n_words,)
        Each word's index in ``stems``. It is -1 where that would give away the first letters of a
        rare word, whose stem is then found from its spelling in each text.
    bigrams : ndarray of shape (n_bigrams,)
        Sorted keys. That of the words i and j is ``i * n_words + j``.
    ordered : bool
        Whether the training documents had a word order, as texts do and counts do not.
    """

    _schema = Schema("term_features", arguments=("stems", "word_stems", "bigrams", "ordered"))

    stems: list[str]
    word_stems: Ints
    bigrams: Ints
    ordered: bool

    @classmethod
    def fit(cls, stems: list[str], counts: Counts, stream: TokenStream) -> Self:
        """Number the stem given for each word, and the bigrams that two documents have."""
        numbers: dict[str, int] = {}
        word_stems = np.array([numbers.setdefault(stem, len(numbers)) for stem in stems])
        frequencies = np.bincount(word_stems[counts.indices], minlength=len(numbers))
        order, names = np.argsort(-frequencies, stable=True), list(numbers)
        places = np.argsort(order).astype(np.int32)
        bigrams, ordered = _common_bigrams(stream, len(stems)), len(stream.tokens) > 0
        rare, is_listed = are_rare(stream.vocabulary), np.zeros(len(names), bool)
        is_listed[word_stems[~rare]] = True
        for number in np.flatnonzero(~is_listed).tolist():
            names[number] = RareWord(names[number])
        links = np.where(rare & is_listed[word_stems], np.int32(-1), places[word_stems])
        return cls([names[i] for i in order.tolist()], links, bigrams, ordered)

    @property
    def first_stem(self) -> int:
        """The column at which the stems begin, which is also the number of words."""
        return len(self.word_stems)

    @property
    def first_bigram(self) -> int:
        """The column at which the bigrams begin."""
        return self.first_stem + len(self.stems)

    @property
    def n_terms(self) -> int:
        """The number of columns."""
        return self.first_bigram + len(self.bigrams)

    def transform(self, documents: TokenisedDocuments) -> Counts:
        """Return documents x terms: damped counts, with a bonus for opening the document."""
        stream, n_words = documents.stream, self.first_stem
        words = np.where(stream.tokens < n_words, stream.tokens, -1)
        stems = self._find_stems(stream)

        def count(first: int, stop: int) -> Counts:
            offsets = stream.document_offsets[first : stop + 1]
            own, offsets = slice(offsets[0], offsets[-1]), offsets - offsets[0]
            terms = np.stack([words[own], stems[own], self._find_bigrams(words[own], offsets)])
            terms += (terms >= 0) * np.array([[0], [self.first_stem], [self.first_bigram]])
            return count_terms(terms, offsets, self.n_terms, opening_bonus=self.ordered)

        if len(words) <= _BLOCK_TOKENS:
            table = count(0, len(stream.document_offsets) - 1)
        else:
            blocks = row_ranges(stream.document_offsets, _BLOCK_TOKENS)
            table = sparse.vstack([count(*rows) for rows in blocks], format="csr")
        return table if documents.unordered is None else self.add_words(table, documents.unordered)

    def add_words(self, table: Counts, counts: Counts) -> Counts:
        """Return the table with further counts of words, damped, added to the words and stems."""
        links = self.word_stems[counts.indices]
        values, columns = counts.data * (links >= 0), self.first_stem + np.maximum(links, 0)
        stems = sparse_rows(values, columns, counts.indptr, self.n_terms)
        added = sparse_rows(counts.data, counts.indices, counts.indptr, self.n_terms) + stems
        added.sum_duplicates()
        return table + with_values(added, damped(added.data))

    def fit_scales(self, table: Counts, codes: Ints) -> Floats:
        """Return each term's idf, lowered for a word or stem that the classes use evenly.

        Only documents whose code is not -1 count.
        """
        frequencies, entropy = term_statistics(table, codes)
        scales, single = self.idf(frequencies, int((codes >= 0).sum())), slice(self.first_bigram)
        scales[single] *= np.sqrt(np.maximum(1 - entropy[single], 1e-3))
        return scales

    def idf(self, frequencies: Floats | Ints, n_documents: int) -> Floats:
        """Return each term's idf, or 0 if no document has it, or if it is a bigram of only one."""
        scales = idf(frequencies, n_documents) * (frequencies > 0)
        scales[self.first_bigram :] *= frequencies[self.first_bigram :] > 1
        return scales

    def scale(self, table: Counts, scales: Floats) -> Counts:
        """Multiply each term by its scale, and normalise words, stems and bigrams separately."""
        table.sort_indices()
        values = table.data * scales[table.indices]
        # Each row's cells are now three runs: its words, its stems and its bigrams.
        run_lengths = (presence(table) @ self._kinds).astype(np.intp)
        norms = np.sqrt(with_values(table, values**2) @ self._kinds)
        values *= np.repeat((_NORMS / np.maximum(norms, 1e-30)).ravel(), run_lengths.ravel())
        return with_values(table, values)

    def _find_stems(self, stream: TokenStream) -> Ints:
        """Return the index in ``stems`` of each token's stem, or -1. Unknown words have one too."""
        stems = translate(stream.tokens, self.word_stems, self._stems_of(stream.unknown))
        unlinked = np.flatnonzero((stems < 0) & (stream.tokens < self.first_stem))
        if len(unlinked):
            words, numbers = np.unique(stream.tokens[unlinked], return_inverse=True)
            spelled = [stream.vocabulary[word] for word in words.tolist()]
            stems[unlinked] = self._stems_of(spelled)[numbers]
        return stems

    def _stems_of(self, words: Sequence[str]) -> Ints:
        return self._stem_index.columns("stems", list(map(feature_stem, words)))

    def _find_bigrams(self, words: Ints, offsets: Ints) -> Ints:
        """Return the index in ``bigrams`` of the bigram that each token ends, or -1."""
        found = np.full(len(words), -1)
        if len(self.bigrams):
            previous = np.roll(words, 1).astype(np.int64)
            previous[offsets[offsets < len(words)]] = -1
            keys = np.where((previous >= 0) & (words >= 0), previous * self.first_stem + words, -1)
            # Keys are found faster in order. This is close to ``argsort``, in a third of its time.
            n_low_bits = max(2 * self.first_stem.bit_length() - 31, 0)
            order = np.sort(keys >> n_low_bits << 32 | np.arange(len(keys))) & 0xFFFFFFFF
            keys = keys[order]
            nearest = self.bigrams.searchsorted(keys)
            found[order] = np.where(self.bigrams.take(nearest, mode="clip") == keys, nearest, -1)
        return found

    @cached_property
    def _stem_index(self) -> WordIndex:
        return WordIndex(self.stems, {"stems": (0, len(self.stems))}, frozenset())

    @cached_property
    def _kinds(self) -> Floats:
        """Terms x 3, one-hot: whether a term is a word, a stem or a bigram."""
        widths = [self.first_stem, len(self.stems), len(self.bigrams)]
        return np.repeat(np.eye(3, dtype=np.float32), widths, axis=0)

    def _for_file(self) -> Self:
        return replace(self, stems=hash_rare(self.stems, salt_for(self.stems)))

    def _check_stored(self) -> None:
        require_texts(self.stems, "stems")
        require_array(self.word_stems, "stems", np.int32, (None,), -1, len(self.stems) - 1)
        require_array(self.bigrams, "pairs of words", np.int64, (None,), least=0)
        require(isinstance(self.ordered, bool), "its terms are damaged")


def count_terms(terms: Ints, offsets: Ints, n_terms: int, *, opening_bonus: bool = False) -> Counts:
    """Return documents x terms, with ``1 + log(count)`` in each cell.

    Document d is ``terms[..., offsets[d]:offsets[d + 1]]``, in which -1 stands for no term. With
    two dimensions, each token has several terms.
    """
    lengths = np.diff(offsets)
    row_starts = np.arange(len(offsets)) * n_terms
    positions = np.arange(terms.shape[-1]) - np.repeat(offsets[:-1], lengths)
    # One sort brings each cell's tokens together, its first occurrence in front: the position
    # rides in the last 7 bits.
    keys = (np.repeat(row_starts[:-1], lengths) + terms) << 7
    keys |= np.minimum(positions, len(_OPENING_BONUS) - 1)
    keys = np.sort(keys[terms >= 0])
    firsts = np.flatnonzero(np.diff(keys >> 7, prepend=-1))
    values = 1 + np.log(np.diff(firsts, append=len(keys)).astype(np.float32))
    if opening_bonus:
        values += _OPENING_BONUS[keys[firsts] & 127]
    cells = keys[firsts] >> 7
    row_offsets = cells.searchsorted(row_starts)
    columns = cells - np.repeat(row_starts[:-1], np.diff(row_offsets))
    return sparse_rows(values, columns.astype(np.int32), row_offsets, n_terms)


def term_statistics(table: Counts, codes: Ints) -> tuple[Floats, Floats]:
    """Return each term's document frequency, and its entropy over the classes, from 0 to 1."""
    holders = (membership(codes) @ presence(table)).tocoo()
    n_classes, n_terms = holders.shape
    evened, smoothing = holders.data * balanced_weights(codes)[holders.row], _ENTROPY_SMOOTHING
    # The classes that lack a term all add the same, so only the stored cells need a logarithm.
    totals = n_classes * smoothing + np.bincount(holders.col, evened, n_terms)
    surplus = np.bincount(holders.col, entr(evened + smoothing) - entr(smoothing), n_terms)
    entropy = np.log(totals) + (n_classes * entr(smoothing) + surplus) / totals
    frequencies = np.bincount(holders.col, holders.data, n_terms).astype(float)
    return frequencies, entropy / np.log(n_classes)


def _common_bigrams(stream: TokenStream, n_words: int) -> Ints:
    """Return the sorted keys of the bigrams that are in the most documents, and in two at least."""
    starts = stream.document_offsets
    lengths = np.clip(np.diff(starts), 1, _BIGRAM_WORDS) - 1
    positions = joined_ranges(starts[:-1], offsets_of(lengths))
    first, second = stream.tokens[positions].astype(np.int64), stream.tokens[positions + 1]
    # The last 12 bits of a document's number are enough to tell its own repeats from others' uses.
    documents = np.repeat(np.arange(len(lengths)) & 0xFFF, lengths)
    uses = ((first * n_words + second) << 12 | documents)[np.maximum(first, second) < n_words]
    uses.sort()
    keys = uses[np.diff(uses, prepend=-1) > 0] >> 12
    keys, repeats = np.unique(keys[1:][keys[1:] == keys[:-1]], return_counts=True)
    return np.sort(keys[np.argsort(-repeats, stable=True)[:MAX_BIGRAMS]])
