import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS
from topicsieve.datasets.ticket_themes import THEMES

ROWS = TICKETS.head(300)


def label(table, column="team"):
    return ts.Labelling(ts.TopicClassifier(random_state=0), table, column)


def test_blank_rows_are_labelled_and_a_wrong_label_is_flagged_but_kept():
    extra = pl.DataFrame({"text": ["I forgot my password.", "zebra"], "team": [" billing ", ""]})
    labelling = label(pl.concat([ROWS, extra], how="diagonal"))
    table = labelling.documents()
    assert table.tail(2)["predicted_label", "final_label", "flag"].rows() == [
        ("accounts", "billing", "prediction differs"),
        (None, None, "no known word"),
    ]
    blank = table.head(300).filter(pl.col("team").is_null())
    truth = [THEMES[theme].team for theme in blank["theme"]]
    assert (blank["final_label"] == pl.Series(truth)).mean() > 0.95
    assert labelling.scores()["newly_labelled"].sum() == len(blank)


def test_labels_that_are_numbers_stay_numbers(tmp_path):
    labelling = label(
        ROWS.with_columns(code=pl.col("team").str.len_chars().cast(pl.Float64)), "code"
    )
    labelling.save(tmp_path)
    assert set(labelling.documents()["final_label"]) == {7, 8}


def test_labels_that_differ_in_case_are_one_label():
    shouted = pl.when(pl.int_range(pl.len()) < 4).then(pl.col("team").str.to_uppercase())
    with pytest.warns(ts.TopicSieveWarning, match="in several ways"):
        labelling = label(ROWS.head(100).with_columns(shouted.otherwise("team")))
    assert labelling.scores()["label"].to_list() == ["accounts", "billing", "shipping"]


def test_the_text_column_is_no_label_column():
    with pytest.raises(ts.InputError, match="holds the texts"):
        label(ROWS, "Text")
