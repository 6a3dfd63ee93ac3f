"""Ways to balance topics through Theta, from sections 3.1 and 3.2 of Veselova and Vorontsov."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.engine.dirichlet import MIN_ALPHA, digamma_sums, minka_update
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError
from topicsieve.regularizers.base import Regularizer


@dataclass(eq=False)
class CapacityAlpha(Regularizer):
    """A Dirichlet prior on documents that follows the topics' capacities from pass to pass.

    Within a pass ``R = sum_td alpha_t ln theta_td``, with ``alpha_t = alpha_0 n_t / N``. ``tau``
    is alpha_0, and ``strength`` is alpha_0 as a share of the average document's length.
    """

    _schema = Regularizer._schema.extend("capacity_alpha")

    def theta_prior(self, state: State) -> DocumentPrior:
        sizes = state.n_t * self.topic_mask(state.n_topics)
        return DocumentPrior(offset=_total_alpha(self, state) * sizes / max(sizes.sum(), 1e-30))


@dataclass(eq=False)
class LearnedAlpha(Regularizer):
    """A Dirichlet prior on documents, learned by a step of Minka's fixed point after each pass.

    Within a pass ``R = sum_td alpha_t ln theta_td``. ``tau`` or ``strength`` sets the sum from
    which alpha starts, as in `CapacityAlpha`. The result is ``alpha_`` of the fitted copy.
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

    It has no R. The divisor cancels in the M-step of Phi, but changes Theta and so the next
    E-step. ``strength`` and ``tau`` are the same: the power to which Z_t is raised, 1 by default.

    Parameters
    ----------
    divisors : Z_t for each topic that it acts on; a larger one shrinks its topic. The default is
        the paper's, the capacity n_t over the average one. That evens two topics out; with more,
        a power of 1 overshoots and the sizes swing from pass to pass.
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
