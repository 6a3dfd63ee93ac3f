"""Copies of documents, and boilerplate: footers, signatures and notices that many repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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
    largest,
    presence,
    row_sums,
    with_values,
)
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.inference import csr_rows
from topicsieve.kernels.themes import least_codes
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes import tuning
from topicsieve.themes.texts import TextSource, sentences
from topicsieve.themes.weights import column_idf

# MinHash: a pair with an overlap of 0.85 meets in some band 99 times in 100.
_BANDS, _HASHES = 6, 4
# The closing sentences of a text are looked for in this many characters.
_ENDING = 500


@dataclass(frozen=True)
class Boilerplate(Storable):
    """Pieces of text that many documents repeat, as counts of shape (n_pieces, n_words)."""

    words: Counts

    _schema = Schema("boilerplate", arguments=("words",))

    def found_in(self, counts: Counts) -> Bools:
        """Return documents x pieces."""
        held = presence(counts) @ self._by_word
        return held.toarray() >= tuning.NEARLY_ALL * np.diff(self.words.indptr)

    def removed_from(self, counts: Counts, *, trace: float = 0) -> Counts:
        """Take the pieces out of the documents that have them, but for a share ``trace``."""
        if not self.words.shape[0] or not (found := self.found_in(counts)).any():
            return counts
        repeated = (sparse.csr_matrix(found, dtype=np.float32) @ self.words).sorted_indices()
        return (counts - counts.minimum(repeated) * np.float32(1 - trace)).sorted_indices()

    def table(self, blocks: Blocks, vocabulary: Sequence[str]) -> pl.DataFrame:
        """Return each piece's ``words``, and the number of ``documents`` that have it."""
        words = [", ".join(vocabulary[column] for column in row.indices) for row in self.words]
        documents = np.zeros(len(words), np.int64)
        if words:
            documents = sum(blocks.map(lambda b: self.found_in(b.counts).sum(axis=0)), documents)
        return pl.DataFrame({"documents": documents, "words": pl.Series(words, dtype=pl.String)})

    @cached_property
    def _by_word(self) -> Counts:
        return presence(self.words).T.tocsr()


class Distinct(NamedTuple):
    """Documents without their repeats, in an order that owes nothing to the input's.

    Attributes
    ----------
    counts : sparse matrix of shape (n_distinct, n_words)
        Their counts, less the boilerplate.
    rows : ndarray of shape (n_distinct,)
        The row of each in the collection.
    had_boilerplate : ndarray of shape (n_distinct,), bool
    originals : ndarray of shape (n_given,)
        For each document that was given, the row that stands for it: its own, unless it is a copy.
    boilerplate : Boilerplate
    """

    counts: Counts
    rows: Ints
    had_boilerplate: Bools
    originals: Ints
    boilerplate: Boilerplate


