"""The tables of a report, and so of its CSV files. Whatever they quote is masked here."""

from dataclasses import replace

import numpy as np
import polars as pl

from topicsieve.analysis import methods
from topicsieve.analysis.breakdown import Breakdown
from topicsieve.analysis.examples import Example, example_table, subtopic_examples, topic_examples
from topicsieve.analysis.folder import (
    CATEGORIES,
    FINDINGS,
    GROUPS,
    OUTCOMES,
    PERIODS,
    SUBTOPICS,
    TOPICS,
)
from topicsieve.arrays import Floats, Ints, group_sizes
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.indicators import indicators_of
from topicsieve.assignment.totals import Totals, mention_columns
from topicsieve.curation.curated_model import CuratedModel
from topicsieve.curation.keys import Keys
from topicsieve.effects.outcome import OutcomeComparison
from topicsieve.findings.decision import Tests
from topicsieve.findings.groups import group_tests
from topicsieve.findings.indicators import Indicators
from topicsieve.findings.summary import (
    findings_table,
    group_table,
    period_table,
    subtopic_periods,
    with_trends,
)
from topicsieve.findings.trends import time_tests
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.novelty.changes import change_tests, with_changes, with_new_themes
from topicsieve.novelty.news import named_new_themes
from topicsieve.report.tables import ReportTables
from topicsieve.tables.dendrogram import Dendrogram, dendrogram
from topicsieve.tables.group_shares import category_sizes
from topicsieve.tables.quoting import mask_columns, mask_list
from topicsieve.tables.topic_warnings import find_warnings
from topicsieve.tables.topics import N_WORDS, top_word_coherence, top_word_indices
from topicsieve.text.masking import mask


def report_tables(
    assignment: Assignment,
    totals: Totals,
    breakdown: Breakdown,
    stability: dict[str, float],
    title: str,
    fit_title: str | None,
) -> ReportTables:
    """Work out everything that is said about the topics.

    Parameters
    ----------
    assignment : Assignment
        All documents or a sample of them, for examples, coherence and similarity.
    totals : Totals
        The counts over all documents.
    breakdown : Breakdown
        The groups and periods of all documents.
    stability : dict of str to float
        The stability of each topic for which it was measured, by the topic's key.
    title, fit_title : str
        What these documents are called, and any with which they are compared.

    Returns
    -------
    ReportTables
    """
    model, is_sample = assignment.model, len(assignment.corpus) < len(totals.main)
    indicators, masked = indicators_of(assignment, totals, breakdown.owners), breakdown.masked()
    tests, outcome, compared = column_tests(indicators, masked), breakdown.outcome, None
    if outcome is not None:
        compared = OutcomeComparison.of(indicators, outcome, assignment.source_rows)
        tests.append(compared.tests)
    if breakdown.compare_with_fit:
        tests.append(change_tests(assignment, totals, indicators))
    found, new_theme = findings_table(indicators, tests), None
    if breakdown.compare_with_fit and not is_sample:
        themes, new_theme = named_new_themes(assignment)
        found = with_new_themes(found, themes, indicators.unit)

    def with_findings(table: pl.DataFrame) -> pl.DataFrame:
        table = with_changes(table, assignment, found) if breakdown.compare_with_fit else table
        table = table if compared is None else compared.added_to(table, found)
        return table if breakdown.periods is None else with_trends(table, found)

    topics = with_findings(_topic_columns(assignment, totals, stability))
    subtopics, words = _subtopic_columns(assignment, totals), _word_table(model, totals)
    rows = assignment.input_rows
    values = None if outcome is None else outcome.values[rows]
    days = None if breakdown.days is None else breakdown.days[rows]
    # A topic that an edit made is meant to stand apart, however like another it is.
    is_fitted = np.isin(model.topic_keys(), model.unedited.topic_keys())
    alike = assignment.similarity * np.outer(is_fitted, is_fitted)
    warnings = find_warnings(topics, alike, assignment.cohesion, words, _lost_documents(assignment))
    quoted = []
    if subtopics is not None:
        subtopics = with_findings(subtopics)
        quoted = subtopic_examples(
            assignment, subtopics, 1, 0, is_sample=is_sample, outcomes=values, days=days
        )
    about_input = [*methods.input_warnings(assignment.corpus.source), *breakdown.warnings]
    facts = breakdown.date_facts() | ({"Outcome": mask(outcome.describe())} if outcome else {})
    if breakdown.compares_any and indicators.clustered:
        facts["Independent units"] = (
            f"{indicators.clusters.max() + 1:,}. In tests and intervals, copies count together, "
            "as do the passages of one text and the answers of one respondent."
        )
    keys = Keys.of(model)
    tables = ReportTables(
        title=mask(title),
        fit_title=fit_title and mask_list(fit_title),
        topic_keys=keys.topics,
        subtopic_keys=keys.present_subtopics,
        n_documents=len(totals.main),
        n_rows=totals.n_rows,
        flags=totals.flags,
        unit=indicators.unit,
        topics=topics,
        definitions=_definitions(model),
        findings=found,
        has_tests=breakdown.compares_any,
        categories=category_sizes(topics),
        words=mask_columns(words, "word"),
        examples=topic_examples(assignment, is_sample=is_sample, outcomes=values, days=days),
        warnings=mask_columns(pl.concat([model.warnings_, warnings]), "message"),
        input_warnings=[(label, mask_list(message)) for label, message in about_input],
        subtopics=subtopics,
        subtopic_examples=quoted,
        similarity=assignment.similarity,
        tree=topic_dendrogram(model, assignment.similarity),
        groups=group_table(indicators, masked.groups, found),
        periods=period_table(indicators, breakdown.periods),
        subtopic_periods=subtopic_periods(indicators, breakdown.periods, found),
        period=breakdown.period,
        date_range=breakdown.date_range,
        new_theme=new_theme,
        outcome=None if outcome is None else (mask(outcome.name), outcome.better),
        outcomes=None if compared is None else compared.table(found),
        methods=methods.topic_record(assignment, totals, facts),
    )
    labels, messages = _warning_columns(tables, found)
    return replace(tables, findings=found.with_columns(warnings=labels, warning_messages=messages))


