"""The languages that have built-in stop words, and finding them in a collection.

A language shows in the scripts of the tokens and in the stop words among them.
"""

import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats
from topicsieve.errors import InputError
from topicsieve.text.scanning import Texts
from topicsieve.text.spelling import fold
from topicsieve.text.tokens import Tokens

_LONE_CHARACTERS = frozenset("0123456789abcdefghijklmnopqrstuvwxyzабвгдежзийклмнопрстуфхцчшщыэюя")

# Languages are taken one by one, the commonest first, so "earlier" means commoner.
# A language is present when this share of all tokens are its stop words and no earlier language's.
# Lower mistakes more names for stop words.
_MIN_TOKEN_SHARE = 0.03
# Distinct stop words needed, since one or two shared spellings ("die", "la") prove nothing. It
# takes more where an earlier language has the same script.
_MIN_MATCHES, _MIN_MATCHES_IN_SAME_SCRIPT = 3, 8
# A rarer language is present when it has this share of the documents, and this many at least.
_MIN_DOCUMENT_SHARE, _MIN_DOCUMENTS = 0.01, 3
# A document is in such a language when this share of its tokens are that language's own stop words.
_MIN_SHARE_OF_DOCUMENT = 0.08
# A later language's stop word is spared if the other documents use it at this share of its rate in
# that language. Lower spares more words such as "war", which then show in that language's topics.
_MIN_HOMOGRAPH_RATE = 0.05
# A script shows its language at this share of the tokens, even where no stop word does.
_MIN_SCRIPT_SHARE = 0.002
# Scripts without spaces need more, since a model that segments them depends on the extra.
_MIN_UNSPACED_SHARE = 0.01
_BY_SCRIPT = ("bn", "el", "gu", "he", "hy", "ko", "th")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
# Words that are rarer than this among the tokens are too few to show a language.
_MIN_TELLING_SHARE = 5e-6
# Keywords and titles show no stop words, but with this share in ASCII they are most likely English.
_MIN_ASCII_SHARE = 0.8
_GUESSED_FROM = 20  # Texts.


def all_languages() -> list[str]:
    """Return the codes of the languages that have stop words."""
    return list(_table())


def language_codes(names: str | Iterable[str]) -> list[str]:
    """Return the codes for names such as "de", "de-CH" or "German"."""
    known = {entry["name"].lower(): code for code, entry in _table().items()} | {"no": "nb"}
    codes = []
    for name in [names] if isinstance(names, str) else names:
        bare = name.lower().replace("_", "-").partition("-")[0]
        code = known.get(bare, bare)
        if code not in _table():
            raise InputError(
                f'There are no stop words for the language "{name}". Choose from '
                f"{', '.join(_table())}, or give your own as stop_words (--stop-words)."
            )
        codes.append(code)
    return codes


def script_of(language: str) -> str:
    """Return the first word of the Unicode names of a language's letters, such as "LATIN"."""
    return _table()[language]["script"]


def negations(languages: Iterable[str]) -> frozenset[str]:
    """Return the words of negation, which no built-in stop list removes."""
    return frozenset(fold(" ".join(_table()[code]["negations"] for code in languages)).split())


def conjunctions(languages: Iterable[str]) -> frozenset[str]:
    """Return the words that often open a new subject, such as "and" and "but"."""
    return frozenset(" ".join(_table()[code]["conjunctions"] for code in languages).split())


def empty_answers(languages: Iterable[str]) -> list[str]:
    """Return the answers that say nothing, such as "no comment"."""
    return [entry.strip() for code in languages for entry in _table()[code]["empty"].split(",")]


@cache
def function_words(language: str) -> frozenset[str]:
    """Return the stop words of a language."""
    return frozenset(fold(_table()[language]["words"]).split())


def stop_list(languages: Iterable[str]) -> set[str]:
    """Return the stop words of these languages, less the negations of any of them."""
    codes = list(languages)
    return {word for code in codes for word in function_words(code)} - negations(codes)


def for_tokens(stop: set[str], as_written: Iterable[str] | None) -> set[str]:
    """Complete a list of stop words for the tokens that it is to be used on.

    For our own tokens it gains lone letters and digits. Tokens made elsewhere are given
    ``as_written``, and it gains those of them that are stop words in another case.
    """
    if as_written is None:
        return stop | _LONE_CHARACTERS
    return stop | {word for word in as_written if fold(word) in stop} if stop else stop


