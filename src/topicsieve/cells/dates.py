"""Reading a column of dates.

A cell such as 01/02/03 cannot be read alone, so every choice is made for the whole column: the
order of day, month and year; the century; whether a spreadsheet swapped days and months; and which
dates are placeholders. Where the column does not settle a choice, the user is asked for a format.
"""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.cells.months import with_english_months
from topicsieve.errors import InputError, warn
from topicsieve.tables.quoting import masked_start

# The orders of day, month and year, by the formats that name them in messages.
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = "%d/%m/%Y", "%m/%d/%Y", "%y/%m/%d"
# The patterns of dates, once separators are hyphens and months are English. These have one reading.
_FIXED_FORMATS = {
    r"^\d{4}-\d{1,2}-\d{1,2}$": "%Y-%m-%d",
    r"^\d{8}$": "%Y%m%d",
    r"^\d{4}-\d{1,2}$": "%Y-%m",
    r"^\d{1,2}-\d{4}$": "%m-%Y",
    r"^\d{4}$": "%Y",
    r"^\d{1,2}-\pL+-\d{4}$": "%d-%b-%Y",
    r"^\pL+-\d{1,2}-\d{4}$": "%b-%d-%Y",
    r"^\pL+-\d{1,2}-\d{2}$": "%b-%d-%Y",
    r"^\d{4}-\pL+-\d{1,2}$": "%Y-%b-%d",
    r"^\pL+-\d{4}$": "%b-%Y",
    r"^\d{4}-\pL+$": "%Y-%b",
}
# These depend on the order. Polars reads the year 25 as 0025, and the century is added afterwards.
_ALL_NUMBERS, _NAMED_MONTH = r"^\d{1,2}-\d{1,2}-(?:\d{2}|\d{4})$", r"^\d{1,2}-\pL+-\d{2}$"
_NO_DAY = r"^(?:\d{4}-\w+|\w+-\d{4})$"
_FORMATS_BY_ORDER = {
    _DAY_FIRST: {_ALL_NUMBERS: "%d-%m-%Y", _NAMED_MONTH: "%d-%b-%Y"},
    _MONTH_FIRST: {_ALL_NUMBERS: "%m-%d-%Y", _NAMED_MONTH: "%d-%b-%Y"},
    _YEAR_FIRST: {r"^\d{2}-\d{1,2}-\d{1,2}$": "%Y-%m-%d", r"^\d{2}-\pL+-\d{1,2}$": "%Y-%b-%d"},
}
# Dates kept as numbers, with the origin in days from 1970 and the units in a day: a spreadsheet's
# days from 1954 to 2064, and Unix seconds, milliseconds, microseconds and nanoseconds from 2001 on.
_SERIAL_NUMBERS = {
    r"^[2-5]\d{4}(?:\.\d+)?$": (-25_569, 1),
    r"^[12]\d{9}(?:\.\d+)?$": (0, 86_400),
    r"^[12]\d{12}$": (0, 86_400e3),
    r"^[12]\d{15}$": (0, 86_400e6),
    r"^[12]\d{18}$": (0, 86_400e9),
}
_DATE_SHAPE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?![-/.]?\d)"
_TIME = r"(?i)(?:T|,?\s+(?:(?:at|um|à)\s+)?)\d{1,2}:\d{2}.*$"
_TIME_BEFORE_YEAR = r"^(\pL+ \pL+ +\d{1,2}) \d{1,2}:\d{2}.* (\d{4})$"  # Wed Oct 10 20:19:24 2018

