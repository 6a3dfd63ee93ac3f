"""The report on a topic model, and its short form for notebooks."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import largest
from topicsieve.findings.report_tables import Findings
from topicsieve.report import charts
from topicsieve.report.rendering import render, render_fragment
from topicsieve.tables.quoting import mask_columns
from topicsieve.text.masking import mask

# A topic is rare with at most this share of the documents, and at most half of an even share.
_RARE_SHARE = 0.02
_FEATURED = 4  # Topics under "Easy to miss" where there is no short list: one row of cards.
_GROUPS_IN_TABLE, _GROUPS_IN_TOPIC = 12, 6  # The most groups that fit each place.

Row = dict[str, Any]
_NOTEBOOK_ROWS = 200


def topic_page(findings: Findings) -> str:
    """Return the report as HTML."""
    tree = findings.tree
    of_model = findings.warnings.filter(pl.col("topic").is_null()).drop("topic").rows()
    arbitrary = any("arbitrary" in label for label, _ in of_model)
    n_assigned = int(findings.topics["documents"].sum())
    rare_share = min(_RARE_SHARE, 0.5 / len(findings.topics))
    groupings = _groupings(findings.groups)
    topics = _topic_rows(findings, max(n_assigned, 1))
    subtopics = _subtopic_rows(findings)
    short_list = [] if arbitrary else [row for row in subtopics if row["easy_to_miss"]]
    subtopics_of = _by_topic(subtopics)
    for topic, family in zip(topics, tree.families, strict=True):
        topic["family"] = family
        topic["subtopics"] = subtopics_of[topic["topic"]]
        topic["rare"] = 0 < topic["size"] <= rare_share
        topic["groupings"] = [_within_topic(grouping, topic["topic"]) for grouping in groupings]
    by_size = sorted(topics, key=lambda topic: -topic["documents"])
    periods = findings.periods
    timed = periods is not None and periods["period"].n_unique() > 1
    return render(
        "topics.html",
        script="topics.js",
        title=findings.title,
        n_documents=findings.n_documents,
        unit=findings.unit,
        n_assigned=n_assigned,
        categories=[] if findings.categories is None else findings.categories.to_dicts(),
        topics=by_size,
        topics_by_number=topics,
        largest=max(by_size[0]["documents"], 1),
        rare_share=rare_share,
        featured=[] if arbitrary or short_list else _featured(topics),
        short_list=sorted(short_list, key=lambda row: row["easy_to_miss"]),
        leaves=[topics[number] for number in tree.order],
        branches=charts.branches(tree),
        groupings=groupings,
        timeline=charts.timeline(periods, findings.period) if periods is not None and timed else {},
        model_warnings=of_model,
        input_warnings=findings.input_warnings,
        methods=findings.methods,
    )


def _topic_rows(findings: Findings, n_assigned: int) -> list[Row]:
    """Gather, for each topic, its rows of every table."""
    topics = findings.topics.with_columns(size=pl.col("documents") / n_assigned)
    words, warnings = _by_topic(findings.words.to_dicts()), _by_topic(findings.warnings.to_dicts())
    examples = _by_topic(findings.examples)
    to_others = findings.similarity * (1 - np.eye(len(topics)))
    return [
        {
            "trend": "",
            "category": None,
            **topic,
            "word_rows": words[number],
            "warnings": warnings[number],
            "typical": [row for row in examples[number] if row["kind"] == "typical"],
            "random": [row for row in examples[number] if row["kind"] == "random"],
            "nearest": [(i, to_others[number, i]) for i in largest(to_others[number], 3)],
        }
        for number, topic in enumerate(topics.to_dicts())
    ]


def _subtopic_rows(findings: Findings) -> list[Row]:
    """Return the subtopics that have documents, the largest first, each with any example."""
    if findings.subtopics is None:
        return []
    examples = {row["subtopic"]: row for row in findings.subtopic_examples}
    table = findings.subtopics.filter(pl.col("documents") > 0)
    rows = table.sort("documents", descending=True, maintain_order=True).to_dicts()
    return [{"trend": None, **row, "example": examples.get(row["subtopic"])} for row in rows]


def _by_topic(rows: list[Row]) -> dict[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["topic"]].append(row)
    return grouped


def _featured(topics: list[Row]) -> list[Row]:
    """Pick rare topics with no warning: rising ones, then those least like any other."""

    def rank(topic: Row) -> tuple[bool, float]:
        similarity = topic["nearest"][0][1] if topic["nearest"] else 0
        return topic["trend"] != "rising", similarity - (topic["coherence"] or 0)

    sound = [topic for topic in topics if topic["rare"] and not topic["warnings"]]
    return sorted(sound, key=rank)[:_FEATURED]


def _groupings(groups: pl.DataFrame | None) -> list[Row]:
    """Return, for each column, the cells of its largest groups by topic."""
    groupings = []
    for table in [] if groups is None else groups.partition_by("column"):
        sizes = table.unique("group", maintain_order=True)
        shown = sizes.sort("total", descending=True, maintain_order=True).head(_GROUPS_IN_TABLE)
        cells = table.filter(pl.col("group").is_in(shown["group"].to_list()))
        groupings.append(
            {
                "column": table["column"][0],
                "cells": _by_topic(cells.to_dicts()),
                "left_out": len(sizes) - len(shown),
            }
        )
    return groupings


def _within_topic(grouping: Row, topic: int) -> Row:
    """Return the groups in which the interval of a topic's share has the highest lower bound."""
    cells = sorted(grouping["cells"][topic], key=lambda cell: -cell["low"])[:_GROUPS_IN_TOPIC]
    cells.sort(key=lambda cell: -cell["share"])
    return {"column": grouping["column"], "cells": cells, "top": max(c["high"] for c in cells)}


def notebook_table(title: str, topics: pl.DataFrame) -> str:
    """Return the HTML that a notebook shows for a table of topics, the largest first."""
    topics = mask_columns(topics, "name", "words")
    ordered = topics.sort("documents", descending=True, maintain_order=True)
    return render_fragment(
        "notebook.html",
        title=mask(title),
        topics=ordered.head(_NOTEBOOK_ROWS).to_dicts(),
        n_topics=len(topics),
        largest=max(ordered["documents"][0], 1),
    )
