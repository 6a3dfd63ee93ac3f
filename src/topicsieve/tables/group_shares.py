"""How large each topic is within groups of documents, with intervals."""

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints
from topicsieve.errors import warn
from topicsieve.text.masking import mask

BLANK_GROUP = "(blank)"
_Z = 1.959964  # Leaves 2.5% of a normal distribution on either side.


def wilson_interval(hits: Ints, totals: Ints) -> tuple[Floats, Floats]:
    """Return 95% intervals of proportions. Wilson's stay sound for counts near zero."""
    centre = (hits + _Z**2 / 2) / (totals + _Z**2)
    reach = _Z * np.sqrt(hits * (totals - hits) / totals + _Z**2 / 4) / (totals + _Z**2)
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


def _in_one_spelling(cells: pl.Series) -> tuple[pl.Series, list[str]]:
    text = cells.alias("cell").cast(pl.String)  # Polars takes a name such as "*" for a pattern.
    text = text.str.strip_chars().replace("", None)
    key = pl.col("cell").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    spellings = text.drop_nulls().value_counts().sort("count", "cell", descending=[True, False])
    usual = pl.col("cell").first().over(key.str.strip_suffix("."))
    others = spellings.select("cell", usual=usual).filter(pl.col("cell") != pl.col("usual"))
    messages = []
    if len(others):
        pairs = others.head(3).rows()
        listed = ", ".join(f'"{mask(cell)}" as "{mask(usual)}"' for cell, usual in pairs)
        messages = [f'The column "{cells.name}" spells a value in several ways; counting {listed}.']
        warn(messages[0])
    return text.replace(others["cell"], others["usual"]), messages


def shares_by(groups: pl.Series, main_topics: Ints, names: list[str]) -> pl.DataFrame:
    """Return a row for each group and topic, in the order of both.

    ``share`` is ``documents``, those of the group whose main topic it is, over ``total``, those
    of the group that have a topic. ``low`` and ``high`` bound its 95% interval. Rows whose group
    is null are left out.
    """
    counted = groups.is_not_null().to_numpy() & (main_topics >= 0)
    groups = groups.filter(counted)
    values = groups.unique().sort()
    cells = (groups.rank("dense").to_numpy().astype(np.int64) - 1) * len(names)
    hits = np.bincount(cells + main_topics[counted], minlength=len(values) * len(names))
    totals = np.repeat(hits.reshape(-1, len(names)).sum(axis=1), len(names))
    low, high = wilson_interval(hits, totals)
    topics = np.tile(np.arange(len(names)), len(values))
    return pl.DataFrame(
        {
            "group": values.gather(np.repeat(np.arange(len(values)), len(names))),
            "topic": topics,
            "name": pl.Series(names).gather(topics),
            "documents": hits,
            "total": totals,
            "share": hits / totals,
            "low": low,
            "high": high,
        }
    )


def category_sizes(topics: pl.DataFrame) -> pl.DataFrame | None:
    """Return each category's topics, documents, and share with its interval, the largest first."""
    if "category" not in topics:
        return None
    members = topics.drop_nulls("category").sort("documents", descending=True, maintain_order=True)
    table = members.group_by("category").agg(pl.col("topic").alias("topics"), pl.sum("documents"))
    table = table.sort("documents", "category", descending=[True, False])
    documents, total = table["documents"].to_numpy(), np.array(max(topics["documents"].sum(), 1))
    low, high = wilson_interval(documents, total)
    return table.with_columns(share=documents / total, low=low, high=high)
