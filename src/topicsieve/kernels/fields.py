"""Splitting lines of UTF-8 bytes into fields, and reading numbers from them."""

# Numba compiles `a == b or a == c` faster than `a in (b, c)`.
# ruff: noqa: SIM109

import math

from topicsieve.arrays import Array
from topicsieve.kernels.jit import helper, kernel

_TAB, _NEWLINE, _BLANK, _PLUS, _MINUS, _DOT, _ZERO, _COLON, _E, _CAPITAL_E = b"\t\n +-.0:eE"


@helper
def _separates(byte: int) -> bool:
    # Nearly every byte fails the first test.
    return byte <= _BLANK and (byte == _BLANK or byte == _TAB or byte == _NEWLINE)


@kernel
def split_fields(text: Array, starts: Array, colons: Array, ends: Array, offsets: Array) -> int:
    """Write each field's byte range and each line's first field; return the number of fields.

    The fields are those of ``line.split()``, for blanks and tabs. ``colons`` gets a field's first
    colon, or its end if it has none. Every line ends in a newline.
    """
    at, size = 0, 0
    offsets[0] = 0
    for line in range(1, len(offsets)):
        while text[at] != _NEWLINE:
            if _separates(text[at]):
                at += 1
                continue
            starts[size] = at
            while text[at] != _COLON and not _separates(text[at]):
                at += 1
            colons[size] = at
            while not _separates(text[at]):
                at += 1
            ends[size] = at
            size += 1
        at += 1
        offsets[line] = size
    return size


@helper
def _sign(byte: int) -> tuple[float, int]:
    """Return the factor that a byte stands for, and 1 if it is a sign or else 0."""
    return -1.0 if byte == _MINUS else 1.0, int(byte == _MINUS or byte == _PLUS)


@helper
def _is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _ZERO + 9


@kernel
def parse_numbers(text: Array, starts: Array, ends: Array, numbers: Array) -> None:
    """Read each byte range as ``float`` reads 3, -0.5 or 1e-4. Anything else gives NaN.

    A range ends where its field does or at a colon, so the byte after it is no part of a number.
    """
    for field in range(len(starts)):
        sign, signed = _sign(text[starts[field]])
        first = at = starts[field] + signed
        value = 0.0
        while _is_digit(text[at]):
            value, at = 10 * value + (text[at] - _ZERO), at + 1
        sound = at > first
        if text[at] == _DOT:
            scale, at = 1.0, at + 1
            while _is_digit(text[at]):
                value, scale, at = 10 * value + (text[at] - _ZERO), 10 * scale, at + 1
            value, sound = value / scale, sound or scale > 1
        if text[at] == _E or text[at] == _CAPITAL_E:
            direction, signed = _sign(text[at + 1])
            power, at = 0.0, at + 1 + signed
            sound &= _is_digit(text[at])
            while _is_digit(text[at]):
                power, at = 10 * power + (text[at] - _ZERO), at + 1
            value *= 10.0 ** (direction * power)
        numbers[field] = sign * value if sound and at == ends[field] else math.nan
