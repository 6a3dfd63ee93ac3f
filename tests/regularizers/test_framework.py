import warnings
from collections import deque

import numpy as np
import pytest
from scipy import sparse

import topicsieve as ts
from gradients import applied_phi_term, assert_phi_gradient, assert_theta_gradient, small_state
from planted import plant
from topicsieve.regularizers import (
    Decorrelate,
    LabelRegularization,
    Regularizer,
    SelectTopics,
    SmoothPhi,
    SmoothTheta,
    SparsePhi,
    SparseTheta,
)

DATA = plant(alpha=0.3)
BETA = np.arange(1.0, 8)


def fit(*regularizers, counts=DATA.counts, n_topics=4, **settings):
    settings = {"max_iter": 15, "tol": 0, "random_state": 0, **settings}
    return ts.ARTM(n_topics, list(regularizers), **settings).fit(counts)


def overlap(phi):
    return (phi.T @ phi).sum() - (phi**2).sum()


@pytest.mark.parametrize(
    ("regularizer", "objective"),
    [
        (SmoothPhi(tau=2), lambda phi: 2 * np.log(phi).sum()),
        (SmoothPhi(BETA, tau=2, topics=[1]), lambda phi: 2 * BETA @ np.log(phi[:, 1])),
        (SmoothPhi([[1], [2], [3]], tau=1), lambda phi: (np.log(phi) @ [1, 2, 3]).sum()),
        (SmoothPhi({"w2": 3}, tau=1), lambda phi: 3 * np.log(phi[2]).sum()),
        (SparsePhi(tau=0.5), lambda phi: -0.5 * np.log(phi).sum()),
        (Decorrelate(tau=3), lambda phi: -3 / 2 * overlap(phi)),
        (Decorrelate(tau=3, topics=[0, 2]), lambda phi: -3 / 2 * overlap(phi[:, [0, 2]])),
    ],
)
def test_phi_term_is_the_gradient_of_r(regularizer, objective):
    assert_phi_gradient(regularizer, objective)


def test_label_term_is_the_gradient_of_r():
    state = small_state(modalities={"words": (0, 4), "labels": (4, 7)})
    shares, n_t = {"w4": 1, "w5": 2, "w6": 5}, state.modality_n_t["labels"]
    assert_phi_gradient(
        LabelRegularization(shares, tau=2), lambda phi: 2 * np.log(phi[4:] @ n_t) @ [1, 2, 5], state
    )


def test_no_term_for_one_modality_leaves_the_next_its_own():
    class OnlyLabels(Regularizer):
        def phi_term(self, state, words):
            return 1.0 if words.start else None

    state = small_state(modalities={"words": (0, 4), "labels": (4, 7)})
    regularizer = OnlyLabels(tau=2, modalities=["words", "labels"])
    assert_phi_gradient(regularizer, lambda phi: 2 * np.log(phi[4:]).sum(), state)


def selection(theta, lengths):
    return -0.2 * lengths.sum() / 3 * np.log((lengths * theta).sum(axis=0)).sum()


@pytest.mark.parametrize(
    ("regularizer", "objective"),
    [
        (SmoothTheta([1, 2, 3], tau=2), lambda theta, _: 2 * (np.log(theta) @ [1, 2, 3]).sum()),
        (SmoothTheta([5, 7], tau=1, topics=[2, 0]), lambda t, _: (np.log(t) @ [7, 0, 5]).sum()),
        (SparseTheta(tau=2), lambda theta, _: -2 * np.log(theta).sum()),
        (SparseTheta(strength=0.3), lambda theta, n_d: -0.1 * (n_d * np.log(theta)).sum()),
        (SelectTopics(tau=0.2), selection),
    ],
)
def test_theta_term_is_the_gradient_of_r(regularizer, objective):
    assert_theta_gradient(regularizer, objective)


@pytest.mark.parametrize("kind", [SmoothPhi, SparsePhi, Decorrelate, SmoothTheta, SparseTheta])
def test_strength_means_the_same_on_a_corpus_ten_times_as_large(kind):
    small = fit(kind(strength=0.07))
    large = fit(kind(strength=0.07), counts=sparse.vstack([DATA.counts] * 10))
    np.testing.assert_allclose(large.components_, small.components_, atol=1e-4)
    assert np.abs(small.components_ - fit().components_).max() > 1e-3
    np.testing.assert_allclose(small.history_[f"effect:{kind.__name__}"], 0.07, rtol=0.05)


