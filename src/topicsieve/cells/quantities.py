"""Numbers and durations as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_UNITS = {
    "ms millisecond": 1 / 60_000,
    "s sec second": 1 / 60,
    "m min minute": 1,
    "h hr hour": 60,
    "d day": 1440,
    "w wk week": 10_080,
    "month": 43_830,
    "yr year": 525_960,
}
MINUTES = {
    form: length
    for names, length in _UNITS.items()
    for name in names.split()
    for form in ([name, name + "s"] if len(name) > 1 else [name])
}
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|[.,]\d+)"
    r"(?P<exponent>e[-+]?\d{1,2})?(?:[.,](?!\d))? ?"
    r"(?P<after>(?:(?:/|out of|of) ?\d+)?\D*)"
)
# Written with a point, and with a comma, as the decimal mark.
_FORMS = {
    ".": re.compile(r"([1-9]\d{0,2}(,\d\d)*(,\d{3})+|\d*)(\.\d+)?"),
    ",": re.compile(r"([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?"),
}
_PLURAL = re.compile(r"(?<=\w\w)(s|e|en|es)$")
_ACCOUNTING = re.compile(r"^\(([$€£¥₹]?[\d.,]+)\)$")  # A negative amount.
_CODE_LAST = re.compile(r"^(\D+) \((-?\d+)\)$")  # As in "Agree (4)".
_STARS = re.compile(r"([★⭐*]+)☆*")
_CLOCK = re.compile(r"(?:(\d+) ?(?:days?|d),? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_SHORT_CLOCK = re.compile(r"(\d+):([0-5]\d)")
_PART = re.compile(r"(\d+(?:[.,]\d{1,2})?|\d+\.\d{4,}) ?([a-z]+)\.?(?:,? ?(?:and )?)")
_TOP_OF_SCALES = 10  # Whole numbers up to this may each have a label, as in "5 Excellent".


class Quantities(NamedTuple):
    """What was read from a column's distinct cells.

    Attributes
    ----------
    values : dict of str to float
        The number in each cell that has one. It is empty if there is a ``doubt``.
    unit : str
        What stands beside the numbers, such as "stars", if anything does.
    labels : dict of str to float
        The words of a scale whose cells have both, such as "5 - Very satisfied".
    doubt : str
        Why the cells, although they hold numbers, cannot be compared.
    """

    values: dict[str, float]
    unit: str = ""
    labels: dict[str, float] = {}  # noqa: RUF012
    doubt: str = ""


def read_numbers(cells: Sequence[str]) -> Quantities:
    """Read distinct cells such as "4,5", "$1,200", "4 stars", "4/5", "★★★★☆" or "1h 30m".

    Durations in several units become minutes.

    >>> read_numbers(["1.200,50 €", "7 €", "n/a"])[:2]
    ({'1.200,50 €': 1200.5, '7 €': 7.0}, '€')
    >>> read_numbers(["2 days", "1:30:00"])[:2]
    ({'2 days': 2880.0, '1:30:00': 90.0}, 'minutes')
    """
    plain = {
        cell: " ".join(cell.casefold().replace("−", "-").replace("\ufe0f", "").split())
        for cell in cells
    }
    numbers, durations = _plain_numbers(plain), _durations(plain)
    best = durations if len(durations.values) > len(numbers.values) else numbers
    return best._replace(values={}) if best.doubt else best


def _plain_numbers(plain: dict[str, str]) -> Quantities:
    found = {}
    for cell, text in plain.items():
        if stars := _STARS.fullmatch(text):
            text = f"{len(stars[1])} stars"
        text = _CODE_LAST.sub(r"\2 \1", _ACCOUNTING.sub(r"-\1", text))
        if number := _NUMBER.fullmatch(text):
            found[cell] = number
    digits = {cell: re.sub("[ '’]", "", number["digits"]) for cell, number in found.items()}
    usual, values = _decimal_mark(list(digits.values())), {}
    for cell, text in digits.items():
        marks = [mark for mark, form in _FORMS.items() if form.fullmatch(text)]
        if len(marks) == 2 and usual is None and not text.isdigit():
            return Quantities({}, doubt=f'in "{cell}" the mark may part thousands or decimals')
        if marks:
            mark, number = usual if usual in marks else marks[0], found[cell]
            text = text.replace("," if mark == "." else ".", "").replace(",", ".")
            sign = number["late_sign"] or number["sign"]
            values[cell] = float(sign + text + (number["exponent"] or ""))
    words = {
        cell: (found[cell]["before"] + found[cell]["after"]).strip(" -–=:()") for cell in values
    }
    return _with_unit(values, {cell: word for cell, word in words.items() if word})


def _decimal_mark(numbers: list[str]) -> str | None:
    """Return the mark by which a number such as "1,250" is read, if the others tell."""
    proved = {
        mark
        for mark, other in (".,", ",.")
        if any(_FORMS[mark].fullmatch(n) and not _FORMS[other].fullmatch(n) for n in numbers)
    }
    marks = set("".join(numbers)) & set(".,")
    if proved or len(marks) != 1:
        return proved.pop() if len(proved) == 1 else None
    # Beside whole numbers, a mark that is always followed by three digits parts thousands.
    if any(map(str.isdigit, numbers)):
        return "," if marks == {"."} else "."
    return "." if marks == {"."} else None


def _with_unit(values: dict[str, float], words: dict[str, str]) -> Quantities:
    """Take the words beside the numbers for their one unit, or for the labels of a scale."""
    units = sorted(set(words.values()), key=lambda unit: (len(unit), unit))
    # A plural, or another name for the same length of time, is the same unit.
    if len({MINUTES.get(unit, _PLURAL.sub("", unit)) for unit in units}) <= 1:
        return Quantities(values, units[-1] if units else "")
    labels = {word: values[cell] for cell, word in words.items()}
    is_scale = set(values.values()) <= set(range(-_TOP_OF_SCALES, _TOP_OF_SCALES + 1))
    are_words = all(word[:2].isalpha() and word not in MINUTES for word in labels)
    if is_scale and are_words and len(set(labels.values())) == len(words):
        return Quantities(values, labels=labels)
    return Quantities({}, doubt=f'it has several units, such as "{units[0]}" and "{units[-1]}"')


def _durations(plain: dict[str, str]) -> Quantities:
    short = {cell: found for cell, text in plain.items() if (found := _SHORT_CLOCK.fullmatch(text))}
    minutes = {cell: m for cell, text in plain.items() if (m := _minutes(text)) is not None}
    if not short:
        return Quantities(minutes, "minutes")
    values = minutes | {cell: 60.0 * int(found[1]) + int(found[2]) for cell, found in short.items()}
    doubt = f'"{next(iter(short))}" may be hours and minutes, or minutes and seconds'
    return Quantities(
        values, "minutes if h:mm, seconds if m:ss", doubt=doubt * any(minutes.values())
    )


def _minutes(text: str) -> float | None:
    """Read "1:30:00", "2 days 01:30:00", "1h 30m", or the same in ISO 8601, "pt1h30m"."""
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return 1440 * days + 60 * hours + minutes + seconds / 60
    if iso := re.fullmatch(r"p(\d+[dw])?(?:t(\d.*))?", text):
        text = "".join(iso.groups(""))
    parts = _PART.findall(text)
    if parts and not _PART.sub("", text) and all(unit in MINUTES for _, unit in parts):
        return sum(float(number.replace(",", ".")) * MINUTES[unit] for number, unit in parts)
    return 0.0 if text == "0" else None
