"""A rerun of Nimishakavi and Murty's "Use of Semantics in Topic Based Classification".

It prints the tables of docs/semantics-paper.md, and draws its figure.
Every setting is fixed beforehand: the paper's where it gives one, else Newman's.
"""

from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC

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
# The same 20 topics and priors for DiscLDA, on raw counts: eight topics a class, and four shared.
PAPER_DISCLDA = {
    "n_class_topics": 8, "n_shared_topics": 4, "alpha": PAPER["alpha"], "beta": PAPER["beta"],
    "damp": False,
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


def _square_roots(v, absolute=False, unknown_words="ignore"):
    """TopicSVM on the projections: it takes their square roots."""

    def accuracy(task, seed):
        svm = _paper_svm(task, seed, v, absolute)
        svm.model_.set_params(unknown_words=unknown_words)
        score = svm.score(*_data(task, seed)[2:])
        svm.model_.set_params(unknown_words="ignore")
        return score

    return accuracy


def _projection(model, texts, unknown_words="ignore"):
    """The word counts times Phi, unscaled."""
    counts = model.set_params(unknown_words=unknown_words).count(texts)
    model.set_params(unknown_words="ignore")
    return counts @ model.components_.T


def _as_written(v, absolute=False, unknown_words="ignore"):
    """The paper to the letter: libsvm, trained on theta and tested on unscaled projections."""

    def accuracy(task, seed):
        training, labels, test, truth = _data(task, seed)
        model = _paper_svm(task, seed, v, absolute).model_
        svm = SVC(kernel="linear").fit(model.transform(training), labels)
        return svm.score(_projection(model, test, unknown_words), truth)

    return accuracy


def _one_space(v, svm):
    """Projections scaled to sum to 1, for training and test alike, with no square root."""

    def accuracy(task, seed):
        training, labels, test, truth = _data(task, seed)
        model = _paper_svm(task, seed, v).model_
        train_shares, test_shares = (
            normalize(_projection(model, texts), "l1") for texts in (training, test)
        )
        return svm.fit(train_shares, labels).score(test_shares, truth)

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
    libsvm, liblinear = SVC(kernel="linear"), LinearSVC(random_state=0)
    rows = {
        "LDA, as written": _as_written(0),
        "RegLDA, as written": _as_written(V),
        "RegLDA, as written, literal v": _as_written(V, absolute=True),
        "LDA, one space": _one_space(0, libsvm),
        "RegLDA, one space": _one_space(V, libsvm),
        "LDA, one space, liblinear": _one_space(0, liblinear),
        "RegLDA, one space, liblinear": _one_space(V, liblinear),
        "LDA, square roots": _square_roots(0),
        "RegLDA, square roots": _square_roots(V),
        "RegLDA, square roots, literal v": _square_roots(V, absolute=True),
        "LDA, our defaults": _defaults(False),
        "RegLDA, our defaults": _defaults(True),
    }
    base = {name: name[3:].removesuffix(", literal v") for name in rows if name.startswith("Reg")}
    _table("LDA and RegLDA, with an SVM", rows, base)


def table_2():
    for title, settings in {"The paper's priors": PAPER_DISCLDA, "Our defaults": {}}.items():
        rows, base = {}, {}
        for transform, learn in {"learned": True, "fixed": False}.items():
            model = partial(_disclda, learn_transform=learn, **settings)
            rows[f"DiscLDA, {transform}"] = model(v=0)
            regularized = {
                f"RegDiscLDA, {transform}": model(v=V, fixed_point_steps=10),
                f"RegDiscLDA, {transform}, weak prior": model(v=0.1, fixed_point_steps=1),
            }
            rows |= regularized
            base |= dict.fromkeys(regularized, f"DiscLDA, {transform}")
        _table(f"DiscLDA and RegDiscLDA. {title}", rows, base)


def table_3():
    rows = {
        "Ignored, as written": _as_written(V),
        "Sentences, as written": _as_written(V, unknown_words="sentences"),
        "Ignored, square roots": _square_roots(V),
        "Sentences, square roots": _square_roots(V, unknown_words="sentences"),
        "Neighbours, square roots": _square_roots(V, unknown_words="neighbours"),
    }
    base = {name: "Ignored," + name.partition(",")[2] for name in rows if "Ignored" not in name}
    _table("Unknown words", rows, base)


def curves():
    from matplotlib.figure import Figure

    for title, accuracy in {"as written": _as_written, "square roots": _square_roots}.items():
        rows = {f"v = {v}": accuracy(v) for v in STRENGTHS}
        found = _table(f"RegLDA over v, {title}", rows, dict.fromkeys(list(rows)[1:], "v = 0"))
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
