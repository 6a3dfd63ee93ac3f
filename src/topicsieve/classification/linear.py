"""Classifiers that score each class by a weighted sum of the features.

A document whose code is -1 is left out of a fit.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.kernels.linear import (
    BIAS_FEATURE,
    add_by_class,
    add_scores,
    bayes_logs,
    class_entropy,
    svm_epoch,
)
from topicsieve.kernels.rows import Parts
from topicsieve.kernels.simd import padded, padded_zeros
from topicsieve.storage.checks import require_array
from topicsieve.storage.schema import Schema, Storable

# Naive Bayes's smoothing, in weighted counts, for a class and for all the others together.
_SMOOTHING = np.array([0.02, 0.1], np.float32)
# The documents that each class is given for every feature, so that a rare one seems less telling.
_ENTROPY_SMOOTHING = 0.1


@dataclass(frozen=True)
class Linear(Storable):
    """Weights, features x classes, and a bias for each class."""

    weights: Floats
    bias: Floats

    _schema = Schema("linear_model", arguments=("weights", "bias"))

    @classmethod
    def of_padded(cls, table: Floats, bias: Floats) -> Self:
        """Take weights that are in the layout of ``padded_zeros``, without copying them."""
        linear = cls(table[:, : len(bias)], bias)
        vars(linear)["table"] = table
        return linear

    def __call__(self, features: Counts | Floats) -> Floats:
        scores = np.zeros((features.shape[0], self.table.shape[1]), np.float32)
        add_scores(_cells(features), self.table, scores)
        return scores[:, : len(self.bias)] + self.bias

    @cached_property
    def table(self) -> Floats:
        """The weights in the layout of the kernels."""
        return padded(self.weights)

    def __getstate__(self) -> dict[str, Floats]:
        return {"weights": self.weights, "bias": self.bias}

    def _check_stored(self) -> None:
        require_array(self.bias, "biases", np.float32, (None,))
        require_array(self.weights, "weights", np.float32, (None, len(self.bias)))


def fit_svm(
    features: Counts | Floats,
    codes: Ints,
    class_costs: Floats,
    rng: np.random.Generator,
    *,
    cost: float,
    tol: float = 0.1,
    most_epochs: int = 200,
) -> Linear:
    """Fit each class against the rest. Missing a document costs ``cost`` times its class's own.

    It stops once no margin is further than ``tol`` from its optimum.
    """
    cells, rows, n = _cells(features), np.flatnonzero(codes >= 0), len(class_costs)
    weights, duals = padded_zeros(features.shape[1] + 1, n), padded_zeros(len(codes), n)
    problem = codes, cost * class_costs, float(cost)
    for _ in range(most_epochs):
        work = padded_zeros(2, n)
        svm_epoch(cells, rng.permutation(rows), *problem, duals, weights, work)
        if work[1, :n].max() < tol:
            break
    return Linear.of_padded(weights[:-1], weights[-1, :n] * BIAS_FEATURE)


def balanced_costs(codes: Ints) -> Floats:
    """Return the costs with which every class weighs the same in all."""
    sizes = np.bincount(codes[codes >= 0])
    return sizes.mean() / sizes


def fit_bayes(features: Counts, codes: Ints) -> tuple[Linear, Linear]:
    """Fit multinomial and complement naive Bayes, as if all classes had equally much text.

    Each class's shares then have the same denominator, which is left out of the weights.
    """
    masses = np.bincount(codes + 1, features @ np.ones(features.shape[1], np.float32))[1:]
    own, bias = (
        _class_totals(_cells(features), features.shape[1], codes),
        np.zeros(len(masses), np.float32),
    )
    others, factors = padded_zeros(*own.shape), masses.mean() / np.maximum(masses, 1e-20)
    bayes_logs(own, others, padded(factors[None])[0], _SMOOTHING)
    return Linear.of_padded(own, bias), Linear.of_padded(others, bias)


def feature_use(features: Counts, codes: Ints) -> Floats:
    """Return two rows: the documents with each feature, and how evenly classes use it, up to 1."""
    cells, factors = (
        (features.indptr, features.indices, np.empty(0, np.float32)),
        balanced_costs(codes),
    )
    totals, use = (
        _class_totals(cells, features.shape[1], codes),
        np.empty((2, features.shape[1]), np.float32),
    )
    class_entropy(totals, padded(factors[None])[0], _ENTROPY_SMOOTHING, use)
    use[1] /= np.log(len(factors))
    return use


def _class_totals(cells: Parts, n_features: int, codes: Ints) -> Floats:
    totals = padded_zeros(n_features, codes.max() + 1)
    add_by_class(cells, codes, totals)
    return totals


def _cells(features: Counts | Floats) -> Parts:
    if not isinstance(features, np.ndarray):
        return features.indptr, features.indices, features.data.astype(np.float32, copy=False)
    n_rows, width = features.shape
    columns = np.arange(width, dtype=np.int32)[None].repeat(n_rows, axis=0).ravel()
    offsets = np.arange(n_rows + 1, dtype=np.int32 if features.size < 2**31 else np.int64) * width
    return offsets, columns, features.astype(np.float32, copy=False).ravel()
