"""Tests that loaded arrays must pass before a kernel or an index trusts them."""

import numpy as np
from numpy.typing import DTypeLike

from topicsieve.storage.records import require


def require_array(
    values: object,
    name: str,
    kind: DTypeLike,
    shape: tuple[int | None, ...],
    least: float = -1e30,
    most: float = 1e30,
) -> None:
    """Refuse all but an array of this type and shape (None is any length) within these bounds."""
    problem = f"its {name} are damaged"
    if not isinstance(values, np.ndarray) or not np.issubdtype(values.dtype, kind):
        raise ValueError(problem)
    require(values.ndim == len(shape), problem)
    require(all(want in (None, n) for want, n in zip(shape, values.shape, strict=True)), problem)
    require(not values.size or least <= values.min() <= values.max() <= most, problem)


def check_distributions(table: object, shape: tuple[int, int]) -> None:
    """Refuse a loaded table of topics unless it has this shape and holds probabilities."""
    require(shape[0] > 0, "it has no topics")
    require_array(table, "topics", np.float32, shape, 0, 1.001)
