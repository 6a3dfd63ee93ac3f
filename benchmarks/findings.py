"""False findings, power and coverage: topics are fitted once, and groups and dates simulated."""

import sys
from dataclasses import replace
from functools import cache, partial
from subprocess import run
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import topicsieve as ts
from benchmarks import corpora
from benchmarks.harness import THREADS, texts, timed
from topicsieve.analysis.breakdown import Breakdown
from topicsieve.analysis.report_tables import column_tests
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.indicators import indicators_of
from topicsieve.assignment.totals import Totals
from topicsieve.findings.groups import shares_by
from topicsieve.findings.summary import findings_table
from topicsieve.novelty.changes import change_tests
from topicsieve.tables.periods import to_periods

# Corpus, and the length of its passages. Tweets have many copies.
CASES = [
    ("huffpost", None),
    ("bills117", None),
    ("reuters", None),
    ("crisis_tweets", None),
    ("cfpb_loan_issues", 40),
    ("bbc", 40),
]
RUNS, N_DOCUMENTS, BURST = 50, 10_000, 25
NEW_FILES = 5
YEAR = np.arange("2025-01-01", "2026-01-01", dtype="datetime64[D]")
UNEVEN = np.arange(1, 13) ** -1.5 / np.sum(np.arange(1, 13) ** -1.5)


@cache
def fitted(corpus, passage_length):
    model = ts.TopicModel(random_state=0, n_jobs=THREADS)
    analysis = ts.Analysis(model, texts(corpus), passage_length=passage_length)
    results = analysis.results
    indicators = indicators_of(results.assignment, results.totals, results.breakdown.owners)
    return indicators.take(indicators.counted)


def random_groups(rng, n):
    return {"a": rng.choice(len(UNEVEN), n, p=UNEVEN), "b": rng.integers(5, size=n)}


def findings(indicators, days, groups):
    """The findings of a report with these days and groups, one for each row."""
    days = pl.Series(days)
    groups = {name: pl.Series(cells).cast(pl.String) for name, cells in groups.items()}
    breakdown = Breakdown(groups, *to_periods(days), days=days)
    return findings_table(indicators, column_tests(indicators, breakdown))


def false_findings():
    print(
        f"Reports with any finding, of {RUNS} with a random date and two random groups a document."
    )
    for case in CASES[:5]:
        indicators, rng = fitted(*case), np.random.default_rng(0)
        clusters, n_false = indicators.clusters, 0
        for _ in range(RUNS):
            n = clusters.max() + 1
            groups = {name: cells[clusters] for name, cells in random_groups(rng, n).items()}
            n_false += len(findings(indicators, rng.choice(YEAR, n)[clusters], groups)) > 0
        print(f"{case[0]}, {indicators.unit}s: {n_false / RUNS:.1%}", flush=True)


def drawn(indicators, rng, item, n_with):
    """N_DOCUMENTS independent documents, of which the first ``n_with`` have the item."""
    has_item = indicators.matrix[:, item].toarray()[:, 0] > 0
    rows = np.append(
        rng.choice(np.flatnonzero(has_item), n_with),
        rng.choice(np.flatnonzero(~has_item), N_DOCUMENTS - n_with),
    )
    return replace(indicators.take(rows), clusters=np.arange(N_DOCUMENTS))


def doubling(indicators, rng, groups):
    """Whether a topic of 2%, which has 4% in the last quarter, is found to be rising."""
    topic = rng.choice(indicators.items.filter(level="topic", basis="main")["item"])
    n_with, days = round(0.025 * N_DOCUMENTS), rng.choice(YEAR, N_DOCUMENTS)
    weights = np.where(np.datetime64("2025-10-01") <= YEAR, 2, 1)
    days[:n_with] = rng.choice(YEAR, n_with, p=weights / weights.sum())
    found = findings(drawn(indicators, rng, topic, n_with), days, groups)
    found = found.filter(level="topic", basis="main", topic=topic).filter(pl.col("until").is_null())
    return found["kind"].is_in(["rising", "burst"]).any()


def burst(indicators, rng, groups):
    """Whether BURST documents of a subtopic, all in one month, are found as that month's burst."""
    sizes = indicators.matrix.getnnz(axis=0) * N_DOCUMENTS / len(indicators.counted)
    eligible = indicators.items.filter(sizes >= BURST, level="subtopic", basis="main")
    item = eligible.row(rng.integers(len(eligible)), named=True)
    month, days = np.datetime64("2025-01") + rng.integers(12), rng.choice(YEAR, N_DOCUMENTS)
    days[:BURST] = rng.choice(YEAR[YEAR.astype("datetime64[M]") == month], BURST)
    found = findings(drawn(indicators, rng, item["item"], int(sizes[item["item"]])), days, groups)
    found = found.filter(pl.col("kind").is_in(["rising", "burst"]), subtopic=item["subtopic"])
    start, end = (month + np.arange(2)).astype("datetime64[D]").tolist()
    return len(found.filter(pl.col("since") < end, pl.col("until").fill_null(end) >= start)) > 0


