import numpy as np
import pytest

import topicsieve as ts
from planted import matched_distances, plant

DATA = plant(alpha=[0.05, 0.1, 0.2, 0.6], n_documents=600)


def gibbs(**settings):
    return ts.LDA(4, inference="gibbs", random_state=0, **settings)


@pytest.mark.parametrize("em_passes", [0, 15])
def test_planted_topics_and_priors_are_recovered(em_passes):
    # After 200 sweeps one chain in eight still has two topics mixed; a longer one parts them.
    model = gibbs(em_passes=em_passes, max_iter=1000, tol=0).fit(DATA.counts)
    assert matched_distances(model.components_, DATA.topic_word).max() < 0.06
    np.testing.assert_allclose(np.sort(model.alpha_), [0.05, 0.1, 0.2, 0.6], rtol=0.25)
    assert model.history_["beta"][-1] == pytest.approx(0.08, rel=0.25)


def test_given_priors_and_sweeps_are_kept_to():
    model = gibbs(alpha=0.7, beta=0.5, max_iter=61, tol=0).fit(DATA.counts)
    assert model.alpha_.tolist() == [0.7] * 4
    assert set(model.history_["beta"]) == {0.5}
    assert model.history_["pass"].to_list() == list(range(1, 62))


def test_left_alone_it_stops_once_level():
    assert 40 <= gibbs().fit(DATA.counts).n_iter_ < 200


def test_em_passes_give_a_better_first_sweep():
    cold, warm = (gibbs(em_passes=n, max_iter=1).fit(DATA.counts).history_ for n in (0, 15))
    assert warm["perplexity"][0] < 0.7 * cold["perplexity"][0]


def test_given_start_is_used():
    model = gibbs(init=DATA.topic_word, em_passes=0, max_iter=2).fit(DATA.counts)
    assert np.abs(model.components_ - DATA.topic_word).sum(axis=1).max() < 0.25


def test_interrupt_leaves_the_model_as_it_stood():
    def stop_at_seven(state):
        if state.step == 7:
            raise KeyboardInterrupt
        return state.topic_word.max()

    model = gibbs(em_passes=60, scores={"peak": stop_at_seven}).set_params(random_state=1)
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA.counts)
    assert len(model.history_["peak"]) == 6
    assert matched_distances(model.components_, DATA.topic_word).max() < 0.2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"inference": "vb"}, 'must be "em" or "gibbs"'),
        ({"beta": 0}, "alpha and beta of at least"),
        ({"beta": [0.1] * 120}, "one beta"),
        ({"alpha": [1, 2]}, "2 values for 4 topics"),
        ({"em_passes": -1}, "em_passes must be"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(ts.InputError, match=message):
        gibbs().set_params(**settings).fit(DATA.counts)
