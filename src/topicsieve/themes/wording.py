"""What the wording of short texts says beyond their counted words.

Runs of a few letters, across spaces too, catch what counting leaves out: a word seen once that
shares a part with others, a misspelling, a lone Chinese character, a turn of phrase.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, document_frequencies, row_sums
from topicsieve.themes.products import times
from topicsieve.themes.repeats import content_hashes
from topicsieve.themes.weights import rarity, unit_rows

RUN_LETTERS = 5
# Wording adds nothing once the median text has more different words than this.
MOST_WORDS = 30
# So many characters of each text are read.
OPENING = 400
# A collection whose counted words have more letters has less to gain, and would wait for seconds.
MOST_LETTERS = 2_000_000
# How far the wording moves a document, beside its own vector at 1. Stock phrases mislead from 1 up.
PULL = 0.6
# A run's say is damped as if so many more documents had it, with nothing else in common.
DOUBT = 2
_HASH_BITS, _HASH_FACTOR = 22, np.uint32(0x9E3779B1)


class Wording(NamedTuple):
    """Each text's opening, and the number of its counted words."""

    openings: pl.Series
    lengths: Floats

    def runs(self, counts: Counts, rows: Ints) -> Counts:
        """Return the `letter_runs` of these rows, whose words the search sees as ``counts``.

        A text that has lost a repeated passage gets none, or the passage would count after all.
        """
        whole = row_sums(counts) == self.lengths[rows]
        return letter_runs(self.openings.gather(rows).scatter(np.flatnonzero(~whole), ""))


def read_wording(counts: Counts, spell: Callable[[], pl.Series]) -> Wording | None:
    """Return the wording, unless the texts are long or too many. ``spell`` writes them out."""
    lengths = np.diff(counts.indptr)
    too_many = np.minimum(lengths * RUN_LETTERS, OPENING).sum() > MOST_LETTERS
    if too_many or np.median(lengths[lengths > 0]) > MOST_WORDS:
        return None
    # Spaced out like this, a Chinese character makes runs by itself.
    openings = " " + spell().str.head(OPENING).str.replace_all(r"\p{Han}", "  $0 ")
    # Of texts with the same words the search reads one, and the rows' order must not say which.
    table = pl.DataFrame({"opening": openings, "words": content_hashes(counts)})
    return Wording(table.select(pl.col("opening").min().over("words"))[:, 0], row_sums(counts))


def letter_runs(openings: pl.Series) -> Counts:
    """Return texts x runs, with a 1 where a text has a run that occurs more than once."""
    letters = np.frombuffer(openings.str.join().item().encode("utf-32-le"), np.uint32)
    owners = np.repeat(np.arange(len(openings), dtype=np.int32), openings.str.len_chars())
    n_runs = max(len(letters) - RUN_LETTERS + 1, 0)
    hashes = np.zeros(n_runs, np.uint32)
    for offset in range(RUN_LETTERS):
        hashes = (hashes + letters[offset : offset + n_runs]) * _HASH_FACTOR
    inside = owners[:n_runs] == owners[RUN_LETTERS - 1 :]
    owners, hashes = owners[:n_runs][inside], hashes[inside] >> (32 - _HASH_BITS)
    repeated = np.bincount(hashes) > 1
    kept = repeated[hashes]
    cells = (owners[kept], (repeated.cumsum() - 1)[hashes[kept]])
    shape = (len(openings), max(repeated.sum(), 1))
    return sparse.csr_matrix((np.ones(kept.sum(), bool), cells), shape).astype(np.float32)


def drawn_together(vectors: Floats, runs: Counts, n_jobs: int | None = 1) -> Floats:
    """Move each unit vector towards those of the other documents that share its runs."""
    centred, others = vectors - vectors.mean(axis=0), document_frequencies(runs) - 1
    says = (rarity(runs) * (others > 0) / (others + DOUBT)).astype(np.float32)
    pulls = times(runs, says[:, None] * times(runs.T, centred, n_jobs), n_jobs)
    pulls -= (runs @ says)[:, None] * centred
    return unit_rows(vectors + PULL * unit_rows(pulls))
