"""The experiments of Veselova and Vorontsov (2020), over five seeds, and their figures 1 to 5.

Each line gives medians, with the range of F1. The figures show the seed with the median F1.
"""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

import topicsieve as ts
from benchmarks import balancing_cases, harness, scoring
from topicsieve.regularizers import (
    CapacityAlpha,
    LearnedAlpha,
    RescaleTopics,
    SmoothPhi,
    SmoothTheta,
    TopicPrior,
    TopicPriorSampled,
    TopicSizes,
)

FIGURES = Path(__file__).resolve().parents[1] / "docs" / "figures"
SEEDS = range(5)
PASSES = 15
SMALL_THEMES = (10, 100, 150, 300, 600)
# The paper gives no tau. Its authors' notebook uses 2, which adds this share of their tokens.
PAPER_STRENGTH = 0.166


class Run(NamedTuple):
    model: ts.ARTM
    f1: float


def hypotheses():
    """Sections 3.1 and 3.2, and figure 1: priors that follow the capacities, and rescaling."""
    words = SmoothPhi(tau=0.01)
    variants = {
        "LDA": [words, SmoothTheta(strength=0.1)],
        "LDA, alpha by capacity": [words, CapacityAlpha(strength=0.1)],
        "LDA, learned alpha": [words, LearnedAlpha()],
        "pLSA": [],
        "pLSA, divided by n_t": [RescaleTopics()],
    }
    shown = {}
    for n_small in SMALL_THEMES:
        case = balancing_cases.two_themes(n_small)
        for n_topics in (2, 6):
            for name, regularizers in variants.items():
                title = f"1000:{n_small}, {n_topics} topics, {name}"
                shown[n_small, n_topics, name] = _runs(title, case, regularizers, n_topics)
    _runs(
        "1000:100, 2 topics, divided by (1, 1.2)",
        balancing_cases.lenta(),
        [RescaleTopics([1, 1.2])],
    )
    sizes = {2: [1000, 150], 6: None}
    panels = [
        [(name, shown[150, n, name], "documents", sizes[n]) for name in list(variants)[:2]]
        for n in sizes
    ]
    _draw(1, panels)


def initialisation():
    """Section 3.3 and figure 2: Phi started from the true themes, for ten passes."""
    panels = []
    for n_small in SMALL_THEMES:
        case, ratio = balancing_cases.two_themes(n_small), f"1000:{n_small}"
        plain = _runs(f"{ratio}, random start", case, max_iter=10)
        known = _runs(f"{ratio}, all labels", case, init="labels", y=case.themes, max_iter=10)
        start = np.vstack([case.counts[case.themes == t].sum(axis=0).A for t in (0, 1)])
        moved = np.abs(known.model.components_ - start / start.sum(axis=1, keepdims=True))
        print("  Phi moved by", " and ".join(f"{total / 2:.1%}" for total in moved.sum(axis=1)))
        _runs(f"{ratio}, all labels, 50 passes", case, init="labels", y=case.themes, max_iter=50)
        tenth = [
            t if (case.themes[:d] == t).sum() % 10 == 0 else None for d, t in enumerate(case.themes)
        ]
        _runs(f"{ratio}, a tenth labelled", case, init="labels", y=tenth, max_iter=10)
        if n_small != 150:
            pair = {f"{ratio} random": plain, f"{ratio} from labels": known}
            panels.append([(name, run, "documents", case.sizes) for name, run in pair.items()])
    _draw(2, panels)


def two_themes():
    """Section 4.2 and figure 3: the authors' corpus, whole and pruned, and the other ratios."""
    case = balancing_cases.lenta()
    variants = {
        "pLSA": [],
        "TopicPrior": [TopicPrior([0.1, 0.9], tau=2)],
        "TopicSizes": [TopicSizes([1000, 100])],
    }
    shown = {name: _runs(f"lenta, {name}", case, r) for name, r in variants.items()}
    _draw(
        3, [[(name, run, m, None) for m in ("documents", "tokens")] for name, run in shown.items()]
    )
    _runs("lenta, beta reversed", case, [TopicPrior([0.9, 0.1], tau=2)])
    for tau in (1, 3, 5):
        _runs(f"lenta, tau {tau}", case, [TopicPrior([0.1, 0.9], tau=tau)])
    for gamma in (0.1, 1, 10):
        _runs(f"lenta, sampled, gamma {gamma}", case, _sampled(gamma))
    for stated in (50, 75, 150, 200):
        _runs(f"lenta, {stated} stated", case, [TopicSizes([1100 - stated, stated])])
    for name, regularizers in variants.items():
        _runs(f"lenta pruned, {name}", balancing_cases.lenta(pruned=True), regularizers)
    for n_small in (10, 150, 300, 600):
        _compare(f"1000:{n_small}", balancing_cases.two_themes(n_small))


