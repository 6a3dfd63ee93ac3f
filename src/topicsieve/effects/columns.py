"""Reading a column as an outcome, as a covariate or as weights."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints
from topicsieve.cells.quantities import Quantities, read_numbers
from topicsieve.cells.scales import word_scale
from topicsieve.errors import InputError, warn
from topicsieve.tables.quoting import masked_start

_NO_ANSWER = re.compile(
    r"[-\u2010-\u2015\u2212_.?\u2026/]*|n\s?[/.\\]?\s?a\.?|nan|nat|null|none|nil|\\n|k\. ?a\.|#.*"
    r"|unknown|missing|blank|tbd|pending|open|refused|skipped|unrated|unresolved|unsure"
    r"|not (available|applicable|rated|answered|set|sure)|no (answer|response|rating|opinion)"
    r"|(i )?(don['’]?t|do not) know|(i )?prefer not to (say|answer)"
)
# What surveys and databases write for a missing answer.
_NO_ANSWER_CODES = (-999, -99, -98, -97, -88, -77, -9, -8, -7, -1, 77, 88, 97, 98, 99, 998, 999)
_TOP_OF_SCALES = 10
# The share of the answers that may be unreadable. More would risk a result on a part of a scale.
_MOST_UNREAD = 0.05
_ROWS_TO_JUDGE = 50  # Among fewer, one value may well outweigh the others.
_SHOWN_LENGTH = 30  # Characters of a cell that a message quotes.

# A name says which end is good only as a whole: "risk rating" and "minutes on site" say nothing.
_TIME = r"(time|seconds|secs|minutes|mins|hours|hrs|days)"
_DELAY = r"(resol(ve|ution)|wait(ing)?|(first )?(response|reply)|handl(e|ing))"
_GOOD_ENDS = {
    "higher": r"stars?( rating)?|nps( score)?|csat( score)?",
    "lower": rf"{_TIME} to {_DELAY}( (in )?{_TIME})?|{_DELAY} {_TIME}( (in )?{_TIME})?",
}
_USUALLY_HIGHER = r"((customer|user|overall|review) )?(rating|satisfaction)( score)?"
_SAY_WHICH = '--outcome-better higher or lower (in Python, outcome_better="lower")'


@dataclass(frozen=True)
class Outcome:
    """A number for each row, such as its stars, and how it was read.

    Attributes
    ----------
    name : str
        The column's name.
    values : ndarray of shape (n_rows,)
        NaN where a row has none.
    better : {"higher", "lower"} or None
        Which end is good, if that is known.
    reading : str
        The unit, or the numbers that words were given, if there is either.
    warnings : tuple of str
        They have been issued as well.
    """

    name: str
    values: Floats
    better: str | None = None
    reading: str = ""
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, cells: pl.Series, better: str | None = None) -> Self:
        """Read a column of numbers, durations, yes and no, or the words of a scale.

        Without ``better``, the good end is taken only from cells or a name that tell it.
        """
        if better not in (None, "higher", "lower"):
            raise InputError(f'outcome_better must be "higher" or "lower", not {better!r}.')
        values, read, messages = read_column(cells, words=True)
        if len(np.unique(values[~np.isnan(values)])) < 2:
            raise InputError(f'The column "{cells.name}" has one value only; name another outcome.')
        better, doubts = _choose_end(cells.name, read, better)
        for message in _dominant_value(cells.name, values) + doubts:
            warn(message)
            messages.append(message)
        steps = sorted({number: word for word, number in read.labels.items()}.items())
        reading = ", ".join(f"{_shown(word)} = {number:g}" for number, word in steps)
        return cls(cells.name, values, better, reading or _shown(read.unit), tuple(messages))

    def take(self, rows: Ints) -> Self:
        """Return the same for these rows, which may repeat."""
        return replace(self, values=self.values[rows])

    def describe(self) -> str:
        """Say how the column was read, so that a wrong reading is seen."""
        known = self.values[~np.isnan(self.values)]
        low, high = map(rounded, (known.min(), known.max()))
        parts = [
            f"{self.name}, from {low} to {high}" + (f" ({self.reading})" if self.reading else ""),
            f"{self.better or 'neither end'} is taken for better",
        ]
        if len(known) < len(self.values):
            parts.append(f"{len(self.values) - len(known):,} without one")
        return "; ".join(parts)


def rounded(number: float, digits: int = 3) -> str:
    """Write a number with this many significant digits, or with all its whole ones."""
    if abs(number) >= 10 ** (digits - 1):
        return f"{number:,.0f}"
    return np.format_float_positional(number, digits, fractional=False, trim="-")


def read_column(cells: pl.Series, *, words: bool = False) -> tuple[Floats, Quantities, list[str]]:
    """Return a column as numbers, how they were read, and the warnings that this gave.

    A row without an answer has NaN. With ``words``, the steps of a scale count 1, 2, 3 and so on,
    or 0 and 1 if there are two. A column that holds anything else raises `InputError`.
    """
    column, messages = f'The column "{cells.name}"', []
    cells, read = cells.alias("cell"), Quantities({})
    if cells.dtype == pl.Duration:
        cells, read = cells.dt.total_milliseconds() / 60_000, Quantities({}, "minutes")
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64).to_numpy()
    elif cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        text = cells.cast(pl.String).str.strip_chars()
        counts = dict(text.drop_nulls().value_counts().sort("count", "cell").reverse().rows())
        read = _read_cells(list(counts), cells.dtype, words=words)
        if read.doubt:
            raise InputError(f"{column} cannot be read: {read.doubt}. Save it as plain numbers.")
        unread = [cell for cell in counts if cell not in read.values and is_answer(cell)]
        n_unread, n_read = (sum(counts.get(c, 0) for c in kind) for kind in (unread, read.values))
        shown = ", ".join(f'"{_shown(cell)}"' for cell in unread[:3])
        if n_unread > _MOST_UNREAD * (n_read + n_unread):
            kinds = "no number, duration or step of a known scale" if words else "no number"
            raise InputError(
                f"{column} has {n_unread:,} cells that hold {kinds}, such as {shown}; replace "
                "them by numbers or blanks, or name another column."
            )
        if unread:
            messages.append(f"{column} has {n_unread:,} unreadable cells, left out: {shown}.")
        values = text.replace_strict(read.values, default=None, return_dtype=pl.Float64).to_numpy()
    else:
        raise InputError(f"{column} holds {cells.dtype} values, not numbers; name another.")
    values = np.where(np.isfinite(values), values, np.nan)
    if np.isnan(values).all():
        raise InputError(f"{column} holds no number; name another.")
    if codes := _no_answer_codes(values):
        listed = " and ".join(map(str, codes))
        messages.append(f"{column} has {listed}, which is taken for a code for no answer.")
        values[np.isin(values, codes)] = np.nan
    for message in messages:
        warn(message)
    return values, read, messages


def is_answer(cell: str) -> bool:
    """Tell a value from a way of writing that there is none, such as "N/A"."""
    return not _NO_ANSWER.fullmatch(" ".join(cell.casefold().split()).strip("()[]<>"))


def _read_cells(cells: list[str], kind: pl.DataType, *, words: bool) -> Quantities:
    numbers = read_numbers(cells)
    if not words or numbers.doubt or len(numbers.values) > len(cells) / 2:
        return numbers
    steps = word_scale(cells).steps
    if isinstance(kind, pl.Enum):
        steps = {name.strip(): n for n, name in enumerate(kind.categories) if is_answer(name)}
    if len(steps) <= len(numbers.values):
        return numbers
    used = sorted(set(steps.values()))
    values = {cell: float(used.index(step) + (len(used) > 2)) for cell, step in steps.items()}
    return Quantities(values, labels=values)


def _no_answer_codes(values: Floats) -> list[int]:
    """Return the codes beside a short scale, or the negative ones beside values that never are."""
    distinct = np.unique(values[~np.isnan(values)])
    is_code = np.isin(distinct, _NO_ANSWER_CODES)
    others = distinct[~is_code]
    if len(others) < 2 or others[0] < 0 or distinct.tolist() == [-1, 0, 1]:
        return []
    is_short = np.isin(others, range(_TOP_OF_SCALES + 1)).all()
    return distinct[is_code & (is_short | (distinct < 0))].astype(int).tolist()


def _dominant_value(name: str, values: Floats) -> list[str]:
    """Return the warning, if any, that one value is further from the median than all others."""
    distances = np.abs(values - np.nanmedian(values))
    known = np.sort(distances[~np.isnan(distances)])
    if len(known) < _ROWS_TO_JUDGE or not known[-1] > known.sum() / 2 > known[-2] > 0:
        return []
    return [
        f'One value of "{name}" outweighs all the others, and so decides the means; check row '
        f"{np.nanargmax(distances) + 1:,}."
    ]


def _choose_end(name: str, read: Quantities, given: str | None) -> tuple[str | None, list[str]]:
    """Return the good end of an outcome, and any warning about it."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    plain = " ".join(words).casefold()
    told = _good_end(plain, read)
    if given and told and given != told:
        return given, [f'A {given} "{name}" is taken for better, although {told} seems to be.']
    if given or told:
        return given or told, []
    if not read.labels and re.fullmatch(_USUALLY_HIGHER, plain):
        return "higher", [f'A higher "{name}" is taken for better; confirm it: {_SAY_WHICH}.']
    return None, [
        f'Nothing says whether a high "{name}" is good, so no topic is called worse or better, '
        f"and the short list ignores it. Pass {_SAY_WHICH}."
    ]


def _good_end(name: str, read: Quantities) -> str | None:
    """Return the end that the cells' words call good or, if they do not, the column's name."""
    if read.labels:
        scale = word_scale(list(read.labels))
        numbers = [read.labels[word] for word in sorted(scale.steps, key=scale.steps.__getitem__)]
        if numbers != sorted(numbers):
            return "lower" if scale.top_is_good and numbers[::-1] == sorted(numbers) else None
        if scale.top_is_good and len(set(numbers)) > 1:
            return "higher"
    if re.search(r"\bstars?$", read.unit):
        return "higher"
    return next((end for end, names in _GOOD_ENDS.items() if re.fullmatch(names, name)), None)


def _shown(cell: str) -> str:
    return masked_start(cell, _SHOWN_LENGTH)
