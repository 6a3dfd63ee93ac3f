"""Gathering the tables of a report. Whatever they quote from the input is masked here."""

import polars as pl

from topicsieve.analysis import methods, topics
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.breakdown import Breakdown
from topicsieve.analysis.census import Census
from topicsieve.analysis.folder import CATEGORIES, GROUPS, PERIODS, TOPICS
from topicsieve.report.topic_page import Findings
from topicsieve.tables.periods import recent_trends
from topicsieve.tables.quoting import mask_columns, mask_list
from topicsieve.tables.shares import category_sizes
from topicsieve.tables.topic_warnings import find_warnings
from topicsieve.tables.topics import N_WORDS, top_word_coherence
from topicsieve.text.masking import mask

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
    "Private text": "This file holds only what the page shows. E-mail addresses and phone, card "
    "and account numbers are masked. Names are not.",
}


def gather_findings(
    assignment: Assignment,
    census: Census,
    breakdown: Breakdown,
    stability: dict[str, float],
    title: str,
) -> Findings:
    """Work out everything that is said about the topics.

    Parameters
    ----------
    assignment : Assignment
        All documents or a sample of them, for examples, coherence and similarity.
    census : Census
        The counts over all documents.
    breakdown : Breakdown
        The groups and periods of all documents.
    stability : dict of str to float
        The stability of each topic for which it was measured, by the topic's key.
    title : str

    Returns
    -------
    Findings
    """
    model = assignment.model
    coherence = top_word_coherence(
        model.components_, model.vocabulary_, model.topic_shares_, assignment.counts
    )
    table = topics.sized_topics(model, census).with_columns(coherence)
    table = mask_columns(table, "name", "category", "words", "frequent_words")
    names, words = table["name"].to_list(), topics.word_table(model, census)
    periods = breakdown.by_period(census.main, names)
    if stability:
        values = [stability.get(key) for key in model.topic_keys()]
        table = table.with_columns(pl.Series("stability", values, pl.Float64))
    if periods is not None:
        trends = recent_trends(periods, len(names))
        table = table.with_columns(pl.Series("trend", trends, pl.String))
    found = find_warnings(
        table, assignment.similarity, assignment.cohesion, words, assignment.taken
    )
    return Findings(
        title=mask(title),
        n_documents=len(census.main),
        unit="document" if assignment.owners is None else "passage",
        topics=table,
        categories=category_sizes(table),
        words=mask_columns(words, "word"),
        examples=topics.examples(assignment, is_sample=len(assignment.corpus) < len(census.main)),
        warnings=mask_columns(pl.concat([model.warnings_, found]), "message"),
        input_warnings=[(label, mask_list(message)) for label, message in breakdown.warnings],
        inner=mask_columns(topics.inner_topics(model), "words"),
        similarity=assignment.similarity,
        tree=topics.tree(model, assignment.similarity),
        groups=breakdown.masked().by_group(census.main, names),
        periods=periods,
        period=breakdown.period,
        methods=_methods(assignment, census, breakdown),
    )


def summary_tables(findings: Findings) -> dict[str, pl.DataFrame]:
    """Return the tables of topics, categories, groups and periods, by the names of their files."""
    first = example_table(findings).unique("topic", keep="first").select("topic", example="passage")
    warnings = _warnings_by_topic(findings)
    table = findings.topics.join(warnings, on="topic", how="left").join(
        first, on="topic", how="left"
    )
    categories = findings.categories
    if categories is not None:
        categories = categories.with_columns(
            pl.col("topics").cast(pl.List(pl.String)).list.join(", ")
        )
    tables = {
        TOPICS: table.select(pl.exclude("warning_messages"), "warning_messages").sort("topic"),
        CATEGORIES: categories,
        GROUPS: findings.groups,
        PERIODS: findings.periods,
    }
    return {name: table for name, table in tables.items() if table is not None}


def example_table(findings: Findings) -> pl.DataFrame:
    """Return the typical and random documents: topic, kind, document and passage."""
    rows = [
        (row["topic"], row["kind"], row["id"], "".join(text for text, _ in row["pieces"]))
        for row in findings.examples
    ]
    schema = {"topic": pl.Int64, "kind": pl.String, "document": pl.String, "passage": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def _warnings_by_topic(findings: Findings) -> pl.DataFrame:
    """Return the labels and the messages of all that bears on each topic, joined into two cells.

    A row of a table travels alone, so it repeats the warnings about the whole model and, if it
    shows a trend, those about the dates.
    """
    about_dates = [warning for warning in findings.input_warnings if warning[0] == "dates"]
    rows = []
    for topic in findings.topics.iter_rows(named=True):
        bearing = findings.warnings.filter(
            pl.col("topic").fill_null(-1).is_in([-1, topic["topic"]])
        )
        pairs = bearing.select("warning", "message").rows()
        if pairs := pairs + (about_dates if topic.get("trend") else []):
            labels, messages = zip(*pairs, strict=True)
            rows.append((topic["topic"], ", ".join(dict.fromkeys(labels)), " ".join(messages)))
    schema = {"topic": pl.Int64, "warnings": pl.String, "warning_messages": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def _methods(
    assignment: Assignment, census: Census, breakdown: Breakdown
) -> dict[str, methods.Facts]:
    base, edits = assignment.model.unedited, assignment.model.edits_
    read = methods.input_facts(assignment.corpus.source, census.n_rows)
    if base.passage_length_ is not None:
        read["Passages"] = (
            f"{len(census.main):,} of about {base.passage_length_:,} words. They count as the "
            "documents in every size and interval, as if they were independent."
        )
    read |= {f"Flagged “{flag}”": f"{count:,}" for flag, count in sorted(census.flags.items())}
    if len(assignment.corpus) < len(census.main):
        read["Sample"] = (
            f"Examples, coherence and similarity come from {len(assignment.corpus):,} documents, "
            "drawn evenly from the topics. All counts are of all documents."
        )
    why = "chosen from the data" if base.get_params().get("n_topics") == "auto" else "as asked"
    record = {
        "Input": read | breakdown.date_facts(),
        "Text": methods.text_facts(base.pipeline_),
        "Model": {
            "Kind": type(base).__name__,
            "Topics": f"{len(base.components_)}, {why}",
            **methods.theme_facts(base),
            "Settings": methods.settings(base),
        },
        "Edits": {f"Edit {number}": mask_list(edit.note) for number, edit in enumerate(edits, 1)},
        "Definitions": _DEFINITIONS,
        "Software": methods.software_facts(),
    }
    return {heading: facts for heading, facts in record.items() if facts}