_FIRST_YEAR, _LAST_YEAR = 1000, 2200  # Other years, such as 0000 and 9999, are placeholders.
# The days on which times of day, durations and zeros fall once they are shown as dates.
# Spreadsheets count from 1900 or 1904, and Unix from 1970.
_NEAR_EPOCHS = ((date(1899, 12, 30), date(1907, 12, 31)), (date(1969, 12, 31), date(1970, 1, 31)))
# Dates are cut off from the rest by a gap of this many days and of this many median gaps. Lower
# values catch more mistyped years, and also set aside a few documents that really are old.
_ISOLATING_DAYS, _ISOLATING_GAPS = 10 * 365, 10
_STRAY_SHARE = 0.01  # Dates that are cut off are believed if they are a larger share than this.
_YEARS_AHEAD = 20  # Two-digit years that run further into the future are of the last century.
_SHORTER_SPAN = 3  # A year-first reading is ruled out if its span is this many times as long.
_SWAP_EVIDENCE = 10  # Fewest dates from which to conclude that days and months were swapped.
_SWAPPED_RUN = 3  # Fewest months that may be the days of one month, swapped.
_SWAP_EXCEPTIONS = 0.02  # Share of the cells that may break the pattern, having been typed later.


class AmbiguousDatesError(InputError):
    """The dates can be read in several ways, of which ``likeliest_format`` names the usual one."""

    def __init__(self, message: str, likeliest_format: str = _DAY_FIRST) -> None:
        super().__init__(message)
        self.likeliest_format = likeliest_format


class Dates(NamedTuple):
    """A column's ``days``, null where a cell has none, and the ``warnings`` about them."""

    days: pl.Series
    warnings: list[str]

    def describe(self) -> str:
        """Return the range in words, such as "3 Jan 2025 to 30 Jun 2025"."""
        first, last = self.days.drop_nulls().sort().gather([0, -1])
        return f"{first.day} {first:%b %Y} to {last.day} {last:%b %Y}"


def read_dates(cells: pl.Series, date_format: str | None = None) -> Dates:
    """Read the day on which each cell falls. Times and time zones are ignored.

    Parameters
    ----------
    cells : Series of text, numbers, dates or datetimes
    date_format : str, optional
        Such as "%d/%m/%Y". It also gives the order of day, month and year to cells that differ
        from it in their separators or in the digits of the year.

    Returns
    -------
    Dates
        Its warnings have been issued as well.

    Raises
    ------
    InputError
        If the column holds no dates, or can be read in several ways.
    """
    column = f'the column "{cells.name}"'
    text = _as_text(cells)
    untimed = text.str.replace(_TIME_BEFORE_YEAR, "$1 $2").str.replace(_TIME, "")
    plain = _hyphenated(with_english_months(untimed))

    as_told = _read_format(text, untimed, date_format)
    fixed = _read_patterns(plain, _FIXED_FORMATS).fill_null(_read_serial_numbers(text))
    days = as_told.fill_null(fixed.set(_are_no_months(untimed), None))
    in_order = _read_in_one_order(text, plain, days, date_format)
    days = days.fill_null(in_order)
    unread = days.is_null() & text.is_not_null() & ~plain.str.contains(r"^[0-]+$")
    if unread.sum() >= days.count():
        raise InputError(
            f"Most cells of {column} are no dates that can be read{_example(text, unread)}; name "
            'another column, or give their format, as in --date-format "%d/%m/%Y".'
        )

    days = days.set(_are_placeholders(days, trusted=as_told.count() > 0), None)
    if not days.count():
        raise InputError(
            f"The cells of {column} are times of day, durations or placeholders"
            f"{_example(text, text.is_not_null())}. Name another column or, if they are dates, "
            'give their format with its year, as in --date-format "%Y-%m-%d".'
        )
    set_aside = days.is_null() & text.is_not_null() & ~unread

    numeric = plain.str.contains(_ALL_NUMBERS).fill_null(False)
    swapped = _are_swapped(days, numeric, as_told, column, date_format)
    read_by_format = as_told.is_not_null() | (in_order.is_not_null() & (date_format is not None))
    believed = swapped.any() or _order_of(date_format or "") == _YEAR_FIRST
    converted = ~(numeric | read_by_format | plain.str.contains(_NO_DAY) | believed)
    doubtful = _check_not_all_swapped(days, converted.fill_null(False), text, column)
    days = _swap(days).zip_with(swapped, days)

    left_out = "Their rows are left out of the shares over time."
    findings = [
        (unread, "no date", left_out),
        (set_aside, "a placeholder, or a date far from all others", left_out),
        (
            swapped,
            "a date whose day and month a spreadsheet has swapped",
            "They were swapped back; to take them as they stand, give their --date-format.",
        ),
        (
            days.is_not_null() & doubtful,
            "the 1st of a month",
            "They were taken so, but may be days of January that a spreadsheet has swapped. If "
            'they are months, --date-format "%Y-%m-%d" ends this warning.',
        ),
    ]
    warnings = [
        f"In {column}, {rows.sum():,} of {len(rows):,} cells hold {what}{_example(text, rows)}. "
        + outcome
        for rows, what, outcome in findings
        if rows.any()
    ]
    for message in warnings:
        warn(message)
    return Dates(days.alias(cells.name), warnings)


