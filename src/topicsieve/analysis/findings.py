"""Gathering the tables of a report."""

import polars as pl

from topicsieve.analysis import methods, topics
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.breakdown import Breakdown
from topicsieve.analysis.curation import history
from topicsieve.report.topic_page import Findings
from topicsieve.tables.cautions import find_cautions
from topicsieve.tables.search import word_index
from topicsieve.tables.shares import recent_trends

_DEFINITIONS = {
    "Size": "The documents whose main topic it is. In topics.csv this is documents; share is "
    "the topic's mean share of a document, and counts mixed documents in part.",
    "Intervals": "95% Wilson intervals. They cover the chance in which documents arrived, and "
    "not the model's errors.",
    "Telling words": "Ranked by relevance: 0.6 on probability in the topic, 0.4 on lift.",
    "Coherence": f"NPMI of the {topics.N_WORDS} telling words, counted over whole documents of "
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
    breakdown: Breakdown,
    flags: pl.Series,
    stability: dict[str, float],
    title: str,
) -> Findings:
    """Work out everything that is said about the topics."""
    names, words = reading.model.topic_names_, topics.word_table(reading)
    periods = breakdown.by_period(reading.main, names)
    table = topics.sized_topics(reading).with_columns(topics.coherence(reading, words))
    if stability:
        values = [stability.get(key) for key in topics.fingerprints(reading.model)]
        table = table.with_columns(pl.Series("stability", values, pl.Float64))
    if periods is not None:
        table = table.with_columns(pl.Series("trend", recent_trends(periods, len(names))))
    return Findings(
        title=title,
        n_documents=len(reading.corpus),
        topics=table,
        words=words,
        examples=topics.examples(reading),
        cautions=find_cautions(table, reading.similarity),
        inner=topics.inner_topics(reading.model),
        similarity=reading.similarity,
        groups=breakdown.by_group(reading.main, names),
        periods=periods,
        period=breakdown.period,
        index=word_index(reading.terms.counts, reading.terms.words, reading.main, len(names)),
        methods=_methods(reading, breakdown, flags),
    )


def _methods(
    reading: Assignment, breakdown: Breakdown, flags: pl.Series
) -> dict[str, methods.Facts]:
    base, edits = history(reading.model)
    read = methods.input_facts(reading.corpus)
    for flag, count in flags.drop_nulls().value_counts().sort("flag").rows():
        read[f"Flagged “{flag}”"] = f"{count:,}"
    if breakdown.periods is not None and breakdown.periods.has_nulls():
        read["Without a date"] = f"{breakdown.periods.null_count():,}"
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
