from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest
from babel.dates import format_date

from topicsieve import Corpus, InputError, TopicSieveWarning
from topicsieve.analysis.breakdown import Breakdown, ReportSettings
from topicsieve.cells.dates import read_dates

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
    assert read_dates(pl.Series("opened", [*cells, None])).days.to_list() == [*DAYS, None]


@pytest.mark.parametrize(
    "cells", [["01/02/2025", "03/04/2025"], ["01/02/25", "13/1/25", "1/13/25"]]
)
def test_a_doubtful_order_of_day_and_month_is_refused(cells):
    with pytest.raises(InputError, match=f'"{cells[0]}" in row 1 .*--date-format'):
        read_dates(pl.Series("opened", cells))


def test_a_format_settles_the_order():
    cells = pl.Series("opened", ["01/02/2025", "03/04/2025 10:00"])
    assert read_dates(cells, "%m/%d/%Y").days.to_list() == [date(2025, 1, 2), date(2025, 3, 4)]


def test_stray_cells_are_reported_and_other_columns_refused():
    with pytest.warns(TopicSieveWarning, match='"opened", 1 of 4 cells .* "n/a"'):
        dates = read_dates(pl.Series("opened", ["2025-02-01", "n/a", "", "2025-12-25"]))
    assert dates.days.drop_nulls().to_list() == DAYS
    with pytest.raises(InputError, match='such as "chat"'):
        read_dates(pl.Series("channel", ["chat", "email"]))


def every_day(first, last):
    return pl.date_range(date.fromisoformat(first), date.fromisoformat(last), eager=True).to_list()


YEAR, SPRING = every_day("2025-01-01", "2025-12-31"), every_day("2025-03-01", "2025-05-31")


def read(cells, date_format=None):
    """The days, from a column that must give no warning."""
    dates = read_dates(pl.Series("opened", cells), date_format)
    assert dates.warnings == []
    return dates.days.to_list()


def read_with_warning(cells, match, date_format=None):
    with pytest.warns(TopicSieveWarning, match=match) as caught:
        dates = read_dates(pl.Series("opened", cells), date_format)
    assert dates.warnings == [str(warning.message) for warning in caught]
    return dates.days.to_list()


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("%d/%m/%y", None), ("%m/%d/%y", None), ("%d-%b-%y", None), ("%b %d, %y", None),
        ("%d/%m/%y", "%d/%m/%Y"), ("%d/%m/%Y", "%d/%m/%y"), ("%d.%m.%y %H:%M", "%d/%m/%Y"),
        ("%y/%m/%d", "%y/%m/%d"), ("%y-%m-%d", "%Y-%m-%d"), ("%d %B %y", "%d %b %Y"),
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    "days",
    [YEAR, every_day("1998-01-01", "2003-12-31"), every_day("1955-01-01", "1972-12-31"),
     every_day("2003-01-01", "2025-12-31")],
    ids=["one year", "the millennium", "last century", "two decades"],
)  # fmt: skip
def test_two_digit_years_get_their_century(days, written, given):
    assert read([f"{day:{written}}" for day in days], given) == days


@pytest.mark.parametrize("written", ["%y/%m/%d", "%y.%m.%d", "%y-%b-%d"])
@pytest.mark.parametrize(
    "days",
    [YEAR, SPRING[12:25], [date(year, month, 1) for year in range(2019, 2025) for month in (1, 7)]],
    ids=["one year", "two weeks", "first days"],
)
def test_a_two_digit_year_in_front_is_never_taken_for_the_day(days, written):
    with pytest.raises(InputError, match=r'the year or the day first.*"%y/%m/%d"'):
        read([f"{day:{written}}" for day in days])


def test_a_year_that_can_be_no_day_settles_the_order():
    days = every_day("1995-01-01", "1996-12-31")
    assert read([f"{day:%y/%m/%d}" for day in days]) == days


def test_a_format_without_separators_restores_a_lost_zero():
    assert read([int(f"{day:%d%m%y}") for day in YEAR], "%d%m%y") == YEAR


def test_a_format_with_a_time_zone_keeps_the_local_day():
    assert read(["2025-02-01T23:30:00-05:00"], "%Y-%m-%dT%H:%M:%S%z") == DAYS[:1]


