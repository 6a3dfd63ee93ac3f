"""Bringing some documents into memory from blocks that may lie anywhere."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.engine.blocks import Blocks


def take_rows(blocks: Blocks, wanted: Callable[[Ints], Bools]) -> Counts:
    """Return, in order, the documents whose row numbers ``wanted`` marks."""
    parts = blocks.map(lambda block: block.counts[wanted(np.asarray(block.rows))])
    return sparse.vstack(list(parts), format="csr")


def sample_rows(blocks: Blocks, share: float) -> Counts:
    """Return about this share of the documents: the same ones, however the blocks are cut."""
    return take_rows(blocks, lambda rows: sampling_keys(rows) < share)


def sampling_keys(rows: Ints) -> Floats:
    """Return a number from 0 to 1 for each row. The rows with the lowest make an even sample."""
    # Multiples of the golden ratio spread evenly, and fall in step with no period in the rows.
    return rows * 0.6180339887498949 % 1
