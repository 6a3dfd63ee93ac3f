"""Spreadsheet cells that hold several labels, such as "billing, login".

One label can hold a comma too: "Fees, charges and interest". The other cells tell the two apart.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import pairwise

import polars as pl

from topicsieve.arrays import Array
from topicsieve.errors import InputError, warn
from topicsieve.text.masking import mask

# What "auto" tries, from the least likely to be part of a label.
_SEPARATORS = ("\n", "|", ";", "；", "、", "，", ",")
# The share of the distinct cells with a separator whose pieces must all be labels elsewhere. It is
# low because a rare label is seldom seen in a second place.
_CLEAR_SHARE = 1 / 3
# It is clear too if this many pieces come first in some cells and later in others. In a hierarchy,
# such as "Cards, late", only a word like "other" does.
_CLEAR_MOVERS = 3
_OVERRULE = "--label-separator (in Python, separator=)"


def split_labels(cells: pl.Series, separator: str | None) -> tuple[pl.Series, str]:
    """Return the cells as lists if some hold several labels, and a phrase on what was decided.

    ``separator`` is "auto", the text to cut at, or None to cut nothing. The phrase is empty if
    there was nothing to decide. A blank cell becomes null.
    """
    if not (separator is None or (isinstance(separator, str) and separator)):
        raise InputError(f'The separator of labels must be text, such as ";", not {separator!r}.')
    if cells.dtype.is_nested():
        return _as_lists(cells), "several to a row, from lists"
    if separator is None:
        return cells, ""
    texts = cells.cast(pl.String).str.strip_chars().replace("", None)
    distinct = texts.drop_nulls().unique(maintain_order=True).to_list()
    if separator != "auto":
        if not any(separator in text for text in distinct):
            warn(f'No label in "{mask(cells.name)}" holds "{separator}", so each row has one.')
            return cells, ""
        lists = {text: row for text in distinct if (row := _stripped(text.split(separator)))}
        reading = f"several to a row, separated by {_named(separator)}"
    elif (printed := _printed_lists(distinct)) is not None:
        lists, reading = printed, "several to a row, from lists"
    else:
        lists, reading = _guess(distinct, mask(cells.name))
    if not lists:
        return cells, reading
    return pl.Series(cells.name, [lists.get(text) for text in texts], pl.List(pl.String)), reading


def join_labels(lists: pl.Expr, classes: Array) -> pl.Expr:
    """Join lists of labels into text, with a separator that none of the ``classes`` holds."""
    held = "".join(map(str, classes))
    separator = next((one for one in (", ", "; ", " | ") if one.strip() not in held), "\n")
    return lists.cast(pl.List(pl.String)).list.join(separator)


def _guess(distinct: list[str], column: str) -> tuple[dict[str, list[str]], str]:
    """Return each cell's labels, or nothing if no cell is cut, and the phrase for the decision."""
    lists, used, unclear = {text: [text] for text in distinct}, [], []
    for separator in _SEPARATORS:
        labels = dict.fromkeys(label for row in lists.values() for label in row)
        cut = _cut(labels, separator)
        if _shows_labels(cut.values()):
            used.append(_named(separator))
            lists = {text: [p for label in row for p in cut[label]] for text, row in lists.items()}
        else:
            unclear += [label for label, pieces in cut.items() if len(pieces) > 1]
    labels = dict.fromkeys(label for row in lists.values() for label in row)
    whole = [label for label in labels if any(len(_pieces(label, s)) > 1 for s in _SEPARATORS)]
    kept = ", ".join(f'"{mask(label)}"' for label in (unclear or whole)[:3])
    if used:
        reading = f"several to a row, separated by {' or '.join(used)}"
        reading += f"; labels such as {kept} are kept whole" if whole else ""
        warn(f'The labels in "{column}" are read as {reading}. If not, give {_OVERRULE}.')
        return {text: row for text, row in lists.items() if row}, reading
    if unclear:
        warn(
            f'Cells of "{column}" such as {kept} may hold several labels, but the other cells do '
            f"not show it, so each counts as one. Settle it with {_OVERRULE}.",
            "labels kept whole",
        )
    return {}, f"one to a row; those such as {kept} are kept whole" if whole else ""


def _cut(labels: Collection[str], separator: str) -> dict[str, list[str]]:
    """Cut each label at the separator, but not between pieces that belong together.

    Two do if neither occurs without the other. So does a piece in lower case that follows only one
    other, where all cells begin with a capital.
    """
    split = {label: _pieces(label, separator) for label in labels}
    before, after = defaultdict(set), defaultdict(set)
    for pieces in split.values():
        for first, second in pairwise(["", *map(_key, pieces), ""]):
            after[first].add(second)
            before[second].add(first)
    has_capitals = not any(label[0].islower() for label in labels)

    def continues(first: str, second: str) -> bool:
        is_tied = len(after[_key(first)]) == 1 or (has_capitals and second.lstrip()[0].islower())
        return is_tied and len(before[_key(second)]) == 1

    cut = {}
    for label, pieces in split.items():
        joined = pieces[:1]
        for first, second in pairwise(pieces):
            if continues(first, second):
                joined[-1] += separator + second
            else:
                joined.append(second)
        cut[label] = _stripped(joined)
    return cut


def _shows_labels(cells: Iterable[list[str]]) -> bool:
    """Tell whether the pieces of cut cells combine freely, as labels do."""
    rows = [list(map(_key, pieces)) for pieces in cells]
    compound = [row for row in rows if len(row) > 1]
    later = {piece for row in compound for piece in row[1:]}
    movers = later.intersection(row[0] for row in compound)
    # A piece is a label if it fills a cell alone, or comes before some pieces and after others.
    free = {row[0] for row in rows if len(row) == 1}
    free |= later.intersection(piece for row in compound for piece in row[:-1])
    n_clear = sum(map(free.issuperset, compound))
    return len(movers) >= _CLEAR_MOVERS or n_clear >= max(1, _CLEAR_SHARE * len(compound))


def _pieces(label: str, separator: str) -> list[str]:
    """Split outside brackets and outside numbers such as 1,000, and drop blank pieces."""
    thousands = r"(?!(?<=\d,)\d{3}\b)" if separator == "," else ""
    pieces = re.split(rf"{re.escape(separator)}{thousands}(?![^()]{{0,200}}\))", label)
    return [piece for piece in pieces if piece.strip()]


def _stripped(pieces: Iterable[str]) -> list[str]:
    return [piece.strip() for piece in pieces if piece.strip()]


def _key(piece: str) -> str:
    return " ".join(piece.casefold().split())


def _named(separator: str) -> str:
    return "line breaks" if separator == "\n" else f'"{separator}"'


def _printed_lists(distinct: list[str]) -> dict[str, list[str]] | None:
    """Read cells such as ``['billing', 'login']``, as pandas writes lists, if all are such."""
    if not distinct or not all(
        re.fullmatch(r"\[\s*(['\"].*['\"])?\s*\]", t, re.S) for t in distinct
    ):
        return None
    try:
        # NumPy prints no commas, and Python would join such strings into one.
        lists = [ast.literal_eval(re.sub(r"(?<=[^,\s]')\s+(?=')", ", ", text)) for text in distinct]
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return None
    return {text: list(map(str, row)) for text, row in zip(distinct, lists, strict=True)}


def _as_lists(cells: pl.Series) -> pl.Series:
    inner = getattr(cells.dtype, "inner", None)
    if inner is None or inner.is_nested():
        raise InputError(f'The column "{cells.name}" holds records; give labels, or lists of them.')
    return cells.cast(pl.List(inner if inner.is_numeric() else pl.String))
