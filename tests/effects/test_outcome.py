import warnings
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import sparse, stats

from topicsieve.arrays import one_hot
from topicsieve.effects.columns import Outcome
from topicsieve.effects.means import compare_means, permutation_log_p
from topicsieve.effects.outcome import OutcomeComparison, problems_first, usual_rows
from topicsieve.errors import InputError, TopicSieveWarning
from topicsieve.findings.decision import decide
from topicsieve.findings.indicators import Indicators

NAN = float("nan")


def compared(main, values, better="lower", owners=None, **options):
    indicators = Indicators.of(np.array(main), list("abcdefgh")[: max(main) + 1], **options)
    comparison = OutcomeComparison.of(
        indicators, Outcome("minutes", np.array(values, float), better), owners
    )
    found = decide(indicators, [comparison.tests])
    return comparison.table(found), found


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["4,5", " 3 ", "", "N/A", "#DIV/0!", None, "-"], [4.5, 3, NAN, NAN, NAN, NAN, NAN]),
        (["Yes", "no", "Y", "don't know"], [1, 0, 1, NAN]),
        ([True, False, None], [1, 0, NAN]),
        (["Agree", "Strongly disagree", "Neutral", "NA"], [3, 1, 2, NAN]),
        (["None", "High", "low"], [1, 3, 2]),
        ([timedelta(hours=2), timedelta(seconds=30)], [120, 0.5]),
        (["2h", "1 day", "pending"], [120, 1440, NAN]),
        ([1.5, float("inf"), NAN, 99], [1.5, NAN, NAN, 99]),
        ([-1, 0, 1], [-1, 0, 1]),
        ([-2, -1, 0, 2], [-2, -1, 0, 2]),
        (pl.Series(["gold", "tin"], dtype=pl.Enum(["tin", "silver", "gold"])), [3, 1]),
    ],
)
def test_an_outcome_is_read_as_it_was_saved(cells, expected):
    outcome = Outcome.of(pl.Series("y", cells), "higher")
    np.testing.assert_allclose(outcome.values, expected)
    assert outcome.warnings == ()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["red", "green"], 'no number, duration or step.*"red"'),
        (["1", "2", "meh", "meh"], '2 cells.*"meh"'),
        (["$4", "€5"], "several units"),
        (["", "n/a"], "holds no number"),
        ([3, 3, None], "one value only"),
        ([date(2025, 1, 1)], "Date values"),
    ],
)
def test_what_is_no_outcome_is_refused_with_its_cause(cells, message):
    with pytest.raises(InputError, match=message):
        Outcome.of(pl.Series("y", cells), "higher")


@pytest.mark.parametrize(
    ("cells", "message", "n_left_out"),
    [
        (["1", "2"] * 20 + ["ask a@b.com"], r'1 unreadable cells, left out: "ask \[e-mail\]"', 1),
        ([1, 2, 5, 99, -1], "-1 and 99, which is taken for a code", 2),
        ([0.5, 20, 99, -999], "has -999, which", 1),
        (["Good (1)", "Poor (2)"], "higher .* although lower seems", 0),
        ([*range(60), 999_999], "check row 61", 0),
    ],
)
def test_doubtful_cells_are_reported(cells, message, n_left_out):
    with pytest.warns(TopicSieveWarning, match=message):
        outcome = Outcome.of(pl.Series("y", cells), "higher")
    assert np.isnan(outcome.values).sum() == n_left_out
    assert len(outcome.warnings) == 1


@pytest.mark.parametrize(
    ("name", "cells", "better", "warned"),
    [
        ("Stars", [1, 5], "higher", False),
        ("q3", ["1 star", "5 stars"], "higher", False),
        ("q3", ["Poor", "Very good"], "higher", False),
        ("satisfaction", ["1 - Very satisfied", "5 - Very dissatisfied"], "lower", False),
        ("NPS", ["0 - Not at all likely", "7", "10 - Extremely likely"], "higher", False),
        ("NPS", ["1 - Very likely", "5 - Very unlikely"], None, True),
        ("minutes_to_resolve", [1, 50], "lower", False),
        ("ResolutionTime (hours)", [1, 50], "lower", False),
        ("rating", [1, 5], "higher", True),
        ("rating", ["1 - Agree", "5 - Disagree"], None, True),
        ("risk rating", [1, 5], None, True),
        ("minutes on site", [1, 50], None, True),
        ("churned", ["yes", "no"], None, True),
    ],
)
def test_the_good_end_is_never_guessed_in_silence(name, cells, better, warned):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        outcome = Outcome.of(pl.Series(name, cells))
    assert outcome.better == better
    assert ["--outcome-better" in str(one.message) for one in caught] == [True] * warned
    assert f"{better or 'neither end'} is taken for better" in outcome.describe()


