"""The regularizers for unbalanced topics of Veselova and Vorontsov (2020), as published.

Those of sections 3.1 and 3.2 act on Theta, and the topic priors of section 4.1 on Phi. A topic's
*capacity* n_t is its expected number of tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Floats
from topicsieve.engine.dirichlet import MIN_ALPHA, digamma_sums, minka_update
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError
from topicsieve.regularizers.base import Regularizer


@dataclass(eq=False)
class CapacityAlpha(Regularizer):
    """A Dirichlet prior on Theta that is set in proportion to the topics' sizes after each pass.

    Within a pass ``R = sum_td alpha_t ln theta_td``, with ``alpha_t = alpha_0 n_t / N``, where
    n_t / N is the topic's share of the tokens. ``tau`` is alpha_0, and ``strength`` is alpha_0 as
    a share of the mean document length.
    """

    _schema = Regularizer._schema.extend("capacity_alpha")

    def theta_prior(self, state: State) -> DocumentPrior:
        sizes = state.n_t * self.topic_mask(state.n_topics)
        return DocumentPrior(offset=_total_alpha(self, state) * sizes / max(sizes.sum(), 1e-30))


@dataclass(eq=False)
class LearnedAlpha(Regularizer):
    """A Dirichlet prior on Theta, learned by one step of Minka's fixed point after each pass.

    Within a pass ``R = sum_td alpha_t ln theta_td``. ``tau`` or ``strength`` sets the initial sum
    of alpha, as in `CapacityAlpha`. It takes no ``topics`` or ``schedule``.

    Attributes
    ----------
    alpha_ : array of shape (n_topics,)
        The learned prior, on the fitted copy in ``model.regularizers_``.
    """

    _schema = Regularizer._schema.extend("learned_alpha", state=("alpha",))

    def start(self, state: State) -> None:
        super().start(state)
        if self.topics is not None or self.schedule is not None or self.coefficient(state) <= 0:
            raise InputError(
                f"{self.name} learns every topic's prior from a start above 0, so it takes no "
                "topics, schedule or negative strength."
            )
        each = max(_total_alpha(self, state) / state.n_topics, MIN_ALPHA)
        self.alpha_: Floats = np.full(state.n_topics, each)

    def theta_prior(self, state: State) -> DocumentPrior:
        if (sums := state.document_sums.get(self.name or "")) is not None:
            self.alpha_ = minka_update(self.alpha_, sums)
        return DocumentPrior(offset=self.alpha_)

    def document_sums(self, n_td: Floats) -> Floats:
        return digamma_sums(n_td, self.alpha_)


@dataclass(eq=False)
class RescaleTopics(Regularizer):
    """Divide p(t|d,w) by a number Z_t for each topic, so that ``theta_td = norm(n_td / Z_t)``.

    It corresponds to no R. The divisor cancels in the M-step for Phi, but changes Theta and so the
    next E-step. ``strength`` and ``tau`` are the same: the exponent of Z_t, 1 by default.

    Parameters
    ----------
    divisors : sequence of float, optional
        Z_t for each topic that it acts on; a larger one shrinks its topic. The default is the
        paper's: the topic's tokens n_t over the average topic's. That makes two topics equal in
        size. With more topics, an exponent of 1 overshoots, and the sizes oscillate.
    """

    divisors: Sequence[float] | Floats | None = None

    default_strength: ClassVar[float] = 1.0

    _schema = Regularizer._schema.extend("rescale_topics", arguments=("divisors",))

    def start(self, state: State) -> None:
        super().start(state)
        if self.divisors is not None and not np.all(np.asarray(self.divisors) > 0):
            raise InputError(f"The divisors of {self.name} must all be above 0.")

    def theta_prior(self, state: State) -> DocumentPrior:
        if self.divisors is None:
            divisors = np.maximum(state.n_t / state.n_t.mean(), 1e-6)
        else:
            divisors = self.by_topic(self.divisors, state.n_topics)
        divisors = np.where(self.topic_mask(state.n_topics), divisors, 1)
        return DocumentPrior(scale=divisors ** -self.coefficient(state))


def _total_alpha(regularizer: Regularizer, state: State) -> float:
    mean_length = state.documents.mean_length
    return regularizer.coefficient(state) * (mean_length if regularizer.tau is None else 1)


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

    A large beta makes its topic *small*: the topic wastes probability on words that it does not
    use, loses the common words, and keeps the documents with unusual ones. This works only in a
    narrow range of ``strength``, whose default is 0.15. To state sizes directly, use `TopicSizes`.

    Parameters
    ----------
    beta : float or sequence of float, default 1
        One number for each topic that it acts on. It is used as given, not normalised.

    Attributes
    ----------
    beta_ : array of shape (n_topics,)
        Beta for all topics, on the fitted copy in ``model.regularizers_``.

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

    The default ``strength`` is 0.15.

    Parameters
    ----------
    gamma : float, default 1
        The Dirichlet concentration. Far below 1, one topic is kept small and the others are
        unconstrained; far above 1, all are smoothed alike.
    random_state : int, default 0
        The seed of the draw, which is independent of the model's own seed.

    Attributes
    ----------
    beta_ : array of shape (n_topics,)
        The draw, on the fitted copy in ``model.regularizers_``.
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
