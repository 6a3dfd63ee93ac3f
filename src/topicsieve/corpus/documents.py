"""The `Corpus`: documents with their ids and other columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import polars as pl
from sklearn.base import clone

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Ints
from topicsieve.corpus.kinds import as_token_lists, check_documents
from topicsieve.corpus.writers import choose_format, write_counts
from topicsieve.errors import InputError
from topicsieve.readers.columns import as_column, as_table, find_id_column, find_text_column, listed
from topicsieve.readers.counts import MAIN_MODALITY, Bags, column_names
from topicsieve.readers.reading import read_batches, read_files
from topicsieve.readers.source import Paths, ReadOptions, Source
from topicsieve.readers.tables import TableDocuments
from topicsieve.text.scanning import Texts
from topicsieve.text.tokens import Tokens
from topicsieve.text.word_counts import WordCounts

if TYPE_CHECKING:
    from topicsieve.corpus.pipeline import TextPipeline

Kind = Literal["texts", "tokens", "counts"]


class Corpus:
    """Documents, with their ids and any other columns.

    Parameters
    ----------
    documents : texts, token lists, count matrix or data frame
        One for each row. None and NaN are empty documents. A frame of numbers is a count matrix
        whose column names are the words; any other frame needs an obvious text column.
    ids : sequence of length n_documents, default None
        A name for each document. None means a frame's column "id", or else row numbers from 0.
    columns : data frame or dict of columns, default None
        Anything else that is known about the documents. None means a frame's own columns.
    vocabulary : sequence of str of length n_words, default None
        The word in each column of a count matrix.
    modalities : dict of str to token lists, default None
        Further tokens by name, such as ``{"tags": [["billing"], [], ...]}``.

    Attributes
    ----------
    kind : {"texts", "tokens", "counts"}
        What the documents are.
    table : polars.DataFrame of shape (n_documents, n_columns)
        The input's own columns in their order. It has none if there were none.
    source : Source or None
        What `Corpus.read` found: path, format, encoding, and the text and id columns.
    file_rows : polars.Series of length n_documents, or None
        Each document's row in its CSV file, worksheet or file of lines, as a spreadsheet numbers
        it: from 1, with the header and blank rows counted. None for other input.

    Examples
    --------
    >>> corpus = Corpus(["card not working", None], columns={"channel": ["chat", "phone"]})
    >>> len(corpus), corpus.kind, corpus[1:].table["channel"].to_list()
    (2, 'texts', ['phone'])
    """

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
                own_ids = (
                    None if ids is not None else find_id_column(frame, "the data frame", "ids")
                )
                ids = frame[own_ids] if own_ids else ids
                advice = "Pass the column of texts alone, or Corpus(frame[name], columns=frame)."
                documents = frame[find_text_column(frame, "the data frame", [own_ids], advice)]

        self.kind: Kind
        self.source: Source | None = None
        self.file_rows: pl.Series | None = None
        # False for a matrix that came without a vocabulary, whose columns have only a position.
        self.has_words = True
        # True for a pipeline's own output, whose words are not to be respelled.
        self.holds_terms = False
        # Each modality by name, the main one first.
        self.content: dict[str, Texts | Tokens]
        main = documents if isinstance(documents, Tokens) else check_documents(documents)
        if isinstance(main, Sequence | pl.Series | Tokens):
            if vocabulary is not None:
                raise InputError("Only a count matrix takes a vocabulary; these are not counts.")
            self.kind = "tokens" if isinstance(main, Tokens) else "texts"
        else:
            carried = documents.vocabulary if isinstance(documents, WordCounts) else ()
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
        self.table = pl.DataFrame() if columns is None else as_table(columns)
        if columns is not None and self.table.width:
            self._check_length("columns", self.table)

    @classmethod
    def read(
        cls,
        path: Paths,
        text_column: str | Sequence[str] | None = None,
        id_column: str | None = None,
        *,
        encoding: str | None = None,
        format: str | None = None,
        sheet: str | int | None = None,
        header_row: int | None = None,
        modalities: Sequence[str] | Mapping[str, str | None] = (),
        vocabulary: str | PathLike[str] | None = None,
    ) -> Self:
        """Read documents from files.

        An option that is None is found from the file, and recorded in ``source``.

        Parameters
        ----------
        path : str, path or list of these
            A file, a folder, a pattern such as "mail/*.csv", or "-" for standard input.
        text_column : str or list of str, default None
            The column of texts. Case does not matter, and "subject+body" joins two columns into one
            text. A list names several questions: each answer is then a document, with the columns
            ``respondent``, ``question`` and ``answer``.
        id_column : str, default None
            The column that names each document.
        encoding : str, default None
            A name that Python knows, such as "utf-8" or "cp1252".
        format : str, default None
            Such as "csv", "excel", "jsonl", "lines", "ris" or "mbox". docs/input.md lists them all.
        sheet : str or int, default None
            A workbook's sheet, by name or by position from 1.
        header_row : int, default None
            The row that names the columns, from 1; 0 if there is none.
        modalities : list of str or dict, default ()
            For a table, columns of tags to add as modalities. Their cells are split at commas,
            semicolons and bars, or at a dict's characters (None for not at all). For Vowpal
            Wabbit and UCI, the modalities to keep, the main one first.
        vocabulary : str or path, default None
            The word list of a UCI, Matrix Market or LDA-C file, if it does not lie beside it.

        Returns
        -------
        Corpus
            A document for each row, record or file.
        """
        options = (encoding, format, sheet, header_row, modalities, vocabulary)
        return cls._from_files(read_files(path, ReadOptions(text_column, id_column, *options)))

    @classmethod
    def batches(cls, path: Paths, size: int = 10_000, **options: Any) -> Iterator[Self]:
        """Read as `read` does, but a part at a time, in bounded memory.

        Workbooks, single JSON values, references, chats and standard input are held whole while
        they are read.

        Parameters
        ----------
        path : str, path or list of these
            As for `read`.
        size : int, default 10000
            The most rows in a batch.
        **options
            The options of `read`.

        Returns
        -------
        iterator of Corpus
            The documents in order. Row numbers that serve as ids run on from batch to batch.
        """
        known = [field.name for field in fields(ReadOptions) if field.name != "size"]
        if unknown := sorted(options.keys() - known):
            raise InputError(f'There is no option "{unknown[0]}"; there are {listed(known)}.')
        parts = read_batches(path, ReadOptions(**options, size=whole_number("size", size)))

        def numbered() -> Iterator[Self]:
            first_row = 0
            for batch in map(cls._from_files, parts):
                batch.first_row = first_row
                first_row += len(batch)
                yield batch

        return numbered()

    def write(
        self,
        path: str | PathLike[str],
        format: str | None = None,
        *,
        pipeline: "TextPipeline | None" = None,
    ) -> None:
        """Write the counts as Vowpal Wabbit, or as UCI with its vocabulary beside it.

        Parameters
        ----------
        path : str or path
            The file to write. A name that ends in ".gz" is packed.
        format : {"vw", "uci"}, default None
            None means UCI for a name that holds "docword" or ends in ".uci", and else "vw".
        pipeline : TextPipeline, default None
            What turns the documents into counts. Unless it is fitted, a copy is fitted on them.
            None means ``TextPipeline()``.
        """
        # A pipeline takes a corpus, so its module can be imported only after this one.
        from topicsieve.corpus.pipeline import TextPipeline

        format = choose_format(Path(path), format)
        if pipeline is not None and hasattr(pipeline, "vocabulary_"):
            counts = pipeline.transform(self)
        else:
            pipeline = TextPipeline() if pipeline is None else clone(pipeline)
            counts = pipeline.fit_transform(self)
        words = pipeline.vocabulary_
        write_counts(Path(path), format, self.ids, counts, words, pipeline.modalities_)

    @classmethod
    def of_tokens(cls, content: Mapping[str, Tokens], kind: Kind, *, ids: Any = None) -> Self:
        """Make a corpus from tokens that are already numbered.

        Parameters
        ----------
        content : dict of str to Tokens
            Each modality by name, the main one first.
        kind : {"tokens", "counts"}
            Whether the tokens are in the order in which they were written.
        ids : sequence of length n_documents, default None
            A name for each document. None means row numbers from 0.

        Returns
        -------
        Corpus
        """
        corpus = cls(next(iter(content.values())), ids=ids)
        corpus.kind, corpus.content = kind, dict(content)
        return corpus

    @classmethod
    def _from_files(cls, found: TableDocuments | tuple[list[Bags], Source]) -> Self:
        if isinstance(found, TableDocuments):
            corpus = cls(found.texts, ids=found.ids, columns=found.table, modalities=found.tags)
            corpus.source, corpus.file_rows = found.source, found.file_rows
            return corpus
        blocks, source = found
        first, content = blocks[0], {}
        for name in first.modalities:
            parts = [Tokens.from_ids(*block.modalities[name]) for block in blocks]
            content[name] = parts[0] if len(parts) == 1 else Tokens.concatenate(parts)
        ids = [block.ids for block in blocks if block.ids is not None]
        corpus = cls.of_tokens(
            content,
            "tokens" if first.in_order else "counts",
            ids=pl.concat(ids) if len(ids) == len(blocks) else None,
        )
        corpus.has_words, corpus.source = first.has_words, source
        return corpus

    @property
    def modalities(self) -> list[str]:
        """The names of the modalities, the main one first."""
        return list(self.content)

    def tokens(self, modality: str) -> Tokens:
        """Return one modality as numbered tokens.

        Parameters
        ----------
        modality : str
            A name in ``modalities``.

        Returns
        -------
        Tokens
            Its tokens, or empty documents if it is raw text or is not there.
        """
        content = self.content.get(modality)
        return content if isinstance(content, Tokens) else Tokens.empty(len(self))

    @property
    def further_modalities(self) -> dict[str, Tokens]:
        """The tokens of every modality but the main one."""
        return {name: self.tokens(name) for name in self.modalities[1:]}

    @cached_property
    def texts(self) -> pl.Series | None:
        """The raw texts as a Polars series of strings, or None for tokens and counts."""
        main = self._main
        return None if isinstance(main, Tokens) else as_column("text", main)

    @property
    def ids(self) -> pl.Series:
        """The documents' ids as a Polars series: as given, or else the row numbers from 0."""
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
        """Replace the documents by counts of their terms.

        Parameters
        ----------
        counts : dict of str to Tokens
            The weighted tokens of each modality, the main one first.

        Returns
        -------
        Corpus
            A copy with the same rows, ids and columns.
        """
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
        part.file_rows = None if self.file_rows is None else self.file_rows.gather(taken)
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


def as_corpus(documents: Any) -> Corpus:
    """Return anything that ``fit`` takes as a `Corpus`. A ``pathlib.Path`` is read."""
    if isinstance(documents, Corpus):
        return documents
    return Corpus.read(documents) if isinstance(documents, PathLike) else Corpus(documents)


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
    if isinstance(content, Sequence):
        return [content[row] for row in rows]
    return content.take(rows) if isinstance(content, Tokens) else content.gather(rows)
