"""The documents as the search and the fit should see them: each once, and none too heavy."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Ints, row_sums, scale_rows
from topicsieve.themes.repeats import Passages, content_order, find_passages, originals

# No document weighs more than this many median ones, so that none can take over a topic's words.
HEAVIEST = 10


class Distinct(NamedTuple):
    """A collection without its repeats, in an order that owes nothing to the input's.

    Attributes
    ----------
    counts : the distinct documents, less the repeated passages.
    rows : the input row of each of them.
    originals : for each input row, the row that stands for it: itself unless it is a copy.
    """

    counts: Counts
    rows: Ints
    originals: Ints
    passages: Passages


def distinct_documents(counts: Counts, at_least: int = 1) -> Distinct:
    """Leave out empty rows, and also passages and copies if ``at_least`` documents remain."""
    rows = content_order(counts)
    ordered = counts[rows]
    passages = find_passages(ordered)
    cleaned = passages.removed_from(ordered)
    first = originals(cleaned)
    kept = np.flatnonzero((first == np.arange(len(rows))) & (np.diff(cleaned.indptr) > 0))
    standing_for = np.arange(counts.shape[0])
    if len(kept) < at_least:
        return Distinct(ordered, rows, standing_for, Passages(passages.words[:0]))
    standing_for[rows] = rows[first]
    return Distinct(cleaned[kept], rows[kept], standing_for, passages)


def capped(counts: Counts, median: float | None = None) -> Counts:
    """Scale down the documents that are far longer than the median: theirs, unless it is given."""
    lengths = np.maximum(row_sums(counts), 1e-20)
    return scale_rows(counts, np.minimum(1, HEAVIEST * (median or np.median(lengths)) / lengths))