def eight_themes():
    """Section 4.2 and figures 4 and 5: eight themes in the paper's proportions."""
    case, shares = (
        balancing_cases.eight_themes(),
        balancing_cases.PAPER_SIZES / balancing_cases.PAPER_SIZES.sum(),
    )
    betas = {
        "beta as printed": shares,
        "beta reversed": shares[::-1],
        "beta = 1 / size": 1 / shares,
    }
    shown = {"pLSA": _runs("pLSA", case)}
    for name, beta in betas.items():
        for strength in (0.05, PAPER_STRENGTH, 0.5):
            run = _runs(f"{name}, strength {strength}", case, [TopicPrior(beta, strength=strength)])
            rank = spearmanr(run.model.topic_documents_, shares).statistic
            print(f"  rank correlation of N(t) with the stated sizes: {rank:+.2f}")
            if strength == PAPER_STRENGTH:
                shown[name] = run
    shown["sampled beta"] = _runs("sampled, gamma 1", case, _sampled(1))
    shown["TopicSizes"] = _runs("TopicSizes", case, [TopicSizes(shares)])
    for number, measure in ((4, "documents"), (5, "tokens")):
        expected = shares if measure == "documents" else None
        panels = [(name, run, measure, expected) for name, run in shown.items()]
        _draw(number, [panels[:2], panels[2:4], panels[4:]])


def other_corpora():
    """Stated sizes on collections that the paper does not use."""
    for name in ("bbc2", "bbc5", "sport5", "news8", "reuters10", "arxiv7", "intents30", "wiki6"):
        _compare(name, balancing_cases.named(name))
    _compare(
        "gnad_de", balancing_cases.drawn("gnad_de", {"Sport": 120, "Wirtschaft": 60, "Kultur": 25})
    )
    _compare("arxiv 800:80", balancing_cases.drawn("arxiv_cs", {"cs.GR": 800, "cs.RO": 80}))
    _compare("20ng 900:90", balancing_cases.drawn("20ng", {"sci.med": 900, "sci.space": 90}))


def _compare(title, case):
    """With two themes the prior is the paper's; with more, 1 / size puts it the right way up."""
    _runs(f"{title}, pLSA", case)
    _runs(f"{title}, TopicPrior", case, [TopicPrior(1 / case.sizes, strength=PAPER_STRENGTH)])
    _runs(f"{title}, TopicSizes", case, [TopicSizes(case.sizes)])


def _sampled(gamma):
    return lambda seed: [TopicPriorSampled(gamma, seed, strength=PAPER_STRENGTH)]


def _runs(title, case, regularizers=(), n_topics=None, *, y=None, max_iter=PASSES, **settings):
    """Fit with each seed, print the medians, and return the run with the median F1."""
    runs = []
    for seed in SEEDS:
        model = ts.ARTM(
            n_topics or len(case.sizes),
            regularizers=regularizers(seed) if callable(regularizers) else regularizers,
            max_iter=max_iter,
            tol=0,
            random_state=seed,
            n_jobs=harness.THREADS,
            **settings,
        )
        with warnings.catch_warnings():  # A missed size or an empty topic shows in the line.
            warnings.simplefilter("ignore", ts.TopicSieveWarning)
            runs.append(Run(model, _f1(case, model.fit(case.counts, y).assign(case.counts), model)))
    runs.sort(key=lambda run: run.f1)
    middle = runs[len(runs) // 2]
    by_documents, by_tokens = (
        np.median([score(run.model) for run in runs])
        for score in (ts.scores.document_imbalance, ts.scores.token_imbalance)
    )
    perplexity = np.median([run.model.history_["perplexity"][-1] for run in runs])
    print(
        f"{title:46} F1 {middle.f1:.2f} ({runs[0].f1:.2f}-{runs[-1].f1:.2f})  imbalance "
        f"{by_documents:.1f} in documents, {by_tokens:.1f} in tokens  perplexity {perplexity:.0f}  "
        f"N(t) {middle.model.topic_documents_[:8].tolist()}",
        flush=True,
    )
    return middle


def _f1(case, main_topics, model):
    """The small theme's F1 with its best topic; for more themes, the mean of one-to-one matches."""
    if len(case.sizes) > 2:
        return scoring.matched_f1(case.themes, main_topics).mean()
    small = case.themes == 1
    members = main_topics[:, None] == np.arange(model.n_topics)
    return (2 * members[small].sum(axis=0) / (members.sum(axis=0) + small.sum())).max()


def _draw(number, panels):
    figure = Figure(figsize=(7.5, 1.9 * len(panels)), layout="constrained")
    for axes, row in zip(figure.subplots(len(panels), 2), panels, strict=True):
        for ax, (name, run, measure, expected) in zip(axes, row, strict=True):
            ts.plot_capacities(run.model, measure, expected=expected, ax=ax)
            ax.set_title(f"{name}: {ax.get_title()}, F1 {run.f1:.2f}", fontsize=9)
    FIGURES.mkdir(parents=True, exist_ok=True)
    figure.savefig(FIGURES / f"balancing-{number}.png", dpi=90, metadata={"Software": None})


COMPARISONS = [hypotheses, initialisation, two_themes, eight_themes, other_corpora]
