"""The order of a column's values: scales of words, numbers and ranges, months and weekdays."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import polars as pl

from topicsieve.cells.quantities import MINUTES, read_numbers

# Each scale runs upwards. Spaces part its steps, "|" joins a step's names, and "_" is a space.
_MIDDLE = "neutral|neither|undecided|mixed"
_BAD_TO_GOOD = (
    "terrible|awful very_poor|very_bad poor|bad below_average fair average|ok|okay|neutral "
    "above_average good very_good great excellent outstanding",
    "detractor passive promoter",
    "thumbs_down|dislike|👎 thumbs_up|like|👍",
    "much_worse worse same|about_the_same better much_better",
)
_LESS_TO_MORE = (
    "no|n|false|f|nein|non|nee|nej|não|нет yes|y|true|t|ja|oui|sí|si|sim|да",
    "never rarely|seldom occasionally sometimes often|frequently very_often usually always",
    "never yearly|annually quarterly monthly weekly daily",
    "none lowest very_low low medium|normal|moderate high very_high highest urgent critical",
    "none trivial minor|mild moderate major|severe critical blocker",
    "very_small small medium large very_large",
    "definitely_not probably_not maybe|might_or_might_not probably|probably_yes "
    "definitely|definitely_yes",
)
# Likert scales are made from a pole and its opposite. Only the first kind says what is good.
_GOOD_POLES = {
    "satisfied": "dissatisfied|unsatisfied",
    "happy": "unhappy",
    "easy": "difficult|hard",
    "good": "bad|poor",
    "positive": "negative",
    "helpful": "unhelpful",
    "useful": "useless",
}
_OTHER_POLES = {"agree": "disagree", "likely": "unlikely", "important": "unimportant"}
_DEGREES = (
    "slightly_",
    "somewhat_|moderately_|tend_to_",
    "fairly_|quite_|mostly_",
    "",
    "very_|strongly_|highly_",
    "extremely_|completely_|totally_",
)
# Languages whose months and weekdays are known. Each takes about 10 ms to load.
_LOCALES = ("en", "de", "fr", "es", "it", "pt", "nl")
_MOST_CALENDAR_NAMES = 14  # The months, a blank and one more.
_RANGE = re.compile(
    r"(?P<under><|≤|under|below|less than|fewer than|up to)?(?P<over>>|≥|over|above|more than)?"
    r"[=\s$€£¥₹]*(?P<number>-?\d+(?:[., ]\d{3})*)(?P<fraction>[.,]\d+)?(?P<thousands>k\b)?"
    r"(?P<rest>.*)"
)
_PART_OF_YEAR = re.compile(r"(?:[qh]?(\d\d?)|([a-z]{3})[a-z]*)[\s./-]+(\d{4})")

Places = dict[str, float]


class WordScale(NamedTuple):
    """The ``steps`` of the values that lie on a scale, and whether its top is known to be good."""

    steps: Places
    top_is_good: bool


def in_order(groups: pl.Series, original: pl.Series | None = None) -> pl.Series:
    """Return a column of text as an Enum, which sorts in the order that its values mean.

    That is the order of ``original``, the column as it was given, if that is an Enum. Otherwise it
    is that of numbers, ranges, a scale of words, months or weekdays, if most values are one of
    those. Other values follow alphabetically, and those in brackets, such as "(blank)", come last.

    >>> ages = pl.Series(["65+", "Under 18", "(blank)", "18-64"])
    >>> in_order(ages).sort().to_list()
    ['Under 18', '18-64', '65+', '(blank)']
    """
    values = groups.drop_nulls().unique().to_list()
    if original is not None and isinstance(original.dtype, pl.Enum):
        places = {name.strip(): float(n) for n, name in enumerate(original.dtype.categories)}
    else:
        places = _places([value for value in values if not value.startswith("(")])

    def key(value: str) -> tuple[float, bool, str, str]:
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), value)  # "Q2" before "Q10".
        return places.get(value, math.inf), value.startswith("("), padded, value

    return groups.cast(pl.Enum(sorted(values, key=key)))


def word_scale(values: Sequence[str]) -> WordScale:
    """Return the scale of words, such as from "Very poor" to "Excellent", with most values."""
    plain = {value: _plain(value) for value in values}
    scales = (
        WordScale({value: steps[word] for value, word in plain.items() if word in steps}, good)
        for steps, good in _word_scales()
    )
    return max(scales, key=lambda scale: len(scale.steps))


def _places(values: list[str]) -> Places:
    """Return the places on the first scale that holds most of the values."""
    readers: tuple[Callable[[list[str]], Places], ...] = (
        _parts_of_years,
        _numbers_and_ranges,
        lambda values: word_scale(values).steps,
        _calendar_names,
    )
    found = (read(values) for read in readers)
    return next((places for places in found if len(places) > max(1, len(values) / 2)), {})


def _plain(value: str) -> str:
    """Remove case and punctuation, and join the words as the scales do."""
    words = re.sub(r"[-_,.!]", " ", value.casefold()).split()
    return "neither" if words[:1] == ["neither"] else "_".join(words)


@cache
def _word_scales() -> list[WordScale]:
    def likert(top: str, bottom: str) -> str:
        def graded(poles: str) -> list[str]:
            return [
                "|".join(word + pole for word in degree.split("|") for pole in poles.split("|"))
                for degree in _DEGREES
            ]

        denials = [
            f"not_at_all_{top}|not_{top}_at_all",
            f"not_{top}",
            f"not_very_{top}|not_so_{top}",
        ]
        return " ".join([denials[0], *graded(bottom)[::-1], *denials[1:], _MIDDLE, *graded(top)])

    good = [*_BAD_TO_GOOD, *(likert(*poles) for poles in _GOOD_POLES.items())]
    other = [*_LESS_TO_MORE, *(likert(*poles) for poles in _OTHER_POLES.items())]
    return [
        WordScale(
            {name: n for n, step in enumerate(scale.split()) for name in step.split("|")},
            scale in good,
        )
        for scale in other + good
    ]


def _numbers_and_ranges(values: list[str]) -> Places:
    """Place numbers by their value, and ranges such as "$10k-20k" or "2-3 days" by their start."""
    numbers = read_numbers(values)
    if len(numbers.values) == len(values):
        return numbers.values
    places = {}
    for value in values:
        if found := _RANGE.fullmatch(value.casefold().replace("−", "-")):
            whole, fraction = re.sub("[., ]", "", found["number"]), (found["fraction"] or ".0")[1:]
            start, words = float(f"{whole}.{fraction}"), re.findall(r"[a-z]+", found["rest"])
            start *= 1000 if found["thousands"] or (words[:1] == ["k"] and start < 1000) else 1
            start *= next((MINUTES[word] for word in words if word in MINUTES), 1)
            side = -math.inf if found["under"] else math.inf if found["over"] else start
            places[value] = math.nextafter(start, side)
    return places


def _parts_of_years(values: list[str]) -> Places:
    """Place values such as "Mar 2025", "03/2025" and "Q1 2025"."""
    places = {}
    for value in values:
        if found := _PART_OF_YEAR.fullmatch(value.casefold()):
            number, month, year = found.groups()
            if part := int(number) if number else _calendars("en")[0].get(month):
                places[value] = 100 * int(year) + part
    return places if len(places) == len(values) else {}


def _calendar_names(values: list[str]) -> Places:
    """Place the names of months, or of weekdays from Monday on."""
    best: Places = {}
    if len(values) <= _MOST_CALENDAR_NAMES:
        for names in (names for locale in _LOCALES for names in _calendars(locale)):
            places = {value: names[_plain(value)] for value in values if _plain(value) in names}
            best = max(best, places, key=len)
            if len(best) == len(values):
                break
    return best


@cache
def _calendars(locale: str) -> list[Places]:
    """Return the numbers of a language's months and weekdays, by their names and abbreviations."""
    from babel.dates import get_day_names, get_month_names

    return [
        {
            _plain(name)[:length]: number
            for width in ("abbreviated", "wide")
            for number, name in get_names(width, "stand-alone", locale).items()
            for length in (3, 4, 5, None)
        }
        for get_names in (get_month_names, get_day_names)
    ]
