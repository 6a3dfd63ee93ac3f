import polars as pl
import pytest

import topicsieve as ts
from topicsieve.classification.label_cells import join_labels, split_labels

FEES = "Fees, charges and interest"


def split(cells, separator="auto"):
    return split_labels(pl.Series("tags", cells), separator)[0].to_list()


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["billing", "login", "billing, login"], ["billing", "login"]),
        (["Billing", "login", "billing,Login"], ["billing", "Login"]),
        (["a, b", "b, c", "c, a"], ["c", "a"]),
        (
            ["a, b, x", "a, c, y", "a, d, z", "b, x", "c, y", "d, z", "a, x", "a, y", "a, z"],
            ["a", "z"],
        ),
        (["a", "b", "a, b", " , "], None),
        (["a;", "b;", "a;b;"], ["a", "b"]),
        (["a", "b", "a\r\nb"], ["a", "b"]),
        (["账单", "登录", "账单、登录"], ["账单", "登录"]),
        (["a", "b", "c", "a; b", "b, c"], ["b", "c"]),
        (["Login", FEES, f"{FEES}; Login"], [FEES, "Login"]),
        (["Login", FEES, f"Login, {FEES}"], ["Login", FEES]),
        (["Login", "Fees", FEES, f"Login, {FEES}"], ["Login", FEES]),
        (["a (b, c)", "over 1,000", "a (b, c), over 1,000"], ["a (b, c)", "over 1,000"]),
    ],
)
def test_cells_are_cut_where_the_pieces_are_labels_elsewhere(cells, last):
    with pytest.warns(ts.TopicSieveWarning, match="read as several to a row"):
        assert split([None, " ", *cells])[:: len(cells) + 1] == [None, last]


@pytest.mark.parametrize(
    "cells", [["Login", FEES], ["Science, Technology, Communications", "Health"], ["Fees", FEES]]
)
def test_a_label_that_holds_a_comma_stays_whole_and_that_is_said(cells):
    kept, reading = split_labels(pl.Series(cells), "auto")
    assert kept.to_list() == cells
    assert "kept whole" in reading


@pytest.mark.parametrize(
    "cells",
    [
        ["Loans, late", "Loans, other", "Cards, late", "Cards, other"],
        ["Loans", "Loans, Late", "Cards"],
        ["Paris, France", "Lyon, France", "France"],
    ],
)
def test_unclear_cells_stay_whole_until_the_option_settles_it(cells):
    with pytest.warns(ts.TopicSieveWarning, match="may hold several labels.*--label-separator"):
        assert split(cells) == cells
    assert split(cells, None) == cells
    assert split(cells, ",") == [cell.split(", ") for cell in cells]


@pytest.mark.parametrize("cell", ["['a', 'b, c']", '["a","b, c"]', "['a' 'b, c']"])
def test_lists_that_a_program_printed_are_lists(cell):
    assert split([cell, "[]", None]) == [["a", "b, c"], [], None]


def test_a_separator_that_no_cell_has_is_reported():
    with pytest.warns(ts.TopicSieveWarning, match='No label in "tags" holds ";"'):
        assert split(["a, b", "c"], ";") == ["a, b", "c"]
    with pytest.raises(ts.InputError, match="must be text"):
        split(["a"], "")


def test_labels_are_joined_by_what_none_of_them_holds():
    joined = pl.select(join_labels(pl.lit(pl.Series([[FEES, "Login"]])), [FEES, "Login"]))
    assert joined.item() == f"{FEES}; Login"