@cache
def _table() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("stop_words.toml").read_text("utf-8"))


class Detected(NamedTuple):
    """The languages of some documents, the main one first.

    ``homographs`` are stop words of a later language that are ordinary words in an earlier one,
    as German's "war" is in English. ``unspaced`` tells whether a script without spaces is in use.
    """

    languages: list[str]
    homographs: frozenset[str] = frozenset()
    unspaced: bool = False


def detect_languages(tokens: Tokens) -> Detected:
    """Find the languages of raw tokens."""
    totals = tokens.tally()[1]
    scripts = _script_totals(tokens.words, totals)
    least = _MIN_UNSPACED_SHARE * totals.sum()
    unspaced = bool(sum(scripts[name] for name in _UNSPACED_SCRIPTS) > least)
    kana, han = scripts["HIRAGANA"] + scripts["KATAKANA"], scripts["CJK"]
    found = ["ja" if 4 * kana > han else "zh"] if kana + han > least else []
    scripts["CJK"] = scripts["HIRAGANA"] = kana + han

    uses = _StopWordUses(tokens, totals >= _MIN_TELLING_SHARE * totals.sum())
    by_words = uses.common_languages()
    if not by_words and scripts["ASCII"] >= _MIN_ASCII_SHARE * totals.sum():
        by_words = ["en"]
    by_words += uses.rare_languages(by_words)
    least = _MIN_SCRIPT_SHARE * totals.sum()
    found += by_words + [code for code in _BY_SCRIPT if scripts[script_of(code)] > least]
    scripts["LATIN"] += scripts["ASCII"]
    languages = sorted(dict.fromkeys(found), key=lambda code: -scripts[script_of(code)])
    if len(by_words) < 2:
        return Detected(languages, unspaced=unspaced)
    return Detected(languages, _StopWordUses(tokens, totals > 0).homographs(by_words), unspaced)


