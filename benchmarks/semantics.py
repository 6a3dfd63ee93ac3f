"""A rerun of Nimishakavi and Murty's "Use of Semantics in Topic Based Classification".

It prints the tables of docs/semantics-paper.md, and draws its figure.
Every setting is fixed beforehand: the paper's where it gives one, else Newman's.
"""

from functools import cache
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

import topicsieve as ts
from benchmarks import arxiv

FIGURE = Path(__file__).resolve().parents[1] / "docs" / "figures" / "semantics-curves.svg"
TASKS = {
    "Vision, graphics": {"cs.CV": 100, "cs.GR": 100},
    "Language, AI": {"cs.CL": 100, "cs.AI": 100},
    "Engineering, learning": {"cs.CE": 100, "cs.LG": 100},
    "Information, games (5:1)": {"cs.IT": 165, "cs.GT": 33},
}
N_DRAWS, N_TOPICS, V = 5, 20, 0.5
STRENGTHS = (0, 0.1, 0.25, 0.5, 0.75, 1)
PAPER = {
    "inference": "gibbs", "em_passes": 0, "max_iter": 200, "tol": 0, "alpha": 50 / N_TOPICS,
    "beta": 0.01, "fixed_point_steps": 10, "unknown_words": "ignore",
}  # fmt: skip


@cache
def _data(task, seed):
    return arxiv.draw(TASKS[task], seed)


@cache
def _common(task, seed):
    """The correlations, and the paper's vocabulary: their words that the training texts hold."""
    links = arxiv.correlations()
    pipeline = links.shared_pipeline(_data(task, seed)[0])
    return {"correlations": links, "pipeline": pipeline, "random_state": seed, "n_jobs": 1}


@cache
def _paper_svm(task, seed, v, absolute=False):
    lda = ts.LDA(N_TOPICS, v=v, absolute_v=absolute, **PAPER, **_common(task, seed))
    return ts.TopicSVM(lda, features="projection", random_state=0).fit(*_data(task, seed)[:2])


def _paper(v, absolute=False, unknown_words="ignore"):
    def accuracy(task, seed):
        svm = _paper_svm(task, seed, v, absolute)
        svm.model_.set_params(unknown_words=unknown_words)
        score = svm.score(*_data(task, seed)[2:])
        svm.model_.set_params(unknown_words="ignore")
        return score

    return accuracy


def _two_spaces(v, unknown_words="ignore"):
    """The paper to the letter: libsvm, trained on theta and tested on unscaled projections."""

    def accuracy(task, seed):
        training, labels, test, truth = _data(task, seed)
        model = _paper_svm(task, seed, v).model_
        svm = SVC(kernel="linear").fit(model.transform(training), labels)
        counts = model.set_params(unknown_words=unknown_words)._count(ts.Corpus(test))
        model.set_params(unknown_words="ignore")
        return svm.score(counts @ model.components_.T, truth)

    return accuracy


def _fitted(make):
    def accuracy(task, seed):
        training, labels, test, truth = _data(task, seed)
        return make(task, seed).fit(training, labels).score(test, truth)

    return accuracy


def _defaults(with_correlations):
    def make(task, seed):
        links = arxiv.correlations() if with_correlations else None
        return ts.TopicSVM(ts.LDA(N_TOPICS, correlations=links, n_jobs=1), random_state=seed)

    return _fitted(make)


def _disclda(**settings):
    return _fitted(lambda *case: ts.DiscLDA(unknown_words="ignore", **settings, **_common(*case)))


def _table(title, rows, base=None):
    """Print mean accuracies in percent, and each row's gain on the row that ``base`` names."""
    print(f"\n{title}\n\n| | {' | '.join(TASKS)} | Mean | Gain |\n{'|---' * (len(TASKS) + 3)}|")
    found = {}
    for name, accuracy in rows.items():
        found[name] = 100 * np.array([[accuracy(t, s) for s in range(N_DRAWS)] for t in TASKS])
        gain = ""
        if other := (base or {}).get(name):
            gains = found[name] - found[other]
            gain = f"{gains.mean():+.1f} ± {gains.std(ddof=1) / np.sqrt(gains.size):.1f}"
        cells = [f"{mean:.1f}" for mean in (*found[name].mean(axis=1), found[name].mean())]
        print(f"| {name} | {' | '.join(cells)} | {gain} |", flush=True)
    return found


