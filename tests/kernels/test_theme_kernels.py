import numpy as np
from scipy import sparse

from topicsieve.engine.inference import rows_of
from topicsieve.kernels import themes as kernels

RNG = np.random.default_rng(0)
MATRIX = sparse.random(30, 20, density=0.3, format="csr", dtype=np.float32, random_state=0)
ROWS = rows_of(MATRIX, 0, 30)
BATCH = np.array([7, 2, 19, 11])
SIDES = RNG.integers(3, size=MATRIX.nnz).astype(np.uint8)
WORDS = RNG.standard_normal((20, 9), np.float32)
HALVES = np.array(
    [
        sparse.csr_matrix((MATRIX.data * (side == SIDES), MATRIX.indices, MATRIX.indptr))[
            BATCH
        ].toarray()
        for side in (0, 1)
    ]
)


def test_halves_are_sums_of_their_words():
    halves = np.zeros((2, 4, 9), np.float32)
    kernels.sum_halves(ROWS, BATCH, SIDES, WORDS, halves)
    np.testing.assert_allclose(halves, HALVES @ WORDS, atol=1e-5)


def test_words_take_one_adagrad_step():
    slopes = RNG.standard_normal((2, 4, 9), np.float32)
    words, sums, energy = WORDS.copy(), np.zeros_like(WORDS), np.full(20, 0.5, np.float32)
    kernels.step_words(ROWS, BATCH, SIDES, slopes, words, sums, energy)
    gradient = np.einsum("sdw,sdj->wj", HALVES, slopes)
    expected = 0.5 + (gradient**2).mean(axis=1)
    np.testing.assert_allclose(energy, expected, rtol=1e-5)
    np.testing.assert_allclose(words, WORDS + gradient / np.sqrt(expected)[:, None], atol=1e-5)
    assert not sums.any()


def test_overlapping_blocks_give_the_best_others_once_each():
    similarity, rows = RNG.random((40, 40), np.float32), np.arange(40)
    nearest, scores = np.full((40, 5), -1), np.full((40, 5), -np.inf, np.float32)
    for columns in (rows[:25], rows[10:]):
        block = np.ascontiguousarray(similarity[:, columns])
        kernels.keep_nearest(block, rows, columns, nearest, scores)
    np.fill_diagonal(similarity, -1)
    np.testing.assert_array_equal(nearest, np.argsort(-similarity, axis=1)[:, :5])
    np.testing.assert_array_equal(scores, np.take_along_axis(similarity, nearest, axis=1))


def test_each_candidate_gets_its_product():
    candidates, products = RNG.integers(9, size=(30, 6)), np.empty((30, 6), np.float32)
    kernels.candidate_products(ROWS, WORDS, candidates, products)
    np.testing.assert_allclose(
        products, np.take_along_axis(MATRIX @ WORDS, candidates, 1), atol=1e-5
    )


def test_min_hashes_are_the_least_codes_of_a_row():
    codes = RNG.integers(1000, size=(20, 8), dtype=np.uint32)
    least = np.full((30, 8), 1000, np.uint32)
    kernels.least_codes(ROWS, codes, least)
    np.testing.assert_array_equal(
        least, [codes[row.indices].min(0, initial=1000) for row in MATRIX]
    )
