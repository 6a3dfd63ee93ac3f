"""Choosing the documents that show a topic, and the passage of each that is worth reading."""

import re
from collections.abc import Sequence

import numpy as np

from topicsieve.arrays import Ints
from topicsieve.tables.profiles import Profiles

# Documents with a higher cosine are near-copies of each other. Lower values give more varied
# examples, which are less central.
_NEAR_COPY = 0.7
_CANDIDATES = 300  # The most central documents, among which typical ones are sought.
EXCERPT_LENGTH = 320  # In characters: about three lines of the report.
_LEAD_IN = 50  # Characters shown before the first marked word of a passage.

# Pieces of text, each with whether it is marked.
Excerpt = list[tuple[str, bool]]


def choose_examples(
    profiles: Profiles, rows: Ints, n_typical: int, n_random: int
) -> tuple[list[int], list[int]]:
    """Return the most central of a topic's ``rows``, without near-copies, and others at random.

    The largest share of the topic would mislead: it goes to short documents, and is mostly ties.
    """
    central = rows[np.argsort(-profiles.centrality[rows], kind="stable")[:_CANDIDATES]]
    vectors = profiles.vectors[central]
    free = np.ones(len(central), bool)
    typical: list[int] = []
    while len(typical) < n_typical and free.any():
        best = int(free.argmax())
        typical.append(int(central[best]))
        free &= vectors @ vectors[best].toarray()[0] < _NEAR_COPY
        free[best] = False
    others = np.random.default_rng(len(rows)).permutation(np.setdiff1d(rows, typical))
    return typical, sorted(others[:n_random].tolist())


def excerpt(text: str, marks: Sequence[tuple[int, int]], length: int = EXCERPT_LENGTH) -> Excerpt:
    """Cut out the passage with the most distinct marked words. ``marks`` are sorted spans."""
    start, stop = 0, len(text)
    if len(text) > length:

        def marked_words(begin: int) -> int:
            return len({text[a:b].lower() for a, b in marks if begin <= a and b <= begin + length})

        begins = [min(max(0, a - _LEAD_IN), len(text) - length) for a, _ in marks[:100]]
        # An opening says what a text is about, so it wins unless it has much less to show.
        start = max([0, *begins], key=lambda begin: marked_words(begin) * (1 + (begin == 0)))
        stop = start + length
        if start:
            start = max(start, text.find(" ", start, start + 20) + 1)
        if stop < len(text) and " " in text[stop - 20 : stop]:
            stop = text.rindex(" ", 0, stop)
    pieces: Excerpt = [("… ", False)] if start else []
    for a, b in marks:
        if start <= a and b <= stop:
            pieces += [(text[start:a], False), (text[a:b], True)]
            start = b
    pieces.append((text[start:stop] + (" …" if stop < len(text) else ""), False))
    return [(re.sub(r"\s+", " ", piece), marked) for piece, marked in pieces if piece]
