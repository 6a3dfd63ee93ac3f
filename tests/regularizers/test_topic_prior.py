import numpy as np
import pytest

import topicsieve as ts
from benchmarks import cases, scoring
from gradients import applied_phi_term, assert_phi_gradient, small_state
from planted import plant
from topicsieve.regularizers import TopicPrior, TopicPriorSampled


def test_term_is_the_gradient_of_the_published_r():
    beta = np.array([0.1, 0.9, 3.0])
    assert_phi_gradient(TopicPrior(beta, tau=2), lambda phi: 2 * (beta * np.log(phi)).sum())


def test_sampled_term_is_the_gradient_of_its_draw():
    beta = np.random.default_rng(5).dirichlet([0.5] * 3)
    prior = TopicPriorSampled(gamma=0.5, random_state=5, tau=2)
    assert_phi_gradient(prior, lambda phi: 2 * (beta * np.log(phi)).sum())


def test_a_relative_strength_keeps_the_proportions_of_beta():
    state = small_state()
    added = applied_phi_term(TopicPrior([1, 3], topics=[2, 0], strength=0.2), state).sum(axis=0)
    assert added == pytest.approx(np.array([0.75, 0, 0.25]) * 0.2 * state.n_t[[0, 2]].sum())


def test_the_large_beta_makes_the_small_topic():
    counts = plant(n_topics=2, alpha=1.0).counts
    for beta in ([0.05, 0.95], [0.95, 0.05]):
        prior = TopicPrior(beta, strength=0.5)
        model = ts.ARTM(2, regularizers=[prior], max_iter=15, random_state=0).fit(counts)
        assert model.topic_tokens_.argmin() == np.argmax(beta)


def test_the_draw_is_saved_with_the_model(tmp_path):
    model = ts.ARTM(4, regularizers=[TopicPriorSampled(0.3)], max_iter=2).fit(plant().counts)
    model.save(tmp_path / "model")
    beta = ts.load(tmp_path / "model").regularizers_[0].beta_
    assert beta.tolist() == np.random.default_rng(0).dirichlet([0.3] * 4).tolist()


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (TopicPrior([0.1, 0.9]), "2 values for 3 topics"),
        (TopicPrior([1, 2, 3], per_topic=True), "cancel"),
        (TopicPriorSampled(gamma=0), "above 0"),
    ],
)
def test_bad_settings_are_refused(prior, message):
    with pytest.raises(ts.InputError, match=message):
        prior.start(small_state())


def test_it_finds_the_music_in_the_authors_corpus_where_plsa_does_not(shared):
    texts, themes = cases.load_case("lenta2")
    corpus = ts.Corpus([text.split() for text in texts])

    def music_f1(regularizers):
        models = [
            ts.ARTM(2, regularizers=regularizers, max_iter=15, random_state=s) for s in range(5)
        ]
        found = [scoring.matched_f1(themes, m.fit(corpus).assign(corpus))[1] for m in models]
        return np.median(found)

    assert music_f1([]) < 0.5
    assert music_f1([TopicPrior([0.1, 0.9], tau=2)]) >= 0.75
