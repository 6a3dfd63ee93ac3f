"""From a text to its terms, under one set of rules.

There are four steps: `Analyser.tokenise` gives raw tokens, `spell` makes words of them,
`standardise` joins the variants of a word, and `with_phrases` adds pairs. The middle two work on
each distinct token once, however often it occurs.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import polars as pl

from topicsieve.arguments import Unsaved
from topicsieve.errors import InputError
from topicsieve.text.lemmas import german_noun, lemmatiser, without_particles
from topicsieve.text.masking import blank_private
from topicsieve.text.phrases import PhraseFinder
from topicsieve.text.rules import WordRules
from topicsieve.text.scanning import Texts, scan_lists, scan_texts, token_spans
from topicsieve.text.spelling import (
    Changes,
    fold,
    respell,
    segments_of,
    spell_types,
    turkish_letters,
    variant_keys,
)
from topicsieve.text.tokens import Tokens, among
from topicsieve.text.unspaced import UNSPACED

Tokenizer = Callable[[str], Iterable[str]]
Span = tuple[int, int, str]

# Stands for the words of a dropped expression, such as "sent from my phone". It is a stop word.
BLANK = ""
# A character with what may combine with it: accents, Korean letters and the voicing marks of kana.
_CLUSTER = re.compile(".[\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*", re.DOTALL)


@dataclass(frozen=True)
class Analyser:
    """Everything that decides which terms a text has. Stop words stay among the tokens."""

    rules: WordRules
    languages: Sequence[str] = ()
    tokenizer: Tokenizer | None = None
    stop: frozenset[str] = frozenset()
    phrases: Sequence[str] = ()

    def tokenise(self, texts: Texts, n_jobs: int | None) -> Tokens:
        """Split texts into raw tokens, with our scanner or the user's tokenizer."""
        if self.tokenizer is None:
            return scan_texts(texts, n_jobs, self.rules.scan_options)
        if isinstance(self.tokenizer, Unsaved):
            raise InputError(
                f"This model was fitted with your own tokenizer ({self.tokenizer.description}), "
                "which is not saved. Hand it back with topicsieve.load(path, tokenizer=...)."
            )
        lists = []
        for text in texts.to_list() if isinstance(texts, pl.Series) else texts:
            tokens = self.tokenizer(self._masked(text)) if text else []
            if isinstance(tokens, str) or not isinstance(tokens, Iterable):
                raise InputError(
                    f"The tokenizer returned a {type(tokens).__name__}; it must return a list of "
                    "words."
                )
            lists.append(list(tokens))
        return scan_lists(lists)

    def spell(self, raw: Tokens) -> Tokens:
        """Turn raw tokens into words: folded, split where need be, and perhaps lemmatised."""
        return respell(raw, self._lemmatised(raw.words, self._pieces(raw.words)))

    def standardise(self, words: Tokens) -> Tokens:
        """Give each word its one spelling, and blank the expressions that are to be dropped."""
        return self._blank_expressions(respell(words, self._variants(words.words)))

    def with_phrases(self, words: Tokens) -> Tokens:
        """Add the phrases that these words form."""
        return self._finder.add_to(words)

    def spans(self, text: str) -> list[Span]:
        """Return the characters that give each word and phrase of a text, stop words included."""
        raw = self.tokenise([text], 1)
        ids, pieces = raw.ids.tolist(), self._pieces(raw.words)
        if self.tokenizer is None:
            wholes = token_spans(text, self.rules.scan_options)
        else:
            tokens = [raw.words[number] for number in ids]
            wholes = _locate(tokens, self._masked(text), (0, len(text)))
        ranges = []
        for number, whole in zip(ids, wholes, strict=True):
            parts = pieces.get(number, [raw.words[number]])
            if self.rules.segment and UNSPACED.match(raw.words[number]):
                segments = segments_of(raw.words[number], self.languages)
                ranges += as_written([segment[:2] for segment in segments], text, whole)
            else:
                ranges += [whole] if len(parts) == 1 else _locate(parts, text, whole)
        words = self.standardise(respell(raw, self._lemmatised(raw.words, pieces)))
        spans = [(*found, words.words[n]) for found, n in zip(ranges, words.ids, strict=True)]
        if self.phrases:
            pairs = zip(*self._finder.find(words), strict=True)
            spans += [(spans[a][0], spans[b][1], self._finder.phrases[n]) for a, b, n in pairs]
        return sorted(spans, key=lambda span: span[0])

    def terms_for(self, entries: Iterable[str]) -> set[str]:
        """Return the terms that a user's list of words stands for, one for each entry."""
        words = self.spell(self.tokenise([entry for entry in entries if entry], 1))
        words = respell(words, self._variants(words.words))
        listed = [words.words[number] for number in words.ids.tolist()]
        return {self._entry(listed[start:stop]) for start, stop in pairwise(words.offsets)}

    def standard_spellings(self, words: Iterable[str]) -> frozenset[str]:
        """Return the spellings under which these lower-case words are counted."""
        listed = list(words)
        changes = self._merged(listed)
        return frozenset(changes.get(position, word) for position, word in enumerate(listed))

    def _entry(self, words: list[str]) -> str:
        """Join the words of a list's entry. "GPT-4" gives "gpt" too, but means only itself."""
        is_code = len(words) == 2 and words[1].startswith(f"{words[0]}-")
        return words[1] if is_code and self.rules.join_codes else " ".join(words)

    def _masked(self, text: str) -> str:
        return blank_private(text) if self.rules.mask_private else text

    def _pieces(self, types: list[str]) -> Changes:
        if self.tokenizer is not None:
            return {}
        options = self.rules.scan_options
        if not self.rules.turkish_case:
            return spell_types(types, self.languages, options)
        lowered = turkish_letters(types, self.rules.dotted_words)
        changes: Changes = {position: (token,) for position, token in lowered.items()}
        return changes | spell_types(_changed(types, lowered), self.languages, options)

    def _lemmatised(self, types: list[str], pieces: Changes) -> Changes:
        if self.rules.lemma_dictionaries is None:
            return pieces
        return {
            position: tuple(self._lemma(word, token) for word in pieces.get(position, [token]))
            for position, token in enumerate(types)
        }

    def _lemma(self, word: str, token: str) -> str:
        # "Waren" is a noun though "waren" is a stop word, but "WAREN" may be either.
        if self.rules.german_nouns and (token.istitle() or word not in self.stop):
            noun = german_noun(word, capitalised=token[:1].isupper())
            if noun is not None:
                return fold(noun)
        if word in self.stop:
            return word
        lemmatise = self._lemmatiser
        return fold(lemmatise(word)) if word == word.lower() else word

    def _variants(self, words: list[str]) -> Changes:
        changes = self._merged(words)
        if self.rules.strip_particles:
            standard = _changed(words, changes)
            stems = without_particles(standard, self.rules.korean_nouns)
            changes |= {n: stem for n, stem in stems.items() if standard[n] not in self.stop}
        return {position: (word,) for position, word in changes.items() if word}

    def _merged(self, words: list[str]) -> dict[int, str]:
        """Return, by position, the standard spelling of each word that is a variant of it."""
        if not self.rules.merge_variants:
            return {}
        keys, spellings = variant_keys(words), self.rules.spellings
        keys |= {position: words[position] for position in among(spellings.keys(), words)}
        standard = ((position, spellings.get(key, key)) for position, key in keys.items())
        return {position: word for position, word in standard if word != words[position]}

    def _blank_expressions(self, tokens: Tokens) -> Tokens:
        """Where a stop entry of several words occurs, replace those words by the empty word."""
        if not self._expressions:
            return tokens
        numbers = {word: number for number, word in enumerate(tokens.words)}
        ids = tokens.ids.copy()
        for expression in self._expressions:
            if all(word in numbers for word in expression):
                starts = np.flatnonzero(tokens.ids == numbers[expression[0]])
                ends = tokens.offsets[tokens.offsets.searchsorted(starts, side="right")]
                starts = starts[starts + len(expression) <= ends]
                for step, word in enumerate(expression):
                    starts = starts[tokens.ids[starts + step] == numbers[word]]
                ids[starts[:, None] + np.arange(len(expression))] = len(tokens.words)
        return replace(tokens, words=[*tokens.words, BLANK], ids=ids)

    @cached_property
    def _expressions(self) -> list[list[str]]:
        return [entry.split(" ") for entry in self.stop if " " in entry]

    @cached_property
    def _lemmatiser(self) -> Callable[[str], str]:
        return lemmatiser(self.rules.lemma_dictionaries or ())

    @cached_property
    def _finder(self) -> PhraseFinder:
        return PhraseFinder(self.phrases, self.stop, self.rules.negations)


