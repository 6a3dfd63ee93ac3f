"""Topics of the sizes that the user expects, with no strength to search for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicsieve.arrays import Bools, Floats, ranks
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.em import Budget, run_em, start_from_documents
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import PhiTerm, State
from topicsieve.errors import InputError, warn
from topicsieve.regularizers.base import Regularizer
from topicsieve.themes.sized import sized_themes

# The initial step size of a topic's log weight, per unit of error in its log size. Corpora differ
# widely in their response, so it is multiplied by 1.4 while the error keeps its sign, and by 0.5
# when the sign flips.
_FIRST_GAIN, _GROWTH, _DAMPING = 0.15, 1.4, 0.5
# Above a weight of e^3 = 20, one word of a topic would be enough to give it a whole document.
_LARGEST_LOG_WEIGHT = 3.0
# The unregularized fit needs a tight tolerance: mixed topics separate slowly, and must reach their
# true sizes before they are matched to the stated ones by rank.
_FREE_FIT = Budget(tol=1e-4)


@dataclass(eq=False)
class TopicSizes(Regularizer):
    """Make topic t the main topic of a stated share of the documents.

    Topics of the right sizes can still hold the wrong documents, so it does three things. It
    initialises each topic from a cluster of similar documents of that size. It keeps the topic near
    the cluster's word counts m_wt, by ``R = sum_wt m_wt ln phi_wt``. And after each pass it adjusts
    a weight z_t in ``theta_td = norm(z_t n_td)``, until the sizes are met. ``transform`` uses the
    final weights.

    If the documents are clearly mixtures of as many topics as there are sizes, the topics of an
    unregularized fit replace the clusters. With your own ``init=``, it only adjusts the weights.
    ``strength`` is the weight of m_wt against the data, 4 by default; less fits the words better
    and lets the topics drift.

    Parameters
    ----------
    sizes : array-like of shape (n_topics,)
        Positive numbers of documents, or shares: only their ratios matter.
    tolerance : float, default 0.05
        The relative error allowed in each size. An error of one document is always allowed. The
        fit warns if it ends further off.

    Examples
    --------
    >>> second_topic_is_small = TopicSizes([1000, 100])
    """

    sizes: Sequence[float] | Floats
    tolerance: float = 0.05

    default_strength: ClassVar[float] = 4.0

    _schema = Regularizer._schema.extend("topic_sizes", arguments=("sizes", "tolerance"))

    def propose_start(
        self, documents: TrainingDocuments, n_topics: int, rng: np.random.Generator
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
                + ". Raise max_iter or tolerance, or check the sizes.",
                "sizes not reached",
            )
        return super().phi_terms(state)

    def theta_prior(self, state: State) -> DocumentPrior:
        if state.step and self._missed(state).any():
            errors = np.log((state.topic_documents + 1) / (self._targets(state) + 1)).clip(-1, 1)
            sign_agreement = errors * self.errors_
            change = np.select([sign_agreement > 0, sign_agreement < 0], [_GROWTH, _DAMPING], 1)
            self.gains_, self.errors_ = (self.gains_ * change).clip(0.01, 3), errors
            adjusted = self.log_weights_ - self.gains_ * errors
            centred = adjusted - self._shares @ adjusted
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
