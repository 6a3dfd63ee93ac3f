"""Searching a collection of any size in bounded time and memory.

A random sample holds too few documents of a small theme to show it. So a pilot search of a random
sample says which documents of the whole collection its themes explain worst, and the final search
reads those beside a random sample. An unseen theme is among them in full.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Array, Floats, Ints, row_sums, scale_rows, with_values
from topicsieve.engine.blocks import Blocks, LocalBlocks, take_rows, whole_block
from topicsieve.engine.e_step import Block
from topicsieve.themes import tuning
from topicsieve.themes.repeats import Boilerplate, Distinct, content_hashes, distinct_documents
from topicsieve.themes.texts import TextSource


class Sample(NamedTuple):
    """The documents of one search.

    Attributes
    ----------
    distinct : Distinct
    share : float
        The share of the collection's distinct documents that was drawn at random.
    weights : ndarray of shape (n_distinct,)
        What each document's counts are multiplied by when topics are fitted to them.
    answers : ndarray of shape (n_answers,)
        The places in ``distinct`` of the short answers that many documents give word for word, the
        most frequent first. They alone weigh as much as all their copies.
    whole_rows : ndarray of shape (n_clauses,) or None
        If the search reads clauses, whose rows are their own, the document from which each comes.
    """

    distinct: Distinct
    share: float
    weights: Floats
    answers: Ints
    whole_rows: Ints | None = None

    def document_rows(self, rows: Ints) -> Ints:
        """Return the collection's documents behind some of ``distinct.rows``."""
        return rows if self.whole_rows is None else self.whole_rows[rows]


class Collection(NamedTuple):
    """What the fit takes from the whole collection.

    Attributes
    ----------
    sample : Sample
        The documents to search.
    training : Blocks
        The documents for EM: weighted, and without the copies and the boilerplate that are known.
    originals : ndarray of shape (n_documents,)
        For each row, the row that stands for it: itself, unless it is a copy.
    """

    sample: Sample
    training: Blocks
    originals: Ints


def describe_rows(blocks: Blocks) -> tuple[Array, Ints]:
    """Return each document's `content_hashes`, and its number of different words."""
    described = list(blocks.map(lambda b: (content_hashes(b.counts), np.diff(b.counts.indptr))))
    hashes, lengths = (np.concatenate(parts) for parts in zip(*described, strict=True))
    return hashes, lengths


def sample_collection(
    blocks: Blocks,
    hashes: Array,
    lengths: Ints,
    *,
    pilot: Callable[[Sample], Floats],
    at_least: int,
    texts: TextSource | None = None,
) -> Collection:
    """Choose the documents to search: all of them, if they are few enough.

    Parameters
    ----------
    blocks : Blocks
    hashes, lengths : ndarray of shape (n_documents,)
        From `describe_rows`.
    pilot : callable
        Searches a sample, and returns its themes' counts, of shape (n_words, n_themes).
    at_least : int
        This many documents stay, even if they are copies.
    texts : TextSource, optional
    """
    filled = np.flatnonzero(lengths)
    originals: Ints = np.arange(len(lengths))
    room = int(min(tuning.MAX_DOCUMENTS, tuning.MAX_ENTRIES / lengths[filled].mean()))
    room = max(at_least, room)

    def gather(rows: Ints, share: float) -> tuple[Sample, Ints]:
        rows = np.sort(rows)
        counts = take_rows(blocks, lambda own: np.isin(own, rows))
        distinct, standing_for = distinct_documents(counts, rows, at_least, texts), originals.copy()
        standing_for[rows] = distinct.originals
        standing_for = standing_for[standing_for]
        n_copies = np.bincount(standing_for)[distinct.rows]
        return _weigh(distinct, share, n_copies, len(filled)), standing_for

    if len(filled) <= room:
        sample, originals = gather(filled, 1)
        training = whole_block(scale_rows(sample.distinct.counts, sample.weights))
        return Collection(sample, LocalBlocks.of(training), originals)

    # Sorting by hash shuffles the different documents, in a way that no input order changes.
    _, first, kinds, n_equal = np.unique(hashes, True, True, True)
    originals = np.where(lengths > 0, first[kinds], originals)
    shuffled = first[np.argsort(n_equal < tuning.ANSWER_COPIES, kind="stable")]
    shuffled = shuffled[lengths[shuffled] > 0]
    chosen, share = shuffled if len(shuffled) >= at_least else filled[:room], 1.0
    if len(shuffled) > room:
        n_worst = int(tuning.WORST_SHARE * room)
        drawn, others = np.split(shuffled, [room - n_worst])
        share, n_pilot = len(drawn) / len(shuffled), max(n_worst, at_least)
        trial = gather(drawn[:n_pilot], n_pilot / len(shuffled))[0]
        fits = _fits(blocks, pilot(trial), trial.distinct.boilerplate)[others]
        chosen = np.concatenate([drawn, others[np.argsort(fits, kind="stable")[:n_worst]]])
    sample, originals = gather(chosen, share)
    return Collection(sample, _weighted_blocks(blocks, originals, sample), originals)


