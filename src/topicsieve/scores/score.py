"""The value that every score returns."""

from typing import Any, Self

import numpy as np

from topicsieve.arrays import Floats


class Score(float):
    """A number that also says how it was measured.

    It behaves as a float, and ``print`` shows its name and settings.

    Attributes
    ----------
    name : str
    per_topic : array of shape (n_topics,) or None
        The values of which this is the mean. A topic that cannot be scored has NaN.
    details : dict
        The settings and the coverage, without which two scores cannot be compared.

    Examples
    --------
    >>> score = Score(0.25, "NPMI", details={"top_n": 10})
    >>> score
    NPMI 0.25 (top_n=10)
    >>> score * 2
    0.5
    """

    name: str
    per_topic: Floats | None
    details: dict[str, Any]

    def __new__(
        cls,
        value: float,
        name: str = "score",
        per_topic: Floats | None = None,
        details: dict[str, Any] | None = None,
    ) -> Self:
        score = super().__new__(cls, value)
        score.name, score.per_topic, score.details = name, per_topic, details or {}
        return score

    @classmethod
    def mean_of(cls, name: str, per_topic: Floats, **details: Any) -> Self:
        """Average over the topics that have a value, and name those that have none."""
        unscored = np.isnan(per_topic)
        if unscored.any():
            details["unscored_topics"] = np.flatnonzero(unscored).tolist()
        mean = np.nan if unscored.all() else per_topic[~unscored].mean()
        return cls(mean, name, per_topic, details)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={_short(value)}" for key, value in self.details.items())
        return f"{self.name} {_short(self)}" + (f" ({settings})" if settings else "")


def _short(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)
