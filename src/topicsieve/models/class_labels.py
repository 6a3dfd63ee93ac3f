"""Checking a classifier's labels and class weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.errors import InputError
from topicsieve.models.labels import encode_labels


def read_classes(y: Any, n_documents: int) -> tuple[Array, Ints]:
    """Return the sorted classes, and each document's place among them or -1 without a label."""
    if y is None:
        raise InputError(
            "A classifier requires y to be passed, but the target y is None; give a label for "
            "each document."
        )
    labels = np.asarray(y, dtype=object)
    if labels.shape[1:] == (1,):
        labels = column_or_1d(labels, warn=True)
    if labels.ndim != 1 or any(isinstance(one, list | tuple | set | np.ndarray) for one in labels):
        raise InputError("Give exactly one label for each document, in a list or a column.")
    classes, codes = encode_labels(labels, n_documents)
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes == classes.round())).all()
    ):
        raise InputError("The labels are continuous numbers; group them into classes first.")
    if classes.dtype.kind not in "Ubiuf":
        raise InputError("The labels must be text or whole numbers; convert them with str.")
    if len(classes) < 2:
        found = f"only one class, {classes[0].item()!r}" if len(classes) else "no class"
        raise InputError(f"The labels name {found}; label documents of at least two classes.")
    return classes, codes


def class_offsets(class_weight: Any, classes: Array, sizes: Ints) -> Floats:
    """Return the logarithm of each class's weight."""
    if class_weight is None:
        return np.zeros(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.log(sizes.mean() / sizes)
    if not isinstance(class_weight, Mapping):
        raise InputError(f'class_weight must be None, "balanced" or a dict, not {class_weight!r}.')
    names = classes.tolist()
    if unknown := [name for name in class_weight if name not in names]:
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are {names}.")
    weights = np.array([class_weight.get(name, 1) for name in names], float)
    if not np.all((weights > 0) & np.isfinite(weights)):
        raise InputError("Each class_weight must be a number above zero.")
    return np.log(weights)