def _as_text(cells: pl.Series) -> pl.Series:
    """Return the cells as text, with null for blanks. Typed dates get the same checks as others."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Time, pl.Duration, pl.Binary, pl.Object):
        what = "times of day or durations" if cells.dtype.is_temporal() else "no dates"
        raise InputError(f'The column "{cells.name}" holds {what}; name another date column.')
    if cells.dtype == pl.Datetime:
        cells = cells.dt.date()
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    text = cells.cast(pl.String).str.normalize("NFKC").str.replace_all(r"\p{Cf}", "")
    return text.str.strip_chars().str.replace(r"^(\d+)\.0$", "$1").replace("", None)


def _hyphenated(text: pl.Series) -> pl.Series:
    return text.str.replace_all(r"[\s,./'’\p{Pd}]+", "-").str.strip_chars("-")


def _example(text: pl.Series, rows: pl.Series) -> str:
    if not rows.any():
        return ""
    cell = text.filter(rows)[0]
    shaped = re.match(_DATE_SHAPE, cell)  # Masking would take 0000-01-01 for an account number.
    return f', such as "{shaped[0] if shaped else masked_start(cell, 40)}"'


def _no_dates(like: pl.Series) -> pl.Series:
    return pl.Series(like.name, dtype=pl.Date).extend_constant(None, len(like))


def _read_format(text: pl.Series, untimed: pl.Series, date_format: str | None) -> pl.Series:
    """Read the cells that are written in the user's format."""
    days = _no_dates(text)
    if date_format is None:
        return days
    refusal = f'"{date_format}" is no date format; write it with a year, as in "%d/%m/%Y".'
    if not re.search(r"%-?[YyGgFDsvcx+]", date_format):
        raise InputError(refusal)
    if re.fullmatch(r"(%[dmyY])+", date_format):  # As a number, 010325 has lost its first zero.
        width = len(date_format.replace("%Y", "0000"))
        untimed = text = text.str.replace(rf"^(\d{{{width - 1}}})$", "0$1")
    try:
        for cells in (untimed, text):
            # Reading a datetime would move the day to UTC, but only that reads Unix seconds.
            read = cells.str.to_datetime if "%s" in date_format else cells.str.to_date
            days = days.fill_null(read(date_format, strict=False).dt.date())
    except pl.exceptions.PolarsError as error:
        raise InputError(refusal) from error
    if re.search("%[yD]", date_format):
        return _with_century(days, days.is_not_null())
    return _with_century(days, (days.dt.year() < 100) & ~untimed.str.contains(r"00\d\d"))


def _read_patterns(plain: pl.Series, formats: dict[str, str]) -> pl.Series:
    """Read each cell by the format of the pattern that it matches."""
    days = _no_dates(plain)
    for pattern, date_format in formats.items():
        cells = plain.str.extract(pattern, 0)
        if cells.count():
            # Without a day, Polars reads only some spellings of a month.
            day, field = ("", "") if "%d" in date_format or date_format == "%Y" else ("-1", "-%d")
            days = days.fill_null((cells + day).str.to_date(date_format + field, strict=False))
    return _with_century(days, days.is_not_null() & ~plain.str.contains(r"\d{4}"))


