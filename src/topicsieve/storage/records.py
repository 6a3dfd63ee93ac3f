"""Turning our objects into JSON plus arrays, and back, without ever running stored code."""

import hashlib
import inspect
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arguments import Unsaved, check_arguments
from topicsieve.arrays import Array

_CLASSES: dict[str, type["Storable"]] = {}
_COLUMN_TYPES = {
    str(kind): kind
    for kind in (pl.String, pl.Boolean, pl.Null, pl.Int32, pl.Int64, pl.UInt32, pl.UInt64,
                 pl.Float32, pl.Float64, pl.List(pl.String), pl.List(pl.Int64))
}  # fmt: skip


class Storable:
    """An object that a file can hold.

    Its constructor's arguments are saved, and those of the attributes named in ``_stored`` that
    it has: all of them once it is fitted, but for any that has a default on the class. These
    names and the class's name are part of the file format.
    """

    _stored: ClassVar[tuple[str, ...]] = ()
    # Whether a user gives its arguments, which are then checked against their annotations.
    _takes_settings: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("topicsieve."):
            _CLASSES[cls.__name__] = cls

    def _check_stored(self) -> None:
        """Raise ValueError if the attributes just loaded do not fit together."""

    def _try_out(self) -> None:
        """Use the checked object once, so that a damaged file fails when it is opened."""


def require(condition: object, problem: str) -> None:
    """Refuse a loaded object, from ``_check_stored``, unless the condition holds."""
    if not condition:
        raise ValueError(problem)


def argument_names(kind: type) -> list[str]:
    """Return the names that a class's constructor takes."""
    return list(inspect.signature(kind).parameters)


def encode(value: Any, arrays: list[Array]) -> Any:
    """Return ``value`` as JSON data, moving its arrays to the end of ``arrays``."""
    match value:
        case np.generic():
            return encode(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return value if _all_text(value) else [encode(item, arrays) for item in value]
        case tuple() | range():
            return {"tuple": encode(list(value), arrays)}
        case set() | frozenset():
            return {"set": encode(sorted(value), arrays)}
        case Mapping():
            return {"dict": encode([list(pair) for pair in value.items()], arrays)}
        case np.ndarray() if value.dtype.kind in "OU":
            return {"labels": encode(value.tolist(), arrays), "text": value.dtype.kind == "U"}
        case np.ndarray():
            if not any(value is earlier for earlier in arrays):
                arrays.append(value)
            return {"array": [value is earlier for earlier in arrays].index(True)}
        case pl.DataFrame():
            return {"table": [_encode_column(column, arrays) for column in value]}
        case _ if sparse.issparse(value):
            rows = value.tocsr()
            return {"csr": encode([rows.data, rows.indices, rows.indptr, rows.shape], arrays)}
        case Storable() if _CLASSES.get(type(value).__name__) is type(value):
            return encode_object(value, arrays)
        case _ if hasattr(value, "__array__"):
            return encode(np.asarray(value), arrays)
        case Unsaved():
            return {"unsaved": value.description}
        case _ if is_dataclass(value):
            return {"unsaved": _describe(value)}
    return {"unsaved": getattr(value, "__qualname__", type(value).__qualname__)}


def encode_object(value: Storable, arrays: list[Array]) -> dict[str, Any]:
    """Encode an object as the nearest of our classes from which it descends."""
    kind = next(base for base in type(value).__mro__ if _CLASSES.get(base.__name__) is base)
    _check_settings(value)
    # The defaults on the class are no state of a model that is not fitted.
    fitted = not vars(value).keys().isdisjoint(kind._stored)
    state = [name for name in kind._stored if fitted and hasattr(value, name)]
    return {
        "object": kind.__name__,
        "arguments": {name: encode(getattr(value, name), arrays) for name in argument_names(kind)},
        "state": {name: encode(getattr(value, name), arrays) for name in state},
    }


def _check_settings(value: Storable) -> None:
    """Saving and loading ask the same of settings, so that what is saved also opens."""
    if value._takes_settings:
        check_arguments(type(value), vars(value))


def _all_text(items: list[Any]) -> bool:
    """Recognise a vocabulary, without a step of Python for each word."""
    return set(map(type, items)) == {str}


def _describe(value: Any) -> str:
    """Spell out a dataclass, with the arguments that a constructor of its own adds."""
    names = dict.fromkeys([*argument_names(type(value)), *(field.name for field in fields(value))])
    settings = [f"{name}={getattr(value, name)!r}" for name in names if hasattr(value, name)]
    return f"{type(value).__qualname__}({', '.join(settings)})"


def _encode_column(column: pl.Series, arrays: list[Array]) -> list[Any]:
    if str(column.dtype) not in _COLUMN_TYPES:
        raise TypeError(f"a column of type {column.dtype} cannot be saved")
    return [column.name, str(column.dtype), encode(column.to_list(), arrays)]


@dataclass(frozen=True)
class Decoder:
    """The inverse of ``encode``. ``own_code`` replaces unsaved arguments of the same name."""

    read_array: Callable[[int], Array]
    own_code: Mapping[str, Any]

    def __call__(self, node: Any) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return node if _all_text(node) else [self(item) for item in node]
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
            case {"object": str(name), "arguments": dict(arguments), "state": dict(state)}:
                return self._build(_CLASSES[name], arguments, state)
            case {"unsaved": str(description)}:
                return Unsaved(description)
        raise ValueError("it holds an entry of an unknown kind")

    def _column(self, name: str, kind: str, cells: Any) -> pl.Series:
        column = pl.Series(name, self(cells), _COLUMN_TYPES[kind])
        # Given objects, Polars may take their type for the one that it is asked for.
        require(column.dtype == _COLUMN_TYPES[kind], "a table is damaged")
        return column

    def _build(
        self, kind: type[Storable], arguments: dict[str, Any], state: dict[str, Any]
    ) -> Storable:
        values = {name: self(node) for name, node in arguments.items()}
        for name, value in values.items():
            if isinstance(value, Unsaved):
                values[name] = self.own_code.get(name, value)
        _check_settings(built := kind(**values))
        require(state.keys() <= set(kind._stored), f"{kind.__name__} has an unknown attribute")
        for name, node in state.items():
            setattr(built, name, self(node))
        if state or not kind._stored:
            require(all(hasattr(built, name) for name in kind._stored), "it lacks a part")
            built._check_stored()
        return built


def checked_matrix(parts: Sequence[Array], shape: tuple[int, int]) -> sparse.csr_matrix:
    """Return the CSR matrix of these data, indices and offsets, or raise ValueError."""
    _, indices, offsets = parts
    # SciPy's own check casts the indices, and passes any offsets that end in 0.
    require(indices.dtype.kind == offsets.dtype.kind == "i", "a matrix has no indices")
    require((offsets[:-1] <= offsets[1:]).all(), "a matrix's rows are out of order")
    matrix = sparse.csr_matrix(tuple(parts), shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def is_storable(value: Any) -> bool:
    """Tell whether a value holds data alone, and so comes back from a file as it was."""
    try:
        return '{"unsaved": ' not in json.dumps(encode(value, []))
    except TypeError:  # Such as a table of dates, or a set that has no order.
        return False


def fingerprint(value: Any) -> str:
    """Return a hash of everything that a file would hold of a value."""
    arrays: list[Array] = []
    digest = hashlib.sha256(json.dumps(encode(value, arrays)).encode())
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
