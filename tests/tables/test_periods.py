from datetime import date, timedelta

import polars as pl
import pytest

from topicsieve.cells.dates import read_dates
from topicsieve.tables.periods import period_label, to_periods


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
    assert to_periods(read_dates(pl.Series("year", [2019, 2020, 2021])).days)[1] == "year"
    assert to_periods(read_dates(pl.Series("month", ["2025-01", "2025-02"])).days)[1] == "month"


def test_stray_dates_get_no_period_and_do_not_lengthen_the_others():
    days = [date(2024, 1, 1) + timedelta(i % 280) for i in range(4000)]  # 40 weeks.
    starts, chosen = to_periods(pl.Series([*days, date(2025, 11, 5), date(2022, 3, 1), None]))
    assert (chosen, starts.null_count(), starts.drop_nulls().n_unique()) == ("week", 3, 40)


def test_the_small_periods_of_a_small_collection_stay():
    days = pl.Series([date(2024, month, 5) for month in (1, 1, 1, 1, 1, 1, 2, 3, 3)])
    assert not to_periods(days, "month")[0].has_nulls()
