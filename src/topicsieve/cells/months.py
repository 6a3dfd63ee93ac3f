"""Month names, in any common language and abbreviation, as the English ones that Polars reads."""

import re
import unicodedata
from functools import cache

import polars as pl

_ENGLISH = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Languages whose month and weekday names are tried. Each takes about 10 ms to load.
_LOCALES = (
    "af", "ar", "bg", "ca", "cs", "da", "de", "de_AT", "el", "es", "es_PE", "et", "fi", "fr", "he",
    "hr", "hu", "id", "it", "lt", "lv", "ms", "nb", "nl", "pl", "pt", "ro", "ru", "sk", "sl", "sv",
    "tr", "uk",
)  # fmt: skip
_BEYOND_CLDR = {"de": {"mrz": "mar"}}  # Windows abbreviates März in its own way.
# Ordinal endings, and the words and signs that stand between a day, a month and a year.
_FILLERS = {"st", "nd", "rd", "th", "er", "o", "of", "the", "de", "del", "г", "r", *"年月日년월일"}
_WORD = re.compile(r"[^\W\d_]+(?:-feira)?")
_LONGEST_DATE = 60  # In characters. Longer cells are not searched for names.


def with_english_months(cells: pl.Series) -> pl.Series:
    """Rewrite cells such as "Tues 2nd Sept 2025" or "2. März 2025" as numbers and "sep" or "mar".

    Weekdays and fillers are removed, and other words stay. The column is read in the language
    that explains most of its words, since "listopad" is November in Polish and October in Croatian.
    """
    named = cells.filter(cells.str.contains(r"\pL") & (cells.str.len_chars() <= _LONGEST_DATE))
    written = named.filter(named.str.contains(r"\d")).unique().to_list()
    found = {_fold(word) for cell in written for word in _WORD.findall(cell)}
    words = found - {_fold(word) for word in _FILLERS}
    months, weekdays = _translate(words, "en")
    if words - months.keys() - weekdays:
        readings = [_translate(words, locale) for locale in ("en", *_LOCALES)]
        scores = [len(known.keys() | days) for known, days in readings]
        best = [r for r, score in zip(readings, scores, strict=True) if score == max(scores)]
        for known, days in best:
            months |= {w: m for w, m in known.items() if all(o.get(w, m) == m for o, _ in best)}
            weekdays |= days
    kept = words - weekdays

    def rewrite(cell: str) -> str:
        # The Spanish "mar" is both Tuesday and March. A weekday comes first.
        spelled = [match for match in _WORD.finditer(cell) if _fold(match[0]) in months]
        month = spelled[-1].start() if spelled else None

        def replacement(match: re.Match[str]) -> str:
            word = _fold(match[0])
            if match.start() == month:
                return f" {months[word]} "
            return match[0] if word in kept else " "

        return _WORD.sub(replacement, cell)

    return cells.replace(written, [rewrite(cell) for cell in written]) if written else cells


def _translate(words: set[str], locale: str) -> tuple[dict[str, str], set[str]]:
    """Return the words that are months in a locale, with their English names, and its weekdays."""
    month_names, day_names = _names(locale)
    months = {word: month_names[word] for word in words if month_names.get(word)}
    return months, words & day_names


@cache
def _names(locale: str) -> tuple[dict[str, str], set[str]]:
    """Return a locale's months and weekdays, with all their beginnings of three letters or more.

    A beginning that two months share, such as the French "jui", stands for the empty string.
    """
    from babel.dates import get_day_names, get_month_names

    months: dict[str, str] = dict(_BEYOND_CLDR.get(locale, {}))
    weekdays: set[str] = set()
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for number, name in get_month_names(width, context, locale).items():
                month = _ENGLISH[number - 1]
                for prefix in _prefixes(name):
                    months[prefix] = month if months.get(prefix, month) == month else ""
            for name in get_day_names(width, context, locale).values():
                weekdays.update(_prefixes(name))
    return months, weekdays


def _prefixes(name: str) -> list[str]:
    word = max(_WORD.findall(_fold(name)), key=len, default="")
    return [word[:length] for length in range(min(3, len(word)), len(word) + 1)]


def _fold(word: str) -> str:
    """Remove case and accents."""
    decomposed = unicodedata.normalize("NFKD", word.upper().casefold())
    return "".join(sign for sign in decomposed if not unicodedata.combining(sign))
