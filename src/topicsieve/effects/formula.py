"""From a formula to a design matrix, without running any of its text as code.

Formulaic evaluates a formula's terms as Python. So it is given another formula, which is built here
from operators, fixed templates and numbers, and in which columns are called x0, x1 and so on.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Self

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Floats
from topicsieve.cells.dates import read_dates
from topicsieve.cells.groups import as_categories
from topicsieve.cells.quantities import read_numbers
from topicsieve.cells.scales import in_order
from topicsieve.classification.labels import missing_spellings
from topicsieve.effects.columns import is_answer, read_column
from topicsieve.errors import InputError
from topicsieve.readers.columns import find_column, listed
from topicsieve.tables.quoting import alias

_NAME = r"`[^`]+`|[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<function>[\w.]+)\(\s*(?P<inner>{_NAME})\s*
        (?:,\s*(?:(?:df|ref)\s*=\s*)?(?P<option>"[^"]*"|'[^']*'|[^\s,()]+)\s*)?\)
    |(?P<name>{_NAME})(?!\s*\()
    |(?P<operator>[-+:/()]|\*(?!\s*\*)|[01](?!\w)))""",
    re.VERBOSE,
)
_FUNCTIONS = {"s", "poly", "log", "scale", "numeric", "factor"}
_OTHER_NAMES = {"C": "factor", "as.factor": "factor", "as.numeric": "numeric", "bs": "s"}
_GRAMMAR = (
    "Join columns with +, : and *, put a name with spaces in `backticks`, and use only s(x), "
    'poly(x, 2), log(x), scale(x), numeric(x) and factor(x, "reference").'
)
# Beyond these a formula is a slip, and its design would not fit in memory.
_LONGEST_FORMULA, _MOST_PRODUCTS, _MOST_COEFFICIENTS = 1000, 8, 500
_FEW_LEVELS = 20  # A column with more, and under two documents for each, holds ids or texts.
_SPLINE_TERMS, _MOST_CURVE_TERMS = 10, 30  # The first is stm's default.
# A day, a month and a year. A month or a quarter alone is a group.
_DATE = (
    r"\b(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b"
    r"|(\d\d?\W+\pL{3,}|\pL{3,}\W+\d\d?)\W+\d{4})"
)
_YEAR = timedelta(days=365.25)


@dataclass(frozen=True)
class Covariate:
    """A column as numbers: its own, the positions of its ``levels``, or years from its ``start``.

    ``values`` has NaN where a row has none.
    """

    name: str
    values: Floats
    levels: tuple[str, ...] = ()
    start: date | None = None

    @classmethod
    def of(cls, cells: pl.Series, function: str | None, date_format: str | None = None) -> Self:
        """Read a column as what most of its cells are, unless ``function`` says otherwise."""
        if cells.dtype.is_nested():
            raise InputError(f'The column "{cells.name}" holds lists; name another.')
        if function != "factor" and _holds_dates(cells):
            days = read_dates(cells, date_format).days
            start: Any = days.min()
            years = (days - start).dt.total_days().to_numpy() * (timedelta(1) / _YEAR)
            return cls(cells.name, years, start=start)
        if function != "factor" and (function is not None or _holds_numbers(cells)):
            return cls(cells.name, read_column(cells, words=function is not None)[0])
        text = as_categories(cells.fill_nan(None) if cells.dtype.is_float() else cells)
        unanswered = list(missing_spellings(text.drop_nulls().unique().to_list()))
        ordered = in_order(text.replace(unanswered, None), cells)
        levels = tuple(ordered.dtype.categories)  # type: ignore[attr-defined]
        return cls(cells.name, ordered.to_physical().cast(pl.Float64).to_numpy(), levels)

    def take(self, rows: Bools) -> Self:
        """Return the same for some rows that have a value, with only the levels that they have."""
        if not self.levels:
            return replace(self, values=self.values[rows])
        used, codes = np.unique(self.values[rows], return_inverse=True)
        levels = tuple(self.levels[int(number)] for number in used)
        return replace(self, values=codes.astype(float), levels=levels)

    def masked(self) -> Self:
        """Return the same with an `alias` for each level that is private."""
        first_rows = np.unique(self.values, return_index=True)[1].tolist()
        return replace(self, levels=tuple(map(alias, self.levels, first_rows)))

    def shown(self, values: Floats) -> pl.Series:
        """Return values as the column has them: as numbers, levels or dates."""
        if self.levels:
            return pl.Series(self.levels, dtype=pl.String).gather(values.astype(int))
        return pl.Series([self.start + value * _YEAR for value in values] if self.start else values)


