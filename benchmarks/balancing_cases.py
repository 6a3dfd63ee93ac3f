"""The collections on which the topic-balancing paper is rerun, as counts and themes."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import cases, corpora

PAPER_SIZES = np.array([3000, 2000, 1500, 1000, 1000, 1000, 700, 350])
# The authors' eight-theme collection is not public. These newsgroups stand in for it, at 98% of
# its sizes because sci.med has under 1,000 posts.
EIGHT_THEMES = {
    "computers": "comp.",
    "politics": "talk.politics",
    "sport": "rec.sport",
    "vehicles": ("rec.autos", "rec.motorcycles"),
    "religion": ("soc.religion", "talk.religion"),
    "medicine": "sci.med",
    "space": "sci.space",
    "cryptography": "sci.crypt",
}


class Case(NamedTuple):
    counts: sparse.csr_matrix
    themes: np.ndarray  # Numbered from the largest.

    @property
    def sizes(self):
        return np.bincount(self.themes)


@cache
def lenta(pruned=False):
    """The authors' 1000:100 business and music news, with its tokens as they stand."""
    limits = {"min_df": 5, "max_df": 0.2} if pruned else {}
    return _case(*cases.load_case("lenta2"), analyzer=str.split, **limits)


@cache
def two_themes(n_small):
    """The authors' corpus at its own ratio; otherwise linguistics and game theory from arXiv."""
    if n_small == 100:
        return lenta()
    return drawn("arxiv_cs", {"cs.CL": 1000, "cs.GT": n_small})


@cache
def eight_themes():
    rows = [
        {**row, "label": theme}
        for row in _rows("20ng")
        for theme, groups in EIGHT_THEMES.items()
        if row["label"].startswith(groups)
    ]
    sizes = dict(zip(EIGHT_THEMES, PAPER_SIZES * 98 // 100, strict=True))
    return _english(*cases.draw(rows, sizes))


def drawn(corpus, sizes):
    return _english(*cases.draw(_rows(corpus), sizes))


def named(name):
    return _english(*cases.load_case(name))


@cache
def _rows(corpus):
    return corpora.read(corpus)


def _english(texts, themes):
    """Like the authors' corpus, these have no stop words and are not pruned."""
    return _case(texts, themes, stop_words="english", token_pattern=r"[^\W\d_]{3,}")


def _case(texts, themes, **settings):
    _, numbers, sizes = np.unique(themes, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return Case(CountVectorizer(**settings).fit_transform(texts), ranks[numbers])
