"""The main directions in which documents differ, and how many of them are more than chance."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from topicsieve.arrays import (
    Counts,
    Floats,
    document_frequencies,
    presence,
    row_sums,
    weighted_rows,
)
from topicsieve.themes import tuning

# Singular values under this share of the largest are rounding errors of float32.
_ROUNDING = 1e-4


class Svd(NamedTuple):
    """A truncated SVD: the rows are about ``documents * values @ words.T``."""

    documents: Floats
    values: Floats
    words: Floats


class Structure(NamedTuple):
    """What the words hold beyond chance.

    Attributes
    ----------
    n_themes : int
        The themes that stand out as directions. Short texts show only some of theirs.
    exhaustive : bool
        The words hold nothing besides.
    above_chance : bool
        They hold anything at all, if only themes too small to be directions.
    """

    n_themes: int
    exhaustive: bool
    above_chance: bool


def truncated_svd(rows: Counts, width: int, rng: np.random.Generator, n_iter: int = 1) -> Svd:
    """Find up to ``width`` leading directions, with ``n_iter`` power iterations."""
    documents, values, words = randomized_svd(
        rows,
        min(width, *rows.shape),
        n_oversamples=0,
        n_iter=n_iter,
        power_iteration_normalizer="LU",
        random_state=int(rng.integers(2**31)),
    )
    kept = values > _ROUNDING * values[0]
    return Svd(documents[:, kept], values[kept], words[kept].T)


def measure_structure(counts: Counts, rng: np.random.Generator) -> Structure:
    """Run a parallel analysis: compare the variances with those of the same words, shuffled."""
    # Frequent words are held down, or in short texts each would be a direction by itself.
    totals = row_sums(counts.T)
    weights = (totals + totals.sum() / np.count_nonzero(totals)) ** np.float32(-0.75)
    shuffled = _shuffled(counts, rng)
    real, chance = (
        truncated_svd(weighted_rows(matrix, weights), tuning.MAX_DIRECTIONS, rng, 2).values ** 2
        for matrix in (counts, shuffled)
    )
    # The first direction is what all documents share, by chance as well.
    ratios = np.append(real[1 : len(chance)] / chance[1 : len(real)], 0)
    # Many small themes lift many ranks a little, and need not lift the very first.
    lifted = (np.cumsum(ratios - tuning.ABOVE_CHANCE) >= 0) & (ratios >= tuning.ABOVE_CHANCE)
    n_above = int(np.flatnonzero(np.append(True, lifted))[-1])
    if 0 < n_above < len(ratios) - 1 - tuning.NOISE_DIRECTIONS:
        # Strong themes leave less variance to noise than shuffled words have, hiding weak ones.
        noise = min(1, np.median(ratios[n_above : n_above + tuning.NOISE_DIRECTIONS]))
        n_above += int(np.argmax(ratios[n_above:] < tuning.ABOVE_CHANCE * noise))
    lengths = np.diff(counts.indptr)
    ample = np.median(lengths) >= tuning.AMPLE_WORDS
    ample &= len(lengths) >= tuning.AMPLE_DOCUMENTS * (1 + n_above)
    clear = 0 < n_above < len(ratios) - 1 and (ample or ratios[n_above - 1] > tuning.CLEAR_GAP)
    return Structure(1 + n_above, bool(clear), n_above > 0 or _pairs_recur(counts, shuffled))


def _pairs_recur(counts: Counts, shuffled: Counts) -> bool:
    """Tell whether pairs of words come together again far more often than shuffled ones do.

    A few hundred short texts on many themes show nothing else: no theme has enough of them to
    stand out as a direction.
    """
    step = 1 + int((np.diff(counts.indptr) ** 2.0).sum() / tuning.MAX_WORD_PAIRS)

    def recurrence(matrix: Counts) -> float:
        present = presence(matrix[::step])
        pairs, rarity = sparse.triu(present.T @ present, 1), 1 / (1 + document_frequencies(present))
        return float(2 * pairs.data * (pairs.data - 1) @ (rarity[pairs.row] * rarity[pairs.col]))

    by_chance = recurrence(shuffled)
    return recurrence(counts) > tuning.RECURRENCE_RATIO * by_chance + tuning.RECURRENCE_MARGIN


def _shuffled(counts: Counts, rng: np.random.Generator) -> Counts:
    """Keep each document's length and each word's frequency, and nothing else."""
    # Counts in the millions would take that much memory; a common scale changes little.
    whole = np.ceil(counts.data / max(1, counts.data.mean() / 20)).astype(np.int64)
    tokens = np.repeat(counts.indices, whole)
    rng.shuffle(tokens)
    offsets = np.concatenate([[0], np.cumsum(whole)])[counts.indptr]
    shuffled = sparse.csr_matrix((np.ones(len(tokens), np.float32), tokens, offsets), counts.shape)
    # Sorting by way of the columns takes linear time.
    by_word = shuffled.tocsc()
    by_word.sum_duplicates()
    return by_word.tocsr()
