"""Spellings that are one word: with and without optional marks, or under Turkish case rules.

Each word has a key, which all its spellings share. A pipeline counts by key, and shows the
spelling that its texts used most, so that Greek keeps its accents and Arabic its hamza.
"""

import re
import unicodedata
from collections.abc import Sequence, Set
from functools import cache

from topicsieve.text.tokens import Tokens

# First and last code points of marks that writers may leave out.
_OPTIONAL_MARKS = [
    (0x0300, 0x0301), (0x0307, 0x0307),  # Stress in Cyrillic; the dot left by lowering İ.
    (0x0591, 0x05C7),  # Hebrew points.
    (0x0610, 0x061A), (0x064B, 0x065F), (0x0670, 0x0670), (0x06D6, 0x06ED),  # Arabic vowels.
    (0x0640, 0x0640),  # The tatweel, which stretches an Arabic word.
    (0x093C, 0x093C),  # The nukta of Devanagari.
    (0x200C, 0x200D),  # Joiners, which Persian may write before an ending.
]  # fmt: skip
# Each letter on the left is counted as the one on the right.
_SAME_LETTERS = {
    "أإآٱ": "ا", "ةۀ": "ه", "ىیئ": "ي", "ؤ": "و", "ک": "ك",  # Arabic and Persian.
    "׳": "'", "״": '"',  # Hebrew's signs, and what keyboards give for them.
    "ँ": "ं",  # Hindi's two nasal signs.
    "ș": "ş", "ț": "ţ",  # Romanian, as older code pages wrote it.
    "ѐ": "е", "ѝ": "и", "ß": "ss", "œ": "oe",
}  # fmt: skip
_GREEK = [*range(0x0386, 0x03CF), *range(0x1F00, 0x1FFD)]
_FINAL_SIGMA = re.compile(r"(?<=\w)σ\b")
# Vietnamese puts the tone of "oa", "oe" and "uy" on either vowel: hoà or hòa.
_LATE_TONE = re.compile(r"(?:o[àáảãạèéẻẽẹ]|(?<!q)u[ỳýỷỹỵ])\b")

# Signs that a word in ASCII is not Turkish: letters that Turkish lacks, vowels that never go
# with its dotless i, or a start that no Turkish word has.
_FOREIGN = re.compile(r"[qwxeiQWXE]|^I(?![lrszLRSZ].)")
# Turkish sets an apostrophe between a name and its endings: İzmir'de.
_TURKISH_ENDING = re.compile(r"(?<=\w\w)['\u2019](?!t$)\w+$")
_TURKISH_SIGNS = re.compile("[I'\u2019âîûÂÎÛ]")
_CIRCUMFLEXES = str.maketrans("âîûÂÎÛ", "aiuAİU")


def variant_keys(words: Sequence[str]) -> dict[int, str]:
    """Return, by position, the key of each lower-case word that is not its own key."""
    positions = [position for position, word in enumerate(words) if not word.isascii()]
    if not positions:
        return {}
    joined = "\n".join([words[position] for position in positions])
    keys = _changing().sub(lambda found: _replacements()[found[0]], joined)
    keys = _LATE_TONE.sub(_move_tone, _FINAL_SIGMA.sub("ς", keys))
    pairs = zip(positions, keys.split("\n"), strict=False)
    return {position: key for position, key in pairs if key != words[position]}


def learn_spellings(tokens: Tokens, min_df: int) -> dict[str, str]:
    """Return the commonest spelling of each key, where that is not the key itself."""
    keys = variant_keys(tokens.words)
    if not keys:
        return {}
    documents, varied = tokens.tally()[0].tolist(), set(keys.values())
    best: dict[str, tuple[int, int, str]] = {}
    for position, word in enumerate(tokens.words):
        key = keys.get(position, word)
        if key and key in varied and documents[position] >= min_df:
            rank = (-documents[position], len(word), word)
            best[key] = min(best.get(key, rank), rank)
    return {key: word for key, (_, _, word) in sorted(best.items()) if word != key}


def turkish_letters(token: str, dotted: Set[str]) -> str:
    """Lower each I to the dotless letter, unless the word is foreign, and drop a name's endings.

    ``dotted`` holds the words, such as "pin", in which an I stands for i.
    """
    if not _TURKISH_SIGNS.search(token):
        return token
    token = _TURKISH_ENDING.sub("", token).translate(_CIRCUMFLEXES)
    if "I" not in token or token.lower() in dotted or (token.isascii() and _FOREIGN.search(token)):
        return token
    return token.replace("I", "ı")


def learn_dotted_words(raw: Tokens, min_df: int) -> frozenset[str]:
    """Return the words with a capital I that the texts more often write with a dotted i."""
    documents = dict(zip(raw.words, raw.tally()[0].tolist(), strict=True))
    return frozenset(
        token.lower()
        for token in raw.words
        if "I" in token
        and documents.get(token.lower(), 0)
        >= max(min_df, documents.get(token.replace("I", "ı").lower(), 0) + 1)
    )


@cache
def _replacements() -> dict[str, str]:
    table = {chr(code): "" for first, last in _OPTIONAL_MARKS for code in range(first, last + 1)}
    table |= {letter: same for letters, same in _SAME_LETTERS.items() for letter in letters}
    for letter in map(chr, _GREEK):
        if (bare := unicodedata.normalize("NFD", letter)[0]) != letter and letter.isalpha():
            table[letter] = bare
    digits = filter(str.isdecimal, map(chr, range(0x0660, 0x1A00)))
    return table | {digit: str(int(digit)) for digit in digits}


@cache
def _changing() -> re.Pattern[str]:
    return re.compile(f"[{''.join(_replacements())}]")


def _move_tone(found: re.Match[str]) -> str:
    first, second, tone = list(unicodedata.normalize("NFD", found[0]))
    return unicodedata.normalize("NFC", first + tone + second)
