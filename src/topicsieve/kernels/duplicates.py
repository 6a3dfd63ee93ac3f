"""Linking documents that have much of their text in common."""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.kernels.jit import helper, kernel


class LinkRules(NamedTuple):
    """When a document is linked to a heavier one. `link_documents` explains each number."""

    edited_weight: float
    edited_tokens: float
    whole_share: float
    whole_evidence: float
    part_share: float
    part_evidence: float
    max_quoters: int


# A document's candidates are the holders of its rarest words: of at least and at most this many
# words, with no further word once it has had MAX_CANDIDATES. Larger values find more, more slowly.
MIN_WORDS, MAX_WORDS, MAX_CANDIDATES = 3, 12, 60
# Of a word's holders, only this many on either side of the document itself are candidates.
WINDOW = 40


@helper
def _root(parents: Ints, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@helper
def _join(parents: Ints, first: int, second: int) -> None:
    first, second = _root(parents, first), _root(parents, second)
    parents[max(first, second)] = min(first, second)


@helper
def _overlap(
    own_counts: Floats, words: Ints, counts: Floats, weights: Floats, discount: float
) -> tuple[float, float, float, float]:
    """Compare a dense row of counts with a sparse one.

    Return their shared weight, tokens and discounted weight, and the evidence: the discounted
    weight with each word counted once, since a repeat is no surprise.
    """
    shared = tokens = discounted = evidence = 0.0
    for cell, word in enumerate(words):
        if own_counts[word] > 0:
            count, surprise = min(own_counts[word], counts[cell]), max(weights[word] - discount, 0)
            shared, tokens = shared + count * weights[word], tokens + count
            discounted, evidence = discounted + count * surprise, evidence + surprise
    return shared, tokens, discounted, evidence


@kernel
def link_documents(
    documents: tuple[Ints, Ints, Floats],
    holders: tuple[Ints, Ints],
    weights: Floats,
    sizes: tuple[Floats, Floats, Floats],
    rules: LinkRules,
) -> Ints:
    """Return, for each document, the first document of its connected component.

    ``documents`` is a CSR matrix of counts whose columns run from the rarest word to the most
    common, and ``holders`` the offsets and sorted rows of its CSC form. ``sizes`` has each
    document's total weight, its tokens, and the weight that a word loses as evidence because so
    long a document may hold it by chance.

    By the measures of `_overlap`, a document a and a heavier one b are linked

    - as edits of each other, if they share ``edited_weight`` of b's weight and ``edited_tokens``
      of its tokens;
    - as text and quotation, if the evidence is ``whole_evidence`` and ``whole_share`` of a's
      weight is shared, or if it is ``part_evidence`` and ``part_share`` of a's weight. A text that
      more than ``max_quoters`` documents quote is a stock phrase, and gets no such links.
    """
    (offsets, words, counts), (holder_offsets, holder_rows) = documents, holders
    totals, tokens, discounts = sizes
    parents, last_visitor = np.arange(len(totals)), np.full(len(totals), -1)
    own_counts = np.zeros(len(weights), np.float32)
    quoters = np.empty(MAX_WORDS * (2 * WINDOW + 1), np.int64)
    for a in range(len(totals)):
        own_words = words[offsets[a] : offsets[a + 1]]
        own_counts[own_words] = counts[offsets[a] : offsets[a + 1]]
        n_words = n_candidates = n_quoters = 0
        for word in own_words:
            rows = holder_rows[holder_offsets[word] : holder_offsets[word + 1]]
            if len(rows) < 2:
                continue
            if n_words == MAX_WORDS or (n_words >= MIN_WORDS and n_candidates >= MAX_CANDIDATES):
                break
            n_words, middle = n_words + 1, np.searchsorted(rows, a)
            for b in rows[max(middle - WINDOW, 0) : middle + WINDOW + 1]:
                n_candidates += 1
                if b == a or last_visitor[b] == a or totals[b] < totals[a]:
                    continue
                last_visitor[b] = a
                cells = slice(offsets[b], offsets[b + 1])
                overlap = _overlap(own_counts, words[cells], counts[cells], weights, discounts[b])
                shared, shared_tokens, discounted, evidence = overlap
                is_edit = (
                    shared > rules.edited_weight * totals[b]
                    and shared_tokens >= rules.edited_tokens * tokens[b]
                )
                is_whole = (
                    evidence >= rules.whole_evidence and shared >= rules.whole_share * totals[a]
                )
                is_part = (
                    evidence >= rules.part_evidence and discounted >= rules.part_share * totals[a]
                )
                if is_edit:
                    _join(parents, a, b)
                elif is_whole or is_part:
                    quoters[n_quoters] = b
                    n_quoters += 1
        if n_quoters <= rules.max_quoters:
            for b in quoters[:n_quoters]:
                _join(parents, a, b)
        own_counts[own_words] = 0
    for row in range(len(parents)):
        parents[row] = parents[parents[row]]
    return parents
