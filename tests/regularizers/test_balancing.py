import numpy as np
import pytest

import topicsieve as ts
from gradients import assert_theta_gradient, small_state
from planted import plant
from topicsieve.regularizers import CapacityAlpha, LearnedAlpha, RescaleTopics


def fit(regularizers, planted, **settings):
    n_topics = len(planted.topic_word)
    model = ts.ARTM(n_topics, regularizers=regularizers, init=planted.topic_word, tol=0, **settings)
    return model.fit(planted.counts)


def test_capacity_alpha_is_the_gradient_of_its_r_at_the_present_capacities():
    seen = []

    def objective(theta, lengths):
        seen.append((theta * lengths).sum(axis=0) / lengths.sum())
        return (4 * seen[0] * np.log(theta)).sum()

    assert_theta_gradient(CapacityAlpha(tau=4), objective)


def test_learned_alpha_is_the_gradient_of_its_r():
    assert_theta_gradient(LearnedAlpha(tau=6), lambda theta, _: 2 * np.log(theta).sum())


def test_capacity_alpha_ends_in_proportion_to_the_capacities():
    model = fit([CapacityAlpha(strength=0.05)], plant(alpha=[0.8, 0.2, 0.2, 0.1]), max_iter=20)
    expected = 0.05 * 60 * ts.scores.capacities(model).shares
    assert model.document_prior_.offset == pytest.approx(expected, rel=0.02)


def test_learned_alpha_finds_the_planted_one():
    alpha = [1.0, 0.4, 0.2]
    planted = plant(1000, 3, n_words=400, length=150, alpha=alpha)
    model = fit([LearnedAlpha()], planted, max_iter=40)
    learned = model.regularizers_[0].alpha_
    assert learned / learned.sum() == pytest.approx(np.divide(alpha, 1.6), abs=0.03)
    # It starts from 15. Expected counts are smoother than sampled ones, so it ends a little high.
    assert 1.6 < learned.sum() < 2.4


def test_rescaling_divides_the_documents_counts():
    planted = plant(n_topics=2, alpha=1.0)
    model = fit([RescaleTopics([1, 3])], planted, max_iter=1, doc_iter=1)
    phi, counts = planted.topic_word + 1e-30, planted.counts.toarray()
    theta = counts @ (phi / phi.sum(axis=0)).T / [1, 3]
    theta /= theta.sum(axis=1, keepdims=True)
    n_tw = phi * (theta.T @ (counts / (theta @ phi)))
    np.testing.assert_allclose(model.components_, n_tw / n_tw.sum(1, keepdims=True), atol=1e-4)


def test_dividing_by_the_capacities_evens_them_out():
    planted = plant(n_topics=2, alpha=[2.0, 0.5])
    plain, evened = (fit(r, planted, max_iter=30) for r in ([], [RescaleTopics(strength=0.3)]))
    assert ts.scores.token_imbalance(plain) > 3
    assert ts.scores.token_imbalance(evened) < 0.7 * ts.scores.token_imbalance(plain)


@pytest.mark.parametrize(
    ("regularizer", "message"),
    [(RescaleTopics([1, 0, 1]), "above 0"), (LearnedAlpha(topics=[0]), "takes no topics")],
)
def test_bad_settings_are_refused(regularizer, message):
    with pytest.raises(ts.InputError, match=message):
        regularizer.start(small_state())
