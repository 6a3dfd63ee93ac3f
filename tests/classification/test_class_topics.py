import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax

import oracle
from planted import plant
from topicsieve.classification import class_topics
from topicsieve.classification.blend import Blend
from topicsieve.classification.calibration import LabelledCounts, TopicFold
from topicsieve.classification.class_topics import ClassTopics, ClassTopicTrainer
from topicsieve.classification.map_learning import (
    conditional_likelihood,
    gradient,
    learn_maps,
)
from topicsieve.engine.blocks import LocalBlocks, whole_block
from topicsieve.engine.em import Budget

COUNTS = (
    sparse.vstack([plant(12, n_words=20, length=15).counts, sparse.csr_matrix((1, 20))])
    .tocsr()
    .astype(np.float32)
)


def random_topics(n_classes, rng):
    logits = rng.normal(size=(n_classes, 5, 3))
    topic_word = rng.dirichlet(np.ones(20), 5).astype(np.float32)
    maps = softmax(logits, axis=1).astype(np.float32)
    return ClassTopics(topic_word, maps, np.arange(20) != 3, alpha=0.5, damp=False), logits


@pytest.mark.parametrize("n_classes", [2, 16, 19])
def test_documents_are_fitted_as_in_numpy(n_classes):
    topics, _ = random_topics(n_classes, np.random.default_rng(0))
    fit, counts = topics.infer(COUNTS, 1, keep_theta=True), COUNTS.toarray() * topics.seen
    shares = np.zeros((len(counts), 5))
    p = np.random.default_rng(1).dirichlet(np.ones(n_classes), len(counts))
    for c, transform in enumerate(topics.maps):
        psi, theta = transform.T @ topics.topic_word, np.full((len(counts), 3), 1 / 3)
        for _ in range(10):
            theta = theta * (counts / (theta @ psi) @ psi.T) + 0.5
            theta /= theta.sum(axis=1, keepdims=True)
        score = (counts * np.log(theta @ psi)).sum(axis=1) + 0.5 * np.log(theta).sum(axis=1)
        np.testing.assert_allclose(fit.theta[:, :, c], theta, rtol=1e-4)
        np.testing.assert_allclose(fit.likelihoods[:, c], score, rtol=1e-5)
        shares += p[:, [c]] * theta @ transform.T
    shares[-1] = 0
    np.testing.assert_allclose(topics.topic_shares(fit, p), shares, rtol=1e-4)


@pytest.mark.parametrize(("n_classes", "n_updates"), [(16, 10), (40, 4), (170, 1)])
def test_many_classes_are_scored_after_fewer_updates(n_classes, n_updates, monkeypatch):
    topics, _ = random_topics(n_classes, np.random.default_rng(0))
    scored = topics.infer(COUNTS, 1).likelihoods
    monkeypatch.setattr(class_topics, "_DOCUMENT_ITER", n_updates)
    expected = topics.infer(COUNTS, 1, keep_theta=True).likelihoods
    np.testing.assert_array_equal(scored, expected)


def test_a_class_learns_only_from_its_own_documents():
    counts = sparse.csr_matrix(np.array([[5, 5, 0], [0, 5, 5]] * 20, np.float32))
    trainer = ClassTopicTrainer(2, 2, 1, ["a", "b", "c"], seed=0, beta=1e-4)
    topics, _ = trainer.fit(counts, np.arange(40) % 2)
    assert trainer.topic_classes.tolist() == [0, 0, 1, 1, -1]
    assert topics.topic_word[:2, 2].max() < 1e-4 > topics.topic_word[2:4, 0].max()
    assert topics.maps.argmax(axis=1).tolist() == [[0, 1, 4], [2, 3, 4]]


@pytest.mark.parametrize("n_shared", [0, 2, 9])
def test_fit_matches_numpy_with_each_document_held_to_its_topics(n_shared, monkeypatch):
    codes, words = np.array([0, 1, 2, -1] * 3 + [0]), list(map(str, range(20)))
    budget = Budget(max_iter=4, doc_iter=3, tol=0)
    trainer = ClassTopicTrainer(3, 2, n_shared, words, seed=0, damp=False, budget=budget)
    start = np.random.default_rng(0).dirichlet(np.ones(20), 6 + n_shared).astype(np.float32)
    blocks = LocalBlocks.of(whole_block(COUNTS), size=5)
    monkeypatch.setattr(class_topics, "random_start", lambda *_: start.T)
    topics, history = trainer.fit(blocks, codes)
    counts, phi = COUNTS.toarray() * (codes >= 0)[:, None], start.T
    allowed = (trainer.topic_classes == codes[:, None]) | (trainer.topic_classes < 0)
    for _ in range(4):
        theta = oracle.fit_theta(counts, phi, 3, lambda *_: 0.1, allowed)
        p = np.maximum(theta @ phi.T, 1e-30)
        phi = phi * ((counts / p).T @ theta) + 0.1
        phi /= phi.sum(axis=0)
    np.testing.assert_allclose(topics.topic_word, phi.T, rtol=1e-4)
    perplexity = np.exp(-(counts * np.log(p)).sum() / counts.sum())
    assert history["perplexity"][-1] == pytest.approx(perplexity, rel=1e-4)


