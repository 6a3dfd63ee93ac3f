"""Finding terms in a fitted vocabulary."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from topicsieve.arrays import Counts, Ints
from topicsieve.kernels.scan import NEW_SENTENCE
from topicsieve.text.spelling import fold, respell
from topicsieve.text.tokens import Tokens, TokenStream


@dataclass(frozen=True)
class WordIndex:
    """A vocabulary, with each modality's (start, stop) columns and the main one's stop words."""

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
        return np.fromiter(map(numbers.get, words, repeat(-1)), np.int32, len(words))

    def reconcile(self, tokens: Tokens) -> Tokens:
        """Overlook case in unknown words, for texts against token lists and the reverse."""
        known, folded = self._numbers[next(iter(self.modalities))], self._folded
        unknown = {n: fold(word) for n, word in enumerate(tokens.words) if word not in known}
        return respell(tokens, {n: [folded[word]] for n, word in unknown.items() if word in folded})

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
        unknown.sort(key=tokens.words.__getitem__)
        columns[unknown] = len(self.vocabulary) + np.arange(len(unknown))
        words = self.vocabulary, [tokens.words[number] for number in unknown]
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
        columns = self.columns(next(iter(self.modalities)), tokens.words)
        missing = (columns < 0).nonzero()[0].tolist()
        return columns, [number for number in missing if tokens.words[number] not in self.stop]

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        return {
            name: dict(zip(self.vocabulary[start:stop], range(start, stop), strict=True))
            for name, (start, stop) in self.modalities.items()
        }

    @cached_property
    def _folded(self) -> dict[str, str]:
        main = next(iter(self.words.values()))
        return {fold(word): word for word in [*sorted(self.stop), *main]}
