"""The report on a topic model, and its short form for notebooks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from topicsieve.effects.outcome import decimals_for
from topicsieve.report import charts
from topicsieve.report.opening import Row, opening, section_of
from topicsieve.report.rendering import render, render_fragment
from topicsieve.report.tables import ReportTables
from topicsieve.tables.quoting import mask_columns
from topicsieve.text.masking import mask

# A topic is rare with at most this share of the documents, and at most half of an even share.
_RARE_SHARE = 0.02
_RARE_TOPICS = 6  # Listed as easy to miss where there is no short list of subtopics.
_FEW = 5  # With fewer documents, as in a later file, an entry goes to the end of the short list.
_MOST_GROUPS = 12  # The columns that fit across a sheet of paper.
# The most subtopics that get a quote, and findings that a section lists. More would make the report
# on a large collection too heavy for e-mail.
_QUOTED_SUBTOPICS, _LISTED_FINDINGS = 600, 100
_CHARTED_CHANGES = 6
_MANY_MISFITS = 0.06  # Twice the usual share of documents that fit no topic. More get a warning.
_NOTEBOOK_ROWS = 200
# The section on whose findings each kind of warning about the input bears. Others bear on all.
_WARNED_SECTIONS = {"dates": "time", "set aside": "time", "groups": "groups", "outcome": "outcome"}
# A warning may end on the option that deals with it, which is of no use to a reader.
_ADVICE = re.compile(r"[.;] [^.;]* --[a-z].*")
_TWIN = re.compile(r"(?<=same words as )topic (\d+)")  # A reader knows topics by name.
# What a topic or subtopic has only after an edit, or with dates, an outcome or an earlier file.
_OPTIONAL = dict.fromkeys(
    ("description", "category", "trend", "burst", "outcome_mean", "outcome_differs", "stability")
)


def topic_page(tables: ReportTables, quotes: str = "some", documents: Sequence[Row] = ()) -> str:
    """Return the report as HTML.

    ``quotes`` says how much text ``tables`` holds. With "all", ``documents`` has every one, as an
    example of its topic or of -1.
    """
    found = [_split(row) for row in tables.findings.filter(repeats=False).to_dicts()]
    subtopics = _subtopics(tables, found, quoted=not documents)
    topics = _topics(tables, found, subtopics, documents)
    by_size = sorted(topics, key=lambda topic: -topic["documents"])
    general = tables.warnings.filter(pl.col("topic").is_null())
    is_arbitrary = general["warning"].str.contains("arbitrary").any()
    outcome, groupings = _outcome(tables), _groupings(tables.groups)
    asked = {
        "changes": "in_fit" in tables.topics,
        "time": topics[0]["chart"],
        "groups": groupings,
        "outcome": outcome,
    }
    sections = {name for name, is_there in asked.items() if is_there}
    warnings = defaultdict(list, {"all": general["message"].to_list()})
    for label, message in tables.input_warnings:
        section = _WARNED_SECTIONS.get(label, "all")
        warnings[section if section in sections else "all"].append(_ADVICE.sub(".", message))
    by_section = _by("section", found)
    shown = [*tables.examples, *(row["example"] for row in subtopics if row["example"])]
    n_new_themes = sum(row["kind"] == "new" for row in found)  # Each one's sentence has a quote.
    return render(
        "topics.html",
        script="report/main.js",
        tables=tables,
        title=tables.title,
        methods=tables.methods,
        unit=tables.unit,
        n_assigned=tables.topics["documents"].sum(),
        quotes=quotes,
        n_quoted=len({example["document"] for example in shown}) + n_new_themes,
        sections=sections,
        blocks=opening(found, sections, outcome, sought_new=tables.new_theme is not None),
        found=by_section,
        most_listed=_LISTED_FINDINGS,
        warnings=warnings,
        many_misfits=_MANY_MISFITS,
        model_warnings=general["message"].to_list(),
        topics=by_size,
        by_number=topics,
        subtopics={row["subtopic"]: row for row in subtopics},
        categories=_categories(tables, by_size),
        widest=max(max(t["main_share"], t["mention_share"]) for t in topics) or 1,
        rare=[] if is_arbitrary else _rare(topics, subtopics),
        changes=_charted_changes(tables, by_section["time"], topics) if asked["time"] else [],
        groupings=groupings,
        outcome=outcome,
        unassigned=_by("topic", documents)[-1],
    )


def _split(finding: Row) -> Row:
    """Add a finding's section, and its sentence in three parts, of which the name is the second."""
    parts = finding["sentence"].partition(f"“{finding['name']}”")
    return {**finding, "section": section_of(finding), "parts": parts}