@pytest.mark.parametrize("date_format", ["dd/mm/yyyy", "%d/%m", "%d/%M/%Y"])
def test_a_format_that_gives_no_date_is_refused(date_format):
    with pytest.raises(InputError, match=r"is no date format|no dates that can be read"):
        read(["14/03"], date_format)


def half_converted(days, text="%d/%m/%Y", converted="%Y-%m-%d"):
    def cell(day):
        if day.day > 12:
            return f"{day:{text}}"
        swapped = date(day.year, day.day, day.month)
        return f"{swapped:{converted}}" if converted else str((swapped - date(1899, 12, 30)).days)

    return [cell(day) for day in days]


@pytest.mark.parametrize(
    "days", [YEAR, SPRING, SPRING[:31], SPRING[9:16] * 5], ids=["year", "spring", "month", "week"]
)
@pytest.mark.parametrize(
    ("text", "converted", "given"),
    [
        ("%d/%m/%Y", "%Y-%m-%d", None), ("%d/%m/%Y", "%Y-%m-%d", "%d/%m/%Y"),
        ("%d/%m/%y", "%Y-%m-%d", None), ("%m/%d/%Y", "%Y-%m-%d", None),
        ("%d-%m-%Y %H:%M", "%Y-%m-%d 09:30:00", None), ("%d/%m/%Y", "%d-%b-%y", None),
        ("%d/%m/%Y", None, None),
    ],
)  # fmt: skip
def test_half_converted_dates_are_swapped_back(days, text, converted, given):
    assert read_with_warning(half_converted(days, text, converted), "swapped back", given) == days


@pytest.mark.parametrize("written", ["%d/%m/%Y", "%Y-%m-%d"])
def test_swapped_dates_in_one_format_are_known_by_their_scatter(written):
    cells = half_converted(SPRING, written, written)
    assert read_with_warning(cells, "swapped back") == SPRING
    assert read(cells, written)[0] == date(2025, 1, 3)


def test_a_few_half_converted_dates_over_many_years_are_swapped_back():
    days = [date(2003, 9, 5) + timedelta(211 * n) for n in range(38)]
    assert read_with_warning(half_converted(days), "swapped back") == days


def test_two_short_exports_that_may_be_one_half_converted_are_refused():
    cells = [f"{day:%d/%m/%Y}" for day in YEAR[12:31]] + ["2025-02-01", "2025-02-03"]
    with pytest.raises(InputError, match="may have swapped day and month"):
        read(cells)
    assert read(cells, "%Y-%m-%d")[-2:] == [date(2025, 2, 1), date(2025, 2, 3)]


@pytest.mark.parametrize("converted", ["%Y-%m-%d", "%d-%b-%Y", None])
@pytest.mark.parametrize("given", [None, "%d/%m/%Y"])
@pytest.mark.parametrize(
    "days",
    [
        SPRING[4:11],
        SPRING[2:7] + SPRING[9:12],
        SPRING[:3],
        SPRING[:12] + SPRING[31:43],
        SPRING[4:13],
        SPRING[30:40],
        YEAR[3:13],
    ],
    ids=["a week", "working days", "three days", "two starts", "a late day", "a 31st", "January"],
)
def test_early_days_that_may_all_have_been_swapped_are_refused(days, converted, given):
    first, last = (f"{day.day} {day:%b %Y}" for day in (days[0], days[-1]))
    cells = half_converted(days * 3, converted=converted)
    with pytest.raises(InputError, match=f"swapped day and month, {first} to {last}"):
        read(cells, given)
    assert read(cells, "%Y-%m-%d")[: len(days)] == [
        day if day.day > 12 else date(2025, day.day, day.month) for day in days
    ]


def test_the_first_of_each_month_is_believed_with_a_warning_unless_it_has_times():
    firsts = [date(2025, month, 1) for month in range(5, 12)]
    for cells in (firsts, [f"{day} 00:00:00" for day in firsts]):
        assert read_with_warning(cells, "may be days of January") == firsts
        assert read(cells, "%Y-%m-%d") == firsts
    assert read([f"{day:%b %Y}" for day in firsts]) == firsts
    with pytest.raises(InputError, match="5 Jan 2025 to 11 Jan 2025"):
        read([f"{day} 09:{day.month:02}" for day in firsts])