def _read_serial_numbers(text: pl.Series) -> pl.Series:
    days = _no_dates(text)
    for pattern, (origin, per_day) in _SERIAL_NUMBERS.items():
        numbers = text.str.extract(pattern, 0).cast(pl.Float64, strict=False)
        days = days.fill_null(((numbers / per_day).floor().cast(pl.Int32) + origin).cast(pl.Date))
    return days


def _are_no_months(text: pl.Series) -> pl.Series:
    """Mark the cells that only look like a year and a month: 2019.5, or the season 2011/12."""
    parts = text.str.extract_groups(r"^([0-9]{4})[-/.]([0-9]{1,2})$").struct.unnest()
    year, month = parts.cast(pl.Int32)
    decimal = text.str.contains(r"^\d{4}\.\d$").any()
    seasons = year.drop_nulls().n_unique() > 1 and ((year + 1) % 100 == month).all()
    return year.is_not_null() & (decimal or seasons)


def _with_century(days: pl.Series, short: pl.Series) -> pl.Series:
    """Give a century to the dates whose year was written with two digits.

    Years that follow closely on each other share a century: the present one, unless they would
    then begin in the future or run far into it. So 55 to 68 are 1955 to 1968, and 99 to 03 are
    1999 to 2003.
    """
    if not short.any():
        return days
    digits = days.dt.year() % 100
    years, now = digits.filter(short).unique().sort().to_numpy() + 2000, date.today().year
    runs = np.split(years, np.flatnonzero(np.diff(years) > 5) + 1)
    full = [run - 100 * (run[0] > now + 2 or run[-1] > now + _YEARS_AHEAD) for run in runs]
    year = digits.replace(years - 2000, np.concatenate(full))
    written = year.cast(pl.String) + days.dt.strftime("-%m-%d")
    return written.str.to_date("%Y-%m-%d", strict=False).zip_with(short.fill_null(False), days)


def _read_in_one_order(
    text: pl.Series, plain: pl.Series, known: pl.Series, date_format: str | None
) -> pl.Series:
    """Read the cells that depend on the order of day, month and year. ``known`` has the others."""
    plain = plain.set(known.is_not_null(), None)
    readings = {order: _read_patterns(plain, by) for order, by in _FORMATS_BY_ORDER.items()}
    told = None if date_format is None else _order_of(date_format)
    if told is not None and (told != _YEAR_FIRST or readings[told].count()):
        return readings[told]

    day_first, month_first, year_first = readings.values()
    only_day = (day_first.is_not_null() & month_first.is_null()).any()
    only_month = (month_first.is_not_null() & day_first.is_null()).any()
    order = _DAY_FIRST if only_day else _MONTH_FIRST
    year_last = readings[order].fill_null(month_first)

    def ask(rows: pl.Series, first: str, formats: str) -> AmbiguousDatesError:
        row = rows.arg_true()[0]
        return AmbiguousDatesError(
            f'"{text[row]}" in row {row + 1} of the column "{text.name}" may have {first} first; '
            f"say which, with --date-format {formats}.",
            order,
        )

    if year_last.count() < year_first.count() / 2:
        return year_first
    if only_day == only_month and (day_first != month_first).any():
        formats = f'"{_DAY_FIRST}" or "{_MONTH_FIRST}"'
        raise ask(day_first != month_first, "the day or the month", formats)
    differs = (year_last != year_first).fill_null(False)
    if differs.any() and _may_be_year_first(
        known.fill_null(year_first), known.fill_null(year_last)
    ):
        first = "the day" if only_day or not only_month else "the month"
        usual = _DAY_FIRST if first == "the day" else _MONTH_FIRST
        raise ask(differs, f"the year or {first}", f'"{_YEAR_FIRST}" or "{usual.lower()}"')
    return year_last


