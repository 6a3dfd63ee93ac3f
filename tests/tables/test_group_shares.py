import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from topicsieve import TopicSieveWarning
from topicsieve.tables.group_shares import as_groups, shares_by, wilson_interval
from topicsieve.tables.periods import recent_trends


@pytest.mark.parametrize(("hits", "total"), [(0, 10), (3, 1000), (50, 100), (7, 7)])
def test_intervals_are_wilsons(hits, total):
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert wilson_interval(np.array(hits), np.array(total)) == pytest.approx(expected, abs=1e-6)


def test_documents_without_a_topic_count_in_no_group():
    groups, _ = as_groups(pl.Series(["chat", "chat ", "mail", None, "", "chat"]))
    table = shares_by(groups, np.array([0, 1, 1, 0, 0, -1]), ["a", "b"])
    assert table.select("group", "topic", "documents", "total", "share").rows() == [
        ("(blank)", 0, 2, 2, 1.0), ("(blank)", 1, 0, 2, 0.0),
        ("chat", 0, 1, 2, 0.5), ("chat", 1, 1, 2, 0.5),
        ("mail", 0, 0, 1, 0.0), ("mail", 1, 1, 1, 1.0),
    ]  # fmt: skip


def test_accidents_of_typing_make_no_group():
    cells = pl.Series(
        "channel", ["Web form", "web  form", "Web form", "WEB FORM.", "Ｗｅｂ form", "Web"]
    )
    with pytest.warns(TopicSieveWarning, match='"web  form" as "Web form"'):
        assert as_groups(cells)[0].to_list() == ["Web form"] * 5 + ["Web"]


def test_only_a_clear_change_is_a_trend():
    sizes = [[900, 0, 97, 3]] * 3 + [[940, 30, 24, 6]]
    periods = pl.Series(np.repeat(np.arange(4), 1000))
    main = np.concatenate([np.repeat(np.arange(4), row) for row in sizes])
    assert recent_trends(shares_by(periods, main, list("abcd")), 4) == [
        None,
        "rising",
        "falling",
        None,
    ]
