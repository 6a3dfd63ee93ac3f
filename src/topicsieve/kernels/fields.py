"""Splitting lines of UTF-8 bytes into fields, and reading numbers from them."""

import math

from topicsieve.arrays import Array
from topicsieve.kernels.jit import kernel

_TAB, _NEWLINE, _BLANK, _PLUS, _MINUS, _DOT, _ZERO, _COLON, _E = b"\t\n +-.0:e"


@kernel
def split_fields(text: Array, starts: Array, colons: Array, ends: Array, offsets: Array) -> int:
    """Write each field's byte range and each line's first field; return the number of fields.

    ``colons`` gets a field's first colon, or its end if it has none. Every line ends in a newline.
    """
    at, size = 0, 0
    offsets[0] = 0
    for line in range(1, len(offsets)):
        while text[at] != _NEWLINE:
            if text[at] == _BLANK or text[at] == _TAB:
                at += 1
                continue
            starts[size], colon = at, -1
            while text[at] > _BLANK or not (
                text[at] == _BLANK or text[at] == _TAB or text[at] == _NEWLINE
            ):
                if text[at] == _COLON and colon < 0:
                    colon = at
                at += 1
            colons[size], ends[size] = at if colon < 0 else colon, at
            size += 1
        at += 1
        offsets[line] = size
    return size


@kernel
def parse_numbers(text: Array, starts: Array, ends: Array, numbers: Array) -> None:
    """Read each byte range as a number such as 3, -0.5 or 1e-4. Anything else gives NaN."""
    for field in range(len(starts)):
        at, end = starts[field], ends[field]
        sign = -1.0 if text[at] == _MINUS else 1.0
        at += text[at] == _MINUS or text[at] == _PLUS
        value, digits, decimals, dotted = 0.0, 0, 0, False
        while at < end and (0 <= text[at] - _ZERO <= 9 or (text[at] == _DOT and not dotted)):
            if text[at] == _DOT:
                dotted = True
            else:
                value = 10 * value + (text[at] - _ZERO)
                digits += 1
                decimals += dotted
            at += 1
        exponent = 0.0
        if digits and at + 1 < end and text[at] | 32 == _E:
            direction = -1.0 if text[at + 1] == _MINUS else 1.0
            at += 1 + (text[at + 1] == _MINUS or text[at + 1] == _PLUS)
            digits = end - at
            while at < end and 0 <= text[at] - _ZERO <= 9:
                exponent = 10 * exponent + direction * (text[at] - _ZERO)
                at += 1
        if exponent != decimals:
            value *= 10.0 ** (exponent - decimals)
        numbers[field] = sign * value if digits and at == end else math.nan
