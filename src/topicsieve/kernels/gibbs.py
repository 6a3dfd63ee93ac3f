"""Drawing a new topic for each token of a run, one after another.

    p(t)  ~  n_dt q_t + alpha_t q_t,   with q_t = (n_wt + beta) / (n_t + W beta)

and all counts without the token itself. The first part is summed over the few topics that the
document holds. The second is the same for all tokens of a word, which therefore come together:
its sum is taken once and then kept up to date. So a token costs little more with many topics.
Those updates subtract, which is why they are in float64.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import (
    LANES,
    fill,
    first_equal,
    gather,
    lane,
    load,
    store,
    sums,
    where_equal,
)

# A search through all topics passes over so many at a time.
_STRIDE = 16
# Unsigned positions spare Numba's test for a negative one.
Index: TypeAlias = Any


class Tokens(NamedTuple):
    """The document, word and present topic of each token, as int32."""

    documents: Ints
    words: Ints
    topics: Ints


class Holdings(NamedTuple):
    """The topics that each document holds.

    Document ``d`` has the slots ``spans[d, 0]:spans[d, 1]`` of the other two arrays. Room follows
    for any topic that it can come to hold, in whole vectors, where the counts are 0.
    """

    spans: Ints
    topics: Ints
    counts: Floats


class WordSide(NamedTuple):
    """The words' factor ``q_t = (table[w, t] + beta) / totals[t]``."""

    table: Floats
    beta: float
    step: float  # What a token adds to table and totals: 1 to counts, 0 to fixed probabilities.


class Scratch(NamedTuple):
    """Rows with a place for each topic, which are all 0 at first."""

    inverse: Floats  # 1 / totals
    smooth: Floats  # alpha * q
    gains: Floats
    q: Floats
    running: Floats


