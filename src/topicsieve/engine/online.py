"""Online EM: a running average of the batches' expected counts stands in for a whole pass.

The average is scaled to the size of the whole collection before regularizers see it, so their
strengths mean what they mean offline.
"""

import math
from dataclasses import dataclass
from typing import Self

from topicsieve.arrays import Floats
from topicsieve.engine.documents import Documents
from topicsieve.engine.passes import Totals
from topicsieve.engine.protocols import State
from topicsieve.engine.resuming import Progress
from topicsieve.kernels.em import blend
from topicsieve.kernels.simd import padded


@dataclass
class RunningAverage:
    """``shares`` is the average of n_wt / N, padded. It remembers about so many ``tokens``.

    With equal batches, the j-th gets the weight ``1 / sqrt(j + 1)``, so the poor early ones fade.
    An offline fit is remembered whole, so a small batch after it gets no more than its share.
    """

    shares: Floats
    tokens: float

    @classmethod
    def resume(cls, state: State, past: Progress) -> Self:
        """Go on with an earlier average, or else begin from the counts that Phi implies."""
        if past.shares is not None:
            return cls(padded(past.shares), past.tokens)
        documents = state.documents
        shares = padded(state.phi * (state.n_t / state.n_t.sum()))
        for rows in documents.columns.values():
            shares[rows] *= documents.word_counts[rows].sum() / documents.n_tokens
        return cls(shares, past.tokens)

    def blend(self, n_wt: Floats, totals: Totals, documents: Documents) -> Totals:
        """Take in a batch. Replace its n_wt by the collection's, and return its totals scaled."""
        batch = totals.tokens
        # The start counts as one batch: EM would never revive the words that the first one lacks.
        self.tokens = math.hypot(self.tokens or batch, batch)
        weight = batch / self.tokens
        blend(self.shares, n_wt, 1 - weight, weight / batch, documents.n_tokens)
        return totals * (documents.n_tokens / batch)
