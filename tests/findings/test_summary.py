"""What is found, and what is not, in simulated topics."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from topicsieve.arrays import one_hot
from topicsieve.findings.groups import group_tests, shares_by
from topicsieve.findings.indicators import Indicators
from topicsieve.findings.summary import findings_table, group_table, with_trends
from topicsieve.findings.trends import time_tests

YEAR = np.arange("2025-01-01", "2026-01-01", dtype="datetime64[D]")
NAMES = list("abcdefghij")
SUBTOPICS = pl.DataFrame({"topic": np.arange(100) // 10, "name": map(str, range(100))})


def indicators(subtopics, **options):
    return Indicators.of(subtopics // 10, NAMES, subtopics=(subtopics, SUBTOPICS), **options)


def found(rows, days=None, **columns):
    groups = {name: pl.Series(cells).cast(pl.String) for name, cells in columns.items()}
    tests = [] if days is None else time_tests(rows, pl.Series(days), "month", groups)
    tests += [one for name, cells in groups.items() for one in group_tests(rows, name, cells)]
    return findings_table(rows, tests)


def news(table):
    return table.filter(~pl.col("repeats"), ~pl.col("kind").is_in(["above", "below"]))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def subtopics(rng):
    return rng.integers(100, size=6000)


@pytest.fixture
def days(rng):
    return rng.choice(YEAR, 6000)


def between(rng, first, last, n):
    return rng.choice(np.arange(f"2025-{first}", f"2025-{last}", dtype="datetime64[D]"), n)


@pytest.mark.parametrize("length", [1, 15])
def test_chance_seldom_gives_a_finding(rng, length):
    clusters, n_false = np.arange(3000) // length, 0
    rows = indicators(rng.integers(10, size=3000)[clusters] * 10 + rng.integers(10, size=3000))
    for _ in range(15):
        days, groups = rng.choice(YEAR, 3000)[clusters], rng.integers(4, size=3000)[clusters]
        n_false += (
            len(found(Indicators(rows.matrix, rows.items, rows.counted, clusters), days, g=groups))
            > 0
        )
    assert n_false <= 1
    assert (len(found(rows, days, g=groups)) > 0) == (length > 1)


def test_a_rising_topic_says_since_when(rng, subtopics, days):
    days[:250], subtopics[:250] = between(rng, "08-01", "12-31", 250), rng.integers(30, 40, 250)
    table = found(indicators(subtopics), days)
    [row] = news(table).to_dicts()
    assert (row["kind"], row["topic"], row["since"]) == ("rising", 3, date(2025, 8, 1))
    late = days >= np.datetime64("2025-08-01")
    now, before = ((subtopics[side] // 10 == 3).mean() for side in (late, ~late))
    assert (row["value"], row["effect"]) == pytest.approx((now, now / before))
    assert row["sentence"] == (
        f"The topic “d” has been more common since Aug 2025: {now:.1%} of the documents, "
        f"against {before:.1%} before."
    )
    topics = with_trends(pl.DataFrame({"topic": range(10)}), table).drop_nulls("trend")
    assert topics.rows() == [(3, "rising", date(2025, 8, 1), None)]


@pytest.mark.parametrize(
    ("month", "until", "trend"), [("03", date(2025, 3, 31), None), ("12", None, "rising")]
)
def test_a_burst_is_a_trend_only_while_it_lasts(rng, subtopics, days, month, until, trend):
    days[:25], subtopics[:25] = between(rng, f"{month}-01", f"{month}-31", 25), 42
    table = found(indicators(subtopics), days)
    assert table["subtopic", "since", "until"].rows() == [(42, date(2025, int(month), 1), until)]
    assert with_trends(pl.DataFrame({"subtopic": [42]}), table)["trend"][0] == trend


def test_copies_of_one_text_are_no_burst(rng, subtopics, days):
    days[:60], subtopics[:60] = between(rng, "03-01", "03-31", 60), 42
    assert found(indicators(subtopics), days)["kind"][0] == "burst"
    clusters = np.maximum(np.arange(6000) - 59, 0)
    assert found(indicators(subtopics, clusters=clusters), days).is_empty()


def test_texts_that_recur_in_every_group_cost_no_evidence(rng, subtopics):
    groups = np.where((subtopics < 10) & (rng.random(6000) < 0.3), 0, rng.integers(4, size=6000))
    alone = found(indicators(subtopics), g=groups).row(0, named=True)
    clusters = subtopics * 20 + rng.integers(20, size=6000)
    copied = found(indicators(subtopics, clusters=clusters), g=groups).row(0, named=True)
    assert copied["sentence"] == alone["sentence"]
    assert np.log(copied["p_adjusted"]) < 0.6 * np.log(alone["p_adjusted"])


def test_a_new_channel_is_no_trend_and_is_named(rng, subtopics, days):
    is_new = (subtopics < 10) & (rng.random(6000) < 0.6)
    days[is_new] = between(rng, "10-01", "12-31", is_new.sum())
    assert news(found(indicators(subtopics), days))["kind"][0] == "rising"
    table = news(found(indicators(subtopics), days, channel=np.where(is_new, "new", "old")))
    assert table["kind", "topic"].rows() == [("mix", 0)]
    assert "channel is “new”" in table["sentence"][0]


def test_a_rise_that_the_mix_hides_is_found(rng):
    days, late = np.sort(rng.choice(YEAR, 8000)), np.arange(8000) >= 6000
    by_mail = rng.random(8000) < np.where(late, 0.25, 0.75)
    has_it = rng.random(8000) < np.where(by_mail, 0.2, 0.02) * np.where(late, 2.4, 1)
    rows = Indicators.of(np.where(has_it, 0, rng.integers(1, 10, 8000)), NAMES)
    assert found(rows, days).is_empty()
    [row] = news(found(rows, days, by_mail=by_mail)).to_dicts()
    assert (row["kind"], row["effect"]) == ("rising", pytest.approx(2.4, rel=0.15))
    assert "within the same by_mail" in row["sentence"]


def test_a_significant_but_trivial_difference_is_no_finding():
    groups = np.repeat(["a", "b"], 50_000)

    def kinds(in_a):
        main = np.repeat([0, 1, 0, 1], [in_a, 50_000 - in_a, 5000, 45_000])
        return found(Indicators.of(main, NAMES), g=groups).filter(topic=0)["kind", "repeats"].rows()

    assert kinds(6000) == []
    assert kinds(8000) == [("above", False), ("below", True)]


def test_mentions_are_tested_and_tabled_beside_main_topics(rng):
    main, groups = rng.integers(1, 10, 2000), pl.Series(np.repeat(["a", "b"], 1000))
    mentions = one_hot(main, 10) + one_hot(np.where(np.arange(2000) < 200, 0, -1), 10)
    rows = Indicators.of(main, NAMES, mentions=mentions)
    table = found(rows, g=groups)
    assert table["basis", "topic", "group"].rows() == [("mention", 0, "a"), ("mention", 0, "b")]
    shares = group_table(rows, {"g": groups}, table).filter(topic=0)
    assert shares[
        "documents", "differs", "mentions", "mention_share", "mention_differs"
    ].rows() == [
        (0, None, 200, 0.2, "above"),
        (0, None, 0, 0.0, "below"),
    ]


def test_documents_without_a_topic_or_a_group_are_not_counted():
    rows = Indicators.of(np.array([0, 1, 1, 0, -1]), ["a", "b"])
    table = shares_by(rows, pl.Series(["chat", "chat", "mail", None, "chat"]))
    assert table["group", "topic", "documents", "total", "share"].rows() == [
        ("chat", 0, 1, 2, 0.5), ("chat", 1, 1, 2, 0.5),
        ("mail", 0, 0, 1, 0.0), ("mail", 1, 1, 1, 1.0),
    ]  # fmt: skip


@pytest.mark.parametrize("loyalty", [0, 0.5, 1])
def test_intervals_cover_the_truth_however_alike_the_passages_of_a_text_are(rng, loyalty):
    clusters = np.repeat(np.arange(20_000), rng.integers(1, 12, 20_000))
    usual, other = rng.integers(10, size=20_000)[clusters], rng.integers(10, size=len(clusters))
    main = np.where(rng.random(len(clusters)) < loyalty, usual, other)
    table = shares_by(Indicators.of(main, NAMES, clusters=clusters), pl.Series(clusters // 100))
    assert 0.93 < ((table["low"] < 0.1) & (table["high"] > 0.1)).mean() < 0.975


@pytest.mark.parametrize("main", [[-1] * 4, [0] * 4, [0, 1, -1, 0]])
def test_a_tiny_input_has_no_finding(main):
    rows = Indicators.of(np.array(main), NAMES, clusters=np.array([0, 0, 1, 2]))
    groups = pl.Series(list("abab"))
    table = found(rows, YEAR[[0, 100, 200, 300]], g=groups)
    assert table.is_empty()
    assert group_table(rows, {"g": groups}, table)["differs"].count() == 0
