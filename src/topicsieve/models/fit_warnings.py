"""The warnings of a fit that bear on its findings, as the rows of ``model.warnings_``.

A warning that follows from the fitted attributes, such as a dead topic, is worked out on demand,
so it stays true after ``resize``. Any other is raised during the fit by
``errors.warn(message, label)``, and stored with the model.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from topicsieve.engine.em import NO_EFFECT

# The labels of warnings about a topic's size, which a merge with another topic puts right.
TOO_SMALL, DEAD = "too small", "dead"
_COLUMNS = pl.Schema({"topic": pl.Int64(), "warning": pl.String(), "message": pl.String()})


class FitWarning(NamedTuple):
    """A row of ``warnings_``. ``topic`` is None for a warning about the whole model."""

    topic: int | None
    label: str
    message: str


def warning_table(warnings: Iterable[FitWarning]) -> pl.DataFrame:
    """Return each warning once: those about the whole model, then the others by topic."""
    table = pl.DataFrame([tuple(row) for row in dict.fromkeys(warnings)], _COLUMNS, orient="row")
    return table.sort("topic", maintain_order=True)


def ineffective_regularizers(history: pl.DataFrame) -> Iterator[FitWarning]:
    """Yield a warning for each regularizer that had no effect in any pass of a fit."""
    for effects in history.select(pl.selectors.starts_with("effect:") & pl.selectors.numeric()):
        if (effects < NO_EFFECT).all():
            name = effects.name.removeprefix("effect:")
            message = f"{name} had no effect, so the topics are as they would be without it."
            yield FitWarning(None, "no effect", message)