def test_early_days_that_are_no_run_once_swapped_are_left_alone():
    quarters = [date(2025, month, 5) for month in (3, 6, 9, 12)]
    years = [date(year, month, 5) for year in (2024, 2025) for month in range(1, 13)]
    for days in (quarters, years, SPRING[4:11], SPRING[:12] + SPRING[31:43]):
        assert read(days) == days


def test_a_few_cells_in_another_format_swap_nothing():
    assert read(["25/12/2025", "2025-05-12"]) == [DAYS[1], date(2025, 5, 12)]
    firsts = [date(2025, month, 1) for month in range(1, 13)] * 5
    assert read([*map(str, firsts), "15/01/2025", "25/12/2025"])[:-2] == firsts


def test_months_need_no_leading_zero():
    assert read(["2/2025", "2025-2", "12.2025"]) == [DAYS[0], DAYS[0], date(2025, 12, 1)]


def test_a_named_month_needs_no_day():
    assert read(["February 2025", "2025 Feb", "feb. 2025"]) == [DAYS[0]] * 3


def test_a_csv_that_a_us_spreadsheet_saved_again_needs_no_swap():
    assert read(half_converted(YEAR, "%d/%m/%y", "%m/%d/%Y")) == YEAR


def test_a_half_converted_part_among_sound_dates_is_refused():
    cells = half_converted(YEAR) + [f"{day}" for day in SPRING]
    with pytest.raises(InputError, match="may have swapped day and month"):
        read(cells)
    assert read(cells, "%Y-%m-%d")[-len(SPRING) :] == SPRING


@pytest.mark.parametrize(("n_days", "n_text"), [(365, 200), (365, 20), (30, 19), (42, 40)])
def test_two_exports_in_two_formats_are_not_swapped(n_days, n_text):
    days = [date(2025, 1, 13) + timedelta(n) for n in range(n_days)]
    cells = [f"{day:%d/%m/%Y}" if n < n_text else f"{day}" for n, day in enumerate(days)]
    assert read(cells) == days


def test_sound_dates_of_any_span_are_left_alone():
    rng = np.random.default_rng(0)
    for _ in range(100):
        first = date(1975, 1, 1) + timedelta(int(rng.integers(15_000)))
        offsets = rng.integers(rng.choice([10, 40, 100, 400, 3000]), size=rng.choice([3, 30, 300]))
        days = [first + timedelta(int(n)) for n in offsets]
        assert read(days) == days


@pytest.mark.parametrize(
    "locale",
    ["en_GB", "de", "de_AT", "fr", "es", "pt", "it", "nl", "pl", "ru", "tr", "hr"],
)
@pytest.mark.parametrize("pattern", ["d MMM y", "full", "dd-MMM-yy"])
def test_months_are_read_in_their_own_language(locale, pattern):
    assert read([format_date(day, pattern, locale) for day in YEAR]) == YEAR


@pytest.mark.parametrize(
    "cell",
    ["2 Sept 2025", "Sept. 2, 2025", "2ND SEPT 2025", "Tues, the 2nd of Sept., 2025", "2Sep2025",
     "2025-Sept-02", "2025年9月2日", "2025년 9월 2일", "Tue Sep 02 20:19:24 +0000 2025"],
)  # fmt: skip
def test_other_spellings_of_a_day(cell):
    assert read([cell, "25 Dec 2025"]) == [date(2025, 9, 2), DAYS[1]]
    assert read([cell, "25 Dec 2025"], "%d %b %Y") == [date(2025, 9, 2), DAYS[1]]


