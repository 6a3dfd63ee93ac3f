"""Making columns from Python values, and finding a table's text and id columns."""

import json
import math
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from topicsieve.errors import InputError, warn

# A column is the obvious text if it holds this many times the distinct words of the next one.
_OBVIOUS_LEAD = 3.0
# Below this many words a cell, a column holds categories.
_LEAST_WORDS_PER_CELL = 1.5
# From this length on, the start of a name, such as a long question, stands for the whole.
_SHORTEST_PREFIX = 15
# What stands between a survey's code and its question: ours, or LimeSurvey's full stop.
_CODE_END = re.compile(r": |(?<=[\d\]])\. |(?<=^id)\. ")
_SAMPLED_ROWS = 2000
# A run of letters outside a code such as "A17". Each Chinese character counts as a word.
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\b[\p{L}\p{M}]+\b"


def as_table(table: Any) -> pl.DataFrame:
    """Return a Polars frame for a Polars or pandas frame, or a mapping of columns."""
    if isinstance(table, pl.DataFrame):
        return table
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    if not hasattr(table, "items"):
        raise InputError("columns must be a data frame, or a dict from names to columns.")
    columns = [as_column(str(name), values) for name, values in table.items()]
    if len({len(column) for column in columns}) > 1:
        raise InputError("The columns differ in length; each needs one value for each document.")
    return with_unique_names(columns)


def with_unique_names(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """Return the table of these columns, which may lack or repeat names."""
    names = unique_names([column.name for column in columns])
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def as_column(name: str, values: Any) -> pl.Series:
    """Return a Polars series. pandas' columns go by way of NumPy or lists, which needs no Arrow."""
    name = name.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "isna"):
        plain = values.to_numpy()
        if plain.dtype.kind in "biufMm":
            unit = "us" if plain.dtype.kind in "Mm" else None
            plain = plain.astype(f"{plain.dtype.kind}8[{unit}]") if unit else plain
            return pl.Series(name, plain, nan_to_null=True)
        order = list(values.dtype.categories) if getattr(values.dtype, "ordered", False) else []
        values = [None if gap else cell for cell, gap in zip(plain, values.isna(), strict=True)]
        if order and all(isinstance(category, str) for category in order):
            return pl.Series(name, values, pl.Enum(order))
    if isinstance(values, np.ndarray) and values.dtype.kind != "O":
        return pl.Series(name, values)
    cells = list(values)
    kinds = set(map(type, cells)) - {type(None)}
    try:
        if kinds == {list} and set(map(type, chain.from_iterable(filter(None, cells)))) <= {str}:
            # Polars reads lists from JSON ten times as fast as it takes them from Python.
            nested = pl.Series([json.dumps(cells)]).str.json_decode(pl.List(pl.List(pl.String)))
            return nested[0].alias(name)
        if kinds <= {int, float} or (len(kinds) == 1 and not kinds & {list, dict}):
            column = pl.Series(name, cells, pl.Float64 if float in kinds else None)
            if column.dtype != pl.Object:
                return column if kinds else column.cast(pl.String)
    except (
        OverflowError,
        TypeError,
        UnicodeError,
        ValueError,
        RuntimeError,
        pl.exceptions.PolarsError,
    ):
        pass  # Too large a number, or half of a surrogate pair.
    return pl.Series(name, list(map(_as_text, cells)), pl.String)


def _as_text(cell: Any) -> str | None:
    """Write a cell of a column of mixed kinds."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return None
    nested = isinstance(cell, list | dict)
    text = json.dumps(cell, ensure_ascii=False, default=str) if nested else str(cell)
    return text.encode(errors="replace").decode()


def unique_names(names: Sequence[str | None]) -> list[str]:
    """Name the nameless columns by position, and number those that repeat a name."""
    unique: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        pattern = name and name[0] == "^" and name[-1] == "$"  # As Polars would take it.
        base = candidate = f"{name}_" if pattern else name or f"column_{position}"
        while candidate in unique:
            repeats[base] = repeats.get(base, 1) + 1
            candidate = f"{base}_{repeats[base]}"
        unique[candidate] = None
    return list(unique)


def match_column(names: Sequence[str], wanted: str) -> str | None:
    """Return the one column that ``wanted`` names, or None.

    Case and spacing are overlooked. A survey's column is also found by its code, by its question,
    or by a long start of either.

    >>> names = ["Start Date", "Q2: What could we do better?"]
    >>> match_column(names, "start_date"), match_column(names, "q2")
    ('Start Date', 'Q2: What could we do better?')
    """
    if wanted in names:
        return wanted
    plain = plain_name(wanted).removesuffix("...")
    forms = {name: list(map(plain_name, [name, *_CODE_END.split(name, 1)])) for name in names}
    alike = [name for name in names if forms[name][0] == plain]
    alike = alike or [name for name in names if plain in forms[name]]
    if not alike and len(plain) >= _SHORTEST_PREFIX:
        alike = [name for name in names if any(form.startswith(plain) for form in forms[name])]
    return alike[0] if len(alike) == 1 else None


def plain_name(name: str) -> str:
    """Return a column's name without case, spaces, hyphens and underscores."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def find_column(names: Sequence[str], wanted: str, source: str, advice: str = "") -> str:
    """Return the column that ``wanted`` names, or say which there are."""
    found = match_column(names, wanted)
    if found is None:
        raise InputError(f'{source} has no column "{wanted}"; it has {listed(names)}.{advice}')
    return found