def table_1():
    rows = {
        "LDA": _paper(0),
        "RegLDA": _paper(V),
        "RegLDA, literal v": _paper(V, absolute=True),
        "LDA, two spaces": _two_spaces(0),
        "RegLDA, two spaces": _two_spaces(V),
        "LDA, our defaults": _defaults(False),
        "RegLDA, our defaults": _defaults(True),
    }
    base = {name: name.removeprefix("Reg") for name in rows if name.startswith("Reg")}
    _table("LDA and RegLDA, with an SVM", rows, base | {"RegLDA, literal v": "LDA"})


def table_2():
    rows = {
        "DiscLDA": _disclda(v=0),
        "RegDiscLDA": _disclda(v=V, fixed_point_steps=10),
        "RegDiscLDA, default prior": _disclda(),
        "DiscLDA, learned transform": _disclda(v=0, learn_transform=True),
    }
    _table("DiscLDA and RegDiscLDA", rows, dict.fromkeys(list(rows)[1:], "DiscLDA"))


def table_3():
    rows = {
        "Ignored": _paper(V),
        "Sentences": _paper(V, unknown_words="sentences"),
        "Neighbours": _paper(V, unknown_words="neighbours"),
        "Ignored, two spaces": _two_spaces(V),
        "Sentences, two spaces": _two_spaces(V, "sentences"),
    }
    base = {"Sentences": "Ignored", "Neighbours": "Ignored"}
    _table("Unknown words", rows, base | {"Sentences, two spaces": "Ignored, two spaces"})


def curves():
    from matplotlib.figure import Figure

    rows = {f"v = {v}": _paper(v) for v in STRENGTHS}
    found = _table("RegLDA over v", rows, dict.fromkeys(list(rows)[1:], "v = 0"))
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(STRENGTHS, np.mean(list(found.values()), axis=2), marker="o", label=list(TASKS))
    axes.set(xlabel="v", ylabel="Test accuracy, %")
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(FIGURE, metadata={"Date": None})


def _paper_model(task, seed, v):
    return _paper_svm(task, seed, v).model_


def _default_model(task, seed, v):
    lda = ts.LDA(N_TOPICS, v=v, unknown_words="ignore", **_common(task, seed))
    return lda.fit(_data(task, seed)[0])


def _probability_ratios(fit, task, seed):
    """Yield groups of words, each with p(word | class) under RegLDA over that under LDA.

    The test documents, which neither the model nor the correlations have seen, say which words
    are relevant: those in at least three of them, and four times as often in one class.
    """
    training, labels, test, truth = _data(task, seed)
    plain, regularized = (fit(task, seed, v) for v in (0, V))
    members, test_members = (np.array(y) == np.unique(y)[:, None] for y in (labels, truth))
    before, after = (
        members @ model.transform(training) @ model.components_ for model in (plain, regularized)
    )
    totals = plain.pipeline_.transform(training).sum(axis=0).A1
    holders = test_members.astype(int) @ (plain.pipeline_.transform(test) > 0)
    rates = holders / test_members.sum(axis=1, keepdims=True)
    own, words = rates.argmax(axis=0), np.arange(len(totals))
    relevant = (holders.sum(axis=0) >= 3) & (rates.max(axis=0) >= 4 * rates.min(axis=0))
    rare, ratios = totals <= 2, after / before
    yield "Rare and relevant, in their class", ratios[own, words][rare & relevant]
    yield "Rare and relevant, in the other class", ratios[1 - own, words][rare & relevant]
    yield "Other rare words", ratios[:, rare & ~relevant].ravel()
    yield "Frequent and relevant, in their class", ratios[own, words][(totals >= 10) & relevant]


def _rare_words(title, fit):
    groups = {}
    for task in TASKS:
        for seed in range(N_DRAWS):
            for name, ratios in _probability_ratios(fit, task, seed):
                groups.setdefault(name, []).extend(ratios)
    print(f"\n{title}\n\n| Words | Cases | Share that gain | Median ratio |\n|---|---|---|---|")
    for name, ratios in groups.items():
        share = np.greater(ratios, 1).mean()
        print(f"| {name} | {len(ratios):,} | {share:.0%} | {np.median(ratios):.2f} |")


def rare_words():
    _rare_words("The paper's sampler and prior", _paper_model)


def rare_words_by_default():
    _rare_words("EM with the default prior", _default_model)


COMPARISONS = [table_1, table_2, table_3, curves, rare_words, rare_words_by_default]
