"""Every score takes a fitted model, a peer's, or the state of a fit, and agrees with the matrix."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import LatentDirichletAllocation

import topicsieve as ts
from planted import plant
from topicsieve import scores

PLANTED = plant()


def test_a_model_reads_raw_texts_with_its_own_pipeline():
    model = ts.ARTM(4, max_iter=10, random_state=0).fit(PLANTED.texts)
    texts = [text.upper() + " the zebra" for text in PLANTED.texts]
    counts = model.pipeline_.transform(texts)
    assert scores.npmi(model, texts) == scores.npmi(model.components_, counts)
    assert scores.c_v(model, texts).details["coverage"] == 1
    held_out = scores.perplexity(model, texts)
    assert held_out == scores.perplexity(model.components_, counts)
    assert held_out.details["unknown_words"] > 0


def test_only_the_main_modality_is_scored():
    corpus = ts.Corpus(PLANTED.counts, modalities={"tags": [[tag] for tag in PLANTED.labels]})
    model = ts.ARTM(4, max_iter=5, scores={"npmi": scores.npmi}, random_state=0).fit(corpus)
    expected = scores.npmi(model.components_, PLANTED.counts)
    assert scores.npmi(model, corpus) == model.history_["npmi"][-1] == expected


def test_the_history_ends_on_the_fitted_models_scores():
    tracked = {
        "umass": partial(scores.umass, reference=PLANTED.counts),
        "held_out": partial(scores.perplexity, documents=PLANTED.counts[:50]),
        "diversity": scores.diversity,
        "sparsity": scores.sparsity,
        "purity": scores.kernel_purity,
        "imbalance": scores.token_imbalance,
    }
    model = ts.ARTM(4, max_iter=30, tol=0, scores=tracked, random_state=0).fit(PLANTED.counts[50:])
    for name, score in tracked.items():
        assert model.history_[name][-1] == pytest.approx(score(model), rel=0.01)
    assert model.history_["held_out"][-1] < 0.8 * model.history_["held_out"][0]


def test_a_peer_is_scored_by_its_components():
    peer = LatentDirichletAllocation(4, max_iter=2, random_state=0).fit(PLANTED.counts)
    rows = peer.components_ / peer.components_.sum(axis=1, keepdims=True)
    assert scores.npmi(peer, PLANTED.counts) == scores.npmi(rows, PLANTED.counts)
    assert scores.capacities(peer, PLANTED.counts).tokens.sum() == pytest.approx(300 * 60)


def test_a_data_frame_brings_its_words():
    frame = pd.DataFrame([[3, 2, 0]], columns=["sun", "moon", "tax"])
    assert scores.npmi(frame, ["Sun and moon.", "Tax."]) == pytest.approx(1)


def test_an_unfitted_model_is_refused():
    with pytest.raises(ts.InputError, match="Fit it first"):
        scores.npmi(ts.ARTM(), np.eye(3))
