"""Document vectors learned from the collection alone, by contrastive training.

Each document's words are dealt into two halves, and word vectors are trained so that a half picks
out its other half within a batch (the InfoNCE loss). No word can match itself, so the vectors learn
which words keep company, and texts with no word in common can still be neighbours.
"""

import numpy as np

from topicsieve.arrays import Counts, Floats
from topicsieve.engine.inference import csr_rows
from topicsieve.kernels.contrastive import Deal, find_slopes, scratch_for, step_words
from topicsieve.kernels.simd import padded_zeros
from topicsieve.kernels.threads import row_ranges, thread_count, thread_map
from topicsieve.themes import tuning
from topicsieve.themes.spectrum import truncated_svd

# Less work than this many counts is not worth waking a thread for.
_THREAD_ENTRIES = 5000


def train_word_vectors(rows: Counts, rng: np.random.Generator, n_jobs: int | None = None) -> Floats:
    """Return words x dimensions. A document's vector is its tf-idf row times this table."""
    n_documents = rows.shape[0]
    per_epoch = np.minimum(np.diff(rows.indptr), 2 * tuning.HALF_WORDS).sum()
    n_epochs = int(np.clip(tuning.TRAINING_WORDS // per_epoch, *tuning.EPOCHS))
    coolest, warmest = tuning.TEMPERATURES
    temperature = max(warmest * min(1, tuning.COOLING_FROM / n_documents) ** 0.5, coolest)
    n_parts = max(1, round(tuning.MIN_STEPS / n_epochs))
    parts = np.array_split(rng.permutation(n_documents), n_parts)
    n_threads = min(thread_count(n_jobs), 1 + rows.nnz // (n_parts * _THREAD_ENTRIES))
    start = truncated_svd(rows, tuning.DIMENSIONS, rng).words
    training = _Training(start, len(parts[0]), temperature, n_threads)
    for batch in [_Batch(rows[part], n_threads) for part in parts] * n_epochs:
        training.step(batch, rng)
    return training.words


class _Batch:
    """The documents of one step. How the threads share them changes no bit."""

    def __init__(self, rows: Counts, n_threads: int) -> None:
        self.by_document = csr_rows(rows, 0, rows.shape[0])
        self.by_word = csr_rows(rows.T.tocsr(), 0, rows.shape[1])
        lengths = np.diff(rows.indptr).astype(np.int64)
        self.piles = np.maximum(256 * lengths // tuning.HALF_WORDS, 512)
        self.share = tuning.NEGATIVES * -(-rows.shape[0] // (tuning.NEGATIVES * n_threads))
        # A word's step costs as much as a few of its entries.
        work = self.by_word.indptr + 3 * np.arange(rows.shape[1] + 1)
        self.spans = row_ranges(work, work[-1] // n_threads + 1)


class _Training:
    """The word vectors, AdaGrad's state, and each thread's memory."""

    def __init__(self, start: Floats, n_rows: int, temperature: float, n_threads: int) -> None:
        width, scale = tuning.DIMENSIONS, tuning.START_SIZE / np.sqrt(np.mean(start * start))
        self.words, self.temperature = padded_zeros(len(start), width), temperature
        self.words[:, : start.shape[1]] = start * scale
        self.energy = np.full(len(start), 1e-8, np.float32)
        self.slopes = padded_zeros(2 * n_rows, width).reshape(n_rows, 2, width)
        longest = max(n_rows, len(start))
        self.scratches = [scratch_for(longest, tuning.NEGATIVES, width) for _ in range(n_threads)]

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
