import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_softmax

from topicsieve.engine.inference import csr_rows
from topicsieve.kernels.contrastive import STRIP, Deal, find_slopes, scratch_for, step_words

N_DOCUMENTS, N_WORDS, WIDTH, TEMPERATURE = 45, 60, 2 * STRIP, 0.3
RNG = np.random.default_rng(0)
DENSE = RNG.random((N_DOCUMENTS, N_WORDS), np.float32) * (RNG.random((N_DOCUMENTS, N_WORDS)) < 0.5)
DENSE[3, 1:] = 0  # One of its halves is empty.
MATRIX = sparse.csr_matrix(DENSE)
WORDS = RNG.standard_normal((N_WORDS, WIDTH), np.float32)
DEAL = Deal(12345, np.where(np.arange(N_DOCUMENTS) < 20, 2 * 256, 4 * 256))


def stepped(slopes, words, energy, deal=DEAL):
    words, by_word = words.copy(), csr_rows(MATRIX.T.tocsr(), 0, N_WORDS)
    for span in ((0, 7), (7, N_WORDS)):
        step_words(by_word, span, deal, slopes, scratch_for(N_WORDS, STRIP, WIDTH), words, energy)
    return words


def halves_of(deal):
    """Documents x sides x words, as the sweep by word sees them: each half marks its own axis."""
    slopes = np.zeros((2, N_DOCUMENTS, 2, WIDTH), np.float32)
    slopes[0, :, 0] = slopes[1, :, 1] = np.eye(N_DOCUMENTS, WIDTH)
    moved = [stepped(own, 0 * WORDS, np.ones(N_WORDS, np.float32), deal) for own in slopes]
    return DENSE[:, None] * (np.array(moved)[..., :N_DOCUMENTS].transpose(2, 0, 1) > 0)


def test_words_are_dealt_evenly_and_anew_for_each_key():
    held, other = halves_of(DEAL) > 0, halves_of(DEAL._replace(key=6789)) > 0
    np.testing.assert_array_equal(held[:20].sum(axis=1), DENSE[:20] > 0)
    for rows, share in ((slice(20), 1 / 2), (slice(20, None), 1 / 4)):
        n_entries = MATRIX[rows].nnz
        np.testing.assert_allclose(held[rows].sum(axis=(0, 2)) / n_entries, share, atol=0.05)
        assert (held & other)[rows].sum() / n_entries == pytest.approx(2 * share**2, abs=0.05)


def test_slopes_are_the_gradient_of_the_loss():
    order, halves = RNG.permutation(N_DOCUMENTS), halves_of(DEAL) @ WORDS.astype(float)
    whole = halves.any(axis=2).all(axis=1)

    def log_probability(halves):
        units = halves / (np.linalg.norm(halves, axis=2, keepdims=True) + 1e-30)
        total = 0
        for rivals in np.split(order, [STRIP]):
            first, second = units[rivals].transpose(1, 0, 2) * whole[rivals, None]
            scores = first @ second.T / TEMPERATURE
            total += sum(log_softmax(scores, axis).diagonal() @ whole[rivals] for axis in (0, 1))
        return total

    slopes, scratch = np.empty(halves.shape, np.float32), scratch_for(N_WORDS, STRIP, WIDTH)
    find_slopes(csr_rows(MATRIX, 0, N_DOCUMENTS), order, DEAL, WORDS, TEMPERATURE, scratch, slopes)
    assert not whole[3]
    assert not slopes[~whole].any()
    for step in RNG.standard_normal((5, *halves.shape)):
        numerical = (log_probability(halves + 1e-6 * step) - log_probability(halves)) / 1e-6
        assert (slopes * step).sum() / TEMPERATURE == pytest.approx(numerical, rel=2e-3, abs=2e-3)


def test_words_take_one_adagrad_step():
    slopes = RNG.standard_normal((N_DOCUMENTS, 2, WIDTH), np.float32)
    words = stepped(slopes, WORDS, energy := np.full(N_WORDS, 0.5, np.float32))
    gradient = np.einsum("dsw,dsj->wj", halves_of(DEAL), slopes)
    expected = 0.5 + (gradient**2).mean(axis=1)
    np.testing.assert_allclose(energy, expected, rtol=1e-5)
    np.testing.assert_allclose(words, WORDS + gradient / np.sqrt(expected)[:, None], atol=1e-5)
