"""The ``Corpus``: documents that can be read from files and written to them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from topicsieve.arguments import whole_number
from topicsieve.corpus.columns import listed
from topicsieve.corpus.documents import BareCorpus
from topicsieve.corpus.pipeline import TextPipeline
from topicsieve.corpus.readers import Paths, Request, as_documents, read_batches, read_documents
from topicsieve.corpus.writers import write_corpus
from topicsieve.errors import InputError

__all__ = ["Corpus", "Paths", "as_corpus"]


class Corpus(BareCorpus):
    """Documents, with their ids and any other columns.

    Parameters
    ----------
    documents : texts, token lists, count matrix or data frame
        One for each row. None and NaN are empty documents. A frame of numbers is a count matrix
        whose column names are the words; any other frame needs an obvious text column.
    ids : sequence, optional
        A name for each document. The default is its row number, from 0.
    columns : data frame or dict of columns, optional
        Anything else that is known about the documents.
    vocabulary : sequence of str, optional
        The word in each column of a count matrix.
    modalities : dict, optional
        Further tokens by name, such as ``{"tags": [["billing"], [], ...]}``.

    Attributes
    ----------
    kind : "texts", "tokens" or "counts"
    table : polars.DataFrame
        The input's own columns in their order. It has none if there were none.
    source : Source or None
        What ``Corpus.read`` found: path, format, encoding, and the text and id columns.

    Examples
    --------
    >>> corpus = Corpus(["card not working", None], columns={"channel": ["chat", "phone"]})
    >>> len(corpus), corpus.kind, corpus[1:].table["channel"].to_list()
    (2, 'texts', ['phone'])
    """

    @classmethod
    def read(
        cls,
        path: Paths,
        text_column: str | None = None,
        id_column: str | None = None,
        *,
        encoding: str | None = None,
        format: str | None = None,
        sheet: str | int | None = None,
        header_row: int | None = None,
        modalities: Sequence[str] | Mapping[str, str | None] = (),
        vocabulary: str | PathLike[str] | None = None,
    ) -> Self:
        """Read a file, a folder of text files, a pattern such as "mail/*.csv", or "-" for stdin.

        What is left out is found from the file, and recorded in ``source``.

        Parameters
        ----------
        text_column, id_column : str, optional
            Case does not matter. "subject+body" joins two columns into one text.
        encoding : str, optional
        format : str, optional
            csv, excel, jsonl, json, parquet, lines, mallet, vw, uci, mm or ldac.
        sheet : str or int, optional
            A workbook's sheet, by name or by position from 1.
        header_row : int, optional
            The row that names the columns, from 1; 0 if there is none.
        modalities : list of str or dict, optional
            For a table, columns of tags to add as modalities. Their cells are split at commas,
            semicolons and bars, or at a dict's characters (None for not at all). For Vowpal
            Wabbit and UCI, the modalities to keep, the main one first.
        vocabulary : path, optional
            The word list of a UCI, Matrix Market or LDA-C file, if it does not lie beside it.
        """
        options = (encoding, format, sheet, header_row, modalities, vocabulary)
        return cls._around(read_documents(path, Request(text_column, id_column, *options)))

    @classmethod
    def batches(cls, path: Paths, size: int = 10_000, **options: Any) -> Iterator[Self]:
        """Read as ``read`` does, but yield about ``size`` documents at a time, in bounded memory.

        Workbooks, single JSON values and standard input are held whole while they are read.
        """
        known = [field.name for field in fields(Request) if field.name != "size"]
        if unknown := sorted(options.keys() - known):
            raise InputError(f'There is no option "{unknown[0]}"; there are {listed(known)}.')
        request = Request(**options, size=whole_number("size", size))
        return map(cls._around, read_batches(path, request))

    def write(
        self,
        path: str | PathLike[str],
        format: str | None = None,
        *,
        pipeline: TextPipeline | None = None,
    ) -> None:
        """Write the counts as Vowpal Wabbit ("vw"), or as UCI ("uci") with its vocabulary beside.

        By default a name that holds "docword" or ends in ".uci" means UCI. Texts go through the
        ``TextPipeline`` given, which is fitted on them unless it is already, or a default one.
        """
        write_corpus(self, Path(path), format, pipeline)

    @classmethod
    def _around(cls, documents: BareCorpus) -> Self:
        corpus = cls.__new__(cls)
        vars(corpus).update(vars(documents))
        return corpus


def as_corpus(documents: Any) -> Corpus:
    """Return anything that ``fit`` takes as a ``Corpus``. A ``pathlib.Path`` is read."""
    return documents if isinstance(documents, Corpus) else Corpus._around(as_documents(documents))