def test_means_and_costs_leave_out_rows_without_a_topic_or_an_outcome():
    table, _ = compared([0, 0, 0, 1, 1, 1, 1, -1, 1, 3], [10, 20, 60, 1, 2, 3, 4, 500, NAN, 5])
    row = table.row(0, named=True)
    expected = {"documents": 3, "median": 20, "mean": 30, "rest": 3, "difference": 27}
    expected |= {"total": 90, "excess": 81, "impact": 105 / 8 - 3}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert table["documents"].to_list() == [3, 4, 0, 1]
    assert table["low"].is_null().to_list() == [False, False, True, True]


@pytest.mark.parametrize("values", [[NAN] * 4, [2, 2, 2, 2]])
def test_nothing_to_compare_gives_no_finding(values):
    table, found = compared([0, 0, 1, 1], values)
    assert table["difference"].is_null().all()
    assert found.is_empty()


@pytest.mark.parametrize(
    ("better", "kind"), [("lower", "worse"), ("higher", "better"), (None, "higher")]
)
def test_a_small_slow_topic_is_found_beside_a_long_tail(better, kind):
    main = np.repeat([0, 1, 2], [1000, 1000, 25])
    minutes = np.random.default_rng(0).lognormal(3 + 2 * (main == 2), 1.5)
    mentions = one_hot(main, 3)
    table, found = compared(main, minutes, better, mentions=mentions)
    assert table["differs"].to_list() == [None, None, kind] * 2
    assert "“c” averages" in found["sentence"][0]


def test_one_huge_value_makes_no_finding():
    main = np.repeat([0, 1], [2000, 8])
    minutes = np.random.default_rng(0).lognormal(3, 1, len(main))
    minutes[-1] = 1e6
    assert compared(main, minutes)[1].is_empty()


def test_passages_and_copies_are_no_further_evidence():
    main = np.repeat([0, 1], [200, 4])
    stars = np.append(np.random.default_rng(0).integers(1, 6, 200), [1, 2, 3, 1])
    once, _ = compared(main, stars)
    owners = np.repeat(np.arange(len(main)), 10)
    passages, _ = compared(main[owners], stars[owners], owners=owners, clusters=owners)
    copies, found = compared(main[owners], stars[owners], clusters=owners)
    assert passages.equals(once)
    assert copies["difference_low"].to_list() == pytest.approx(once["difference_low"].to_list())
    assert found.is_empty()
    assert not compared(main[owners], stars[owners])[1].is_empty()


def test_p_values_follow_the_exact_test_far_into_the_tail():
    values = np.repeat([1.0, 0.0], [100, 4900])
    hits = np.array([2, 4, 6, 8])
    rows = np.concatenate([np.r_[:k, 100 : 110 - k] for k in hits])
    members = sparse.csr_matrix((np.ones(40), (rows, np.repeat(range(4), 10))), (5000, 4))
    exact = np.log(2) + stats.hypergeom.logsf(hits - 1, 5000, 100, 10)
    log_p, sign = permutation_log_p(members, values)
    assert (sign == 1).all()
    assert ((exact <= log_p) & (log_p <= 0.9 * exact)).all()


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, level: rng.lognormal(level, 1.2),
        lambda rng, level: rng.normal(level),
        lambda rng, level: 1.0 + rng.binomial(4, stats.norm.cdf(level)),
    ],
)
def test_intervals_of_small_sets_cover_the_truth(draw):
    rng, sets = np.random.default_rng(0), np.repeat(np.arange(200), 12)
    level, members = rng.normal(0, 0.5, 200)[sets], one_hot(sets, 200)
    expected = np.mean([draw(rng, level) for _ in range(400)], axis=0).reshape(200, 12).mean(axis=1)
    truth = (expected - expected.mean()) * 200 / 199
    gaps = [compare_means(members, draw(rng, level), np.arange(2400))[2] for _ in range(10)]
    assert 0.92 <= np.mean([(gap.low <= truth) & (truth <= gap.high) for gap in gaps]) <= 0.98


def test_the_short_list_leads_with_problems_and_trades_praise_for_rare_ones():
    rows = [
        # Its rank, documents, difference in stars, finding, and new rank.
        (1, 20, 2.0, "better", None),
        (2, 20, 0.3, None, 5),
        (3, 20, -0.2, None, 3),
        (4, 30, -1.0, "worse", 1),
        (5, 20, None, None, 6),
        (6, 20, -1.5, "worse", 2),
        (None, 25, -2.0, "worse", 4),
        (None, 90, -2.0, "worse", None),
        (None, 5, -2.0, None, None),
    ]
    names = ["easy_to_miss", "documents", "outcome_difference", "outcome_differs", "expected"]
    subtopics = pl.DataFrame(rows, names, orient="row")
    assert problems_first(subtopics, "higher").to_list() == subtopics["expected"].to_list()
    unlisted = subtopics.with_columns(easy_to_miss=pl.lit(None, pl.Int64))
    assert problems_first(unlisted, "higher").is_null().all()


def test_usual_rows_have_a_usual_outcome():
    stars = np.array([5, 1, 1, 1, 1, 1, 1, NAN, 3])
    assert usual_rows(np.arange(8), stars).tolist() == [1, 2, 3, 4, 5, 6]
    assert usual_rows(np.array([7]), stars).tolist() == [7]
