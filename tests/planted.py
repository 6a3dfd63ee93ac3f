"""Small corpora whose topics are known."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment


class Planted(NamedTuple):
    counts: sparse.csr_matrix
    topic_word: np.ndarray
    theta: np.ndarray

    @property
    def texts(self):
        rows = self.counts.toarray().astype(int)
        words = np.array([f"w{column:03}x" for column in range(rows.shape[1])])
        return [" ".join(words.repeat(row)) for row in rows]

    @property
    def labels(self):
        return np.array([f"theme {topic}" for topic in self.theta.argmax(axis=1)])


def plant(n_documents=300, n_topics=4, n_words=120, length=60, alpha=0.1, seed=0):
    """Draw documents from LDA."""
    rng = np.random.default_rng(seed)
    topic_word = rng.dirichlet(np.full(n_words, 0.08), n_topics)
    theta = rng.dirichlet(np.broadcast_to(alpha, n_topics), n_documents)
    counts = rng.multinomial(length, theta @ topic_word)
    return Planted(sparse.csr_matrix(counts, dtype=np.float32), topic_word, theta)


def matched_distances(found, truth):
    """The total variation between each true topic and the found one that is matched to it."""
    distances = np.abs(truth[:, None] - found[None]).sum(axis=2) / 2
    return distances[linear_sum_assignment(distances)]
