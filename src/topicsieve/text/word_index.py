"""Finding terms in a fitted vocabulary."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from topicsieve.arrays import Bools, Counts, Ints
from topicsieve.kernels.scan import NEW_SENTENCE
from topicsieve.text.hashing import Hashes, RareWord, is_hash
from topicsieve.text.spelling import fold, respell
from topicsieve.text.tokens import Tokens, TokenStream


@dataclass(frozen=True)
class WordIndex:
    """A vocabulary, with each modality's (start, stop) columns and the main one's stop words.

    A word is also found where the vocabulary has its hash.
    """

    vocabulary: list[str]
    modalities: dict[str, tuple[int, int]]
    stop: frozenset[str]

    @property
    def words(self) -> dict[str, list[str]]:
        """Each modality's words."""
        return {name: self.vocabulary[slice(*span)] for name, span in self.modalities.items()}

    def columns(self, modality: str, words: list[str]) -> Ints:
        """Return each word's column, or -1."""
        if words is self.vocabulary:  # A matrix over all modalities, in which a word may repeat.
            return np.arange(len(words), dtype=np.int32)
        numbers = self._numbers[modality]
        columns = np.fromiter(map(numbers.get, words, repeat(-1)), np.int32, len(words))
        if self._hashes and len(missing := np.flatnonzero(columns < 0)):
            unknown = [words[number] for number in missing.tolist()]
            found = self._hashes.find(unknown).items()
            hashed = {word: numbers.get(hashed, -1) for hashed, word in found}
            columns[missing] = list(map(hashed.get, unknown, repeat(-1)))
        return columns

    def reconcile(self, tokens: Tokens) -> Tokens:
        """Overlook case in unknown words, for texts against token lists and the reverse."""
        missing = np.flatnonzero(self.columns(self._main, tokens.words) < 0).tolist()
        folded = [fold(tokens.words[number]) for number in missing]
        rare = self.columns(self._main, folded) >= 0
        changes = {
            number: [self._folded.get(word, word)]
            for number, word, is_rare in zip(missing, folded, rare, strict=True)
            if is_rare or word in self._folded
        }
        return respell(tokens, changes)

    def count(self, terms: dict[str, Tokens], n_jobs: int | None) -> Counts:
        """Return the documents x words counts of all known modalities."""
        first, *others = (
            tokens.count(self.columns(name, tokens.words), len(self.vocabulary), n_jobs)
            for name, tokens in terms.items()
            if name in self.modalities
        )
        return sum(others, first)

    def count_unknown(self, tokens: Tokens, n_jobs: int | None) -> Counts:
        """Return the counts of the main modality's unknown words, in columns of their own."""
        unknown, columns = self._split(tokens)[1], np.full(len(tokens.words), -1, np.int32)
        columns[unknown] = np.arange(len(unknown))
        return tokens.count(columns, len(unknown), n_jobs)

    def stream(self, tokens: Tokens) -> TokenStream:
        """Return the main modality in order. A word with a count is repeated that often."""
        columns, unknown = self._split(tokens)
        vocabulary = self._spelled_out(tokens.words, columns)
        unknown.sort(key=tokens.words.__getitem__)
        columns[unknown] = len(self.vocabulary) + np.arange(len(unknown))
        words = vocabulary, [tokens.words[number] for number in unknown]
        stays = columns >= 0
        kept = tokens.rewrite([], columns[stays], stays)
        sentences = np.concatenate([(kept.gaps == NEW_SENTENCE).nonzero()[0], kept.offsets[-1:]])
        if not len(kept.weights):
            return TokenStream(kept.ids, kept.offsets, sentences, *words)
        repeats = np.maximum(1, np.rint(kept.weights)).astype(np.int64)
        moved = np.append(0, repeats.cumsum())
        return TokenStream(kept.ids.repeat(repeats), moved[kept.offsets], moved[sentences], *words)

    def unknown_share(self, tokens: Tokens) -> float:
        """Return the unknown words' share of the main modality, or 0 if it is empty."""
        columns, unknown = self._split(tokens)
        totals = tokens.tally()[1]
        missed = totals[unknown].sum()
        return float(missed and missed / (missed + totals[columns >= 0].sum()))

    def _split(self, tokens: Tokens) -> tuple[Ints, list[int]]:
        """Return the main modality's columns, and the unknown words that are no stop words."""
        columns = self.columns(self._main, tokens.words)
        missing = (columns < 0).nonzero()[0].tolist()
        return columns, [number for number in missing if tokens.words[number] not in self.stop]

    def _spelled_out(self, words: list[str], columns: Ints) -> list[str]:
        """Return the vocabulary, with these words in place of their hashes."""
        if not self._hashes:
            return self.vocabulary
        met = np.flatnonzero((columns >= 0) & self._is_hash[columns]).tolist()
        vocabulary = self.vocabulary.copy() if met else self.vocabulary
        for number in met:
            vocabulary[columns[number]] = words[number]
        return vocabulary

    @property
    def _main(self) -> str:
        return next(iter(self.modalities))

    @cached_property
    def _hashes(self) -> Hashes:
        return Hashes(self.vocabulary)

    @cached_property
    def _is_hash(self) -> Bools:
        return np.fromiter(map(is_hash, self.vocabulary), bool, len(self.vocabulary))

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        return {
            name: dict(zip(self.vocabulary[start:stop], range(start, stop), strict=True))
            for name, (start, stop) in self.modalities.items()
        }

    @cached_property
    def _folded(self) -> dict[str, str]:
        # A hash cannot be folded, so a rare word is not folded before it is saved either.
        main = [word for word in self.words[self._main] if not isinstance(word, RareWord)]
        return {fold(word): word for word in [*sorted(self.stop), *main]}
