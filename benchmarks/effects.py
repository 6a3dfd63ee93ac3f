"""Outcomes and effects of covariates: coverage, false findings, agreement with STM, and time.

Each corpus is fitted once. Outcomes, covariates, clusters and weights are then simulated on its
fitted topics, so that the truth is known.
"""

import re
import warnings
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy import sparse, stats
from scipy.special import expit

import topicsieve as ts
from benchmarks import corpora
from benchmarks.harness import timed
from topicsieve.effects.columns import Outcome
from topicsieve.effects.means import compare_means
from topicsieve.effects.outcome import OutcomeComparison
from topicsieve.effects.regression import Regression
from topicsieve.effects.words import group_words
from topicsieve.findings.decision import decide
from topicsieve.findings.indicators import Indicators, find_clusters, fingerprints

# The settings were chosen on the first two.
CORPORA = ("app_reviews", "cfpb_loan_issues", "poliblog", "huffpost")
RUNS, DOCUMENTS = 100, 2000
OUTCOMES = {
    "normal": lambda rng, level: rng.normal(level / 2),
    "stars": lambda rng, level: np.clip(np.round(rng.normal(3.5 + level, 1.5)), 1, 5),
    "yes or no": lambda rng, level: 1.0 * (rng.random(len(level)) < expit(level - 2)),
    "minutes": lambda rng, level: rng.lognormal(level / 2, 1.5),
    "refunds": lambda rng, level: rng.lognormal(0 * level) * rng.binomial(1, expit(level - 1.5)),
}
# The clusters, the spread of their log sizes, and that of the log weights.
DESIGNS = {
    "independent": (0, 0, 0),
    "weights": (0, 0, 0.7),
    "50 unequal clusters": (50, 1, 0),
    "50 unequal clusters, weights": (50, 1, 0.7),
    "8 equal clusters": (8, 0, 0),
    "12 unequal clusters": (12, 1, 0),
    "12 unequal clusters, weights": (12, 1, 0.7),
}
INTRACLASS_CORRELATION = 0.04


def table(corpus):
    return pl.DataFrame(corpora.read(corpus), infer_schema_length=None)


@cache
def fitted(corpus):
    """The indicators, shares and counts of the documents that have a topic."""
    texts = table(corpus)["text"].to_list()
    model = ts.TopicModel(random_state=0).fit(texts)
    texts = np.array(texts, object)[model.assign(texts) >= 0].tolist()
    counts = model.count(texts)
    indicators = Indicators.of(
        model.assign(texts),
        model.topic_names_,
        mentions=sparse.csr_matrix(model.mentions(texts)),
        subtopics=(model.assign(texts, level="subtopic"), model.subtopics()),
        clusters=find_clusters(np.arange(len(texts)), fingerprints(counts)),
    )
    return indicators, model.transform(texts), counts


def block(indicators, level, basis="main"):
    return indicators.items.filter(level=level, basis=basis)["item"].to_numpy()


def outcome_intervals():
    """Coverage of the difference from the rest: under 15 documents / 15 or more; Welch's."""
    for corpus in CORPORA:
        indicators, rng = fitted(corpus)[0], np.random.default_rng(0)
        members, clusters = indicators.matrix, indicators.clusters
        main = np.append(block(indicators, "topic"), block(indicators, "subtopic"))
        level = members[:, main] @ rng.normal(0, 0.7, len(main))
        sizes, line = members.getnnz(axis=0), []
        small, large = (sizes >= 3) & (sizes < 15), sizes >= 15
        for name, draw in OUTCOMES.items():
            expected = np.mean([draw(rng, level) for _ in range(500)], axis=0)
            sums = members.T @ expected
            truth = sums / np.maximum(sizes, 1) - (expected.sum() - sums) / (len(level) - sizes)
            ours, welch = [], []
            for _ in range(RUNS):
                values = draw(rng, level)
                gap = compare_means(members, values, clusters)[2]
                ours.append((gap.low <= truth) & (truth <= gap.high))
                welch.append(np.abs(gap.mean - truth) <= _welch_reach(members, values))
            ours, welch = np.mean(ours, axis=0), np.mean(welch, axis=0)
            line.append(
                f"{name} {ours[small].mean():.1%} / {ours[large].mean():.1%} "
                f"(Welch {welch[small].mean():.0%} / {welch[large].mean():.0%})"
            )
        print(f"{corpus}: {'; '.join(line)}", flush=True)


