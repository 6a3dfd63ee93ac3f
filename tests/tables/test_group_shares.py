import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from topicsieve import TopicSieveWarning
from topicsieve.tables.group_shares import as_groups, wilson_interval


@pytest.mark.parametrize(("hits", "total"), [(0, 10), (3, 1000), (50, 100), (7, 7)])
def test_intervals_are_wilsons(hits, total):
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert wilson_interval(np.array(hits), np.array(total)) == pytest.approx(expected, abs=1e-6)


def test_accidents_of_typing_make_no_group():
    cells = pl.Series(
        "channel", ["Web form", "web  form", "Web form", "WEB FORM.", "Ｗｅｂ form", "Web"]
    )
    with pytest.warns(TopicSieveWarning, match='"web  form" as "Web form"'):
        assert as_groups(cells)[0].to_list() == ["Web form"] * 5 + ["Web"]
