"""The salted hashes that stand for words in a saved model.

A hash is a string, "#digest-salt", so it can take a word's place in any list, and says by itself
how to test a word against it. It hides a word from a reader, but not from someone who guesses it.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from hashlib import blake2b
from itertools import repeat

import numpy as np

from topicsieve.arrays import Bools

# With 64 bits, two of a million words collide in one model out of thirty million.
_DIGEST_BYTES = 8
_SALT_BYTES, _SEED_BYTES = 4, 16
_HASH = re.compile(f"#[0-9a-f]{{{2 * _DIGEST_BYTES}}}-[0-9a-f]{{{2 * _SALT_BYTES}}}")


class RareWord(str):
    """An entry of a vocabulary that only one document had, or its hash in a loaded model.

    It is counted as any word is. A file holds its hash, and no list of top words shows it.
    """

    __slots__ = ()


def is_hash(word: str) -> bool:
    """Tell whether a string is a hash, or hashes with spaces between them."""
    return word.startswith("#") and _HASH.match(word) is not None


def salt_for(words: Iterable[str]) -> str:
    """Return the salt of the first hash among the words, or else one made from all of them.

    It is not drawn at random, so that equal models give equal files.
    """
    joined = "\n".join(words)
    first = _HASH.search(joined)
    return _salt_of(first[0]) if first else _digest(joined, _SALT_BYTES)


def seed_for(words: Iterable[str]) -> int:
    """Return a random seed that only someone who has all the words can find."""
    return int(_digest("\n".join(words), _SEED_BYTES), 16)


def hash_word(word: str, salt: str) -> str:
    """Return a word's hash. A hash stays as it is."""
    return word if is_hash(word) else f"#{_digest(salt + word, _DIGEST_BYTES)}-{salt}"


def hash_rare(words: Iterable[str], salt: str) -> list[str]:
    """Return the words, with a hash for each `RareWord`."""
    return [RareWord(hash_word(w, salt)) if isinstance(w, RareWord) else w for w in words]


def are_rare(words: Sequence[str]) -> Bools:
    """Return whether each entry of a vocabulary is a `RareWord`."""
    return np.fromiter(map(isinstance, words, repeat(RareWord)), bool, len(words))


def hash_term(term: str, salt: str) -> str:
    """Hash each word of a term by itself, so that the term can be found among words."""
    return " ".join(hash_word(word, salt) for word in term.split(" "))


class Hashes:
    """The hashes among some terms, against which words can be tested. False if there is none."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._hashes = set(_HASH.findall("\n".join(terms)))
        self._salts = sorted(set(map(_salt_of, self._hashes)))

    def __bool__(self) -> bool:
        return bool(self._hashes)

    def find(self, words: Collection[str]) -> dict[str, str]:
        """Return, by hash, the words whose hash is here."""
        pairs = ((hash_word(word, salt), word) for salt in self._salts for word in words)
        return {hashed: word for hashed, word in pairs if hashed in self._hashes}


def _salt_of(hashed: str) -> str:
    return hashed.partition("-")[2]


def _digest(text: str, n_bytes: int) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=n_bytes).hexdigest()
