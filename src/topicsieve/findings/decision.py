"""The one place that decides what is a finding.

The report has one budget of false discoveries. Each family of tests gets a part of it, within which
the Benjamini-Hochberg procedure decides. The false discovery rate of the whole is at most the sum
of the parts. Unlike one procedure over all tests, this keeps a hundred true differences between
groups from lowering the bar for a trend.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from scipy import stats

from topicsieve.arrays import Floats
from topicsieve.findings.indicators import Indicators

# The expected share of false ones among a report's findings is at most this. So is the chance of
# any finding where there is nothing to find.
FALSE_DISCOVERY_RATE = 0.05
# The parts of the budget, relative to the others that a report has. Bursts and the mix of groups
# are stark where they matter, and need little; a trend in a rare topic needs most.
_QUESTION_WEIGHTS = {"trend": 8, "burst": 1, "mix": 0.25, "group": 2, "outcome": 1, "change": 3}
_ITEM_WEIGHTS = {
    ("topic", "main"): 7,
    ("topic", "mention"): 1,
    ("subtopic", "main"): 1.5,
    ("subtopic", "mention"): 0.5,
}

# What a test says of itself. The first five are required.
CANDIDATE = pl.Schema(
    {
        "item": pl.Int64,  # The column of `Indicators.matrix`.
        "kind": pl.String,  # Such as "above" or "rising".
        "log_p": pl.Float64,  # The natural logarithm of the two-sided p-value.
        "importance": pl.Float64,  # Orders the findings of one question, the highest first.
        "sentence": pl.String,
        "column": pl.String,
        "group": pl.String,
        "since": pl.Date,
        "until": pl.Date,
        "documents": pl.Int64,  # The item's rows on which the finding rests.
        "value": pl.Float64,  # A share or a mean,
        "reference": pl.Float64,  # the one with which it is compared,
        "effect": pl.Float64,  # and the ratio of the shares, or the difference of the means.
    }
)


class Tests(NamedTuple):
    """The tests that ask one question of every item.

    Attributes
    ----------
    question : {"group", "trend", "burst", "mix", "outcome", "change"}
    per_item : int
        How many tests there are for each item, such as the number of groups.
    candidates : polars.DataFrame
        Those whose effect is large enough to matter, with columns of `CANDIDATE`. Every other
        test counts as having a p-value of 1.
    """

    question: str
    per_item: int
    candidates: pl.DataFrame

    @classmethod
    def of(
        cls,
        question: str,
        per_item: int,
        table: pl.DataFrame,
        sentence: Callable[[dict[str, Any]], str],
    ) -> Self:
        """Give each row of a table its sentence, and keep the columns of `CANDIDATE`."""
        sentences = pl.Series(map(sentence, table.iter_rows(named=True)), dtype=pl.String)
        table = table.with_columns(sentence=sentences)
        return cls(question, per_item, table.select(name for name in CANDIDATE if name in table))


def adjusted_p_values(p_values: Floats, n_tests: int) -> Floats:
    """Return Benjamini and Hochberg's adjustment of some of ``n_tests``. The others count as 1."""
    raised = p_values * n_tests / max(len(p_values), 1)
    return np.asarray(stats.false_discovery_control(np.minimum(raised, 1)))


def decide(indicators: Indicators, tests: Sequence[Tests]) -> pl.DataFrame:
    """Return the candidates that are findings.

    Parameters
    ----------
    indicators : Indicators
    tests : sequence of Tests
        All that the report makes.

    Returns
    -------
    polars.DataFrame
        The columns of `CANDIDATE` and of ``indicators.items``, ``question``, and ``p_adjusted``:
        the lowest false discovery rate of the whole report at which the row is a finding.
    """
    items = indicators.items
    blocks = items.filter(indicators.matrix.getnnz(axis=0) > 0).partition_by(
        "level", "basis", as_dict=True
    )
    questions = [one.question for one in tests]
    budget = sum(_QUESTION_WEIGHTS[question] for question in set(questions))
    budget *= sum(_ITEM_WEIGHTS[block] for block in blocks)
    found = [pl.DataFrame(schema={**CANDIDATE, "question": pl.String, "p_adjusted": pl.Float64})]
    for question, per_item, candidates in tests:
        for block, members in blocks.items():
            part = _QUESTION_WEIGHTS[question] / questions.count(question) * _ITEM_WEIGHTS[block]
            family = candidates.filter(pl.col("item").is_in(members["item"].implode()))
            family = family.sort("log_p", maintain_order=True)
            p_values = np.exp(family["log_p"].to_numpy()) * budget / part
            adjusted = adjusted_p_values(p_values, per_item * len(members))
            family = family.with_columns(question=pl.lit(question), p_adjusted=adjusted)
            found.append(family.filter(adjusted <= FALSE_DISCOVERY_RATE))
    table = pl.concat(found, how="diagonal_relaxed").cast(CANDIDATE)
    return table.join(items, "item", maintain_order="left")
