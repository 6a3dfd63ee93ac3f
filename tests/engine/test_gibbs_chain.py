import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.special import gammaln

from planted import plant
from topicsieve import InputError
from topicsieve.engine import gibbs
from topicsieve.engine.gibbs import GibbsChain
from topicsieve.kernels.gibbs import (
    ROUND_SIZE,
    DocumentCounts,
    TokenTopics,
    WordFactor,
    dense_scratch,
    interleaved_order,
    resample_dense,
    resample_sparse,
    sparse_scratch,
)
from topicsieve.kernels.simd import padded

# Six tokens, so that all assignments to two topics can be listed.
TINY = sparse.csr_matrix(np.array([[2, 1, 0], [0, 1, 2]], np.float32))
ALPHA, BETA = np.array([0.3, 0.9]), 0.4
PHI = np.array([[0.6, 0.1], [0.3, 0.3], [0.1, 0.6]])


@pytest.fixture(params=["dense", "sparse"])
def either_sampler(request, monkeypatch):
    if request.param == "sparse":
        monkeypatch.setattr(gibbs, "_DENSE_TOPICS", (0, 0))
    return request.param


def tables(chain, topics):
    documents, words, _ = chain.tokens
    n_dt, n_wt = (
        np.zeros((chain.n_dt.shape[0], chain.n_topics)),
        np.zeros((len(chain.n_wt), chain.n_topics)),
    )
    np.add.at(n_dt, (documents, topics), 1)
    np.add.at(n_wt, (words, topics), 1)
    return n_dt, n_wt


def posterior(chain, word_factor):
    """The exact probability of every assignment, with the first token as the highest bit."""
    states = [tables(chain, list(topics)) for topics in itertools.product(range(2), repeat=6)]
    weights = np.exp([gammaln(n_dt + ALPHA).sum() + word_factor(n_wt) for n_dt, n_wt in states])
    return weights / weights.sum()


def collapsed(n_wt, beta=BETA):
    return gammaln(n_wt + beta).sum() - gammaln(n_wt.sum(axis=0) + len(n_wt) * beta).sum()


def visits(chain, sweep, n_sweeps=20_000):
    found, bits = np.zeros(64), 2 ** np.arange(5, -1, -1)
    for _ in range(n_sweeps):
        sweep()
        found[chain.tokens.topics @ bits] += 1
    return found / n_sweeps


def distance(first, second):
    return np.abs(first - second).sum() / 2


def test_collapsed_sampler_matches_the_exact_posterior():
    chain = GibbsChain(TINY, 2, np.random.default_rng(0), n_jobs=1)
    found = visits(chain, lambda: chain.sweep(ALPHA, BETA))
    assert distance(found, posterior(chain, collapsed)) < 0.03
    # The test has the power to tell a beta of twice the size.
    assert distance(found, posterior(chain, lambda n_wt: collapsed(n_wt, 2 * BETA))) > 0.06


@pytest.mark.usefixtures("either_sampler")
def test_sampler_under_a_fixed_phi_is_exact_on_several_blocks():
    chain, phi = GibbsChain(TINY, 2, np.random.default_rng(0), n_jobs=1, n_blocks=2), padded(PHI)
    found = visits(chain, lambda: chain.sweep_given(phi, ALPHA), 10_000)
    assert distance(found, posterior(chain, lambda n_wt: (n_wt * np.log(PHI)).sum())) < 0.04


@pytest.mark.parametrize("n_topics", [1, 5, 16, 37])
def test_draws_follow_their_probabilities_in_every_lane(n_topics):
    rng = np.random.default_rng(0)
    phi, theta = rng.random((1, n_topics)), rng.random((1, n_topics))
    theta[:, 1::3] = 0
    chain = GibbsChain(sparse.csr_matrix([[100_000.0]]), n_topics, rng)
    chain.draw_given(padded(phi), padded(theta))
    expected = 100_000 * (phi * theta)[0] / (phi * theta).sum()
    assert (np.abs(chain.n_wt[0, :n_topics] - expected) <= 4.5 * np.sqrt(expected) + 1).all()


