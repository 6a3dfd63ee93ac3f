"""Whole words in scripts without spaces, from the libraries of the "segmenter" extra.

jieba cuts Chinese, Sudachi Japanese, and ICU Thai, Lao, Khmer and Burmese. ICU can cut all six,
but it breaks Chinese names into characters and Japanese verbs into stems and endings.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from threading import get_ident
from types import ModuleType
from typing import Any, NamedTuple

from topicsieve.errors import import_extra

_MODULES = ("icu4py", "rjieba", "sudachipy", "sudachidict_small")
_SOUTHEAST_ASIAN = re.compile("[\u0e00-\u17ff]")
_KANA = re.compile("[\u3041-\u30ff]")
_KATAKANA = re.compile("[\u30a1-\u30ff]+")
# Sudachi refuses a text of more than 49,149 bytes.
_LONGEST_JAPANESE_RUN = 10_000

# Sudachi's parts of speech.
_NOUN, _PREFIX, _SUFFIX = "名詞", "接頭辞", "接尾辞"
_CONTENT = (_NOUN, "動詞", "形容詞", "形状詞", "副詞")
_NUMERAL, _NOUN_LIKE = "数詞", "名詞的"
_NEGATIONS = ("ない", "無い", "ぬ", "ず")


class Segment(NamedTuple):
    """Some characters of a run, and the word that they are counted as."""

    written: str
    word: str


def has_segmenters() -> bool:
    """Tell whether the extra is installed."""
    return all(map(find_spec, _MODULES))


def segment(run: str, languages: Sequence[str]) -> list[Segment]:
    """Cut a run of characters into words. ``languages`` decides whose a run of kanji alone is."""
    if _SOUTHEAST_ASIAN.match(run):
        words = list(_library("icu4py.breakers").WordBreaker(run, "und"))
    elif "ja" in languages or _KANA.search(run):
        starts = range(0, len(run), _LONGEST_JAPANESE_RUN)
        return [found for at in starts for found in _japanese(run[at : at + _LONGEST_JAPANESE_RUN])]
    else:
        words = _library("rjieba").cut(run)
    return list(map(Segment, words, words))


def _japanese(run: str) -> list[Segment]:
    """Return the content words in their dictionary forms, and ない for each negation."""
    segments = []
    for written, word, kind in _compounds(run):
        if word in _NEGATIONS and kind != _NOUN:
            segments.append(Segment(written, "ない"))
        elif kind in _CONTENT:
            segments.append(Segment(written, word))
    return segments


def _compounds(run: str) -> Iterator[tuple[str, str, str]]:
    """Yield (characters, dictionary form, part of speech), with the parts of a noun joined again.

    Sudachi's small dictionary cuts 誕生日, 食料品 and プレイリスト in two. Its larger ones do not,
    but take several hundred megabytes.
    """
    noun, numeral, prefix = "", False, False
    for morpheme in _sudachi(get_ident()).tokenize(run):
        written, (kind, detail) = morpheme.surface(), morpheme.part_of_speech()[:2]
        if kind == _NOUN or detail == _NOUN_LIKE:
            loan = _KATAKANA.fullmatch(noun[-1:] + written)
            ending = kind == _SUFFIX or len(written) == 1
            if noun and not (prefix or loan or (numeral if detail == _NUMERAL else ending)):
                yield noun, noun, _NOUN
                noun = ""
            noun, numeral, prefix = noun + written, detail == _NUMERAL, False
            continue
        if noun and not prefix:
            yield noun, noun, _NOUN
        # The honorific お and ご are no part of a noun.
        prefix = kind == _PREFIX and not _KANA.match(written)
        noun, numeral = written if prefix else "", False
        yield written, morpheme.dictionary_form(), kind
    if noun and not prefix:
        yield noun, noun, _NOUN


@lru_cache(maxsize=16)
def _sudachi(thread: int) -> Any:
    """Return a thread's tokenizer. Threads cannot share one."""
    _library("sudachidict_small")
    return _library("sudachipy").Dictionary(dict="small").tokenizer()


def _library(module: str) -> ModuleType:
    return import_extra(module, extra="segmenter", purpose="Finding whole words")
