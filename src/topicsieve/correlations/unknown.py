"""Making use of the words of a new document that a model has never seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np

from topicsieve.arrays import Bools, Counts, Ints, sparse_rows
from topicsieve.corpus.tokens import TokenStream, translate
from topicsieve.correlations.word_correlations import WordCorrelations, require_correlations
from topicsieve.errors import InputError
from topicsieve.kernels.rows import blank, matrix_of, product
from topicsieve.kernels.terms import lend_sentences

UnknownWords: TypeAlias = Literal["ignore", "sentences", "neighbours"]
METHODS: tuple[UnknownWords, ...] = get_args(UnknownWords)

# An unknown word that a document repeats so often is taken to matter to it.
MIN_REPEATS = 2


def check_method(method: object, correlations: WordCorrelations | None) -> None:
    """Refuse an ``unknown_words`` setting that names no method, or one that cannot work."""
    if method not in METHODS:
        raise InputError(f"unknown_words must be one of {', '.join(METHODS)}, not {method!r}.")
    if method == "neighbours" and correlations is None:
        raise InputError('unknown_words="neighbours" needs correlations to look the words up in.')


@dataclass(frozen=True)
class StandIns:
    """Counts of known words that stand in for unknown ones, to add to a document's own.

    ``known`` marks the words of the ``vocabulary`` that the model has seen.
    """

    vocabulary: Sequence[str]
    known: Bools
    correlations: WordCorrelations | None

    def counts(self, stream: TokenStream, method: UnknownWords) -> Counts:
        """Return documents x vocabulary, for the method "sentences" or "neighbours"."""
        tokens = stream.tokens
        is_known = (tokens < len(self.known)) & self.known.take(tokens, mode="clip")
        if method == "sentences":
            return self._from_sentences(stream, is_known)
        return self._from_neighbours(stream, (~is_known).nonzero()[0])

    def _from_sentences(self, stream: TokenStream, is_known: Bools) -> Counts:
        """Add 1 to each known word of a sentence for each repeated unknown word in it."""
        offsets = stream.document_offsets, stream.sentence_offsets
        sums = blank(len(self.known) + len(stream.unknown))
        lent = lend_sentences(stream.tokens, *offsets, is_known, MIN_REPEATS, sums)
        return matrix_of(lent, len(self.known))

    def _from_neighbours(self, stream: TokenStream, places: Ints) -> Counts:
        """Share each unknown token among its known neighbours, in proportion to their PMI."""
        positions = translate(
            stream.tokens[places], self._positions, self._correlations.positions(stream.unknown)
        )
        places, positions = places[positions >= 0], positions[positions >= 0]
        cells = (
            np.ones(len(places), np.float32),
            positions,
            places.searchsorted(stream.document_offsets),
        )
        return product(sparse_rows(*cells, self._lenders.shape[0]), self._lenders)

    @property
    def _correlations(self) -> WordCorrelations:
        return require_correlations(self.correlations)

    @cached_property
    def _positions(self) -> Ints:
        return self._correlations.positions(self.vocabulary)

    @cached_property
    def _lenders(self) -> Counts:
        """External words x vocabulary. A row sums to 1, or is empty."""
        chosen = self._correlations.selector_of(np.where(self.known, self._positions, -1))
        table = self._correlations.matrix_ @ chosen.T
        table.data /= np.repeat(table.sum(axis=1).A1, np.diff(table.indptr))
        return table
