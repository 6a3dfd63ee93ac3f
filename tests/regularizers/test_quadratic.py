from dataclasses import replace

import numpy as np
import pytest

import synonyms
import topicsieve as ts
from gradients import applied_phi_term, assert_phi_gradient, small_state
from topicsieve.regularizers import QuadraticPrior

# Of the state's words, w0 to w6, the last two are not here.
EXTERNAL = [["w0", "w1"]] * 3 + [["w1", "w2", "other"]] * 2 + [["w3", "w4"]] * 4
LINKS = ts.WordCorrelations().fit(EXTERNAL)
C = LINKS.align([f"w{i}" for i in range(7)]).toarray() + np.eye(7)

pytestmark = pytest.mark.filterwarnings("ignore:The correlations cover")


def log_prior(phi):
    return np.log(np.einsum("ut,uw,wt->t", phi, C, phi)).sum()


def m_step(state, **settings):
    prior = QuadraticPrior(LINKS, **settings)
    table = state.n_wt + prior.smoothing + applied_phi_term(prior, state)
    return table / table.sum(axis=0)


def test_term_is_the_gradient():
    assert_phi_gradient(QuadraticPrior(LINKS, smoothing=0, tau=3), lambda phi: 3 * log_prior(phi))


def test_default_strength_adds_an_average_topic_and_tau_adds_twice_itself():
    state = small_state()
    default = applied_phi_term(QuadraticPrior(LINKS), state).sum(axis=0)
    np.testing.assert_allclose(default, state.documents.n_tokens / 3, rtol=1e-5)
    literal = applied_phi_term(QuadraticPrior(LINKS, tau=0.7), state).sum(axis=0)
    np.testing.assert_allclose(literal, 1.4, rtol=1e-5)


def test_steps_climb_to_the_fixed_point_of_the_paper():
    state, v = small_state(), 150
    n_wt = state.n_wt + 0.01
    climb = [m_step(state, tau=v, steps=steps) for steps in (1, 2, 3, 5, 100)]
    objective = [(n_wt * np.log(phi)).sum() + v * log_prior(phi) for phi in climb]
    assert (np.diff(objective) > 0).all()
    phi = climb[-1]
    boost = phi * (C @ phi) / np.einsum("ut,uw,wt->t", phi, C, phi)
    np.testing.assert_allclose(phi, (n_wt + 2 * v * boost) / (n_wt.sum(axis=0) + 2 * v), rtol=1e-4)


def test_rare_word_gains_beside_its_partner_and_an_unrelated_one_loses():
    n_wt = np.tile([[100.0], [1], [1], [1], [1], [1], [1]], 3)
    state = replace(small_state(), n_wt=n_wt)
    plain, raised = m_step(state, tau=0), m_step(state, tau=50)
    # The partner gains on the others, whose counts are the same.
    assert (raised[1] > 1.5 * raised[5]).all()
    assert (raised[5] < plain[5]).all()


def test_any_model_takes_it_and_starts_from_related_words():
    texts, themes = synonyms.draw(10, 4, seed=0)
    prior = QuadraticPrior(synonyms.correlations())

    def purity(regularizers):
        topics = ts.ARTM(3, regularizers, random_state=0).fit(texts).assign(texts)
        return np.mean([np.bincount(topics[themes == name]).max() / 10 for name in set(themes)])

    assert purity([prior]) >= 0.9 > 0.7 > purity([])


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (QuadraticPrior(), "must be fitted first"),
        (QuadraticPrior(ts.WordCorrelations()), "must be fitted first"),
        (QuadraticPrior(LINKS, steps=0), "steps of QuadraticPrior must be"),
        (QuadraticPrior(LINKS), "share no word"),
    ],
)
def test_misuse_is_explained(prior, message):
    with pytest.raises(ts.InputError, match=message):
        ts.ARTM(2, [prior]).fit(["red apple", "fast car", "red car"])
