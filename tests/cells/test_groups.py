import polars as pl
import pytest

from topicsieve import TopicSieveWarning
from topicsieve.cells.groups import as_groups


def test_accidents_of_typing_make_no_group():
    cells = pl.Series(
        "channel", ["Web form", "web  form", "Web form", "WEB FORM.", "Ｗｅｂ form", "Web"]
    )
    with pytest.warns(TopicSieveWarning, match='"web  form" as "Web form"'):
        assert as_groups(cells)[0].to_list() == ["Web form"] * 5 + ["Web"]