def _welch_reach(members, values):
    n = np.maximum(members.getnnz(axis=0), 2)
    own = np.maximum(members.T @ values**2 - (members.T @ values) ** 2 / n, 0) / (n - 1) / n
    rest = values.var() / (len(values) - n)
    return stats.t.ppf(0.975, (own + rest) ** 2 / (own**2 / (n - 1) + rest**2 / len(values))) * (
        np.sqrt(own + rest)
    )


def outcome_findings():
    """Reports with any finding on a random outcome; and how often a slow subtopic is found."""
    for corpus in CORPORA:
        indicators, rng = fitted(corpus)[0], np.random.default_rng(0)
        none, line = np.zeros(len(indicators.counted)), []

        def found(values, indicators=indicators):
            comparison = OutcomeComparison.of(indicators, Outcome("y", values))
            return decide(indicators, [comparison.tests])["item"]

        for name, draw in OUTCOMES.items():
            line.append(
                f"{name} {np.mean([len(found(draw(rng, none))) > 0 for _ in range(RUNS)]):.0%}"
            )
        subtopics = block(indicators, "subtopic")
        slow = subtopics[np.abs(indicators.matrix.getnnz(axis=0)[subtopics] - 25).argmin()]
        level = np.log(3) * indicators.matrix[:, slow].toarray().ravel()
        power = np.mean([slow in found(rng.lognormal(level)) for _ in range(RUNS)])
        print(
            f"{corpus}: {', '.join(line)}; 25 documents, 3 times as slow: {power:.0%}", flush=True
        )