def _changed(words: list[str], changes: dict[int, str]) -> list[str]:
    changed = words.copy()
    for position, word in changes.items():
        changed[position] = word
    return changed


def _locate(words: Sequence[str], text: str, within: tuple[int, int]) -> list[tuple[int, int]]:
    """Find each word in turn in a part of the text. One that is not there gets an empty range."""
    folded = fold(text[slice(*within)])
    ranges, position, previous = [], 0, ""
    for word in words:
        found = folded.find(fold(word), position)
        if found >= 0:
            position = found + len(fold(word))
            ranges.append((found, position))
        elif len(words) == 2 and previous and word.startswith(f"{previous}-"):
            ranges.append((0, len(folded)))  # The code "gpt-4" follows its own first part.
        else:
            ranges.append((position, position))
        previous = word
    return as_written(ranges, text, within)


def as_written(
    ranges: list[tuple[int, int]], text: str, within: tuple[int, int]
) -> list[tuple[int, int]]:
    """Turn ranges in the folded form of a part of the text into ranges in the text."""
    start, part = within[0], text[slice(*within)]
    if part.isascii():
        return [(start + first, start + last) for first, last in ranges]
    # Folding can join a letter with the marks after it, or make several letters of one.
    clusters = list(_CLUSTER.finditer(part))
    ends = list(accumulate(len(fold(cluster[0])) for cluster in clusters))
    starts = [*(start + cluster.start() for cluster in clusters), within[1]]
    return [
        (starts[bisect_right(ends, first)], starts[bisect_right(ends, last)])
        for first, last in ranges
    ]