def find_text_column(
    table: pl.DataFrame, source: str, taken: Sequence[str | None], advice: str
) -> str:
    """Return the column called "text", or else the one that holds by far the most words."""
    candidates = [
        name
        for name, kind in table.schema.items()
        if name not in taken and kind in (pl.String, pl.Categorical, pl.List(pl.String))
    ]
    if named := match_column(candidates, "text"):
        return named
    if len(candidates) == 1:
        return candidates[0]
    sample = table.gather_every(max(1, len(table) // _SAMPLED_ROWS))
    words = dict(zip(candidates, _count_words([sample[name] for name in candidates]), strict=True))
    most = max(words.values(), default=0)
    rivals = [name for name in candidates if words[name] * _OBVIOUS_LEAD > most]
    # Where the real text is missing, a column of categories must not pass for it.
    if (
        len(rivals) == 1
        and most >= _LEAST_WORDS_PER_CELL * sample[rivals[0]].drop_nulls().n_unique()
    ):
        return rivals[0]
    problem = (
        f"any of {listed(rivals)} could be the text"
        if len(rivals) > 1
        else f"none of the columns ({listed(table.columns)}) looks like text"
    )
    raise InputError(f"In {source}, {problem}. {advice}")


def find_id_column(table: pl.DataFrame, source: str, option: str) -> str | None:
    """Return the column called "id", unless blanks or repeats show that it holds no ids."""
    name = match_column(table.columns, "id")
    if name is not None and (fault := id_fault(table[name])):
        warn(
            f'The column "{name}" of {source} has {fault}, so the rows are numbered instead. To '
            f"use it all the same, give it as {option}."
        )
        return None
    return name


def id_fault(ids: pl.Series) -> str:
    """Say what keeps a column from naming each row, or return "" if nothing does."""
    values = ids.drop_nulls()
    counts = {"blank": ids.null_count(), "repeat": len(values) - values.n_unique()}
    return " and ".join(f"{n:,} {what}{'s' * (n > 1)}" for what, n in counts.items() if n)


def split_tags(column: pl.Series, separators: str | None) -> pl.Series:
    """Turn cells such as "billing; refund" into token lists. Any of the separators ends a tag."""
    if isinstance(column.dtype, pl.List):
        return column
    between = "".join(f"\\x{{{ord(separator):x}}}" for separator in separators or "")
    tags = column.cast(pl.String).str.extract_all(f"[^{between}]+" if between else "(?s).+")
    tag = pl.element().str.strip_chars()
    return tags.list.eval(tag.filter(tag != ""))


def _count_words(columns: list[pl.Series]) -> list[int]:
    """Count the words in each column's distinct cells, in one call as _WORD compiles slowly."""
    if not columns:
        return []
    texts = (one.list.join(" ") if one.dtype == pl.List else one.cast(pl.String) for one in columns)
    owners = np.repeat(np.arange(len(columns)), len(columns[0]))
    cells = pl.DataFrame({"owner": owners, "cell": pl.concat(texts).str.head(2000)}).unique()
    words = cells["cell"].str.count_matches(_WORD).fill_null(0)
    return np.bincount(cells["owner"], words, len(columns)).astype(int).tolist()


def listed(names: Sequence[str], most: int = 20) -> str:
    """Join names for a message."""
    shown = ", ".join(name if len(name) <= 40 else name[:40] + "..." for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
