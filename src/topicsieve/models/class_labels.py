"""A classifier's labels: checking them, weighing their classes, and scoring against them."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d

from topicsieve.arguments import non_negative
from topicsieve.arrays import Array, Floats, Ints
from topicsieve.errors import InputError
from topicsieve.models.labels import encode_labels
from topicsieve.storage.checks import require, require_texts

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None


class Classifier(ClassifierMixin):
    """A classifier whose documents need not all have a label."""

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy on the documents that have a label."""
        predicted = self.predict(X)
        classes, codes = encode_labels(np.ravel(np.asarray(y, dtype=object)), len(predicted))
        if not (labelled := codes >= 0).any():
            raise InputError("No document has a label, so there is nothing to score against.")
        if (classes.dtype.kind == "U") != (predicted.dtype.kind == "U"):
            raise InputError(
                f"The model's labels are such as {predicted[0].item()!r}, and these such as "
                f"{classes.tolist()[0]!r}; convert them to the same type."
            )
        weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
        return float(np.average(classes[codes[labelled]] == predicted[labelled], weights=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Its test's blobs differ in length, not in words.
        return tags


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
    kinds = set(map(type, labels.flat))
    if labels.ndim != 1 or any(issubclass(kind, list | tuple | set | np.ndarray) for kind in kinds):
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


def class_offsets(class_weight: ClassWeight, classes: Array, sizes: Ints) -> Floats:
    """Return the logarithm of each class's weight."""
    if class_weight is None:
        return np.zeros(len(classes))
    if isinstance(class_weight, str):
        return np.log(sizes.mean() / sizes)
    names = classes.tolist()
    if unknown := [name for name in class_weight if name not in names]:
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are {names}.")
    weights = [non_negative("Each class_weight", class_weight.get(name, 1)) for name in names]
    if not all(weights):
        raise InputError("Each class_weight must be a number above zero.")
    return np.log(weights)


def require_classes(classes: Array) -> None:
    """Refuse loaded classes that `read_classes` could not have given."""
    require(classes.ndim == 1 and classes.dtype.kind in "Ubiuf", "its classes are damaged")
    require(len(np.unique(classes)) == len(classes) > 1, "its classes are damaged")
    require_texts(classes.astype(str).tolist(), "classes")