def test_per_topic_strength_follows_each_topics_size():
    state = small_state()
    term = applied_phi_term(SmoothPhi(strength=0.2, per_topic=True, topics=[0, 2]), state)
    np.testing.assert_allclose(term.sum(axis=0), 0.2 * state.n_t * [1, 0, 1], rtol=1e-5)


def test_background_topic_takes_the_words_common_to_all():
    common = np.random.default_rng(0).poisson(4, (300, 5))
    model = fit(
        SmoothPhi("frequency", strength=0.5, topics=[0]),
        SmoothTheta(strength=0.3, topics=[0]),
        Decorrelate(strength=0.1, topics=range(1, 5)),
        counts=sparse.hstack([common, DATA.counts]),
        n_topics=5,
        max_iter=40,
    )
    mass = model.components_[:, :5].sum(axis=1)
    assert mass[0] > 0.3
    assert mass[1:].max() < 0.1


def test_sparsing_makes_zeros_and_keeps_rows_whole():
    plain, sparsed = fit(), fit(SparsePhi(strength=0.2), SparseTheta(strength=0.3))
    theta = sparsed.transform(DATA.counts)
    assert (theta == 0).mean() > (plain.transform(DATA.counts) == 0).mean() + 0.2
    assert (sparsed.components_ == 0).mean() > (plain.components_ == 0).mean() + 0.2
    np.testing.assert_allclose(theta.sum(axis=1), 1)


def test_topic_selection_removes_spare_topics_and_names_them():
    with pytest.warns(ts.TopicSieveWarning, match="stay empty"):
        model = fit(
            SelectTopics(strength=0.3),
            SmoothTheta(tau=0.01),
            SmoothPhi(tau=0.01),
            n_topics=12,
            max_iter=60,
        )
    assert 4 <= 12 - len(model.dead_topics_) < 10
    assert not model.transform(DATA.counts)[:, model.dead_topics_].any()
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize(
    "schedule", [[0] * 50 + [0.5, 1], lambda step: np.clip(step - 49, 0, 2) / 2]
)
def test_schedule_shows_in_the_history_and_delays_convergence(schedule):
    assert fit(tol=None, max_iter=None).n_iter_ < 50
    model = fit(SmoothPhi(schedule=schedule, name="late"), tol=None, max_iter=None)
    np.testing.assert_allclose(model.history_["effect:late"][49:53], [0, 0.05, 0.1, 0.1], rtol=1e-4)


@pytest.mark.parametrize("kind", [list, np.array, deque])
def test_schedule_that_max_iter_cuts_short_is_reported(kind):
    regularizer = SmoothPhi(schedule=kind([1, 2, 3, 4, 4]), name="rising")
    with pytest.warns(ts.TopicSieveWarning, match="rising has 5 passes.* after 3"):
        fit(regularizer, max_iter=3)
    with warnings.catch_warnings(action="error"):
        fit(regularizer, max_iter=4)
        ts.ARTM(4, [regularizer]).partial_fit(DATA.counts)


def test_two_of_a_kind_get_their_own_columns_and_the_users_objects_stay_untouched():
    regularizer = SmoothPhi()
    assert {"effect:SmoothPhi", "effect:SmoothPhi 2"} < set(
        fit(regularizer, regularizer).history_.columns
    )
    assert vars(regularizer) == vars(SmoothPhi())


class Ones(Regularizer):
    def phi_term(self, state, words):
        return np.ones_like(state.phi[words])

    def theta_term(self, theta, rows):
        return np.ones_like(theta)


@pytest.mark.parametrize("setting", [{"tau": 0.5}, {"strength": 0.1, "topics": [1, 2]}])
def test_users_own_regularizer_equals_the_built_in_one(setting):
    own, built_in = fit(Ones(**setting)), fit(SmoothPhi(**setting), SmoothTheta(**setting))
    np.testing.assert_allclose(own.components_, built_in.components_, atol=1e-5)
    total = built_in.history_["effect:SmoothPhi"] + built_in.history_["effect:SmoothTheta"]
    np.testing.assert_allclose(own.history_["effect:Ones"], total, rtol=1e-4)


