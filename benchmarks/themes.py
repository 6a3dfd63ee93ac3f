"""How well `TopicModel` finds themes, small ones above all, and what that costs."""

import tracemalloc
import warnings
from collections import Counter
from functools import cache
from importlib.util import find_spec

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

import topicsieve as ts
from benchmarks import cases, corpora, scoring
from benchmarks.harness import THREADS, counts, timed
from topicsieve.encoders.loading import MULTILINGUAL_NAME

DRAWS = range(2)
ENCODERS = (None, "auto")
# Collections that had no part in choosing the tuned values.
UNSEEN = {
    "german9": ("gnad_de", None),
    "german5": ("gnad_de", [160, 90, 50, 25, 15]),
    "chinese6": ("thucnews_titles_zh", [2000, 1100, 600, 330, 180, 100]),
    "chinese10": ("thucnews_titles_zh", [1000, 770, 600, 460, 360, 280, 220, 170, 130, 100]),
}


@cache
def rows(corpus):
    return corpora.read(corpus)


def case(name, draw):
    corpus, sizes = {**cases.UNBALANCED, **cases.BALANCED, **cases.SHORT, **UNSEEN}[name]
    if isinstance(sizes, list):
        largest_first = Counter(row["label"] for row in rows(corpus)).most_common()
        sizes = {label: size for (label, _), size in zip(largest_first, sizes, strict=False)}
    return cases.draw(rows(corpus), sizes, draw)


def model(n_topics, draw=0, **settings):
    return ts.TopicModel(n_topics, random_state=draw, n_jobs=THREADS, **settings)


def theme_f1(texts, themes, draw, **settings):
    """Fit on all texts, and score as many of the first as have a theme."""
    fitted = model(2 * len(set(themes)), draw, **settings).fit(texts)
    return scoring.theme_f1(themes, fitted.assign(texts[: len(themes)])).mean()


def report(title, columns, names, measure, load=case):
    """Print ``measure(texts, themes, draw)`` for each case, as means over the draws."""
    print(f"{title:12}", *(f"{column:>10}" for column in columns))
    table = []
    for name in names:
        table.append(np.mean([measure(*load(name, draw), draw) for draw in DRAWS], axis=0))
        print(f"{name:12}", *(f"{value:10.3f}" for value in table[-1]), flush=True)
    print(f"{'mean':12}", *(f"{value:10.3f}" for value in np.mean(table, axis=0)), "\n")


def _both_f1(texts, themes, draw):
    found = model(len(set(themes)), draw).fit(texts).assign(texts)
    return theme_f1(texts, themes, draw), scoring.matched_f1(themes, found).mean()


def finding():
    """Theme F1 with twice as many topics as themes, and matched F1 with as many."""
    for title in ("UNBALANCED", "BALANCED", "SHORT"):
        report(title.lower(), ["theme F1", "matched"], getattr(cases, title), _both_f1)


def unseen():
    report("unseen", ["theme F1", "matched"], UNSEEN, _both_f1)


def with_encoder():
    """Theme F1 with the default encoder, which leaves the Russian case to its words."""

    def measure(texts, themes, draw):
        return [theme_f1(texts, themes, draw, encoder="auto")]

    for title in ("UNBALANCED", "SHORT"):
        report(title.lower(), ["theme F1"], getattr(cases, title), measure)


def whole_case(name, draw):
    return cases.load_whole(name)


def matched_f1(texts, themes, draw, encoder):
    found = model(len(set(themes)), draw, encoder=encoder).fit(texts).assign(texts)
    return scoring.matched_f1(themes, found).mean()


def whole():
    """Matched F1 on collections as they come, with words alone and with the default encoder."""

    def measure(*given):
        return [matched_f1(*given, encoder) for encoder in ENCODERS]

    report("whole", ["words", "encoder"], cases.WHOLE, measure, whole_case)


def languages():
    """Matched F1 in other languages. The multilingual encoder needs the extra ``encoders``."""
    encoders = [None, MULTILINGUAL_NAME] if find_spec("sentence_transformers") else [None]

    def measure(*given):
        return [matched_f1(*given, encoder) for encoder in encoders]

    columns = ["words", "encoder"][: len(encoders)]
    report("languages", columns, cases.OTHER_LANGUAGES, measure, whole_case)


