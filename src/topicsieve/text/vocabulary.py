"""Choosing the vocabulary from the words' frequencies."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.arrays import Ints
from topicsieve.errors import InputError
from topicsieve.text.hashing import seed_for
from topicsieve.text.rare_words import (
    FEW_TEXTS,
    MANY_COPIES,
    SEVERAL,
    signatures,
    whole_texts,
    word_sources,
)
from topicsieve.text.tokens import Tokens

# The default cap on words of texts. It bounds a model's size and binds only on large corpora.
_MOST_WORDS = 100_000
VOCABULARY_TABLE = pl.Schema({"word": pl.String, "rare": pl.Boolean})
# In a table of `Frequencies`: no more than one text had the word.
IN_ONE_TEXT = (pl.col("texts") < 2) | (
    (pl.col("source") != SEVERAL) & (pl.col("texts") < MANY_COPIES)
)


@dataclass(frozen=True)
class Frequencies:
    """How often each term occurs in some documents. Those of two batches add up with ``+``.

    ``tables`` has, for each modality, the columns word, documents and count; and texts and source,
    which tell whether a word comes from one text alone (see `rare_words`).
    """

    n_documents: int
    tables: dict[str, pl.DataFrame]

    @classmethod
    def of(cls, terms: dict[str, Tokens], owners: Ints | None = None) -> Self:
        """Tally the tokens of each modality. For passages, ``owners`` numbers each one's text."""
        tables, main = {}, next(iter(terms.values()))
        text_signatures = signatures(whole_texts(main, owners))
        for name, tokens in terms.items():
            documents, totals = tokens.tally()
            texts = whole_texts(tokens, owners)
            n_texts = documents if texts is tokens else texts.tally()[0]
            columns = {
                "word": pl.Series(tokens.words, dtype=pl.String),
                "documents": documents,
                "count": totals,
                "texts": n_texts,
                "source": word_sources(texts, n_texts, text_signatures),
            }
            tables[name] = pl.DataFrame(columns)
        return cls(len(main), tables)

    def __add__(self, other: Self) -> Self:
        tables = self.tables | other.tables
        for name in self.tables.keys() & other.tables.keys():
            both = pl.concat([self.tables[name], other.tables[name]])
            source = pl.col("source").filter(pl.col("texts") > 0)
            tables[name] = both.group_by("word", maintain_order=True).agg(
                pl.col("documents", "count", "texts").sum(),
                source=pl.when(source.min() == source.max()).then(source.min()).otherwise(SEVERAL),
            )
        return type(self)(self.n_documents + other.n_documents, tables)


class Pruning(NamedTuple):
    """The pipeline's settings of the same names."""

    min_df: Any
    max_df: Any
    max_words: Any


def choose_words(
    frequencies: Frequencies,
    pruning: Pruning,
    kind: str,
    stop: Collection[str],
    keep: Collection[str],
) -> tuple[dict[str, pl.DataFrame], pl.DataFrame]:
    """Return each modality's vocabulary, and the main one's removed words with a ``reason``.

    A vocabulary has the columns ``word`` and ``rare``: only one text had it.
    Stop words, ``max_df`` and "auto" act on the main modality alone: a common label is no noise.
    """
    (main, table), *further = frequencies.tables.items()
    n_documents = frequencies.n_documents
    min_df, max_df, max_words = pruning
    plain = Pruning(
        0 if min_df == "auto" else min_df, 1.0, None if max_words == "auto" else max_words
    )
    if kind == "texts":
        min_df = default_min_df(n_documents) if min_df == "auto" else min_df
        pruning = Pruning(min_df, max_df, _MOST_WORDS if max_words == "auto" else max_words)
    else:
        pruning = plain._replace(max_df=max_df)

    judged = {main: _judge(table, pruning, n_documents, stop, keep)}
    judged |= {name: _judge(table, plain, n_documents, (), keep) for name, table in further}
    words = {}
    for name, table in judged.items():
        kept = table.filter(pl.col("reason").is_null())
        # A matrix keeps its columns, in their order, used or not.
        if kind != "counts" or name != main:
            kept = kept.filter(pl.col("documents") > 0).sort("word")
        words[name] = kept.select("word", rare=IN_ONE_TEXT)
    return words, judged[main].drop_nulls("reason").filter(
        pl.col("documents") > 0, pl.col("word") != ""
    )


def rare_words_last(words: pl.DataFrame) -> pl.DataFrame:
    """Shuffle the rare words, and put them last: a place in the alphabet tells much of a word."""
    rare = words.filter("rare").sort("word")
    if rare.is_empty():
        return words
    rng = np.random.default_rng(seed_for(rare["word"].to_list()))
    return pl.concat([words.filter(~pl.col("rare")), rare[rng.permutation(len(rare))]])


def default_min_df(n_texts: int) -> int:
    """Return the number of texts that must hold a word for a model to keep it."""
    return 1 if n_texts < FEW_TEXTS else 2


def _judge(
    table: pl.DataFrame,
    pruning: Pruning,
    n_documents: int,
    stop: Collection[str],
    keep: Collection[str],
) -> pl.DataFrame:
    """Add the column ``reason``: why a word is removed, or null if it stays."""
    most_words = pruning.max_words
    if most_words is not None:
        whole_number("max_words", most_words)
    documents, kept = pl.col("documents"), _among(pl.Series(list(keep), dtype=pl.String))
    judged = table.with_columns(
        reason=pl.when(kept)
        .then(None)
        .when(_among(pl.Series(list(stop), dtype=pl.String)))
        .then(pl.lit("stop word"))
        .when(documents < _as_documents("min_df", pruning.min_df, n_documents))
        .then(pl.lit("rare"))
        .when(documents > _as_documents("max_df", pruning.max_df, n_documents))
        .then(pl.lit("common"))
    )
    if most_words is None or judged["reason"].null_count() <= most_words:
        return judged
    # Ties fall to the alphabet, so that the order of the rows does not matter.
    ranked = judged.filter(pl.col("reason").is_null()).sort(
        kept, "documents", "count", "word", descending=[True, True, True, False]
    )
    beyond = _among(ranked["word"][int(most_words) :]) & ~kept
    return judged.with_columns(reason=pl.when(beyond).then(pl.lit("rare")).otherwise("reason"))


def _among(words: pl.Series) -> pl.Expr:
    return pl.col("word").is_in(words.implode())


def _as_documents(name: str, value: Any, n_documents: int) -> float:
    if isinstance(value, Integral) and int(value) >= 0:
        return int(value)
    if 0 <= value <= 1:
        return round(float(value) * n_documents, 6)
    raise InputError(
        f"{name} must be a number of documents (an int) or a share of them (a float from 0 to 1), "
        f"not {value!r}."
    )
