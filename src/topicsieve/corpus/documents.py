"""Documents together with their ids and other columns: what readers give and pipelines take."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property, lru_cache
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from topicsieve.arrays import Counts, Ints
from topicsieve.corpus.columns import as_column, as_table, find_text_column, match_column
from topicsieve.corpus.kinds import Texts, as_token_lists, sort_documents
from topicsieve.corpus.source import Source
from topicsieve.corpus.tokens import Tokens
from topicsieve.errors import InputError

Kind = Literal["texts", "tokens", "counts"]

MAIN_MODALITY = "words"
COLUMN_WORDS = "_topicsieve_words"  # The attribute in which a pipeline's counts name their columns.


class BareCorpus:
    """What a ``Corpus`` holds, and all of it but reading and writing."""

    def __init__(
        self,
        documents: Any,
        *,
        ids: Iterable[Any] | None = None,
        columns: Any = None,
        vocabulary: Iterable[str] | None = None,
        modalities: Mapping[str, Iterable[Any]] | None = None,
    ) -> None:
        if hasattr(documents, "columns"):
            frame = as_table(documents)
            if all(kind.is_numeric() or kind == pl.Boolean for kind in frame.dtypes):
                named = all(isinstance(name, str) for name in documents.columns)
                vocabulary = frame.columns if vocabulary is None and named else vocabulary
                documents = frame.to_numpy()
            else:
                columns = frame if columns is None else columns
                own_ids = match_column(frame.columns, "id")
                ids = frame[own_ids] if ids is None and own_ids else ids
                advice = "Pass the column of texts alone, or Corpus(frame[name], columns=frame)."
                documents = frame[find_text_column(frame, "the data frame", [own_ids], advice)]

        self.kind: Kind
        self.source: Source | None = None
        # False for a matrix that came without a vocabulary, whose columns have only a position.
        self.has_words = True
        # True for a pipeline's own output, whose words are not to be respelled.
        self.holds_terms = False
        # Each modality by name, the main one first.
        self.content: dict[str, Texts | Tokens]
        main = documents if isinstance(documents, Tokens) else sort_documents(documents)
        if isinstance(main, list | pl.Series | Tokens):
            if vocabulary is not None:
                raise InputError("Only a count matrix takes a vocabulary; these are not counts.")
            self.kind = "tokens" if isinstance(main, Tokens) else "texts"
        else:
            carried = getattr(documents, COLUMN_WORDS, ())
            if vocabulary is None and len(carried) == main.shape[1] > 0:
                vocabulary = carried
            self.kind, self.has_words = "counts", vocabulary is not None
            main = _matrix_tokens(main, vocabulary)
        self.content = {MAIN_MODALITY: main}

        for name, rows in (modalities or {}).items():
            if name == MAIN_MODALITY:
                raise InputError(f'"{name}" is the main modality; give the other another name.')
            self.content[name] = as_token_lists(rows)
            self._check_length(f'The modality "{name}"', self.content[name])
        self.given_ids = None if ids is None else as_column("id", ids)
        if self.given_ids is not None:
            self._check_length("ids", self.given_ids)
        self.first_row = 0
        self.table = _NO_COLUMNS.clone() if columns is None else as_table(columns)
        if columns is not None and self.table.width:
            self._check_length("columns", self.table)

    @classmethod
    def of_tokens(cls, content: Mapping[str, Tokens], kind: Kind, *, ids: Any = None) -> Self:
        """Return the corpus of these numbered modalities, the main one first."""
        corpus = cls(next(iter(content.values())), ids=ids)
        corpus.kind, corpus.content = kind, dict(content)
        return corpus

    @property
    def modalities(self) -> list[str]:
        """The names of the modalities, the main one first."""
        return list(self.content)

    def tokens(self, modality: str) -> Tokens:
        """Return a modality that is already in tokens, or empty documents if there is none."""
        content = self.content.get(modality)
        return content if isinstance(content, Tokens) else Tokens.empty(len(self))

    @property
    def further_modalities(self) -> dict[str, Tokens]:
        """The tokens of every modality but the main one."""
        return {name: self.tokens(name) for name in self.modalities[1:]}

    @cached_property
    def texts(self) -> pl.Series | None:
        """The raw texts, or None for tokens and counts."""
        main = self._main
        return None if isinstance(main, Tokens) else as_column("text", main)

    @property
    def ids(self) -> pl.Series:
        """The documents' ids: as given, or else the row numbers from 0."""
        if self.given_ids is None:
            return pl.Series("id", self.first_row + np.arange(len(self)))
        return self.given_ids

    @property
    def vocabulary(self) -> list[str] | None:
        """The words of a count matrix's columns, or None."""
        main = self._main
        named = self.kind == "counts" and self.has_words
        return main.words if named and isinstance(main, Tokens) else None

    @property
    def shape(self) -> tuple[int]:
        """The number of documents. It lets scikit-learn split a corpus as it splits an array."""
        return (len(self),)

    @property
    def _main(self) -> Texts | Tokens:
        return next(iter(self.content.values()))

    def with_counts(self, counts: Mapping[str, Tokens]) -> Self:
        """Return the same rows, ids and columns, with these weighted tokens as the documents."""
        other = copy(self)
        vars(other).pop("texts", None)
        other.kind, other.content, other.holds_terms = "counts", dict(counts), True
        return other

    def __len__(self) -> int:
        return len(self._main)

    def __getitem__(self, rows: Any) -> Self:
        """Return the documents at a position, a slice, a list of positions or a mask."""
        if isinstance(rows, tuple):  # scikit-learn asks for corpus[rows, ...].
            rows = rows[0]
        if not isinstance(rows, slice):
            rows = np.asarray(rows)
            rows = rows if rows.size else rows.astype(np.int64)
        taken = np.atleast_1d(np.arange(len(self))[rows])
        part = copy(self)
        vars(part).pop("texts", None)
        part.content = {name: _take(content, taken) for name, content in self.content.items()}
        part.given_ids = self.ids.gather(taken)
        part.table = self.table[taken] if self.table.width else self.table
        return part

    def __repr__(self) -> str:
        details = [f"{len(self):,} documents", self.kind]
        if len(self.content) > 1:
            details.append(f"modalities={self.modalities}")
        if self.table.width:
            details.append(f"columns={self.table.columns}")
        return f"Corpus({', '.join(details)})"

    def _check_length(self, what: str, rows: Any) -> None:
        if len(rows) != len(self):
            raise InputError(
                f"{what} has {len(rows):,} rows, but there are {len(self):,} documents."
            )


