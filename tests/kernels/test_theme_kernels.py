import numpy as np
from scipy import sparse

from topicsieve.engine.inference import csr_rows
from topicsieve.kernels import themes as kernels

RNG = np.random.default_rng(0)
MATRIX = sparse.random(30, 20, density=0.3, format="csr", dtype=np.float32, random_state=0)
ROWS = csr_rows(MATRIX, 0, 30)
WORDS = RNG.standard_normal((20, 9), np.float32)


def test_overlapping_blocks_give_the_best_others_once_each():
    similarity, rows = RNG.random((40, 40), np.float32), np.arange(40)
    nearest, scores = np.full((40, 5), -1), np.full((40, 5), -np.inf, np.float32)
    for columns in (rows[:25], rows[10:]):
        block = np.ascontiguousarray(similarity[:, columns])
        kernels.keep_nearest(block, rows, columns, nearest, scores)
    np.fill_diagonal(similarity, -1)
    np.testing.assert_array_equal(nearest, np.argsort(-similarity, axis=1)[:, :5])
    np.testing.assert_array_equal(scores, np.take_along_axis(similarity, nearest, axis=1))


def test_each_chosen_document_gets_its_products_with_its_candidates():
    vectors, centres = RNG.random((30, 5), np.float32), RNG.random((9, 5), np.float32)
    candidates, products = RNG.integers(9, size=(30, 6)), np.zeros((30, 6, 2), np.float32)
    chosen = np.arange(0, 30, 2)
    kernels.candidate_products(ROWS, vectors, (WORDS.T, centres), candidates, chosen, products)
    every = np.stack([MATRIX @ WORDS, vectors @ centres.T], axis=2)
    expected = np.take_along_axis(every, candidates[..., None], 1)
    np.testing.assert_allclose(products[chosen], expected[chosen], atol=1e-5)
    assert not products[1::2].any()


def test_min_hashes_are_the_least_codes_of_a_row():
    codes = RNG.integers(1000, size=(20, 8), dtype=np.uint32)
    least = np.full((30, 8), 1000, np.uint32)
    kernels.least_codes(ROWS, codes, least)
    np.testing.assert_array_equal(
        least, [codes[row.indices].min(0, initial=1000) for row in MATRIX]
    )
