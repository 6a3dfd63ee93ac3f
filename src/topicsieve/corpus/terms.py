"""The steps between a text and its terms, for one set of settings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from topicsieve.arguments import Unsaved
from topicsieve.corpus.kinds import Texts
from topicsieve.corpus.languages import negations
from topicsieve.corpus.phrases import PhraseFinder
from topicsieve.corpus.scanning import scan_lists, scan_texts, token_spans
from topicsieve.corpus.spelling import Changes, fold, lemmatiser, respell, spell_types
from topicsieve.corpus.tokens import Tokens
from topicsieve.errors import InputError

Tokenizer = Callable[[str], Iterable[str]]
Span = tuple[int, int, str]

# Stands for the words of a dropped passage, such as "sent from my phone". It is a stop word.
BLANK = ""


def split_texts(texts: Texts, tokenizer: Tokenizer | None, n_jobs: int | None) -> Tokens:
    """Split texts into raw tokens, with our scanner or the user's tokenizer."""
    if tokenizer is None:
        return scan_texts(texts, n_jobs)
    if isinstance(tokenizer, Unsaved):
        raise InputError(
            f"This model was fitted with your own tokenizer ({tokenizer.description}), which is "
            "not saved. Hand it back with topicsieve.load(path, tokenizer=...)."
        )
    lists = []
    for text in texts.to_list() if isinstance(texts, pl.Series) else texts:
        tokens = tokenizer(text) if text else []
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise InputError(
                f"The tokenizer returned a {type(tokens).__name__}; it must return a list of words."
            )
        lists.append(list(tokens))
    return scan_lists(lists)


@dataclass(frozen=True)
class TermRules:
    """Everything that decides which terms a text has. Stop words stay among the tokens."""

    languages: Sequence[str]
    tokenizer: Tokenizer | None
    lemmas: bool
    stop: frozenset[str] = frozenset()
    phrases: Sequence[str] = ()

    def words(self, raw: Tokens) -> Tokens:
        """Turn the raw tokens of texts into words."""
        return self._blank_passages(respell(raw, self._spell(raw.words)))

    def with_phrases(self, words: Tokens) -> Tokens:
        """Add the phrases that these words form."""
        return self._finder.add_to(words)

    def spans(self, text: str) -> list[Span]:
        """Return the characters that give each word and phrase of a text, stop words included."""
        raw = split_texts([text], self.tokenizer, 1)
        ids = raw.ids.tolist()
        spelled = self._spell(raw.words)
        if self.tokenizer is None:
            ranges = token_spans(text)
        else:
            ranges = _locate([raw.words[number] for number in ids], text, (0, len(text)))
        spans = []
        for number, whole in zip(ids, ranges, strict=True):
            parts = spelled.get(number, [raw.words[number]])
            inner = [whole] if len(parts) == 1 else _locate(parts, text, whole)
            spans += [(*characters, part) for characters, part in zip(inner, parts, strict=True)]
        words = self._blank_passages(respell(raw, spelled))
        spans = [(a, b, words.words[n]) for (a, b, _), n in zip(spans, words.ids, strict=True)]
        if self.phrases:
            found = zip(*self._finder.find(words), strict=True)
            spans += [(spans[a][0], spans[b][1], self._finder.phrases[n]) for a, b, n in found]
        return sorted(spans, key=lambda span: span[0])

    def spellings(self, entries: Iterable[str]) -> set[str]:
        """Return the terms that a user's list of words stands for, one for each entry."""
        raw = split_texts([entry for entry in entries if entry], self.tokenizer, 1)
        words = respell(raw, self._spell(raw.words))
        listed = [words.words[number] for number in words.ids.tolist()]
        return {
            " ".join(listed[a:b]) for a, b in zip(words.offsets, words.offsets[1:], strict=False)
        }

    def _spell(self, types: list[str]) -> Changes:
        changes = {} if self.tokenizer is not None else spell_types(types, self.languages)
        if not self.lemmas:
            return changes
        return {n: list(map(self._lemma, changes.get(n, [word]))) for n, word in enumerate(types)}

    def _blank_passages(self, tokens: Tokens) -> Tokens:
        """Where a stop entry of several words occurs, replace those words by the empty word."""
        if not self._passages:
            return tokens
        numbers = {word: number for number, word in enumerate(tokens.words)}
        ids = tokens.ids.copy()
        for passage in self._passages:
            if all(word in numbers for word in passage):
                starts = np.flatnonzero(tokens.ids == numbers[passage[0]])
                ends = tokens.offsets[tokens.offsets.searchsorted(starts, side="right")]
                starts = starts[starts + len(passage) <= ends]
                for step, word in enumerate(passage):
                    starts = starts[tokens.ids[starts + step] == numbers[word]]
                ids[starts[:, None] + np.arange(len(passage))] = len(tokens.words)
        return replace(tokens, words=[*tokens.words, BLANK], ids=ids)

    @cached_property
    def _passages(self) -> list[list[str]]:
        return [entry.split(" ") for entry in self.stop if " " in entry]

    def _lemma(self, word: str) -> str:
        return word if word in self.stop else self._lemmatiser(word)

    @cached_property
    def _lemmatiser(self) -> Callable[[str], str]:
        return lemmatiser(self.languages)

    @cached_property
    def _finder(self) -> PhraseFinder:
        return PhraseFinder(self.phrases, self.stop, negations(self.languages))


def _locate(words: Sequence[str], text: str, within: tuple[int, int]) -> list[tuple[int, int]]:
    """Find each word in turn in a part of the text. One that is not there gets an empty range."""
    start, stop = within
    part = text[start:stop]
    part = folded if len(folded := fold(part)) == len(part) else part
    ranges, position = [], 0
    for word in words:
        found = part.find(fold(word) if part is folded else word, position)
        if found < 0:
            ranges.append((start + position, start + position))
        else:
            ranges.append((start + found, start + found + len(word)))
            position = found + len(word)
    return ranges