@pytest.mark.parametrize(
    "placeholder",
    ["0000-01-01", "0000-00-00", "0001-01-01", "01/01/0001", "1753-01-01", "1899-12-30",
     "1899-12-31 09:30:00", "1900-01-01", "1904-01-01", "1969-12-31", "1970-01-01 00:00:00",
     "2000-01-01", "2099-12-31", "9999-12-31", "0"],
)  # fmt: skip
@pytest.mark.parametrize(("count", "given"), [(1, None), (1, "%Y-%m-%d"), (500, None)])
def test_placeholders_are_set_aside(placeholder, count, given):
    cells = [f"{day}" for day in YEAR] + [placeholder] * count
    assert read_with_warning(cells, "hold a placeholder", given) == YEAR + [None] * count


@pytest.mark.parametrize(
    ("cell", "shown"), [("0000-01-01", "0000-01-01"), ("jo@example.org", r"\[e-mail\]")]
)
def test_a_warning_quotes_a_placeholder_but_nothing_private(cell, shown):
    read_with_warning([*map(str, YEAR), cell], f'such as "{shown}"')


def test_typed_dates_are_checked_too():
    cells = pl.Series([*YEAR, date(1900, 1, 1), date(2052, 3, 1), date(1, 1, 1)])
    assert read_with_warning(cells, "3 of 368 cells") == [*YEAR, None, None, None]


@pytest.mark.parametrize(
    "days",
    [
        [date(year, 1, 1) for year in range(1790, 2021, 10)],
        [date(year, 3, 4) for year in range(1789, 2022, 4)],
        every_day("1969-06-01", "1970-06-01"),
        every_day("1914-07-28", "1914-12-31") + YEAR,
    ],
    ids=["decades", "every four years", "around 1970", "two eras"],
)
def test_history_is_no_placeholder(days):
    assert read(days) == days


@pytest.mark.parametrize(
    "cells",
    [
        [time(9, 30), time(17)],
        [timedelta(hours=30), timedelta(days=400)],
        ["09:30", "17:00:05"],
        ["1899-12-31 09:30:00", "1899-12-31 17:00:00"],
        ["1900-01-01 06:00:00", "1900-01-03", "1901-02-05 00:03:00"],
        ["1904-01-01 09:30:00", "1904-01-02 06:00:00"],
        ["1970-01-21 01:00:00", "1970-01-20 09:00:00"],
        [0.4, 0.75],
        ["0930", "0945"],
        [2019.5, 2020.25, 2020.1],
        ["2009/10", "2010/11", "2011/12"],
    ],
)
def test_times_durations_and_seasons_are_no_dates(cells):
    with pytest.raises(InputError, match=r"durations|no dates that can be read"):
        read(cells)


def test_a_format_vouches_for_dates_around_1900():
    days = every_day("1900-01-01", "1901-01-01")
    assert read(days, "%Y-%m-%d") == days


def workbook_column(path, cells):
    book = openpyxl.Workbook()
    for row in [("text", "opened"), *(("the parcel never came", cell) for cell in cells)]:
        book.active.append(row)
    book.save(path)
    return Corpus.read(path).table["opened"]


def test_a_half_converted_workbook_is_swapped_back(tmp_path):
    cells = [datetime(d.year, d.day, d.month) if d.day <= 12 else f"{d:%d/%m/%Y}" for d in YEAR]
    assert read_with_warning(workbook_column(tmp_path / "a.xlsx", cells), "swapped") == YEAR


@pytest.mark.parametrize("cell", [lambda n: time(n), lambda n: timedelta(hours=50 * n)])
def test_a_workbooks_times_and_durations_are_refused(tmp_path, cell):
    with pytest.raises(InputError, match=r"durations|no dates that can be read"):
        read(workbook_column(tmp_path / "a.xlsx", [cell(n) for n in range(1, 20)]))


def test_saved_results_open_with_dates_that_a_fit_would_refuse():
    table = pl.DataFrame({"short": ["25/03/14", "24/04/15"], "time": ["1899-12-31"] * 2})
    with pytest.warns(TopicSieveWarning, match="are read with"):
        settings = ReportSettings([], "short", None, "year", None).for_reopening(table)
    assert Breakdown.of(table, "", settings).date_range == "25 Mar 2014 to 24 Apr 2015"
    with pytest.warns(TopicSieveWarning, match="without shares over time"):
        settings = ReportSettings([], "time", None, "year", None).for_reopening(table)
    assert Breakdown.of(table, "", settings).periods is None
