import numpy as np
import pytest
from scipy import sparse

from topicsieve.tables.support import measure_support


def test_fit_estimates_the_share_of_words_from_a_documents_topics():
    topic_word = np.random.default_rng(0).dirichlet(np.full(300, 0.05), 8).astype(np.float32)
    shares, (first, second), usual = np.full(8, 1 / 8), topic_word[:2], topic_word.mean(axis=0)
    documents = [first, (first + second) / 2, (first + usual) / 2, usual, first]
    counts = sparse.csr_matrix(100 * np.array(documents, np.float32))
    theta = np.eye(8)[[0] * 5]
    theta[1, :2] = 0.5
    support = measure_support(topic_word, shares, counts, np.array([0, 0, 0, 0, 300]), theta)
    assert support.fit[[0, 2, 3, 4]] == pytest.approx([1, 0.5, 0, 0.25], abs=1e-3)
    assert support.fit[1] > 0.8
    assert not support.on_one_word.any()