def power():
    print(f"Found, of {RUNS} runs with two random group columns.")
    for corpus, _ in CASES[:3]:
        indicators, rng = fitted(corpus, None), np.random.default_rng(0)
        for is_found in (doubling, burst):
            runs = [is_found(indicators, rng, random_groups(rng, N_DOCUMENTS)) for _ in range(RUNS)]
            print(f"{corpus}, {is_found.__name__}: {np.mean(runs):.0%}", flush=True)


def coverage():
    print("95% intervals that hold the corpus's share, in groups of 50 to 1,000 drawn documents.")
    sizes = np.array([50, 200, 1000])
    for case in CASES:
        indicators, rng = fitted(*case).of_topics(), np.random.default_rng(0)
        truth = indicators.matrix.getnnz(axis=0) / len(indicators.counted)
        members = pl.DataFrame({"cluster": indicators.clusters}).with_row_index()
        covered = []
        for _ in range(2 * RUNS):
            chosen = rng.choice(members["cluster"].unique().sort(), sizes.sum())
            sample = pl.DataFrame({"cluster": chosen, "group": np.repeat(sizes, sizes)})
            sample = sample.with_row_index("draw").join(members, "cluster", maintain_order="left")
            rows = indicators.take(sample["index"].to_numpy())
            rows = replace(rows, clusters=sample["draw"].to_numpy().astype(int))
            bounds = shares_by(rows, sample["group"])["low", "high"].to_numpy().T
            low, high = bounds.reshape(2, len(sizes), -1)
            covered.append(((low <= truth) & (truth <= high)).mean(axis=1))
        shown = ", ".join(f"{n}: {p:.1%}" for n, p in zip(sizes, np.mean(covered, 0), strict=True))
        print(f"{case[0]}, {indicators.unit}s. {shown}", flush=True)


def next_month():
    print("A fit on half a corpus; files drawn from the other half, or with one topic doubled.")
    for corpus in ("reuters", "bbc", "clinc150"):
        rng = np.random.default_rng(0)
        fit, rest = np.array_split(rng.permutation(np.array(texts(corpus), object))[:6000], 2)
        model = ts.TopicModel(random_state=0, n_jobs=THREADS).fit(list(fit))
        main, n_false, n_found = model.assign(list(rest)), 0, 0
        for topic in np.argsort(-model.topic_documents_)[:NEW_FILES]:
            drawn = rng.random(len(rest)) < 0.5
            same, more = (changes(model, rest[rows]) for rows in (drawn, drawn | (main == topic)))
            n_false += len(same) > 0
            n_found += len(more.filter(kind="more", level="topic", topic=topic))
        print(
            f"{corpus}, of {NEW_FILES}: any change by chance {n_false}, found {n_found}", flush=True
        )


def changes(model, documents):
    assignment = Assignment.infer(model, ts.Corpus(list(documents)))
    totals = Totals.of(assignment)
    indicators = indicators_of(assignment, totals, None)
    return findings_table(indicators, [change_tests(assignment, totals, indicators)])


def whole_job():
    print("The command fit without an encoder: alone, and with two groups, a date and an outcome.")
    columns = "--group-column label --group-column region --date-column date --outcome-column score"
    for corpus in ("cfpb_loan_issues", "bills117"):
        rows, rng = pl.DataFrame(corpora.read(corpus)), np.random.default_rng(0)
        region, score = rng.integers(1, 6, (2, len(rows)))
        with TemporaryDirectory() as folder:
            rows.with_columns(region=region, score=score).write_csv(f"{folder}/in.csv")
            fit = [sys.executable, "-m", "topicsieve", "fit", "in.csv", "-oout", "--encoder=none"]
            alone, compared = (
                timed(partial(run, command, cwd=folder, check=True, capture_output=True), 2)[0]
                for command in (fit, fit + columns.split())
            )
        print(f"{corpus}: {alone:.1f} s, {compared:.1f} s; {compared / alone:.2f}x", flush=True)


COMPARISONS = [false_findings, power, coverage, next_month, whole_job]