def scratch_for(n_topics: int) -> Scratch:
    """Return working memory for one thread."""
    width = -(-n_topics // _STRIDE) * _STRIDE
    doubles, singles = np.zeros((3, width)), np.zeros((2, width), np.float32)
    return Scratch(*doubles, *singles)


@helper
def uniform(key: int, number: Index) -> float:
    """SplitMix64 at a given place in its stream, so that no state passes between threads."""
    x = np.uint64(key) + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@helper
def _find(weights: Floats, target: float, otherwise: Index) -> int:
    """Return where the running sum of the weights passes the target, unless rounding spoils it."""
    for first in range(0, len(weights), _STRIDE):
        part = 0.0
        for step in range(_STRIDE):
            part += weights[np.uintp(first + step)]
        if target < part:
            for step in range(_STRIDE):
                target -= weights[np.uintp(first + step)]
                if target < 0:
                    return first + step
            break
        target -= part
    return otherwise


@helper
def _slot(held: Ints, first: Index, end: Index, topic: Index) -> int:
    """Return the slot that holds a topic, or ``end``."""
    for j in range(first, end, LANES):
        found = first_equal(held, j, topic)
        if found < LANES:
            return min(j + found, end)
    return end


@kernel
def resample(
    tokens: Tokens,
    start: int,
    stop: int,
    holdings: Holdings,
    alpha: Floats,
    by_word: WordSide,
    totals: Floats,
    key: int,
    expected: Floats,
    scratch: Scratch,
) -> float:
    """Redraw ``tokens[start:stop]``, updating the holdings, the words' table and ``totals``.

    Returns the sum over the tokens of ``log(sum_t p(t))``, with p(t) not normalised.
    Unless ``expected`` is empty, each token's probabilities are added to its word's row of it.
    """
    (documents, words, topics), (spans, held, counts) = tokens, holdings
    (n_wt, beta, step), (inverse, smooth, gains, q, running) = by_word, scratch
    n_topics, averaging = len(totals), len(expected) > 0
    for t in range(n_topics):
        inverse[t] = 1 / totals[t]
    log_sum, product, i = 0.0, 1.0, np.uintp(start)
    while i < stop:
        w = np.uintp(words[i])
        # The word's expected counts are ``gains + smooth * scales``.
        row, smooth_sum, scales = n_wt[w], 0.0, 0.0
        for t in range(n_topics):
            factor = (row[t] + beta) * inverse[t]
            q[t], smooth[t] = factor, alpha[t] * factor
            smooth_sum += smooth[t]
        while i < stop and words[i] == w:
            d, old = np.uintp(documents[i]), np.uintp(topics[i])
            first, end = np.intp(spans[d, 0]), np.intp(spans[d, 1])
            q_old, q[old] = q[old], 0
            lanes = owns = fill(0.0)
            for j in range(first, end, LANES):
                lanes = lanes + load(counts, j) * gather(q, held, j)
                store(running, j - first, lanes)
                owns = owns + where_equal(held, j, old, load(counts, j))
            q[old] = q_old
            both = sums((lanes, owns))
            held_sum = lane(both, 0)
            # Most tokens stay, so nothing is written until one is known to move.
            q_without = (row[old] - step + beta) / (totals[old] - step)
            stay = (lane(both, 1) - 1.0 + alpha[old]) * q_without
            total = stay + held_sum + max(smooth_sum - smooth[old], 0.0)
            product *= total
            if i % 8 == 0:  # One logarithm serves several tokens.
                log_sum, product = log_sum + np.log(product), 1.0
            if averaging:
                scale = 1 / total
                for j in range(first, end, LANES):
                    shares = load(counts, j) * gather(q, held, j)
                    for k in range(LANES):
                        gains[np.uint32(held[np.uintp(j + k)])] += lane(shares, k) * scale
                gains[old] += (stay - lane(both, 1) * q_old - smooth[old]) * scale
                scales += scale
            target, i = uniform(key, i) * total - stay, i + np.uintp(1)
            if target < 0:
                continue

            # A draw among the held topics picks a lane, and then a slot in that lane.
            own = np.uintp(_slot(held, first, end, old))
            if target < held_sum:
                chosen, so_far, before = 0, np.float32(0), np.float32(0)
                for k in range(LANES - 1):
                    so_far += lane(lanes, k)
                    chosen += so_far <= np.float32(target)
                    before = so_far if so_far <= np.float32(target) else before
                found = first + chosen
                for j in range(chosen, end - first, LANES):
                    if running[np.uintp(j)] > np.float32(target) - before:
                        break
                    found += LANES
                place = np.uintp(found)
                new = np.uintp(held[place]) if found < end else old
            else:
                kept, smooth[old] = smooth[old], 0
                new = np.uintp(_find(smooth, target - held_sum, np.intp(old)))
                smooth[old] = kept
                place = np.uintp(_slot(held, first, end, new))
            if new == old:
                continue

            topics[i - np.uintp(1)] = new
            # A new topic takes the slot after the last, and the last fills one that falls empty.
            counts[own] -= 1
            if place == end and counts[own] == 0:
                place = own
            held[place] = new
            counts[place] += 1
            spans[d, 1] += place == end
            if counts[own] == 0:
                last = np.uintp(end - 1)
                spans[d, 1] = last
                held[own], counts[own] = held[last], counts[last]
                counts[last] = 0
            for moved, change in ((old, -step), (new, step)):
                row[moved] += change
                totals[moved] += change
                inverse[moved] = 1 / totals[moved]
                factor = (row[moved] + beta) * inverse[moved]
                rise = alpha[moved] * factor - smooth[moved]
                q[moved], smooth[moved] = factor, alpha[moved] * factor
                smooth_sum += rise
                gains[moved] -= rise * scales
        if averaging:
            for t in range(n_topics):
                expected[w, t] += max(gains[t] + smooth[t] * scales, 0.0)
                gains[t] = 0
    return log_sum + np.log(product)


@kernel
def draw(
    tokens: Tokens, start: int, stop: int, theta: Floats, phi: Floats, key: int, scratch: Scratch
) -> None:
    """Draw ``tokens[start:stop]`` from ``theta[document] * phi[word]``."""
    (documents, words, topics), weights, total = tokens, scratch.smooth, 0.0
    for i in range(start, stop):
        if i == start or documents[i] != documents[i - 1] or words[i] != words[i - 1]:
            by_document, by_word, total = theta[documents[i]], phi[words[i]], 0.0
            for t in range(len(by_word)):
                weights[t] = by_document[t] * by_word[t]
                total += weights[t]
        topics[i] = _find(weights, uniform(key, np.uintp(i)) * total, topics[i])


@kernel
def tally(rows: Ints, topics: Ints, table: Floats) -> None:
    """``np.add.at(table, (rows, topics), 1)``"""
    for i in range(len(rows)):
        table[rows[i], topics[i]] += 1
