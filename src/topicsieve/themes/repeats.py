"""Copies of documents, and passages that many documents repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import (
    Array,
    Bools,
    Counts,
    Floats,
    Ints,
    document_frequencies,
    presence,
    row_sums,
    with_values,
)
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.inference import csr_rows
from topicsieve.kernels.themes import least_codes
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes.weights import rarity

# Two documents are copies from this weighted Jaccard overlap up.
COPY_OVERLAP = 0.75
# A passage has at least so many words, and is in at least so many documents.
PASSAGE_WORDS = 12
PASSAGE_DOCUMENTS = 10
MAX_PASSAGES = 50
# The share of a passage's words that a document must have, and of documents that a word must be in.
NEARLY_ALL = 0.85
# MinHash: a pair with an overlap of 0.85 meets in some band 99 times in 100.
_BANDS, _HASHES = 6, 4


def content_hashes(counts: Counts) -> Array:
    """Return 64 bits for each row, which are the same for equal rows."""
    codes = np.random.default_rng(0).integers(2**63, size=counts.shape[1], dtype=np.uint64)
    cells = codes[counts.indices] * (counts.data.view(np.uint32) * np.uint64(2) + np.uint64(1))
    cells ^= cells >> np.uint64(29)
    return np.diff(np.append(np.uint64(0), cells.cumsum())[counts.indptr])


def content_order(counts: Counts) -> Ints:
    """Return the rows that have words, longest first, in an order set by their content alone."""
    order = np.lexsort((content_hashes(counts), -row_sums(counts)))
    return order[np.diff(counts.indptr)[order] > 0]


def originals(counts: Counts) -> Ints:
    """Return for each row the first row of which it is a copy, or else itself."""
    weighted = with_values(counts, counts.data * rarity(counts)[counts.indices])
    first = _first_alike(weighted, COPY_OVERLAP)
    # A chain of small changes can end far from where it began.
    rows = np.flatnonzero(first != np.arange(len(first)))
    strayed = rows[_overlaps(weighted, rows, first[rows]) < COPY_OVERLAP - 0.1]
    if 0 < len(strayed) < len(first) / 2:
        first[strayed] = strayed[originals(counts[strayed])]
    else:
        first[strayed] = strayed[_first_alike(weighted[strayed], 0.999)]
    return first


@dataclass(frozen=True)
class Passages(Storable):
    """Repeated passages, as passages x words counts."""

    words: Counts

    _schema = Schema("boilerplate", arguments=("words",))

    def found_in(self, counts: Counts) -> Bools:
        """Return documents x passages."""
        held = presence(counts) @ self._by_word
        return held.toarray() >= NEARLY_ALL * np.diff(self.words.indptr)

    def removed_from(self, counts: Counts, *, trace: float = 0) -> Counts:
        """Take the passages out of the documents that have them, but for a share ``trace``."""
        if not self.words.shape[0] or not (found := self.found_in(counts)).any():
            return counts
        repeated = (sparse.csr_matrix(found, dtype=np.float32) @ self.words).sorted_indices()
        return (counts - counts.minimum(repeated) * np.float32(1 - trace)).sorted_indices()

    @cached_property
    def _by_word(self) -> Counts:
        return presence(self.words).T.tocsr()


def find_passages(counts: Counts) -> Passages:
    """Find sets of words that come together, each a fixed number of times, in differing texts."""
    found = [sparse.csr_matrix((0, counts.shape[1]), dtype=np.float32)]
    for holders in _holders_of_word_sets(counts):
        # An earlier passage may be this one, or a part of it.
        part = Passages(sparse.vstack(found, "csr")).removed_from(counts[holders])
        if (passage := _common_passage(part)) is not None:
            found.append(passage)
    return Passages(sparse.vstack(found, "csr"))


def copy_table(standing_for: Ints) -> pl.DataFrame:
    """Return the rows that another row stands for, beside it."""
    rows = np.flatnonzero(standing_for != np.arange(len(standing_for)))
    return pl.DataFrame({"row": rows, "copy_of": standing_for[rows]})


def passage_table(passages: Passages, blocks: Blocks, vocabulary: Sequence[str]) -> pl.DataFrame:
    """Return each passage's words, in the vocabulary's order, and how many documents have it."""
    words = [", ".join(vocabulary[column] for column in row.indices) for row in passages.words]
    documents = np.zeros(len(words), np.int64)
    if words:
        documents = sum(blocks.map(lambda b: passages.found_in(b.counts).sum(axis=0)), documents)
    return pl.DataFrame({"documents": documents, "words": pl.Series(words, dtype=pl.String)})


def _holders_of_word_sets(counts: Counts) -> Iterator[Ints]:
    """Yield the documents of each set of words that nearly always come together."""
    frequencies = document_frequencies(counts)
    common = np.flatnonzero(frequencies >= PASSAGE_DOCUMENTS)
    by_word = presence(counts).T.tocsr()[common]
    sets = _first_alike(by_word, NEARLY_ALL)
    widths = np.bincount(sets, minlength=len(sets))
    # A passage's other words are found elsewhere too.
    masses = (widths >= PASSAGE_WORDS // 3) * widths * frequencies[common]
    for leader in np.argsort(-masses, kind="stable")[: min(MAX_PASSAGES, np.count_nonzero(masses))]:
        held = document_frequencies(by_word[sets == leader])
        if len(holders := np.flatnonzero(held >= NEARLY_ALL * widths[leader])) >= PASSAGE_DOCUMENTS:
            yield holders


def _common_passage(part: Counts) -> Counts | None:
    """Return the words that these documents repeat, unless they are a theme or whole copies."""
    n_rows = part.shape[0]
    frequencies = document_frequencies(part)
    columns = np.flatnonzero(frequencies >= NEARLY_ALL * n_rows)
    if len(columns) < PASSAGE_WORDS:
        return None
    table = part[:: max(1, n_rows // 500)][:, columns].toarray()
    amounts = np.quantile(table, 1.01 - NEARLY_ALL, axis=0, method="higher")
    # The frequent words of a theme are in all its documents too, but their counts vary.
    fixed = (table == amounts).mean(axis=0) >= NEARLY_ALL
    own_words = presence(part) @ (frequencies < n_rows / 2).astype(np.float32)
    if fixed.sum() < max(PASSAGE_WORDS // 2, len(columns) / 4) or np.median(own_words) < 2:
        return None
    passage = np.zeros((1, part.shape[1]), np.float32)
    passage[0, columns] = amounts
    return sparse.csr_matrix(passage)


def _first_alike(matrix: Counts, overlap: float) -> Ints:
    """Return for each row the earliest one that a chain of overlapping rows leads to."""
    first = np.arange(matrix.shape[0])
    filled = np.flatnonzero(np.diff(matrix.indptr))
    if len(filled) < 2:
        return first
    pairs = []
    for keys in _band_keys(matrix, filled):
        _, leaders, buckets = np.unique(keys, return_index=True, return_inverse=True)
        pairs.append(filled * len(first) + filled[leaders[buckets]])
    later, earlier = np.divmod(np.unique(np.concatenate(pairs)), len(first))
    later, earlier = later[later != earlier], earlier[later != earlier]
    alike = _overlaps(matrix, later, earlier) >= overlap
    np.minimum.at(first, later[alike], earlier[alike])
    while (first[first] != first).any():
        first = first[first]
    return first


def _band_keys(matrix: Counts, filled: Ints) -> Iterator[Array]:
    """Yield, band by band, a key for each row. Rows with much the same columns share some."""
    rng = np.random.default_rng(0)
    codes = rng.integers(2**32, size=(matrix.shape[1], _BANDS * _HASHES), dtype=np.uint32)
    least = np.full((matrix.shape[0], _BANDS * _HASHES), 2**32 - 1, np.uint32)
    least_codes(csr_rows(matrix, 0, len(least)), codes, least)
    mixers = rng.integers(2**63, size=_HASHES, dtype=np.uint64)
    for band in np.hsplit(least[filled], _BANDS):
        yield (band * mixers).sum(axis=1)


def _overlaps(matrix: Counts, first: Ints, second: Ints) -> Floats:
    """Return the weighted Jaccard overlap of each pair of rows."""
    totals = row_sums(matrix)
    overlaps = np.zeros(len(first))
    smaller, larger = np.sort([totals[first], totals[second]], axis=0)
    # Rows of very different sizes cannot overlap much, and one of them may be huge.
    possible = np.flatnonzero(smaller > larger / 2)
    for pairs in np.array_split(possible, 1 + len(possible) // 20_000):
        shared = row_sums(matrix[first[pairs]].minimum(matrix[second[pairs]]))
        overlaps[pairs] = shared / (smaller[pairs] + larger[pairs] - shared)
    return overlaps
