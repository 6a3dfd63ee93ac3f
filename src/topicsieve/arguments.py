"""Checking the numbers that users pass."""

import math
from numbers import Integral, Real
from typing import Any

from topicsieve.errors import InputError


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
