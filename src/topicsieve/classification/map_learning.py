"""Learning DiscLDA's maps from the conditional likelihood ``sum_d log p(class_d | words_d)``.

On documents that the topics were fitted to, p(class | words) is near 1 and the gradient
vanishes. So each step is taken on folds, each scored by topics that were fitted without it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from topicsieve.arrays import Floats, with_values
from topicsieve.classification.blend import Blend, log_losses
from topicsieve.classification.calibration import TopicFold

# The share of each slot that starts spread over all topics. An exact zero could never grow.
_SMOOTHING = 0.02
# The size of Adam's steps on the logits, the most steps, and how many may pass without a gain.
_STEP = 0.3
_MAX_STEPS = 40
_PATIENCE = 5


def learn_maps(folds: Sequence[TopicFold], blend: Blend, n_jobs: int | None) -> Floats:
    """Run Adam on all folds but the first, and return the maps that did best on the first.

    If no step beats the fixed block maps there, they are returned.
    """
    validation, *training = folds
    best_maps = validation.topics.maps
    best, best_step = conditional_likelihood(validation, best_maps, blend, n_jobs), 0
    logits = np.log((1 - _SMOOTHING) * best_maps + _SMOOTHING / best_maps.shape[1])
    maps = softmax(logits, axis=1)
    mean, square = np.zeros_like(logits), np.zeros_like(logits)
    for step in range(1, _MAX_STEPS + 1):
        slope = sum(gradient(fold, maps, blend, n_jobs) for fold in training)
        mean, square = 0.8 * mean + 0.2 * slope, 0.99 * square + 0.01 * slope**2
        size = np.sqrt(square / (1 - 0.99**step)) + 1e-12
        logits += _STEP * mean / (1 - 0.8**step) / size
        maps = softmax(logits, axis=1)
        if (reached := conditional_likelihood(validation, maps, blend, n_jobs)) > best:
            best, best_step, best_maps = reached, step, maps
        if step - best_step >= _PATIENCE:
            break
    return best_maps


def conditional_likelihood(
    fold: TopicFold, maps: Floats, blend: Blend, n_jobs: int | None
) -> float:
    """Return ``sum_d log p(class_d | words_d)`` under these maps."""
    fit = replace(fold.topics, maps=maps).infer(fold.counts, n_jobs)
    return -float(log_losses(blend.logits(fit.scores[None]), fold.codes).sum())


def gradient(fold: TopicFold, maps: Floats, blend: Blend, n_jobs: int | None) -> Floats:
    """Return the gradient of `conditional_likelihood` for the logits of each slot's topics.

    Theta is at its optimum for each class, so its own change adds nothing.
    """
    topics = replace(fold.topics, maps=maps)
    fit = topics.infer(fold.counts, n_jobs, keep_theta=True)
    errors = -softmax(blend.logits(fit.scores[None]), axis=1)
    errors[np.arange(len(errors)), fold.codes] += 1
    errors *= blend.weights[0] / np.sqrt(np.maximum(fit.lengths, 1))[:, None]
    counts, phi = fit.counts, np.ascontiguousarray(topics.topic_word.T)
    slopes = np.empty_like(maps)
    for c in range(len(maps)):
        theta, psi = fit.theta[:, :, c], np.ascontiguousarray(topics.slot_words[:, :, c])
        by_cell = np.repeat(theta, np.diff(counts.indptr), axis=0)
        p = np.einsum("ik,ik->i", psi.take(counts.indices, axis=0), by_cell)
        ratios = with_values(counts, counts.data / p)
        by_word = ratios.T @ (theta * errors[:, [c]]).astype(np.float32)
        slopes[c] = np.einsum("wl,wk->lk", phi, by_word)
    slopes *= maps
    return slopes - maps * slopes.sum(axis=1, keepdims=True)
