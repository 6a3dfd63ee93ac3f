"""Gathering the tables of a report."""

import polars as pl

from topicsieve.analysis import methods, topics
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.breakdown import Breakdown
from topicsieve.analysis.census import Census
from topicsieve.analysis.folder import CATEGORIES, GROUPS, PERIODS, TOPICS
from topicsieve.models.curated import fingerprints, history
from topicsieve.report.topic_page import Findings
from topicsieve.tables.cautions import find_cautions
from topicsieve.tables.periods import recent_trends
from topicsieve.tables.profiles import count_holders
from topicsieve.tables.search import word_index
from topicsieve.tables.shares import category_sizes
from topicsieve.tables.topics import N_WORDS, telling_coherence

_DEFINITIONS = {
    "Size": "The documents whose main topic it is. In topics.csv this is documents; share is "
    "the topic's mean share of a document, and counts mixed documents in part.",
    "Intervals": "95% Wilson intervals. They cover the chance in which documents arrived, and "
    "not the model's errors.",
    "Telling words": "Ranked by relevance: 0.6 on probability in the topic, 0.4 on lift.",
    "Coherence": f"NPMI of the {N_WORDS} telling words, counted over whole documents of "
    "this collection. From -1 (they never meet) through 0 (by chance) to 1 (always).",
    "Stability": "Where it was measured: how well the topic's shares correlate with those of the "
    "closest topic of a refit on 80% of the documents, on average. Edited topics have none.",
    "Typical documents": "Nearest to the mean tf-idf vector of the topic's documents, with "
    "near-copies left out.",
    "Rising, falling": "The last quarter of the periods against those before: the shares differ "
    "by a factor of at least 1.5, and their intervals do not overlap.",
    "Search": "Covers the words of the documents other than stop words, even those too rare for "
    "the model, as far as the file has room. It lists up to 8 topics for a word.",
}


def gather_findings(
    reading: Assignment,
    census: Census,
    breakdown: Breakdown,
    stability: dict[str, float],
    title: str,
) -> Findings:
    """Work out everything that is said about the topics. ``reading`` may be of a sample."""
    model = reading.model
    names, words = model.topic_names_, topics.word_table(model, census)
    periods = breakdown.by_period(census.main, names)
    table = topics.sized_topics(model, census).with_columns(
        telling_coherence(model.components_, model.vocabulary_, model.topic_shares_, reading.counts)
    )
    if stability:
        values = [stability.get(key) for key in fingerprints(reading.model)]
        table = table.with_columns(pl.Series("stability", values, pl.Float64))
    if periods is not None:
        table = table.with_columns(
            pl.Series("trend", recent_trends(periods, len(names)), pl.String)
        )
    return Findings(
        title=title,
        n_documents=len(census.main),
        unit="document" if reading.owners is None else "passage",
        topics=table,
        categories=category_sizes(table),
        words=words,
        examples=topics.examples(reading),
        cautions=find_cautions(table, reading.similarity, reading.cohesion, words, reading.taken),
        inner=topics.inner_topics(reading.model),
        similarity=reading.similarity,
        groups=breakdown.by_group(census.main, names),
        periods=periods,
        period=breakdown.period,
        index=_index(reading, census),
        methods=_methods(reading, census, breakdown),
    )


def summary_tables(findings: Findings) -> dict[str, pl.DataFrame]:
    """Return the tables of topics, categories, groups and periods, by the names of their files."""
    joined = pl.col("warning").str.join(", ")
    warnings = findings.cautions.group_by("topic").agg(warnings=joined)
    first = example_table(findings).unique("topic", keep="first").select("topic", example="passage")
    table = findings.topics.join(warnings, on="topic", how="left").join(
        first, on="topic", how="left"
    )
    categories = findings.categories
    if categories is not None:
        categories = categories.with_columns(
            pl.col("topics").cast(pl.List(pl.String)).list.join(", ")
        )
    tables = {
        TOPICS: table.sort("topic"),
        CATEGORIES: categories,
        GROUPS: findings.groups,
        PERIODS: findings.periods,
    }
    return {name: table for name, table in tables.items() if table is not None}


def example_table(findings: Findings) -> pl.DataFrame:
    """Return the typical and random documents: topic, kind, document and passage."""
    rows = [
        (row["topic"], row["kind"], row["label"], "".join(text for text, _ in row["pieces"]))
        for row in findings.examples
    ]
    schema = {"topic": pl.Int64, "kind": pl.String, "document": pl.String, "passage": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def _index(reading: Assignment, census: Census) -> pl.DataFrame:
    if len(reading.corpus) < len(census.main):
        return word_index(census.holders, reading.model.vocabulary_, census.main)
    holders = count_holders(reading.terms.counts, reading.main + 1, reading.n_topics + 1)
    return word_index(holders, reading.terms.words, reading.main)


def _methods(reading: Assignment, census: Census, breakdown: Breakdown) -> dict[str, methods.Facts]:
    base, edits = history(reading.model)
    read = methods.input_facts(reading.corpus.source, census.n_rows)
    if base.passage_length_ is not None:
        read["Passages"] = (
            f"{len(census.main):,} of about {base.passage_length_:,} words. They count as the "
            "documents in every size and interval, as if they were independent."
        )
    read |= {f"Flagged “{flag}”": f"{count:,}" for flag, count in sorted(census.flags.items())}
    if len(reading.corpus) < len(census.main):
        read["Sample"] = (
            f"Examples, coherence and the tree come from {len(reading.corpus):,} documents, drawn "
            "evenly from the topics. All counts are of all documents. Search has the model's words."
        )
    read |= breakdown.date_facts()
    why = "chosen from the data" if base.get_params().get("n_topics") == "auto" else "as asked"
    record = {
        "Input": read,
        "Text": methods.text_facts(base.pipeline_),
        "Model": {
            "Kind": type(base).__name__,
            "Topics": f"{len(base.components_)}, {why}",
            **methods.theme_facts(base),
            "Settings": methods.settings(base),
        },
        "Edits": {f"Edit {number}": edit.note for number, edit in enumerate(edits, 1)},
        "Definitions": _DEFINITIONS,
        "Software": methods.software_facts(),
    }
    return {heading: facts for heading, facts in record.items() if facts}
