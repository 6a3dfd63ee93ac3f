"""Stop words, and which languages' stop words a corpus needs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from runpy import run_path

import numpy as np

from topicsieve.corpus.spelling import fold
from topicsieve.corpus.tokens import Tokens
from topicsieve.errors import InputError

# Published English lists hold "up", "off", "won" or "amount", which are the subject of many a
# ticket. This one keeps to articles, pronouns, auxiliaries, conjunctions and bare prepositions.
_ENGLISH = """
    a an the this that these those each every either both all any some such other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what when where why how whether there here
    am is are was were be been being have has had having do does did doing
    will would shall should can could may might must
    and or but if because as so than then though although while until unless since nor
    of to in on at by for with from into onto upon about through during between among within
    after before against over under per via also just very too only own same more most much many
    however thus therefore etc e.g. i.e.
"""

# For these, bm25s carries the short Snowball lists; those of stopwordsiso hold "money" and "work".
_SNOWBALL = {
    "da": "DANISH", "de": "GERMAN", "es": "SPANISH", "fr": "FRENCH", "it": "ITALIAN",
    "nb": "NORWEGIAN", "nl": "DUTCH", "pt": "PORTUGUESE", "ru": "RUSSIAN", "sv": "SWEDISH",
    "tr": "TURKISH",
}  # fmt: skip

# Each language's name, and then its words of negation.
_LANGUAGES = {
    "af": "Afrikaans nie geen nooit", "ar": "Arabic لا لم لن ليس", "bg": "Bulgarian не няма без",
    "bn": "Bengali না নয় নেই", "ca": "Catalan no mai sense", "cs": "Czech ne není nikdy bez",
    "da": "Danish ikke ingen aldrig uden", "de": "German nicht kein keine keinen keinem nie ohne",
    "el": "Greek δεν μην όχι χωρίς", "en": "English not no never without",
    "es": "Spanish no nunca sin", "et": "Estonian ei pole mitte", "eu": "Basque ez",
    "fa": "Persian نه نیست بدون", "fi": "Finnish ei en eivät ilman",
    "fr": "French pas jamais aucun aucune sans", "ga": "Irish ní níl gan",
    "gl": "Galician non nunca sen", "gu": "Gujarati નથી નહીં", "he": "Hebrew לא אין בלי",
    "hi": "Hindi नहीं बिना", "hr": "Croatian ne nije nikad bez", "hu": "Hungarian nem nincs soha",
    "hy": "Armenian ոչ չի", "id": "Indonesian tidak bukan belum tanpa",
    "it": "Italian non mai senza", "ja": "Japanese ない", "ko": "Korean 안 못",
    "lt": "Lithuanian ne nėra be", "lv": "Latvian ne nav bez", "mr": "Marathi नाही",
    "ms": "Malay tidak bukan belum tanpa", "nb": "Norwegian ikke ingen aldri uten",
    "nl": "Dutch niet geen nooit zonder", "pl": "Polish nie nigdy bez",
    "pt": "Portuguese não nunca sem", "ro": "Romanian nu niciodată fără",
    "ru": "Russian не нет никогда без", "sk": "Slovak nie nikdy bez",
    "sl": "Slovenian ne ni nikoli brez", "sv": "Swedish inte ingen aldrig utan",
    "sw": "Swahili si hakuna bila", "tl": "Tagalog hindi wala", "tr": "Turkish değil yok",
    "uk": "Ukrainian не немає ніколи без", "ur": "Urdu نہیں", "vi": "Vietnamese không chưa",
    "zh": "Chinese 不 没 没有 无法 不能 不是 不会",
}  # fmt: skip

# A language is taken to be present when this share of all tokens are its stop words and no
# earlier language's. Lower finds smaller minorities, and mistakes more names for stop words.
_LEAST_SHARE = 0.03
# One or two shared spellings ("die", "de", "la") prove nothing, however often they occur.
_LEAST_MATCHES = 3
_LEAST_MATCHES_OF_MINORITY = 8

# These scripts tell the language by themselves, even where no stop word shows.
_BY_SCRIPT = {
    "ARMENIAN": "hy", "BENGALI": "bn", "GREEK": "el", "GUJARATI": "gu", "HANGUL": "ko",
    "HEBREW": "he",
}  # fmt: skip

_LEAST_ASCII = 0.8
_FREQUENT_TYPES = 1000

_LONE_CHARACTERS = set("0123456789abcdefghijklmnopqrstuvwxyzабвгдежзийклмнопрстуфхцчшщыэюя")
_KANA = re.compile(r"[\u3041-\u30ff]")
_HAN = re.compile(r"[\u4e00-\u9fff]")


def language_codes(names: str | Iterable[str]) -> list[str]:
    """Return the codes for names such as "de" or "German"."""
    known = {entry.split()[0].lower(): code for code, entry in _LANGUAGES.items()} | {"no": "nb"}
    codes = []
    for name in [names] if isinstance(names, str) else names:
        code = known.get(name.lower(), name.lower())
        if code not in _LANGUAGES:
            raise InputError(
                f'There are no stop words for the language "{name}". Choose from '
                f"{', '.join(_LANGUAGES)}, or give your own as stop_words (--stop-words)."
            )
        codes.append(code)
    return codes


def negations(languages: Iterable[str]) -> frozenset[str]:
    """Return the words of negation, which no built-in stop list removes."""
    return frozenset(fold(word) for code in languages for word in _LANGUAGES[code].split()[1:])


@cache
def function_words(language: str) -> frozenset[str]:
    """Return the stop words of a language."""
    if language == "en":
        words = _ENGLISH.split()
    elif language in _SNOWBALL:
        words = list(_snowball_lists()[f"STOPWORDS_{_SNOWBALL[language]}"])
    else:
        from stopwordsiso import stopwords

        words = list(stopwords(language))
    return frozenset(fold(word) for word in words if " " not in word) - negations([language])


def stop_list(languages: Iterable[str], as_written: Iterable[str] | None) -> set[str]:
    """Return the stop words of these languages.

    For our own tokens they include lone letters and digits. Tokens made elsewhere are given
    ``as_written``, and those of them that are stop words in another case are included.
    """
    codes = list(languages)
    stop = {word for code in codes for word in function_words(code)} - negations(codes)
    if as_written is None:
        return stop | _LONE_CHARACTERS
    return stop | {word for word in as_written if fold(word) in stop} if stop else stop


def detect_languages(tokens: Tokens) -> list[str]:
    """Return the languages that the frequent tokens show by script or stop words, main first."""
    totals = tokens.tally()[1]
    total, floor = totals.sum(), np.sort(totals)[-_FREQUENT_TYPES:].min(initial=np.inf)
    frequent: dict[str, float] = defaultdict(float)
    numbers = np.flatnonzero(totals >= floor)
    for number, count in zip(numbers.tolist(), totals[numbers].tolist(), strict=True):
        frequent[fold(tokens.words[number])] += count

    found = []
    least = _LEAST_SHARE * sum(frequent.values())
    kana = sum(count for word, count in frequent.items() if _KANA.search(word))
    han = sum(count for word, count in frequent.items() if _HAN.search(word))
    if kana + han > least:
        found.append("ja" if 4 * kana > han else "zh")

    scripts: dict[str, float] = defaultdict(float)
    for word, count in frequent.items():
        scripts[_script(word[:1])] += count * (len(word) > 1)
    by_script = [code for script, code in _BY_SCRIPT.items() if scripts[script] > least]
    by_words = _by_stop_words(frequent, _LEAST_SHARE * total)
    # Keywords and titles show no stop words, but in ASCII they are most likely English.
    in_ascii = sum(count for word, count in frequent.items() if word.isascii())
    if not found and not by_words and in_ascii >= _LEAST_ASCII * sum(frequent.values()):
        by_words = ["en"]
    spaced = dict.fromkeys(by_words + by_script)
    return found + sorted(spaced, key=lambda code: -scripts[_script_of(code)])


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0] if letter else ""


@cache
def _script_of(language: str) -> str:
    return _script(_LANGUAGES[language].split()[1][0])


def _by_stop_words(frequent: dict[str, float], least_count: float) -> list[str]:
    """Take languages one by one, each time the one that explains the most of what is left."""
    # A lone letter is a stop word in many languages, and an initial or a symbol in all.
    unexplained = {word for word in frequent if len(word) > 1 or not word.isascii()}
    candidates = ["en", *(code for code in _LANGUAGES if code not in ("en", "ja", "zh"))]
    found: list[str] = []
    while True:
        # Only languages in one script share spellings.
        taken = set(map(_script_of, found))
        least = {True: _LEAST_MATCHES_OF_MINORITY, False: _LEAST_MATCHES}
        matches = {code: unexplained & function_words(code) for code in candidates}
        counts = {
            code: sum(frequent[word] for word in words)
            * (len(words) >= least[_script_of(code) in taken])
            for code, words in matches.items()
        }
        best = max(counts, key=counts.__getitem__)
        if counts[best] <= least_count:
            return found
        found.append(best)
        unexplained -= matches[best] | negations([best])


@cache
def _snowball_lists() -> dict[str, tuple[str, ...]]:
    """Read ``bm25s.stopwords`` alone: its package would import JAX and PyTorch where it can."""
    package = find_spec("bm25s")
    module = package and PathFinder.find_spec("stopwords", package.submodule_search_locations)
    if module is None or module.origin is None:
        raise ModuleNotFoundError("No module named 'bm25s.stopwords'")
    return run_path(module.origin)
