"""Unrelated texts with a natural spread of word frequencies, and ways to copy one."""

from itertools import product

import numpy as np

WORDS = [
    "".join(letters) for letters in product("bdgklmptvz", "aeiou", "bdgklmptvz", "aeiou", "kz")
]
_SHARES = 1 / np.arange(10, len(WORDS) + 10)


def text(n_words, rng):
    return " ".join(rng.choice(WORDS, n_words, p=_SHARES / _SHARES.sum()))


def texts(n_texts, n_words, seed=0):
    rng = np.random.default_rng(seed)
    return list(dict.fromkeys(text(n_words, rng) for _ in range(n_texts)))


def edited(original, rng):
    """Replace a tenth of the words, and at least one."""
    words = original.split()
    for position in rng.permutation(len(words))[: max(1, len(words) // 10)]:
        words[position] = text(1, rng)
    return " ".join(words)


COPIES = {
    "exact": lambda original, rng: original,
    "shouted": lambda original, rng: f"{original.upper()}!!",
    "forwarded": lambda original, rng: f"Fwd: RE: {original}",
    "edited": edited,
    "signed": lambda original, rng: f"{original}. Thanks",
    "quoted": lambda original, rng: f"{text(30, rng)}\n\nOn Monday, Support wrote:\n> {original}",
}
