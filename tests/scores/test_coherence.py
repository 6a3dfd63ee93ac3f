import pickle
from itertools import combinations
from math import log

import numpy as np
import pytest
from scipy import sparse

import topicsieve as ts
from benchmarks import scoring
from topicsieve.scores import c_v, npmi, umass

# P(a) = 3/5, P(b) = P(c) = 2/5, P(a, b) = 2/5, P(a, c) = 1/5, P(b, c) = 0.
DOCUMENTS = [["a", "b", "a"], ["a", "b"], ["a", "c"], ["c"], ["d"]]
COUNTS = np.array([[2, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
AB = log((2 / 5) / (6 / 25)) / -log(2 / 5)
AC = log((1 / 5) / (6 / 25)) / -log(1 / 5)
ABC = [["a", "b", "c"]]


def test_npmi_by_hand():
    assert npmi(ABC, DOCUMENTS) == pytest.approx((AB + AC - 1) / 3)


def test_npmi_with_epsilon_by_hand():
    apart = log(1e-12 / (4 / 25)) / -log(1e-12)
    assert npmi(ABC, DOCUMENTS, epsilon=1e-12) == pytest.approx((AB + AC + apart) / 3)


def test_umass_by_hand_conditions_on_the_more_probable_word():
    assert umass(ABC, DOCUMENTS) == pytest.approx((log(2 / 3) + log(1 / 3) + log(2.5e-12)) / 3)
    assert umass([["b", "a"]], DOCUMENTS) == pytest.approx(0, abs=1e-9)


def test_c_v_by_hand_has_exponent_one():
    apart = log(1e-12 / (4 / 25)) / -log(1e-12)
    vectors = np.array([[1, AB, AC], [AB, 1, apart], [AC, apart, 1]])
    total = vectors.sum(axis=0)
    cosines = [v @ total / np.sqrt((v @ v) * (total @ total)) for v in vectors]
    assert c_v(ABC, DOCUMENTS) == pytest.approx(np.mean(cosines))


def test_a_word_stays_in_a_window_while_any_copy_is_inside():
    # The windows are {a}, {a, b}, {b, x} and {x}.
    score = npmi([["a", "b"]], [["a", "a", "b", "x", "x"]], window=2)
    assert score == pytest.approx(log((1 / 4) / (2 / 4 * 2 / 4)) / -log(1 / 4))


@pytest.mark.parametrize("window", [2, 7, 110])
def test_windows_agree_with_listing_them(window):
    rng = np.random.default_rng(0)
    words = [f"w{number}" for number in range(700)]
    texts = [[words[i % 700] for i in rng.zipf(1.2, rng.integers(0, 30))] for _ in range(60)]
    topics = [[words[i] for i in rng.permutation(25)[:4]] for _ in range(140)]
    windows = [
        set(text[start : start + window])
        for text in texts
        for start in range(max(1, len(text) - window + 1))
    ]

    def pair(first, second):
        both, one, other = (
            sum(needed <= held for held in windows) / len(windows)
            for needed in ({first, second}, {first}, {second})
        )
        return log(both / one / other) / -log(both) if both else -1

    expected = [np.mean([pair(*two) for two in combinations(top, 2)]) for top in topics]
    score = npmi(topics, texts, top_n=4, window=window)
    np.testing.assert_allclose(score.per_topic, expected, atol=1e-12)


def test_every_form_of_input_gives_the_same_score():
    matrix, words = np.array([[5, 3, 2, 0]]), list("abcd")
    texts = [" ".join(document).upper() for document in DOCUMENTS]
    repeated_cells = sparse.coo_matrix(COUNTS / 2)
    repeated_cells = sparse.coo_matrix(
        (np.tile(repeated_cells.data, 2), np.tile(repeated_cells.coords, 2))
    )
    scores = [
        npmi(matrix, COUNTS),
        npmi(matrix, sparse.csr_matrix(COUNTS)),
        npmi(matrix, repeated_cells),
        npmi(matrix, DOCUMENTS, vocabulary=words),
        npmi(matrix, texts, vocabulary={"b": 1, "a": 0, "d": 3, "c": 2}),
        npmi(matrix, ts.Corpus(COUNTS[:, ::-1], vocabulary=words[::-1]), vocabulary=words),
        npmi(ABC, COUNTS, vocabulary=words),
    ]
    assert scores == pytest.approx([(AB + AC - 1) / 3] * len(scores))


@pytest.mark.parametrize("measure", [npmi, umass, c_v])
def test_an_absent_word_lowers_the_score_and_the_coverage(measure):
    whole, holed = measure([["a", "b"]], DOCUMENTS), measure([["a", "b", "zebra"]], DOCUMENTS)
    assert np.isfinite(holed)
    assert holed < whole
    assert (whole.details["coverage"], holed.details["coverage"]) == (1, pytest.approx(2 / 3))


@pytest.mark.parametrize(("measure", "worst"), [(npmi, -1), (umass, log(1e-12)), (c_v, 0)])
def test_a_topic_of_absent_words_scores_worst_and_warns(measure, worst):
    with pytest.warns(ts.TopicSieveWarning, match="only 0% of the top words"):
        assert measure([["yak", "zebra"]], DOCUMENTS) == pytest.approx(worst)


def test_a_dead_topic_is_named_and_left_out():
    score = npmi(np.array([[0, 0, 0, 0], [2, 1, 0, 0]]), COUNTS)
    assert score == pytest.approx(AB)
    assert score.details["unscored_topics"] == [0]


def test_words_in_every_document_score_one():
    assert npmi([["a", "b"]], DOCUMENTS[:2]) == 1


def test_the_score_states_its_settings_even_after_pickling():
    score = pickle.loads(pickle.dumps(npmi(ABC, DOCUMENTS, top_n=2, window=10)))
    assert str(score) == "NPMI 0.5575 (top_n=2, window=10, reference_documents=5, coverage=1)"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: c_v(np.ones((1, 4)), COUNTS), "window=None"),
        (lambda: npmi(np.ones((4, 2)), COUNTS), "2 words, but the counts have 4"),
        (lambda: npmi(np.ones((1, 4)), DOCUMENTS), "vocabulary="),
        (lambda: npmi(ABC, COUNTS), "vocabulary="),
        (lambda: npmi(-np.ones((1, 4)), COUNTS), "logarithms"),
        (lambda: npmi(["a", "b"], DOCUMENTS), "for each topic"),
        (lambda: npmi(ABC), "needs a reference"),
        (lambda: npmi(ABC, DOCUMENTS, top_n=1), "top_n"),
        (lambda: npmi(ABC, DOCUMENTS, window=0), "window"),
    ],
)
def test_bad_input_names_the_way_out(call, message):
    with pytest.raises(ts.InputError, match=message):
        call()


def test_npmi_agrees_with_the_benchmarks_scorer():
    rng = np.random.default_rng(1)
    counts = sparse.csr_matrix(rng.poisson(rng.gamma(0.3, 0.5, 80), (200, 80)))
    topic_word = rng.random((70, 80))
    assert npmi(topic_word, counts) == pytest.approx(scoring.npmi(topic_word, counts))


@pytest.mark.parametrize("window", [None, 5])
def test_topics_of_several_batches_score_as_they_do_alone(window):
    rng = np.random.default_rng(0)
    texts = rng.integers(1500, size=(60, 400)).astype(str).tolist()
    topics = rng.integers(1500, size=(200, 10)).astype(str).tolist()
    together = npmi(topics, texts, window=window).per_topic
    alone = [npmi([topic], texts, window=window).per_topic[0] for topic in topics[::-13]]
    np.testing.assert_allclose(together[::-13], alone)
