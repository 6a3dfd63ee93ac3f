"""Removing topics that explain little."""

from dataclasses import dataclass

import numpy as np

from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import State
from topicsieve.regularizers.base import Regularizer


@dataclass(eq=False)
class SelectTopics(Regularizer):
    """Let the smallest topics die, and so choose their number. It removes rare themes too.

    ``R = -(N / T) sum_t ln p(t)``, with the term ``-n_td N / (T n_t)``. Its coefficient has no
    unit, so ``strength`` and ``tau`` are the same: a topic dies at once when it is smaller than
    that share of the average topic.
    """

    _schema = Regularizer._schema.extend("select_topics")

    def theta_prior(self, state: State) -> DocumentPrior:
        average = state.documents.n_tokens / state.n_topics
        cut = self.coefficient(state) * average / np.maximum(state.n_t, 1e-9 * average)
        return DocumentPrior(scale=np.maximum(1 - cut * self.topic_mask(state.n_topics), 0))
