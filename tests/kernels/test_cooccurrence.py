import numpy as np
import pytest
from scipy import sparse

from topicsieve.kernels.cooccurrence import (
    WordRanges,
    count_shared,
    document_contexts,
    pair_counts,
    row_capacity_offsets,
    window_contexts,
)

N_WORDS = 7


def presence(contexts):
    return np.array([[word in context for word in range(N_WORDS)] for context in contexts], int)


@pytest.fixture
def documents():
    random = np.random.default_rng(0)
    return [random.integers(-1, N_WORDS + 2, size) for size in (0, 1, 3, 30, 0, 5, 4, 17, 0)]


def test_documents_match_the_matrix_product(documents):
    present = presence(documents)
    contexts = document_contexts(sparse.csr_matrix(present * 3.0))
    assert contexts.n_contexts == len(documents)
    np.testing.assert_array_equal(contexts.frequencies, present.sum(axis=0))
    np.testing.assert_array_equal(pair_counts(contexts).toarray(), present.T @ present)


@pytest.mark.parametrize("window", [1, 2, 4, 5, 100])
def test_windows_match_the_matrix_product(documents, window):
    present = presence(
        [
            tokens[start : start + window]
            for tokens in documents
            for start in range(max(len(tokens) - window + 1, 1))
        ]
    )
    offsets = np.cumsum([0, *map(len, documents)])
    contexts = window_contexts(np.concatenate(documents), offsets, N_WORDS, window)
    assert contexts.n_contexts == len(present)
    np.testing.assert_array_equal(contexts.frequencies, present.sum(axis=0))
    np.testing.assert_array_equal(pair_counts(contexts).toarray(), present.T @ present)
    pairs, shared = np.argwhere(np.ones((N_WORDS, N_WORDS))).copy(), np.empty(N_WORDS**2, np.int64)
    count_shared(
        WordRanges(contexts.word_offsets, contexts.windows[contexts.entries]), pairs, shared
    )
    np.testing.assert_array_equal(shared, (present.T @ present).ravel())


def test_a_row_has_room_for_its_documents_words_but_no_more_than_all_words(documents):
    present = presence([*documents[:3], [0, 1], [1, 2, 3, 4], [1, 5, 6]])
    room = np.diff(row_capacity_offsets(document_contexts(sparse.csr_matrix(present))))
    np.testing.assert_array_equal(room, np.minimum(present.sum(axis=1) @ present, N_WORDS))


def test_a_range_of_rows_leaves_out_rare_pairs(documents):
    present = presence(documents)
    expected = (present.T @ present)[2:5]
    assert (expected == 2).any()
    found = pair_counts(document_contexts(sparse.csr_matrix(present)), 2, 5, min_count=3)
    np.testing.assert_array_equal(found.toarray(), expected * (expected >= 3))
    assert found.data.min() >= 3


def test_text_without_a_known_word_has_no_pairs():
    contexts = window_contexts(np.array([-1, -1]), np.array([0, 2]), N_WORDS, 3)
    assert pair_counts(contexts).nnz == 0
