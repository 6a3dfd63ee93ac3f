"""The regularizer of Veselova and Vorontsov (2020), as published."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Floats
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError
from topicsieve.regularizers.base import Regularizer


@dataclass(eq=False)
class _PerTopicSmoothing(Regularizer):
    """``R = sum_wt beta_t ln phi_wt``, with the term ``beta_t``. A subclass chooses beta."""

    _schema = Regularizer._schema.extend("", state=("beta",))
    # About what the authors' tau = 2 adds to their own corpus.
    default_strength: ClassVar[float] = 0.15

    def start(self, state: State) -> None:
        super().start(state)
        if self.per_topic:
            raise InputError(f"per_topic would cancel the beta of {self.name}; leave it out.")
        self.beta_ = self.by_topic(
            self._beta(int(self.topic_mask(state.n_topics).sum())), state.n_topics
        )

    def phi_term(self, state: State, words: slice) -> Floats:
        return self.beta_

    def _beta(self, n_topics: int) -> Sequence[float] | Floats | float:
        raise NotImplementedError


@dataclass(eq=False)
class TopicPrior(_PerTopicSmoothing):
    """Add ``tau * beta_t`` to every word of topic t: ``R = sum_wt beta_t ln phi_wt``.

    A large beta makes its topic SMALL: the topic wastes probability on words that it does not
    use, loses the common words, and keeps the documents with unusual ones. The effect holds in a
    narrow band of strength. To state sizes directly, use `TopicSizes`.

    Parameters
    ----------
    beta : one number for each topic that it acts on. It is used as given, not normalised.

    Examples
    --------
    >>> second_topic_is_small = TopicPrior(beta=[0.1, 0.9], tau=2)
    """

    beta: Sequence[float] | Floats | float = 1.0

    _schema = _PerTopicSmoothing._schema.extend("topic_prior", arguments=("beta",))

    def _beta(self, n_topics: int) -> Sequence[float] | Floats | float:
        return self.beta


@dataclass(eq=False)
class TopicPriorSampled(_PerTopicSmoothing):
    """`TopicPrior` with beta drawn once from a symmetric Dirichlet distribution.

    The draw is ``beta_`` of the fitted copy, in ``model.regularizers_``.

    Parameters
    ----------
    gamma : the Dirichlet parameter. Far below 1, one topic is kept small and the others are
        free; far above 1, all are smoothed alike.
    random_state : the seed of the draw, which the model's own seed does not change.
    """

    gamma: float = 1.0
    random_state: int = 0

    _schema = _PerTopicSmoothing._schema.extend(
        "topic_prior_sampled",
        arguments=("gamma", "random_state"),
    )

    def _beta(self, n_topics: int) -> Floats:
        if not 0 < self.gamma < np.inf:
            raise InputError(f"The gamma of {self.name} must be above 0, not {self.gamma!r}.")
        seed = whole_number("The seed", self.random_state, least=0)
        return np.random.default_rng(seed).dirichlet(np.full(n_topics, self.gamma))
