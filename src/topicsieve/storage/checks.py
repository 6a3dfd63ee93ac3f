"""A test that loaded arrays must pass before a kernel or an index trusts them."""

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