def rare():
    """F1 of themes of 25 documents: with the best subtopic, and the best of the short list."""

    def measure(texts, themes, draw):
        texts, themes, planted = cases.plant_rare(texts, themes, draw)
        for encoder in ENCODERS:
            fitted = model("auto", draw, encoder=encoder).fit(texts)
            found = fitted.assign(texts, level="subtopic")
            listed = np.isin(found, fitted.subtopics().drop_nulls("easy_to_miss")["subtopic"])
            for groups in (found, np.where(listed, found, -1)):
                yield scoring.rare_f1(themes, groups, planted).mean()

    columns = ["words", "listed", "encoder", "listed"]
    report("rare", columns, cases.RARE, lambda *given: list(measure(*given)), whole_case)


def rare_sizes():
    """The share of rare themes whose best subtopic has an F1 of 0.5, by their size."""
    sizes = (5, 10, 25)

    def measure(texts, themes, draw):
        texts, themes, planted = cases.plant_rare(texts, themes, draw)
        texts, themes = np.array(texts, object), np.array(themes)
        for size in sizes:
            dropped = np.concatenate([np.flatnonzero(themes == one)[size:] for one in planted])
            kept = np.delete(texts, dropped).tolist()
            found = model("auto", draw).fit(kept).assign(kept, level="subtopic")
            yield (scoring.rare_f1(np.delete(themes, dropped), found, planted) >= 0.5).mean()

    columns = [f"{size} texts" for size in sizes]
    report("found", columns, cases.RARE, lambda *given: list(measure(*given)), whole_case)


def new_documents():
    """Accuracy on the fitted 70% and on the rest, where a topic stands for its commonest theme."""

    def measure(texts, themes, draw):
        n_own, themes = int(0.7 * len(texts)), np.unique(themes, return_inverse=True)[1]
        for encoder in ENCODERS:
            fitted = model(themes.max() + 1, draw, encoder=encoder).fit(texts[:n_own])
            found = fitted.assign(texts)
            table = np.zeros((fitted.n_topics_ + 1, themes.max() + 1))
            np.add.at(table, (found[:n_own], themes[:n_own]), 1)
            right = (table.argmax(axis=1)[found] == themes) & (found >= 0)
            yield from (right[:n_own].mean(), right[n_own:].mean())

    columns = ["words: own", "new", "encoder", "new"]
    report("accuracy", columns, cases.WHOLE, lambda *given: list(measure(*given)), whole_case)


def stability():
    """The adjusted Rand index between the default topics of two seeds."""

    def agreement(texts, draw, encoder):
        fits = (model("auto", 2 * draw + n, encoder=encoder).fit(texts) for n in range(2))
        return adjusted_rand_score(*(fitted.assign(texts) for fitted in fits))

    def measure(texts, themes, draw):
        return [agreement(texts, draw, encoder) for encoder in ENCODERS]

    report("agreement", ["words", "encoder"], cases.WHOLE, measure, whole_case)


def largest():
    """The largest topic's share of the documents, which shows a grab-bag."""
    settings = (
        ("app_reviews", "auto", "auto"),
        ("jupyter_survey", "auto", "auto"),
        ("poliblog", 20, None),
    )
    for corpus, n_topics, encoder in settings:
        texts = [row["text"] for row in rows(corpus)]
        fits = [model(n_topics, draw, encoder=encoder).fit(texts) for draw in DRAWS]
        print(f"{corpus:16}", *(f"{one.topic_documents_[0] / len(texts):6.0%}" for one in fits))


def _majorities(fitted, texts, themes):
    """The themes that most of some topic's documents have."""
    found = fitted.assign(texts)
    sizes, pairs = Counter(found), Counter(zip(found, themes, strict=True))
    return {theme for (t, theme), n in pairs.items() if t >= 0 and n > sizes[t] / 2}


def auto():
    """With no arguments: the themes that are the majority of some topic, and the topics."""

    def measure(texts, themes, draw):
        fitted = model("auto", draw).fit(texts)
        return len(_majorities(fitted, texts, themes)), len(set(themes)), fitted.n_topics_

    report("auto", ["found", "themes", "topics"], cases.UNBALANCED, measure)


def repeats():
    """Theme F1 of the clean texts, with near-copies, and with a legal footer."""

    def measure(texts, themes, draw):
        versions = (texts, cases.with_copies(texts, draw), cases.with_footer(texts, draw))
        return [theme_f1(version, themes, draw) for version in versions]

    names = ["lenta2", "bbc2", "bbc5", "sport5", "news8", "reuters10", "arxiv7", "intents30"]
    report("repeats", ["clean", "copies", "footer"], names, measure)


