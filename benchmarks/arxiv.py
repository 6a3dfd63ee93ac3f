"""arXiv abstracts in three parts that share no paper: external text, training and test."""

from collections import defaultdict
from functools import cache

import numpy as np

import topicsieve as ts
from benchmarks import corpora
from benchmarks.harness import THREADS

N_EXTERNAL, N_TEST = 45_000, 100


def title(text):
    return text.partition("\n")[0]


@cache
def _parts():
    rows = corpora.read("arxiv_cs")
    rows = [rows[i] for i in np.random.RandomState(0).permutation(len(rows))]
    by_class = defaultdict(list)
    for row in rows[N_EXTERNAL:]:
        by_class[row["label"]].append(row["text"])
    taken = {title(row["text"]) for row in rows[N_EXTERNAL:]}
    external = [row["text"] for row in rows[:N_EXTERNAL] if title(row["text"]) not in taken]
    return external, by_class


@cache
def correlations():
    return ts.WordCorrelations(n_jobs=THREADS).fit(_parts()[0])


def draw(sizes, seed):
    """Return training texts and labels, so many of each class, and test texts and labels.

    The test part is the same for every seed, and has the classes in the same proportions.
    """
    rng, training, test = np.random.default_rng(seed), [], []
    for label, size in sizes.items():
        texts = _parts()[1][label]
        training += [(texts[i], label) for i in rng.permutation(len(texts) - N_TEST)[:size]]
        test += [(text, label) for text in texts[-(N_TEST * size // max(sizes.values())) :]]
    return [list(column) for part in (training, test) for column in zip(*part, strict=True)]