def test_a_words_scores_are_its_log_probabilities_under_each_class():
    topics, _ = random_topics(3, np.random.default_rng(0))
    logs = np.log(np.einsum("ctk,tw->wc", topics.maps, topics.topic_word))
    expected = (logs - logs.mean(axis=1, keepdims=True)) * topics.seen[:, None]
    np.testing.assert_allclose(topics.word_scores(), expected, atol=1e-5)


def test_folds_topics_know_nothing_of_the_held_out_labels():
    noise = sparse.csr_matrix(np.random.default_rng(0).poisson(0.02, (1500, 2000)), dtype="f4")
    codes, blocks = np.arange(1500) % 2, LocalBlocks.of(whole_block(noise))
    trainer = ClassTopicTrainer(2, 3, 3, list(map(str, range(2000))), seed=0)
    topics, _ = trainer.fit(blocks, codes)
    folds = LabelledCounts(noise, codes).fit_folds(trainer, 5, 1)

    def accuracy(topics, counts, codes):
        return (topics.infer(counts, 1).scores.argmax(axis=1) == codes).mean()

    assert accuracy(topics, noise, codes) > 0.8
    assert np.mean([accuracy(*fold) for fold in folds]) == pytest.approx(0.5, abs=0.04)


def test_gradient_of_the_maps_matches_differences(monkeypatch):
    monkeypatch.setattr(class_topics, "_DOCUMENT_ITER", 200)
    topics, logits = random_topics(3, np.random.default_rng(0))
    fold, blend = (
        TopicFold(topics, COUNTS, np.arange(13) % 3),
        Blend(np.array([2.0]), np.arange(3.0)),
    )

    def objective(logits):
        return conditional_likelihood(fold, softmax(logits, axis=1).astype(np.float32), blend, 1)

    steps = 0.02 * np.eye(logits.size).reshape(-1, *logits.shape)
    expected = [(objective(logits + step) - objective(logits - step)) / 0.04 for step in steps]
    assert np.abs(expected).max() > 0.05
    np.testing.assert_allclose(gradient(fold, topics.maps, blend, 1).ravel(), expected, atol=2e-3)


def test_learning_mends_maps_that_point_to_the_wrong_topics():
    data = plant(300, n_topics=2, alpha=0.05, length=10)
    topic_word = (0.99 * data.topic_word + 0.01 / 120).astype(np.float32)
    crossed = np.eye(2, dtype=np.float32)[::-1, :, None]
    topics = ClassTopics(topic_word, crossed, np.ones(120, bool), 0.1, False)
    folds = [
        TopicFold(topics, data.counts[i::3], data.theta[i::3].argmax(axis=1)) for i in range(3)
    ]
    blend = Blend(np.ones(1), np.zeros(2))
    assert learn_maps(folds, blend, 1)[:, :, 0].diagonal().min() > 0.9
    # If the first fold disagrees with the others, the steps that they ask for are not kept.
    flipped = [folds[0]._replace(codes=1 - folds[0].codes), *folds[1:]]
    assert learn_maps(flipped, blend, 1)[:, :, 0].diagonal().max() < 0.1


def test_learned_maps_give_the_same_bits_in_either_layout_of_the_topics():
    rng = np.random.default_rng(0)
    table, maps = rng.random((40, 20), np.float32), rng.random((3, 40, 4), np.float32)
    loaded, fitted = (
        ClassTopics(layout(table), maps, np.ones(20, bool), 0.1, True).slot_words
        for layout in (np.ascontiguousarray, np.asfortranarray)
    )
    np.testing.assert_array_equal(loaded, fitted)


def test_calibration_takes_a_bounded_sample_with_every_class(monkeypatch):
    monkeypatch.setattr("topicsieve.classification.calibration._MAX_DOCUMENTS", 100)
    counts = sparse.identity(2000, np.float32, "csr")
    codes = np.append(np.arange(1999) % 3 - 1, 2)
    blocks = LocalBlocks.of(whole_block(counts), size=300)
    sample = LabelledCounts.sample(blocks, codes, np.ones(2000, int))
    assert np.bincount(sample.codes).tolist() == pytest.approx([50, 50, 1], abs=5)
    assert sample.codes.max() == 2
    assert sample.codes.tolist() == codes[sample.counts.indices].tolist()
