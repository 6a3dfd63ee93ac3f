"""Drawing a new topic for each token of a run, one after another.

    p(t)  ~  (n_dt + alpha_t) * (n_wt + beta) / (n_t + W beta),   without the token itself

The products are summed in vector lanes. A draw picks a lane and then a place in that lane, so
the search takes ``LANES + T / LANES`` steps, none of them a branch that the CPU must guess.
Tables have the layout of ``simd.padded_zeros``, with a column for each topic.
"""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import LANES, fill, lane, load, store


class Tokens(NamedTuple):
    """The document, word and present topic of each token, as int32."""

    documents: Ints
    words: Ints
    topics: Ints


class Side(NamedTuple):
    """The documents' or the words' factor of p(t)."""

    table: Floats
    prior: Floats  # By topic, and 0 in the padding.
    step: float  # What a token adds to the table: 1 to counts, 0 to fixed probabilities.


@helper
def _uniform(key: int, number: int) -> np.float32:
    """SplitMix64 at a given place in its stream, so that no state passes between threads."""
    x = np.uint64(key) + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.float32(np.int32((x ^ (x >> np.uint64(31))) >> np.uint64(40))) * np.float32(2.0**-24)


@kernel
def resample(
    tokens: Tokens,
    start: int,
    stop: int,
    by_document: Side,
    by_word: Side,
    totals: Floats,
    key: int,
    expected: Floats,
    scratch: Floats,
) -> float:
    """Redraw ``tokens[start:stop]``, updating both tables and ``totals``, the denominators.

    Returns the sum over the tokens of ``log(sum_t p(t))``, with p(t) not normalised.
    Unless ``expected`` is empty, each token's probabilities are added to its word's row of it.
    ``scratch`` has three rows as wide as the tables.
    """
    documents, words, topics = tokens
    n_dt, alpha, n_wt, beta = by_document.table, by_document.prior, by_word.table, by_word.prior
    document_step, word_step = np.float32(by_document.step), np.float32(by_word.step)
    inverse, weights, running = scratch[0], scratch[1], scratch[2]
    n_topics, width = len(totals), n_wt.shape[1]
    for t in range(n_topics):
        inverse[t] = 1 / totals[t]
    current, log_sum, product = -1, 0.0, 1.0
    for i in range(start, stop):
        d, w, old = np.uint32(documents[i]), np.uint32(words[i]), np.uint32(topics[i])
        if d != current:
            current = int(d)
            for t in range(0, width, LANES):
                store(weights, t, (load(n_dt, d * width + t) + load(alpha, t)) * load(inverse, t))
        n_dt[d, old] -= document_step
        n_wt[w, old] -= word_step
        totals[old] -= word_step
        inverse[old] = np.float32(1) / np.float32(totals[old])
        weights[old] = (n_dt[d, old] + alpha[old]) * inverse[old]

        lanes = fill(0.0)
        for t in range(0, width, LANES):
            lanes = lanes + (load(n_wt, w * width + t) + load(beta, t)) * load(weights, t)
            store(running, t, lanes)
        total = np.float32(0)
        for place in range(LANES):
            total += lane(lanes, place)
        if len(expected):
            for t in range(0, width, LANES):
                p = (load(n_wt, w * width + t) + load(beta, t)) * load(weights, t)
                store(expected, w * width + t, load(expected, w * width + t) + p * fill(1 / total))
        product *= float(total)
        if i % 8 == 0:  # One logarithm serves several tokens.
            log_sum, product = log_sum + np.log(product), 1.0
        target = _uniform(key, i) * total
        chosen, so_far, before = 0, np.float32(0), np.float32(0)
        for place in range(LANES - 1):
            so_far += lane(lanes, place)
            chosen += so_far <= target
            before = so_far if so_far <= target else before
        found = chosen
        for t in range(0, width, LANES):
            found += LANES * (running[np.uint64(t + chosen)] <= target - before)
        # Rounding can carry the search past the last topic, about once in a million draws.
        new = np.uint32(found) if found < n_topics else old

        topics[i] = new
        n_dt[d, new] += document_step
        n_wt[w, new] += word_step
        totals[new] += word_step
        inverse[new] = np.float32(1) / np.float32(totals[new])
        weights[new] = (n_dt[d, new] + alpha[new]) * inverse[new]
    return log_sum + np.log(product)


@kernel
def tally(rows: Ints, topics: Ints, table: Floats) -> None:
    """``np.add.at(table, (rows, topics), 1)``"""
    for i in range(len(rows)):
        table[rows[i], topics[i]] += 1
