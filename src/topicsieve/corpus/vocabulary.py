"""Choosing the vocabulary from the words' frequencies."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import polars as pl

from topicsieve.corpus.tokens import Tokens
from topicsieve.errors import InputError

# Below this many texts, even a word that one document holds is a fair part of the corpus.
_FEW_DOCUMENTS = 100
# The default cap on words of texts. It bounds a model's size and binds only on large corpora.
_MOST_WORDS = 100_000


def word_frequencies(tokens: Tokens) -> pl.DataFrame:
    """Return the table of each word's number of documents and total count."""
    documents, totals = tokens.tally()
    words = pl.Series(tokens.words, dtype=pl.String)
    return pl.DataFrame({"word": words, "documents": documents, "count": totals})


@dataclass(frozen=True)
class Pruning:
    """The least and most documents that a word may be in, and the most words to keep."""

    least: float
    most: float
    most_words: int | None

    @classmethod
    def from_settings(
        cls, min_df: Any, max_df: Any, max_words: Any, *, n_documents: int, texts: bool
    ) -> Self:
        """Resolve shares and "auto", which prunes texts only."""
        if min_df == "auto":
            min_df = 2 if texts and n_documents >= _FEW_DOCUMENTS else 0
        if max_words == "auto":
            max_words = _MOST_WORDS if texts else None
        if max_words is not None and not (
            isinstance(max_words, int | np.integer) and max_words >= 1
        ):
            raise InputError(f"max_words must be a whole number above zero, not {max_words!r}.")
        least = _as_documents("min_df", min_df, n_documents)
        return cls(
            least,
            _as_documents("max_df", max_df, n_documents),
            None if max_words is None else int(max_words),
        )

    def judge(
        self, frequencies: pl.DataFrame, stop: Collection[str], keep: Collection[str]
    ) -> pl.DataFrame:
        """Add the column ``reason``: why a word is removed, or null if it stays."""
        word, documents = pl.col("word"), pl.col("documents")
        kept = word.is_in(pl.Series(list(keep), dtype=pl.String).implode())
        judged = frequencies.with_columns(
            reason=pl.when(kept)
            .then(None)
            .when(word.is_in(pl.Series(list(stop), dtype=pl.String).implode()))
            .then(pl.lit("stop word"))
            .when(documents < self.least)
            .then(pl.lit("rare"))
            .when(documents > self.most)
            .then(pl.lit("common"))
        )
        if self.most_words is None or judged["reason"].null_count() <= self.most_words:
            return judged
        # Ties fall to the alphabet, so that the order of the rows does not matter.
        ranked = (
            judged.filter(pl.col("reason").is_null())
            .sort(kept, "documents", "count", "word", descending=[True, True, True, False])
            .get_column("word")
        )
        beyond = word.is_in(ranked[self.most_words :].implode()) & ~kept
        return judged.with_columns(reason=pl.when(beyond).then(pl.lit("rare")).otherwise("reason"))


def _as_documents(name: str, value: Any, n_documents: int) -> float:
    if isinstance(value, Integral) and int(value) >= 0:
        return int(value)
    if isinstance(value, Real) and 0 <= float(value) <= 1:
        return round(float(value) * n_documents, 6)
    raise InputError(
        f"{name} must be a number of documents (an int) or a share of them (a float from 0 to 1), "
        f"not {value!r}."
    )
