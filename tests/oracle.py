"""EM written plainly, in float64, with p(t|d,w) spelled out."""

import numpy as np


def norm(table, axis):
    table = np.maximum(table, 0)
    totals = table.sum(axis=axis, keepdims=True)
    return np.divide(table, totals, out=np.zeros(table.shape), where=totals > 0)


def expected_counts(counts, phi, theta):
    """documents x words x topics"""
    return counts[:, :, None] * norm(phi[None] * theta[:, None], axis=2)


def fit_theta(counts, phi, n_iter, term=lambda n_td, theta: 0, allowed=None):
    allowed = np.ones((len(counts), phi.shape[1])) if allowed is None else allowed
    allowed = allowed * counts.any(axis=1, keepdims=True)
    theta = norm(allowed, axis=1)
    for _ in range(n_iter):
        n_td = expected_counts(counts, phi, theta).sum(axis=1)
        theta = norm((n_td + term(n_td, theta)) * allowed, axis=1)
    return theta


def fit_phi(counts, phi, passes, doc_iter, phi_term=lambda phi: 0, spans=(slice(None),), **options):
    for _ in range(passes):
        theta = fit_theta(counts, phi, doc_iter, **options)
        n_wt = expected_counts(counts, phi, theta).sum(axis=0) + phi_term(phi)
        phi = np.vstack([norm(n_wt[rows], axis=0) for rows in spans])
    return phi
