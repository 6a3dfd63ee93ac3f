"""Where EM begins. A start is words x topics; the loop normalises it."""

from dataclasses import replace

import numpy as np

from topicsieve.arrays import Array, Counts, Floats, with_values
from topicsieve.engine.documents import Documents
from topicsieve.engine.passes import Block

# How far a random topic strays from the collection's word frequencies. With little noise the
# topics part along the data's main directions; with much, each pass is sooner stuck with chance.
NOISE = 0.4
# A start from known documents gives the words that they lack this probability: EM never
# revives a zero.
FLOOR = 1e-5


def random_start(documents: Documents, n_topics: int, rng: np.random.Generator) -> Floats:
    """Start every topic near the collection's word frequencies."""
    phi = rng.random((len(documents.word_counts), n_topics), np.float32)
    phi += 1 / NOISE
    phi *= documents.word_counts.astype(np.float32)[:, None]
    return phi


def start_from_documents(counts: Counts, members: Array, documents: Documents) -> Floats:
    """Start each topic from the words of its members: documents x topics, flags or weights."""
    phi = np.asarray(counts.T @ members.astype(np.float32))
    for rows in documents.columns.values():
        phi[rows] /= np.maximum(phi[rows].sum(axis=0), 1e-30)
        # In a large vocabulary the floor must not outweigh the words that were seen.
        phi[rows] = np.maximum(phi[rows], min(FLOOR, 0.1 / max(1, len(phi[rows]))))
    return phi


def damped(counts: Floats) -> Floats:
    """Return ``1 + log(count)``, and a count under 1 as it is: a repeat says little that is new."""
    return np.minimum(counts, 1) + np.log(np.maximum(counts, 1))


def damped_block(block: Block) -> Block:
    """Return the block with its counts `damped`."""
    return replace(block, counts=with_values(block.counts, damped(block.counts.data)))
