"""The EM engine beside BigARTM and tomotopy."""

from functools import partial

import numpy as np
from scipy import sparse

import topicsieve as ts
from benchmarks import bigartm, corpora
from benchmarks.bigartm import artm
from benchmarks.harness import THREADS, counts, report_speed, timed
from benchmarks.samplers import held_out, split, time_to_reach, tomotopy_trace
from topicsieve.regularizers import Decorrelate, SmoothPhi, SmoothTheta, SparsePhi, SparseTheta

N_TOPICS = 100


def _sparsing(phi, theta):
    theirs = [
        artm.SmoothSparsePhiRegularizer(tau=-phi),
        artm.SmoothSparseThetaRegularizer(tau=-theta),
    ]
    return [SparsePhi(tau=phi), SparseTheta(tau=theta)], theirs


def _decorrelation(tau):
    return [Decorrelate(tau=tau)], [artm.DecorrelatorPhiRegularizer(tau=tau)]


def _time_passes(what, ours, theirs):
    """Ours is a whole fit, with its set-up and final transform; BigARTM's is its passes alone."""
    matrix, passes = counts("20ng"), 40
    model = ts.ARTM(
        N_TOPICS, ours, max_iter=passes, doc_iter=10, tol=0, random_state=0, n_jobs=THREADS
    )
    ts.ARTM(2, max_iter=1).fit(matrix[:50])
    our_time, _ = timed(lambda: model.fit(matrix))
    peer, batches = bigartm.model_for(
        matrix, ["@default_class"] * matrix.shape[1], N_TOPICS, theirs
    )
    peer.fit_offline(batches, 1)
    their_time, _ = timed(lambda: peer.fit_offline(batches, 8))
    report_speed(what, our_time / passes, "BigARTM", their_time / 8)


def plain_pass():
    _time_passes("A pass with 10 document updates", [], [])


def regularized_pass():
    pairs = zip(_sparsing(0.002, 0.02), _decorrelation(1e4), strict=True)
    _time_passes("A pass with sparsing and decorrelation", *(a + b for a, b in pairs))


def agreement():
    """From one start, Phi after ten passes must be BigARTM's."""
    words, n_topics = counts("bbc"), 20
    labels = np.unique([row["label"] for row in corpora.read("bbc")], return_inverse=True)[1]
    vocabulary = [str(column) for column in range(words.shape[1])]
    smoothing = (
        [SmoothPhi(tau=0.1), SmoothTheta(tau=0.5)],
        [artm.SmoothSparsePhiRegularizer(tau=0.1), artm.SmoothSparseThetaRegularizer(tau=0.5)],
    )
    cases = {
        "plain": ([], []),
        "smoothing": smoothing,
        "sparsing": _sparsing(0.01, 0.1),
        "decorrelation": _decorrelation(1e4),
        "two modalities": ([], []),
    }
    for case, (ours, theirs) in cases.items():
        matrix, modalities, weights, tags = words, ["words"] * words.shape[1], {"words": 1.0}, {}
        if case == "two modalities":
            matrix = sparse.hstack([words, np.eye(5)[labels]], format="csr")
            modalities, weights = modalities + ["labels"] * 5, {"words": 1.0, "labels": 5.0}
            tags = {"labels": [[str(label)] for label in labels]}
        start = np.random.default_rng(0).random((n_topics, matrix.shape[1]), np.float32)
        for name in weights:
            own = np.array(modalities) == name
            start[:, own] /= start[:, own].sum(axis=1, keepdims=True)
        peer, batches = bigartm.model_for(matrix, modalities, n_topics, theirs, weights, start)
        peer.fit_offline(batches, 10)
        model = ts.ARTM(
            n_topics, ours, modality_weights=weights, init=start, max_iter=10, doc_iter=10, tol=0
        )
        model.fit(ts.Corpus(words, vocabulary=vocabulary, modalities=tags))
        gap = np.abs(
            np.hstack([model.components_, *model.modality_components_.values()])
            - bigartm.topic_word(peer)
        )
        print(f"{case}: gap in a cell {gap.max():.1e}, in a topic's sum {gap.sum(1).max():.1e}")
        if gap.max() > 1e-4:
            raise SystemExit(f"Phi differs from BigARTM's with {case}.")


def lda_time_to_quality():
    """Whole fits with the defaults, cut off after ever more passes, beside tomotopy's sweeps."""
    training, theirs = split("20ng")[0], tomotopy_trace("20ng", N_TOPICS)
    final = held_out("20ng", theirs[-1][1])
    ts.LDA(2, max_iter=1).fit(training[:50])
    ours = []
    for passes in (8, 9, 10, 11, 12, 14, 16, 20, None):
        model = ts.LDA(N_TOPICS, max_iter=passes, random_state=0, n_jobs=THREADS)
        ours.append((timed(partial(model.fit, training))[0], model.components_))
    our_time, their_time = (time_to_reach("20ng", trace, 1.01 * final) for trace in (ours, theirs))
    report_speed(f"To within 1% of perplexity {final:.0f}", our_time, "tomotopy", their_time)
    reached = held_out("20ng", model.components_)
    report_speed(f"A whole fit, to {reached:.0f}", ours[-1][0], "its 500 sweeps", theirs[-1][0])


COMPARISONS = [plain_pass, regularized_pass, agreement, lda_time_to_quality]
