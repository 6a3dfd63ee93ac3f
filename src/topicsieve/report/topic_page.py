"""The report on a topic model."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Floats
from topicsieve.report import charts
from topicsieve.report.rendering import render
from topicsieve.scores.topics import largest
from topicsieve.tables.shares import wilson_interval
from topicsieve.tables.tree import topic_tree

# A topic is rare with at most this share of the documents, and at most half of an even share.
_RARE_SHARE = 0.02
_FEATURED = 4
_GROUPS_IN_TABLE, _GROUPS_IN_TOPIC = 12, 6
_INDEX_BYTES = 2_000_000  # The search index is cut here, so that the file can go by e-mail.

Row = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    """The tables that a report shows. All but ``categories`` and ``index`` are by ``topic``."""

    title: str
    n_documents: int
    unit: str  # What is counted: "document" or "passage".
    topics: pl.DataFrame  # name, documents, coherence, and perhaps category, trend and stability.
    categories: pl.DataFrame | None
    words: pl.DataFrame  # word, documents, elsewhere.
    examples: list[Row]  # kind, label, pieces.
    cautions: pl.DataFrame  # warning, reason.
    inner: pl.DataFrame  # words, share.
    similarity: Floats
    groups: pl.DataFrame | None
    periods: pl.DataFrame | None
    period: str
    index: pl.DataFrame
    methods: dict[str, dict[str, str]]


def topic_page(findings: Findings) -> str:
    """Return the report as HTML."""
    tree = topic_tree(findings.similarity)
    n_assigned = int(findings.topics["documents"].sum())
    rare_share = min(_RARE_SHARE, 0.5 / len(findings.topics))
    groupings = _groupings(findings.groups)
    topics = _topic_rows(findings, max(n_assigned, 1))
    for topic, family in zip(topics, tree.families, strict=True):
        topic["family"] = family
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
        featured=_featured(topics),
        leaves=[topics[number] for number in tree.order],
        branches=charts.branches(tree),
        groupings=groupings,
        timeline=charts.timeline(periods, findings.period) if periods is not None and timed else {},
        index=_packed_index(findings.index),
        methods=findings.methods,
    )


def _topic_rows(findings: Findings, n_assigned: int) -> list[Row]:
    """Gather, for each topic, its rows of every table."""
    documents = findings.topics["documents"].to_numpy()
    low, high = wilson_interval(documents, np.array(n_assigned))
    topics = findings.topics.with_columns(size=documents / n_assigned, low=low, high=high)
    words, cautions, inner = (
        _by_topic(table.to_dicts()) for table in (findings.words, findings.cautions, findings.inner)
    )
    examples = _by_topic(findings.examples)
    to_others = findings.similarity * (1 - np.eye(len(topics)))
    return [
        {
            "trend": "",
            "category": None,
            **topic,
            "word_rows": words[number],
            "cautions": cautions[number],
            "inner": inner[number],
            "typical": [row for row in examples[number] if row["kind"] == "typical"],
            "random": [row for row in examples[number] if row["kind"] == "random"],
            "nearest": [(i, to_others[number, i]) for i in largest(to_others[number], 3)],
        }
        for number, topic in enumerate(topics.to_dicts())
    ]


def _by_topic(rows: list[Row]) -> dict[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["topic"]].append(row)
    return grouped


def _featured(topics: list[Row]) -> list[Row]:
    """Pick rare topics with no warning: rising ones, then those least like any other."""

    def rank(topic: Row) -> tuple[bool, float]:
        likeness = topic["nearest"][0][1] if topic["nearest"] else 0
        return topic["trend"] != "rising", likeness - (topic["coherence"] or 0)

    sound = [topic for topic in topics if topic["rare"] and not topic["cautions"]]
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
    """Return the groups in which a topic is most surely large."""
    cells = sorted(grouping["cells"][topic], key=lambda cell: -cell["low"])[:_GROUPS_IN_TOPIC]
    cells.sort(key=lambda cell: -cell["share"])
    return {"column": grouping["column"], "cells": cells, "top": max(c["high"] for c in cells)}


def _packed_index(index: pl.DataFrame) -> list[str]:
    """Return entries such as "3;0,4;2,1;wasp": documents, topics, their holders, and the word."""
    lists = (pl.col(name).cast(pl.List(pl.String)).list.join(",") for name in ("topics", "holders"))
    entries = index.select(pl.concat_str("documents", *lists, "word", separator=";")).to_series()
    return entries.filter((entries.str.len_bytes() + 3).cum_sum() <= _INDEX_BYTES).to_list()
