"""What each topic and subtopic does to an outcome, such as stars or minutes to resolve."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import stats

from topicsieve.arrays import Counts, Floats, Ints, membership, presence
from topicsieve.effects.columns import Outcome
from topicsieve.effects.means import Means, compare_means, has_long_tail, permutation_log_p
from topicsieve.findings.decision import Tests
from topicsieve.findings.indicators import Indicators
from topicsieve.text.masking import mask

_LEAST_DIFFERENCE = 0.1  # In standard deviations. Among many documents less is sure, but trivial.
_CAP = 0.98  # A long tail is cut at this quantile for the test, so no one value makes a finding.
_SUMMARY = ("mean", "difference", "excess")  # Repeated in topics.csv and subtopics.csv.


@dataclass(frozen=True)
class OutcomeComparison:
    """Each main topic, mentioned topic and subtopic against the other documents.

    Attributes
    ----------
    outcome : Outcome
    rows : polars.DataFrame
        The columns of `table` but ``differs``, and each ``item`` with its ``log_p``.
    tests : Tests
        For `findings_table`, whose result the methods take as ``found``.
    """

    outcome: Outcome
    rows: pl.DataFrame
    tests: Tests

    @classmethod
    def of(cls, indicators: Indicators, outcome: Outcome, owners: Ints | None = None) -> Self:
        """Compare the documents that have both a topic and an outcome.

        Parameters
        ----------
        indicators : Indicators
        outcome : Outcome
            With a value for each row of ``indicators``.
        owners : ndarray of shape (n_rows,), optional
            For passages, the document of each. A document has the topics of all its passages.
        """
        used = np.flatnonzero(indicators.counted & ~np.isnan(outcome.values))
        owner = used if owners is None else owners[used]
        _, first, document = np.unique(owner, return_index=True, return_inverse=True)
        members = presence(membership(document) @ indicators.matrix[used])
        values = outcome.values[used[first]]
        clusters = np.unique(indicators.clusters[used[first]], return_inverse=True)[1]
        rows = indicators.items.hstack(_compare(members, values, clusters))
        return cls(outcome, rows, _tests(indicators, outcome, rows))

    def table(self, found: pl.DataFrame) -> pl.DataFrame:
        """Return the table of outcomes.csv."""
        keys = ["level", "basis", "topic", "subtopic"]
        verdicts = found.filter(pl.col("kind").is_in(["worse", "better", "higher", "lower"]))
        verdicts = verdicts.select(*keys, differs="kind")
        table = self.rows.join(verdicts, keys, "left", nulls_equal=True, maintain_order="left")
        return table.drop("item", "log_p")

    def added_to(self, table: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
        """Add the outcome to the table of topics, or to that of subtopics and to its short list."""
        level = "subtopic" if "subtopic" in table else "topic"
        own = self.table(found).filter(level=level, basis="main")
        table = table.hstack(own.select(pl.col(*_SUMMARY, "differs").name.prefix("outcome_")))
        if level == "topic" or self.outcome.better is None:
            return table
        return table.with_columns(easy_to_miss=problems_first(table, self.outcome.better))


def problems_first(subtopics: pl.DataFrame, better: str) -> pl.Series:
    """Rank the short list again, at the same length.

    First come those of its subtopics that are worse than the rest, then those that seem so, then
    other rare ones that are worse, then the others, and last those that are better.
    """
    rank, differs = pl.col("easy_to_miss"), pl.col("outcome_differs")
    harm = pl.col("outcome_difference") * (-1 if better == "higher" else 1)
    is_rare = pl.col("documents") <= pl.col("documents").filter(rank.is_not_null()).max()
    tier = (
        pl.when(rank.is_null())
        .then(pl.when((differs == "worse") & is_rare).then(2))
        .when(differs.is_not_null())
        .then(differs.replace_strict({"worse": 0, "better": 4}, default=None))
        .otherwise(3 - 2 * (harm > 0).fill_null(False))
    )
    place = (tier * (pl.len() + 1) + rank.fill_null((-harm).rank("ordinal"))).rank("ordinal")
    return subtopics.select(pl.when(place <= rank.count()).then(place.cast(pl.Int64))).to_series()


def usual_rows(rows: Ints, values: Floats | None) -> Ints:
    """Return those of a topic's rows whose outcome is in the middle half of theirs, if any is."""
    if values is None or np.isnan(own := values[rows]).all():
        return rows
    low, high = np.nanquantile(own, [0.25, 0.75], method="nearest")
    return rows[(low <= own) & (own <= high)]


