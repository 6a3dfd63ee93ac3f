"""Which rows have which topic, at every level, and which rows are not independent."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Array, Bools, Counts, Ints, one_hot
from topicsieve.themes.repeats import content_hashes

# Texts with the same terms are copies if they have this many. Lower values also join people who
# happen to write the same few words, which costs power; higher ones take copies for evidence.
_TERMS_OF_A_COPY = 4


@dataclass(frozen=True)
class Indicators:
    """Main topics, mentions and subtopics side by side, so that one test serves them all.

    Attributes
    ----------
    matrix : sparse matrix of shape (n_rows, n_items)
        1 where a row has the item. An item is a topic or a subtopic, as main or as mentioned.
    items : polars.DataFrame of n_items rows
        Each one's ``item`` (its column), ``level`` ("topic" or "subtopic"), ``basis`` ("main" or
        "mention"), ``topic``, ``subtopic`` and ``name``.
    counted : ndarray of shape (n_rows,), bool
        The rows that have a main topic. No other is in any total.
    clusters : ndarray of shape (n_rows,)
        Numbers from 0. Rows with the same one are not independent: see `find_clusters`.
    unit : str
        What a row is: "document" or "passage".
    """

    matrix: Counts
    items: pl.DataFrame
    counted: Bools
    clusters: Ints
    unit: str = "document"

    @classmethod
    def of(
        cls,
        main: Ints,
        names: list[str],
        *,
        mentions: Counts | None = None,
        subtopics: tuple[Ints, pl.DataFrame] | None = None,
        subtopic_mentions: Counts | None = None,
        clusters: Ints | None = None,
        unit: str = "document",
    ) -> Self:
        """Gather the topics of some rows.

        Parameters
        ----------
        main : ndarray of shape (n_rows,)
            Each row's main topic, or -1.
        names : list of str
            The topics' names, masked.
        mentions : sparse matrix of shape (n_rows, n_topics), optional
        subtopics : (ndarray of shape (n_rows,), polars.DataFrame), optional
            Each row's subtopic or -1, and each subtopic's ``topic`` and masked ``name``.
        subtopic_mentions : sparse matrix of shape (n_rows, n_subtopics), optional
        clusters : ndarray of shape (n_rows,), optional
            By default all rows are independent.
        unit : str, default "document"
        """
        topics = pl.DataFrame(
            {"topic": range(len(names)), "subtopic": None, "name": names},
            {"topic": pl.Int64, "subtopic": pl.Int64, "name": pl.String},
        )
        blocks = {("topic", "main"): (one_hot(main, len(names)), topics)}
        if mentions is not None:
            blocks["topic", "mention"] = mentions, topics
        if subtopics is not None:
            numbers, table = subtopics
            table = table.select("topic", subtopic=pl.int_range(pl.len()), name="name")
            table = table.cast(topics.schema)
            blocks["subtopic", "main"] = one_hot(numbers, len(table)), table
            if subtopic_mentions is not None:
                blocks["subtopic", "mention"] = subtopic_mentions, table
        items = pl.concat(
            table.select(pl.lit(level).alias("level"), pl.lit(basis).alias("basis"), pl.all())
            for (level, basis), (_, table) in blocks.items()
        )
        return cls(
            sparse.hstack([matrix for matrix, _ in blocks.values()], "csr", np.float64),
            items.with_columns(item=pl.int_range(pl.len())),
            main >= 0,
            np.arange(len(main)) if clusters is None else clusters,
            unit,
        )

    def take(self, rows: Array) -> Self:
        """Return the same for some rows, given as positions or as a mask."""
        if rows.dtype == bool and rows.all():  # Each copy of millions of rows would count.
            return self
        return replace(
            self, matrix=self.matrix[rows], counted=self.counted[rows], clusters=self.clusters[rows]
        )

    def of_topics(self) -> Self:
        """Return the same without the subtopics, which come last."""
        items = self.items.filter(level="topic")
        return replace(self, matrix=self.matrix[:, : len(items)], items=items)

    @cached_property
    def clustered(self) -> bool:
        """Whether any two rows share a cluster."""
        return bool(np.bincount(self.clusters).max(initial=0) > 1)

    def subject(self, item: int) -> str:
        """Return the words with which a sentence about an item begins."""
        row: dict[str, Any] = self.items.row(item, named=True)
        kind = "Counting every mention, the" if row["basis"] == "mention" else "The"
        return f"{kind} {row['level']} “{row['name']}”"


def fingerprints(counts: Counts) -> Array:
    """Return a hash of each row's terms, or 0 if they are too few to make it a copy."""
    return content_hashes(counts) * (np.diff(counts.indptr) >= _TERMS_OF_A_COPY)


def find_clusters(owners: Ints, hashes: Array) -> Ints:
    """Give one number to the rows of one owner, and to those of owners that are copies.

    Parameters
    ----------
    owners : ndarray of shape (n_rows,)
        The document or the respondent of each row, numbered from 0.
    hashes : ndarray of shape (n_rows,)
        The rows' `fingerprints`.

    Returns
    -------
    ndarray of shape (n_rows,)
    """
    whole = np.zeros(owners.max(initial=-1) + 1, np.uint64)
    np.add.at(whole, owners, hashes)
    _, first, kinds = np.unique(whole, return_index=True, return_inverse=True)
    originals = np.where(whole > 0, first[kinds], np.arange(len(whole)))
    return np.unique(originals[owners], return_inverse=True)[1]
