import numpy as np
import pytest
from scipy import sparse

from topicsieve.models.baseline import Tally


def documents(n_documents, length, seed, topics=range(6)):
    """Documents of planted topics, whose lengths differ tenfold, and the topic of each."""
    topic_word = np.random.default_rng(0).dirichlet(np.full(3000, 0.02), 7)
    topic_word = 0.5 * topic_word + 0.5 / 3000
    rng = np.random.default_rng(seed)
    labels = rng.choice(topics, n_documents)
    lengths = (length * 10 ** rng.uniform(-0.5, 0.5, n_documents)).astype(int)
    return sparse.csr_matrix(rng.multinomial(lengths, topic_word[labels]), dtype=np.float32), labels


def flagged(baseline, counts):
    return baseline.outliers(counts)


@pytest.mark.parametrize(("n_documents", "length"), [(150, 20), (1500, 12), (300, 40)])
def test_few_ordinary_documents_are_flagged_whatever_the_size_of_the_fit(n_documents, length):
    baseline = Tally.of(*documents(n_documents, length, 1), 6).baseline()
    assert 0.01 < flagged(baseline, documents(1000, length, 2)[0]).mean() < 0.07
    assert flagged(baseline, documents(200, length, 3, topics=[6])[0]).mean() > 0.5


def test_cosines_is_the_cosine_with_the_nearest_topics_documents():
    counts, labels = documents(200, 30, 1)
    new, unknown = documents(20, 30, 2)[0].toarray(), np.arange(40).reshape(20, 2) % 3
    held = (counts.toarray() > 0).astype(float)
    known = held.sum(axis=0) >= 2
    idf = np.log(202 / (held.sum(axis=0) * known + 1))
    centres = np.array([held[labels == topic].sum(axis=0) for topic in range(6)]) * idf * known
    vectors = np.log2(1 + new) * idf
    lengths = np.sqrt(
        (vectors**2).sum(axis=1) + ((np.log2(1 + unknown) * np.log(202)) ** 2).sum(axis=1)
    )
    cosines = vectors @ centres.T / np.outer(lengths, np.linalg.norm(centres, axis=1))
    baseline = Tally.of(counts, labels, 6).baseline(counts[:, :0])
    closeness = baseline._cosines(
        sparse.csr_matrix(new), sparse.csr_matrix(unknown, dtype=np.float32)
    )[0]
    np.testing.assert_allclose(closeness, cosines.max(axis=1), rtol=1e-4)


def test_blocks_give_the_baseline_of_the_whole():
    counts, labels = documents(2500, 12, 1)
    first, second = (
        Tally.of(counts[:1300], labels[:1300], 6),
        Tally.of(counts[1300:], labels[1300:], 6, first_row=1300),
    )
    joined, whole = first.joined(second).baseline(), Tally.of(counts, labels, 6).baseline()
    assert (joined.word_documents != whole.word_documents).nnz == 0
    assert joined.poor_fit == whole.poor_fit > 0


def test_a_handful_of_documents_sets_no_scale():
    assert Tally.of(*documents(8, 30, 1), 6).baseline().poor_fit == 0


def test_blocks_give_the_subtopics_of_the_whole_though_one_lacks_the_last():
    counts, labels = documents(600, 12, 1)
    counts, labels = counts[np.argsort(labels)], np.sort(labels)
    first, second, whole = (
        Tally.of(counts[start:end], labels[start:end] // 3, 2, start, labels[start:end])
        for start, end in [(0, 250), (250, 600), (0, 600)]
    )
    joined, whole = first.joined(second).baseline(), whole.baseline()
    assert (joined.subtopic_centroids != whole.subtopic_centroids).nnz == 0
    np.testing.assert_array_equal(joined.subtopic_usual, whole.subtopic_usual)
