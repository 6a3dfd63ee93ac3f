"""Which topics are more or less common in new documents than they were in the fit.

Sizes alone mislead. A model is shaped by its own documents, so a small topic holds more of those
than of others that are drawn in just the same way, and a large one fewer. Counts of words have no
such bias. So a change counts only if the topic's leading words show it too, one or all together, or
if it is a topic's rise beyond any that this bias gives.
"""

from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Floats, Ints, column_sums, membership, presence, row_sums
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.totals import Totals
from topicsieve.findings.comparison import LEAST_EXCESS, matters
from topicsieve.findings.decision import Tests
from topicsieve.findings.exact import log_p_values
from topicsieve.findings.groups import BELOW_WEIGHT
from topicsieve.findings.indicators import Indicators
from topicsieve.tables.quoting import percent

_LEADING_WORDS = 5
# The words' log p-value may be this much higher than the topic's needs to be. More leeway
# finds more changes in topics with no word of their own, and lets more of the bias through.
_WORD_LEEWAY = 2
# A topic's rise needs no words if it is significant even against the fit's odds times this. In
# random splits of ten corpora none was. The bias of falls, and of subtopics, is far larger.
_RISE_BY_BIAS = 1.25


def change_tests(assignment: Assignment, totals: Totals, indicators: Indicators) -> Tests:
    """Test each topic's and subtopic's share of the documents against its share in the fit.

    ``assignment`` may be a sample of the documents, of which the other two describe all.
    """
    fitted = _fitted(assignment)
    items = indicators.items.filter(basis="main")
    matrix = indicators.matrix[:, items["item"].to_numpy()]
    now, n_now = matrix.getnnz(axis=0), max(int(indicators.counted.sum()), 1)
    then, n_then = fitted["documents"].to_numpy(), max(assignment.model.topic_documents_.sum(), 1)

    # The fit's clusters are not known, so a cluster counts as one row on both sides.
    sizes = np.bincount(indicators.clusters)[indicators.clusters]
    usual = max(float(np.median(sizes)), len(totals.main) / totals.n_rows)
    worth = 1 / np.maximum(sizes @ matrix / np.maximum(now, 1), usual)
    log_p = _log_p(now, n_now, then, n_then, worth)
    higher = now / n_now > then / n_then
    by_words = _word_log_p(assignment, totals, fitted["words"], higher, worth) - _WORD_LEEWAY
    raised = n_then * _RISE_BY_BIAS * then / (n_then + (_RISE_BY_BIAS - 1) * then)
    has_risen = (now / n_now > raised / n_then) & (items["level"] == "topic").to_numpy()
    beyond_bias = _log_p(now, n_now, raised, n_then, worth) * has_risen

    is_large = matters(now * (n_then - then), then * (n_now - now), items["level"])
    is_large &= np.abs(now - then * n_now / n_then) >= LEAST_EXCESS
    table = items.with_columns(
        kind=np.where(higher, "more", "fewer"),
        log_p=np.maximum(log_p, np.minimum(by_words, beyond_bias)),
        importance=-log_p * np.where(higher, 1, BELOW_WEIGHT),
        documents=now,
        value=now / n_now,
        reference=then / n_then,
    ).filter(is_large)
    table = table.with_columns(effect=pl.col("value") / pl.col("reference").replace(0, None))

    def sentence(row: dict[str, Any]) -> str:
        return (
            f"{indicators.subject(row['item'])} is {'more' if row['kind'] == 'more' else 'less'} "
            f"common than in the earlier file: {percent(row['value'])} of the {indicators.unit}s, "
            f"against {percent(row['reference'])}."
        )

    return Tests.of("change", 1, table, sentence)


def with_changes(
    table: pl.DataFrame, assignment: Assignment, findings: pl.DataFrame
) -> pl.DataFrame:
    """Add ``in_fit`` and ``change`` to a table of topics or subtopics."""
    level = "subtopic" if "subtopic" in table else "topic"
    fitted = _fitted(assignment).filter(level=level)["documents"].to_numpy()
    changes = findings.filter(pl.col("kind").is_in(["more", "fewer"]), level=level)
    change = pl.col(level).replace_strict(changes[level], changes["kind"], default=None)
    return table.with_columns(in_fit=fitted / max(fitted.sum(), 1), change=change.cast(pl.String))


def with_new_themes(findings: pl.DataFrame, themes: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Put the `new_themes` at the head of a table of findings. They have a test of their own."""
    sentences = [
        f"The theme “{name}” is new: {documents:,} {unit}s, such as “{example}”"
        for name, documents, example in themes["name", "documents", "example"].rows()
    ]
    rows = themes.select("name", "documents").with_columns(
        kind=pl.lit("new"), repeats=False, sentence=pl.Series(sentences, dtype=pl.String)
    )
    rows = rows.sort("documents", descending=True, maintain_order=True)
    return pl.concat([findings.clear(), rows, findings], how="diagonal")


def _fitted(assignment: Assignment) -> pl.DataFrame:
    """Return the level, documents and words of each topic and subtopic in the fit."""
    tables = {"topic": assignment.model.topics(), "subtopic": assignment.subtopic_table}
    return pl.concat(
        table.select("documents", "words", level=pl.lit(level))
        for level, table in tables.items()
        if table is not None
    )


def _word_log_p(
    assignment: Assignment, totals: Totals, words: pl.Series, higher: Bools, worth: Floats
) -> Floats:
    """Return, for each list of words, the best evidence of its leading ones for the same change."""
    column_of = {word: column for column, word in enumerate(assignment.model.vocabulary_)}
    pairs = [
        (item, column_of[word])
        for item, listed in enumerate(words)
        for word in listed.split(", ")[:_LEADING_WORDS]
        if word in column_of
    ]
    items, columns = np.array(pairs, np.int64).reshape(-1, 2).T
    now = column_sums(totals.document_frequencies[1:])[columns]
    then = assignment.baseline.document_frequencies[columns].astype(float)
    n_now, n_then = max(totals.sizes.sum(), 1), max(assignment.baseline.n_documents, 1)

    def evidence(now: Floats, then: Floats, items: Ints) -> Floats:
        agrees = (now / n_now > then / n_then) == higher[items]
        return _log_p(now, n_now, then, n_then, worth[items]) * agrees

    # No one word carries a broad topic. Their counts are added up too, and divided by the mean
    # number of them that comes with one, since those of one document are not independent.
    lists = membership(items, len(words))
    held = lists @ presence(assignment.counts[:, columns]).T
    together = (row_sums(held.power(2)) + 1) / (row_sums(held) + 1)
    best = evidence(lists @ now / together, lists @ then / together, np.arange(len(words)))
    np.minimum.at(best, items, evidence(now, then, items))
    return best


def _log_p(now: Floats, n_now: float, then: Floats, n_then: float, worth: Floats) -> Floats:
    tables = np.maximum([now, n_now - now, then, n_then - then], 0) * worth
    return log_p_values(tables[:, :, None])
