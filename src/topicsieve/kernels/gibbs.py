"""The arithmetic of a Gibbs sweep: drawing a new topic for each token, from

    p(t)  ~  (n_dt + alpha_t) q_t,   where q_t = (n_wt + beta) / (n_t + W beta)

and no count includes the token itself. There are two samplers.

`resample_sparse`, for many topics, draws one token at a time. As in SparseLDA, it splits p(t) in
two. ``n_dt q_t`` is summed over the few topics present in the document. ``alpha_t q_t`` is the same
for all tokens of a word, so tokens are sorted by word, and its sum is computed once for each word
and then updated, in float64 because the updates subtract. A token's cost hardly grows with the
number of topics.

`resample_dense`, for few topics, computes whole rows of p(t). One draw is a long chain of dependent
instructions, so it draws a *round* of up to 16 tokens from different documents, whose chains the
CPU overlaps: all are removed from the counts, all are drawn, and all are added back. Each draw thus
misses the round's other tokens in n_t and n_wt: under a thousandth of the counts, in a corpus large
enough to use this sampler. Rounds of one token are exact, and so are any rounds under a fixed Phi.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.simd import (
    LANES,
    count_above,
    cumulative,
    fill,
    first_equal,
    gather,
    lane,
    load,
    log,
    padded_zeros,
    store,
    sums,
    where_above,
    where_equal,
)

# Topics that `_find` sums at once, and skips if the target lies beyond them.
_STRIDE = 16
# An index that may be unsigned, which lets Numba drop its check for a negative one.
Index: TypeAlias = Any
# Tokens in a full round: a multiple of LANES. Larger rounds hide no more latency.
ROUND_SIZE = 16


class TokenTopics(NamedTuple):
    """The document, word and current topic of each token, as int32."""

    documents: Ints
    words: Ints
    topics: Ints


class DocumentCounts(NamedTuple):
    """The sparse counts n_dt, in a form that can be updated in place.

    Document ``d`` has the slots ``spans[d, 0]:spans[d, 1]`` of ``topics`` and ``counts``. Spare
    slots with a count of 0 follow, in whole vectors, enough for every topic that it could gain.
    """

    spans: Ints
    topics: Ints
    counts: Floats


class WordFactor(NamedTuple):
    """The word's factor in p(t): ``q_t = (table[w, t] + beta) / totals[t]``."""

    table: Floats
    beta: float
    step: float  # What a token adds to table and totals: 1 if they are counts, 0 if Phi is fixed.


class SparseScratch(NamedTuple):
    """Working memory of `resample_sparse`: arrays with an entry for each topic, at first 0."""

    inverse: Floats  # 1 / totals
    smooth: Floats  # alpha * q
    corrections: Floats  # The current word's expected counts, less a multiple of ``smooth``.
    q: Floats
    running: Floats  # Cumulative sums of n_dt * q over the document's slots, lane by lane.


