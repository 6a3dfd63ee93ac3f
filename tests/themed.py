"""Small corpora of uneven themes whose large ones have parts, as real themes do."""

import numpy as np
from scipy import sparse

BLOCK = 30


def themed(sizes, *, length=40, n_parts=12, seed=0):
    """Return counts, and each row's theme. Theme t owns the columns from ``t * BLOCK`` on.

    Half of each document is words that all themes share. A document of the first theme also
    draws on one of that theme's parts, whose unequal sizes fade into chance.
    """
    rng, n_themes = np.random.default_rng(seed), len(sizes)
    themes = rng.permutation(np.repeat(np.arange(n_themes), sizes))
    blocks = np.eye(n_themes + n_parts + 1).repeat(BLOCK, axis=1)
    odds = 0.7 ** np.arange(n_parts)
    parts = blocks[n_themes + rng.choice(n_parts, len(themes), p=odds / odds.sum())]
    words = blocks[themes] + 0.5 * (themes == 0)[:, None] * parts + blocks[-1]
    counts = rng.multinomial(length, words / words.sum(axis=1, keepdims=True))
    return sparse.csr_matrix(counts, dtype=np.float32), themes


def as_texts(counts):
    words = np.array([f"w{column}x" for column in range(counts.shape[1])])
    return [" ".join(words.repeat(row)) for row in counts.toarray().astype(int)]


def worst_f1(themes, topics):
    """The lowest F1 of any theme against the one topic that suits it best."""
    table = np.zeros((themes.max() + 1, topics.max() + 1))
    np.add.at(table, (themes, topics), 1)
    return (2 * table / (table.sum(axis=1)[:, None] + table.sum(axis=0))).max(axis=1).min()
