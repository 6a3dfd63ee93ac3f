"""The package's stemmer: a word's first letters.

Words that agree in their first letters are mostly forms of one word, in any language that inflects
at the end. Stems only relate words to each other; a vocabulary keeps every form.
"""

# Fewer letters join more forms, and also more words that only share a prefix.
STEM_LETTERS = 6
# A shorter start is too common to relate two words: "car" and "card".
_MIN_SHARED_LETTERS = 4
# The longest ending that `same_stem` allows, as in "work" and "working".
_MAX_ENDING = 3


def stem(word: str, n_letters: int = STEM_LETTERS, *, strip_plural: bool = True) -> str:
    """Return the first ``n_letters`` of a word, less any final "s".

    >>> stem("refunded"), stem("cards"), stem("gas")
    ('refund', 'card', 'gas')
    """
    plural = strip_plural and len(word) > 3 and word.endswith("s")
    return (word[:-1] if plural else word)[:n_letters]


def same_stem(first: str, second: str) -> bool:
    """Tell whether two words look like forms of one.

    It is stricter with long words than comparing their stems, and finds short words' forms too.

    >>> same_stem("work", "working"), same_stem("car", "card")
    (True, False)
    """
    shorter, longer = sorted([first, second], key=len)
    n_letters = max(_MIN_SHARED_LETTERS, len(longer) - _MAX_ENDING, len(shorter) - 2)
    alike = shorter[:n_letters] == longer[:n_letters]
    return alike or stem(longer, len(longer)) == shorter
