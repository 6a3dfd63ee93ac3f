"""Making use of the words of a new document that a model has never seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy import sparse

from topicsieve.arrays import Bools, Counts, Ints
from topicsieve.corpus.tokens import TokenStream
from topicsieve.correlations.word_correlations import WordCorrelations, require_correlations
from topicsieve.errors import InputError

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
        return self._from_neighbours(stream, np.flatnonzero(~is_known))

    def _from_sentences(self, stream: TokenStream, is_known: Bools) -> Counts:
        """Add 1 to each known word of a sentence for each repeated unknown word in it."""
        tokens, n_words = stream.tokens, len(self.known) + len(stream.unknown)
        documents, sentences = _owners(stream.document_offsets), _owners(stream.sentence_offsets)

        def once_a_sentence(places: Ints) -> Ints:
            keys = sentences[places] * n_words + tokens[places]
            return places[np.unique(keys, return_index=True)[1]]

        places = np.flatnonzero(~is_known)
        _, kinds, repeats = np.unique(
            documents[places] * n_words + tokens[places], return_inverse=True, return_counts=True
        )
        repeated = once_a_sentence(places[repeats[kinds] >= MIN_REPEATS])
        boosts = np.bincount(sentences[repeated], minlength=len(stream.sentence_offsets))[sentences]
        raised = once_a_sentence(np.flatnonzero(is_known & (boosts > 0)))
        cells = boosts[raised].astype(np.float32), (documents[raised], tokens[raised])
        return sparse.csr_matrix(cells, (len(stream.document_offsets) - 1, len(self.known)))

    def _from_neighbours(self, stream: TokenStream, places: Ints) -> Counts:
        """Share each unknown token among its known neighbours, in proportion to their PMI."""
        words, kinds = np.unique(stream.tokens[places], return_inverse=True)
        correlations = require_correlations(self.correlations)
        n_words = len(self.known)
        names = [
            stream.vocabulary[i] if i < n_words else stream.unknown[i - n_words] for i in words
        ]
        positions = correlations.positions(names)[kinds]
        places, positions = places[positions >= 0], positions[positions >= 0]
        offsets = places.searchsorted(stream.document_offsets)
        cells = np.ones(len(places), np.float32), positions, offsets
        unknown = sparse.csr_matrix(cells, (len(offsets) - 1, self._lenders.shape[0]))
        return (unknown @ self._lenders).sorted_indices()

    @cached_property
    def _lenders(self) -> Counts:
        """External words x vocabulary. A row sums to 1, or is empty."""
        correlations = require_correlations(self.correlations)
        chosen = correlations.selector(self.vocabulary)
        table = correlations.matrix_ @ (sparse.diags(self.known.astype(np.float32)) @ chosen).T
        table.data /= np.repeat(table.sum(axis=1).A1, np.diff(table.indptr))
        return table


def _owners(offsets: Ints) -> Ints:
    """Return the document or sentence of each token."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
