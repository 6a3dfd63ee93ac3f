"""From a token as it was written to the words that it stands for.

This runs once for each distinct token, however often the token occurs.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import compress, count

import numpy as np

from topicsieve.corpus.scanning import token_spans
from topicsieve.corpus.tokens import Tokens
from topicsieve.corpus.unspaced import GRAMMAR, without_grammar
from topicsieve.errors import InputError, import_extra

Changes = dict[int, list[str]]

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

# Numbers and names with signs in them, which need no further look: "3.5", "max_df", "e-mail".
_PLAIN = re.compile(rf"(?![a-z]\.)[a-z0-9_.,+#-]{{1,{_LONGEST_WORD}}}")
_USUAL_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789"
_IS_UNUSUAL = bytes(byte not in _USUAL_BYTES + b"\n" for byte in range(256))
# Below so many types, Python's loops are quicker than setting NumPy's up.
_FEW_TYPES = 300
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


def spell_types(types: list[str], languages: Sequence[str]) -> Changes:
    """Return, by position, the words of those distinct tokens that are not words as they stand."""
    known = _ENGLISH if "en" in languages else {}
    changes = {n: [known[types[n]]] for n in compress(count(), map(known.__contains__, types))}
    unusual = [position for position in _unusual_types(types) if position not in changes]
    if not unusual:
        return changes
    joined = fold("\n".join([types[position] for position in unusual]))
    grammar = not joined.isascii() and GRAMMAR.search(joined)
    for position, word in zip(unusual, joined.split("\n"), strict=False):
        raw = types[position]
        if word.isalnum() and len(word) <= _LONGEST_WORD and not (grammar and GRAMMAR.search(word)):
            if word != raw:
                changes[position] = [known.get(word, word)]
        elif not _PLAIN.fullmatch(raw):
            changes[position] = _spell_unusual(raw, word)
    return changes


def _unusual_types(types: list[str]) -> list[int]:
    """Return the positions of those that are more than a short run of a-z and 0-9."""
    if len(types) < _FEW_TYPES:
        return [
            position
            for position, raw in enumerate(types)
            if not (raw.isalnum() and raw.isascii() and raw == raw.lower())
            or len(raw) > _LONGEST_WORD
        ]
    spelled = "\n".join([*types, ""]).encode()
    ends = np.flatnonzero(np.frombuffer(spelled, np.uint8) == ord("\n"))
    unusual = np.diff(ends, prepend=-1) > _LONGEST_WORD + 1
    unusual[ends.searchsorted(np.frombuffer(spelled.translate(_IS_UNUSUAL), bool).nonzero()[0])] = (
        True
    )
    return unusual.nonzero()[0].tolist()


def respell(tokens: Tokens, changes: Changes) -> Tokens:
    """Replace the words at some positions of ``tokens.words``, each by any number of others."""
    if not changes:
        return tokens
    if len(tokens.words) < _FEW_TYPES and set(map(len, changes.values())) == {1}:
        words = tokens.words.copy()
        for position, (word,) in changes.items():
            words[position] = word
        if len(set(words)) == len(words):
            return Tokens(words, tokens.ids, tokens.offsets, tokens.gaps, tokens.weights)
    changed = sorted(changes)
    stays = np.ones(len(tokens.words), bool)
    stays[changed] = False
    numbers = dict(zip(compress(tokens.words, stays.tolist()), count(), strict=False))
    lengths = np.ones(len(stays), np.int64)
    lengths[changed] = [len(changes[position]) for position in changed]
    parts, unchanged = np.empty(lengths.sum(), np.int32), stays.repeat(lengths)
    parts[unchanged] = np.arange(len(numbers))
    new_words = (word for position in changed for word in changes[position])
    parts[~unchanged] = [numbers.setdefault(word, len(numbers)) for word in new_words]
    return tokens.rewrite(list(numbers), parts, lengths)


def lemmatiser(languages: Sequence[str]) -> Callable[[str], str]:
    """Return the function that gives a word's dictionary form in the first language to know it."""
    simplemma = import_extra("simplemma", extra="lemmas", purpose="Finding lemmas")
    lemmatize = simplemma.Lemmatizer().lemmatize
    covered = tuple(
        code
        for code in languages
        if code in simplemma.strategies.dictionaries.dictionary_factory.SUPPORTED_LANGUAGES
    )
    if not covered:
        raise InputError(
            "There are no lemmas for these texts' language; set language, or leave lemmas off."
        )
    return lambda word: fold(lemmatize(word, covered)) if word == word.lower() else word


def _spell_unusual(raw: str, word: str) -> list[str]:
    pieces = [word]
    if ";" in raw or not (word.isalnum() or raw.replace("\u2019", "'").lower() == word):
        # An entity or a compatibility character can stand for a space, a sign or a tag.
        text = fold(html.unescape(html.unescape(raw))).replace(";", " ") if ";" in raw else word
        pieces = [text[start:stop] for start, stop in token_spans(text)]
    words = (
        without_grammar(piece) if GRAMMAR.search(piece) else _without_clitics(piece)
        for piece in pieces
    )
    return [word for word in words if 0 < len(word) <= _LONGEST_WORD]


def _without_clitics(word: str) -> str:
    if "'" in word:
        word = _CLITIC.sub("", word)
        return "not" if word.endswith("n't") else _ELISION.sub("", word)
    return word + "." if "." in word and _INITIALS.fullmatch(word) else word
