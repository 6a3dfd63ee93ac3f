"""What the benchmarks share: texts and counts, a stopwatch and the form of a result."""

import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import corpora

THREADS = 2


@cache
def texts(corpus):
    return [row["text"] for row in corpora.read(corpus)]


@cache
def counts(corpus):
    """The counts that all models share: words of 3 letters or more, in 5 documents or more."""
    vectorizer = CountVectorizer(
        stop_words="english", token_pattern=r"(?u)\b[a-zA-Z]{3,}\b", min_df=5, max_df=0.5
    )
    matrix = vectorizer.fit_transform(texts(corpus))
    matrix.sort_indices()
    return matrix


def timed(work, repeats=1):
    """Return the shortest wall time of some runs, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_own_process(work, *arguments):
    """Return the result, and the peak memory in GB of a process that did nothing else."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def _with_peak(work, *arguments):
    result = work(*arguments)
    # ru_maxrss would include the memory of the parent at the time of the spawn.
    status = Path("/proc/self/status").read_text().partition("VmHWM:")[2]
    return result, int(status.split()[0]) / 1e6


def report_speed(what, ours, peer, theirs):
    print(f"{what}: {ours:.3g} s; {peer}: {theirs:.3g} s; {theirs / ours:.1f}x", flush=True)
