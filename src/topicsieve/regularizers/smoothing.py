"""Smoothing and sparsing: adding pseudo-counts to Phi or Theta, or taking them away."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, Literal

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError, warn
from topicsieve.regularizers.base import Regularizer


@dataclass(eq=False)
class SmoothPhi(Regularizer):
    """Pull topics towards some words: ``R = sum_wt beta_wt ln phi_wt``, with the term ``beta_wt``.

    Parameters
    ----------
    beta : one number for all; ``"frequency"`` for each word's share of its modality, which makes
        background topics; a dict from words to weights, the others getting 0; or an array that
        broadcasts to topics x words, so that a column of numbers is a prior for each topic.
        Without ``tau`` it gives only proportions, and ``strength`` the amount.
    """

    beta: float | Literal["frequency"] | Mapping[str, float] | Sequence[float] | Floats = 1.0

    _sign: ClassVar[int] = 1

    _schema = Regularizer._schema.extend("smooth_phi", arguments=("beta",))

    def start(self, state: State) -> None:
        super().start(state)
        _refuse_idle_number(self, self.beta)
        columns = state.documents.columns
        reach = [columns[name] for name in self.modality_names(state)]
        self._tables = {words.start: self._sign * self._table(state, words) for words in reach}
        if isinstance(self.beta, Mapping):
            known = {word for words in reach for word in state.documents.vocabulary[words]}
            if unknown := [word for word in self.beta if word not in known]:
                warn(f"{self.name} names words that the vocabulary lacks: {', '.join(unknown)}.")

    def phi_term(self, state: State, words: slice) -> Floats:
        return self._tables[words.start]

    def _table(self, state: State, words: slice) -> Floats:
        if isinstance(self.beta, str):
            counts = state.documents.word_counts[words]
            return counts[:, None] / max(counts.sum(), 1e-30)
        if isinstance(self.beta, Mapping):
            return np.array([[self.beta.get(w, 0.0)] for w in state.documents.vocabulary[words]])
        # A pandas Series would be read by position, whatever words its index holds.
        labels: Iterable[object] = (
            getattr(self.beta, "keys", tuple)() if np.ndim(self.beta) == 1 else ()
        )
        if any(isinstance(label, str) for label in labels):
            raise InputError(f"{self.name} takes weights by word as a dict; pass beta.to_dict().")
        return np.atleast_2d(self.beta).T


@dataclass(eq=False)
class SparsePhi(SmoothPhi):
    """Set each topic's least likely words to zero: `SmoothPhi` with the opposite sign."""

    _sign: ClassVar[int] = -1

    _schema = Regularizer._schema.extend("sparse_phi", arguments=("beta",))


@dataclass(eq=False)
class SmoothTheta(Regularizer):
    """Pull documents towards topics: ``R = sum_td alpha_t ln theta_td``, with the term ``alpha_t``.

    A ``strength`` adds that share of the average document's length to every document, so short
    documents are smoothed most. What it takes away is a share of each document's own length, so
    that short documents are not emptied.

    Parameters
    ----------
    alpha : one number, or one for each topic that it acts on. Without ``tau`` it gives only
        proportions, and ``strength`` the amount.
    """

    alpha: float | Sequence[float] | Floats = 1.0

    _sign: ClassVar[int] = 1

    _schema = Regularizer._schema.extend("smooth_theta", arguments=("alpha",))

    def start(self, state: State) -> None:
        super().start(state)
        _refuse_idle_number(self, self.alpha)

    def theta_prior(self, state: State) -> DocumentPrior:
        alpha = self._sign * self.by_topic(self.alpha, state.n_topics)
        if self.tau is not None:
            return DocumentPrior(offset=self.coefficient(state) * alpha)
        shares = self.coefficient(state) * alpha / max(np.abs(alpha).sum(), 1e-30)
        mean_length = state.documents.mean_length
        return DocumentPrior(offset=np.maximum(shares, 0) * mean_length, rate=np.minimum(shares, 0))


@dataclass(eq=False)
class SparseTheta(SmoothTheta):
    """Set each document's minor topics to zero: `SmoothTheta` with the opposite sign."""

    _sign: ClassVar[int] = -1

    _schema = Regularizer._schema.extend("sparse_theta", arguments=("alpha",))


def _refuse_idle_number(regularizer: Regularizer, given: object) -> None:
    """A strength sets the size of the term, so that one number for all would change nothing."""
    if regularizer.tau is None and isinstance(given, Real) and abs(given) not in (0, 1):
        name = type(regularizer).__name__
        raise InputError(
            f"The {given} in {name}({given}) has no effect without tau. Write {name}(strength=...) "
            f"for a share of the real counts, or {name}({given}, tau=1) for so many pseudo-counts."
        )