def _weigh(distinct: Distinct, share: float, n_copies: Ints, n_documents: int) -> Sample:
    """Count each document once, unless it is an answer that many give, or is very long."""
    least = np.clip(tuning.ANSWER_SHARE * n_documents, tuning.SUBTOPIC_SIZE, tuning.ANSWER_COPIES)
    is_short = np.diff(distinct.counts.indptr) <= tuning.ANSWER_WORDS
    answers = np.flatnonzero(is_short & (n_copies >= least))
    answers = answers[np.argsort(-n_copies[answers], kind="stable")][: tuning.MAX_AUTO_TOPICS // 2]
    lengths = row_sums(distinct.counts)
    weights = _length_cap(lengths, np.median(lengths))
    weights[answers] = n_copies[answers]
    return Sample(distinct, share, weights, answers)


def _length_cap(lengths: Floats, median: float | np.floating) -> Floats:
    """Return weights that keep a huge document from taking over a topic's words."""
    return np.minimum(1, tuning.MAX_LENGTH_RATIO * median / np.maximum(lengths, 1e-20))


def _fits(blocks: Blocks, word_counts: Floats, boilerplate: Boilerplate) -> Floats:
    """Return how much likelier, per word, each document is in its best theme than in general."""
    totals = word_counts.sum(axis=1, keepdims=True) + 1
    lifts = (word_counts / np.maximum(word_counts.sum(axis=0), 1e-20)) / (totals / totals.sum())
    # One or two documents of a theme in the sample must not make the rest look explained.
    known = word_counts**2 / (word_counts**2 + tuning.HALF_WEIGHT_COUNT**2)
    gains = known * np.log1p(lifts) - np.float32(np.log(2))

    def judge(block: Block) -> Floats:
        counts = boilerplate.removed_from(block.counts)
        counts = with_values(counts, np.log1p(counts.data))
        # The ones keep texts of a word or two, of which little can be said, from looking worst.
        return ((counts @ gains).max(axis=1) + 1) / (row_sums(counts) + 1)

    return np.concatenate(list(blocks.map(judge)))


def _weighted_blocks(blocks: Blocks, originals: Ints, sample: Sample) -> Blocks:
    """Treat every block as the sample was treated."""
    weights = (originals == np.arange(len(originals))).astype(np.float32)
    weights[sample.distinct.rows[sample.answers]] = sample.weights[sample.answers]
    boilerplate, median = sample.distinct.boilerplate, np.median(row_sums(sample.distinct.counts))

    def weigh(block: Block) -> Block:
        counts = boilerplate.removed_from(block.counts)
        kept = scale_rows(
            counts, weights[block.rows] * _length_cap(row_sums(counts), median)
        ).copy()
        kept.eliminate_zeros()
        return replace(block, counts=kept)

    return blocks.apply(weigh)
