"""Using the out-of-vocabulary words of a new document, by counting known words in their place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np

from topicsieve.arrays import Bools, Counts, Ints, count_tokens, presence, sparse_rows
from topicsieve.correlations.word_correlations import WordCorrelations, require_correlations
from topicsieve.errors import InputError
from topicsieve.text.tokens import TokenStream, translate

UnknownWords: TypeAlias = Literal["ignore", "sentences", "neighbours"]
METHODS: tuple[UnknownWords, ...] = get_args(UnknownWords)

# Occurrences in a document from which the method "sentences" uses an unknown word.
MIN_REPEATS = 2


def check_method(method: object, correlations: WordCorrelations | None) -> None:
    """Refuse an ``unknown_words`` setting that names no method, or one that cannot work."""
    if method not in METHODS:
        raise InputError(f"unknown_words must be one of {', '.join(METHODS)}, not {method!r}.")
    if method == "neighbours" and correlations is None:
        raise InputError('unknown_words="neighbours" needs correlations to look the words up in.')


@dataclass(frozen=True)
class StandIns:
    """Finds counts of known words that stand in for a document's unknown words.

    The caller adds them to the document's own counts. ``known`` marks the words of ``vocabulary``
    that the model saw in training.
    """

    vocabulary: Sequence[str]
    known: Bools
    correlations: WordCorrelations | None

    def counts(self, stream: TokenStream, method: UnknownWords) -> Counts:
        """Return sparse documents x vocabulary counts, by "sentences" or "neighbours"."""
        tokens = stream.tokens
        is_known = (tokens < len(self.known)) & self.known.take(tokens, mode="clip")
        if method == "sentences":
            return self._from_sentences(stream, is_known)
        return self._from_neighbours(stream, (~is_known).nonzero()[0])

    def _from_sentences(self, stream: TokenStream, is_known: Bools) -> Counts:
        """Add 1 to each known word of a sentence for each repeated unknown word in it."""
        # A sentence also ends where its document does.
        sentence_offsets = np.union1d(stream.sentence_offsets, stream.document_offsets)
        n_sentences = len(sentence_offsets) - 1
        first_sentences = sentence_offsets.searchsorted(stream.document_offsets)

        def words_by_sentence(chosen: Bools, n_words: int) -> Counts:
            places = np.flatnonzero(chosen)
            offsets = places.searchsorted(sentence_offsets)
            return presence(count_tokens(stream.tokens[places], offsets, n_words))

        n_words = len(self.known) + len(stream.unknown)
        unknown = np.flatnonzero(~is_known)
        documents = stream.document_offsets.searchsorted(unknown, side="right")
        _, pairs, repeats = np.unique(
            documents * n_words + stream.tokens[unknown], return_inverse=True, return_counts=True
        )
        is_repeated = np.zeros_like(is_known)
        is_repeated[unknown] = repeats[pairs] >= MIN_REPEATS
        n_repeated = words_by_sentence(is_repeated, n_words).getnnz(axis=1).astype(np.float32)
        weights = sparse_rows(n_repeated, np.arange(n_sentences), first_sentences, n_sentences)
        return weights @ words_by_sentence(is_known, len(self.known))

    def _from_neighbours(self, stream: TokenStream, places: Ints) -> Counts:
        """Share each unknown token among its known neighbours, in proportion to their PMI."""
        positions = translate(
            stream.tokens[places], self._positions, self._correlations.positions(stream.unknown)
        )
        places, positions = places[positions >= 0], positions[positions >= 0]
        ones, weights = np.ones(len(places), np.float32), self._neighbour_weights
        offsets = places.searchsorted(stream.document_offsets)
        return sparse_rows(ones, positions, offsets, weights.shape[0]) @ weights

    @property
    def _correlations(self) -> WordCorrelations:
        return require_correlations(self.correlations)

    @cached_property
    def _positions(self) -> Ints:
        return self._correlations.positions(self.vocabulary)

    @cached_property
    def _neighbour_weights(self) -> Counts:
        """External words x vocabulary: PMI with known words. Each non-empty row sums to 1."""
        chosen = self._correlations.selector_of(np.where(self.known, self._positions, -1))
        table = self._correlations.matrix_ @ chosen.T
        table.data /= np.repeat(table.sum(axis=1).A1, np.diff(table.indptr))
        return table
