"""The interface between the fitting loops and the regularizers and scores that plug into them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.e_step import DocumentSum, ThetaTerm
from topicsieve.engine.inference import DocumentPrior


@dataclass(frozen=True)
class State:
    """A fit in progress, as regularizers and scores see it. Do not write to its arrays.

    Attributes
    ----------
    documents : TrainingDocuments
        It has ``n_documents``, ``n_tokens``, ``word_counts``, ``vocabulary`` and ``counts``, which
        is None unless the documents are in memory.
    n_topics : int
    step : int
        The number of completed passes.
    max_steps : int
        The largest number of passes that the fit may make.
    phi : array of shape (n_words, n_topics)
        The probabilities p(w|t). Each column sums to 1 within each modality.
    n_t : array of shape (n_topics,)
        The tokens of each topic in the latest E-step. Before the first, they are all equal.
    topic_documents : array of shape (n_topics,)
        The number of documents that had each topic as their main one in that E-step.
    n_wt : array of shape (n_words, n_topics)
        The expected counts. They are available in ``phi_term`` only, and empty elsewhere.
    modality_n_t : dict of str to array of shape (n_topics,)
        The part of ``n_t`` in each modality, for use in ``phi_term``.
    document_sums : dict of str to array
        By regularizer's name: the total of its ``document_sums`` in the latest E-step.
    """

    documents: TrainingDocuments
    step: int
    max_steps: int
    phi: Floats
    n_t: Floats
    topic_documents: Ints
    n_wt: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    modality_n_t: Mapping[str, Floats] = field(default_factory=dict)
    document_sums: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def n_topics(self) -> int:
        return self.phi.shape[1]

    @cached_property
    def topic_word(self) -> Floats:
        """Topics x words of the main modality, as in a fitted model's ``components_``."""
        return np.ascontiguousarray(self.phi[self.documents.main].T)


class PhiTerm(NamedTuple):
    """Pseudo-counts that a regularizer adds to the n_wt of one modality.

    ``values`` is 2-D, and broadcasts to the modality's words x topics. ``masses`` has, for each
    topic, the sum of their absolute values over all those words.
    """

    modality: str
    values: Floats
    masses: Floats


class ThetaRule(NamedTuple):
    """A regularizer's contribution to the next `EStepPlan`. Each part is optional."""

    prior: DocumentPrior | None = None
    term: ThetaTerm | None = None
    sums: DocumentSum | None = None


class RegularizerProtocol(Protocol):
    """The loop's view of a regularizer. `topicsieve.regularizers.Regularizer` implements it."""

    name: str | None

    def start(self, state: State) -> None:
        """Check the settings and prepare, before the first pass."""

    def theta_rule(self, state: State) -> ThetaRule:
        """Return what to do to Theta in the next E-step."""

    def phi_terms(self, state: State) -> Iterable[PhiTerm]:
        """Return what to add to n_wt in this M-step, already scaled by the strength."""

    def settled(self, state: State) -> bool:
        """Return whether the fit may stop: False while the strength is still due to change."""


# A value of ``scores=``. It is called after each pass, and fills a column of the history.
ScoreFunction = Callable[[State], float]
