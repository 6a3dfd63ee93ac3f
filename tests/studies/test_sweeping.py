import numpy as np
import pytest

import topicsieve as ts

RNG = np.random.default_rng(0)
# Four topics of 25 words each, which share none.
TOPICS = np.repeat([0, 1, 2, 3], [150, 120, 100, 30])
COUNTS = RNG.multinomial(30, np.kron(np.eye(4), np.full(25, 1 / 25))[TOPICS])


def test_the_scores_are_those_of_the_planted_topics_at_their_number():
    fewer, right = ts.sweep(ts.TopicModel(), COUNTS, [4, 2]).to_dicts()
    assert (right["n_topics"], right["smallest"], right["largest"]) == (4, 30, 150)
    assert right["exclusivity"] == pytest.approx(1, abs=0.02)
    assert 25 < right["perplexity"] < 34 < fewer["perplexity"]
    assert right["coherence"] > 0.5


def test_surplus_topics_are_less_exclusive():
    right, more = ts.sweep(ts.LDA(), COUNTS, [4, 12])["exclusivity"]
    assert more < 0.7 * right


@pytest.mark.parametrize(("model", "n_fits"), [(ts.TopicModel(), 1), (ts.ARTM(max_iter=2), 3)])
def test_only_a_model_that_cannot_be_resized_is_fitted_for_each_number(monkeypatch, model, n_fits):
    sizes, fit = [], type(model).fit

    def counting_fit(self, corpus, **options):
        sizes.append(len(corpus))
        return fit(self, corpus, **options)

    monkeypatch.setattr(type(model), "fit", counting_fit)
    assert ts.sweep(model, COUNTS, [2, 3, 4])["n_topics"].to_list() == [2, 3, 4]
    assert sizes == [360] * n_fits
    assert not hasattr(model, "components_")


@pytest.mark.parametrize(
    ("model", "counts", "numbers", "message"),
    [
        (ts.LDA(), COUNTS[:10], None, "needs 50 documents"),
        (ts.LDA(), COUNTS, [], "at least one number"),
        (ts.LDA(), COUNTS, [2.5], "whole number"),
        (ts.TopicClassifier(), COUNTS, None, "takes n_topics"),
    ],
)
def test_a_sweep_that_cannot_be_made_is_refused(model, counts, numbers, message):
    with pytest.raises(ts.InputError, match=message):
        ts.sweep(model, counts, numbers)
