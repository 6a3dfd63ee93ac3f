import numpy as np
import pytest
from scipy import sparse

import topicsieve as ts
from benchmarks import cases, scoring
from gradients import assert_phi_gradient, small_state
from planted import plant
from topicsieve.regularizers import TopicSizes
from topicsieve.themes.sized import fill_quotas


def uneven(sizes, seed=0):
    """Themes with words of their own. The largest has two halves, which likelihood would part."""
    rng, n_themes = np.random.default_rng(seed), len(sizes)
    themes = rng.permutation(np.repeat(np.arange(n_themes), sizes))
    blocks = np.eye(n_themes + 3).repeat(40, axis=1) / 40
    halves = (themes == np.argmax(sizes))[:, None] * blocks[rng.integers(-3, -1, len(themes))]
    words = blocks[themes] + 0.8 * halves + blocks[-1]
    return sparse.csr_matrix(rng.multinomial(50, words / words.sum(axis=1, keepdims=True))), themes


def fit(counts, sizes, **settings):
    model = ts.ARTM(len(sizes), regularizers=[TopicSizes(sizes)], random_state=0, **settings)
    return model.fit(counts)


@pytest.mark.parametrize("sizes", [[15, 400], [400, 15], [60, 300, 12, 110, 25, 170, 40, 85]])
def test_each_topic_gets_the_theme_of_its_size(sizes):
    counts, themes = uneven(sizes)
    found = fit(counts, sizes).assign(counts)
    assert min((found[themes == t] == t).mean() for t in range(len(sizes))) > 0.9


def test_plsa_alone_splits_the_large_theme_instead():
    counts, _ = uneven([400, 15])
    assert ts.scores.document_imbalance(ts.ARTM(2, random_state=0).fit(counts)) < 2


def test_mixed_documents_are_steered_to_other_sizes_than_their_own():
    planted, sizes = plant(900, 3, alpha=1.0), [450, 300, 150]
    model = fit(planted.counts, sizes, init=planted.topic_word)
    assert model.topic_documents_ == pytest.approx(sizes, rel=0.1)


def test_mixed_topics_are_recovered_in_the_order_of_their_sizes():
    planted = plant(1000, 3, n_words=400, alpha=[1.0, 0.5, 2.0])
    model = fit(planted.counts, np.bincount(planted.theta.argmax(axis=1)))
    assert np.abs(model.components_ - planted.topic_word).sum(axis=1).max() / 2 < 0.2


def test_a_reloaded_model_places_new_documents(tmp_path):
    fit(uneven([400, 15])[0], [400, 15]).save(tmp_path / "model")
    counts, themes = uneven([200, 100], seed=1)
    assert (ts.load(tmp_path / "model").assign(counts) == themes).mean() > 0.98


def test_empty_documents_count_for_no_topic():
    counts = sparse.vstack([sparse.csr_matrix((50, 200)), uneven([200, 20])[0]])
    assert fit(counts, [10, 1]).topic_documents_.tolist() == [200, 20]


def test_a_fit_resumes_from_its_checkpoint_with_the_same_bits(tmp_path):
    counts, sizes = plant(400, 4, alpha=0.5).counts, [200, 120, 80]

    def stop_in_the_second_pass(state):
        if state.step == 2 and not stops:
            stops.append(state.step)
            raise KeyboardInterrupt
        return 0

    stops, scores = [], {"stop": stop_in_the_second_pass}
    model = ts.ARTM(3, [TopicSizes(sizes)], scores=scores, random_state=0)
    with pytest.raises(KeyboardInterrupt):
        model.fit(counts, checkpoint=tmp_path / "checkpoint")
    model.fit(counts, checkpoint=tmp_path / "checkpoint")
    assert np.array_equal(model.components_, fit(counts, sizes).components_)


def test_online_em_is_refused():
    with pytest.raises(ts.InputError, match="batch_size"):
        fit(plant().counts, [2, 1], batch_size=100)


def test_threads_change_no_bit():
    counts, _ = uneven([200, 60, 20])
    one, two = (fit(counts, [200, 60, 20], n_jobs=n).components_ for n in (1, 2))
    assert np.array_equal(one, two)


@pytest.mark.parametrize(("n_documents", "n_topics"), [(2, 2), (3, 2), (6, 3), (5, 1)])
def test_a_handful_of_documents_is_enough(n_documents, n_topics):
    model = fit(plant(n_documents).counts, [1] * n_topics)
    assert np.abs(model.topic_documents_ - n_documents / n_topics).max() <= 1


def test_sizes_that_cannot_be_met_are_reported():
    counts = np.repeat([[9, 1, 0, 0], [0, 0, 1, 9]], 50, axis=0)
    with pytest.warns(ts.TopicSieveWarning, match=r"topic 1 has \d+ documents, not 10\b"):
        fit(counts, [90, 10], max_iter=5)


def test_term_is_the_gradient_of_the_pull_towards_the_groups():
    state, regularizer = small_state(), TopicSizes([2, 1, 1], tau=3)
    start = regularizer.propose_start(state.documents, 3, np.random.default_rng(0))
    group_counts = regularizer._proposed
    assert group_counts.sum() == pytest.approx(state.documents.n_tokens)
    assert group_counts / group_counts.sum(axis=0) == pytest.approx(start, abs=1e-4)
    assert_phi_gradient(regularizer, lambda phi: 3 * (group_counts * np.log(phi)).sum(), state)


def test_quotas_are_filled_with_the_rows_that_lose_least():
    scores = np.array([[9, 0], [5, 4], [8, 1], [6, 4]], np.float32)
    assert fill_quotas(scores, np.array([2, 2])).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([1, 2], "2 sizes for 3"),
        ([1, 0, 2], "above 0"),
        ([1, None, 2], "a list of numbers"),
        ([1, 1, 9999], "under one"),
    ],
)
def test_bad_sizes_are_refused(sizes, message):
    with pytest.raises(ts.InputError, match=message):
        ts.ARTM(3, regularizers=[TopicSizes(sizes)]).fit(plant().counts)


@pytest.mark.parametrize("pruning", [{}, {"min_df": 5, "max_df": 0.2}], ids=["whole", "pruned"])
def test_it_finds_the_music_in_the_authors_corpus(shared, pruning):
    texts, themes = cases.load_case("lenta2")
    tokens = [text.split() for text in texts]
    found = fit(tokens, [1000, 100], pipeline=ts.TextPipeline(**pruning)).assign(tokens)
    assert scoring.matched_f1(themes, found)[1] >= 0.85


@pytest.mark.parametrize("stated", [60, 150])
def test_a_size_that_is_well_off_still_finds_the_music(shared, stated):
    texts, themes = cases.load_case("lenta2")
    tokens = [text.split() for text in texts]
    found = fit(tokens, [1100 - stated, stated]).assign(tokens)
    assert scoring.matched_f1(themes, found)[1] >= 0.7
