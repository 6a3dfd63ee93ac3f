import numpy as np
from scipy.special import digamma

from topicsieve.kernels.digamma import digamma_gains
from topicsieve.kernels.simd import padded


def test_digamma_gains_match_scipy_from_tiny_counts_and_priors_to_huge_ones():
    prior = np.geomspace(1e-6, 1e4, 48, dtype=np.float32)
    counts = np.append(0, np.geomspace(1e-4, 1e7, 40)).astype(np.float32)[:, None]
    table = padded(counts * np.ones(48))
    digamma_gains(table, prior)
    exact = digamma(prior.astype(float) + counts) - digamma(prior.astype(float))
    np.testing.assert_allclose(table, exact, rtol=3e-6)
