"""Answers that say nothing, such as "no comment", which count as having no words."""

from collections.abc import Set
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from topicsieve.text.analyser import Analyser
from topicsieve.text.languages import empty_answers
from topicsieve.text.tokens import Tokens, among, offsets_of

_MOST_TOKENS = 30  # No empty answer is longer, even as character n-grams.


def spell_empty_answers(analyser: Analyser, keep: Set[str]) -> frozenset[str]:
    """Return the words of each listed answer, less stop words, unless one of them is to be kept."""
    # People write "nothing" and "no comment" in surveys of any language.
    listed = empty_answers([*analyser.languages, "en"])
    tokens = analyser.standardise(analyser.spell(analyser.tokenise(listed, 1)))
    entries = (_words(tokens, row) - analyser.stop for row in range(len(tokens)))
    return frozenset(" ".join(sorted(words)) for words in entries if words and not words & keep)


def without_empty_answers(tokens: Tokens, entries: frozenset[str], stop: Set[str]) -> Tokens:
    """Take all words from the documents that consist of listed answers and stop words alone.

    "Nothing really comes to mind" is two listed answers. "No time" is none, although both its
    words are in some.
    """
    word_sets, vocabulary = _word_sets(entries)
    lengths = np.diff(tokens.offsets)
    short = np.flatnonzero(lengths <= _MOST_TOKENS)
    if not len(short) or not (listed := among(vocabulary, tokens.words)):
        return tokens
    # A candidate has a listed word, and no other but stop words.
    points = np.full(len(tokens.words), -_MOST_TOKENS)
    points[listed], points[among(stop, tokens.words)] = 1, 0
    part = tokens.take(short)
    candidates = short[np.diff(offsets_of(points[part.ids])[part.offsets]) > 0]

    @cache
    def is_empty(words: frozenset[str]) -> bool:
        return words == set().union(*(one for one in word_sets if one <= words))

    if not (empty := [row for row in candidates.tolist() if is_empty(_words(tokens, row) - stop)]):
        return tokens
    stays = np.ones(len(tokens), bool)
    stays[empty] = False
    kept = np.repeat(stays, lengths)
    offsets = offsets_of(lengths * stays)
    return replace(tokens, ids=tokens.ids[kept], offsets=offsets, gaps=tokens.gaps[kept])


def _words(tokens: Tokens, row: int) -> frozenset[str]:
    ids = tokens.ids[tokens.offsets[row] : tokens.offsets[row + 1]]
    return frozenset(tokens.words[number] for number in ids.tolist())


@lru_cache(maxsize=8)
def _word_sets(entries: frozenset[str]) -> tuple[list[frozenset[str]], frozenset[str]]:
    """Return the words of each entry, and those of them all."""
    word_sets = [frozenset(entry.split(" ")) for entry in entries]
    return word_sets, frozenset[str]().union(*word_sets)
