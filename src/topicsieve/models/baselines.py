"""Measuring a model's `Baseline` at the end of its fit."""

from collections.abc import Callable
from functools import reduce

from topicsieve.arrays import Counts, Floats
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.passes import Block
from topicsieve.models.shares import main_topics, topic_sizes
from topicsieve.tables.baseline import Baseline, Tally


def baseline_of_counts(counts: Counts, theta: Floats, pruned: Counts | None) -> Baseline:
    """Measure documents in memory. ``pruned`` counts the words that the vocabulary left out."""
    tally = Tally.of(counts, main_topics(theta), theta.shape[1])
    return tally.baseline(None if pruned is None or not len(tally.rows) else pruned[tally.rows])


def baseline_of_blocks(
    blocks: Blocks, infer: Callable[[Counts], Floats], own_counts: Callable[[Counts], Counts]
) -> tuple[Floats, Baseline]:
    """Return `topic_sizes` and the baseline, from one pass over the blocks."""

    def measure(block: Block) -> tuple[Floats, Tally]:
        theta = infer(block.counts)
        counts, main = own_counts(block.counts), main_topics(theta)
        tally = Tally.of(counts, main, theta.shape[1], block.rows.start)
        return topic_sizes(block.counts, theta), tally

    sizes, tally = reduce(lambda a, b: (a[0] + b[0], a[1].joined(b[1])), blocks.map(measure))
    return sizes, tally.baseline()
