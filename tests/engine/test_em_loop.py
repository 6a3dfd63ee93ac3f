import numpy as np
import pytest
from scipy import sparse

import oracle
from gradients import training_documents
from planted import plant
from topicsieve.engine.blocks import LocalBlocks, TrainingDocuments
from topicsieve.engine.dirichlet import digamma_sums, minka_update
from topicsieve.engine.e_step import Block
from topicsieve.engine.em import Budget, random_start, run_em
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.regularizers import Decorrelate, SmoothPhi, SmoothTheta, SparsePhi

COUNTS = plant(60, n_words=40).counts
DENSE = COUNTS.toarray().astype(float)
START = np.random.default_rng(0).dirichlet(np.ones(40), 5).T
EXACT = Budget(max_iter=6, doc_iter=3, tol=0)


def test_plain_passes_match_the_oracle():
    fit = run_em(training_documents(COUNTS), START, budget=EXACT)
    np.testing.assert_allclose(fit.phi, oracle.fit_phi(DENSE, START, 6, 3), atol=2e-6)
    assert fit.history["pass"].to_list() == [1, 2, 3, 4, 5, 6]


def test_first_passes_can_see_damped_counts():
    fit = run_em(training_documents(COUNTS), START, budget=Budget(6, 3, 0, damped_passes=2))
    warmed = oracle.fit_phi((DENSE > 0) + np.log(np.maximum(DENSE, 1)), START, 2, 3)
    np.testing.assert_allclose(fit.phi, oracle.fit_phi(DENSE, warmed, 4, 3), atol=2e-6)


def test_regularized_passes_over_two_modalities_match_the_oracle():
    spans = (slice(0, 30), slice(30, 40))
    start = np.vstack([oracle.norm(START[rows], 0) for rows in spans])
    documents = training_documents(COUNTS, modalities={"words": (0, 30), "tags": (30, 40)})
    regularizers = [
        SparsePhi(tau=0.2),
        SmoothPhi(tau=0.5, modalities="tags", topics=[1]),
        Decorrelate(tau=50),
        SmoothTheta(tau=0.3),
    ]

    def phi_term(phi):
        term = -0.2 - 50 * phi * (phi.sum(axis=1, keepdims=True) - phi)
        term[30:] = [0, 0.5, 0, 0, 0]
        return term

    expected = oracle.fit_phi(DENSE, start, 6, 3, phi_term, spans, term=lambda *_: 0.3)
    np.testing.assert_allclose(
        run_em(documents, start, regularizers, EXACT).phi, expected, atol=1e-5
    )


def test_documents_match_the_oracle_in_any_blocks():
    documents = TrainingDocuments.of(LocalBlocks.of(Block(COUNTS, range(60)), size=7))
    fit = run_em(documents, START, [SmoothTheta(tau=0.3)], EXACT)
    expected = oracle.fit_phi(DENSE, START, 6, 3, term=lambda *_: 0.3)
    np.testing.assert_allclose(fit.phi, expected, atol=2e-6)


def test_history_holds_the_perplexity_of_the_phi_that_the_pass_began_with():
    fit = run_em(training_documents(COUNTS), START, budget=EXACT)
    probabilities = oracle.fit_theta(DENSE, START, 3) @ START.T
    expected = np.exp(-(DENSE * np.log(probabilities)).sum() / DENSE.sum())
    assert fit.history["perplexity"][0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("doc_iter", [10, 200])
def test_likelihood_never_falls_under_plain_em(seed, doc_iter):
    documents = training_documents(plant(seed=seed, alpha=0.3).counts)
    start = random_start(documents, 6, np.random.default_rng(seed))
    perplexity = run_em(documents, start, budget=Budget(40, doc_iter, 0)).history["perplexity"]
    assert perplexity.pct_change().max() < 1e-6
    assert perplexity[-1] < 0.8 * perplexity[0]


def test_slow_beginning_is_not_taken_for_convergence():
    documents = training_documents(plant(alpha=1).counts)
    start = documents.word_counts[:, None] * np.random.default_rng(0).uniform(1, 1.001, (120, 4))
    perplexity = run_em(documents, start, budget=Budget(doc_iter=3)).history["perplexity"]
    assert perplexity[5] > 0.999 * perplexity[4]
    assert perplexity[-1] < 0.95 * perplexity[0]
    assert len(perplexity) < 200


def test_impossible_tokens_are_counted_and_never_flatter_the_perplexity():
    start = START.copy()
    start[word := DENSE.sum(axis=0).argmax()] = 0
    hurt, whole = (run_em(training_documents(COUNTS), s, budget=EXACT) for s in (start, START))
    assert hurt.history["zero_probability"][0] == pytest.approx(DENSE[:, word].sum() / DENSE.sum())
    assert hurt.history["perplexity"][-1] > whole.history["perplexity"][-1]


def test_document_that_sparsing_would_empty_is_inferred_without_it():
    short = sparse.csr_matrix(np.eye(2, 40), dtype=np.float32)
    theta = Inference(START.T, DocumentPrior(offset=-5.0))(short)
    np.testing.assert_array_equal(theta, Inference(START.T)(short))
    np.testing.assert_allclose(theta.sum(axis=1), 1, rtol=1e-6)


def test_minka_update_recovers_a_planted_alpha():
    rng, truth = np.random.default_rng(0), np.array([0.1, 0.5, 2.0])
    n_td, alpha = rng.multinomial(50, rng.dirichlet(truth, 3000)), np.ones(3)
    for _ in range(200):
        alpha = minka_update(
            alpha, digamma_sums(n_td[:900], alpha) + digamma_sums(n_td[900:], alpha)
        )
    np.testing.assert_allclose(alpha, truth, rtol=0.1)
