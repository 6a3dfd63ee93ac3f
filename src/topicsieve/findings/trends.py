"""Topics over time: lasting changes, bursts, and changes that only follow the mix of groups."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Bools, Ints, ranks
from topicsieve.findings.comparison import Comparison
from topicsieve.findings.decision import Tests
from topicsieve.findings.groups import BELOW_WEIGHT, numbered
from topicsieve.findings.indicators import Indicators
from topicsieve.tables.periods import PERIODS, last_day, period_label, possible_periods
from topicsieve.tables.quoting import percent

# A trend is tested at the starts of periods after which about these shares of the rows lie, each
# with its part of the test's level. More cuts would find more kinds of change, each less surely.
_CUTS = {1 / 8: 0.15, 1 / 4: 0.55, 1 / 2: 0.2, 3 / 4: 0.1}
# The latest rows must still show this part of a change, or it is over and no trend.
_LASTING = 0.25
# A topic that rose and then fell is falling, if the later change has a log p-value under this.
_CLEAR_TURN = -12
_MOST_PERIODS = 160  # Bursts are sought by each length of period that gives no more than this.
_LONGEST_BURST = 0.25  # As a share of the rows. A burst also lasts at most two periods.
_BURST_RATIO = 3  # In a burst, an item's share is at least this many times the usual one.
_BURST_Z, _BURST_WINDOWS = 4, 3  # The windows that are tested for an item: its best, if this good.
# Groups, and combinations of groups, are allowed for if they have this many rows and are among
# this many largest. The others count as one, since in tiny strata nothing is left to compare.
_SMALLEST_STRATUM, _MOST_STRATA = 20, 200
_MIX_SHARE = 2 / 3  # A change is put down to the mix of groups if that explains this much of it.
_ADJUSTED_RATIO = 1.25  # A sentence gives the ratio within groups if it differs by this factor.


class _Timeline(NamedTuple):
    """The dated rows that have a topic, by periods of one length."""

    indicators: Indicators
    cells: Ints
    starts: pl.Series
    period: str


def time_tests(
    indicators: Indicators, days: pl.Series, period: str, groups: Mapping[str, pl.Series]
) -> list[Tests]:
    """Test each item for a trend and for a burst, within the groups.

    Parameters
    ----------
    indicators : Indicators
    days : Series of dates, of length n_rows
        Null for the rows that are left out.
    period : str
        The report's length of period, at which a trend begins.
    groups : dict of str to Series of length n_rows
        Each row's group, masked, by the name of the column.

    Returns
    -------
    list of Tests
        For trends, bursts and, with groups, the changes that their mix explains.
    """
    kept = indicators.counted & days.is_not_null().to_numpy()
    indicators, days = indicators.take(kept), days.filter(kept)
    groups = {name: cells.filter(kept) for name, cells in groups.items()}
    timelines = {
        name: _Timeline(*numbered(indicators, days.dt.truncate(PERIODS[name])), name)
        for name in dict.fromkeys([period, *possible_periods(days)])
    }
    short = [line for line in timelines.values() if len(line.starts) <= _MOST_PERIODS]
    steps = (short or [timelines["year"]])[0]
    if len(steps.starts) < 2:
        return []
    strata = _strata(groups)

    def sentence(row: dict[str, Any]) -> str:
        said = _change(indicators, row)
        plain, within = row["value"] / max(row["reference"], 1e-12), row["effect"]
        if within and max(plain / within, within / max(plain, 1e-12)) > _ADJUSTED_RATIO:
            how = (
                f"{within:,.{int(within < 10)}f} times as"
                if within > 1
                else f"{1 - within:.0%} less"
            )
            same = " and ".join(groups)
            said += f" The mix of groups changed too: within the same {same}, it is {how} common."
        return said

    def mix_sentence(row: dict[str, Any]) -> str:
        inside = days.is_between(row["since"], row["until"] or date.max).to_numpy()
        cause = _shifted_group(indicators, row, inside, groups)
        return f"{_change(indicators, row)} That follows from the mix of groups: {cause}."

    tests = [
        Tests.of("trend", 1, _trends(steps, strata), sentence),
        Tests.of("burst", 1, _bursts(short or [steps], strata), sentence),
    ]
    if strata is not None:
        crude = pl.concat([_trends(steps, None), _bursts(short or [steps], None)], how="diagonal")
        mixed = _explained_by(strata, crude, indicators, days)
        tests.append(Tests.of("mix", 2, mixed.with_columns(kind=pl.lit("mix")), mix_sentence))
    return tests


def _trends(line: _Timeline, strata: Ints | None) -> pl.DataFrame:
    """Return each item's lasting change, if any, dated at the start that fits it best."""
    n_periods = len(line.starts)
    later = sparse.csr_matrix(np.triu(np.ones((n_periods - 1, n_periods)), 1))
    comparison = Comparison(line.indicators, line.cells, later, strata)
    distances = np.abs(comparison.sizes[:, None] / len(line.cells) - list(_CUTS))
    cuts = distances.argmin(axis=0)
    weights = np.bincount(cuts, list(_CUTS.values()), n_periods - 1)
    excess, sizes, latest = comparison.observed - comparison.expected, comparison.sizes, cuts.max()
    before, after = -excess / (len(line.cells) - sizes[:, None]), excess / sizes[:, None]
    lasts = (after[latest] - before) * excess > _LASTING * (after - before) * excess
    tested = comparison.test(comparison.promising() & lasts & (weights > 0)[:, None])
    tested = tested.with_columns(pl.col("log_p") - np.log(weights[tested["window"].to_numpy()]))
    latest_clear = pl.col("window").filter(pl.col("log_p") < _CLEAR_TURN).max()
    direction = pl.col("higher").filter(pl.col("window") == latest_clear).first()
    best = (
        tested.filter(pl.col("higher") == direction.over("item").fill_null(pl.col("higher")))
        .sort("log_p", "window")
        .unique("item", keep="first", maintain_order=True)
    )
    items, chosen = best["item"].to_numpy(), np.zeros(excess.shape, bool)
    signs = np.where(best["higher"], 1, -1)
    chosen[((comparison.evidence() * lasts)[:, items] * signs).argmax(axis=0), items] = True
    table = comparison.describe(chosen).join(best["item", "log_p", "higher"], ["item", "higher"])
    since = line.starts.gather(table["window"] + 1)
    return table.with_columns(
        kind=pl.when("higher").then(pl.lit("rising")).otherwise(pl.lit("falling")),
        importance=-pl.col("log_p") * pl.when("higher").then(1).otherwise(BELOW_WEIGHT),
        since=since,
        when=pl.Series(
            [f"since {period_label(day, line.period, in_text=True)}" for day in since],
            dtype=pl.String,
        ),
    ).sort("item")


