"""Checking a regularizer's term against the numerical gradient of its R."""

import numpy as np

from planted import plant
from topicsieve.engine.blocks import LocalBlocks, TrainingDocuments, whole_block
from topicsieve.engine.protocols import State


def training_documents(counts, modalities=None, vocabulary=()):
    whole = whole_block(counts)
    return TrainingDocuments.of(LocalBlocks.of(whole), modalities, vocabulary, whole.counts)


def small_state(n_topics=3, n_words=7, modalities=None, seed=0):
    """A state in mid-fit, in which n_wt, n_t and Phi agree."""
    counts = plant(20, 2, n_words, seed=seed).counts
    vocabulary = [f"w{column}" for column in range(n_words)]
    documents = training_documents(counts, modalities, vocabulary)
    n_wt = np.random.default_rng(seed).uniform(1, 5, (n_words, n_topics)) * np.arange(
        1, n_topics + 1
    )
    n_wt *= documents.n_tokens / n_wt.sum()
    sizes = {name: n_wt[rows].sum(axis=0) for name, rows in documents.columns.items()}
    phi = np.vstack([n_wt[rows] / sizes[name] for name, rows in documents.columns.items()])
    return State(documents, 0, 10, phi, n_wt.sum(axis=0), np.ones(n_topics, int), n_wt, sizes)


def numerical_term(objective, x):
    """``x * dR/dx``, by central differences in log x."""
    term = np.zeros(x.shape)
    for cell in np.ndindex(x.shape):
        step = np.zeros(x.shape)
        step[cell] = 1e-5
        term[cell] = (objective(x * np.exp(step)) - objective(x * np.exp(-step))) / 2e-5
    return term


def applied_phi_term(regularizer, state):
    """All that the regularizer adds to n_wt."""
    regularizer.start(state)
    total = np.zeros(state.phi.shape)
    for term in regularizer.phi_terms(state):
        total[state.documents.columns[term.modality]] += term.values
    return total


def assert_phi_gradient(regularizer, objective, state=None):
    """``objective(phi)`` is tau * R, with phi as words x topics."""
    state = state or small_state()
    expected = numerical_term(objective, state.phi)
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(applied_phi_term(regularizer, state), expected, rtol=1e-4, atol=1e-6)


def assert_theta_gradient(regularizer, objective):
    """``objective(theta, lengths)`` is tau * R, with theta as documents x topics."""
    state = small_state()
    lengths = np.asarray(state.documents.counts.sum(axis=1), float)
    theta = np.random.default_rng(1).dirichlet(np.arange(1, state.n_topics + 1), len(lengths))
    n_td = theta * lengths
    state = State(state.documents, 0, 10, state.phi, n_td.sum(axis=0), state.topic_documents)
    regularizer.start(state)
    prior = regularizer.theta_prior(state)
    term = (prior.scale - 1) * n_td + prior.offset + prior.rate * lengths
    expected = numerical_term(lambda x: objective(x, lengths), theta)
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(term, expected, rtol=1e-4, atol=1e-6)
