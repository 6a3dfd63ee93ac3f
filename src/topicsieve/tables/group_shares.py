"""The interval of a group's share, and the sizes of categories."""

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Floats

Z_95 = 1.959964  # Leaves 2.5% of a normal distribution on either side.


def wilson_interval(hits: Array, totals: Array) -> tuple[Floats, Floats]:
    """Return 95% intervals of proportions. Wilson's stay sound for counts near zero."""
    centre = (hits + Z_95**2 / 2) / (totals + Z_95**2)
    reach = Z_95 * np.sqrt(hits * (totals - hits) / totals + Z_95**2 / 4) / (totals + Z_95**2)
    return np.where(hits > 0, centre - reach, 0.0), np.where(hits < totals, centre + reach, 1.0)


def category_sizes(topics: pl.DataFrame) -> pl.DataFrame | None:
    """Return each category's topics, documents, and share, the largest first."""
    if "category" not in topics:
        return None
    members = topics.drop_nulls("category").sort("documents", descending=True, maintain_order=True)
    table = members.group_by("category").agg(pl.col("topic").alias("topics"), pl.sum("documents"))
    table = table.sort("documents", "category", descending=[True, False])
    return table.with_columns(share=pl.col("documents") / max(topics["documents"].sum(), 1))
