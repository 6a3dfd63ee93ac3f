"""Cutting sequences into runs of one topic, by the Viterbi algorithm."""

import numpy as np

from topicsieve.arrays import Bools, Floats, Ints
from topicsieve.kernels.em import CsrRows
from topicsieve.kernels.jit import kernel


@kernel
def best_cuts(
    kinds: Ints, offsets: Ints, words: CsrRows, evidence: Floats, costs: Floats, opens: Bools
) -> None:
    """Mark in ``opens`` the first item of each run on the best path through each sequence.

    Sequence ``d`` is ``kinds[offsets[d]:offsets[d + 1]]``. In topic ``t`` an item gains
    ``(words @ evidence)[kind, t]``, and a change of topic before item ``i`` costs ``costs[i]``.
    Of equally good cuts the earliest is taken.
    """
    starts, columns, counts = words
    n_topics = evidence.shape[1]
    scores, opened = np.empty(n_topics), np.empty(n_topics, np.int64)
    # For each item, where the last run opens on the best path that ends with it.
    last_run = np.empty(len(kinds), np.int64)
    for d in range(len(offsets) - 1):
        first, stop = offsets[d], offsets[d + 1]
        scores[:], opened[:], best = 0, first, 0
        for i in range(first, stop):
            changed = scores[best] - costs[i]
            for t in range(n_topics):
                if changed > scores[t] + 1e-6:
                    scores[t], opened[t] = changed, i
            for entry in range(starts[kinds[i]], starts[kinds[i] + 1]):
                for t in range(n_topics):
                    scores[t] += counts[entry] * evidence[columns[entry], t]
            best = int(scores.argmax())
            last_run[i] = opened[best]
        while stop > first:
            stop = last_run[stop - 1]
            opens[stop] = True
