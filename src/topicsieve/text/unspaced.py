"""Scripts that are written without spaces: their characters, their particles and their words.

The scanner cuts them into runs or n-grams. Whole words come from the "segmenter" extra: jieba cuts
Chinese, Sudachi Japanese, and ICU Thai, Lao, Khmer and Burmese. ICU can cut all six, but it breaks
Chinese names into characters and Japanese verbs into stems and endings.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from itertools import accumulate
from threading import get_ident
from types import ModuleType
from typing import Any, NamedTuple

from topicsieve.errors import import_extra
from topicsieve.kernels import scan

# The first and last code point of each block.
BLOCKS = {
    scan.HAN: [(0x3005, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF),
               (0x20000, 0x3FFFF)],
    scan.HIRAGANA: [(0x3041, 0x3096), (0x309D, 0x309F)],
    scan.KATAKANA: [(0x30A1, 0x30FA), (0x30FC, 0x30FF), (0xFF66, 0xFF9F)],
    # Thai and Lao, Burmese, Khmer; without their digits and punctuation.
    scan.SOUTHEAST_ASIAN: [(0x0E01, 0x0E3A), (0x0E40, 0x0E4E), (0x0E81, 0x0ECE), (0x1000, 0x103F),
                           (0x1780, 0x17D3)],
}  # fmt: skip

UNSPACED = re.compile(
    "[" + "".join(f"{chr(a)}-{chr(b)}" for blocks in BLOCKS.values() for a, b in blocks) + "]"
)

# Chinese particles would pair with every neighbour, and hiragana writes endings and particles.
PARTICLES = "的了吗嗎呢吧啊"
GRAMMAR = re.compile(f"[{PARTICLES}\u3041-\u3096]")
_WORDS_WITH_PARTICLES = (
    "目的", "标的", "標的", "的士", "了解", "酒吧", "网吧", "網吧", "終了", "完了",
)  # fmt: skip
_JAPANESE_NEGATION = re.compile("ない|なかっ|なくて|ません")

_MODULES = ("icu4py", "rjieba", "sudachipy", "sudachidict_small")
_SOUTHEAST_ASIAN = re.compile("[\u0e00-\u17ff]")
_KANA = re.compile("[\u3041-\u30ff]")
_KATAKANA = re.compile("[\u30a1-\u30ff]+")
# Sudachi refuses a text of more than 49,149 bytes.
_LONGEST_JAPANESE_RUN = 10_000

# Sudachi's parts of speech.
_NOUN, _PREFIX, _SUFFIX = "名詞", "接頭辞", "接尾辞"
_VERBS_AND_MODIFIERS = ("動詞", "形容詞", "形状詞", "副詞")
_NUMERAL, _NOUN_LIKE = "数詞", "名詞的"
_NEGATIONS = ("ない", "無い", "ぬ", "ず")


def without_grammar(token: str) -> str:
    """Return what is left of a token that ``GRAMMAR`` finds something in, which may be nothing."""
    if "\u3041" <= token[0] <= "\u309f":
        return "ない" if _JAPANESE_NEGATION.search(token) else ""
    return token if token in _WORDS_WITH_PARTICLES else token.strip(PARTICLES)


class Segment(NamedTuple):
    """The word that ``run[start:stop]`` is counted as."""

    start: int
    stop: int
    word: str


class _Morpheme(NamedTuple):
    start: int
    stop: int
    word: str
    kind: str
    detail: str

    @property
    def is_noun(self) -> bool:
        return self.kind == _NOUN or self.detail == _NOUN_LIKE


def has_segmenters() -> bool:
    """Tell whether the extra is installed."""
    return all(map(find_spec, _MODULES))


def segment(run: str, languages: Sequence[str]) -> list[Segment]:
    """Cut a run of characters into words. ``languages`` decides whose a run of kanji alone is."""
    if _SOUTHEAST_ASIAN.match(run):
        words = list(_library("icu4py.breakers").WordBreaker(run, "und"))
    elif "ja" in languages or _KANA.search(run):
        return list(_japanese(run))
    else:
        words = _library("rjieba").cut(run)
    stops = accumulate(map(len, words))
    return [Segment(stop - len(word), stop, word) for word, stop in zip(words, stops, strict=True)]


def _japanese(run: str) -> Iterator[Segment]:
    """Yield the content words in their dictionary forms, and ない for each negation.

    Sudachi's small dictionary cuts 誕生日 and プレイリスト in two; its larger ones take several
    hundred megabytes. So a compound is joined again. Like a phrase, it is counted beside its parts,
    except for those of one character.
    """
    for group in _compounds(run):
        first, last = group[0], group[-1]
        if len(group) > 1:
            yield Segment(first.start, last.stop, run[first.start : last.stop])
            yield from (Segment(*part[:3]) for part in group if len(part.word) > 1)
        elif first.word in _NEGATIONS and not first.is_noun:
            yield Segment(first.start, first.stop, "ない")
        elif first.is_noun or first.kind in _VERBS_AND_MODIFIERS:
            yield Segment(*first[:3])


def _compounds(run: str) -> list[list[_Morpheme]]:
    """Return the morphemes of a run, with those of one noun in one list."""
    groups: list[list[_Morpheme]] = []
    for offset in range(0, len(run), _LONGEST_JAPANESE_RUN):
        for found in _sudachi(get_ident()).tokenize(run[offset : offset + _LONGEST_JAPANESE_RUN]):
            kind, detail = found.part_of_speech()[:2]
            word = found.surface() if kind == _NOUN else found.dictionary_form()
            morpheme = _Morpheme(offset + found.begin(), offset + found.end(), word, kind, detail)
            if groups and _continues(groups[-1][-1], morpheme):
                groups[-1].append(morpheme)
            else:
                groups.append([morpheme])
    return groups


def _continues(last: _Morpheme, following: _Morpheme) -> bool:
    """Tell whether two morphemes are parts of one noun."""
    if not following.is_noun:
        return False
    if last.kind == _PREFIX:
        return not _KANA.match(last.word)  # The honorific お is no part of a noun.
    if following.detail == _NUMERAL:
        return last.detail == _NUMERAL
    loan = _KATAKANA.fullmatch(last.word[-1:] + following.word)
    return last.is_noun and bool(loan or following.kind == _SUFFIX or len(following.word) == 1)


@lru_cache(maxsize=16)
def _sudachi(thread: int) -> Any:
    """Return a thread's tokenizer. Threads cannot share one."""
    _library("sudachidict_small")
    return _library("sudachipy").Dictionary(dict="small").tokenizer()


def _library(module: str) -> ModuleType:
    return import_extra(module, extra="segmenter", purpose="Finding whole words")
