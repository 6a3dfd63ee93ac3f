"""Telling texts, token lists and count matrices apart, and checking each."""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Number
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Counts
from topicsieve.errors import InputError
from topicsieve.text.scanning import Texts, scan_lists
from topicsieve.text.tokens import Tokens

_KINDS = "Pass a list of texts, a list of token lists, a count matrix or a Corpus."


def check_documents(documents: Any) -> Texts | Tokens | Counts:
    """Return checked texts, tokens or counts, whichever the documents are."""
    if type(documents) is list:
        return _check_rows(documents)
    if isinstance(documents, str | bytes):
        raise InputError(
            "Expected several documents but got one string. Put a single text in a list, or "
            "open a file with Corpus.read(path)."
        )
    if sparse.issparse(documents):
        return _check_counts(documents)
    if isinstance(documents, Mapping | Set):
        name = type(documents).__name__
        raise InputError(f"A {name} does not say which rows are its documents. {_KINDS}")
    if isinstance(documents, pl.Series):
        if documents.dtype in (pl.String, pl.Categorical, pl.Enum):
            return documents if documents.dtype == pl.String else documents.cast(pl.String)
        return _check_rows(documents.to_list())
    if hasattr(documents, "__array__"):
        array = np.asarray(documents)
        if array.ndim == 2 and array.shape[1] == 1 and _holds_strings(array):
            return _check_rows(array[:, 0].tolist())
        if array.dtype.kind in "OUST" and (array.ndim == 1 or _holds_strings(array)):
            return _check_rows(array.tolist())
        if array.ndim == 1 and array.dtype.kind == "f" and np.isnan(array).all():
            return [None] * len(array)  # pandas reads a column of blank cells as numbers.
        return _check_counts(array)
    if not isinstance(documents, Iterable):
        raise InputError(f"Expected documents but got {type(documents).__name__}. {_KINDS}")
    return _check_rows(list(documents))


def as_token_lists(rows: Iterable[Any]) -> Tokens:
    """Number the tokens of a further modality, in which a lone string is one token."""
    listed = rows.to_list() if isinstance(rows, pl.Series) else rows
    return scan_lists([_as_token_list(row) for row in listed])


def _as_token_list(row: Any) -> Sequence[str]:
    if _is_missing(row):
        return []
    if isinstance(row, str) or not isinstance(row, Iterable):
        return [str(row)] if str(row) else []
    return [str(token) for token in row if not _is_missing(token)]


def _holds_strings(array: Any) -> bool:
    return array.dtype.kind in "OUST" and any(isinstance(cell, str | bytes) for cell in array.flat)


def _is_missing(row: Any) -> bool:
    """Recognise None, NaN and pandas' NA and NaT, without importing pandas."""
    if isinstance(row, float | np.floating):
        return bool(np.isnan(row))
    return row is None or type(row).__name__ in ("NAType", "NaTType")


def _check_rows(rows: list[Any]) -> Texts | Tokens | Counts:
    if set(map(type, rows)) <= {str}:
        return rows.copy()
    rows = [None if _is_missing(row) else row for row in rows]
    present = [row for row in rows if row is not None]
    if any(isinstance(row, bytes) for row in present):
        raise InputError("The documents are bytes. Decode them to text first.")
    if not present or any(isinstance(row, str) for row in present):
        # A spreadsheet turns the answer "42" into a number, but it is still a text.
        _expect(rows, str | Number, "a text")
        return [None if row is None else str(row) for row in rows]
    if all(isinstance(row, Number) for row in present):
        return _check_counts(rows)
    _expect(rows, Sequence | np.ndarray | pl.Series, "a text or a list of tokens")
    lists: list[Any] = [[] if row is None else row for row in rows]
    first = next((row[0] for row in lists if len(row)), "")
    if isinstance(first, Number):
        return _check_counts(lists)
    if isinstance(first, tuple) and len(first) == 2 and isinstance(first[0], Number):
        return _from_pairs(lists)
    return scan_lists(lists)


def _expect(rows: list[Any], kind: Any, wanted: str) -> None:
    for number, row in enumerate(rows):
        if row is not None and not isinstance(row, kind):
            raise InputError(f"Document {number} is a {type(row).__name__}, not {wanted}. {_KINDS}")


def _from_pairs(rows: list[Any]) -> Counts:
    """Read gensim's bags of words, which are lists of (column, count)."""
    try:
        cells = [
            (number, column, count) for number, row in enumerate(rows) for column, count in row
        ]
        numbers, columns, counts = zip(*cells, strict=True)
        matrix = sparse.coo_matrix((counts, (numbers, columns)), (len(rows), max(columns) + 1))
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected (column, count) pairs in every document: {error}.") from error
    return _check_counts(matrix)


def _check_counts(matrix: Any) -> Counts:
    from sklearn.utils import check_array

    try:
        checked = check_array(
            matrix, accept_sparse="csr", dtype=np.float32, ensure_non_negative=True, input_name="X"
        )
    except ValueError as error:
        reason = str(error).split("\n")[0].rstrip(":.")
        advice = " Reshape your data if it is one document." if "1D array" in reason else ""
        raise InputError(
            f"{reason}. Counts must form a documents x words matrix of finite numbers, none "
            f"below zero.{advice}"
        ) from error
    counts = sparse.csr_matrix(checked, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts
