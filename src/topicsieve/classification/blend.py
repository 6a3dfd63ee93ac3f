"""Turning the scores of several parts into one calibrated probability for each class.

    p(c | d) = softmax_c(sum_m weight_m * score_mdc + bias_c),   weight_m >= 0

It is fitted by maximum likelihood to scores of documents that the parts did not train on.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.storage.checks import require_array
from topicsieve.storage.schema import Schema, Storable

# What the weights add up to, in units of each part's spread, when no document can be held out.
_PRIOR_TOTAL = 3.0
# How firmly the weights are held to equal shares of that, and the biases to 0. These matter
# with a few dozen examples, where free values would follow chance.
_WEIGHT_RIDGE = 1.0
_BIAS_RIDGE = 5.0
# A part that spreads the classes less has learned nothing, and its noise must not be magnified.
_LEAST_SPREAD = 0.1
# Documents x classes that a fit reads. A few hundred documents a class settle these few numbers.
_MOST_CELLS = 400_000


@dataclass(frozen=True)
class Blend(Storable):
    """A weight for each part and a bias for each class."""

    weights: Floats
    bias: Floats

    _schema = Schema("blend", arguments=("weights", "bias"))

    @classmethod
    def fit(cls, scores: Floats, codes: Ints, spreads: Floats, start: Self | None = None) -> Self:
        """Fit to held-out scores, parts x documents x classes. ``spreads`` are their scales."""
        from scipy.optimize import minimize

        n_parts, _, n_classes = scores.shape
        rows, importance = _thin(codes, max(_MOST_CELLS // n_classes**2, 10))
        # NumPy is several times as fast in single precision, and along rows of all the documents.
        scaled = np.array(scores[:, rows].swapaxes(1, 2), np.float32, order="C").swapaxes(1, 2)
        scaled -= scaled.mean(axis=2, keepdims=True)
        scaled /= spreads[:, None, None]
        truth = np.arange(len(rows)), codes[rows]
        centre = np.append(np.full(n_parts, _PRIOR_TOTAL / n_parts), np.zeros(n_classes))
        ridge = np.append(np.full(n_parts, _WEIGHT_RIDGE), np.full(n_classes, _BIAS_RIDGE))
        # The search is several times shorter in units in which all curvatures are alike.
        sizes = np.append(np.full(n_parts, len(codes)), np.bincount(codes, minlength=n_classes))
        unit = (ridge + sizes / 10) ** -0.5

        def loss(point: Floats) -> tuple[float, Floats]:
            values = point * unit
            blend = cls(*np.split(values.astype(np.float32), [n_parts]))
            log_p = log_probabilities(blend.logits(scaled))
            errors = np.exp(log_p)
            errors[truth] -= 1
            by_part = np.einsum("mdc,dc->md", scaled, errors)
            gradient = np.append(
                *(np.einsum("xd,d->x", x, importance) for x in (by_part, errors.T))
            )
            pull = ridge * (values - centre)
            total = (pull * (values - centre)).sum() / 2 - (log_p[truth] * importance).sum()
            return total, (gradient + pull) * unit

        first = centre if start is None else np.append(start.weights * spreads, start.bias)
        bounds = [(0, None)] * n_parts + [(None, None)] * n_classes
        found = minimize(loss, first / unit, jac=True, bounds=bounds, options={"ftol": 1e-6})
        values = found.x * unit
        return cls(values[:n_parts] / spreads, values[n_parts:])

    def logits(self, scores: Floats) -> Floats:
        """Return documents x classes, from parts x documents x classes."""
        return np.einsum("m,mdc->dc", self.weights, scores) + self.bias

    def _check_stored(self) -> None:
        require_array(self.weights, "blend's weights", np.floating, (None,), least=0)
        require_array(self.bias, "blend's biases", np.floating, (None,))


def spread(scores: Floats) -> float:
    """Return how far apart a part's scores for the classes of one document typically lie."""
    return max(float(np.sqrt(scores.var(axis=1, dtype=np.float64).mean())), _LEAST_SPREAD)


def spread_rows(n_documents: int) -> Ints:
    """Return enough evenly spaced rows to measure a `spread` on."""
    return np.arange(0, n_documents, 1 + n_documents // 200)


def log_probabilities(logits: Floats) -> Floats:
    """Return the log of the softmax of each row."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _thin(codes: Ints, most: int) -> tuple[Ints, Floats]:
    """Take at most so many evenly spaced rows of each class; say how many each stands for."""
    sizes = np.bincount(codes)
    order = np.argsort(codes, kind="stable")
    steps = np.ceil(sizes / most).astype(int)[codes[order]]
    rows = order[(np.arange(len(codes)) - (sizes.cumsum() - sizes)[codes[order]]) % steps == 0]
    return rows, sizes[codes[rows]] / np.bincount(codes[rows])[codes[rows]]
