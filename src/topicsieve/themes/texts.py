"""The texts behind the counts, for the stages that read more than a bag of words."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Bools, Counts, Ints
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.themes import tuning

# Where one sentence ends and the next may begin.
_SENTENCE_END = r"([.!?]\s|[。！？\n])"
# No stage reads further into a text than this many characters, unless it reads the end.
_OPENING = 3000
# The texts that are looked at to see what kind they are.
_N_INSPECTED = 50


@dataclass(frozen=True)
class TextSource:
    """A collection's texts, in memory or on disk.

    Attributes
    ----------
    batches : callable
        Yields all the documents in order.
    hashes : ndarray of shape (n_documents,)
        The same for documents with the same counts.
    pipeline : TextPipeline
        The fitted pipeline that counted them.
    """

    batches: Callable[[], Iterator[Corpus]]
    hashes: Array
    pipeline: TextPipeline

    def read(self, rows: Ints) -> pl.Series:
        """Return the texts of these rows.

        Of the texts with the same counts it gives the first in sorted order, so that the order of
        the rows does not decide which one the search reads.
        """
        wanted, found, start = np.isin(self.hashes, self.hashes[rows]), [], 0
        for batch in self.batches():
            own, start = slice(start, start + len(batch)), start + len(batch)
            table = pl.DataFrame({"hash": self.hashes[own], "text": batch.texts})
            found.append(table.filter(wanted[own]).group_by("hash").min())
        first = pl.concat(found).group_by("hash").min()
        asked = pl.DataFrame({"hash": self.hashes[rows]})
        return asked.join(first, "hash", "left", maintain_order="left")["text"].fill_null("")

    def openings(self, rows: Ints, had_boilerplate: Bools) -> pl.Series:
        """Return how these rows begin. Those that had boilerplate lose their repeated sentences."""
        openings = self.read(rows).str.head(_OPENING)
        if not len(marked := np.flatnonzero(had_boilerplate)):
            return openings
        is_own = pl.col("row").n_unique().over("key") < tuning.BOILERPLATE_DOCUMENTS
        own = sentences(openings.gather(marked)).filter(is_own)
        joined = own.group_by("row").agg(pl.col("sentence").str.join(" ")).sort("row")
        return openings.scatter(marked, "").scatter(marked[joined["row"]], joined["sentence"])

    def are_word_lists(self) -> bool:
        """Tell whether the texts are words in alphabetical order, as some tools export them."""
        texts = self.read(np.unique(self.hashes, return_index=True)[1][:_N_INSPECTED])
        in_order = [a <= b for text in texts for a, b in pairwise(text[:_OPENING].split())]
        return sum(in_order) > tuning.SORTED_SHARE * len(in_order) + _N_INSPECTED

    def count(self, texts: pl.Series) -> Counts:
        """Return the counts of other texts, over the words of the main modality."""
        return self.pipeline.transform(texts)[:, : self.pipeline.n_main_words_]


def sentences(texts: pl.Series) -> pl.DataFrame:
    """Return each ``sentence`` in order, with its text's ``row`` and its letters as a ``key``."""
    parts = texts.str.replace_all(_SENTENCE_END, "$1\0").str.split("\0")
    table = parts.to_frame("sentence").with_row_index("row").explode("sentence")
    key = pl.col("sentence").str.replace_all(r"\P{L}+", "")
    return table.with_columns(key=key).filter(pl.col("key") != "")
