"""Lines as fields separated by blanks, which the count formats share."""

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Floats, Ints
from topicsieve.errors import InputError

_LARGEST_COUNT = float(np.finfo(np.float32).max)


class Fields:
    """The fields of a block of lines, with checks that name the line of a faulty one.

    Attributes
    ----------
    values : polars.Series of str
        All the fields in order.
    offsets : int array of shape (n_lines + 1,)
        Where each line that is not blank starts in ``values``, and where the last one ends.
    """

    def __init__(self, source: str, first_line: int, lines: str) -> None:
        split = pl.Series([lines.replace("\t", " ")]).str.split("\n")[0].str.split(" ")
        table = split.to_frame("field").with_row_index("line").explode("field")
        table = table.filter(pl.col("field") != "")
        self._source, self._first_line, self._lines = source, first_line, table["line"].to_numpy()
        self.values = table["field"]
        self.offsets = np.flatnonzero(np.diff(self._lines, prepend=-1, append=-1))

    def refuse(self, wrong: Bools, fields: Ints, problem: str) -> None:
        """Raise an error that names the first of ``fields`` that is wrong, if any is."""
        if wrong.any():
            field = int(fields[wrong.argmax()])
            line = self._first_line + int(self._lines[field])
            raise InputError(
                f'Line {line} of {self._source}, at "{self.values[field][:50]}": {problem}.'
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


def as_numbers(fields: pl.Series) -> Floats:
    """Return the fields as float64, with NaN for any that is no number."""
    return fields.cast(pl.Float64, strict=False).to_numpy()


def split_at_colon(fields: pl.Series) -> list[pl.Series]:
    """Return what stands before each field's first colon, and after it (null without a colon)."""
    return fields.str.splitn(":", 2).struct.unnest().get_columns()