def _topics(
    tables: ReportTables, found: list[Row], subtopics: list[Row], documents: Sequence[Row]
) -> list[Row]:
    """Gather, for each topic, its rows of every table."""
    names = tables.topics["name"]

    def with_name(message: str) -> str:
        return _TWIN.sub(lambda twin: f"“{names[int(twin[1])]}”", message)

    warnings = tables.warnings.to_dicts()
    lists = {
        "warnings": [{**row, "message": with_name(row["message"])} for row in warnings],
        "word_rows": tables.words.to_dicts(),
        "examples": tables.examples,
        "subtopics": subtopics,
        "found": found,
        "all_documents": documents,
    }
    grouped = {name: _by("topic", rows) for name, rows in lists.items()}
    periods, topics = tables.periods, []
    is_timed = periods is not None and periods["period"].n_unique() > 1
    timelines = periods.partition_by("topic") if periods is not None and is_timed else []
    for number, topic in enumerate(tables.topics.to_dicts()):
        own = {name: rows[number] for name, rows in grouped.items()}
        changes = (row for row in own["found"] if row["since"] and row["level"] == "topic")
        change = next((row for row in changes if row["basis"] == "main"), None)
        chart = charts.timeline(timelines[number], tables.period, change) if timelines else None
        topics.append({**_OPTIONAL, **topic, **own, "subtopic": None, "chart": chart})
    return topics


def _subtopics(tables: ReportTables, found: list[Row], *, quoted: bool) -> list[Row]:
    """Return the subtopics that have documents, the largest first, each with any example."""
    if tables.subtopics is None:
        return []
    table = tables.subtopics.filter(pl.col("documents") > 0)
    rows = table.sort("documents", descending=True, maintain_order=True).to_dicts()
    named = {row["subtopic"] for row in found}
    by_need = sorted(rows, key=lambda row: (not row["easy_to_miss"], row["subtopic"] not in named))
    needed = [row for row in by_need[:_QUOTED_SUBTOPICS] if quoted or row["easy_to_miss"]]
    examples = {row["subtopic"]: row for row in tables.subtopic_examples}
    examples = {row["subtopic"]: examples.get(row["subtopic"], {}) for row in needed}
    return [{**_OPTIONAL, **row, "example": examples.get(row["subtopic"])} for row in rows]


def _rare(topics: list[Row], subtopics: list[Row]) -> list[Row]:
    """Return the short list of subtopics or, lacking one, rare topics, the rising ones first."""
    if short_list := [row for row in subtopics if row["easy_to_miss"]]:
        return sorted(short_list, key=lambda row: (row["documents"] < _FEW, row["easy_to_miss"]))
    most = min(_RARE_SHARE, 0.5 / len(topics))
    rare = [row for row in topics if 0 < row["main_share"] <= most and not row["warnings"]]
    rare.sort(key=lambda row: (row["trend"] != "rising", -(row["coherence"] or 0)))
    return [{**row, "example": next(iter(row["examples"]), None)} for row in rare[:_RARE_TOPICS]]


def _categories(tables: ReportTables, topics: list[Row]) -> list[tuple[str | None, list[Row]]]:
    """Return each category with its topics, and last None with any that are in none."""
    members = _by("category", topics)
    names = [] if tables.categories is None else tables.categories["category"].to_list()
    return [(name, members[name]) for name in (*names, None) if members[name]]


def _charted_changes(
    tables: ReportTables, changes: list[Row], topics: list[Row]
) -> list[tuple[Row, Row]]:
    """Return the first findings over time, each with its chart."""

    def chart(finding: Row) -> Row:
        if finding["level"] == "topic":
            return dict(topics[finding["topic"]]["chart"])
        assert tables.subtopic_periods is not None
        rows = tables.subtopic_periods.filter(subtopic=finding["subtopic"])
        return charts.timeline(rows, tables.period, finding)

    by_main = [row for row in changes if row["basis"] == "main"]
    return [(row, chart(row)) for row in by_main[:_CHARTED_CHANGES]]


def _groupings(groups: pl.DataFrame | None) -> list[Row]:
    """Return, for each column, the cells of its largest groups by topic."""
    groupings = []
    for table in [] if groups is None else groups.partition_by("column"):
        sizes = table.unique("group", maintain_order=True)
        shown = sizes.sort("total", descending=True, maintain_order=True).head(_MOST_GROUPS)
        cells = table.filter(pl.col("group").is_in(shown["group"].to_list()))
        groupings.append(
            {
                "column": table["column"][0],
                "cells": _by("topic", cells.to_dicts()),
                "left_out": len(sizes) - len(shown),
            }
        )
    return groupings


def _outcome(tables: ReportTables) -> Row | None:
    """Return the outcome's name and good end, and its chart, with the costliest topic first."""
    if tables.outcomes is None or tables.outcome is None:
        return None
    name, better = tables.outcome
    table = tables.outcomes.filter(level="topic", basis="main").drop_nulls("mean")
    if table.is_empty():
        return None
    # A text in passages can have several topics, so the topics' own means do not add up to it.
    overall = table.select((pl.col("rest") + pl.col("impact")).mean().fill_null(pl.mean("mean")))
    table = table.sort("impact", descending=better != "higher", nulls_last=True)
    return {
        "name": name,
        "better": better,
        "decimals": decimals_for(table),
        **charts.ranges(table.to_dicts(), overall.item()),
    }


def _by(key: str, rows: Iterable[Row]) -> dict[object, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[key]].append(row)
    return grouped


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