def column_tests(indicators: Indicators, breakdown: Breakdown) -> list[Tests]:
    """Test every topic over time and in each group. The groups' names must be masked."""
    tests = []
    if breakdown.days is not None and breakdown.periods is not None:
        days = breakdown.days.set(breakdown.periods.is_null(), None)
        tests += time_tests(indicators, days, breakdown.period, breakdown.groups)
    for name, groups in breakdown.groups.items():
        tests += group_tests(indicators, name, groups)
    return tests


def _topic_columns(
    assignment: Assignment, totals: Totals, stability: dict[str, float]
) -> pl.DataFrame:
    """Return the model's table of topics, with what these documents show of each.

    A column that is added here is in topics.csv, the workbook and `Analysis.topics`, and the
    report's templates have it as ``topic.NAME``.
    """
    model = assignment.model
    table = model.topics(N_WORDS).with_columns(
        share=totals.share_totals / max(totals.share_totals.sum(), 1e-30),
        documents=totals.sizes.astype(np.int64),
        **mention_columns(totals.mentions, totals.main),
        coherence=top_word_coherence(
            model.components_, model.vocabulary_, model.topic_shares_, assignment.counts
        ),
    )
    if stability:
        scores = [stability.get(key) for key in model.topic_keys()]
        table = table.with_columns(stability=pl.Series(scores, dtype=pl.Float64))
    return mask_columns(table, "name", "category", "description", "words", "frequent_words")


def _definitions(model: TopicEstimator) -> dict[int, str]:
    """Return what defines each topic that has codes, less the description that stands beside it."""
    codes = model.topic_codes_ if isinstance(model, CuratedModel) else []
    parts = [[str(replace(code, description=None)) for code in own] for own in codes]
    return {
        topic: mask("; ".join(filter(None, own))) for topic, own in enumerate(parts) if any(own)
    }


def _subtopic_columns(assignment: Assignment, totals: Totals) -> pl.DataFrame | None:
    """Return the same for subtopics.csv, if the model has subtopics."""
    if (table := assignment.subtopic_table) is None:
        return None
    sizes = group_sizes(totals.subtopics, len(table))
    table = table.select(
        "subtopic",
        "name",
        pl.col("^description$"),
        "topic",
        topic_name=pl.Series(assignment.model.topic_names_).gather(table["topic"]),
        documents=sizes,
        share_of_topic=sizes / np.maximum(totals.sizes[table["topic"].to_numpy()], 1),
        **mention_columns(totals.subtopic_mentions(len(table)), totals.subtopics),
        easy_to_miss="easy_to_miss",
        words="words",
    )
    return mask_columns(table, "name", "description", "topic_name", "words")


