"""Reading a column of dates, and putting each date into a period."""

from datetime import date

import polars as pl

from topicsieve.errors import InputError, warn

PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
# The automatic period is the shortest that leaves at most so many periods, with so many documents
# in each on average. Shorter ones show more detail, and wider intervals.
_MOST_PERIODS = 40
_DOCUMENTS_PER_PERIOD = 100
_TIME = r"(?i)(?:T|,?\s+(?:at\s+)?)\d{1,2}:\d{2}.*$"
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+"
# Each shape that a date has once its separators are hyphens, with the formats that may read it.
_SHAPES = {
    r"^\d{4}-\d{1,2}-\d{1,2}$": ("%Y-%m-%d",),
    r"^\d{8}$": ("%Y%m%d",),
    r"^\d{4}-\d{1,2}$": ("%Y-%m",),
    r"^\d{1,2}-\d{4}$": ("%m-%Y",),
    r"^\d{4}$": ("%Y",),
    r"^\d{1,2}-\pL+-\d{4}$": ("%d-%B-%Y",),
    r"^\d{1,2}-\pL+-\d{2}$": ("%d-%B-%y",),
    r"^\pL+-\d{1,2}-\d{4}$": ("%B-%d-%Y",),
    r"^\pL+-\d{4}$": ("%B-%Y",),
    r"^\d{1,2}-\d{1,2}-\d{4}$": ("%d-%m-%Y", "%m-%d-%Y"),
    r"^\d{1,2}-\d{1,2}-\d{2}$": ("%d-%m-%y", "%m-%d-%y"),
}
# Dates kept as numbers, with the day from 1970 on which each starts and its units in a day:
# a spreadsheet's days from 1954 to 2064, and Unix seconds and milliseconds from 2001 on.
_COUNTS = {
    r"^[2-5]\d{4}(?:\.\d+)?$": (-25_569, 1),
    r"^[12]\d{9}(?:\.\d+)?$": (0, 86_400),
    r"^[12]\d{12}$": (0, 86_400_000),
}


def read_dates(cells: pl.Series, date_format: str | None = None) -> pl.Series:
    """Return the day on which each cell falls, or null. Times and time zones are ignored.

    Whether 01/02/2025 is in January is settled by the column's other cells, or else refused.
    """
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date()
    if cells.dtype.is_nested():
        raise InputError(f'The column "{cells.name}" holds no dates; name another date column.')
    text = cells.cast(pl.String).str.strip_chars().replace("", None)
    untimed = text.str.replace(_TIME, "")
    if date_format is None:
        dates = _read_any_shape(untimed)
    else:
        dates = _read(untimed, date_format).fill_null(_read(text, date_format))
    unread = text.filter(dates.is_null()).drop_nulls()
    if len(unread) >= dates.count():
        example = f', such as "{unread[0][:40]}"' if len(unread) else ""
        raise InputError(
            f'Most cells of the column "{cells.name}" are no dates that can be read{example}; '
            'name another column, or give their format, as in --date-format "%d/%m/%Y".'
        )
    if len(unread):
        warn(
            f'{len(unread):,} cells of "{cells.name}" are no dates, such as "{unread[0][:40]}"; '
            "their rows are left out of the shares over time."
        )
    return dates


def to_periods(dates: pl.Series, period: str = "auto") -> tuple[pl.Series, str]:
    """Return the first day of each date's period, and the period's name."""
    if period == "auto":
        most = min(_MOST_PERIODS, max(6, dates.count() // _DOCUMENTS_PER_PERIOD))
        # Months of first days, or years of them, need no finer period than that.
        finest = "month" if (dates.dt.day() == 1).all() else "day"
        finest = "year" if (dates.dt.ordinal_day() == 1).all() else finest
        fitting = (
            name
            for name, step in list(PERIODS.items())[list(PERIODS).index(finest) :]
            if dates.dt.truncate(step).drop_nulls().n_unique() <= most
        )
        period = next(fitting, "year")
    if period not in PERIODS:
        raise InputError(f'There is no period "{period}"; choose from {", ".join(PERIODS)}.')
    return dates.dt.truncate(PERIODS[period]), period


def period_label(start: date, period: str) -> str:
    """Return a period's name as people write it, such as "Sep 2025"."""
    if period == "quarter":
        return f"Q{(start.month + 2) // 3} {start.year}"
    return {"year": f"{start:%Y}", "month": f"{start:%b %Y}"}.get(
        period, f"{start.day} {start:%b %Y}"
    )


def _read(text: pl.Series, date_format: str) -> pl.Series:
    try:
        return text.str.to_datetime(date_format, strict=False).dt.date()
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f'"{date_format}" is no date format; write it as in "%d/%m/%Y".'
        ) from error


def _read_any_shape(text: pl.Series) -> pl.Series:
    plain = text.str.replace(_WEEKDAY, "").str.replace_all(r"[\s,./-]+", "-")
    dates = pl.Series(text.name, dtype=pl.Date).extend_constant(None, len(text))
    for shape, formats in _SHAPES.items():
        cells = pl.select(pl.when(plain.str.contains(shape)).then(plain)).to_series()
        if cells.count():
            readings = [_read(cells, date_format) for date_format in formats]
            dates = dates.fill_null(_settle(text, readings[0], readings[-1]))
    for shape, (origin, per_day) in _COUNTS.items():
        counts = pl.select(pl.when(text.str.contains(shape)).then(text)).to_series()
        days = (counts.cast(pl.Float64) / per_day).floor().cast(pl.Int32) + origin
        dates = dates.fill_null(days.cast(pl.Date))
    return dates


def _settle(text: pl.Series, day_first: pl.Series, month_first: pl.Series) -> pl.Series:
    """Choose between two readings, if the cells that only one can read all favour the same."""
    only_day = (day_first.is_not_null() & month_first.is_null()).any()
    only_month = (month_first.is_not_null() & day_first.is_null()).any()
    doubtful = (day_first != month_first).arg_true()
    if only_day == only_month and len(doubtful):
        raise InputError(
            f'"{text[doubtful[0]]}" in row {doubtful[0] + 1} of the column "{text.name}" may have '
            'the day or the month first; say which, as in --date-format "%d/%m/%Y".'
        )
    return day_first.fill_null(month_first) if only_day else month_first
