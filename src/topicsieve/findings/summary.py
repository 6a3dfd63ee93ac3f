"""The table of findings, and what it adds to the tables of topics, subtopics and groups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from topicsieve.findings.decision import Tests, decide
from topicsieve.findings.groups import shares_by
from topicsieve.findings.indicators import Indicators

_OVER_TIME = pl.col("question").is_in(["trend", "burst", "mix"])
_COLUMNS = (
    *("kind", "level", "basis", "topic", "subtopic", "name", "column", "group", "since", "until"),
    *("documents", "value", "reference", "effect", "p_adjusted", "repeats", "sentence"),
)


def findings_table(indicators: Indicators, tests: Sequence[Tests]) -> pl.DataFrame:
    """Return a row for each finding, in the order in which to read them.

    The questions take turns, each with its most important finding, and those with stronger evidence
    more often. Repeats come last. docs/findings.md describes the columns.
    """
    found = decide(indicators, tests)
    # An item has one account of its course: that with the lowest p-value, but the mix of groups
    # only if nothing is left within them.
    accounts = found.filter(_OVER_TIME).sort(pl.col("question") == "mix", "log_p")
    found = pl.concat([accounts.unique("item", keep="first"), found.filter(~_OVER_TIME)])
    found = found.with_columns(repeats=_repeats()).sort(-pl.col("importance"), "item", "group")
    turn = (pl.int_range(pl.len()) + 1) / (-pl.col("log_p")).sqrt()
    turn = turn.cum_max().over("question", "column", "repeats")
    found = found.sort("repeats", pl.col("question") == "mix", turn, maintain_order=True)
    return found.select(_COLUMNS)


def _repeats() -> pl.Expr:
    """Mark the findings that tell a reader nothing beyond another.

    These are those of a subtopic, or of a topic's mentions, that its main topic has too, and that a
    group has less of what another has more of.
    """
    kind, since, until = pl.col("kind"), pl.col("since"), pl.col("until")
    is_main = (pl.col("level") == "topic") & (pl.col("basis") == "main")
    same = is_main.any().over("topic", "kind", "column", "group") & (kind != "burst")
    start, end = (
        day.filter(is_main & (kind == "burst")).first().over("topic") for day in (since, until)
    )
    in_its_burst = kind.is_in(["burst", "rising"]) & since.is_between(start, end.fill_null(since))
    mirrored = (kind == "below") & (kind == "above").any().over("item", "column")
    asked = pl.col("question").replace("burst", "trend")
    by_main = (pl.col("basis") == "main").any().over("topic", "subtopic", asked, "column", "group")
    echo = (~is_main & (same | in_its_burst.fill_null(False))) | mirrored
    return echo | ((pl.col("basis") == "mention") & by_main)


def with_trends(table: pl.DataFrame, findings: pl.DataFrame) -> pl.DataFrame:
    """Add ``trend``, ``since`` and ``burst`` to the table of topics or of subtopics.

    A burst that has not ended is a rising trend too.
    """
    level = "subtopic" if "subtopic" in table else "topic"
    kind, lasts = pl.col("kind"), pl.col("until").is_null()
    courses = findings.filter(kind.is_in(["rising", "falling", "burst"]), level=level, basis="main")
    courses = courses.select(
        pl.col(level).cast(table[level].dtype),
        trend=pl.when(lasts).then(kind.replace("burst", "rising")),
        since=pl.when(lasts).then("since"),
        burst=pl.when(kind == "burst").then("since"),
    )
    return table.join(courses, level, "left", maintain_order="left")


def group_table(
    indicators: Indicators, groups: Mapping[str, pl.Series], findings: pl.DataFrame
) -> pl.DataFrame | None:
    """Return the topics' shares in each group of each column, with ``differs``, if there is one."""
    keys = ["group", "basis", "topic"]
    differences = findings.filter(pl.col("kind").is_in(["above", "below"]), level="topic")
    tables = []
    for column, cells in groups.items():
        shares = shares_by(indicators.of_topics(), cells).cast({"group": pl.String})
        marks = differences.filter(column=column).select(*keys, differs="kind")
        marked = _side_by_side(shares.join(marks, keys, "left", maintain_order="left"))
        tables.append(marked.select(pl.lit(column).alias("column"), pl.all()))
    return pl.concat(tables) if tables else None


def period_table(indicators: Indicators, periods: pl.Series | None) -> pl.DataFrame | None:
    """Return the topics' shares in each period, named by its first day, if there are dates."""
    if periods is None:
        return None
    return _side_by_side(shares_by(indicators.of_topics(), periods)).rename({"group": "period"})


def subtopic_periods(
    indicators: Indicators, periods: pl.Series | None, findings: pl.DataFrame
) -> pl.DataFrame | None:
    """Return the shares in each period of the subtopics that have a finding over time."""
    changed = findings.drop_nulls(["subtopic", "since"])["subtopic"]
    if periods is None or changed.is_empty():
        return None
    items = indicators.items.filter(pl.col("subtopic").is_in(changed.implode()), basis="main")
    own = replace(indicators, matrix=indicators.matrix[:, items["item"].to_numpy()], items=items)
    return shares_by(own, periods).rename({"group": "period"})


def _side_by_side(shares: pl.DataFrame) -> pl.DataFrame:
    """Put the figures by mention, if any, beside those by main topic."""
    shares = shares.drop("level", "subtopic", "item")
    main, mentions = (shares.filter(basis=basis).drop("basis") for basis in ("main", "mention"))
    if mentions.is_empty():
        return main
    figures = pl.exclude("group", "topic", "name", "documents", "total").name.prefix("mention_")
    return main.hstack(mentions.select(pl.col("documents").alias("mentions"), figures))