def decimals_for(table: pl.DataFrame) -> int:
    """Return the decimals that give three digits to the largest mean of a main topic."""
    means = table.filter(level="topic", basis="main").select(pl.col("mean").abs().max())
    return max(0, 2 - int(np.floor(np.log10(means.item() or 1))))


def _compare(members: Counts, values: Floats, clusters: Ints) -> pl.DataFrame:
    """Return the figures of each item, and ``log_p`` where it could be a finding."""
    by_item = members.tocsc()
    sizes, totals = np.diff(by_item.indptr).astype(np.int64), members.T @ values
    parts = np.split(values[by_item.indices], by_item.indptr[1:-1])
    log_p = unknown = np.full(len(sizes), np.nan)
    own = rest = gap = Means(unknown, unknown, unknown)
    if len(np.unique(values)) > 1:
        own, rest, gap = compare_means(members, values, clusters)
        matters = np.abs(gap.mean) >= _LEAST_DIFFERENCE * values.std()
        is_candidate = matters & (gap.low * gap.high > 0)
        log_p = np.where(is_candidate, _log_p(members, values, clusters, np.sign(gap.mean)), np.nan)
    table = pl.DataFrame(
        {
            "documents": sizes,
            "median": [np.median(part) if len(part) else np.nan for part in parts],
            "mean": totals / np.where(sizes > 0, sizes, np.nan),
            "low": own.low,
            "high": own.high,
            "rest": rest.mean,
            "difference": gap.mean,
            "difference_low": gap.low,
            "difference_high": gap.high,
            "total": totals,
            "excess": sizes * gap.mean,
            "impact": sizes * gap.mean / max(len(values), 1),
            "log_p": log_p,
        }
    )
    return table.fill_nan(None)


def _log_p(members: Counts, values: Floats, clusters: Ints, signs: Floats) -> Floats:
    """Test for a difference of these signs, with one value for each cluster.

    A long tail can hide in the means what the ranks show plainly, so both are then tried.
    """
    members = presence(membership(clusters) @ members)
    means = np.bincount(clusters, values) / np.bincount(clusters)
    forms = [means]
    if has_long_tail(values):
        forms = [np.minimum(means, np.quantile(means, _CAP)), stats.rankdata(means)]
    tests = (permutation_log_p(members, form) for form in forms)
    least = np.min([np.where(sign == signs, log_p, 0) for log_p, sign in tests], axis=0)
    return np.minimum(least + np.log(len(forms)), 0)


def _tests(indicators: Indicators, outcome: Outcome, rows: pl.DataFrame) -> Tests:
    decimals, rows, name = decimals_for(rows), rows.drop_nulls("log_p"), mask(outcome.name)
    kinds = {"higher": ("better", "worse"), "lower": ("worse", "better")}
    above, below = kinds.get(outcome.better or "", ("higher", "lower"))
    kind = pl.when(pl.col("difference") > 0).then(pl.lit(above)).otherwise(pl.lit(below))

    def sentence(row: dict[str, Any]) -> str:
        mean, rest = (f"{row[figure]:,.{decimals}f}" for figure in ("mean", "rest"))
        return (
            f"{indicators.subject(row['item'])} averages {mean} on “{name}” in its "
            f"{row['documents']:,} documents, against {rest} in the rest. It "
            f"{'raises' if row['impact'] > 0 else 'lowers'} the overall average by "
            f"{abs(row['impact']):,.{decimals + 1}f}."
        )

    table = rows.with_columns(
        kind=kind,
        # By what a topic costs in all, and any problem before any praise.
        importance=pl.col("excess").abs().rank() + len(rows) * (kind != "better"),
        column=pl.lit(name),
        value="mean",
        reference="rest",
        effect="difference",
    )
    return Tests.of("outcome", 1, table, sentence)