_NO_COLUMNS = pl.DataFrame()


@lru_cache(maxsize=4)
def column_names(n_columns: int) -> list[str]:
    """Return the names that stand in for the words of a matrix without a vocabulary."""
    return [f"word{column}" for column in range(n_columns)]


def _matrix_tokens(counts: Counts, vocabulary: Iterable[str] | None) -> Tokens:
    n_columns = counts.shape[1]
    if isinstance(vocabulary, Mapping):  # scikit-learn maps words to columns, gensim the reverse.
        by_column = {
            (value if isinstance(key, str) else key): (key if isinstance(key, str) else value)
            for key, value in vocabulary.items()
        }
        vocabulary = [by_column[column] for column in sorted(by_column)]
    words = column_names(n_columns) if vocabulary is None else list(map(str, vocabulary))
    if len(words) != n_columns:
        raise InputError(
            f"The vocabulary has {len(words):,} words, but the matrix has {n_columns:,} columns."
        )
    if vocabulary is not None and len(set(words)) < len(words):
        repeated = pl.Series(words).filter(pl.Series(words).is_duplicated())[0]
        raise InputError(
            f'The vocabulary holds "{repeated}" twice; each column needs its own word.'
        )
    return Tokens.from_ids(words, counts.indices, counts.indptr, counts.data)


def _take(content: Texts | Tokens, rows: Ints) -> Texts | Tokens:
    if isinstance(content, list):
        return [content[row] for row in rows]
    return content.take(rows) if isinstance(content, Tokens) else content.gather(rows)
