"""Character n-grams, which say more about short texts than their counted words do.

They run across spaces, and catch what counting leaves out: a word seen once that shares a part with
others, a misspelling, a lone Chinese character, a turn of phrase.
"""

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Counts, Floats, document_frequencies, unit_rows
from topicsieve.themes import tuning
from topicsieve.themes.weights import column_idf

_HASH_BITS, _HASH_FACTOR = 22, np.uint32(0x9E3779B1)


def need_ngrams(counts: Counts) -> bool:
    """Tell whether the texts are short enough to gain by n-grams, and few enough to wait for."""
    lengths = np.diff(counts.indptr)
    n_characters = np.minimum(lengths * tuning.NGRAM_LENGTH, tuning.NGRAM_OPENING).sum()
    is_short = np.median(lengths) <= tuning.NGRAM_MAX_WORDS
    return bool(is_short and n_characters <= tuning.NGRAM_MAX_CHARACTERS)


def character_ngrams(texts: pl.Series) -> Counts:
    """Return texts x hashed n-grams, with a 1 where a text has one that occurs more than once."""
    # Spaced out like this, a Chinese character makes n-grams by itself.
    openings = " " + texts.str.head(tuning.NGRAM_OPENING).str.replace_all(r"\p{Han}", "  $0 ")
    characters = np.frombuffer(openings.str.join().item().encode("utf-32-le"), np.uint32)
    owners = np.repeat(np.arange(len(openings), dtype=np.int32), openings.str.len_chars())
    n_windows = max(len(characters) - tuning.NGRAM_LENGTH + 1, 0)
    hashes = np.zeros(n_windows, np.uint32)
    for offset in range(tuning.NGRAM_LENGTH):
        hashes = (hashes + characters[offset : offset + n_windows]) * _HASH_FACTOR
    inside = owners[:n_windows] == owners[tuning.NGRAM_LENGTH - 1 :]
    owners, hashes = owners[:n_windows][inside], hashes[inside] >> (32 - _HASH_BITS)
    repeated = np.bincount(hashes) > 1
    kept = repeated[hashes]
    cells = (owners[kept], (repeated.cumsum() - 1)[hashes[kept]])
    shape = (len(openings), max(repeated.sum(), 1))
    return sparse.csr_matrix((np.ones(kept.sum(), bool), cells), shape).astype(np.float32)


def smooth_by_ngrams(vectors: Floats, ngrams: Counts) -> Floats:
    """Move each unit vector towards those of the other documents that share its n-grams."""
    offsets, n_others = vectors - vectors.mean(axis=0), document_frequencies(ngrams) - 1
    weights = column_idf(ngrams) * (n_others > 0) / (n_others + tuning.NGRAM_SHRINKAGE)
    weights = weights.astype(np.float32)
    pulls = ngrams @ (weights[:, None] * (ngrams.T @ offsets))
    pulls -= (ngrams @ weights)[:, None] * offsets
    return unit_rows(vectors + tuning.NGRAM_WEIGHT * unit_rows(pulls))
