"""Searching a collection of any size in bounded time and memory.

A random sample holds too few documents of a small theme to show it. So a first search of a
random sample says which documents of the whole collection its themes explain worst, and a second
search reads those beside a random sample. An unseen theme is among them in full.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, row_sums, scale_rows, with_values
from topicsieve.engine.blocks import Blocks, LocalBlocks, take_rows, whole_block
from topicsieve.engine.e_step import Block
from topicsieve.themes.distinct import Distinct, capped, distinct_documents
from topicsieve.themes.repeats import Passages, content_hashes
from topicsieve.themes.search import Themes

# The most that one search reads, which takes about 1 GB.
MAX_DOCUMENTS = 120_000
MAX_ENTRIES = 10_000_000
# The part of that which goes to the documents explained worst. They hold much junk too.
WORST_SHARE = 1 / 3
# A group half knows a word that it has so many times.
WELL_KNOWN = 10

# From distinct documents, their row numbers, and the share of the collection that was drawn.
Search = Callable[[Counts, Ints, float], Themes]


class Survey(NamedTuple):
    """The themes of a collection, and what EM should fit them to.

    ``originals`` has for each row the row that stands for it: itself, unless it is a copy.
    """

    themes: Themes
    training: Blocks
    originals: Ints
    passages: Passages


def survey(blocks: Blocks, search: Search, at_least: int) -> Survey:
    """Search all documents, or a sample. At least so many stay, even if they are copies."""
    described = list(blocks.map(lambda b: (content_hashes(b.counts), np.diff(b.counts.indptr))))
    hashes, lengths = (np.concatenate(parts) for parts in zip(*described, strict=True))
    filled = np.flatnonzero(lengths)
    room = max(at_least, int(min(MAX_DOCUMENTS, MAX_ENTRIES / lengths[filled].mean())))
    if len(filled) <= room:
        distinct = _gather(blocks, np.arange(len(lengths)), at_least)
        training = LocalBlocks.of(whole_block(capped(distinct.counts)))
        themes = search(distinct.counts, distinct.rows, 1)
        return Survey(themes, training, distinct.originals, distinct.passages)

    # Sorting by hash shuffles the different documents, in a way that no input order changes.
    _, first, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    originals = np.where(lengths > 0, first[kinds], np.arange(len(lengths)))
    shuffled = first[lengths[first] > 0]
    chosen = shuffled if len(shuffled) >= at_least else filled[:room]
    share = 1.0
    if len(shuffled) > room:
        n_worst = int(WORST_SHARE * room)
        drawn, others = np.split(shuffled, [room - n_worst])
        share, trial = len(drawn) / len(shuffled), np.sort(drawn[: max(n_worst, at_least)])
        distinct = _gather(blocks, trial, at_least)
        themes = search(distinct.counts, trial[distinct.rows], len(trial) / len(shuffled))
        fits = _fits(blocks, themes, distinct.passages)[others]
        chosen = np.concatenate([drawn, others[np.argsort(fits, kind="stable")[:n_worst]]])
    chosen = np.sort(chosen)
    distinct = _gather(blocks, chosen, at_least)
    themes = search(distinct.counts, chosen[distinct.rows], share)
    originals[chosen] = chosen[distinct.originals]
    originals = originals[originals]
    return Survey(themes, _discounted(blocks, originals, distinct), originals, distinct.passages)


def _gather(blocks: Blocks, rows: Ints, at_least: int) -> Distinct:
    """Return the distinct documents among these rows, numbered by their place in ``rows``."""
    return distinct_documents(take_rows(blocks, lambda own: np.isin(own, rows)), at_least)


def _fits(blocks: Blocks, themes: Themes, passages: Passages) -> Floats:
    """Return how much likelier, per word, each document is in its best group than in general."""
    totals = themes.start.sum(axis=1, keepdims=True) + 1
    lifts = (themes.start / np.maximum(themes.start.sum(axis=0), 1e-20)) / (totals / totals.sum())
    # One or two documents of a theme in the sample must not make the rest look explained.
    known = themes.start**2 / (themes.start**2 + WELL_KNOWN**2)
    gains = known * np.log1p(lifts) - np.float32(np.log(2))

    def judge(block: Block) -> Floats:
        counts = passages.removed_from(block.counts)
        counts = with_values(counts, np.log1p(counts.data))
        # The ones keep texts of a word or two, of which little can be said, from looking worst.
        return ((counts @ gains).max(axis=1) + 1) / (row_sums(counts) + 1)

    return np.concatenate(list(blocks.map(judge)))


def _discounted(blocks: Blocks, originals: Ints, sample: Distinct) -> Blocks:
    """Take the known copies and passages out of each block, as `distinct_documents` does."""
    own = originals == np.arange(len(originals))
    passages, median = sample.passages, float(np.median(row_sums(sample.counts)))

    def discount(block: Block) -> Block:
        kept = scale_rows(passages.removed_from(block.counts), own[block.rows]).copy()
        kept.eliminate_zeros()
        return replace(block, counts=capped(kept, median))

    return blocks.apply(discount)
