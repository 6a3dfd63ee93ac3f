"""The sweep's inputs, and its form of a race."""

from functools import cache

import numpy as np
import polars as pl

import topicsieve as ts
from benchmarks import corpora
from benchmarks.harness import THREADS, report_speed, timed

COUNT_FILES = {
    "kos": corpora.FOLDER / "formats/uci_kos/docword.kos.txt",
    "ap": corpora.FOLDER / "formats/ldac_ap/ap.dat",
}
OURS = {"random_state": 0, "n_jobs": THREADS}


@cache
def table(name):
    """A corpus's ids, labels and texts. "long" has 100 texts of 10,000 words."""
    if name == "long":
        words = " ".join(table("wiki_schools")["text"][:600]).split(" ")
        texts = [" ".join(words[start : start + 10_000]) for start in range(0, 10**6, 10_000)]
        return pl.DataFrame({"id": range(100), "label": None, "text": texts})
    rows = corpora.read(name)
    # A quarter of the 14 million words of wiki_schools keeps the peers' runs short.
    rows = rows[::4] if name == "wiki_schools" else rows
    return pl.DataFrame({key: [row.get(key) for row in rows] for key in ("id", "label", "text")})


def texts(name):
    return table(name)["text"].to_list()


@cache
def matrix(name):
    """A corpus's counts as whole numbers, without its empty documents."""
    documents = ts.Corpus.read(COUNT_FILES[name]) if name in COUNT_FILES else texts(name)
    counts = ts.TextPipeline(phrases=False).fit_transform(documents).astype(np.int64)
    return counts[counts.getnnz(axis=1) > 0]


def seconds(work):
    """The best of three runs if they are short. A first run that may have compiled is not kept."""
    first, _ = timed(work)
    return min(first, timed(work, 2 if first < 0.3 else 1)[0])


def race(what, ours, peers):
    """Print our time beside the fastest peer's. Each is a function to time, or else seconds."""
    times = {}
    for name, peer in peers.items():
        times[name] = timed(peer)[0] if callable(peer) else peer
        if callable(peer) and times[name] < 0.5:
            times[name] = min(times[name], seconds(peer))
    fastest = min(times, key=times.get)
    report_speed(what, seconds(ours) if callable(ours) else ours, fastest, times[fastest])
