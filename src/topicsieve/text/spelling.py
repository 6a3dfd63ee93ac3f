"""From a token as it was written to the words that it stands for, each in one spelling.

This runs once for each distinct token, however often the token occurs. Spellings that differ in
optional marks share a key. A pipeline counts by key, and shows the spelling that its texts used
most, so that Greek keeps its accents and Arabic its hamza.
"""

import html
import re
import unicodedata
from collections.abc import Mapping, Sequence, Set
from functools import cache
from itertools import chain, compress, count

import numpy as np

from topicsieve.arrays import Bools
from topicsieve.kernels.tokens import list_unusual
from topicsieve.text.scanning import ScanOptions, token_spans
from topicsieve.text.tokens import Tokens, among
from topicsieve.text.unspaced import GRAMMAR, PARTICLES, UNSPACED, Segment, segment, without_grammar

# By a token's position, the words that replace it. Many small lists, unlike tuples, would keep the
# garbage collector busy.
Changes = dict[int, tuple[str, ...]]

# Longer tokens are hashes, encoded attachments and the like. The longest real words are shorter.
_LONGEST_WORD = 64
# Sorting a run of marks, or seeking a run of clitics, takes the square of its length. Runs of this
# length are no words anyway.
_LONGEST_RUN = 2 * _LONGEST_WORD
_MARKS_BEYOND = re.compile(rf"([^\w\s]{{{_LONGEST_RUN}}})[^\w\s]+")

# Replaced before NFKC, which would make a space and a mark of the acute accent.
_APOSTROPHES = "\u2019\u00b4\u02bc"
# Replaced after it: the dotted capital I, Russian's optional diaeresis, and two invisible joiners.
_RESPELLED = {"\u0130": "i", "\u0451": "\u0435", "\u0401": "\u0435", "\u00ad": "", "\u2060": ""}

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
    "أإآٱ": "ا", "ةۀہ": "ه", "ىیئ": "ي", "ؤ": "و", "ک": "ك",  # Arabic, Persian and Urdu.
    "׳": "'", "״": '"',  # Hebrew's signs, and what keyboards give for them.
    "ँ": "ं",  # Hindi's two nasal signs.
    "ș": "ş", "ț": "ţ",  # Romanian, as older code pages wrote it.
    "ѐ": "е", "ѝ": "и", "ß": "ss", "œ": "oe",
}  # fmt: skip
_GREEK = [*range(0x0386, 0x03CF), *range(0x1F00, 0x1FFD)]
# A letter that is counted as another only in some places: the letter, the place, the other.
_SAME_IN_PLACE = [
    ("σ", re.compile(r"σ(?<=\wσ)\b"), "ς"),
    ("ւ", re.compile("ւ(?<=եւ)"), "վ"),  # Armenian's և, which is ԵՎ in capitals.
    # Hindi writes a nasal before its own class of consonant as a letter or a sign: हिन्दी, हिंदी.
    ("\u094d", re.compile("न्(?=[तथदध])|म्(?=[पफबभ])|ण्(?=[टठडढ])"), "\u0902"),
]
# Vietnamese puts the tone of "oa", "oe" and "uy" on either vowel: hoà or hòa.
_TONED_A_E, _TONED_Y = "àáảãạèéẻẽẹ", "ỳýỷỹỵ"
_LATE_TONE = re.compile(rf"(?:o[{_TONED_A_E}]|(?<!q)u[{_TONED_Y}])\b")

# Signs that a word in ASCII is not Turkish: letters that Turkish lacks, vowels that never go
# with its dotless i, or a start that no Turkish word has.
_FOREIGN = re.compile(r"[qwxeiQWXE]|^I(?![lrszLRSZ].)")
# Turkish sets an apostrophe between a name and its endings: İzmir'de.
_TURKISH_ENDING = re.compile(r"(?<=\w\w)['\u2019](?!t$)\w+$")
_TURKISH_SIGNS = "I'\u2019âîûÂÎÛ"
_CIRCUMFLEXES = str.maketrans("âîûÂÎÛ", "aiuAİU")


def fold(text: str) -> str:
    """Bring text to lower case, and to one spelling of what Unicode can write in several ways."""
    if text.isascii():
        return text.lower()
    for apostrophe in _APOSTROPHES:
        text = text.replace(apostrophe, "'")
    if len(text) > _LONGEST_RUN:
        text = _MARKS_BEYOND.sub(r"\1", text)
    text = unicodedata.normalize("NFKC", text)
    for old, new in _RESPELLED.items():
        text = text.replace(old, new)
    return text.lower()


def spell_types(types: list[str], languages: Sequence[str], options: ScanOptions) -> Changes:
    """Return, by position, the words of those distinct tokens that are not words as they stand."""
    known = _ENGLISH if "en" in languages else {}
    changes: Changes = {n: (known[types[n]],) for n in among(known.keys(), types)}
    if options.whole_runs:
        for position, token in enumerate(types):
            if UNSPACED.match(token):
                changes[position] = tuple(found.word for found in segments_of(token, languages))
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
                changes[position] = (known.get(word, word),)
        elif options.join_codes and (code := _CODE.fullmatch(word)):
            # "GPT-4" still has to do with "GPT", but the letter of "E-7" means nothing alone.
            series = [code[1]] * (len(code[1]) >= _SHORTEST_SERIES)
            changes[position] = (*series, f"{code[1]}-{code[2]}")
        elif not _PLAIN.fullmatch(raw):
            changes[position] = tuple(_spell_unusual(raw, word, rescan))
    return changes


