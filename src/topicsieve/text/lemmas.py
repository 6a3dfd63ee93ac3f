"""Dictionary forms of words, from simplemma."""

from collections.abc import Callable, Sequence
from types import ModuleType

from topicsieve.errors import InputError, import_extra

# simplemma has one dictionary for Bosnian, Croatian and Serbian.
_DICTIONARIES = {"hr": "hbs"}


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
