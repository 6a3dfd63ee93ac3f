import numpy as np
from scipy import sparse
from scipy.special import digamma

from topicsieve.engine.inference import rows_of
from topicsieve.kernels.priors import STRIP, digamma_gains, quadratic_parts
from topicsieve.kernels.simd import padded


def test_quadratic_parts_match_numpy():
    rng = np.random.default_rng(0)
    links = rng.permuted(np.tri(30, k=-1), axis=1) * rng.random((30, 30))
    phi, parts = rng.random((2, 30, STRIP), np.float32)
    quadratic_parts(rows_of(sparse.csr_matrix(links, dtype="f4"), 0, 30), phi, parts)
    np.testing.assert_allclose(parts, phi * (links @ phi), rtol=1e-6)


def test_digamma_gains_match_scipy_from_tiny_counts_and_priors_to_huge_ones():
    prior = np.geomspace(1e-6, 1e4, 48, dtype=np.float32)
    counts = np.append(0, np.geomspace(1e-4, 1e7, 40)).astype(np.float32)[:, None]
    table = padded(counts * np.ones(48))
    digamma_gains(table, prior)
    exact = digamma(prior.astype(float) + counts) - digamma(prior.astype(float))
    np.testing.assert_allclose(table, exact, rtol=3e-6)
