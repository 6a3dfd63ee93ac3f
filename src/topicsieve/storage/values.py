"""Turning values into JSON plus arrays, and back, without ever running stored code."""

import hashlib
import inspect
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arguments import Unsaved
from topicsieve.arrays import Array
from topicsieve.storage.checks import checked_matrix, require
from topicsieve.storage.schema import Record, all_text, has_schema, to_record

_COLUMN_TYPES = {
    str(kind): kind
    for kind in (pl.String, pl.Boolean, pl.Null, pl.Int32, pl.Int64, pl.UInt32, pl.UInt64,
                 pl.Float32, pl.Float64, pl.List(pl.String), pl.List(pl.Int64))
}  # fmt: skip


def encode(value: Any, arrays: list[Array], *, hash_words: bool = False) -> Any:
    """Return ``value`` as JSON data, moving its arrays to the end of ``arrays``.

    With ``hash_words``, each of our objects gives what a saved model may hold of it.
    """
    inner = partial(encode, arrays=arrays, hash_words=hash_words)
    match value:
        case np.generic():
            return inner(value.item())
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return value if all_text(value) else [inner(item) for item in value]
        case tuple() | range():
            return {"tuple": inner(list(value))}
        case set() | frozenset():
            return {"set": inner(sorted(value))}
        case Mapping():
            return {"dict": inner([list(pair) for pair in value.items()])}
        case np.ndarray() if value.dtype.kind in "OU":
            return {"labels": inner(value.tolist()), "text": value.dtype.kind == "U"}
        case np.ndarray():
            if not any(value is earlier for earlier in arrays):
                arrays.append(value)
            return {"array": [value is earlier for earlier in arrays].index(True)}
        case pl.DataFrame():
            return {"table": [_encode_column(column, arrays) for column in value]}
        case _ if sparse.issparse(value):
            rows = value.tocsr()
            return {"csr": inner([rows.data, rows.indices, rows.indptr, rows.shape])}
        case _ if has_schema(value):
            return inner(to_record(value._for_file() if hash_words else value))
        case Record(kind, arguments, state):
            return {
                "kind": kind,
                "arguments": {key: inner(item) for key, item in arguments.items()},
                "state": {key: inner(item) for key, item in state.items()},
            }
        case _ if hasattr(value, "__array__"):
            return inner(np.asarray(value))
        case Unsaved():
            return {"unsaved": value.description}
        case _ if is_dataclass(value):
            return {"unsaved": _describe(value)}
    return {"unsaved": getattr(value, "__qualname__", type(value).__qualname__)}


def _describe(value: Any) -> str:
    """Spell out a dataclass, with the arguments that a constructor of its own adds."""
    parameters = inspect.signature(type(value)).parameters
    names = dict.fromkeys([*parameters, *(field.name for field in fields(value))])
    settings = [f"{name}={getattr(value, name)!r}" for name in names if hasattr(value, name)]
    return f"{type(value).__qualname__}({', '.join(settings)})"


def _encode_column(column: pl.Series, arrays: list[Array]) -> list[Any]:
    if str(column.dtype) not in _COLUMN_TYPES:
        raise TypeError(f"a column of type {column.dtype} cannot be saved")
    return [column.name, str(column.dtype), encode(column.to_list(), arrays)]


@dataclass(frozen=True)
class Decoder:
    """The inverse of `encode`, but that an object comes back as a `Record`, through ``upgrade``."""

    read_array: Callable[[int], Array]
    upgrade: Callable[[Record], Record] = lambda record: record

    def __call__(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return node if all_text(node) else [self(item) for item in node]
            case {"float": str(text)}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(self(items))
            case {"set": list(items)}:
                return frozenset(self(items))
            case {"dict": list(pairs)}:
                return dict(self(pairs))
            case {"labels": list(items), "text": bool(text)}:
                return np.array(self(items), dtype=str if text else object)
            case {"array": int(number)}:
                return self.read_array(number)
            case {"table": list(columns)}:
                return pl.DataFrame([self._column(*column) for column in columns])
            case {"csr": list(parts)}:
                *triple, shape = self(parts)
                return checked_matrix(triple, shape)
            case {"kind": str(kind), "arguments": dict(arguments), "state": dict(state)}:
                return self.upgrade(Record(kind, self._each(arguments), self._each(state)))
            case {"unsaved": str(description)}:
                return Unsaved(description)
        raise ValueError("it holds an entry of an unknown kind")

    def _each(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {key: self(node) for key, node in nodes.items()}

    def _column(self, name: str, kind: str, cells: Any) -> pl.Series:
        column = pl.Series(name, self(cells), _COLUMN_TYPES[kind])
        # Given objects, Polars may take their type for the one that it is asked for.
        require(column.dtype == _COLUMN_TYPES[kind], "a table is damaged")
        return column


def is_storable(value: Any) -> bool:
    """Tell whether a value holds data alone, and so comes back from a file as it was."""
    try:
        return '{"unsaved": ' not in json.dumps(encode(value, []))
    except TypeError:  # Such as a table of dates, or a set that has no order.
        return False


def fingerprint(value: Any) -> str:
    """Return a hash of everything that a file would hold of a value."""
    arrays: list[Array] = []
    return digest(encode(value, arrays), arrays)


def digest(node: Any, arrays: list[Array]) -> str:
    """Return the SHA-256 of an encoded value and its arrays."""
    hashed = hashlib.sha256(json.dumps(node).encode())
    for array in arrays:
        hashed.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return hashed.hexdigest()
