"""Which topics' documents hold each word, for searching without the documents at hand."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from topicsieve.arrays import Counts, Ints

TOPICS_PER_WORD = 8


def word_index(by_topic: Counts, words: Sequence[str], main_topics: Ints) -> pl.DataFrame:
    """Return a row for each word in use, the most widely held first.

    ``by_topic`` counts the documents that hold each word: those without a topic, then each topic's.
    ``documents`` is their total. ``topics`` lists those in which the word stands out most, with -1
    for no topic, and ``holders`` how many documents of each hold it.
    """
    holders, sizes = by_topic.tocoo(), np.bincount(main_topics + 1)
    cells = pl.DataFrame(
        {
            "column": holders.col,
            "topics": holders.row - 1,
            "holders": holders.data.astype(np.int64),
            # Between the count, which hides small topics, and the share, which hides large ones.
            "weight": holders.data / np.sqrt(sizes[holders.row]),
        }
    )
    return (
        cells.sort("column", "weight", "topics", descending=[False, True, False])
        .group_by("column", maintain_order=True)
        .agg(pl.col("topics", "holders").head(TOPICS_PER_WORD), documents=pl.sum("holders"))
        .sort("documents", descending=True, maintain_order=True)
        .select(
            pl.lit(pl.Series("word", words, pl.String)).gather("column"),
            "documents",
            "topics",
            "holders",
        )
    )
