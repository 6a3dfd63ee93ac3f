"""Document vectors learned from the collection alone.

Each document's words are dealt into two halves, and word vectors are trained so that a half
picks out its other half among its rivals (the InfoNCE loss). No word can match itself, so the
vectors learn which words keep company, and texts with no word in common can still be neighbours.
"""

import numpy as np

from topicsieve.arrays import Counts, Floats
from topicsieve.engine.inference import csr_rows
from topicsieve.kernels.halves import Deal, find_slopes, scratch_for, step_words
from topicsieve.kernels.simd import padded_zeros
from topicsieve.kernels.threads import row_ranges, thread_count, thread_map
from topicsieve.themes.products import times
from topicsieve.themes.spectrum import Spectrum
from topicsieve.themes.weights import unit_rows

WIDTH = 96
# A half competes with those of so many documents. Eight times as many teach no more.
RIVALS = 32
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
# With fewer passes than this, each is made in several steps.
STEPS = 50
# Less work than this is not worth waking a thread for.
_THREAD_ENTRIES = 5000


def document_vectors(
    rows: Counts, start: Spectrum, rng: np.random.Generator, n_jobs: int | None = None
) -> Floats:
    """Return a unit vector for each tf-idf row."""
    n_documents = rows.shape[0]
    per_epoch = np.minimum(np.diff(rows.indptr), 2 * HALF_WORDS).sum()
    n_epochs = int(np.clip(WORDS_READ // per_epoch, EPOCHS[1], EPOCHS[0]))
    cooled = TEMPERATURES[0] * min(1, COOLING_FROM / n_documents) ** COOLING_POWER
    temperature = max(cooled, TEMPERATURES[1])
    parts = np.array_split(rng.permutation(n_documents), max(1, round(STEPS / n_epochs)))
    n_threads = min(thread_count(n_jobs), 1 + rows.nnz // (len(parts) * _THREAD_ENTRIES))
    first = times(rows.T, start.basis, n_jobs) / np.sqrt(start.variances)
    training = _Training(first, len(parts[0]), temperature, n_threads)
    for batch in [_Batch(rows[part], n_threads) for part in parts] * n_epochs:
        training.step(batch, rng)
    return unit_rows(times(rows, training.words, n_jobs))


class _Batch:
    """The documents of one step. How the threads share them changes no bit."""

    def __init__(self, rows: Counts, n_threads: int) -> None:
        self.by_document = csr_rows(rows, 0, rows.shape[0])
        self.by_word = csr_rows(rows.T.tocsr(), 0, rows.shape[1])
        self.piles = np.maximum(256 * np.diff(rows.indptr).astype(np.int64) // HALF_WORDS, 512)
        self.share = RIVALS * -(-rows.shape[0] // (RIVALS * n_threads))
        # A word's step costs as much as a few of its entries.
        work = self.by_word.indptr + 3 * np.arange(rows.shape[1] + 1)
        self.spans = row_ranges(work, work[-1] // n_threads + 1)


class _Training:
    def __init__(self, first: Floats, n_rows: int, temperature: float, n_threads: int) -> None:
        self.words, self.temperature = padded_zeros(len(first), WIDTH), temperature
        self.words[:, : first.shape[1]] = first * (START_SIZE / np.sqrt(np.mean(first * first)))
        self.energy = np.full(len(first), 1e-8, np.float32)
        self.slopes = padded_zeros(2 * n_rows, WIDTH).reshape(n_rows, 2, WIDTH)
        longest = max(n_rows, len(first))
        self.scratches = [scratch_for(longest, RIVALS, WIDTH) for _ in range(n_threads)]

    def step(self, batch: _Batch, rng: np.random.Generator) -> None:
        order, deal = rng.permutation(len(batch.piles)), Deal(int(rng.integers(2**62)), batch.piles)
        words, slopes, n_threads = self.words, self.slopes, len(self.scratches)

        def by_document(task: int) -> None:
            own, scratch = order[task * batch.share :][: batch.share], self.scratches[task]
            find_slopes(batch.by_document, own, deal, words, self.temperature, scratch, slopes)

        def by_word(task: int) -> None:
            span, scratch = batch.spans[task], self.scratches[task]
            step_words(batch.by_word, span, deal, slopes, scratch, words, self.energy)

        thread_map(by_document, range(n_threads), n_threads)
        thread_map(by_word, range(len(batch.spans)), n_threads)


def emphasised(vectors: Floats, power: float) -> Floats:
    """Stretch unit vectors along each of their main axes, by its variance to this power.

    Training by contrast, ours or an encoder's, spreads variance evenly. This gives the directions
    of broad themes their lead back.
    """
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    return unit_rows(vectors @ (axes * np.maximum(variances, 0) ** power))