def _order_of(date_format: str) -> str | None:
    fields = re.findall("%-?([demBbyY])", date_format.replace("%D", "%m%d%y"))
    letters = "".join(fields).lower().replace("e", "d").replace("b", "m")
    return {"dmy": _DAY_FIRST, "mdy": _MONTH_FIRST, "ymd": _YEAR_FIRST}.get(letters)


def _may_be_year_first(year_first: pl.Series, year_last: pl.Series) -> bool:
    """Tell whether a column such as 25/03/14 is as plausible with its year first as with it last.

    The wrong reading takes days for years, and so spreads over three decades, into the future.
    """
    if year_first.count() < (1 - _SWAP_EXCEPTIONS) * year_last.count():
        return False
    next_year = date.today().year + 1
    ahead_first, ahead_last = (
        (days.dt.year() > next_year).sum() > _STRAY_SHARE * days.count()
        for days in (year_first, year_last)
    )
    if ahead_first != ahead_last:
        return ahead_last
    span_first, span_last = (
        np.ptp(np.quantile(days.drop_nulls().to_physical(), [_STRAY_SHARE, 1 - _STRAY_SHARE]))
        for days in (year_first, year_last)
    )
    monthly = year_first.dt.day().drop_nulls().n_unique() == 1 and (year_first.dt.day() == 1).all()
    return bool(monthly or span_first < _SHORTER_SPAN * span_last)


def _are_placeholders(days: pl.Series, *, trusted: bool) -> pl.Series:
    """Mark the dates that stand for "unknown", are times or durations, or have a mistyped year.

    Such dates lie in clusters far from the rest. A cluster is set aside if it is at a computer's
    epoch, is a lone first or last day of a year, or is tiny. With ``trusted``, the user has given
    the format, and a column that lies at an epoch as a whole is believed.
    """
    possible = days.dt.year().is_between(_FIRST_YEAR, _LAST_YEAR)
    tally = days.filter(possible).alias("day").value_counts().sort("day")
    gaps = tally["day"].to_physical().diff()
    usual = gaps.quantile(0.5, "lower") or 0
    starts = gaps > max(_ISOLATING_DAYS, _ISOLATING_GAPS * usual)
    clusters = tally.with_columns(cluster=starts.fill_null(False).cum_sum()).partition_by("cluster")
    whole_years = (tally["day"].dt.ordinal_day() == 1).all()
    marked = ~possible
    for cluster in clusters:
        first, last, alone = cluster["day"][0], cluster["day"][-1], len(clusters) == 1
        at_epoch = any(start <= first and last <= end for start, end in _NEAR_EPOCHS)
        believed = alone and trusted and first != last
        new_year = first == last and f"{first:%m-%d}" in ("01-01", "12-31") and not whole_years
        tiny = cluster["count"].sum() <= _STRAY_SHARE * int(tally["count"].sum())
        if (at_epoch and not believed) or (new_year and not alone) or tiny:
            marked |= days.is_between(first, last)
    return marked.fill_null(False)


def _swap(days: pl.Series) -> pl.Series:
    return days.dt.strftime("%Y-%d-%m").str.to_date("%Y-%m-%d", strict=False)


