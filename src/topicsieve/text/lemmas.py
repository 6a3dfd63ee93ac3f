"""Dictionary forms of words: simplemma's lemmas, and Korean words without their particles.

서비스가, 서비스를 and 서비스에서 are all 서비스. But many nouns end in a syllable that is also a
particle, as 고양이 (cat) does. So most particles come off only if the texts show what is left to be
a noun, by using it in two forms.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from types import ModuleType

import numpy as np

from topicsieve.errors import InputError, import_extra
from topicsieve.text.tokens import Tokens, among

# simplemma has one dictionary for Bosnian, Croatian and Serbian.
_DICTIONARIES = {"hr": "hbs"}

# Forms of 하다 and 되다, which make a verb of a noun: 출시했다 is "did a launch".
_VERB_ENDINGS = """
    하다 한다 했다 하는 하고 하여 해서 하며 하면 하지 하기 하게 했고 했던 했는데 하는데 하지만
    했지만 해야 해도 해요 했어요 합니다 했습니다 하세요 해주세요 되다 된다 됐다 되는 되고 되어
    돼서 되면 되지 되었다 돼요 됩니다 됐어요 됐습니다 되었습니다
"""
# Endings that hardly any noun has, so they need no evidence.
_PLAIN_PARTICLES = """
    를 을 는 에 에서 에서는 에서도 에서의 에는 에도 에게 에게는 에게서 한테 께서 으로 으로는
    으로도 으로서 으로써 로부터 으로부터 부터 까지 까지는 처럼 보다는 이라는 이라고 입니다
    이에요 이었다 들이 들은 들을 들의 들에게 들과 들도
"""
_AMBIGUOUS_ENDINGS = """
    이 가 은 의 와 과 도 만 로 로는 로서 와의 과의 와는 과는 보다 마다 라는 라고 이다 이나 이랑
    랑 예요 들 한 할 된 될
"""
_CERTAIN = frozenset((_VERB_ENDINGS + _PLAIN_PARTICLES).split())
_ENDINGS = _CERTAIN | frozenset(_AMBIGUOUS_ENDINGS.split())
# The first syllables of particles that follow only a consonant, and only a vowel.
_AFTER_CONSONANT, _AFTER_VOWEL = frozenset("이은을과으"), frozenset("가는를와라랑예")
# The only particles that come off a word of one syllable. Others, as in 수도, would cut nouns.
_AFTER_ONE_SYLLABLE = frozenset(["이", "은", "는", "을", "를", "에", "에서", "에는", "으로"])
# By last syllable, the lengths of the endings from the longest down.
_LENGTHS = {
    last: sorted({len(ending) for ending in _ENDINGS if ending[-1] == last}, reverse=True)
    for last in {ending[-1] for ending in _ENDINGS}
}
# Unicode orders the syllables so that each 28th has no final consonant.
_SYLLABLES, _N_FINALS, _FINAL_L = range(0xAC00, 0xD7A4), 28, 8


def dictionaries_for(languages: Sequence[str]) -> list[str]:
    """Return simplemma's name for the dictionary of each language."""
    return [_DICTIONARIES.get(code, code) for code in languages]


def lemmatiser(dictionaries: Sequence[str]) -> Callable[[str], str]:
    """Return the function that gives a word's lemma from the first dictionary to know it."""
    simplemma = _simplemma()
    available = tuple(name for name in dictionaries if _exists(name))
    if not available:
        raise InputError(
            "There are no lemmas for these texts' language; set language, or leave lemmas off."
        )
    lemmatize = simplemma.Lemmatizer().lemmatize
    return lambda word: lemmatize(word, available)


def german_noun(word: str, *, capitalised: bool) -> str | None:
    """Return the lemma of a lower-case word if it is a German noun, judging by its capital.

    "Waren" are goods, and "waren" is a verb. Without its capital, "arbeit" is still the noun: the
    dictionary also lists it as a rare form of a verb, which a text hardly ever means.
    """
    simplemma, written = _simplemma(), word.capitalize()
    noun = simplemma.lemmatize(written, "de")
    if not (noun[:1].isupper() and simplemma.is_known(written, "de")):
        return None
    if capitalised:
        return noun
    like_a_verb = simplemma.lemmatize(word, "de").endswith("n") and not word.endswith("n")
    return noun if noun == written and like_a_verb else None


def _exists(dictionary: str) -> bool:
    try:
        _simplemma().is_known("a", dictionary)
    except ValueError:  # What simplemma raises for a language that it lacks.
        return False
    return True


def _simplemma() -> ModuleType:
    return import_extra("simplemma", extra="lemmas", purpose="Finding lemmas")


def learn_nouns(tokens: Tokens, min_df: int) -> frozenset[str]:
    """Return the stems that the texts use in two forms, bare or with a particle."""
    present, forms = set(tokens.words), defaultdict(list)
    for position, splits in _splits(tokens.words):
        forms[splits[0][0]].append(position)
    # A single syllable occurs alone for many reasons, so that is no evidence.
    nouns = [
        stem
        for stem, found in forms.items()
        if len(found) + (len(stem) > 1 and stem in present) > 1
    ]
    numbers = {stem: number for number, stem in enumerate(nouns)}
    columns = np.full(len(tokens.words), -1, np.int32)
    inflected = [position for stem in nouns for position in forms[stem]]
    columns[inflected] = np.repeat(np.arange(len(nouns)), [len(forms[stem]) for stem in nouns])
    bare = among(numbers.keys(), tokens.words)
    columns[bare] = [numbers[tokens.words[position]] for position in bare]
    documents = tokens.count(columns, len(nouns), 1).getnnz(axis=0)
    return frozenset(stem for stem, n in zip(nouns, documents, strict=True) if n >= min_df)


def without_particles(words: Sequence[str], nouns: Set[str]) -> dict[int, str]:
    """Return, by position, what is left of each word that has a particle."""
    stems = {}
    for position, splits in _splits(words):
        if words[position] in nouns:
            continue
        for stem, ending in splits:
            foreign = ord(stem[-1]) not in _SYLLABLES and not stem[-1].isdigit()
            if stem in nouns or foreign or (ending in _CERTAIN and len(stem) > 1):
                stems[position] = stem
                break
    return stems


def _splits(words: Sequence[str]) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Yield each position whose word reads as a stem and an ending, the longest ending first."""
    for position, word in enumerate(words):
        if word[-1:] not in _LENGTHS:
            continue
        splits = []
        for length in _LENGTHS[word[-1]]:
            ending = word[-length:]
            if ending in _ENDINGS and (stem := word[:-length]):
                allowed = len(stem) > 1 or ending in _AFTER_ONE_SYLLABLE
                if allowed and _agrees(stem[-1], ending[0]):
                    splits.append((stem, ending))
        if splits:
            yield position, splits


def _agrees(last: str, first: str) -> bool:
    """Tell whether a particle that starts with ``first`` can follow the syllable ``last``."""
    if ord(last) not in _SYLLABLES:
        return not (last.isdigit() and first in "만도")  # 3만 is 30,000 and 3도 is 3 degrees.
    final = (ord(last) - _SYLLABLES.start) % _N_FINALS
    if first == "로":
        return final in (0, _FINAL_L)
    return first not in (_AFTER_VOWEL if final else _AFTER_CONSONANT)
