"""Which words come from a single text, such as a name or a password in one ticket.

A few exact copies of a text are still one text, and so are the passages into which it was cut.
"""

from collections.abc import Set
from dataclasses import replace

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Ints
from topicsieve.text.tokens import Tokens, among, offsets_of

# Below this many texts, even a word that one of them holds is a fair part of the corpus.
FEW_TEXTS = 100
# This many equal texts are taken for what several people wrote, such as "too expensive". Fewer are
# taken for one text that was sent or exported again.
MANY_COPIES = 5
# The source of a word that different texts hold.
SEVERAL = 0


def whole_texts(tokens: Tokens, owners: Ints | None) -> Tokens:
    """Join consecutive passages that have one owner, unless that leaves only a few texts."""
    if owners is None:
        return tokens
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    if len(firsts) < FEW_TEXTS:
        return tokens
    return replace(tokens, offsets=tokens.offsets[np.append(firsts, len(tokens))])


def signatures(texts: Tokens) -> Array:
    """Return a number for each text, which is the same in any batch for the same words."""
    values = pl.Series(texts.words, dtype=pl.String).hash().to_numpy()[texts.ids]
    if len(texts.weights):
        values *= texts.weights.astype(np.uint64) | (texts.weights < 1)
    sums, filled = np.zeros(len(texts), np.uint64), np.flatnonzero(np.diff(texts.offsets))
    sums[filled] = np.add.reduceat(values, texts.offsets[filled])
    return sums | np.uint64(1)  # None is `SEVERAL`.


def without_copies(texts: Tokens) -> Tokens:
    """Keep one of each text that has a few copies, so that its words count as one text's."""
    _, firsts, numbers, n_copies = np.unique(
        signatures(texts), return_index=True, return_inverse=True, return_counts=True
    )
    kept = n_copies[numbers] >= MANY_COPIES
    kept[firsts] = True
    if kept.all() or len(texts) < FEW_TEXTS or len(texts.weights):
        return texts
    lengths = np.diff(texts.offsets)
    stays = kept.repeat(lengths)
    return Tokens(texts.words, texts.ids[stays], offsets_of(lengths[kept]), texts.gaps[stays])


def words_of_one_text(tokens: Tokens, owners: Ints | None, words: Set[str]) -> set[str]:
    """Return those of the words that only one text has."""
    texts = whole_texts(tokens, owners)
    sources = word_sources(texts, texts.tally()[0], signatures(texts))
    return {texts.words[n] for n in among(words, texts.words) if sources[n] != SEVERAL}


def word_sources(texts: Tokens, n_holders: Ints, text_signatures: Array) -> Array:
    """Return the signature of the one text that holds each word, or else `SEVERAL`.

    ``n_holders`` is the number of texts that hold each word, copies included.
    """
    places = np.flatnonzero((n_holders < MANY_COPIES)[texts.ids])
    words = texts.ids[places]
    holders = text_signatures.repeat(np.diff(places.searchsorted(texts.offsets)))
    sources = np.full(len(texts.words), SEVERAL, np.uint64)
    sources[words] = holders
    sources[words[sources[words] != holders]] = SEVERAL
    return sources