def _check_not_all_swapped(
    days: pl.Series, converted: pl.Series, text: pl.Series, column: str
) -> bool:
    """Refuse a column whose ``converted`` cells may be a run of early days, all swapped.

    5 to 11 March then are the 3rd of each month from May to November, with few later days or none
    left as text to show it. Months are often dated by their 1st, so a column of nothing else is
    believed, unless it has times. Return whether that was needed.
    """
    suspects = days.filter(converted).drop_nulls().unique()
    if suspects.is_empty() or (suspects.dt.day() > 12).any():
        return False
    # Swapped back they are runs, with gaps for weekends, and the whole column is much shorter.
    day = pl.col("day").dt
    runs = _swap(suspects).to_frame("day").group_by(month=day.month_start())
    lengths = runs.agg(day.day().max() - day.day().min() + 1)["day"]
    in_runs = 2 * len(suspects) > lengths.sum() and len(suspects) >= _SWAPPED_RUN * len(lengths)
    back = _swap(days).zip_with(converted, days)
    span, span_back = (np.ptp(one.drop_nulls().to_physical().to_numpy()) for one in (days, back))
    if not in_runs or 2 * span_back >= span:
        return False
    # Clock times, or the fractions of a spreadsheet's days.
    times = text.str.extract(r"\d:\d\d|\d{5}\.\d+$", 0).str.replace(r"^\d{5}", "").drop_nulls()
    if (days.dt.day() == 1).all() and times.n_unique() <= 1:
        return True
    raise AmbiguousDatesError(
        f"The dates of {column} are either {Dates(days, []).describe()} or, if a spreadsheet "
        f"swapped day and month, {Dates(back, []).describe()}. To take them as they stand, give "
        '--date-format "%Y-%m-%d"; otherwise export them again.',
        "%Y-%m-%d",
    )


def _are_swapped(
    days: pl.Series, numeric: pl.Series, as_told: pl.Series, column: str, date_format: str | None
) -> pl.Series:
    """Mark the dates whose day and month a spreadsheet has swapped.

    A spreadsheet that expects the month first turns 05/03/2025 into 3 May, and leaves 25/03/2025
    as text; and likewise the other way round. So only days up to the 12th are ever swapped. There
    are two signs: those days alone are written in another way than the ``numeric`` cells, or they
    fall among the later days only once they are swapped back.
    """
    late = (days.dt.day() > 12).fill_null(False)
    early = (~late & (days.dt.day() != days.dt.month())).fill_null(False)
    suspects = early & as_told.is_null()
    nothing = suspects & False
    if not (suspects.any() and late.any()):
        return nothing

    def rare(rows: pl.Series, among: pl.Series) -> bool:
        return bool((rows & among).sum() <= _SWAP_EXCEPTIONS * int(among.sum()))

    def n_distinct(rows: pl.Series) -> int:
        return days.filter(rows).n_unique()

    # The early days of the first and the last month may lie up to a month outside the late ones.
    first, last = days.filter(late).to_physical().sort().gather([0, -1])
    outside, outside_if_swapped = (
        ~reading.to_physical().is_between(first - 31, last + 31) for reading in (days, _swap(days))
    )
    if (outside_if_swapped & ~outside & suspects).sum() > suspects.sum() / 2:
        return nothing
    fits_only_swapped = (outside & suspects).sum() > 2 * (outside_if_swapped & suspects).sum()

    numeric = numeric & days.is_not_null()
    converted = ~numeric & days.is_not_null()
    if (suspects & converted).any() and (numeric & late).any() and rare(early, numeric):
        # Three days in five are late ones, so a few typed among many early ones are no sign.
        if (early | late).sum() < _SWAP_EVIDENCE or late.sum() < early.sum() / 4:
            return nothing
        # Two exports that meet at the end of a month look the same, but only if one is that short.
        several_months = days.filter(late).dt.month_start().n_unique() > 1
        if rare(late, converted) and (fits_only_swapped or several_months or date_format):
            return suspects & converted
        doubtful = rare(late, converted) or n_distinct(numeric) >= 3 * _SWAP_EVIDENCE
        if doubtful and date_format is None:
            raise AmbiguousDatesError(
                f"A spreadsheet may have swapped day and month in part of {column}: its cells "
                'such as "25/03/2025" have no day up to the 12th. Export the dates again or, to '
                'take them as they stand, give --date-format "%Y-%m-%d".',
                "%Y-%m-%d",
            )
    enough = min(n_distinct(suspects & outside), n_distinct(late)) >= _SWAP_EVIDENCE
    scattered = rare(outside_if_swapped, suspects)
    return suspects if enough and scattered and late.sum() >= early.sum() else nothing