class Design:
    """The design matrix of a formula, for the rows that have all of its columns.

    Parameters
    ----------
    formula : str
        Such as "treatment * party + s(age)", with or without a leading "~".
    table : polars.DataFrame
    usable : ndarray of shape (n_rows,), bool
        The rows that may be used.
    date_format : str, optional

    Attributes
    ----------
    rows : ndarray of shape (n_rows,), bool
        The usable rows that have a value for each column.
    covariates : dict of str to Covariate
        For those rows, by the names that stand for them.
    matrix : ndarray of shape (n_used_rows, n_terms)
    terms : list of str
    """

    def __init__(
        self, formula: str, table: pl.DataFrame, usable: Bools, date_format: str | None = None
    ) -> None:
        from formulaic import model_matrix
        from formulaic.errors import FormulaicError

        tokens = _tokens(formula)
        read: dict[str, Covariate] = {}
        for name, function, _ in (token for token in tokens if isinstance(token, tuple)):
            if (found := find_column(table.columns, name, "The input")) not in read:
                read[found] = Covariate.of(table.get_column(found), function, date_format).masked()
        if not read:
            raise InputError(f"The formula names no column. {_GRAMMAR}")
        self.rows = usable & ~np.isnan([one.values for one in read.values()]).any(axis=0)
        self.covariates = {f"x{n}": one.take(self.rows) for n, one in enumerate(read.values())}
        self._factors: dict[str, tuple[str, tuple[str, ...], int]] = {}
        safe = " ".join(part if isinstance(part, str) else self._code(*part) for part in tokens)
        try:
            matrix = model_matrix(safe, self._frame({}), output="sparse", context={})
        except FormulaicError as error:
            raise InputError(f"The formula cannot be read. {_GRAMMAR}") from error
        if not 0 < matrix.shape[1] <= min(_MOST_COEFFICIENTS, matrix.shape[0] - 2):
            raise InputError(
                f"The formula has {matrix.shape[1]:,} terms for {matrix.shape[0]:,} documents; it "
                f"needs fewer terms than documents, and from 1 to {_MOST_COEFFICIENTS}."
            )
        self._spec, self.matrix = matrix.model_spec, matrix.toarray()
        self.terms = [self._term(column) for column in self._spec.column_names]

    def key(self, name: str) -> str:
        """Return the name that stands for one of the formula's columns."""
        keys = {one.name: key for key, one in self.covariates.items()}
        return keys[find_column(list(keys), name, "The formula")]

    def mean_row(self, fixed: Mapping[str, float], weights: Floats) -> Floats:
        """Return the design's mean row if every document had these values, by `key`."""
        return self._spec.get_model_matrix(self._frame(fixed)).T @ weights / weights.sum()

    def _frame(self, fixed: Mapping[str, float]) -> Any:
        import pandas as pd

        columns = {key: one.values for key, one in self.covariates.items()}
        frame = pd.DataFrame(columns).assign(**fixed)
        return frame.astype({key: int for key, one in self.covariates.items() if one.levels})

    def _code(self, name: str, function: str | None, option: str | None) -> str:
        """Return what Formulaic reads for a column in a function, and note what to call it."""
        key = self.key(name)
        one, reference = self.covariates[key], 0
        name, distinct = one.name, np.unique(one.values)
        if len(distinct) < 2:
            raise InputError(f'"{name}" does not vary among the documents that can be used.')
        if len(one.levels) > min(_MOST_COEFFICIENTS, max(_FEW_LEVELS, len(one.values) / 2)):
            raise InputError(
                f'"{name}" has {len(one.levels):,} values in {len(one.values):,} documents; leave '
                "it out, or pass it as the clusters."
            )
        if function is not None and (function == "factor") != bool(one.levels):
            raise InputError(f'The formula takes "{name}" both for groups and for numbers.')
        if one.levels:
            if option is not None and option not in one.levels:
                raise InputError(f'"{name}" has no "{option}"; it has {listed(one.levels)}.')
            reference = 0 if option is None else one.levels.index(option)
            code = f"C({key}, contr.treatment({reference}), levels={list(range(len(distinct)))})"
        elif function in ("s", "poly"):
            code = _curve(key, one, function, option)
        elif option is not None:
            raise InputError(f"{function} takes only a column. {_GRAMMAR}")
        elif function == "log" and distinct[0] <= 0:
            raise InputError(f'"{name}" is not always above 0, so it has no log; use s({name}).')
        else:
            code = f"{function}({key})" if function in ("log", "scale") else key
        label = name if function in (None, "factor", "numeric") else f"{function}({name})"
        self._factors[code] = label, one.levels, reference
        return code

    def _term(self, column: str) -> str:
        """Rename a column such as "C(x0, ...)[T.1]:x1" as "party[Labour vs Green]:age"."""
        if column == "Intercept":
            return "(intercept)"
        parts = []
        for part in column.split(":"):
            code, contrast, number = re.fullmatch(r"(.*?)(?:\[(T\.)?(\d+)\])?", part).groups()  # type: ignore[union-attr]
            label, levels, reference = self._factors[code]
            if levels:
                number = levels[int(number)] + (f" vs {levels[reference]}" if contrast else "")
            parts.append(label if number is None else f"{label}[{number}]")
        return ":".join(parts)