@pytest.mark.parametrize("n_topics", [5, 16, 37])
@pytest.mark.parametrize("beta", [1e-8, 0.1])
def test_token_is_redrawn_as_the_dense_formula_says(n_topics, beta):
    rng = np.random.default_rng(0)
    chain = GibbsChain(sparse.csr_matrix(rng.integers(1, 9, (3, 6)).astype("f4")), n_topics, rng)
    alpha, (document, word, topic) = rng.random(n_topics), (part[0] for part in chain.tokens)
    n_dt, n_wt = tables(chain, chain.tokens.topics)
    n_dt[document, topic] -= 1
    n_wt[word, topic] -= 1
    exact = (n_dt[document] + alpha) * (n_wt[word] + beta) / (n_wt.sum(axis=0) + 6 * beta)
    exact /= exact.sum()
    drawn, n_draws = np.zeros(n_topics), 3000
    for key in range(n_draws):
        tokens = chain.tokens._replace(topics=chain.tokens.topics.copy())
        by_document = DocumentCounts(*(part.copy() for part in chain._sampler.by_document))
        words, expected = WordFactor(chain.n_wt.copy(), beta, 1.0), np.zeros_like(chain.n_wt)
        rest = chain.n_t + 6 * beta, key, expected, sparse_scratch(n_topics)
        resample_sparse(tokens, 0, 1, by_document, alpha, words, *rest)
        drawn[tokens.topics[0]] += 1
        assert np.abs(expected[word, :n_topics] - exact).max() < 1e-6
    assert (np.abs(drawn - n_draws * exact) <= 4.5 * np.sqrt(n_draws * exact) + 1).all()


def in_rounds(tokens, n_dt, alpha, words, totals, key, expected):
    """Sweep once with the dense kernel, changing the tables."""
    tables = n_dt, padded(alpha[None]), words, totals
    scratch = dense_scratch(len(alpha))
    return resample_dense(tokens, 0, len(tokens.topics), *tables, key, expected, scratch)


def test_rounds_of_one_token_match_the_exact_posterior():
    chain, keys = GibbsChain(TINY, 2, np.random.default_rng(0)), np.random.default_rng(1)
    # A round ends wherever the documents do not rise.
    order = np.argsort(-chain.tokens.documents)
    chain.tokens = TokenTopics(*(part[order] for part in chain.tokens))
    state = padded(chain.n_dt.toarray()), ALPHA, WordFactor(chain.n_wt, BETA, 1.0)
    totals, nothing = chain.n_t + 3 * BETA, chain.n_wt[:0]
    found = visits(
        chain, lambda: in_rounds(chain.tokens, *state, totals, keys.integers(2**63), nothing)
    )
    assert distance(found, posterior(chain, collapsed)) < 0.03


@pytest.mark.parametrize("n_topics", [1, 5, 16, 37])
@pytest.mark.parametrize("beta", [1e-8, 0.1])
def test_round_is_redrawn_from_the_counts_without_its_tokens(n_topics, beta):
    rng, size, n_draws = np.random.default_rng(0), ROUND_SIZE - 3, 2000
    n_dt, n_wt = rng.poisson(0.7, (2, size, n_topics))
    alpha, totals = rng.random(n_topics), n_wt.sum(axis=0) + size * beta
    exact = (n_dt + alpha) * (n_wt + beta) / totals
    log_sum, exact = np.log(exact.sum(axis=1)).sum(), exact / exact.sum(axis=1, keepdims=True)
    rows, drawn = np.arange(size, dtype=np.int32), np.zeros(exact.shape)
    tokens = TokenTopics(rows, rows, rng.integers(n_topics, size=size, dtype=np.int32))
    own = np.eye(n_topics)[tokens.topics]
    state = (
        padded(n_dt + own),
        alpha,
        WordFactor(padded(n_wt + own), beta, 1.0),
        totals + own.sum(0),
    )
    for key in range(n_draws):
        expected = padded(np.zeros(exact.shape))
        assert in_rounds(tokens, *state, key, expected) == pytest.approx(log_sum, abs=1e-4)
        assert np.abs(expected - padded(exact)).max() < 1e-6
        drawn[rows, tokens.topics] += 1
    assert (np.abs(drawn - n_draws * exact) <= 4.5 * np.sqrt(n_draws * exact) + 1).all()


