"""Drawing new topics for a round of tokens at once, from whole rows of counts.

    p(t)  ~  (n_dt + alpha_t) (n_wt + beta) / (n_t + W beta)

A draw is a long chain of short steps, and a CPU overlaps such chains only if no one of them waits
for another. So a round's tokens all leave the counts, are all drawn, and all return. They are of
different documents, and each misses only the others' counts in n_t and n_wt: under a thousandth of
them, in a corpus large enough to be cut into blocks. Rounds of one token are exact, and so are any
rounds under fixed word probabilities.
"""

from typing import Any, NamedTuple

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.gibbs import Tokens, WordSide, uniform
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import (
    LANES,
    count_above,
    cumulative,
    fill,
    lane,
    load,
    log,
    padded_zeros,
    store,
    sums,
    where_above,
)

# The most tokens in a round, in whole vectors. More hide no more of the waiting.
ROUND = 16


class Scratch(NamedTuple):
    """Padded rows, which are all 0 at first."""

    inverse: Floats  # 1 / totals
    running: Floats  # For each token of the round: its weights so far, summed lane by lane.
    masses: Floats  # For each token: the sum of all its weights.


def scratch_for(n_topics: int) -> Scratch:
    """Return working memory for one thread."""
    rows = padded_zeros(1 + ROUND, n_topics)
    return Scratch(rows[0], rows[1:], np.zeros(ROUND, np.float32))


def dealt(documents: Ints) -> Ints:
    """Return the order that makes the longest rounds of tokens that are sorted by document."""
    # Tokens that lie as far apart as the longest document is long share no document.
    longest = np.bincount(documents - documents[:1]).max(initial=0)
    stride = max(len(documents) // ROUND + 1, longest)
    order = np.add.outer(np.arange(stride), np.arange(0, len(documents), stride))
    return order[order < len(documents)]


@helper
def _count(
    tokens: Tokens, members: Any, n_dt: Floats, by_word: WordSide, totals: Floats, sign: int
) -> None:
    """Add the round's tokens to the counts, or with a sign of -1 take them out."""
    (documents, words, topics), step = tokens, sign * by_word.step
    for i in members:
        topic = np.uint32(topics[i])
        n_dt[np.uint32(documents[i]), topic] += np.float32(sign)
        by_word.table[np.uint32(words[i]), topic] += np.float32(step)
        totals[topic] += step


@helper
def _pick(scratch: Scratch, slot: int, share: float) -> int:
    """Return the topic at this share of a token's weights: first its lane, then its vector."""
    first, last = slot * len(scratch.inverse), (slot + 1) * len(scratch.inverse) - LANES
    lanes = load(scratch.running, last)
    ends = cumulative(lanes)
    scratch.masses[np.uintp(slot)] = mass = lane(ends, LANES - 1)
    target = fill(np.float32(share) * mass)
    chosen = min(count_above(target, ends), LANES - 1)
    if first == last:
        return chosen
    rest, passed = target - (ends - lanes), fill(0.0)
    for t in range(first, last, LANES):
        passed = passed + where_above(rest, load(scratch.running, t), fill(LANES))
    return chosen + int(lane(passed, chosen))


@helper
def _add_shares(scratch: Scratch, slot: int, table: Floats, row: int) -> None:
    """Add a token's probabilities to a row of the table."""
    width, before = len(scratch.inverse), fill(0.0)
    scale = fill(np.float32(1) / scratch.masses[np.uintp(slot)])
    for t in range(0, width, LANES):
        summed = load(scratch.running, slot * width + t)
        store(table, row * width + t, load(table, row * width + t) + (summed - before) * scale)
        before = summed


@kernel
def resample(
    tokens: Tokens,
    start: int,
    stop: int,
    n_dt: Floats,
    alpha: Floats,
    by_word: WordSide,
    totals: Floats,
    key: int,
    expected: Floats,
    scratch: Scratch,
) -> float:
    """As `gibbs.resample`, with padded tables and alpha. A round lasts while documents rise."""
    (documents, words, topics), (inverse, running, masses) = tokens, scratch
    n_wt, beta, width, log_sum = by_word.table, fill(by_word.beta), len(inverse), 0.0
    end = start
    while end < stop:
        first, end = end, end + 1
        while end < min(first + ROUND, stop) and documents[end] > documents[end - 1]:
            end += 1
        members = range(np.uintp(first), np.uintp(end))
        _count(tokens, members, n_dt, by_word, totals, -1)
        for t in range(len(totals)):
            inverse[t] = np.float32(1) / np.float32(totals[t])
        for slot, i in enumerate(members):
            d, w, summed = documents[i] * width, words[i] * width, fill(0.0)
            for t in range(0, width, LANES):
                by_topic = (load(n_dt, d + t) + load(alpha, t)) * load(inverse, t)
                summed = summed + by_topic * (load(n_wt, w + t) + beta)
                store(running, slot * width + t, summed)
        for slot in range(0, ROUND, LANES):
            store(masses, slot, fill(1.0))
        for slot, i in enumerate(members):
            new = _pick(scratch, slot, uniform(key, i))
            if new < len(totals):  # Rounding can carry a draw into the padding.
                topics[i] = new
        if len(expected):
            for slot, i in enumerate(members):
                _add_shares(scratch, slot, expected, words[i])
        _count(tokens, members, n_dt, by_word, totals, 1)
        for slot in range(0, ROUND, LANES):
            log_sum += lane(sums((log(load(masses, slot)),)), 0)
    return log_sum
