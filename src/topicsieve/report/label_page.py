"""The report on a classifier."""

import numpy as np
import polars as pl

from topicsieve.classification.held_out import HeldOut, MultilabelHeldOut
from topicsieve.report.rendering import render
from topicsieve.tables.group_shares import wilson_interval

_MATRIX_LABELS = 30  # With more labels than this, the matrix shows the most confused ones.
_WORDS_PER_TOPIC = 4  # A label is described by the first words of each of its topics.


def label_page(
    title: str,
    *,
    n_documents: int,
    held_out: HeldOut,
    scores: pl.DataFrame,
    topics: pl.DataFrame,
    mistakes: pl.DataFrame,
    warnings: list[tuple[str, str]],
    methods: dict[str, dict[str, str]],
    quotes: str,
) -> str:
    """Return the report as HTML. ``scores`` has a row for each class, in the classes' order."""
    confusion = held_out.confusion()
    totals, predicted = held_out.totals()
    low, high = wilson_interval(confusion.diagonal(), np.maximum(totals, 1))
    rows = scores.with_columns(low=low, high=high).to_dicts()
    for row in rows:
        own = topics.filter(label=row["label"]).sort("share", descending=True)["words"]
        words = [word for listed in own for word in listed.split(", ")[:_WORDS_PER_TOPIC]]
        row["words"] = ", ".join(dict.fromkeys(words))
    errors = totals + predicted - 2 * confusion.diagonal()
    shown = np.argsort(-errors, kind="stable")[:_MATRIX_LABELS]
    shown = shown[np.lexsort((shown, -totals[shown]))]
    return render(
        "labels.html",
        script="report/main.js",
        quotes=quotes,
        title=title,
        n_documents=n_documents,
        held_out=held_out,
        several=isinstance(held_out, MultilabelHeldOut),
        classes=sorted(
            rows, key=lambda row: (row["f1"] is None, -(row["f1"] or 0), -row["documents"])
        ),
        matrix=[{**rows[i], "cells": confusion[i, shown].tolist()} for i in shown],
        mistakes=mistakes.to_dicts(),
        warnings=warnings,
        methods=methods,
    )
