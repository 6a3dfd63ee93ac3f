"""From a term of a query to the regular expression that finds it in a folded text.

The expressions keep to what Polars, Python and JavaScript all read. A word's other forms come
from forms.json, which lists by language:

- ``irregular``: words that are forms of each other, and have no others. A word's first row
  counts, so "not" finds "can't", which does not find "not";
- ``endings``: a pattern for a stem, and the endings that it takes. "-" is none, "&" doubles the
  stem's last letter, and "*" is any.

Its ``capitals`` are acronyms that spell a stop word, so that they are sought in capitals alone.
"""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from topicsieve.search.grammar import Term
from topicsieve.text.spelling import fold
from topicsieve.text.unspaced import UNSPACED

# Marks that writers may leave out: loose accents, Hebrew points, Arabic vowels, and joiners.
_OPTIONAL = "\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u093c\u200c\u200d"
_HYPHENS = "\\-\u2010-\u2013"
# Python's \w lacks the vowel signs of the Indic scripts.
_LETTER = f"\\w{_OPTIONAL}\u0900-\u0963\u0966-\u0dff"
_EDGE = f"[^{_LETTER}]|{UNSPACED.pattern}"
# What may stand between the words of a phrase: anything but letters and the end of a sentence.
_GAP = f"[^{_LETTER}.!?;。]"
# Each letter on the left also finds those on the right, which Unicode does not derive from it.
_ALSO = {
    "o": "ø", "l": "ł", "d": "đ", "i": "ı", "σ": "ς", "ς": "σ", "ș": "ş", "ş": "ș", "ț": "ţ",
    "ţ": "ț", "ه": "ة", "ة": "ه", "ي": "ىی", "ى": "يی", "ی": "يى", "ك": "ک", "ک": "ك", "أ": "ا",
    "إ": "ا", "آ": "ا",
}  # fmt: skip
_LIGATURES = {"ß": "ss", "œ": "oe", "æ": "ae"}
# The article of "l'application" and the possessive of "user's".
_CLITICS = re.compile(r"^(?:[cdjlmnst]|qu)'(?=\w\w)|(?<=\w\w)'s$")


class Pattern(NamedTuple):
    """The expressions for a term and for what must stand ``before`` and ``after`` it.

    Unless it is ``cased``, it is for texts that `fold` has brought to lower case.
    """

    before: str
    term: str
    after: str
    cased: bool = False


def term_pattern(term: Term, languages: Sequence[str]) -> Pattern:
    """Return the pattern of a term, with the forms that it has in these languages."""
    if term.text in _table()["capitals"] and "en" in languages:
        return Pattern(f"(?:^|{_EDGE})", term.text, f"(?:$|{_EDGE})", cased=True)
    text = re.sub(f"[{_OPTIONAL}]", "", fold(term.text)) or term.text
    forms = [text] if term.quoted else word_forms(text, languages)
    before, after = (_needs_edge(sign) for sign in (text[0], text[-1]))
    return Pattern(
        f"(?:^|{_EDGE})" if before else "",
        "|".join(map(_spelled, sorted(forms, key=lambda form: (-len(form), form)))),
        f"(?:$|{_EDGE})" if after else "",
    )


def word_forms(word: str, languages: Sequence[str]) -> set[str]:
    """Return a folded word and what may be its other forms. A final "*" stands for any ending.

    >>> sorted(word_forms("scams", ["en"]))
    ['scam', 'scammed', 'scamming', 'scams']
    """
    word = _CLITICS.sub("", word)
    if not word[-1].isalpha():
        return {word}
    forms = {word}
    for language in languages:
        irregular = _table()["irregular"].get(language, [])
        for row in irregular:
            if word.replace("'", "") in row.replace("'", "").split():
                return {word, *row.split()}
        for names, rows in _table()["endings"].items():
            if language in names.split():
                forms.update(*(_inflected(word, *row) for row in rows))
        forms.difference_update(*map(str.split, irregular))
    return forms


def _inflected(word: str, stem_pattern: str, endings: str) -> list[str]:
    """Return the word's stem with each of the endings, if the word itself has one of them."""
    forms = []
    for cut in range(1, len(word) + 1):
        stem = word[:cut]
        own = [stem + ending.strip("-").replace("&", stem[-1]) for ending in endings.split()]
        if word in own and re.fullmatch(stem_pattern, stem):
            forms += own
    return forms


def _spelled(text: str) -> str:
    """Return the expression for a word or phrase, however its accents and hyphens are written."""
    for ligature, letters in _LIGATURES.items():
        text = text.replace(ligature, letters)
    signs = re.findall("|".join([*_LIGATURES.values(), "."]), text)
    pieces = []
    for sign, following in zip(signs, [*signs[1:], ""], strict=True):
        pieces.append(_sign_pattern(sign))
        if sign.isalnum():
            hyphens = _HYPHENS if following.isalpha() and sign.isalpha() else ""
            pieces.append(f"[{_OPTIONAL}{hyphens}]*")
    return "".join(pieces)


def _sign_pattern(sign: str) -> str:
    if len(sign) == 2:
        ligature = next(one for one, letters in _LIGATURES.items() if letters == sign)
        return f"(?:{ligature}|{_sign_pattern(sign[0])}[{_HYPHENS}]?{_sign_pattern(sign[1])})"
    if re.match(f"[{_HYPHENS}]", sign):
        return f"[\\s{_HYPHENS}]*"
    special = {" ": f"{_GAP}+", "'": "'?", ",": ",?", "*": f"[{_LETTER}]*"}
    if others := _accented()[sign] + _ALSO.get(sign, ""):
        return f"[{sign}{others}]"
    return special.get(sign) or re.sub(r"[\\.+?()|\[\]{}^$]", r"\\\g<0>", sign)


def _needs_edge(sign: str) -> bool:
    """Tell whether a term that starts or ends so could be part of a longer word."""
    return bool(re.match(f"[{_LETTER}]", sign)) and not UNSPACED.match(sign)


@cache
def _accented() -> defaultdict[str, str]:
    """Return, for each plain letter of an alphabet, the lower-case letters that add marks to it."""
    accented: defaultdict[str, str] = defaultdict(str)
    for letter in map(chr, [*range(0xC0, 0x700), *range(0x1E00, 0x1F00)]):
        plain, *marks = list(unicodedata.normalize("NFD", letter))
        if marks and plain.isalpha() and not letter.isupper():
            accented[plain] += letter
    return accented


@cache
def _table() -> dict[str, Any]:
    return dict(json.loads(files(__package__).joinpath("forms.json").read_text("utf-8")))
