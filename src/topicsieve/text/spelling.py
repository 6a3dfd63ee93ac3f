"""From a token as it was written to the words that it stands for.

This runs once for each distinct token, however often the token occurs.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import chain, compress, count

import numpy as np

from topicsieve.arrays import Bools
from topicsieve.kernels.tokens import list_unusual
from topicsieve.text.scanning import ScanOptions, token_spans
from topicsieve.text.segmenters import Segment, segment
from topicsieve.text.tokens import Tokens, among
from topicsieve.text.unspaced import GRAMMAR, PARTICLES, UNSPACED, without_grammar

Changes = dict[int, list[str]]

# Longer tokens are hashes, encoded attachments and the like. The longest real words are shorter.
_LONGEST_WORD = 64
# Sorting a run of marks, or seeking a run of clitics, takes the square of its length. Runs of this
# length are no words anyway.
_LONGEST_RUN = 2 * _LONGEST_WORD
_MARKS_BEYOND = re.compile(rf"([^\w\s]{{{_LONGEST_RUN}}})[^\w\s]+")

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
# Alphabets up to Georgian, the common Chinese characters and Korean syllables. Unlike Korean
# letters, no two of their letters join into one under NFKC.
_ALPHABETS, _UNCHANGING = range(0x30, 0x1100), (slice(0x4E00, 0xA000), slice(0xAC00, 0xD7A4))
_CLITIC = re.compile(r"(?:'(?:s|re|ve|ll|d|m))+$")
_ELISION = re.compile(r"^(?:[cdjlmnst]|\w*qu|un|(?:[ad]|d[ae]|ne|que|su)ll)'(?=\w\w|[ay]$)")
_CODE = re.compile(r"([^\W\d]+)[-\u2010-\u2013](\d[\w.,]{0,32})")
_SHORTEST_SERIES = 3
_INITIALS = re.compile(r"(?:[a-z]\.)+[a-z]")


def fold(text: str) -> str:
    """Bring text to lower case, and to one spelling of what Unicode can write in several ways."""
    if text.isascii():
        return text.lower()
    for old, new in _RESPELLED[:3]:
        text = text.replace(old, new)
    if len(text) > _LONGEST_RUN:
        text = _MARKS_BEYOND.sub(r"\1", text)
    text = unicodedata.normalize("NFKC", text)
    for old, new in _RESPELLED[3:]:
        text = text.replace(old, new)
    return text.lower()


def spell_types(types: list[str], languages: Sequence[str], options: ScanOptions) -> Changes:
    """Return, by position, the words of those distinct tokens that are not words as they stand."""
    known = _ENGLISH if "en" in languages else {}
    changes = {n: [known[types[n]]] for n in among(known.keys(), types)}
    if options.whole_runs:
        for position, token in enumerate(types):
            if UNSPACED.match(token):
                changes[position] = [found.word for found in segments_of(token, languages)]
    unusual = [position for position in _unusual_types(types) if position not in changes]
    if not unusual:
        return changes
    joined = fold("\n".join([types[position] for position in unusual]))
    grammar = not joined.isascii() and GRAMMAR.search(joined)
    rescan = ScanOptions(join_codes=options.join_codes)
    for position, word in zip(unusual, joined.split("\n"), strict=False):
        raw = types[position]
        if word.isalnum() and len(word) <= _LONGEST_WORD and not (grammar and GRAMMAR.search(word)):
            if word != raw:
                changes[position] = [known.get(word, word)]
        elif options.join_codes and (code := _CODE.fullmatch(word)):
            # "GPT-4" still has to do with "GPT", but the letter of "E-7" means nothing alone.
            series = [code[1]] * (len(code[1]) >= _SHORTEST_SERIES)
            changes[position] = [*series, f"{code[1]}-{code[2]}"]
        elif not _PLAIN.fullmatch(raw):
            changes[position] = _spell_unusual(raw, word, rescan)
    return changes


def segments_of(token: str, languages: Sequence[str]) -> list[Segment]:
    """Return the words of a token that is a whole run of an unspaced script."""
    return [found for found in segment(fold(token), languages) if len(found.word) <= _LONGEST_WORD]


def _unusual_types(types: list[str]) -> list[int]:
    """Return the positions of those that are more than a short run of usual characters."""
    codes = np.frombuffer("\n".join([*types, ""]).encode("utf-32"), np.uint32)[1:]
    found = np.empty(len(types), np.int64)
    return found[: list_unusual(codes, _usual_characters(), _LONGEST_WORD, found)].tolist()


@cache
def _usual_characters() -> Bools:
    """Return, by code point, the letters and digits that no rule of spelling changes."""
    usual = np.zeros(_UNCHANGING[-1].stop, bool)
    usual[_ALPHABETS] = [one.isalnum() and fold(one) == one for one in map(chr, _ALPHABETS)]
    for block in _UNCHANGING:
        usual[block] = True
    usual[list(map(ord, PARTICLES))] = False
    return usual


def respell(tokens: Tokens, changes: Changes) -> Tokens:
    """Replace the words at some positions of ``tokens.words``, each by any number of others."""
    if not changes:
        return tokens
    words = tokens.words
    new = dict.fromkeys(chain.from_iterable(changes.values()))
    # A word that another turns into is numbered with it, among the new ones.
    changes = {position: [words[position]] for position in among(new.keys(), words)} | changes
    if len(new) == len(changes) and set(map(len, changes.values())) == {1}:
        words = words.copy()
        for position, (word,) in changes.items():
            words[position] = word
        return Tokens(words, tokens.ids, tokens.offsets, tokens.gaps, tokens.weights)
    changed = sorted(changes)
    stays, lengths = np.ones(len(words), bool), np.ones(len(words), np.int64)
    stays[changed], lengths[changed] = False, [len(changes[position]) for position in changed]
    numbers = dict(zip(new, count(len(words) - len(changed))))
    unchanged = stays.repeat(lengths)
    parts = unchanged.cumsum(dtype=np.int32) - 1
    parts[~unchanged] = [numbers[word] for position in changed for word in changes[position]]
    return tokens.rewrite([*compress(words, stays.tobytes()), *new], parts, lengths)


def _spell_unusual(raw: str, word: str, options: ScanOptions) -> list[str]:
    pieces = [word]
    if ";" in raw or not (word.isalnum() or raw.replace("\u2019", "'").lower() == word):
        # An entity or a compatibility character can stand for a space, a sign or a tag.
        text = fold(html.unescape(html.unescape(raw))).replace(";", " ") if ";" in raw else word
        pieces = [text[start:stop] for start, stop in token_spans(text, options)]
    return [word for word in map(_bare, pieces) if 0 < len(word) <= _LONGEST_WORD]


def _bare(word: str) -> str:
    """Return a word without particles, clitics and elided articles, and initials with a stop."""
    if not word.isascii() and GRAMMAR.search(word):
        return without_grammar(word)
    if "'" not in word:
        return word + "." if "." in word and _INITIALS.fullmatch(word) else word
    word = _CLITIC.sub("", word) if len(word) <= _LONGEST_RUN else ""
    if "'" not in word:
        return word
    return "not" if word.endswith("n't") else _ELISION.sub("", word)
