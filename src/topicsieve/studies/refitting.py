"""Fitting a copy of a model on some of the documents."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

from topicsieve.arrays import Ints
from topicsieve.corpus import Corpus
from topicsieve.errors import silenced
from topicsieve.models.base import TopicEstimator


def refitted(
    model: TopicEstimator,
    corpus: Corpus,
    rows: Ints,
    settings: Mapping[str, Any],
    options: Mapping[str, Any],
) -> TopicEstimator:
    """Return a copy with other ``settings``, fitted on these rows of the corpus and its options."""
    changes, known = {"verbose": False, "scores": None, **settings}, model.get_params(deep=False)
    other = clone(model).set_params(**{name: changes[name] for name in changes if name in known})
    taken = {
        name: _take(value, rows) if _has_rows(value, len(corpus)) else value
        for name, value in options.items()
    }
    with silenced():  # Its warnings would speak of topics that the user never sees.
        return other.fit(corpus[rows], **taken)


def _has_rows(value: Any, n_rows: int) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == n_rows
    return hasattr(value, "shape") and np.shape(value)[:1] == (n_rows,)


def _take(values: Any, rows: Ints) -> Any:
    """Take rows by position, whatever a pandas index says, and without changing their types."""
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    return getattr(values, "iloc", values)[rows]
