"""How release 0.1.0 chose languages and stop words, so that a checkpoint of format 1 can resume.

A checkpoint holds no words, only a hash of its vocabulary, which must be found again exactly.
Saved models need nothing of this: they hold their languages and stop words.
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np

from topicsieve.storage.migration import format1_negations
from topicsieve.text.languages import Detected, for_tokens, language_codes, script_of
from topicsieve.text.rules import WordRules
from topicsieve.text.spelling import fold
from topicsieve.text.tokens import Tokens
from topicsieve.text.word_lists import WordLists

_FREQUENT_TYPES, _MIN_SHARE, _MIN_ASCII_SHARE = 1000, 0.03, 0.8
_MIN_MATCHES, _MIN_MATCHES_IN_SAME_SCRIPT = 3, 8
_BY_SCRIPT = ("hy", "bn", "el", "gu", "ko", "he")
_KANA, _HAN = re.compile(r"[\u3041-\u30ff]"), re.compile(r"[\u4e00-\u9fff]")


def rules(languages: list[str], lemmas: bool) -> WordRules:
    """Return the rules by which words were read."""
    dictionaries = languages if lemmas else None
    return WordRules(lemma_dictionaries=dictionaries, negations=format1_negations(languages))


def stop(lists: WordLists, languages: list[str], as_written: list[str] | None) -> frozenset[str]:
    """Return what `WordLists.stop` returned, with the built-in lists of that time."""
    if not isinstance(lists.stop_words, str):
        return lists.stop(Detected([]), None)
    codes = languages if lists.stop_words == "auto" else language_codes(lists.stop_words)
    built_in = {word for code in codes for word in _lists().get(code, ())}
    built_in = for_tokens(built_in - format1_negations(codes), as_written) - lists.keep()
    return replace(lists, stop_words=None).stop(Detected([]), None) | built_in


def detect_languages(tokens: Tokens) -> list[str]:
    """Return the languages that the frequent tokens show by script or stop words, main first."""
    totals = tokens.tally()[1]
    frequent, scripts = defaultdict[str, float](float), defaultdict[str, float](float)
    for number in np.flatnonzero(totals >= np.sort(totals)[-_FREQUENT_TYPES:].min(initial=np.inf)):
        word = fold(tokens.words[number])
        frequent[word] += totals[number]
        if len(word) > 1:
            scripts[unicodedata.name(word[0], "").partition(" ")[0]] += totals[number]
    kana, han, in_ascii, n_frequent = (
        sum(count for word, count in frequent.items() if test(word))
        for test in (_KANA.search, _HAN.search, str.isascii, lambda word: True)
    )
    least = _MIN_SHARE * n_frequent
    unspaced = ["ja" if 4 * kana > han else "zh"] if kana + han > least else []
    spaced = _by_stop_words(frequent, _MIN_SHARE * totals.sum())
    if not (unspaced or spaced) and in_ascii >= _MIN_ASCII_SHARE * n_frequent:
        spaced = ["en"]
    spaced += [code for code in _BY_SCRIPT if scripts[script_of(code)] > least]
    return unspaced + sorted(dict.fromkeys(spaced), key=lambda code: -scripts[script_of(code)])


def _by_stop_words(frequent: dict[str, float], least: float) -> list[str]:
    """Take languages one by one, each time the one that explains the most of what is left."""
    left = {word for word in frequent if len(word) > 1 or not word.isascii()}
    found: list[str] = []
    while True:
        explained, taken = {}, set(map(script_of, found))
        for code in ["en", *(code for code in _lists() if code not in ("en", "ja", "zh"))]:
            matches = left & _lists()[code]
            needed = _MIN_MATCHES_IN_SAME_SCRIPT if script_of(code) in taken else _MIN_MATCHES
            explained[code] = sum(frequent[word] for word in matches) * (len(matches) >= needed)
        best = max(explained, key=explained.__getitem__)
        if explained[best] <= least:
            return found
        found.append(best)
        left -= _lists()[best] | format1_negations([best])


@cache
def _lists() -> dict[str, frozenset[str]]:
    text = files(__package__).joinpath("format1_stop_words.toml").read_text("utf-8")
    return {code: frozenset(words.split()) for code, words in tomllib.loads(text).items()}
