"""Holding labelled documents out."""

import numpy as np

from topicsieve.arrays import Ints


def assign_folds(codes: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Deal each class's documents into folds. One that is alone in its class gets -1: no fold."""
    order = rng.permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    order = order[np.bincount(codes)[codes[order]] > 1]
    folds = np.full(len(codes), -1)
    folds[order] = np.arange(len(order)) % n_folds
    return folds
