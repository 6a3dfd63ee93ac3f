"""What corrections teach, how well a codebook carries over to a new fit, and what edits cost."""

import time
import warnings
from functools import cache

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

import topicsieve as ts
from benchmarks import cases, corpora
from benchmarks.harness import THREADS

HELD_BACK, TUNED_ON = ("hwu", "bills"), ("clinc", "huffpost", "crises", "reuters", "loans")
N_CORRECTIONS, N_DRAWS, TEST_SHARE = 200, 5, 0.3


def fit(texts, n_topics, seed=0):
    return ts.TopicModel(n_topics, encoder="auto", random_state=seed, n_jobs=THREADS).fit(texts)


@cache
def fitted(case):
    texts, labels = cases.load_whole(case)
    return fit(texts, len(set(labels))), texts, labels


class Analyst:
    """The labels in place of an analyst, with each matched to a topic before any correction."""

    def __init__(self, model, texts, labels):
        labels, found = np.unique(labels, return_inverse=True)[1], model.assign(texts)
        together = np.zeros((labels.max() + 1, model.n_topics_ + 1))
        np.add.at(together, (labels, found), 1)
        right = linear_sum_assignment(together[:, :-1], maximize=True)[1][labels]
        order = np.random.default_rng(0).permutation(len(texts))
        test, pool = np.split(order, [int(TEST_SHARE * len(texts))])
        self.test = [texts[row] for row in test], right[test]
        self.right, self.found = right[pool], found[pool]
        self.start = ts.Analysis(model, [texts[row] for row in pool])
        self.before = self.accuracy(self.start)

    def accuracy(self, analysis):
        return 100 * np.mean(analysis.model.assign(self.test[0]) == self.test[1])

    def correct(self, analysis, rows):
        return analysis.correct({row: int(self.right[row]) for row in rows})

    def gain(self, rows):
        return self.accuracy(self.correct(self.start, rows)) - self.before

    def proposed_gain(self, n_rounds):
        analysis, n_each = self.start, N_CORRECTIONS // n_rounds
        for _ in range(n_rounds):
            proposed = analysis.codebook(n_each).filter(level="document").head(n_each)
            analysis = self.correct(analysis, proposed["document"].cast(pl.Int64))
        return self.accuracy(analysis) - self.before

    def draws(self, among, size):
        rngs = map(np.random.default_rng, range(N_DRAWS))
        return [self.gain(rng.choice(np.flatnonzero(among), size, replace=False)) for rng in rngs]


def corrections(names=HELD_BACK + TUNED_ON):
    print("Accuracy on the 30% that nobody corrects, and its gain in points.")
    for case in names:
        analyst = Analyst(*fitted(case))
        at_random = np.mean(analyst.draws(analyst.found >= 0, N_CORRECTIONS))
        at_once, in_rounds = analyst.proposed_gain(1), analyst.proposed_gain(4)
        few = analyst.draws((analyst.found >= 0) & (analyst.found != analyst.right), 5)
        print(
            f"{case}: {analyst.before:.1f}%; random {at_random:+.1f}; proposed {at_once:+.1f} "
            f"({at_once / at_random:.2f}x), in four rounds {in_rounds:+.1f} "
            f"({in_rounds / at_random:.2f}x); five errors {np.mean(few):+.2f}, at worst "
            f"{min(few):+.2f}",
            flush=True,
        )


def new_fit(names=HELD_BACK + TUNED_ON):
    print("One half's codebook on a fit of the other. A name is right if the old model gives it to")
    print("more of the topic's documents than any other name.")
    for case in names:
        texts, labels = cases.load_whole(case)
        halves, n_topics = (texts[::2], texts[1::2]), min(len(set(labels)), 30)
        old, new = (
            ts.Analysis(fit(half, n_topics, seed), half) for seed, half in enumerate(halves)
        )
        named = pl.when(level="topic").then(pl.format("old {}", "topic")).otherwise("name")
        with warnings.catch_warnings(action="ignore"):
            after = new.apply_codebook(old.codebook(0).with_columns(name=named), match=True)
        pairs = after.documents().select(
            given=pl.col("topic_name").str.extract(r"^old (\d+)$").cast(pl.Int64),
            former=old.model.assign(halves[1]),
        )
        topics = pairs.drop_nulls().group_by("given").agg(pl.col("former").mode().min())
        print(
            f"{case}: {len(topics)} of {n_topics} names carried over, "
            f"{(topics['given'] == topics['former']).sum()} right, on "
            f"{pairs['given'].is_not_null().mean():.0%} of the documents",
            flush=True,
        )


def edit_times():
    print("Each edit's time, as a share of the fit's, on the 74,728 abstracts of arxiv_cs.")
    abstracts = [row["text"] for row in corpora.read("arxiv_cs")]
    model = ts.TopicModel(30, random_state=0, n_jobs=THREADS)
    ts.Analysis(ts.TopicModel(3), abstracts[:300])  # Compiles the kernels.
    start = time.perf_counter()
    analysis = ts.Analysis(model, abstracts)
    fit_time = time.perf_counter() - start
    print(f"fit: {fit_time:.1f} s", flush=True)
    analysis = analysis.rename(0, "First")  # The first edit infers the subtopics, as a save would.
    edits = {
        "rename": lambda: analysis.rename(1, "Second"),
        "merge": lambda: analysis.merge([1, 2]),
        "drop": lambda: analysis.drop(3),
        "promote": lambda: analysis.split(0, subtopics=[1]),
        "200 corrections": lambda: analysis.correct({row: row % 30 for row in range(200)}),
    }
    for name, edit in edits.items():
        start = time.perf_counter()
        edit()
        print(f"{name}: {(time.perf_counter() - start) / fit_time:.3f}", flush=True)


COMPARISONS = [corrections, new_fit, edit_times]
