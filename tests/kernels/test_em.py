import numpy as np
import pytest
from scipy import sparse

import oracle
from topicsieve.kernels import em
from topicsieve.kernels.em import LANE_CELLS, count_main_topics, update_documents
from topicsieve.kernels.simd import LANES, padded, padded_zeros

# Around the width of a vector, several vectors wide, and so wide that documents of over a few
# words get no lane, or that none does.
TOPICS = [1, 3, 8, 16, 17, 100, 300, LANE_CELLS + 1]


def problem(n_topics):
    """Documents of every length from 0 to 40, so that each tail of a group occurs."""
    rng = np.random.default_rng(n_topics)
    present = rng.permuted(np.tri(41, 50, -1), axis=1)
    counts = present * rng.uniform(0.5, 4, present.shape)
    return counts, rng.dirichlet(np.ones(50), n_topics).T


def rows(dense):
    matrix = sparse.csr_matrix(dense, dtype=np.float32)
    return em.CsrRows(matrix.indptr, matrix.indices, matrix.data)


def update(counts, phi, n_iter, prior=(1, 0, 0), extra=None, start=None, explained=None):
    n_topics = phi.shape[1]
    theta = padded(np.ones((len(counts), n_topics)) if start is None else start)
    prior = padded(np.array([np.broadcast_to(row, n_topics) for row in prior]))
    extra = theta[:0] if extra is None else padded(extra)
    explained = theta[:0] if explained is None else explained
    update_documents(rows(counts), padded(phi), theta, prior, extra, explained, n_iter)
    assert not theta[:, n_topics:].any()
    return theta[:, :n_topics]


def test_padded_rows_are_whole_aligned_vectors():
    table = padded_zeros(5, LANES + 1)
    assert (table.shape, table.ctypes.data % 64) == ((5, 2 * LANES), 0)


@pytest.mark.parametrize("n_topics", TOPICS)
def test_document_updates_match_the_oracle(n_topics):
    counts, phi = problem(n_topics)
    np.testing.assert_allclose(update(counts, phi, 5), oracle.fit_theta(counts, phi, 5), atol=2e-6)


@pytest.mark.parametrize("n_topics", TOPICS)
def test_prior_extra_term_and_allowed_topics_match_the_oracle(n_topics):
    counts, phi = problem(n_topics)
    rng = np.random.default_rng(0)
    scale, offset = rng.uniform(0.5, 1.5, n_topics), rng.uniform(0, 0.2, n_topics)
    rate, extra = -0.2 / n_topics, rng.uniform(0, 0.1, (len(counts), n_topics))
    allowed = rng.random(extra.shape) < 0.7

    def term(n_td, theta):
        return (scale - 1) * n_td + offset + rate * counts.sum(axis=1, keepdims=True) + extra

    theta = update(counts, phi, 3, (scale, offset, rate), extra, start=allowed)
    np.testing.assert_allclose(theta, oracle.fit_theta(counts, phi, 3, term, allowed), atol=5e-6)


@pytest.mark.parametrize("n_topics", TOPICS)
def test_the_last_update_tells_its_counts_without_the_prior(n_topics):
    (counts, phi), prior = problem(n_topics), (0.5, 0.1, 0)
    explained = padded(np.ones((len(counts), n_topics)))
    update(counts, phi, 3, prior, explained=explained)
    before = update(counts, phi, 2, prior)
    np.testing.assert_allclose(explained, padded(update(counts, phi, 1, start=before)), atol=2e-6)


@pytest.mark.parametrize("n_topics", TOPICS)
def test_a_document_has_the_same_bits_in_any_company(n_topics):
    counts, phi = problem(n_topics)
    order = np.random.default_rng(0).permutation(len(counts))
    alone = np.vstack([update(counts[[row]], phi, 3, (1, 0.1, 0)) for row in order])
    np.testing.assert_array_equal(update(counts[order], phi, 3, (1, 0.1, 0)), alone)


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_the_size_of_the_counts_changes_no_share(factor):
    counts, phi = problem(LANE_CELLS // 21)
    np.testing.assert_allclose(update(counts * factor, phi, 5), update(counts, phi, 5), atol=2e-6)


def test_word_that_no_topic_has_is_ignored():
    counts, phi = problem(3)
    phi[:10] = 0
    without = update(counts[:, 10:], phi[10:], 4)
    np.testing.assert_allclose(update(counts, phi, 4), without, atol=2e-6)


@pytest.mark.parametrize("n_topics", TOPICS)
def test_word_counts_and_likelihood_match_the_oracle(n_topics):
    counts, phi = problem(n_topics)
    theta, words = oracle.fit_theta(counts, phi, 2), rows(counts.T)
    expected = 1 + oracle.expected_counts(counts, phi, theta).sum(axis=0)
    phi[7], expected[7], n_wt = 0, 1, padded(np.ones(phi.shape))
    totals = em.count_words(words, padded(phi), padded(theta), n_wt)
    np.testing.assert_allclose(n_wt[:, :n_topics], expected, rtol=1e-5)
    log_likelihood = (counts * np.log(np.maximum(theta @ phi.T, em.TINY))).sum()
    assert totals == pytest.approx((counts.sum(), log_likelihood, counts[:, 7].sum()), rel=1e-6)


@pytest.mark.parametrize("n_topics", TOPICS)
def test_main_topics_are_the_first_largest_of_rows_that_have_any(n_topics):
    theta, sizes = (
        np.random.default_rng(0).integers(3, size=(60, n_topics)) / 7,
        np.zeros(n_topics, int),
    )
    theta[::2], theta[5] = theta[::2] * np.arange(n_topics), 0
    count_main_topics(padded(theta).view(np.int32), sizes)
    main = theta[theta.any(axis=1)].argmax(axis=1)
    np.testing.assert_array_equal(sizes, np.bincount(main, minlength=n_topics))


def test_blending_matches_numpy():
    average, table = (padded(np.random.default_rng(seed).random((30, 11))) for seed in (0, 1))
    expected = 0.75 * average + 0.5 * table
    em.blend(average, table, 0.75, 0.5, 8.0)
    np.testing.assert_allclose([average, table], [expected, 8 * expected], rtol=1e-6)


def test_clipping_and_rescaling_match_numpy():
    rng = np.random.default_rng(0)
    table, (offset, factor) = padded(rng.normal(size=(30, 11))), padded(rng.random((2, 11)))
    clipped, totals = np.maximum(table + offset, 0), np.zeros(table.shape[1])
    em.clipped_sums(table, offset, totals)
    em.rescale(table, offset, factor)
    np.testing.assert_allclose(totals, clipped.sum(axis=0), rtol=1e-6)
    np.testing.assert_allclose(table, clipped * factor, rtol=1e-6)
