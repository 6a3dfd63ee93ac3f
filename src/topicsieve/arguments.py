"""Checking the arguments that users pass.

A constructor's annotations say what each setting takes, and pydantic checks values against them.
It is imported on first need, which a default or an instance of a plain class never causes.
"""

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

from topicsieve.arrays import Floats, Ints
from topicsieve.errors import InputError

# What pydantic checks in place of an annotation. It would refuse 0 for False and the reverse, and
# it does not look inside a Collection.
_CHECKED_AS: dict[Any, Any] = {
    bool: bool | int,
    float: float | bool,
    Sequence[float]: Sequence[float | bool],
    Collection[str]: Sequence[str] | Mapping[str, Any],
}
# How a message names each kind of value, and a list's items.
_NAMES: dict[Any, str] = {
    int: "a whole number",
    float: "a number",
    str: "a string",
    NoneType: "None",
    Callable: "a function",
    Floats: "an array of numbers",
    Ints: "an array of numbers",
}
_PLURALS = {str: "strings", int: "whole numbers", float: "numbers", bool: "flags"}


@dataclass(frozen=True)
class Unsaved:
    """Stands in a loaded model for a user's own function or object, which a file does not hold."""

    description: str

    def __call__(self, *_: object) -> NoReturn:
        self.refuse()

    def refuse(self) -> NoReturn:
        """Raise the error that asks for the user's code."""
        raise InputError(
            f"{self.description} is your own code, which a saved model does not hold; "
            "pass it again with set_params."
        )


def whole_number(name: str, value: Any, *, least: int = 1) -> int:
    """Return an argument that must be an integer of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def non_negative(name: str, value: Any) -> float:
    """Return an argument that must be a finite number, 0 or more."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a number of at least 0, not {value!r}.")
    return float(value)


def check_settings(owner: object) -> None:
    """Before a fit, refuse a setting of the wrong type, or one that is `Unsaved`."""
    check_arguments(type(owner), vars(owner))
    for name in _parameters(_our_class(type(owner))):
        if isinstance(value := getattr(owner, name, None), Unsaved):
            value.refuse()


def check_arguments(kind: type, values: Mapping[str, Any]) -> None:
    """Refuse a constructor's argument that does not match its annotation.

    Otherwise ``lemmas="no"`` would mean yes. The numbers and columns of NumPy, pandas and Polars
    pass for Python's. Parameters that a user's subclass adds are not checked.
    """
    kind = _our_class(kind)
    for name, parameter in _parameters(kind).items():
        if name in values and not _is_valid(values[name], parameter):
            *others, last = _descriptions(parameter.annotation)
            wanted = f"{', '.join(others)} or {last}" if others else last
            given = shorten(repr(values[name]), 60, placeholder=" ...")
            raise InputError(f"{name} of {kind.__name__} must be {wanted}, not {given}.")


def _our_class(kind: type) -> type:
    return next(base for base in kind.__mro__ if base.__module__.startswith("topicsieve."))


@cache
def _parameters(kind: type) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(kind).parameters.values()
    return {each.name: each for each in parameters if each.kind != each.VAR_KEYWORD}


def _choices(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _is_valid(value: Any, parameter: inspect.Parameter) -> bool:
    choices, default = _choices(parameter.annotation), parameter.default
    is_default = type(value) is type(default) and value == default
    if is_default or Any in choices or isinstance(value, Unsaved):
        return True
    classes = tuple(choice for choice in choices if isinstance(choice, type))
    if type(value) in classes or (isinstance(value, classes) and not isinstance(value, bool)):
        return True
    if Sequence[float] in choices and isinstance(value, Set):  # Such numbers need an order.
        return False
    validate = _validator(choices)
    for convert in (_as_array, _as_builtin):
        try:
            validate(convert(value))
        except ValueError:
            continue
        return True
    return False


@cache
def _validator(choices: tuple[Any, ...]) -> Callable[[Any], Any]:
    """Return a function that raises ValueError for a value of none of these types."""
    from pydantic import ConfigDict, TypeAdapter

    union: Any = Union[tuple(_CHECKED_AS.get(choice, choice) for choice in choices)]  # noqa: UP007
    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    return TypeAdapter(union, config=config).validate_python


def _as_array(value: Any) -> Any:
    """Return a list or a table of numbers as an array. Raise ValueError for anything else."""
    array = np.asarray(value if isinstance(value, Collection) else None)
    if array.ndim == 0 or array.dtype.kind not in "biuf":
        raise ValueError("not an array of numbers")
    return array


def _as_builtin(value: Any) -> Any:
    """Return a value in Python's own numbers, lists and dicts, less any `Unsaved` items."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        kept = (pair for pair in value.items() if not isinstance(pair[1], Unsaved))
        return {key: _as_builtin(item) for key, item in kept}
    if isinstance(value, str) or not isinstance(value, Collection):
        return value
    if getattr(value, "ndim", 1) != 1:
        raise ValueError("not a list")
    return [_as_builtin(item) for item in value if not isinstance(item, Unsaved)]


def _descriptions(annotation: Any) -> list[str]:
    """Name each kind of value that an annotation allows, for a message."""
    found = []
    # A dict comes last, or the other choices would seem to be for its values.
    for choice in sorted(_choices(annotation), key=_is_dict):
        kind, parts = get_origin(choice) or choice, get_args(choice)
        if kind is bool:
            found += ["True", "False"]
        elif kind is Literal:
            found += [f'"{part}"' for part in parts]
        elif kind in (Sequence, Collection, list):
            found.append(f"a list of {_PLURALS.get(parts[0], parts[0].__name__ + 's')}")
        elif kind is Mapping:
            found.append(f"a dict in which each value is {' or '.join(_descriptions(parts[1]))}")
        else:
            found.append(_NAMES.get(choice) or _NAMES.get(kind, f"a {kind.__name__}"))
    return list(dict.fromkeys(found))


def _is_dict(annotation: Any) -> bool:
    origin: object = get_origin(annotation)
    return origin is Mapping
