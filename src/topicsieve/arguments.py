"""Checking the arguments that users pass."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from textwrap import shorten
from types import NoneType, UnionType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin

import numpy as np

from topicsieve.errors import InputError

_ALSO: dict[Any, Any] = {bool: Integral | np.bool_, int: Integral, float: Real}
_PLURALS = {str: "strings", int: "whole numbers", float: "numbers", bool: "flags"}
_NAMES: dict[Any, str] = {
    int: "a whole number",
    float: "a number",
    str: "a string",
    NoneType: "None",
    Callable: "a function",
    np.ndarray: "an array of numbers",
}


@dataclass(frozen=True)
class Unsaved:
    """The record of a user's own function or object, whose code a file does not hold."""

    description: str

    def __call__(self, *_: object) -> NoReturn:
        self.refuse()

    def refuse(self) -> NoReturn:
        raise InputError(
            f"{self.description} is your own code, which a saved model does not hold; "
            "pass it again with set_params."
        )


def whole_number(name: str, value: Any, *, least: int = 1) -> int:
    """Return an argument that must be an integer."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def non_negative(name: str, value: Any) -> float:
    """Return an argument that must be a finite number, 0 or more."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a number of at least 0, not {value!r}.")
    return float(value)


def check_settings(owner: object) -> None:
    """Before a fit, refuse what `check_arguments` does, and own code that a file did not hold."""
    check_arguments(type(owner), vars(owner))
    for name in _hints(_our_class(type(owner))):
        if isinstance(value := getattr(owner, name, None), Unsaved):
            value.refuse()


def check_arguments(kind: type, values: Mapping[str, Any]) -> None:
    """Refuse a constructor's argument that is not of the kind that its annotation gives.

    Otherwise ``lemmas="no"`` would mean yes. NumPy's numbers and arrays pass for Python's, and what
    a user's subclass adds is its own affair.
    """
    kind = _our_class(kind)
    for name, hint in _hints(kind).items():
        if name in values and not _fits(values[name], hint):
            *others, last = dict.fromkeys(_describe(hint))
            wanted = f"{', '.join(others)} or {last}" if others else last
            given = shorten(repr(values[name]), 60, placeholder=" ...")
            raise InputError(f"{name} of {kind.__name__} must be {wanted}, not {given}.")


def _our_class(kind: type) -> type:
    return next(base for base in kind.__mro__ if base.__module__.startswith("topicsieve."))


@cache
def _hints(kind: type) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters.values()
    return {each.name: each.annotation for each in parameters if each.kind != each.VAR_KEYWORD}


def _kind(hint: Any) -> Any:
    kind = get_origin(hint) or hint
    # In newer NumPy, NDArray is an alias made by the type statement, which hides its class.
    return _kind(kind.__value__) if hasattr(kind, "__value__") else kind


def _fits(value: Any, hint: Any) -> bool:
    kind, parts = _kind(hint), get_args(hint)
    if kind is Any or isinstance(value, Unsaved):
        return True
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is Literal:
        return isinstance(value, str) and value in parts
    if kind is Mapping:
        return isinstance(value, Mapping) and all(
            _fits(key, parts[0]) and _fits(item, parts[1]) for key, item in value.items()
        )
    if kind in (Sequence, Collection, list, np.ndarray):
        return _holds(value, kind, parts[0])
    return isinstance(value, _ALSO.get(kind, kind)) and not (kind is int and type(value) is bool)


def _holds(value: Any, kind: type, hint: Any) -> bool:
    if not isinstance(value, Collection) or isinstance(value, str) or getattr(value, "ndim", 1) < 1:
        return False
    if kind is np.ndarray:
        try:
            return np.asarray(value).dtype.kind in "biuf"
        except ValueError:  # Its rows differ in length.
            return False
    if hint is float and isinstance(value, Set):  # Each number belongs to a topic or a pass.
        return False
    by_place = kind is Collection or not isinstance(value, Mapping)
    return by_place and all(_fits(item, hint) for item in value)


def _describe(hint: Any) -> list[str]:
    kind, parts = _kind(hint), get_args(hint)
    if kind in (Union, UnionType):
        # A dict comes last, or the other choices would seem to be for its values.
        parts = tuple(sorted(parts, key=lambda part: _kind(part) is Mapping))
        return [text for part in parts for text in _describe(part)]
    if kind is bool:
        return ["True", "False"]
    if kind is Literal:
        return [f'"{part}"' for part in parts]
    if kind in (Sequence, Collection, list):
        return [f"a list of {_PLURALS.get(parts[0], parts[0].__name__ + 's')}"]
    if kind is Mapping:
        return [f"a dict in which each value is {' or '.join(_describe(parts[1]))}"]
    return [_NAMES.get(kind, f"a {kind.__name__}")]
