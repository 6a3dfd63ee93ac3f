"""Labels as users bring them: of any type, and missing on some documents."""

from typing import Any

import numpy as np

from topicsieve.arrays import Array, Ints
from topicsieve.errors import InputError


def encode_labels(y: Any, n_documents: int) -> tuple[Array, Ints]:
    """Return the sorted classes, and each document's class number or -1 where it has no label.

    None, NaN, pandas' NA and blank text all mean no label.
    """
    labels = np.asarray(y, dtype=object)
    if labels.shape != (n_documents,):
        raise InputError(
            f"There are {labels.size:,} labels for {n_documents:,} documents; give one for each."
        )
    present = np.array([not _is_missing(label) for label in labels], bool)
    codes = np.full(n_documents, -1)
    try:
        classes, codes[present] = np.unique(labels[present].tolist(), return_inverse=True)
    except TypeError as error:
        raise InputError("The labels are of mixed types; convert them with str.") from error
    return classes, codes


def _is_missing(label: Any) -> bool:
    if isinstance(label, str):
        return not label.strip()
    # NaN is not equal to itself, and pandas' NA answers a comparison with NA.
    equal = label == label
    return label is None or not (isinstance(equal, bool | np.bool_) and equal)
