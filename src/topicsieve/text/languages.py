"""The languages that have built-in stop words, and those words."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from topicsieve.errors import InputError
from topicsieve.text.spelling import fold

_LONE_CHARACTERS = frozenset("0123456789abcdefghijklmnopqrstuvwxyzабвгдежзийклмнопрстуфхцчшщыэюя")


def all_languages() -> list[str]:
    """Return the codes of the languages that have stop words."""
    return list(_table())


def language_codes(names: str | Iterable[str]) -> list[str]:
    """Return the codes for names such as "de" or "German"."""
    known = {entry["name"].lower(): code for code, entry in _table().items()} | {"no": "nb"}
    codes = []
    for name in [names] if isinstance(names, str) else names:
        code = known.get(name.lower(), name.lower())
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


@cache
def function_words(language: str) -> frozenset[str]:
    """Return the stop words of a language."""
    return frozenset(fold(_table()[language]["words"]).split())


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


@cache
def _table() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("stop_words.toml").read_text("utf-8"))
