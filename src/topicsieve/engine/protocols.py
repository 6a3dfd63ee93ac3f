"""What the EM loop shows to regularizers and scores, and what it asks of them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.engine.documents import Documents
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.passes import DocumentSum, ThetaTerm


@dataclass(frozen=True)
class State:
    """A fit in progress. Its arrays are for reading only.

    Attributes
    ----------
    documents : the collection's totals: ``n_documents``, ``n_tokens``, ``word_counts``,
        ``vocabulary`` and, if it is in memory, ``counts``.
    n_topics : the number of topics.
    step : the number of passes that are complete.
    max_steps : the most passes that the fit will make.
    phi : words x topics. Each column sums to 1 within each modality.
    n_t : the tokens of each topic in the latest E-step; even before the first.
    topic_documents : how many documents had each topic as their main one then.
    n_wt : words x topics, the expected counts. Only Phi's regularizers get them.
    modality_n_t : ``n_t`` within each modality, likewise.
    document_sums : by regularizer, what its ``document_sums`` came to in the latest E-step.
    """

    documents: Documents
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
    """Pseudo-counts for one modality: a 2-D array that broadcasts to its words x topics.

    ``masses`` is the sum of their absolute values over the words, for each topic.
    """

    modality: str
    values: Floats
    masses: Floats


class ThetaRule(NamedTuple):
    """A regularizer's part in the next E-step."""

    prior: DocumentPrior | None = None
    term: ThetaTerm | None = None
    sums: DocumentSum | None = None


class RegularizerProtocol(Protocol):
    """The loop's view of a regularizer. `topicsieve.regularizers.Regularizer` implements it."""

    name: str | None

    def start(self, state: State) -> None:
        """Check the settings and prepare, before the first pass."""

    def theta_rule(self, state: State) -> ThetaRule:
        """Say what to do to the documents in the coming pass."""

    def phi_terms(self, state: State) -> Iterable[PhiTerm]:
        """Say what to add to n_wt, with the strength applied."""

    def settled(self, state: State) -> bool:
        """Tell whether the fit may stop: False while the strength has yet to change."""


Score = Callable[[State], float]
