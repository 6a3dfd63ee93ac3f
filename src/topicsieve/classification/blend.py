"""Turning the scores of several parts into one calibrated probability for each class.

    p(c | d) = softmax_c(sum_m weight_m * score_mdc + bias_c),   weight_m >= 0

With several labels a document, each label's probability is the logistic function of the same sum.
It is fitted by maximum likelihood to scores of documents that the parts did not train on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax

from topicsieve.arrays import Array, Bools, Floats, Ints
from topicsieve.storage.checks import require_array
from topicsieve.storage.schema import Schema, Storable

# The sum of the weights, in units of each part's `score_scale`, if no document can be held out.
_PRIOR_TOTAL = 3.0
# Ridge penalties that pull the weights to equal shares of that, and the biases to 0. They matter
# with a few dozen examples, where free values would follow chance.
_WEIGHT_RIDGE = 1.0
_BIAS_RIDGE = 5.0
# With several labels a document, this share of their mean bias is free of the penalty.
_SHARED_BIAS = 0.99
# A part whose scores differ less has learned nothing, and its noise must not be magnified.
_MIN_SCALE = 0.1
# Documents x classes that a fit reads. A few hundred documents a class settle these few numbers.
_MAX_CELLS = 400_000


@dataclass(frozen=True)
class Blend(Storable):
    """A weight for each part and a bias for each class."""

    weights: Floats
    bias: Floats

    _schema = Schema("blend", arguments=("weights", "bias"))

    @classmethod
    def fit(cls, scores: Floats, codes: Ints, scales: Floats, start: Self | None = None) -> Self:
        """Fit to held-out scores, parts x documents x classes. ``scales``: see `score_scale`."""
        n_parts, _, n_classes = scores.shape
        rows, sample_weight = _subsample(codes, max(_MAX_CELLS // n_classes**2, 10))
        # NumPy is several times as fast in single precision, and along rows of all the documents.
        scaled = np.array(scores[:, rows].swapaxes(1, 2), np.float32, order="C").swapaxes(1, 2)
        scaled -= scaled.mean(axis=2, keepdims=True)
        scaled /= scales[:, None, None]
        truth = np.arange(len(rows)), codes[rows]
        centre, ridge = _prior(n_parts, n_classes)
        # The search is several times shorter in units in which all curvatures are alike.
        sizes = np.append(np.full(n_parts, len(codes)), np.bincount(codes, minlength=n_classes))
        unit = (ridge + sizes / 10) ** -0.5

        def loss(point: Floats) -> tuple[float, Floats]:
            values = point * unit
            blend = cls(*np.split(values.astype(np.float32), [n_parts]))
            log_p = log_softmax(blend.logits(scaled), axis=1)
            errors = np.exp(log_p)
            errors[truth] -= 1
            by_part = np.einsum("mdc,dc->md", scaled, errors)
            gradient = np.append(
                *(np.einsum("xd,d->x", x, sample_weight) for x in (by_part, errors.T))
            )
            pull = ridge * (values - centre)
            total = (pull * (values - centre)).sum() / 2 - (log_p[truth] * sample_weight).sum()
            return total, (gradient + pull) * unit

        first = centre if start is None else np.append(start.weights * scales, start.bias)
        values = _minimise(loss, first / unit, n_parts) * unit
        return cls(values[:n_parts] / scales, values[n_parts:])

    @classmethod
    def fit_multilabel(cls, scores: Floats, indicators: Bools, start: Self | None = None) -> Self:
        """Fit to held-out scores, parts x documents x labels, under the logistic function.

        The labels' biases are drawn towards one that they share.
        """
        n_parts, n_documents, n_labels = scores.shape
        step = 1 + n_documents * n_labels // _MAX_CELLS
        sample, truth = scores[:, ::step].astype(float), indicators[::step]
        centre, ridge = _prior(n_parts, n_labels)

        def loss(values: Floats) -> tuple[float, Floats]:
            logits = cls(*np.split(values, [n_parts])).logits(sample)
            errors, offsets = expit(logits) - truth, values - centre
            offsets[n_parts:] -= _SHARED_BIAS * offsets[n_parts:].mean()
            gradient = np.append(np.einsum("mdc,dc->m", sample, errors), errors.sum(axis=0))
            total = (ridge * offsets) @ (values - centre) / 2 + log_losses(logits, truth).sum()
            return total, gradient + ridge * offsets

        first = centre if start is None else np.append(start.weights, start.bias)
        return cls(*np.split(_minimise(loss, first, n_parts), [n_parts]))

    def logits(self, scores: Floats) -> Floats:
        """Return documents x classes, from parts x documents x classes."""
        return np.einsum("m,mdc->dc", self.weights, scores) + self.bias

    def _check_stored(self) -> None:
        require_array(self.weights, "blend's weights", np.floating, (None,), least=0)
        require_array(self.bias, "blend's biases", np.floating, (None,))


def score_scale(scores: Floats) -> float:
    """Return the standard deviation of a part's scores over the classes of a typical document."""
    return max(float(np.sqrt(scores.var(axis=1, dtype=np.float64).mean())), _MIN_SCALE)


def scale_sample(n_documents: int) -> Ints:
    """Return enough evenly spaced rows to measure a `score_scale` on."""
    return np.arange(0, n_documents, 1 + n_documents // 200)


def log_losses(logits: Floats, truth: Array) -> Floats:
    """Return each document's log loss. ``truth`` is class numbers, or an indicator matrix."""
    if truth.ndim == 2:
        return -log_expit(np.where(truth, logits, -logits)).sum(axis=1)
    return -log_softmax(logits, axis=1)[np.arange(len(truth)), truth]


def _prior(n_parts: int, n_classes: int) -> tuple[Floats, Floats]:
    """Return the values towards which the weights and biases are pulled, and how strongly."""
    sizes = n_parts, n_classes
    centre, ridge = (_PRIOR_TOTAL / n_parts, 0), (_WEIGHT_RIDGE, _BIAS_RIDGE)
    return np.repeat(centre, sizes), np.repeat(ridge, sizes)


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]], start: Floats, n_parts: int
) -> Floats:
    """Minimise a loss that also returns its gradient. The first ``n_parts`` stay at 0 or more."""
    bounds = [(0, None)] * n_parts + [(None, None)] * (len(start) - n_parts)
    return minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x


def _subsample(codes: Ints, per_class: int) -> tuple[Ints, Floats]:
    """Return at most ``per_class`` evenly spaced rows of each class, and their sample weights."""
    sizes = np.bincount(codes)
    order = np.argsort(codes, kind="stable")
    steps = np.ceil(sizes / per_class).astype(int)[codes[order]]
    rows = order[(np.arange(len(codes)) - (sizes.cumsum() - sizes)[codes[order]]) % steps == 0]
    return rows, sizes[codes[rows]] / np.bincount(codes[rows])[codes[rows]]
