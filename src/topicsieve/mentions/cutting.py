"""Cutting texts into clauses, where the words on the two sides are of different topics.

A text is a sequence of pieces: its words or, if it is long, its sentences. Each piece gives
evidence for some topics, and a change of topic has a cost, which punctuation and conjunctions
lower. The Viterbi algorithm finds the cuts that gain more than they cost. So a comma within one
subject cuts nothing, and two subjects are parted even if nothing stands between them.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Counts, Floats, Ints, sparse_rows
from topicsieve.engine.inference import csr_rows
from topicsieve.kernels.segments import best_cuts
from topicsieve.text.tokens import offsets_of

# A text of more characters is cut between sentences alone, which is much faster.
LONG_TEXT = 1000
# What a cut costs between two plain words, in evidence. Lower finds more subjects, and splits more.
PLAIN_COST = 8.5
# How much less it costs at a sentence's end or a list's item, at a comma, and at a conjunction.
# Those that stand together add up, to no more than the first.
SENTENCE_DISCOUNT, COMMA_DISCOUNT, CONJUNCTION_DISCOUNT = 7.0, 5.5, 5.5
# A topic's text has this share of words from the collection at large. So no one word rules it out.
BACKGROUND = 0.1
# Added to a word's count in a topic and to its expected count, so that one use proves little.
CHANCE_COUNT = 0.3
# A word's evidence has the first weight, plus the second times the share of its uses that one topic
# has, if it is used well over this often. So one keyword outweighs several vague words.
LEAST_WEIGHT, KEYWORD_WEIGHT, KEYWORD_COUNT = 0.4, 2.0, 10

_STOPS, _COMMAS = r".!?;\n…。！？；؟؛।۔|•", ",，、،"
# A word ends at these. A full stop alone does not end one, since an address may hold it.
_BREAKS = rf"\s!;。！？；؟؛।|•{_COMMAS}"
_WORD = rf"[^{_BREAKS}]+[{_BREAKS}]*|[{_BREAKS}]+"
_SENTENCE = r"(?s).+?(?:[.!?…؟।۔]\s+|[。！？\n]\s*|\z)"
_BULLET, _ITEM_NUMBER = r"[*+\-–—/·>]+", r"\(?\d\d?[.)]"
_SEPARATOR = rf"[\s;；؛|•{_COMMAS}]"


@dataclass(frozen=True)
class Pieces:
    """Texts as sequences of pieces, which laid end to end give the texts again.

    Attributes
    ----------
    distinct : polars.Series of length n_kinds
        The different pieces, which need be counted only once.
    kinds : ndarray of shape (n_pieces,)
        Each piece's place in ``distinct``.
    offsets : ndarray of shape (n_texts + 1,)
        Where each text's pieces start, and then where the last one's end.
    costs : ndarray of shape (n_pieces,)
        What a cut before each piece costs.
    """

    distinct: pl.Series
    kinds: Ints
    offsets: Ints
    costs: Floats

    @classmethod
    def of(cls, texts: pl.Series, conjunctions: Collection[str]) -> Self:
        """Split texts. An empty one has no pieces, and so no clause."""
        is_long = (texts.str.len_chars() > LONG_TEXT).cast(pl.UInt8)
        lists = texts.str.extract_all(pl.Series([_WORD, _SENTENCE]).gather(is_long))
        pieces = lists.explode(empty_as_null=False)
        distinct = pieces.unique(maintain_order=True)
        numbers = pl.int_range(len(distinct), eager=True)
        kinds = pieces.replace_strict(distinct, numbers, return_dtype=pl.Int64).to_numpy()
        kinds = kinds.astype(np.int64)  # With no pieces at all, Polars leaves them as text.
        offsets = offsets_of(lists.list.len().to_numpy())
        return cls(distinct, kinds, offsets, _costs(distinct, kinds, conjunctions))

    def best_cuts(self, counts: Counts, evidence: Floats) -> Bools:
        """Mark the pieces that open a clause, by the words of `distinct` and their evidence."""
        opens, words = np.zeros(len(self.kinds), bool), csr_rows(counts, 0, len(self.distinct))
        best_cuts(self.kinds, self.offsets, words, evidence, self.costs, opens)
        return opens

    def sentence_starts(self) -> Bools:
        """Mark the pieces that open a text, a sentence or an item of a list."""
        opens = self.costs <= PLAIN_COST - SENTENCE_DISCOUNT
        opens[self.offsets[:-1][np.diff(self.offsets) > 0]] = True
        return opens

    def summed(self, counts: Counts, opens: Bools) -> Counts:
        """Add up the ``counts`` of `distinct` in each clause, given the pieces that open one."""
        bounds = np.append(np.flatnonzero(opens), len(opens))
        ones = np.ones(len(opens), np.float32)
        return sparse_rows(ones, self.kinds, bounds, len(self.distinct)) @ counts

    def spans(self, opens: Bools) -> pl.DataFrame:
        """Return each clause's ``row``, ``start`` and ``end``, given the pieces that open one."""
        characters = offsets_of(self.distinct.str.len_chars().to_numpy()[self.kinds])
        firsts = np.flatnonzero(opens)
        rows = np.searchsorted(self.offsets, firsts, "right") - 1
        bounds, before = characters[np.append(firsts, len(opens))], characters[self.offsets[rows]]
        return pl.DataFrame(
            {"row": rows, "start": bounds[:-1] - before, "end": bounds[1:] - before}
        )


