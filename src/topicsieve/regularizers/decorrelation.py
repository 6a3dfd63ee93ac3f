"""Making topics differ from each other."""

from dataclasses import dataclass

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.engine.protocols import State
from topicsieve.regularizers.base import Regularizer


@dataclass(eq=False)
class Decorrelate(Regularizer):
    """Push the words that topics share out of all but the topics that use them most.

    ``R = -1/2 sum_{t != s} sum_w phi_wt phi_ws``, with the term ``-phi_wt sum_{s != t} phi_ws``.
    Both t and s run over its topics.
    """

    default_strength = 0.02

    _schema = Regularizer._schema.extend("decorrelate")

    def phi_term(self, state: State, words: slice) -> Floats:
        phi = state.phi[words]
        chosen = self.topic_mask(state.n_topics).astype(np.float32)
        term = phi - np.einsum("wt,t->w", phi, chosen)[:, None]
        term *= phi
        return term
