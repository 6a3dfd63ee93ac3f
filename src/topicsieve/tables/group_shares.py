"""Groups of documents: their names, the interval of a share, and the sizes of categories."""

from typing import TypeVar

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Floats
from topicsieve.errors import warn
from topicsieve.text.masking import mask

Text = TypeVar("Text", pl.Series, pl.Expr)

BLANK_GROUP = "(blank)"
Z_95 = 1.959964  # Leaves 2.5% of a normal distribution on either side.


def wilson_interval(hits: Array, totals: Array) -> tuple[Floats, Floats]:
    """Return 95% intervals of proportions. Wilson's stay sound for counts near zero."""
    centre = (hits + Z_95**2 / 2) / (totals + Z_95**2)
    reach = Z_95 * np.sqrt(hits * (totals - hits) / totals + Z_95**2 / 4) / (totals + Z_95**2)
    return np.where(hits > 0, centre - reach, 0.0), np.where(hits < totals, centre + reach, 1.0)


def as_groups(cells: pl.Series) -> tuple[pl.Series, list[str]]:
    """Return cells as names of groups, of which the blank ones form one, and any warning given."""
    if cells.dtype.is_nested():
        cells = pl.Series([None if cell is None else str(cell) for cell in cells.to_list()])
    groups, messages = _in_one_spelling(cells)
    return groups.fill_null(BLANK_GROUP), messages


def as_categories(cells: pl.Series) -> pl.Series:
    """Return cells as text, or null if blank, with one spelling for each value: its commonest.

    Case, spacing, letters' width and a closing full stop are taken for accidents of typing.
    """
    return _in_one_spelling(cells)[0]


def spelling_key(text: Text) -> Text:
    """Return what the spellings of one value have in common."""
    plain = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return plain.str.strip_suffix(".")


def _in_one_spelling(cells: pl.Series) -> tuple[pl.Series, list[str]]:
    text = cells.alias("cell").cast(pl.String)  # Polars takes a name such as "*" for a pattern.
    text = text.str.strip_chars().replace("", None)
    spellings = text.drop_nulls().value_counts().sort("count", "cell", descending=[True, False])
    usual = pl.col("cell").first().over(spelling_key(pl.col("cell")))
    others = spellings.select("cell", usual=usual).filter(pl.col("cell") != pl.col("usual"))
    messages = []
    if len(others):
        pairs = others.head(3).rows()
        listed = ", ".join(f'"{mask(cell)}" as "{mask(usual)}"' for cell, usual in pairs)
        messages = [f'The column "{cells.name}" spells a value in several ways; counting {listed}.']
        warn(messages[0])
    return text.replace(others["cell"], others["usual"]), messages


def category_sizes(topics: pl.DataFrame) -> pl.DataFrame | None:
    """Return each category's topics, documents, and share, the largest first."""
    if "category" not in topics:
        return None
    members = topics.drop_nulls("category").sort("documents", descending=True, maintain_order=True)
    table = members.group_by("category").agg(pl.col("topic").alias("topics"), pl.sum("documents"))
    table = table.sort("documents", "category", descending=[True, False])
    return table.with_columns(share=pl.col("documents") / max(topics["documents"].sum(), 1))