def sparse_scratch(n_topics: int) -> SparseScratch:
    """Return working memory for one thread."""
    width = -(-n_topics // _STRIDE) * _STRIDE
    doubles, singles = np.zeros((3, width)), np.zeros((2, width), np.float32)
    return SparseScratch(*doubles, *singles)


@helper
def uniform(key: int, number: Index) -> float:
    """Return the ``number``-th value in [0, 1) of the SplitMix64 stream with the seed ``key``.

    The generator is counter-based, so threads share no random state.
    """
    x = np.uint64(key) + np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@helper
def _find(weights: Floats, target: float, otherwise: Index) -> int:
    """``np.searchsorted(weights.cumsum(), target)``, or ``otherwise`` if rounding overshoots."""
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
def _slot(doc_topics: Ints, first: Index, end: Index, topic: Index) -> int:
    """Return the slot in ``first:end`` that holds a topic, or ``end`` if there is none."""
    for j in range(first, end, LANES):
        found = first_equal(doc_topics, j, topic)
        if found < LANES:
            return min(j + found, end)
    return end


@kernel
def resample_sparse(
    tokens: TokenTopics,
    start: int,
    stop: int,
    by_document: DocumentCounts,
    alpha: Floats,
    by_word: WordFactor,
    totals: Floats,
    key: int,
    expected: Floats,
    scratch: SparseScratch,
) -> float:
    """Redraw ``tokens[start:stop]``, which are sorted by word, and update all counts in place.

    Returns the sum over the tokens of ``log(p.sum())``, with p not normalised. Unless ``expected``
    is empty, it also does ``expected[word] += p / p.sum()`` for each token.
    """
    (documents, words, topics), (spans, doc_topics, counts) = tokens, by_document
    (n_wt, beta, step), (inverse, smooth, corrections, q, running) = by_word, scratch
    n_topics, averaging = len(totals), len(expected) > 0
    for t in range(n_topics):
        inverse[t] = 1 / totals[t]
    log_sum, product, i = 0.0, 1.0, np.uintp(start)
    while i < stop:
        w = np.uintp(words[i])
        # The word's expected counts are ``corrections + smooth * scales``.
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
                lanes = lanes + load(counts, j) * gather(q, doc_topics, j)
                store(running, j - first, lanes)
                owns = owns + where_equal(doc_topics, j, old, load(counts, j))
            q[old] = q_old
            both = sums((lanes, owns))
            doc_sum = lane(both, 0)
            # Most tokens keep their topic, so no count is written until one is known to change.
            q_without = (row[old] - step + beta) / (totals[old] - step)
            stay = (lane(both, 1) - 1.0 + alpha[old]) * q_without
            total = stay + doc_sum + max(smooth_sum - smooth[old], 0.0)
            product *= total
            if i % 8 == 0:  # One logarithm serves several tokens.
                log_sum, product = log_sum + np.log(product), 1.0
            if averaging:
                scale = 1 / total
                for j in range(first, end, LANES):
                    shares = load(counts, j) * gather(q, doc_topics, j)
                    for k in range(LANES):
                        corrections[np.uint32(doc_topics[np.uintp(j + k)])] += (
                            lane(shares, k) * scale
                        )
                corrections[old] += (stay - lane(both, 1) * q_old - smooth[old]) * scale
                scales += scale
            target, i = uniform(key, i) * total - stay, i + np.uintp(1)
            if target < 0:
                continue

            # To draw among the document's topics, pick a lane and then a slot in that lane.
            own = np.uintp(_slot(doc_topics, first, end, old))
            if target < doc_sum:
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
                new = np.uintp(doc_topics[place]) if found < end else old
            else:
                kept, smooth[old] = smooth[old], 0
                new = np.uintp(_find(smooth, target - doc_sum, np.intp(old)))
                smooth[old] = kept
                place = np.uintp(_slot(doc_topics, first, end, new))
            if new == old:
                continue

            topics[i - np.uintp(1)] = new
            # A topic new to the document is appended. An emptied slot is filled from the end.
            counts[own] -= 1
            if place == end and counts[own] == 0:
                place = own
            doc_topics[place] = new
            counts[place] += 1
            spans[d, 1] += place == end
            if counts[own] == 0:
                last = np.uintp(end - 1)
                spans[d, 1] = last
                doc_topics[own], counts[own] = doc_topics[last], counts[last]
                counts[last] = 0
            for moved, change in ((old, -step), (new, step)):
                row[moved] += change
                totals[moved] += change
                inverse[moved] = 1 / totals[moved]
                factor = (row[moved] + beta) * inverse[moved]
                rise = alpha[moved] * factor - smooth[moved]
                q[moved], smooth[moved] = factor, alpha[moved] * factor
                smooth_sum += rise
                corrections[moved] -= rise * scales
        if averaging:
            for t in range(n_topics):
                expected[w, t] += max(corrections[t] + smooth[t] * scales, 0.0)
                corrections[t] = 0
    return log_sum + np.log(product)


@kernel
def draw_topics(
    tokens: TokenTopics,
    start: int,
    stop: int,
    theta: Floats,
    phi: Floats,
    key: int,
    scratch: SparseScratch,
) -> None:
    """Draw the topics of ``tokens[start:stop]`` in proportion to ``theta[d] * phi[w]``."""
    (documents, words, topics), weights, total = tokens, scratch.smooth, 0.0
    for i in range(start, stop):
        if i == start or documents[i] != documents[i - 1] or words[i] != words[i - 1]:
            theta_d, phi_w, total = theta[documents[i]], phi[words[i]], 0.0
            for t in range(len(phi_w)):
                weights[t] = theta_d[t] * phi_w[t]
                total += weights[t]
        topics[i] = _find(weights, uniform(key, np.uintp(i)) * total, topics[i])


@kernel
def count_topics(rows: Ints, topics: Ints, table: Floats) -> None:
    """``np.add.at(table, (rows, topics), 1)``"""
    for i in range(len(rows)):
        table[rows[i], topics[i]] += 1


class DenseScratch(NamedTuple):
    """Working memory of `resample_dense`: padded rows, at first 0."""

    inverse: Floats  # 1 / totals
    running: Floats  # For each token of the round: cumulative sums of p(t), lane by lane.
    masses: Floats  # For each token: the sum of p(t).


def dense_scratch(n_topics: int) -> DenseScratch:
    """Return working memory for one thread."""
    rows = padded_zeros(1 + ROUND_SIZE, n_topics)
    return DenseScratch(rows[0], rows[1:], np.zeros(ROUND_SIZE, np.float32))


def interleaved_order(documents: Ints) -> Ints:
    """Return a permutation of tokens, sorted by document, that makes rounds as long as possible."""
    # Tokens that are at least the longest document's length apart are in different documents.
    longest = np.bincount(documents - documents[:1]).max(initial=0)
    stride = max(len(documents) // ROUND_SIZE + 1, longest)
    order = np.add.outer(np.arange(stride), np.arange(0, len(documents), stride))
    return order[order < len(documents)]


@helper
def _count_round(
    tokens: TokenTopics, members: Any, n_dt: Floats, by_word: WordFactor, totals: Floats, sign: int
) -> None:
    """Add the round's tokens to the counts, or with a sign of -1 take them out."""
    (documents, words, topics), step = tokens, sign * by_word.step
    for i in members:
        topic = np.uint32(topics[i])
        n_dt[np.uint32(documents[i]), topic] += np.float32(sign)
        by_word.table[np.uint32(words[i]), topic] += np.float32(step)
        totals[topic] += step


@helper
def _pick(scratch: DenseScratch, slot: int, share: float) -> int:
    """Return the topic at the quantile ``share`` of a token's p(t): its lane, then its vector."""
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
def _add_shares(scratch: DenseScratch, slot: int, table: Floats, row: int) -> None:
    """``table[row] += p / p.sum()``, for the token in this slot of the round."""
    width, before = len(scratch.inverse), fill(0.0)
    scale = fill(np.float32(1) / scratch.masses[np.uintp(slot)])
    for t in range(0, width, LANES):
        summed = load(scratch.running, slot * width + t)
        store(table, row * width + t, load(table, row * width + t) + (summed - before) * scale)
        before = summed


@kernel
def resample_dense(
    tokens: TokenTopics,
    start: int,
    stop: int,
    n_dt: Floats,
    alpha: Floats,
    by_word: WordFactor,
    totals: Floats,
    key: int,
    expected: Floats,
    scratch: DenseScratch,
) -> float:
    """Like `resample_sparse`, with padded ``n_dt`` and ``alpha``, and tokens in interleaved order.

    A round ends after ``ROUND_SIZE`` tokens, or where the document number stops increasing.
    """
    (documents, words, topics), (inverse, running, masses) = tokens, scratch
    n_wt, beta, width, log_sum = by_word.table, fill(by_word.beta), len(inverse), 0.0
    end = start
    while end < stop:
        first, end = end, end + 1
        while end < min(first + ROUND_SIZE, stop) and documents[end] > documents[end - 1]:
            end += 1
        members = range(np.uintp(first), np.uintp(end))
        _count_round(tokens, members, n_dt, by_word, totals, -1)
        for t in range(len(totals)):
            inverse[t] = np.float32(1) / np.float32(totals[t])
        for slot, i in enumerate(members):
            d, w, summed = documents[i] * width, words[i] * width, fill(0.0)
            for t in range(0, width, LANES):
                by_topic = (load(n_dt, d + t) + load(alpha, t)) * load(inverse, t)
                summed = summed + by_topic * (load(n_wt, w + t) + beta)
                store(running, slot * width + t, summed)
        for slot in range(0, ROUND_SIZE, LANES):
            store(masses, slot, fill(1.0))
        for slot, i in enumerate(members):
            new = _pick(scratch, slot, uniform(key, i))
            if new < len(totals):  # Rounding can carry a draw into the padding.
                topics[i] = new
        if len(expected):
            for slot, i in enumerate(members):
                _add_shares(scratch, slot, expected, words[i])
        _count_round(tokens, members, n_dt, by_word, totals, 1)
        for slot in range(0, ROUND_SIZE, LANES):
            log_sum += lane(sums((log(load(masses, slot)),)), 0)
    return log_sum
