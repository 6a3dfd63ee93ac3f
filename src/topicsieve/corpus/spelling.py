"""From a token as it was written to the words that it stands for.

This runs once for each distinct token, however often the token occurs.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np

from topicsieve.corpus.scanning import token_spans
from topicsieve.corpus.tokens import Tokens
from topicsieve.corpus.unspaced import UNSPACED, segment
from topicsieve.errors import import_extra

# Longer tokens are hashes, encoded attachments and the like. The longest real words are shorter.
_LONGEST_WORD = 64

_RESPELLED = [
    ("\u2019", "'"), ("\u00b4", "'"), ("\u02bc", "'"), ("\u0130", "i"), ("\u0451", "\u0435"),
    ("\u0401", "\u0435"), ("\u00ad", ""), ("\u2060", ""),
]  # fmt: skip

_NEGATED = """
    aint arent cannot cant couldnt didnt doesnt dont hadnt hasnt havent isnt shouldnt wasnt
    werent wont wouldnt
"""
# Among English words, these acronyms would vanish as stop words, and apostrophes get left out.
_ENGLISH = {"IT": "IT", "US": "US", "WHO": "WHO", "im": "i", "ive": "i", "thats": "that"}
_ENGLISH |= dict.fromkeys(_NEGATED.split(), "not") | {"whats": "what", "theres": "there"}

_CLITIC = re.compile(r"(?:'(?:s|re|ve|ll|d|m))+$")
_ELISION = re.compile(r"^(?:[cdjlmnst]|\w*qu|un|(?:[ad]|d[ae]|ne|que|su)ll)'(?=\w\w|[ay]$)")
_INITIALS = re.compile(r"(?:[a-z]\.)+[a-z]")


def fold(text: str) -> str:
    """Bring text to lower case, and to one spelling of what Unicode can write in several ways."""
    if text.isascii():
        return text.lower()
    for old, new in _RESPELLED[:3]:
        text = text.replace(old, new)
    text = unicodedata.normalize("NFKC", text)
    for old, new in _RESPELLED[3:]:
        text = text.replace(old, new)
    return text.lower()


def spell_types(types: list[str], languages: Sequence[str]) -> list[Sequence[str] | str]:
    """Return the word, or the words, that each distinct token stands for."""
    if not types:
        return []
    joined = fold("\n".join(types))
    folded = joined.split("\n")
    unspaced = not joined.isascii() and UNSPACED.search(joined)
    known = _ENGLISH if "en" in languages else {}
    return [
        known[raw]
        if raw in known
        else word
        if word.isalnum()
        and len(word) <= _LONGEST_WORD
        and not (unspaced and UNSPACED.search(word))
        else _spell_unusual(raw, word, languages)
        for raw, word in zip(types, folded, strict=True)
    ]


def respell(tokens: Tokens, spelled: Sequence[Sequence[str] | str]) -> Tokens:
    """Replace each word of ``tokens`` by the word or words given for it."""
    lengths = np.array([1 if type(entry) is str else len(entry) for entry in spelled], np.int64)
    flat = chain.from_iterable((entry,) if isinstance(entry, str) else entry for entry in spelled)
    numbers: dict[str, int] = {}
    parts = np.array([numbers.setdefault(word, len(numbers)) for word in flat], np.int32)
    return tokens.rewrite(list(numbers), parts, lengths)


def lemmas_of(words: Sequence[str], languages: Sequence[str]) -> list[str]:
    """Return each word's dictionary form, in the first language that knows it."""
    simplemma = import_extra("simplemma", extra="lemmas", purpose="Finding lemmas")
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    covered = tuple(code for code in languages if code in SUPPORTED_LANGUAGES)
    if not covered:
        return list(words)
    lemma = simplemma.Lemmatizer().lemmatize
    return [
        fold(lemma(word, covered)) if word.isalpha() and word.islower() else word for word in words
    ]


def _spell_unusual(raw: str, word: str, languages: Sequence[str]) -> list[str]:
    pieces = [word]
    if "&" in raw or word != raw.lower():
        # An entity or a compatibility character can stand for a space, a sign or a tag.
        text = fold(html.unescape(html.unescape(raw))) if ";" in raw else word
        pieces = [text[start:stop] for start, stop in token_spans(text)]
    words = []
    for piece in pieces:
        parts = segment(piece, languages) if UNSPACED.search(piece) else [piece]
        words += [_without_clitics(part) for part in parts if len(part) <= _LONGEST_WORD]
    return [word for word in words if word]


def _without_clitics(word: str) -> str:
    if "'" in word:
        word = _CLITIC.sub("", word)
        return "not" if word.endswith("n't") else _ELISION.sub("", word)
    return word + "." if "." in word and _INITIALS.fullmatch(word) else word