def _tokens(formula: str) -> list[str | tuple[str, str | None, str | None]]:
    """Return a formula's operators, and each column with its function and that one's option."""
    if not isinstance(formula, str):
        raise InputError(f'A formula is a string such as "party + s(age)", not {formula!r}.')
    text = formula.strip().removeprefix("~")
    if re.match(r"[^`\"']*~", text):
        raise InputError("Every topic is explained, so leave out what stands before the ~.")
    if len(text) > _LONGEST_FORMULA or text.count("*") + text.count("):") > _MOST_PRODUCTS:
        raise InputError("The formula is too long; use fewer columns and interactions.")
    tokens: list[str | tuple[str, str | None, str | None]] = []
    while text:
        found = _TOKEN.match(text)
        function = found and _OTHER_NAMES.get(found["function"], found["function"])
        if not found or function not in (None, *_FUNCTIONS):
            raise InputError(
                f'The formula cannot be read from "{text.strip()[:30]}" on. {_GRAMMAR}'
            )
        name, option = found["name"] or found["inner"], found["option"]
        tokens.append(
            found["operator"] or (name.strip("`"), function, option and option.strip("\"'"))
        )
        text = text[found.end() :]
    return tokens


def _curve(key: str, covariate: Covariate, function: str, option: str | None) -> str:
    """Return the code of a polynomial, or of a B-spline with knots at the quantiles."""
    distinct = np.unique(covariate.values)
    most = min(len(distinct) - 1, _MOST_CURVE_TERMS)
    option = option or str(min(most, _SPLINE_TERMS if function == "s" else 2))
    if option not in map(str, range(1, most + 1)):
        raise InputError(f"{function}({covariate.name}, N) needs an N from 1 to {most}.")
    n_terms, degree = int(option), min(int(option), 3)
    if function == "poly":
        return f"poly({key}, {n_terms})"
    # Quantiles of the distinct values never coincide, as those of a column with many ties do.
    knots = np.quantile(distinct, np.linspace(0, 1, n_terms - degree + 2)[1:-1])
    return f"bs({key}, knots={knots.tolist()}, degree={degree})"


def _holds_dates(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype in (pl.Date, pl.Datetime)
    return 2 * cells.str.contains(_DATE).sum() > cells.count()


def _holds_numbers(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Duration)
    answers = [cell for cell in cells.drop_nulls().unique() if is_answer(cell)]
    read = read_numbers(answers)
    is_number = cells.is_in(list(read.values)).sum() > cells.is_in(answers).sum() / 2
    return (is_number and not read.labels) or "thousands" in read.doubt
