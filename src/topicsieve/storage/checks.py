"""Tests that loaded values must pass before a kernel, an index or a table trusts them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike
from scipy import sparse

from topicsieve.arrays import Array

_LARGEST = 1e30


def require(condition: object, problem: str) -> None:
    """Refuse a loaded object, from ``_check_stored``, unless the condition holds."""
    if not condition:
        raise ValueError(problem)


def require_array(
    values: object,
    name: str,
    kind: DTypeLike,
    shape: tuple[int | None, ...],
    least: float = -_LARGEST,
    most: float = _LARGEST,
) -> None:
    """Refuse all but an array of this type and shape (None is any length) within these bounds."""
    problem = f"its {name} are damaged"
    if not isinstance(values, np.ndarray) or not np.issubdtype(values.dtype, kind):
        raise ValueError(problem)
    # Arithmetic on shorter numbers overflows.
    require(values.dtype.kind == "b" or values.itemsize >= 4, problem)
    require(values.ndim == len(shape), problem)
    require(all(want in (None, n) for want, n in zip(shape, values.shape, strict=True)), problem)
    require(not values.size or least <= values.min() <= values.max() <= most, problem)


def require_number(
    value: Any, name: str, kind: type = float, least: float = 0, most: float = 2**62
) -> None:
    """Refuse all but a number within these bounds. An int will do for a float."""
    require(type(value) in (kind, int) and least <= value <= most, f"its {name} is damaged")


def require_texts(values: Any, name: str, length: int | None = None) -> None:
    """Refuse all but a list or a set of strings that can be written as UTF-8."""
    problem = f"its {name} are damaged"
    require(isinstance(values, list | frozenset) and length in (None, len(values)), problem)
    try:
        "".join(values).encode()
    except (TypeError, UnicodeError):
        raise ValueError(problem) from None


def require_table(table: Any, name: str, columns: Mapping[str, Any]) -> None:
    """Refuse all but a table that has these columns, of these types, and perhaps others."""
    fits = isinstance(table, pl.DataFrame) and columns.items() <= dict(table.schema).items()
    require(fits, f"its {name} are damaged")


def check_distributions(table: Any, shape: tuple[int, int], *, may_be_empty: bool = False) -> None:
    """Refuse a table of topics unless it has this shape and each row sums to 1, or perhaps to 0."""
    require(shape[0] > 0, "it has no topics")
    require_array(table, "topics", np.float32, shape, 0, 1.001)
    sums = table.sum(axis=1, dtype=np.float64)
    require(((abs(sums - 1) < 0.01) | (may_be_empty & (sums == 0))).all(), "its topics are damaged")


def checked_matrix(parts: Sequence[Array], shape: tuple[int, int]) -> sparse.csr_matrix:
    """Return the CSR matrix of these data, indices and offsets, or raise ValueError."""
    _, indices, offsets = parts
    # SciPy's own check casts the indices, and passes any offsets that end in 0.
    require(indices.dtype.kind == offsets.dtype.kind == "i", "a matrix has no indices")
    require((offsets[:-1] <= offsets[1:]).all(), "a matrix's rows are out of order")
    matrix = sparse.csr_matrix(tuple(parts), shape=shape)
    matrix.check_format(full_check=True)
    return matrix
