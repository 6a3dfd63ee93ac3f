"""Initial values of Phi, and the damped counts on which the first passes run.

An initial Phi, or "start", is words x topics. It need not be normalised.
"""

from dataclasses import replace

import numpy as np

from topicsieve.arrays import Array, Counts, Floats, with_values
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.e_step import Block

# A random topic is the word frequencies times uniform noise from 1 to 1 + _NOISE. With little
# noise, topics separate along the data's main directions; more leads to poorer local optima.
_NOISE = 0.4
# Probability of a word that none of a topic's initial documents has. EM never changes a zero.
_MIN_PROBABILITY = 1e-5


def random_start(documents: TrainingDocuments, n_topics: int, rng: np.random.Generator) -> Floats:
    """Return an initial Phi in which every topic is a noisy copy of the word frequencies."""
    phi = rng.random((len(documents.word_counts), n_topics), np.float32)
    phi += 1 / _NOISE
    phi *= documents.word_counts.astype(np.float32)[:, None]
    return phi


def start_from_documents(counts: Counts, members: Array, documents: TrainingDocuments) -> Floats:
    """Return an initial Phi in which each topic has the word frequencies of its own documents.

    ``members`` is documents x topics, with booleans or weights.
    """
    phi = np.asarray(counts.T @ members.astype(np.float32))
    for rows in documents.columns.values():
        phi[rows] /= np.maximum(phi[rows].sum(axis=0), 1e-30)
        # In a large vocabulary the floor must not outweigh the words that were seen.
        phi[rows] = np.maximum(phi[rows], min(_MIN_PROBABILITY, 0.1 / max(1, len(phi[rows]))))
    return phi


def damped(counts: Floats) -> Floats:
    """Return ``1 + log(count)``, as scikit-learn's ``sublinear_tf``. Counts under 1 are kept."""
    return np.minimum(counts, 1) + np.log(np.maximum(counts, 1))


def damped_block(block: Block) -> Block:
    """Return the block with its counts `damped`."""
    return replace(block, counts=with_values(block.counts, damped(block.counts.data)))
