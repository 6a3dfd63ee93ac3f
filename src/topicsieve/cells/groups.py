"""Cells as the names of groups, with one spelling for each."""

from typing import TypeVar

import polars as pl

from topicsieve.errors import warn
from topicsieve.text.masking import mask

Text = TypeVar("Text", pl.Series, pl.Expr)

BLANK_GROUP = "(blank)"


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
