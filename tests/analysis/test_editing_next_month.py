"""Edits to the results of new documents, which are compared with those of the fit."""

import polars as pl

import topicsieve as ts
from ticket_analysis import TICKETS, known_model

REFUNDS = pl.concat([TICKETS.head(600), TICKETS.tail(1900).filter(theme="refund")])


def changes(analysis):
    return analysis.findings().filter(pl.col("kind").is_in(["more", "fewer"]))["topic", "reference"]


def test_labels_keep_the_changes_and_a_merge_says_that_it_leaves_them_out(tmp_path):
    analysis = ts.Analysis(known_model(), REFUNDS, compare_with_fit=True)
    assert len(expected := changes(analysis)) > 0
    assert changes(analysis.rename(9, "Bills").categorise([0], "Post")).equals(expected)

    merged = analysis.merge([8, 9]).rename(0, "Late")
    merged.save(tmp_path)
    assert "in_fit" not in ts.Analysis.open(tmp_path).topics()
    assert "not compared with the fit" in (tmp_path / "report.html").read_text("utf-8")
    assert changes(merged.undo().undo()).equals(expected)