def looks_turkish(texts: Texts) -> bool:
    """Guess from a few texts, before any is scanned, whether most are in Turkish."""
    sample = [text or "" for text in texts[:: 1 + len(texts) // _GUESSED_FROM]]
    return 2 * sum("ı" in text for text in sample) > len(sample)


def named_languages(names: str | Iterable[str]) -> Detected:
    """Take the user's word for the languages."""
    codes = language_codes(names)
    return Detected(codes, unspaced=any(script_of(code) in _UNSPACED_SCRIPTS for code in codes))


class _StopWordUses:
    """How often each document uses each wanted word that is a stop word in some language."""

    def __init__(self, tokens: Tokens, wanted: Bools) -> None:
        self.words, numbers, self.members = _stop_word_table()
        lowered = map(str.lower, compress(tokens.words, wanted.tobytes()))
        columns = np.full(len(tokens.words), -1, np.int32)
        columns[wanted] = np.fromiter(map(numbers.get, lowered, repeat(-1)), np.int32)
        self.counts: Counts = tokens.count(columns, len(self.words), 1)
        self.totals = np.bincount(self.counts.indices, self.counts.data, len(self.words))
        self.lengths = np.diff(tokens.offsets)
        self.n_tokens = tokens.weights.sum() if len(tokens.weights) else len(tokens.ids)

    def common_languages(self) -> list[str]:
        """Take languages one by one, each time the one that explains the most of what is left."""
        found: list[str] = []
        # A word counts as a match only if it is not lost among the tokens.
        used = self.totals > self.n_tokens / 10_000
        while True:
            left, taken = self._unexplained(found) & used, set(map(script_of, found))
            explained = {}
            for code, members in self.members.items():
                least = _MIN_MATCHES_IN_SAME_SCRIPT if script_of(code) in taken else _MIN_MATCHES
                matches = members & left
                explained[code] = self.totals[matches].sum() * (matches.sum() >= least)
            best = max(explained, key=explained.__getitem__)
            if explained[best] <= _MIN_TOKEN_SHARE * self.n_tokens:
                return found
            found.append(best)

    def rare_languages(self, common: list[str]) -> list[str]:
        """Return the languages that have few of the tokens, but whole documents."""
        found: list[str] = []
        least = max(_MIN_DOCUMENTS, _MIN_DOCUMENT_SHARE * len(self.lengths))
        while True:
            left = self._unexplained(common + found) & (self.totals > 0)
            known = self._members_of(common + found)
            left_counts = self.counts[:, left]
            rows = np.flatnonzero(left_counts.getnnz(axis=1) >= 2)
            if len(rows) < least:
                return found
            counts, left_counts, explained = self.counts[rows], left_counts[rows], {}
            by_language = np.array([members[left] for members in self.members.values()], np.float32)
            all_uses = left_counts @ by_language.T
            all_inside = left_counts.sign() @ by_language.T >= 2
            all_inside &= all_uses >= _MIN_SHARE_OF_DOCUMENT * self.lengths[rows, None]
            for code, uses, inside in zip(self.members, all_uses.T, all_inside.T, strict=True):
                if np.count_nonzero(inside) >= least:
                    members = self.members[code]
                    inside &= uses > counts @ (known & ~members)
                    met = members[left] & (left_counts[inside].getnnz(axis=0) > 0)
                    if met.sum() >= _MIN_MATCHES_IN_SAME_SCRIPT and inside.sum() >= least:
                        explained[code] = uses[inside].sum()
            if not explained:
                return found
            found.append(max(explained, key=explained.__getitem__))

    def homographs(self, languages: list[str]) -> frozenset[str]:
        """Return the later languages' stop words that earlier languages' documents use too."""
        spared = np.zeros(len(self.words), bool)
        for position, code in enumerate(languages[1:], 1):
            earlier = self._members_of(languages[:position])
            own = self.members[code] & ~earlier
            theirs, ours = self.counts @ (earlier & ~self.members[code]), self.counts @ own
            # Documents that mix the two languages are evidence of neither.
            inside, outside = ours > theirs, theirs > 2 * ours
            common_outside = self._rates(outside) >= _MIN_HOMOGRAPH_RATE * self._rates(inside)
            spared |= own & common_outside & (self.counts[outside].getnnz(axis=0) >= 2)
        return frozenset(self.words[column] for column in np.flatnonzero(spared))

    def _rates(self, rows: Bools) -> Floats:
        return (rows @ self.counts) / max(1, self.lengths[rows].sum())

    def _members_of(self, languages: list[str]) -> Bools:
        members = np.zeros(len(self.words), bool)
        for code in languages:
            members |= self.members[code]
        return members

    def _unexplained(self, languages: list[str]) -> Bools:
        left, numbers = ~self._members_of(languages), _stop_word_table()[1]
        left[[numbers[word] for word in negations(languages) if word in numbers]] = False
        return left


@cache
def _stop_word_table() -> tuple[list[str], dict[str, int], dict[str, Bools]]:
    """Return all stop words, their positions, and for each language which of them it has."""
    # English comes first, and so wins a tie. Unspaced languages are known by their script.
    codes = ["en", *(code for code in all_languages() if code not in ("en", "ja", "th", "zh"))]
    # A lone letter is a stop word in many languages, and an initial or a symbol in all.
    lists = {
        code: [word for word in function_words(code) if len(word) > 1 or not word.isascii()]
        for code in codes
    }
    words = sorted({word for own in lists.values() for word in own})
    numbers = {word: number for number, word in enumerate(words)}
    members = {code: np.zeros(len(words), bool) for code in codes}
    for code, own in lists.items():
        members[code][[numbers[word] for word in own]] = True
    return words, numbers, members


def _script_totals(words: list[str], totals: Floats) -> dict[str, float]:
    """Return the number of tokens in each script, with "ASCII" apart from the rest of "LATIN"."""
    in_ascii = np.fromiter(map(str.isascii, words), bool, len(words))
    scripts = defaultdict(float, ASCII=totals[in_ascii].sum())
    others = list(compress(words, (~in_ascii).tobytes()))
    first, second = np.array(others, "U2").view(np.uint32).reshape(-1, 2).T
    in_all = np.bincount(first, totals[~in_ascii])
    in_words = np.bincount(first, totals[~in_ascii] * (second > 0))
    for code in np.flatnonzero(in_all).tolist():
        script = unicodedata.name(chr(code), "").removeprefix("HALFWIDTH ").partition(" ")[0]
        # A Greek letter alone is a symbol, but a Chinese character is a word.
        scripts[script] += (in_all if script in _UNSPACED_SCRIPTS else in_words)[code]
    if scripts["HANGUL"] > 4 * scripts["CJK"]:
        scripts["CJK"] = 0  # Korean writes some names in Chinese characters.
    return scripts
