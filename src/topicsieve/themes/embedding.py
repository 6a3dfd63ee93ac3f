"""Document vectors learned from the collection alone.

Each document's words are dealt into two halves, and word vectors are trained so that a half
picks out its other half among the batch (the InfoNCE loss). No word can match itself, so the
vectors learn which words keep company, and texts with no word in common can still be neighbours.
"""

import numpy as np

from topicsieve.arrays import Counts, Floats
from topicsieve.engine.inference import rows_of
from topicsieve.kernels.themes import step_words, sum_halves
from topicsieve.themes.spectrum import Spectrum
from topicsieve.themes.weights import unit_rows

WIDTH = 96
BATCH = 256
# Low values learn what sets each single document apart; high ones only the broadest themes. A
# large collection has evidence for finer distinctions, so it falls from the first to the second.
TEMPERATURES = (0.5, 0.2)
COOLING_FROM, COOLING_POWER = 12_000, 0.5
# The size of the SVD start, in first steps of AdaGrad: how much of the start survives.
START_SIZE = 1.3
# The most words in a half. Longer halves are matched too easily to teach anything.
HALF_WORDS = 30
# Training reads about this many words of halves, in no more and no fewer passes than these.
WORDS_READ = 2_500_000
EPOCHS = (50, 5)


def document_vectors(rows: Counts, start: Spectrum, rng: np.random.Generator) -> Floats:
    """Return a unit vector for each tf-idf row."""
    n_documents = rows.shape[0]
    words = np.ascontiguousarray(rows.T @ (start.basis / np.sqrt(start.variances)))
    words *= START_SIZE / np.sqrt(np.mean(words * words))
    sums, energy = np.zeros_like(words), np.full(len(words), 1e-8, np.float32)
    matrix = rows_of(rows, 0, n_documents)
    lengths = np.diff(rows.indptr)
    n_sides = np.repeat(np.clip(lengths / HALF_WORDS, 2, 255).astype(np.float32), lengths)
    per_epoch = np.minimum(lengths, 2 * HALF_WORDS).sum()
    cooled = TEMPERATURES[0] * min(1, COOLING_FROM / n_documents) ** COOLING_POWER
    temperature = max(cooled, TEMPERATURES[1])
    for _ in range(np.clip(WORDS_READ // per_epoch, EPOCHS[1], EPOCHS[0])):
        sides = (rng.random(rows.nnz, np.float32) * n_sides).astype(np.uint8)
        for batch in np.array_split(rng.permutation(n_documents), -(-n_documents // BATCH)):
            halves = np.zeros((2, len(batch), words.shape[1]), np.float32)
            sum_halves(matrix, batch, sides, words, halves)
            slopes = matching_slopes(halves, temperature)
            step_words(matrix, batch, sides, slopes, words, sums, energy)
    return unit_rows(rows @ words)


def emphasised(vectors: Floats, power: float) -> Floats:
    """Stretch unit vectors along each of their main axes, by its variance to this power.

    Training by contrast, ours or an encoder's, spreads variance evenly. This gives the directions
    of broad themes their lead back.
    """
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    return unit_rows(vectors @ (axes * np.maximum(variances, 0) ** power))


def matching_slopes(halves: Floats, temperature: float) -> Floats:
    """Return the slope, times the temperature, of the log-probability that the halves match up.

    ``halves`` is 2 x documents x width. A document with an empty half teaches nothing.
    """
    lengths = np.sqrt(np.einsum("sij,sij->si", halves, halves))
    whole = (lengths.min(axis=0) > 1e-6).astype(np.float32)
    shrink = (whole / np.maximum(lengths, 1e-6))[..., None]
    units = halves * shrink
    odds = np.exp((units[0] / temperature) @ units[1].T)
    odds *= (-whole / odds.sum(axis=1))[:, None] - whole / odds.sum(axis=0)
    odds.flat[:: len(odds) + 1] += 2 * whole
    slopes = np.stack([odds @ units[1], odds.T @ units[0]])
    slopes -= units * np.einsum("sij,sij->si", slopes, units)[..., None]
    slopes *= shrink
    return slopes
