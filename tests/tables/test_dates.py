from datetime import date, datetime, timedelta

import polars as pl
import pytest

from topicsieve import InputError, TopicSieveWarning
from topicsieve.tables.dates import period_label, read_dates, to_periods

DAYS = [date(2025, 2, 1), date(2025, 12, 25)]


@pytest.mark.parametrize(
    "cells",
    [
        DAYS,
        [datetime(2025, 2, 1, 23, 59), datetime(2025, 12, 25)],
        [20250201, 20251225],
        [45689.75, 46016.0],
        ["1738368000", "1766620800000"],
        ["2025-02-01", " 2025/12/25 "],
        ["2025-02-01T23:30:00-05:00", "2025-12-25 08:00:00.123"],
        ["01/02/2025", "25/12/2025"],
        ["2/1/2025 3:04 PM", "12/25/2025 11:00 AM"],
        ["1.2.25", "25.12.25"],
        ["1 Feb 2025", "25 December 2025"],
        ["01-Feb-25", "Thu, 25 Dec 2025 10:00:00 GMT"],
        ["Feb 1, 2025", "Thursday, December 25, 2025 at 9:15"],
    ],
)
def test_dates_are_read_as_people_write_them(cells):
    assert read_dates(pl.Series("opened", [*cells, None])).to_list() == [*DAYS, None]


@pytest.mark.parametrize(
    "cells", [["01/02/2025", "03/04/2025"], ["01/02/25", "13/1/25", "1/13/25"]]
)
def test_a_doubtful_order_of_day_and_month_is_refused(cells):
    with pytest.raises(InputError, match=f'"{cells[0]}" in row 1 .*--date-format'):
        read_dates(pl.Series("opened", cells))


def test_a_format_settles_the_order():
    cells = pl.Series("opened", ["01/02/2025", "03/04/2025 10:00"])
    assert read_dates(cells, "%m/%d/%Y").to_list() == [date(2025, 1, 2), date(2025, 3, 4)]


def test_stray_cells_are_reported_and_other_columns_refused():
    with pytest.warns(TopicSieveWarning, match='1 cells of "opened" .* "n/a"'):
        dates = read_dates(pl.Series("opened", ["2025-02-01", "n/a", "", "2025-12-25"]))
    assert dates.drop_nulls().to_list() == DAYS
    with pytest.raises(InputError, match='such as "chat"'):
        read_dates(pl.Series("channel", ["chat", "email"]))


@pytest.mark.parametrize(
    ("n_days", "period", "label"),
    [(20, "day", "1 Jan 2024"), (120, "week", "1 Jan 2024"), (700, "month", "Jan 2024"),
     (2000, "quarter", "Q1 2024"), (9000, "year", "2024")],
)  # fmt: skip
def test_the_period_suits_the_span(n_days, period, label):
    days = pl.Series([date(2024, 1, 1) + timedelta(i % n_days) for i in range(9000)])
    starts, chosen = to_periods(days)
    assert (chosen, period_label(starts.min(), chosen)) == (period, label)


def test_years_are_not_taken_for_days():
    assert to_periods(read_dates(pl.Series("year", [2019, 2020, 2021])))[1] == "year"
    assert to_periods(read_dates(pl.Series("month", ["2025-01", "2025-02"])))[1] == "month"
