"""The main directions in which documents differ, and how many of them are more than chance."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, row_sums
from topicsieve.themes.products import times
from topicsieve.themes.weights import weighted_rows

# A direction counts when its variance is this many times that of its rank in shuffled words.
ABOVE_CHANCE = 1.1
# In real text the variances sink gradually into chance. Where the weakest is still this many
# times above it, the directions that were found are all that there are.
CLEAR_GAP = 1.4
# They are also all when texts of this many words, this many for each direction, show no more.
AMPLE_WORDS, AMPLE_DOCUMENTS = 40, 80
MAX_DIRECTIONS = 56
# The level of noise is read from this many directions after the last that counts.
NOISE_DIRECTIONS = 5


class Spectrum(NamedTuple):
    """A truncated SVD: the documents' coordinates are ``basis * sqrt(variances)``."""

    basis: Floats
    variances: Floats


class Structure(NamedTuple):
    """The most themes that the words can support, and whether they hold nothing besides."""

    n_themes: int
    exhaustive: bool


def spectrum(
    rows: Counts, width: int, rng: np.random.Generator, n_iter: int = 2, n_jobs: int | None = 1
) -> Spectrum:
    """Find up to ``width`` leading directions by subspace iteration."""
    basis = rng.random((rows.shape[0], min(width, *rows.shape)), np.float32) - 0.5
    for _ in range(n_iter):
        basis = times(rows, times(rows.T, basis, n_jobs), n_jobs)
        squares, axes = _axes(basis)
        basis = basis @ (axes / np.sqrt(squares)).astype(np.float32)
    variances, axes = _axes(times(rows.T, basis, n_jobs))
    return Spectrum(basis @ axes.astype(np.float32), variances.astype(np.float32))


def _axes(table: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues of ``table.T @ table`` above rounding, largest first, and vectors."""
    exact = table.astype(np.float64)
    squares, axes = np.linalg.eigh(exact.T @ exact)
    kept = squares > 1e-11 * squares[-1]
    return squares[kept][::-1], axes[:, kept][:, ::-1]


def structure(counts: Counts, rng: np.random.Generator) -> Structure:
    """Compare the variances of the documents with those after their words are dealt out anew."""
    # Frequent words are held down, or in short texts each would be a direction by itself.
    totals = row_sums(counts.T)
    weights = (totals + totals.sum() / np.count_nonzero(totals)) ** np.float32(-0.75)
    real, chance = (
        spectrum(weighted_rows(matrix, weights), MAX_DIRECTIONS, rng, n_iter=3).variances
        for matrix in (counts, _shuffled(counts, rng))
    )
    # The first direction is what all documents share, by chance as well.
    ratios = np.append(real[1 : len(chance)] / chance[1 : len(real)], 0)
    # Many small themes lift many ranks a little, and need not lift the very first.
    lifted = np.cumsum(ratios - ABOVE_CHANCE) >= 0
    n_above = int(np.flatnonzero(np.append(True, lifted & (ratios >= ABOVE_CHANCE)))[-1])
    if 0 < n_above < len(ratios) - 1 - NOISE_DIRECTIONS:
        # Strong themes leave less variance to noise than shuffled words have, hiding weak ones.
        noise = min(1, np.median(ratios[n_above : n_above + NOISE_DIRECTIONS]))
        n_above += int(np.argmax(ratios[n_above:] < ABOVE_CHANCE * noise))
    lengths = np.diff(counts.indptr)
    ample = np.median(lengths) >= AMPLE_WORDS and len(lengths) >= AMPLE_DOCUMENTS * (1 + n_above)
    clear = 0 < n_above < len(ratios) - 1 and (ample or ratios[n_above - 1] > CLEAR_GAP)
    return Structure(1 + n_above, bool(clear))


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
