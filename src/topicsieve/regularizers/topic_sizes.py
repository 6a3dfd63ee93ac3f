"""Topics of the sizes that the user expects, with no strength to search for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicsieve.arrays import Bools, Floats, ranks
from topicsieve.engine.documents import Documents
from topicsieve.engine.em import Budget, run_em
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import PhiTerm, State
from topicsieve.engine.starts import start_from_documents
from topicsieve.errors import InputError, warn
from topicsieve.regularizers.base import Regularizer
from topicsieve.themes.sized import sized_themes

# The first change of a topic's log weight for each unit of error in its log size. It grows while
# the error keeps its sign and shrinks when it turns, since corpora differ widely in their response.
_FIRST_GAIN, _GROWTH, _DAMPING = 0.15, 1.4, 0.5
# Past a weight of 20, a topic takes documents for a single word of its own.
_LARGEST_LOG_WEIGHT = 3.0
# Mixed topics part slowly, and must have their own sizes before they are ranked by them.
_FREE_FIT = Budget(tol=1e-4)


@dataclass(eq=False)
class TopicSizes(Regularizer):
    """Make topic t the main topic of a stated share of the documents.

    Right sizes can hold wrong documents, so it does three things. It starts each topic from a
    group of neighbouring documents of that size. It keeps the topic near the group's word counts
    m_wt, by ``R = sum_wt m_wt ln phi_wt``. And it steers a weight z_t in
    ``theta_td = norm(z_t n_td)`` after each pass, until the sizes are met. The weights stay with
    the model for ``transform``.

    Where the documents are plain mixtures of as many topics as there are sizes, free EM's topics
    take the place of the groups. With a start of your own (``init=``), it only steers.
    ``strength`` is the weight of m_wt against the data, 4 by default; less fits the words better
    and lets the topics drift.

    Parameters
    ----------
    sizes : one number above 0 for each topic: documents or shares, as only their ratios count.
    tolerance : how far a size may be from the stated one, as a share of it. One document is
        always allowed. The fit warns if it ends further off.

    Examples
    --------
    >>> second_topic_is_small = TopicSizes([1000, 100])
    """

    sizes: Sequence[float] | Floats
    tolerance: float = 0.05

    default_strength: ClassVar[float] = 4.0

    _schema = Regularizer._schema.extend("topic_sizes", arguments=("sizes", "tolerance"))

    def propose_start(
        self, documents: Documents, n_topics: int, rng: np.random.Generator
    ) -> Floats:
        shares = self._checked_shares(n_topics, documents.n_documents)
        if documents.counts is None:
            raise InputError(
                "TopicSizes needs the documents in memory to find its start. Fit it on a sample, "
                "and pass that model's components_ as init=."
            )
        split = sized_themes(documents.counts[:, documents.main], shares, rng, documents.n_jobs)
        members = split.themes[:, None] == np.arange(n_topics)
        start = start_from_documents(documents.counts, members, documents)
        self._proposed = np.asarray(documents.counts.T @ members.astype(np.float32))
        if split.mixed:
            free = run_em(documents, start, budget=_FREE_FIT).state
            by_size = np.argsort(free.topic_documents, kind="stable")
            order = by_size[ranks(shares)]
            start, self._proposed = free.phi[:, order], (free.phi * free.n_t)[:, order]
        return start

    def start(self, state: State) -> None:
        super().start(state)
        self._shares = self._checked_shares(state.n_topics, state.documents.n_documents)
        self.group_counts_: Floats | None = vars(self).pop("_proposed", None)
        self.log_weights_, self.errors_ = np.zeros((2, state.n_topics))
        self.gains_ = np.full(state.n_topics, _FIRST_GAIN)
        self._last_step = -1

    def phi_term(self, state: State, words: slice) -> Floats | None:
        return None if self.group_counts_ is None else self.group_counts_[words]

    def phi_terms(self, state: State) -> Iterator[PhiTerm]:
        if state.step == self._last_step:
            raise InputError(f"{self.name} measures sizes over whole passes; leave batch_size out.")
        if self.group_counts_ is not None and len(self.group_counts_) != len(state.phi):
            raise InputError(f"{self.name} keeps the vocabulary fixed; fit anew to add words.")
        self._last_step = state.step
        if state.step + 1 == state.max_steps and (missed := self._missed(state)).any():
            warn(
                f"{self.name} did not reach the sizes: "
                + "; ".join(
                    f"topic {t} has {state.topic_documents[t]:,} documents, not {size:,.0f}"
                    for t, size in enumerate(self._targets(state))
                    if missed[t]
                )
                + ". Raise max_iter or tolerance, or check the sizes."
            )
        return super().phi_terms(state)

    def theta_prior(self, state: State) -> DocumentPrior:
        if state.step and self._missed(state).any():
            errors = np.log((state.topic_documents + 1) / (self._targets(state) + 1)).clip(-1, 1)
            turns = errors * self.errors_
            self.gains_ *= np.select([turns > 0, turns < 0], [_GROWTH, _DAMPING], 1)
            self.gains_, self.errors_ = self.gains_.clip(0.01, 3), errors
            steered = self.log_weights_ - self.gains_ * errors
            centred = steered - self._shares @ steered
            self.log_weights_ = centred.clip(-_LARGEST_LOG_WEIGHT, _LARGEST_LOG_WEIGHT)
        return DocumentPrior(scale=np.exp(self.log_weights_))

    def settled(self, state: State) -> bool:
        return super().settled(state) and not self._missed(state).any()

    def _targets(self, state: State) -> Floats:
        return self._shares * state.topic_documents.sum()

    def _missed(self, state: State) -> Bools:
        targets = self._targets(state)
        return np.abs(state.topic_documents - targets) > np.maximum(self.tolerance * targets, 1)

    def _checked_shares(self, n_topics: int, n_documents: int) -> Floats:
        sizes = np.asarray(self.sizes)
        if sizes.shape != (n_topics,) or self.topics is not None:
            raise InputError(
                f"TopicSizes has {sizes.size} sizes for {n_topics} topics. Give one for every "
                "topic, and leave topics= out."
            )
        if sizes.dtype.kind not in "iuf" or not (np.isfinite(sizes).all() and sizes.min() > 0):
            raise InputError("Each size in TopicSizes must be a number above 0.")
        if not self.tolerance >= 0:
            raise InputError(f"tolerance must be at least 0, not {self.tolerance!r}.")
        shares = sizes / sizes.sum()
        if shares.min() * n_documents < 0.999:
            raise InputError(
                f"The size of topic {shares.argmin()} is under one of the {n_documents:,} "
                "documents; raise it."
            )
        return shares