def segments_of(token: str, languages: Sequence[str]) -> list[Segment]:
    """Return the words of a token that is a whole run of an unspaced script."""
    return [found for found in segment(fold(token), languages) if len(found.word) <= _LONGEST_WORD]


def _unusual_types(types: list[str]) -> list[int]:
    """Return the positions of the tokens that are too long, or that spelling may change."""
    return _outside("\n".join([*types, ""]), _usual_characters(), _LONGEST_WORD)


def _holding(characters: str, words: Sequence[str]) -> list[int]:
    """Return the positions of the words that hold one of these characters, or one past U+FFFF."""
    lines = "\n".join([*words, ""])
    return _outside(lines, _all_but(characters), len(lines))


def _outside(lines: str, usual: Bools, longest: int) -> list[int]:
    """Return the numbers of the lines that are too long, or hold a character that is not usual."""
    codes = np.frombuffer(lines.encode("utf-32"), np.uint32)[1:]
    found = np.empty(len(codes), np.int64)
    return found[: list_unusual(codes, usual, longest, found)].tolist()


@cache
def _all_but(characters: str) -> Bools:
    """Return, by code point of Unicode's basic plane, whether it is none of these characters."""
    others = np.ones(0x10000, bool)
    others[list(map(ord, characters))] = False
    return others


@cache
def _usual_characters() -> Bools:
    """Return, by code point, the letters and digits that no rule of spelling changes."""
    usual = np.zeros(_UNCHANGING[-1].stop, bool)
    usual[_ALPHABETS] = [one.isalnum() and fold(one) == one for one in map(chr, _ALPHABETS)]
    for block in _UNCHANGING:
        usual[block] = True
    usual[list(map(ord, PARTICLES))] = False
    return usual


def respell(tokens: Tokens, changes: Mapping[int, Sequence[str]]) -> Tokens:
    """Replace the words at some positions of ``tokens.words``, each by any number of others."""
    if not changes:
        return tokens
    words = tokens.words
    new = dict.fromkeys(chain.from_iterable(changes.values()))
    # A word that another turns into is numbered with it, among the new ones.
    changes = {**{position: (words[position],) for position in among(new.keys(), words)}, **changes}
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


def variant_keys(words: Sequence[str]) -> dict[int, str]:
    """Return, by position, the key of each lower-case word that is not its own key."""
    if all(map(str.isascii, words)):
        return {}
    positions = _holding(_varying(), words)
    joined = "\n".join([words[position] for position in positions])
    keys = _changing().sub(lambda found: _replacements()[found[0]], joined)
    for _, place, same in _SAME_IN_PLACE:
        keys = place.sub(same, keys)
    keys = _LATE_TONE.sub(_move_tone, keys)
    pairs = zip(positions, keys.split("\n"), strict=False)
    return {position: key for position, key in pairs if key != words[position]}


def learn_spellings(tokens: Tokens, min_df: int) -> dict[str, str]:
    """Return the commonest spelling of each key, where that is not the key itself."""
    keys = variant_keys(tokens.words)
    if not keys:
        return {}
    documents, varied = tokens.tally()[0], set(keys.values())
    best: dict[str, tuple[int, int, str]] = {}
    for position in np.flatnonzero(documents >= min_df).tolist():
        word = tokens.words[position]
        key = keys.get(position, word)
        if key and key in varied:
            rank = (-documents.item(position), len(word), word)
            best[key] = min(best.get(key, rank), rank)
    return {key: word for key, (_, _, word) in sorted(best.items()) if word != key}


def turkish_letters(types: list[str], dotted: Set[str]) -> dict[int, str]:
    """Lower each I to the dotless letter, unless the word is foreign, and drop a name's endings.

    ``dotted`` holds the words, such as "pin", in which an I stands for i. The tokens that change
    are returned by position.
    """
    changes = {}
    for position in _holding(_TURKISH_SIGNS, types):
        token = _TURKISH_ENDING.sub("", types[position]).translate(_CIRCUMFLEXES)
        if "I" in token and token.lower() not in dotted:
            foreign = token.isascii() and _FOREIGN.search(token)
            token = token if foreign else token.replace("I", "ı")
        if token != types[position]:
            changes[position] = token
    return changes


def learn_dotted_words(raw: Tokens, min_df: int) -> frozenset[str]:
    """Return the words with a capital I that the texts more often write with a dotted i."""
    tally = raw.tally()[0]
    common = np.flatnonzero(tally >= min_df).tolist()
    documents = dict(zip(map(raw.words.__getitem__, common), tally[common].tolist(), strict=True))
    return frozenset(
        token.lower()
        for token in map(raw.words.__getitem__, _holding("I", raw.words))
        if "I" in token
        and documents.get(token.lower(), 0) > documents.get(token.replace("I", "ı").lower(), 0)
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
def _varying() -> str:
    """Return the characters without which a word is its own key."""
    in_place = [letter for letter, _, _ in _SAME_IN_PLACE]
    return "".join([*_replacements(), *in_place, _TONED_A_E, _TONED_Y])


@cache
def _changing() -> re.Pattern[str]:
    return re.compile(f"[{''.join(_replacements())}]")


def _move_tone(found: re.Match[str]) -> str:
    first, second, tone = list(unicodedata.normalize("NFD", found[0]))
    return unicodedata.normalize("NFC", first + tone + second)