def correlations():
    """Theme F1 of titles, alone and with correlations from 30,000 other abstracts."""
    own = {row["text"] for row in rows("arxiv_small")}
    others = [row["text"] for row in rows("arxiv_cs") if row["text"] not in own]
    chosen = np.random.default_rng(0).permutation(len(others))[:30_000]
    links = ts.WordCorrelations(n_jobs=THREADS).fit([others[row] for row in chosen])

    def measure(texts, themes, draw):
        helped = model(2 * len(set(themes)), draw, correlations=links).fit(texts).assign(texts)
        return theme_f1(texts, themes, draw), scoring.theme_f1(themes, helped).mean()

    report("outside", ["alone", "helped"], ["titles7", "arxiv7"], measure)


def mixtures():
    """Total variation from topics planted in documents drawn from LDA."""
    for alpha in (0.1, 1):
        distances = []
        for draw in DRAWS:
            rng = np.random.default_rng(draw)
            truth = rng.dirichlet(np.full(2000, 0.05), 10)
            matrix = rng.multinomial(100, rng.dirichlet(np.full(10, alpha), 2000) @ truth)
            for unfitted in (model(10, draw), ts.LDA(10, random_state=draw, n_jobs=THREADS)):
                table = np.abs(truth[:, None] - unfitted.fit(matrix).components_).sum(axis=2) / 2
                distances.append(table[linear_sum_assignment(table)].mean())
        print(f"alpha {alpha}: {np.mean(distances[::2]):.3f}; LDA: {np.mean(distances[1::2]):.3f}")


def words():
    """NPMI and held-out perplexity, beside tomotopy's with as many topics."""
    from benchmarks.samplers import tomotopy_trace

    for corpus in ("20ng", "arxiv_cs"):
        for n_topics in (20, 100):
            compare_words(corpus, n_topics, tomotopy_trace(corpus, n_topics)[-1][1])


def compare_words(corpus, n_topics, peer):
    from benchmarks.samplers import held_out, split

    fitted = model(n_topics).fit(split(corpus)[0])
    topics, inner = fitted.components_, fitted.inner_.components
    ours, theirs = (scoring.npmi(t, counts(corpus)) for t in (topics, peer))
    print(f"{corpus}, {n_topics} topics: NPMI {ours:.3f}; tomotopy {theirs:.3f}")
    ours, theirs = (held_out(corpus, t) for t in (topics, peer))
    print(f"  perplexity {ours:,.0f}; tomotopy {theirs:,.0f}")
    print(f"  that of our {len(inner)} inner topics: {held_out(corpus, inner):,.0f}", flush=True)


def needle():
    """100 abstracts on game theory among all on vision, language and AI, at 50 topics."""
    sizes = {"cs.GT": 100} | dict.fromkeys(["cs.CV", "cs.CL", "cs.AI"], 10**6)
    for draw in DRAWS:
        texts, themes = cases.draw(rows("arxiv_cs"), sizes, draw)
        fitted = model(50, draw).fit(texts)
        for level in ("topic", "subtopic"):
            f1 = scoring.rare_f1(themes, fitted.assign(texts, level=level), ["cs.GT"]).mean()
            print(f"{len(texts):,} abstracts, draw {draw}: best {level}'s F1 {f1:.2f}", flush=True)


def speed():
    """Raw text to topics on reuters10. BERTopic's time is in the comparison of its own."""
    texts, _ = case("reuters10", 0)
    print(f"{len(texts):,} texts, 20 topics: {timed(lambda: model(20).fit(texts), 3)[0]:.2f} s")


def growth():
    """Time and peak memory for 70,000 abstracts, and for ten versions of each."""
    base, rng = counts("arxiv_cs")[:70_000], np.random.default_rng(0)
    model(50).fit(base[:2000])
    for n_versions in (1, 10):
        # Each version lacks a third of the words, so that they are not copies.
        matrix = sparse.vstack([base] * n_versions, "csr", np.float32)
        matrix.data *= rng.random(matrix.nnz) < 2 / 3
        matrix.eliminate_zeros()
        tracemalloc.start()
        with warnings.catch_warnings(action="ignore"):
            seconds, _ = timed(lambda matrix=matrix: model(50).fit(matrix))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{matrix.shape[0]:,} documents: {seconds:.1f} s, {peak / 2**20:,.0f} MiB", flush=True
        )


COMPARISONS = [
    rare, rare_sizes, whole, languages, finding, with_encoder, unseen, new_documents, stability,
    largest, auto, repeats, correlations, mixtures, words, needle, speed, growth,
]  # fmt: skip