def effect_intervals():
    """Coverage of a cluster's treatment; of a document's number.

    Each is for shares / main topics / subtopics / those of under 15 documents in a usual sample.
    """
    from statsmodels.regression.linear_model import WLS

    for corpus in CORPORA:
        (indicators, shares, _), rng = fitted(corpus), np.random.default_rng(0)
        members = indicators.matrix[:, block(indicators, "topic")].toarray()
        subtopics = indicators.matrix[:, block(indicators, "subtopic")].toarray()
        is_small = subtopics.mean(axis=0) * DOCUMENTS < 15
        larger = subtopics[:, ~is_small][:, :: 1 + sum(~is_small) // 30]
        subtopics, n_larger = np.hstack([larger, subtopics[:, is_small][:, ::8]]), larger.shape[1]
        responses, sizes = np.hstack([shares, members, subtopics]), members.sum(axis=0)
        untreated = sizes / sizes.sum()
        treated = untreated * rng.lognormal(0, 0.5, len(sizes))
        mixtures = np.array([untreated, treated / treated.sum()])
        effect = (mixtures[1] - untreated) @ (members.T @ responses / np.maximum(sizes, 1)[:, None])
        truth = np.column_stack([effect, 0 * effect])
        for name, design in DESIGNS.items():
            ours, theirs = [], []
            for run in range(RUNS):
                rows, x, weights, clusters = _sample(rng, members.argmax(axis=1), mixtures, *design)
                found = Regression(x, responses[rows], weights, clusters).estimates(np.eye(3)[1:])
                inside = (found.low <= truth) & (truth <= found.high)
                ours.append(np.where(np.isnan(found.low), np.nan, inside))
                for topic in (np.arange(3) + 3 * run) % len(sizes):
                    fit = WLS(shares[rows, topic], x, weights).fit(
                        cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True
                    )
                    theirs.append(fit.conf_int()[1, 0] <= effect[topic] <= fit.conf_int()[1, 1])
            parts = np.split(np.array(ours), np.cumsum([len(sizes)] * 2 + [n_larger]), axis=1)
            figures = (" / ".join(f"{np.nanmean(p[..., n]):.1%}" for p in parts) for n in (0, 1))
            print(f"{corpus}, {name}: {'; '.join(figures)}; CR1 {np.mean(theirs):.0%}", flush=True)


def _sample(rng, main, mixtures, n_clusters, size_spread, weight_spread):
    """Draw real documents for clusters that each have their own mixture of topics."""
    clusters = np.arange(DOCUMENTS)
    if n_clusters:
        chances = rng.lognormal(0, size_spread, n_clusters)
        drawn = rng.choice(n_clusters, DOCUMENTS, p=chances / chances.sum())
        clusters = np.unique(drawn, return_inverse=True)[1]
    is_treated = rng.permutation(clusters.max() + 1) % 2
    own = mixtures[is_treated]
    if n_clusters:
        own = rng.gamma(own * (1 / INTRACLASS_CORRELATION - 1))
    bounds = (own / own.sum(axis=1, keepdims=True)).cumsum(axis=1)[clusters]
    topics = (rng.random((DOCUMENTS, 1)) > bounds[:, :-1]).sum(axis=1)
    sizes = np.bincount(main, minlength=mixtures.shape[1])
    places = (sizes.cumsum() - sizes)[topics] + rng.integers(sizes[topics])
    x = np.column_stack([np.ones(DOCUMENTS), is_treated[clusters], rng.random(DOCUMENTS)])
    return np.argsort(main)[places], x, rng.lognormal(0, weight_spread, DOCUMENTS), clusters


def random_group_words():
    """Tables with any word, when the documents are put in three groups at random."""
    for corpus in CORPORA:
        (indicators, _, counts), rng = fitted(corpus), np.random.default_rng(0)
        members = indicators.matrix[:, block(indicators, "topic")]
        draws = (rng.choice(3, counts.shape[0], p=[0.6, 0.3, 0.1]) for _ in range(RUNS // 4))
        found = [len(group_words(counts, members, one, indicators.clusters)) for one in draws]
        print(f"{corpus}: {np.count_nonzero(found)} of {len(found)}", flush=True)


def gadarian():
    """The treatment's effect on three topics, beside that on the matching topics of an STM."""
    import topica

    answers = table("gadarian").drop_nulls("pid_rep")
    for seed in range(3):
        analysis = ts.Analysis(ts.TopicModel(3, random_state=seed), answers)
        ours = analysis.effects("treatment + pid_rep").table.filter(term="treatment")
        known = set(analysis.model.vocabulary_)
        tokens = [[w for w in re.findall(r"\w+", t.lower()) if w in known] for t in answers["text"]]
        used = answers.filter(np.array([len(words) > 0 for words in tokens]))
        covariates = used.select("treatment", "pid_rep").to_numpy()
        stm = topica.STM(3, seed=seed)
        stm.fit([words for words in tokens if words], prevalence=covariates)
        theta = np.asarray(stm.doc_topic)
        theirs = np.linalg.lstsq(np.column_stack([np.ones(len(used)), covariates]), theta)[0][1]
        alike = np.corrcoef(analysis.model.transform(used["text"]).T, theta.T)[:3, 3:]
        for row, match in zip(ours.to_dicts(), alike.argmax(axis=1), strict=True):
            words = ", ".join(stm.top_words(5, topic=match))
            print(
                f"seed {seed}: {row['name']}: {row['estimate']:+.3f} ({row['low']:+.3f} to "
                f"{row['high']:+.3f}); STM {theirs[match]:+.3f}, r = "
                f"{alike[row['topic'], match]:.2f}: {words}"
            )


def outcome_time():
    """The whole job without an encoder, with and without an outcome."""
    reviews = table("app_reviews")

    def job(**options):
        with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            ts.Analysis(ts.TopicModel(random_state=0), reviews, **options).save(folder)

    job(outcome_column="stars")
    without, with_it = timed(job, 3)[0], timed(lambda: job(outcome_column="stars"), 3)[0]
    print(f"{without:.2f} s without, {with_it:.2f} s with: {with_it / without - 1:+.0%}")


COMPARISONS = [
    outcome_intervals,
    outcome_findings,
    effect_intervals,
    random_group_words,
    gadarian,
    outcome_time,
]
