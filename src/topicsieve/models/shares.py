"""What follows from theta, in which a document without a known word is a row of zeros."""

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints


def as_shares(theta: Floats) -> Floats:
    """Return theta in float64 with rows that sum to 1. A row of zeros becomes equal shares."""
    shares = theta.astype(np.float64, order="C")
    shares[~shares.any(axis=1)] = 1
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def main_topics(theta: Floats) -> Ints:
    """Return each row's largest column, or -1 for a row of zeros."""
    main = theta.argmax(axis=1)
    return np.where(theta[np.arange(len(main)), main] > 0, main, -1)


def topic_sizes(counts: Counts, theta: Floats) -> Floats:
    """Return 3 x topics: each topic's main documents, summed shares and tokens.

    The tables of several batches add up to that of all their documents.
    """
    main = main_topics(theta)
    lengths = counts @ np.ones(counts.shape[1], np.float32)
    return np.array(
        [
            np.bincount(main[main >= 0], minlength=theta.shape[1]),
            theta.sum(axis=0, dtype=np.float64),
            np.einsum("d,dt->t", lengths, theta, dtype=np.float64),
        ]
    )


def size_attributes(sizes: Floats) -> tuple[Ints, Floats, Floats]:
    """Return ``topic_documents_``, ``topic_shares_`` and ``topic_tokens_`` from `topic_sizes`."""
    documents, shares, tokens = sizes
    return documents.astype(np.int64), shares / max(shares.sum(), 1e-30), tokens
