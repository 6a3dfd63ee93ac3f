"""How time grows with each size of the input."""

import warnings
from functools import partial

import numpy as np
from scipy import sparse

import topicsieve as ts
from benchmarks.harness import timed
from benchmarks.sweep.inputs import OURS

BASE = {"documents": 1500, "words": 4000, "topics": 20, "length": 60}


def _drawn(documents, words, length):
    """Each document mixes common words with those of one of 50 themes, by Zipf's law."""
    rng = np.random.default_rng(0)
    ranks = (words ** rng.random((documents, length))).astype(int) - 1
    shifts = (
        rng.integers(50, size=(documents, 1)) * (words // 50) * rng.integers(2, size=ranks.shape)
    )
    cells = np.arange(documents).repeat(length), (ranks + shifts).ravel() % words
    counts = sparse.csr_matrix((np.ones(ranks.size), cells), (documents, words))
    return ts.Corpus(counts, vocabulary=[f"w{word}" for word in range(words)])


def _seconds(documents, words, topics, length):
    corpus, fixed = _drawn(documents, words, length), {"max_iter": 10, "tol": 0, **OURS}
    model = ts.ARTM(topics, **fixed)
    works = {
        "ARTM": partial(model.fit, corpus),
        "LDA": partial(ts.LDA(topics, **fixed).fit, corpus),
        "Gibbs": partial(ts.LDA(topics, inference="gibbs", em_passes=2, **fixed).fit, corpus),
        "correlations": partial(ts.WordCorrelations(n_jobs=OURS["n_jobs"]).fit, corpus),
        "NPMI": partial(ts.scores.npmi, model, corpus, window=None, n_jobs=OURS["n_jobs"]),
        "perplexity": partial(ts.scores.perplexity, model, corpus, n_jobs=OURS["n_jobs"]),
    }
    with warnings.catch_warnings(action="ignore"):
        return {name: timed(work, 2)[0] for name, work in works.items()}


def growth():
    """Each size at 4 and 16 times. No step should take much over 4 times the one before it."""
    base = _seconds(**BASE)
    for size, value in BASE.items():
        middle, large = (_seconds(**BASE | {size: value * factor}) for factor in (4, 16))
        for name, first in base.items():
            steps = f"{middle[name] / first:.1f}x, then {large[name] / middle[name]:.1f}x"
            print(f"{name}, more {size}: {steps}, to {large[name]:.3g} s", flush=True)