def summary_tables(tables: ReportTables) -> dict[str, pl.DataFrame]:
    """Return all tables but that of the documents, by the names of their files."""
    categories, subtopics = tables.categories, tables.subtopics
    if categories is not None:
        categories = categories.with_columns(
            pl.col("topics").cast(pl.List(pl.String)).list.join(", ")
        )
    if subtopics is not None:
        subtopics = _annotated(tables, subtopics, tables.subtopic_examples, "subtopic")
    files = {
        TOPICS: _annotated(tables, tables.topics, tables.examples, "topic"),
        SUBTOPICS: subtopics,
        FINDINGS: tables.findings if tables.has_tests else None,
        CATEGORIES: categories,
        GROUPS: tables.groups,
        PERIODS: tables.periods,
        OUTCOMES: tables.outcomes,
    }
    return {name: table for name, table in files.items() if table is not None}


def _annotated(
    tables: ReportTables, table: pl.DataFrame, examples: list[Example], level: str
) -> pl.DataFrame:
    """Add warnings, example and warning_messages to the table of topics or of subtopics."""
    labels, messages = _warning_columns(tables, table, level)
    first = dict(
        example_table(examples, level).unique(level, keep="first")[level, "passage"].rows()
    )
    return table.with_columns(
        warnings=labels,
        example=pl.Series(list(map(first.get, table[level])), dtype=pl.String),
        warning_messages=messages,
    )


def _warning_columns(
    tables: ReportTables, table: pl.DataFrame, level: str | None = None
) -> tuple[pl.Series, pl.Series]:
    """Return the labels and messages for each topic, subtopic or finding, which has its ``level``.

    A row of a table travels alone, so it repeats the warnings about the whole model, about input
    that was left out and, if it shows a change or an outcome, about that column.
    """
    labels, messages, warnings = [], [], tables.warnings.rows()
    for row in table.iter_rows(named=True):
        topics = (None, row["topic"]) if row.get("level", level) == "topic" else (None,)
        kinds = ["left out", "dates"] if row.get("since") else ["left out"]
        has_outcome = row.get("outcome_differs") or (row.get("column") and not row.get("group"))
        kinds += ["outcome"] if has_outcome else []
        pairs = [(label, text) for topic, label, text in warnings if topic in topics]
        pairs += [(label, text) for label, text in tables.input_warnings if label in kinds]
        labels.append(", ".join(dict.fromkeys(label for label, _ in pairs)) or None)
        messages.append(" ".join(text for _, text in pairs) or None)
    return pl.Series(labels, dtype=pl.String), pl.Series(messages, dtype=pl.String)


def _lost_documents(assignment: Assignment) -> Ints:
    """Count the documents that each topic has lost to topics added by example."""
    model, rows = assignment.model, np.flatnonzero(assignment.in_added_topic)
    if isinstance(model, CuratedModel) and len(rows):
        return model.lost_documents(assignment.all_counts[rows])
    return np.zeros(assignment.n_topics, np.int64)


def _word_table(model: TopicEstimator, totals: Totals) -> pl.DataFrame:
    """Return each topic's top words, with the documents that hold them, in it and elsewhere."""
    ranked = top_word_indices(model.components_, model.vocabulary_, model.topic_shares_, N_WORDS)
    topics = np.repeat(np.arange(len(ranked)), [len(columns) for columns in ranked])
    columns = np.concatenate(ranked).astype(np.int64)
    inside = np.asarray(totals.document_frequencies[topics + 1, columns], np.int64).ravel()
    everywhere = np.asarray(totals.document_frequencies.astype(np.int64).sum(axis=0)).ravel()
    return pl.DataFrame(
        {
            "topic": topics,
            "word": [model.vocabulary_[column] for column in columns],
            "column": columns,
            "documents": inside,
            "elsewhere": everywhere[columns] - inside,
        }
    )


def topic_dendrogram(model: TopicEstimator, similarity: Floats) -> Dendrogram:
    """Return the model's own tree of its topics or, if it has none, one from their ``similarity``.

    A topic that an edit made hangs beside the fitted topic whose words it shares most.
    """
    base = model.unedited
    if not isinstance(base, TopicModel):
        return dendrogram(np.sqrt(1.0 - similarity), "ward")  # Ward's method gives even branches.
    fitted = np.arange(base.n_topics_)
    if model is not base:
        fitted = (np.sqrt(model.components_) @ np.sqrt(base.components_).T).argmax(axis=1)
    leaves = np.unique(base.inner_.topic, return_index=True)[1][fitted]
    cuts = (base.tree_.topics(n_topics)[leaves] for n_topics in range(1, base.n_topics_ + 1))
    # Two topics are as far apart as the number of cuts that separate them. Single linkage on
    # these distances gives the model's merges back, in their order.
    return dendrogram(np.asarray(sum(cut[:, None] != cut for cut in cuts), float), "single")