@pytest.mark.parametrize(("lengths", "n_rounds"), [([], 0), ([3] * 50, 10), ([5, 40, 30], 40)])
def test_tokens_are_interleaved_into_few_rounds(lengths, n_rounds):
    documents = np.repeat(np.arange(7, 7 + len(lengths)), lengths)
    order = interleaved_order(documents)
    assert sorted(order) == list(range(len(documents)))
    assert np.count_nonzero(np.diff(documents[order], prepend=99) <= 0) == n_rounds


@pytest.mark.parametrize("n_blocks", [2, 4, 16])
@pytest.mark.usefixtures("either_sampler")
def test_threads_change_no_draw_and_lose_no_count(n_blocks):
    counts = plant().counts
    chains = [
        GibbsChain(counts, 20, np.random.default_rng(1), n_jobs=n, n_blocks=n_blocks)
        for n in (1, 4)
    ]
    traces = [[chain.sweep(np.full(20, 0.1), 0.01) for _ in range(5)] for chain in chains]
    assert traces[0] == traces[1]
    np.testing.assert_array_equal(chains[0].tokens.topics, chains[1].tokens.topics)
    n_dt, n_wt = tables(chains[1], chains[1].tokens.topics)
    np.testing.assert_array_equal(chains[1].n_dt.toarray(), n_dt)
    np.testing.assert_array_equal(chains[1].main_topics(), n_dt.argmax(axis=1))
    np.testing.assert_array_equal(chains[1].n_t, n_wt.sum(axis=0))
    np.testing.assert_array_equal(chains[1].n_wt, padded(n_wt))
    np.testing.assert_array_equal(n_wt.sum(axis=1), counts.sum(axis=0).A1)


def test_several_blocks_reach_the_same_posterior_as_one(either_sampler):
    # A round must be a small part of its cell. These are still a sixth of the size of real ones.
    data = plant(900 if either_sampler == "dense" else 300, alpha=0.3)

    def summary(n_blocks):
        chain = GibbsChain(
            data.counts, 4, np.random.default_rng(n_blocks), n_jobs=2, n_blocks=n_blocks
        )
        chain.draw_given(padded(data.topic_word.T), padded(data.theta))
        sweeps = [(chain.sweep(np.full(4, 0.3), 0.08), chain.n_wt.copy()) for _ in range(300)]
        return [np.mean(part, axis=0) for part in zip(*sweeps, strict=True)]

    (exact, exact_counts), (blocked, blocked_counts) = summary(1), summary(4)
    assert blocked == pytest.approx(exact, rel=0.002)
    assert distance(exact_counts, blocked_counts) < 0.01 * data.counts.sum()


def test_expected_counts_average_to_those_of_the_posterior():
    chain = GibbsChain(TINY, 2, np.random.default_rng(0), n_jobs=1)
    states = [tables(chain, list(topics))[1] for topics in itertools.product(range(2), repeat=6)]
    expected = np.zeros_like(chain.n_wt)
    for _ in range(3000):
        chain.sweep(ALPHA, BETA, expected)
    exact = np.tensordot(posterior(chain, collapsed), states, 1)
    np.testing.assert_allclose(expected / 3000, padded(exact), atol=0.08)


@pytest.mark.usefixtures("either_sampler")
def test_expected_counts_are_not_rounded_away_beside_those_of_earlier_sweeps():
    chain = GibbsChain(TINY * 1000, 3, np.random.default_rng(0), n_blocks=2)
    expected = np.full_like(chain.n_wt, 2**24)
    chain.sweep(np.ones(3), BETA, expected)
    np.testing.assert_allclose((expected - 2**24).sum(axis=1), 2000, atol=6)


def test_perplexity_leaves_each_token_out():
    # With one topic, a token's probability is that of its word among the other tokens.
    chain = GibbsChain(TINY, 1, np.random.default_rng(0))
    assert chain.sweep(np.ones(1), BETA) == pytest.approx((5 + 3 * BETA) / (1 + BETA), rel=1e-5)


def test_a_large_corpus_is_cut_into_blocks():
    assert GibbsChain(TINY * 100_000, 2, np.random.default_rng(0)).n_blocks == 4


def test_fractions_and_too_many_tokens_are_refused():
    with pytest.raises(InputError, match="too many"):
        GibbsChain(TINY * 2**30, 2, np.random.default_rng(0))
    with pytest.raises(InputError, match="whole counts"):
        GibbsChain(TINY / 2, 2, np.random.default_rng(0))
