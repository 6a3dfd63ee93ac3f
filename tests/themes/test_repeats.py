import numpy as np
from scipy import sparse

from themed import themed
from topicsieve.themes.repeats import content_order, distinct_documents, find_boilerplate, originals

COUNTS, THEMES = themed([150, 50], length=30)
RNG = np.random.default_rng(0)


def distinct(counts, **options):
    return distinct_documents(counts, np.arange(counts.shape[0]), **options)


def with_footer(share, width=25):
    """Add a footer of new words, and of five that the documents use too."""
    plain = np.pad(COUNTS.toarray(), ((0, 0), (0, width)))
    footer = np.zeros(plain.shape[1], np.float32)
    footer[-width - 5 :] = 1
    footer[-1] = 3
    holders = np.arange(len(plain)) < share * len(plain)
    return sparse.csr_matrix(plain + np.outer(holders, footer)), plain, footer


def test_order_depends_on_content_alone():
    shuffled = COUNTS[RNG.permutation(200)]
    assert (COUNTS[content_order(COUNTS)] != shuffled[content_order(shuffled)]).nnz == 0


def test_near_copies_point_to_their_original_and_others_to_themselves():
    copies = RNG.binomial(COUNTS[[3] * 8 + [9] * 8].toarray().astype(int), 0.97)
    counts = sparse.vstack([COUNTS, sparse.csr_matrix(copies)], "csr", np.float32)
    assert originals(counts).tolist() == [*range(200), *[3] * 8, *[9] * 8]


def test_chain_of_small_changes_is_not_one_family():
    chain = sparse.csr_matrix(
        [np.roll(np.arange(200) < 40, step) for step in range(120)], dtype="f"
    )
    assert np.abs(originals(chain) - np.arange(120)).max() < 12


def test_footer_is_found_and_taken_out_exactly():
    counts, plain, footer = with_footer(0.4)
    boilerplate = find_boilerplate(counts)
    np.testing.assert_array_equal(boilerplate.words.toarray(), [footer])
    np.testing.assert_array_equal(boilerplate.removed_from(counts).toarray(), plain)


def test_long_footer_does_not_make_copies_of_short_texts():
    assert len(distinct(with_footer(0.2, width=400)[0]).rows) == 200


def test_words_that_every_document_of_a_theme_has_are_no_boilerplate():
    assert find_boilerplate(themed([150, 50], length=400)[0]).words.shape[0] == 0


def test_many_copies_of_one_text_are_no_boilerplate():
    own = sparse.block_diag([COUNTS, np.ones((1, 30))], "csr", np.float32)
    found = distinct(own[[*range(200), *[200] * 40]])
    assert (found.boilerplate.words.shape[0], len(found.rows)) == (0, 201)


def test_copies_stay_when_too_little_else_would():
    assert len(distinct(COUNTS[[0, 0, 0, 1]], at_least=3).rows) == 4
