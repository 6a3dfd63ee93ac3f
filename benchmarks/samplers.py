"""tomotopy's held-out perplexity as its sampler runs, which both of our LDA fits race."""

import time
import warnings
from bisect import bisect_left
from functools import cache

import numpy as np
import tomotopy

from benchmarks import scoring
from benchmarks.harness import THREADS, counts

SWEEPS, STRIDE = 500, 25


@cache
def split(corpus):
    """Training counts, and the seen and hidden halves of the held-out documents."""
    return scoring.completion_split(counts(corpus))


def held_out(corpus, topic_word):
    return scoring.completion_perplexity(topic_word, *split(corpus)[1:])


def token_lists(matrix):
    """The documents that have words, with each column's number as its word."""
    tokens = np.split(
        matrix.indices.repeat(matrix.data).astype(str), matrix.sum(axis=1).A1.cumsum()
    )
    return [document.tolist() for document in tokens if len(document)]


def tomotopy_model(matrix, **settings):
    model = tomotopy.LDAModel(seed=0, **settings)
    for document in token_lists(matrix):
        model.add_doc(document)
    return model


@cache
def tomotopy_trace(corpus, n_topics):
    """Return (seconds of sampling, topics x words) after every few sweeps, with its defaults."""
    training = split(corpus)[0]
    model = tomotopy_model(training, k=n_topics)
    seconds, trace = 0.0, []
    for _ in range(SWEEPS // STRIDE):
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):  # It says that threads are not repeatable.
            model.train(STRIDE, workers=THREADS)
        seconds += time.perf_counter() - start
        topic_word = np.zeros((n_topics, training.shape[1]), np.float32)
        columns = [int(word) for word in model.used_vocabs]
        topic_word[:, columns] = [model.get_topic_word_dist(topic) for topic in range(n_topics)]
        trace.append((seconds, topic_word))
    return trace


def time_to_reach(corpus, trace, perplexity):
    """The seconds of the first entry that is at least this good, by bisection; else infinity."""
    first = bisect_left(trace, True, key=lambda entry: held_out(corpus, entry[1]) <= perplexity)
    return trace[first][0] if first < len(trace) else np.inf