def test_users_own_regularizer_is_saved_as_a_record(tmp_path):
    (model := fit(Ones(tau=0.5))).save(tmp_path / "model")
    loaded = ts.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.transform(DATA.counts), model.transform(DATA.counts))
    with pytest.raises(ts.InputError, match=r"Ones.*tau=0\.5.*your own code"):
        loaded.fit(DATA.counts)


@pytest.mark.parametrize(
    "regularizer",
    [
        SmoothPhi(tau=0),
        SparseTheta(topics=[]),
        Decorrelate(topics=[1]),
        Decorrelate(tau=1e-6),
        Regularizer(),
    ],
)
def test_regularizer_without_effect_is_reported_by_name(regularizer):
    with pytest.warns(ts.TopicSieveWarning, match=f"{type(regularizer).__name__} had no effect"):
        fit(regularizer)


def test_unknown_word_is_reported():
    with pytest.warns(ts.TopicSieveWarning, match="lacks: zebra"):
        fit(SmoothPhi({"word3": 1, "zebra": 1}))


class Broken(Regularizer):
    def phi_term(self, state, words):
        return np.nan


@pytest.mark.parametrize(
    ("regularizer", "message"),
    [
        (SmoothPhi(tau=1, strength=1), "both strength and tau"),
        (SmoothPhi(topics=[4]), "topic 4, but the topics are 0 to 3"),
        (SmoothPhi(modalities=["tags"]), '"tags", but the documents have words'),
        (SmoothPhi([1, 2]), "shape"),
        (SparsePhi(0.01), r"no effect without tau.*SparsePhi\(0.01, tau=1\)"),
        (SmoothTheta(np.int64(50), strength=0.2), "no effect without tau"),
        (SmoothPhi("often"), "frequency"),
        (SmoothPhi(schedule=[]), "empty schedule"),
        (SmoothTheta([1, 2]), "2 values for 4 topics"),
        (SparsePhi(tau=1e9), "No topic has a word left"),
        (LabelRegularization(), "labels as a modality"),
        (Broken(tau=1), "Broken gave NaN"),
        (SmoothPhi, "a list of Regularizers"),
    ],
)
def test_bad_setting_is_named(regularizer, message):
    with pytest.raises(ts.InputError, match=message):
        fit(regularizer)


@pytest.mark.parametrize("topics", [2, [False, False, True, False], np.arange(4) == 2, {2}])
def test_a_lone_number_or_a_mask_chooses_the_same_topic_as_a_list(topics):
    def topics_of(chosen):
        return fit(SparsePhi(topics=chosen), SmoothTheta([2], topics=chosen)).components_

    np.testing.assert_array_equal(topics_of(topics), topics_of([2]))


@pytest.mark.parametrize("topics", [[True, False], slice(2), iter([0, 1])])
def test_unclear_topics_are_refused(topics):
    with pytest.raises(ts.InputError, match="SparsePhi"):
        fit(SparsePhi(topics=topics))


class ChangesCounts(Regularizer):
    def phi_term(self, state, words):
        counts = state.n_wt[words]
        counts /= counts.sum(axis=0)
        return counts


class ChangesTheta(Regularizer):
    def theta_term(self, theta, rows):
        theta **= 2
        return theta


@pytest.mark.parametrize("regularizer", [ChangesCounts(), ChangesTheta()])
def test_a_term_cannot_change_the_fit_in_place(regularizer):
    with pytest.raises(ValueError, match="read-only"):
        fit(regularizer)


class Power(Regularizer):
    def __init__(self, power, **settings):
        super().__init__(**settings)
        self.power = power

    def phi_term(self, state, words):
        return state.phi[words] ** self.power


def test_the_record_of_an_own_regularizer_has_its_own_arguments(tmp_path):
    fit(Power(3, strength=0.02)).save(tmp_path / "model")
    record = ts.load(tmp_path / "model").regularizers[0].description
    assert "power=3" in record
    assert "strength=0.02" in record


def test_a_dead_topic_lists_no_words():
    with pytest.warns(ts.TopicSieveWarning, match="stay empty"):
        model = fit(SparsePhi(tau=1e6, topics=[1]))
    for column in ("words", "frequent_words"):
        assert [bool(words) for words in model.topics()[column]] == [True, False, True, True]


@pytest.mark.parametrize("scores", [ts.scores.npmi, [ts.scores.npmi], {"npmi": 0.5}])
def test_scores_that_are_no_named_functions_are_refused(scores):
    with pytest.raises(ts.InputError, match="each value is a function"):
        fit(scores=scores)
