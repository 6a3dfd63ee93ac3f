import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import topicsieve as ts
from topicsieve.correlations import pmi
from topicsieve.storage.archive import read

EXTERNAL = [
    "Card declined at the shop",
    "my card was declined",
    "card stolen, card declined",
    "flight delayed",
    "flight delayed, luggage lost",
    "luggage lost",
    "card for the flight",
    "shop closed",
]


@pytest.fixture(scope="module")
def links():
    return ts.WordCorrelations().fit(EXTERNAL)


@pytest.fixture(scope="module")
def counts():
    return np.random.default_rng(0).poisson(np.linspace(0.02, 0.6, 40), (200, 40))


def dense_pmi(counts, min_count):
    present = (counts > 0).astype(float)
    together = present.T @ present
    alone = together.diagonal()
    values = np.log(np.maximum(together, 1e-9) * len(counts) / np.outer(alone, alone))
    values[(together < min_count) | np.eye(len(alone), dtype=bool)] = 0
    return values.clip(0), together


def test_pmi_by_document_matches_a_worked_case(links):
    # Of 8 documents, 4 hold "card", 3 hold "declined" and 3 hold both.
    assert links.neighbours("Card").rows() == [("declined", pytest.approx(np.log(2)), 3)]


def test_pmi_by_window_matches_a_worked_case():
    # The windows are ab, bc, cd and ab.
    links = ts.WordCorrelations(window=2).fit([["a", "b", "c", "d"], ["a", "b"]])
    assert links.n_contexts_ == 4
    assert links.neighbours("a").rows() == [("b", pytest.approx(np.log(4 / 3)), 2)]
    assert links.matrix_.nnz == 2


@pytest.mark.parametrize("min_count", [1, 5])
def test_the_whole_table_matches_the_formula(counts, min_count):
    links = ts.WordCorrelations(min_count=min_count, n_neighbours=None).fit(counts)
    np.testing.assert_allclose(links.matrix_.toarray(), dense_pmi(counts, min_count)[0], atol=1e-6)


def test_each_word_keeps_its_best_attested_pairs(counts):
    values, together = dense_pmi(counts, 2)
    evidence = values * np.sqrt(together)
    third, fourth = np.sort(evidence)[:, [-3]], np.sort(evidence)[:, [-4]]
    kept = ts.WordCorrelations(n_neighbours=3).fit(counts).matrix_.toarray() > 0
    allowed = evidence >= third - 1e-6  # A tie may fall either way.
    assert kept[evidence > fourth + 1e-6].all()
    assert not kept[~(allowed | allowed.T)].any()
    np.testing.assert_array_equal(kept, kept.T)


def test_threads_blocks_and_row_order_change_nothing(counts, monkeypatch):
    whole = ts.WordCorrelations(n_neighbours=5, n_jobs=1).fit(counts)
    monkeypatch.setattr(pmi, "_TASK_CELLS", 100)
    parts = ts.WordCorrelations(n_neighbours=5, n_jobs=3).fit(counts[::-1])
    np.testing.assert_array_equal(whole.matrix_.toarray(), parts.matrix_.toarray())
    np.testing.assert_array_equal(whole.vectors_, parts.vectors_)


def test_the_vocabulary_is_the_frequent_words_or_the_given_ones():
    assert ts.WordCorrelations(max_words=2).fit(EXTERNAL).vocabulary_ == ["card", "declined"]
    given = ts.WordCorrelations(vocabulary=["lost", "luggage", "absent"]).fit(EXTERNAL)
    assert given.vocabulary_ == ["lost", "luggage"]


def test_the_shared_pipeline_keeps_words_of_both_corpora(links):
    texts = ["card swallowed", "the shop swallowed it"]
    pipeline = links.shared_pipeline(texts).fit(texts)
    assert pipeline.vocabulary_ == ["card", "shop"]
    assert pipeline.stream(["swallowed"]).words == ["card", "shop", "swallowed"]


def test_align_follows_the_given_order(links):
    expected = np.zeros((3, 3))
    expected[0, 2] = expected[2, 0] = np.log(2)
    np.testing.assert_allclose(links.align(["declined", "zebra", "card"]).toarray(), expected)


def test_coverage_counts_words_that_have_a_neighbour(links):
    coverage = links.coverage(["the card, card, card", "zebra zebra shop"])
    assert coverage == (pytest.approx(1 / 3), 0.5, ["zebra", "shop"])
    assert "50% of tokens; they lack zebra, shop" in str(coverage)


def test_poor_coverage_warns_and_none_is_refused(links):
    with pytest.warns(ts.TopicSieveWarning, match="10% of tokens; they lack zebra"):
        links.check_coverage(["card", "zebra"], np.array([1, 9]))
    with pytest.raises(ts.InputError, match=r"share no word.*zebra.*card"):
        links.check_coverage(["zebra"], np.array([9]))


def test_words_with_the_same_company_get_close_vectors():
    external = [["cat", "fur", "paw"], ["dog", "fur", "paw"], ["bus", "road", "wheel"]] * 3
    links = ts.WordCorrelations().fit(external)
    cat, dog, bus = links.vectors_[links.positions(["cat", "dog", "bus"])]
    np.testing.assert_allclose(cat, dog, atol=1e-3)
    assert abs(cat @ bus) < 1e-3 * (cat @ dog)


def test_saving_and_cloning_keep_the_counts(links, tmp_path):
    links.save(tmp_path / "links.topicsieve")
    for other in (read(tmp_path / "links.topicsieve"), clone(links)):
        assert other.neighbours("flight").equals(links.neighbours("flight"))


def test_refitting_a_clone_leaves_the_original(links):
    other = clone(links).fit([["x", "y"], ["x", "y"], ["z"]])
    assert other.neighbours("x")["word"].to_list() == ["y"]
    assert links.neighbours("card")["word"].to_list() == ["declined"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda links: links.neighbours("cards"), "Did you mean card"),
        (lambda links: ts.WordCorrelations().align(["card"]), "call their fit"),
        (lambda links: ts.WordCorrelations().fit(["one card"]), "No two words meet"),
        (lambda links: ts.WordCorrelations(window=1).fit(EXTERNAL), "window must be"),
        (lambda links: ts.WordCorrelations(window=5).fit(sparse.eye(3)), "no word order"),
    ],
)
def test_misuse_is_explained(links, call, message):
    with pytest.raises(ts.InputError, match=message):
        call(links)