def word_evidence(topic_counts: Floats) -> Floats:
    """Return words x topics: the weighted log of a word's rate in a topic over its general rate.

    ``topic_counts``, of shape (n_topics, n_words), holds each topic's training tokens.
    """
    by_word, by_topic = topic_counts.sum(axis=0), topic_counts.sum(axis=1, keepdims=True)
    expected = by_word * (by_topic / by_topic.sum())
    lifts = (topic_counts + CHANCE_COUNT) / (expected + CHANCE_COUNT)
    weights = LEAST_WEIGHT + KEYWORD_WEIGHT * topic_counts.max(axis=0) / (by_word + KEYWORD_COUNT)
    evidence = weights * np.log(BACKGROUND + (1 - BACKGROUND) * lifts)
    return np.ascontiguousarray(evidence.T, np.float32)


def clause_texts(texts: pl.Series, clauses: pl.DataFrame) -> pl.Series:
    """Return the text of each clause, given its ``row``, ``start`` and ``end``."""
    whole = texts.gather(clauses["row"])
    return whole.str.slice(clauses["start"], clauses["end"] - clauses["start"])


def trimmed(texts: pl.Series, clauses: pl.DataFrame, conjunctions: Collection[str]) -> pl.DataFrame:
    """Move each clause's ``start`` and ``end`` in, past what only joins it to its neighbours."""
    written, joints = clause_texts(texts, clauses), "".join(f"|{word}" for word in conjunctions)
    start, end = pl.col("start"), pl.col("end")

    def length(pattern: str) -> pl.Series:
        return written.str.extract(pattern).str.len_chars().fill_null(0)

    opening = length(rf"(?i)^((?:{_SEPARATOR}|(?:{_BULLET}|{_ITEM_NUMBER}{joints})[\s,])*)\S")
    closing = length(rf"\S((?:{_SEPARATOR}|\s{_BULLET})*)$")
    return clauses.with_columns(start=start + opening).with_columns(end=(end - closing).clip(start))


def _costs(distinct: pl.Series, kinds: Ints, conjunctions: Collection[str]) -> Floats:
    """Return what a cut costs before each piece, by how it begins and the one before it ends."""

    def has(pattern: str) -> Floats:
        return distinct.str.contains(pattern).to_numpy().astype(np.float32)

    joins = distinct.str.to_lowercase().str.strip_chars(" ,").is_in(list(conjunctions)).to_numpy()
    after = np.maximum(
        SENTENCE_DISCOUNT * has(rf"[{_STOPS}]\W*$"), COMMA_DISCOUNT * has(rf"[{_COMMAS}]\W*$")
    )
    opens_item = has(rf"^(?:{_BULLET}|{_ITEM_NUMBER})\s*$")
    before = CONJUNCTION_DISCOUNT * joins + SENTENCE_DISCOUNT * opens_item
    costs = PLAIN_COST - np.minimum(np.roll(after[kinds], 1) + before[kinds], SENTENCE_DISCOUNT)
    # A number is never cut, since half of a card's would not be masked.
    in_number = np.roll(has(r"(?:\d|^-)[ ,)\-]*$")[kinds], 1) * has(r"^(?:\(?\d|- $)")[kinds]
    return np.where(in_number > 0, 1e30, costs).astype(np.float32)