def distinct_documents(
    counts: Counts, rows: Ints, at_least: int = 1, texts: TextSource | None = None
) -> Distinct:
    """Leave out empty documents, and also boilerplate and copies if ``at_least`` documents remain.

    ``rows`` are the documents' rows in the collection. Short notices are found only with ``texts``.
    """
    order = content_order(counts)
    ordered, standing_for = counts[order], rows.copy()
    boilerplate = find_boilerplate(ordered)
    cleaned = boilerplate.removed_from(ordered)
    first = originals(cleaned)
    kept = np.flatnonzero((first == np.arange(len(order))) & (np.diff(cleaned.indptr) > 0))
    if texts is not None and len(kept):
        sample = kept[:: 1 + len(kept) // tuning.NOTICE_SAMPLE]
        notices = find_notices(cleaned[sample], texts.read(rows[order[sample]]), texts)
        if notices.shape[0]:
            boilerplate = Boilerplate(sparse.vstack([boilerplate.words, notices], "csr"))
            cleaned = boilerplate.removed_from(ordered)
            kept = kept[np.diff(cleaned.indptr)[kept] > 0]
    if len(kept) < at_least:
        nothing = Boilerplate(boilerplate.words[:0])
        return Distinct(ordered, rows[order], np.zeros(len(order), bool), standing_for, nothing)
    standing_for[order] = rows[order[first]]
    shortened = row_sums(cleaned) < row_sums(ordered)
    return Distinct(cleaned[kept], rows[order[kept]], shortened[kept], standing_for, boilerplate)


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
    weighted = with_values(counts, counts.data * column_idf(counts)[counts.indices])
    first = _first_alike(weighted, tuning.COPY_OVERLAP)
    # A chain of small changes can end far from where it began.
    rows = np.flatnonzero(first != np.arange(len(first)))
    strayed = rows[_overlaps(weighted, rows, first[rows]) < tuning.COPY_OVERLAP - 0.1]
    if 0 < len(strayed) < len(first) / 2:
        first[strayed] = strayed[originals(counts[strayed])]
    else:
        first[strayed] = strayed[_first_alike(weighted[strayed], 0.999)]
    return first


def copy_table(standing_for: Ints) -> pl.DataFrame:
    """Return each ``row`` that another stands for, and that row as ``copy_of``."""
    rows = np.flatnonzero(standing_for != np.arange(len(standing_for)))
    return pl.DataFrame({"row": rows, "copy_of": standing_for[rows]})


def find_boilerplate(counts: Counts) -> Boilerplate:
    """Find sets of words that come together, each a fixed number of times, in differing texts."""
    found = [sparse.csr_matrix((0, counts.shape[1]), dtype=np.float32)]
    for holders in _holders_of_word_sets(counts):
        # An earlier piece may be this one, or a part of it.
        part = Boilerplate(sparse.vstack(found, "csr")).removed_from(counts[holders])
        if (piece := _common_piece(part)) is not None:
            found.append(piece)
    return Boilerplate(sparse.vstack(found, "csr"))


def find_notices(counts: Counts, written: pl.Series, texts: TextSource) -> Counts:
    """Return notices x words: short sentences with which many longer, differing documents end.

    In counts, a publisher's notice looks like the name of a subject. In the documents' texts,
    ``written``, it is a closing sentence whose words seldom come together anywhere else.
    """
    lengths = np.diff(counts.indptr)
    long_rows = np.flatnonzero(lengths > tuning.NOTICE_MIN_REST)
    closing = (
        sentences(written.gather(long_rows).str.tail(_ENDING))
        .group_by("row")
        .agg(pl.col("sentence", "key").slice(1).tail(tuning.NOTICE_SENTENCES))
        .explode("sentence", "key")
        .drop_nulls()
    )
    repeated = (
        closing.group_by("key")
        .agg(pl.col("row").unique(), pl.col("sentence").min(), n=pl.col("row").n_unique())
        .filter(pl.col("n") >= tuning.BOILERPLATE_DOCUMENTS)
        .sort("n", "key", descending=True)
        .head(tuning.MAX_BOILERPLATE)
    )
    if repeated.is_empty():
        return counts[:0]
    # Counted without its digits, a notice is the same in every year.
    words = texts.count(repeated["sentence"].str.replace_all(r"\b\d+\b", " "))
    widths, found = np.diff(words.indptr), Boilerplate(words).found_in(counts)
    chosen = []
    for notice, places in enumerate(repeated["row"]):
        holders = long_rows[places.to_numpy()]
        rest = np.median(lengths[holders]) - widths[notice]
        is_aside = rest >= max(tuning.NOTICE_MIN_REST, tuning.NOTICE_REST_RATIO * widths[notice])
        is_fixed = found[holders, notice].sum() >= tuning.NOTICE_SHARE * found[:, notice].sum() > 0
        chosen.append(widths[notice] > 0 and is_aside and is_fixed)
    return words[np.flatnonzero(chosen)]


def _holders_of_word_sets(counts: Counts) -> Iterator[Ints]:
    """Yield the documents of each set of words that nearly always come together."""
    frequencies = document_frequencies(counts)
    common = np.flatnonzero(frequencies >= tuning.BOILERPLATE_DOCUMENTS)
    by_word = presence(counts).T.tocsr()[common]
    sets = _first_alike(by_word, tuning.NEARLY_ALL)
    widths = np.bincount(sets, minlength=len(sets))
    # A piece's other words are found elsewhere too.
    masses = (widths >= tuning.BOILERPLATE_WORDS // 3) * widths * frequencies[common]
    for leader in largest(masses.astype(float), tuning.MAX_BOILERPLATE):
        held = document_frequencies(by_word[sets == leader])
        holders = np.flatnonzero(held >= tuning.NEARLY_ALL * widths[leader])
        if len(holders) >= tuning.BOILERPLATE_DOCUMENTS:
            yield holders


def _common_piece(part: Counts) -> Counts | None:
    """Return the words that these documents repeat, unless they are a theme or whole copies."""
    n_rows = part.shape[0]
    frequencies = document_frequencies(part)
    columns = np.flatnonzero(frequencies >= tuning.NEARLY_ALL * n_rows)
    if len(columns) < tuning.BOILERPLATE_WORDS:
        return None
    table = part[:: max(1, n_rows // 500)][:, columns].toarray()
    amounts = np.quantile(table, 1.01 - tuning.NEARLY_ALL, axis=0, method="higher")
    # The frequent words of a theme are in all its documents too, but their counts vary.
    fixed = (table == amounts).mean(axis=0) >= tuning.NEARLY_ALL
    own_words = presence(part) @ (frequencies < n_rows / 2).astype(np.float32)
    if (
        fixed.sum() < max(tuning.BOILERPLATE_WORDS // 2, len(columns) / 4)
        or np.median(own_words) < 2
    ):
        return None
    piece = np.zeros((1, part.shape[1]), np.float32)
    piece[0, columns] = amounts
    return sparse.csr_matrix(piece)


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
