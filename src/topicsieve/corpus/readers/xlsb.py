"""The records of an xlsb workbook, as far as number formats need them ([MS-XLSB] section 2.1.4)."""

import struct
from collections.abc import Callable, Iterator

# Kinds of record. A number is a cell in four bytes, in eight, or a formula's result in eight.
_SHORT_NUMBER, _NUMBER, _TEXT, _FORMULA = 2, 5, 6, 9
_FORMAT, _STYLE, _CELL_STYLES = 44, 47, 617
# A cell's record starts with its column in four bytes, its style in three, and flags.
_STYLE_BYTES, _VALUE = slice(4, 7), 8


def style_formats(styles: bytes) -> list[str]:
    """Return the format of each cell style, or "" for a built-in one."""
    codes: dict[bytes, str] = {}
    formats: list[str] = []
    for kind, body in _records(styles):
        if kind == _FORMAT:
            codes[body[:2]] = body[6:].decode("utf-16-le", "replace")
        elif kind == _CELL_STYLES:  # The styles so far are those that cell styles derive from.
            formats.clear()
        elif kind == _STYLE:
            formats.append(codes.get(body[2:4], ""))
    return formats


def with_numbers_as_text(sheet: bytes, shown: Callable[[float, int], str | None]) -> bytes:
    """Return a sheet in which each number is the text ``shown(number, style)``, unless None."""
    changed = bytearray()
    for kind, body in _records(sheet):
        if kind in (_SHORT_NUMBER, _NUMBER, _FORMULA) and (
            text := shown(_number(kind, body), int.from_bytes(body[_STYLE_BYTES], "little"))
        ):
            units = text.encode("utf-16-le")
            kind, body = _TEXT, body[:_VALUE] + struct.pack("<I", len(units) // 2) + units
        changed += _packed(kind) + _packed(len(body)) + body
    return bytes(changed)


def _number(kind: int, cell: bytes) -> float:
    if kind != _SHORT_NUMBER:
        return struct.unpack_from("<d", cell, _VALUE)[0]
    # Bit 0 means hundredths. Bit 1 means that the rest is an integer, and not the top of a double.
    (bits,) = struct.unpack_from("<i", cell, _VALUE)
    number = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))[0]
    return number / 100 if bits & 1 else number


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, at = _unpacked(data, at)
        length, at = _unpacked(data, at)
        yield kind, data[at : at + length]
        at += length


def _unpacked(data: bytes, at: int) -> tuple[int, int]:
    """Return a number that is written seven bits to a byte, and the position after it."""
    if data[at] < 0x80:
        return data[at], at + 1
    higher, end = _unpacked(data, at + 1)
    return higher << 7 | data[at] & 0x7F, end


def _packed(number: int) -> bytes:
    return (
        bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _packed(number >> 7)
    )
