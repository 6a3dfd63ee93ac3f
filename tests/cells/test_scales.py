import random

import pandas as pd
import polars as pl
import pytest

from topicsieve.cells.quantities import read_numbers
from topicsieve.cells.scales import in_order
from topicsieve.readers.columns import as_table


@pytest.mark.parametrize(
    "listed",
    [
        "-10;-2;0.25;1.5;9;10;100;(blank)",
        "0,5;2;10,25;1.000,5",
        "Under 18;18-24;25 to 34;65+;Prefer not to say;(blank)",
        "Less than $5,000;$5,000 - $9,999;$10,000 - $99,999;$100,000 or more",
        "<5k;5-10k;10k-100k;Over 100k",
        "Less than 6 months;6-12 months;1-2 years;10 years;More than 10 years",
        "1 star;2 stars;10 stars",
        "1 - Never;2 - Sometimes;10 - Always",
        "Jan;Feb;April;Sept;December",
        "Januar;März;Mai;Oktober;Dezember",
        "Monday;Tues;Thursday;Friday;Sunday",
        "lundi;mardi;jeudi;dimanche",
        "Nov 2024;Dec 2024;Jan 2025;Apr 2025",
        "Q4 2024;Q1 2025;Q2 2025",
        "2024-11;2024-12;2025-01",
        "Strongly disagree;Disagree;Neither agree nor disagree;Agree;Strongly Agree;Don't know",
        "Very dissatisfied;Somewhat dissatisfied;Neutral;Somewhat satisfied;Very satisfied",
        "Not at all likely;Not very likely;Somewhat likely;Very likely;Extremely likely",
        "Poor;Fair;Good;Very good;Excellent",
        "low;normal;high;urgent",
        "Wave 1;Wave 2;Wave 10",
        "April;Bob;Carol;Dave;June",
        "chat;email;phone;(blank)",
    ],
)
def test_groups_come_in_the_order_that_they_mean(listed):
    values = listed.split(";")
    shuffled = pl.Series(random.Random(0).sample(values * 2, 2 * len(values)))
    ordered = in_order(shuffled)
    assert ordered.unique().sort().to_list() == values
    assert ordered.to_list() == shuffled.to_list()


def test_an_ordered_categorical_keeps_its_own_order():
    tiers = ["tin", "silver", "gold"]
    column = pd.Categorical(["gold", None, "tin", "silver"], tiers, ordered=True)
    original = as_table(pd.DataFrame({"tier": column}))["tier"]
    groups = original.cast(pl.String).fill_null("(blank)")
    assert in_order(groups, original).sort().to_list() == [*tiers, "(blank)"]


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        ("4,5;3;1.200", [4.5, 3, 1200], ""),
        ("4.5;3;1,200;1.200", [4.5, 3, 1200, 1.2], ""),
        ("950;1.200", [950, 1200], ""),
        ("950;1,200", [950, 1200], ""),
        ("1.125;2.375", [1.125, 2.375], ""),
        ("0,125;2,375", [0.125, 2.375], ""),
        ("4,5;3.5", [4.5, 3.5], ""),
        ("1\u202f200,5;−3;1'000;1e3;.5", [1200.5, -3, 1000, 1000, 0.5], ""),
        ("$1,200.50;-$3;($4.00)", [1200.5, -3, -4], "$"),
        ("1 star;4 Stars;5", [1, 4, 5], "stars"),
        ("★★★☆☆;⭐️⭐️", [3, 2], "stars"),
        ("4/5;5/5", [4, 5], "/5"),
        ("4.0 out of 5 stars", [4], "out of 5 stars"),
        ("12%;7,5 %", [12, 7.5], "%"),
        ("1 - Poor;3;5 (Excellent)", [1, 3, 5], ""),
        ("1 day;3 days", [1, 3], "days"),
        ("2 days;3 hours;5 min", [2880, 180, 5], "minutes"),
        ("1h 30m;45m;0;1,5 h", [90, 45, 0, 90], "minutes"),
        ("26:00:30;1 day, 2:00:00;0 days 00:01:30", [1560.5, 1560, 1.5], "minutes"),
        ("PT1H30M;P1DT2H;PT30S", [90, 1560, 0.5], "minutes"),
        ("1:30;0:05", [90, 5], "minutes if h:mm, seconds if m:ss"),
    ],
)
def test_numbers_are_read_as_they_are_saved(cells, expected, unit):
    read = read_numbers(cells.split(";"))
    assert [read.values[cell] for cell in cells.split(";")] == pytest.approx(expected)
    assert read.unit == unit


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        ("1,200;3,400", "thousands or decimals"),
        ("1,5;2.5;1,200", "thousands or decimals"),
        ("$5;€7", "several units"),
        ("5 kg;300 g", "several units"),
        ("4/5;8/10", "several units"),
        ("12:30;1:02:03", "hours and minutes"),
    ],
)
def test_ambiguous_numbers_are_not_read(cells, doubt):
    read = read_numbers(cells.split(";"))
    assert not read.values
    assert doubt in read.doubt


def test_ranges_dates_and_codes_are_no_numbers():
    assert not read_numbers(["18-24", "2025-01-03", "1.2.3", "A17", "3/4/2025", "inf"]).values