def _bursts(lines: list[_Timeline], strata: Ints | None) -> pl.DataFrame:
    """Return each item's clearest burst, if any, with a p-value that allows for the search."""
    found: list[pl.DataFrame] = []
    n_windows = 0
    for indicators, cells, starts, period in lines:
        ends = last_day(starts, period)
        adjacent = (starts[1:] - ends[:-1]).dt.total_days().to_numpy() == 1
        single, paired = np.arange(len(starts)), np.flatnonzero(adjacent)
        first, last = np.append(single, paired), np.append(single, paired + 1)
        windows = sparse.csr_matrix(
            (single >= first[:, None]) & (single <= last[:, None]), dtype=float
        )
        brief = windows @ np.bincount(cells) <= _LONGEST_BURST * len(cells)
        if found and not brief.any():
            continue
        comparison = Comparison(indicators, cells, windows, strata)
        n_windows += int(brief.sum())
        evidence = comparison.evidence() * brief[:, None]
        least = np.maximum(np.sort(evidence, axis=0)[-_BURST_WINDOWS:][0], _BURST_Z)
        table = comparison.test(comparison.promising() & (evidence >= least))
        chosen = table["window"].to_numpy()
        since, final = starts.gather(first[chosen]), starts.gather(last[chosen])
        when = [_span(*days, period) for days in zip(since, final, strict=True)]
        found.append(
            table.with_columns(
                since=since,
                # A burst that reaches the last period has no end yet.
                until=ends.scatter(len(ends) - 1, None).gather(last[chosen]),
                when=pl.Series(when, dtype=pl.String),
            )
        )
    return (
        pl.concat(found)
        .filter(pl.col("effect").fill_null(np.inf) >= _BURST_RATIO)
        .sort("log_p", maintain_order=True)
        .unique("item", keep="first", maintain_order=True)
        # Only one tail is looked at, in each window.
        .with_columns(pl.col("log_p") + np.log(max(n_windows, 1) / 2), kind=pl.lit("burst"))
        .with_columns(importance=-pl.col("log_p"))
    )


