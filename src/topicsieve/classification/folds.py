"""Cross-validation folds that are stratified by class and keep near-duplicates together."""

import numpy as np

from topicsieve.arrays import Bools, Ints


def assign_folds(codes: Ints, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Return each document's fold, from 0, or -1 for a document that is never held out.

    ``codes`` are the documents' classes, and documents with equal ``groups`` get one fold. Unlike
    scikit-learn's ``StratifiedGroupKFold``, this leaves every class in every training set: a class
    that has a single group is not held out.
    """
    # A group with several labels is dealt out with the rarest of them.
    rarest_first = np.argsort(np.bincount(codes)[codes], stable=True)
    _, firsts, sizes = np.unique(groups[rarest_first], return_index=True, return_counts=True)
    group_classes = codes[rarest_first[firsts]]
    numbers = np.unique(groups, return_inverse=True)[1]

    order = rng.permutation(len(sizes))
    order = order[np.lexsort((-sizes[order], group_classes[order]))]
    class_groups = np.unique(codes * len(sizes) + numbers) // len(sizes)
    order = order[np.bincount(class_groups)[group_classes[order]] > 1]
    group_folds = np.full(len(sizes), -1)
    group_folds[order] = np.arange(len(order)) % n_folds

    # Groups with several labels can still gather all of a class in one fold.
    class_folds = np.unique(codes * (n_folds + 1) + group_folds[numbers] + 1) // (n_folds + 1)
    group_folds[numbers[np.bincount(class_folds)[codes] == 1]] = -1
    # Number the folds that have documents from 0 without a gap.
    return np.unique(np.append(group_folds[numbers], -1), return_inverse=True)[1][:-1] - 1


def strata(indicators: Bools) -> Ints:
    """Return a class for `assign_folds` for each document with several labels: its rarest one.

    Documents with none form one class. One that is alone in its class would never be held out, so
    it joins the largest, unless no other document has its label.
    """
    sizes = indicators.sum(axis=0)
    rarest = np.where(indicators, sizes, len(indicators) + 1).argmin(axis=1)
    rarest[~indicators.any(axis=1)] = len(sizes)
    is_alone = (np.bincount(rarest)[rarest] == 1) & (np.append(sizes, 2)[rarest] > 1)
    return np.where(is_alone, np.bincount(rarest).argmax(), rarest)


def fold_rows(folds: Ints) -> list[Ints]:
    """Return the rows of each fold, from the result of `assign_folds`."""
    return [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
