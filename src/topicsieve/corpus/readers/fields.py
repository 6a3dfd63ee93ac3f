"""Lines as fields separated by blanks: the ground that the count formats share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from topicsieve.arrays import Array, Bools, Floats, Ints
from topicsieve.corpus.scanning import PADDING
from topicsieve.errors import InputError
from topicsieve.kernels.fields import parse_numbers, split_fields

_LARGEST_COUNT = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Fields:
    """The fields of a block of lines. Line ``n`` of it has ``offsets[n]:offsets[n + 1]``."""

    source: str
    first_line: int
    text: Array
    starts: Ints
    colons: Ints
    ends: Ints
    offsets: Ints

    @classmethod
    def split(cls, source: str, first_line: int, lines: str) -> Self:
        """Split lines of text."""
        text = np.frombuffer(bytearray(lines.encode() + b"\n" + PADDING), np.uint8)
        starts, colons, ends = np.empty((3, len(text) // 2), np.int64)
        offsets = np.empty(lines.count("\n") + 2, np.int64)
        size = split_fields(text, starts, colons, ends, offsets)
        return cls(source, first_line, text, starts[:size], colons[:size], ends[:size], offsets)

    @property
    def line_offsets(self) -> Ints:
        """The offsets of the lines that are not blank."""
        return self.offsets[np.append(True, self.offsets[1:] > self.offsets[:-1])]

    def numbers(self, starts: Ints, ends: Ints) -> Floats:
        """Read these byte ranges as numbers, with NaN for any that is none."""
        numbers = np.empty(len(starts))
        parse_numbers(self.text, np.ascontiguousarray(starts), np.ascontiguousarray(ends), numbers)
        return numbers

    def spelling(self, field: int) -> str:
        """Return a field as it was written."""
        return self.text[self.starts[field] : self.ends[field]].tobytes().decode()

    def refuse(self, wrong: Bools, fields: Ints, problem: str) -> None:
        """Raise an error that names the first of ``fields`` that is wrong, if any is."""
        if wrong.any():
            field = int(fields[wrong.argmax()])
            line = self.first_line + self.offsets.searchsorted(field, side="right") - 1
            raise InputError(
                f'Line {line} of {self.source}, at "{self.spelling(field)[:50]}": {problem}.'
            )

    def check_counts(self, counts: Floats, fields: Ints) -> None:
        """Refuse counts that are negative or no numbers."""
        sound = (counts >= 0) & (counts <= _LARGEST_COUNT)
        self.refuse(~sound, fields, "a count must be a number, and not below zero")

    def check_positions(self, numbers: Floats, fields: Ints, what: str, limits: range) -> None:
        """Refuse numbers of documents or words that are not whole or lie outside the limits."""
        sound = (numbers >= limits.start) & (numbers < limits.stop) & (numbers == np.floor(numbers))
        self.refuse(
            ~sound, fields, f"a {what}'s number must be from {limits.start} to {limits.stop - 1}"
        )