def _span(first: date, last: date, period: str) -> str:
    start, end = (period_label(day, period, in_text=True) for day in (first, last))
    return f"{'on' if period == 'day' else 'in'} {start}" + (f" and {end}" if last > first else "")


def _strata(groups: Mapping[str, pl.Series]) -> Ints | None:
    """Number each row's combination of groups, or return None if all have the same."""

    def pooled(keys: Ints) -> Ints:
        _, numbers, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        n_kept = min(int(np.sum(sizes >= _SMALLEST_STRATUM)), _MOST_STRATA)
        return np.minimum(ranks(-sizes), n_kept)[numbers]

    strata: Any = 0
    for cells in groups.values():
        strata = pooled(strata * (_MOST_STRATA + 1) + pooled(cells.rank("dense").to_numpy()))
    return strata if np.any(strata) else None


def _explained_by(
    strata: Ints, changes: pl.DataFrame, indicators: Indicators, days: pl.Series
) -> pl.DataFrame:
    """Return the changes of which the mix of strata explains most, the clearest of each item."""
    _, cells, starts = numbered(indicators, days)
    spans = changes.select("since", pl.col("until").fill_null(date.max)).to_numpy()
    spans, window = np.unique(spans, axis=0, return_inverse=True)
    inside = (starts.to_numpy() >= spans[:, :1]) & (starts.to_numpy() <= spans[:, 1:])
    within = Comparison(indicators, cells, sparse.csr_matrix(inside, dtype=float), strata)
    pairs = window, changes["item"].to_numpy()
    even = np.outer(within.sizes, indicators.matrix.getnnz(axis=0) / len(cells))[pairs]
    explained = (within.expected[pairs] - even) / (within.observed[pairs] - even)
    mixed = changes.filter(explained >= _MIX_SHARE).sort("log_p", maintain_order=True)
    return mixed.unique("item", keep="first", maintain_order=True)


def _shifted_group(
    indicators: Indicators, row: dict[str, Any], inside: Bools, groups: Mapping[str, pl.Series]
) -> str:
    """Say which group's change in size does most to move an item's share as it moved."""
    has_item, sign = indicators.matrix[:, row["item"]].toarray()[:, 0], 1 if row["higher"] else -1
    shifts = pl.concat(
        pl.DataFrame({"group": cells.cast(pl.String), "inside": inside, "hit": has_item})
        .group_by("group", maintain_order=True)
        .agg(
            column=pl.lit(name),
            then=pl.sum("inside") / inside.sum(),
            otherwise=(pl.len() - pl.sum("inside")) / (~inside).sum(),
            lead=pl.mean("hit") - has_item.mean(),
        )
        for name, cells in groups.items()
    )
    push = sign * (pl.col("then") - pl.col("otherwise")) * pl.col("lead")
    group, column, then, otherwise, _ = shifts.row(shifts.select(push.arg_max()).item())
    return f"{column} is “{group}” in {percent(then)} of them, against {percent(otherwise)}"


def _change(indicators: Indicators, row: dict[str, Any]) -> str:
    subject, units = indicators.subject(row["item"]), f"{indicators.unit}s"
    now, other = percent(row["value"]), percent(row["reference"])
    if row["when"].startswith("since"):
        return (
            f"{subject} has been {'more' if row['higher'] else 'less'} common {row['when']}: {now} "
            f"of the {units}, against {other} before."
        )
    return (
        f"{subject} had a burst {row['when']}: {row['documents']:,} {units}, or {now} of all, "
        f"against {other} at other times."
    )
