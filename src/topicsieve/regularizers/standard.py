"""The standard regularizers of ARTM, which BigARTM has too.

They smooth or sparsify Phi and Theta, decorrelate topics, select topics, and balance class labels.
"""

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
    """Add pseudo-counts to Phi: ``R = sum_wt beta_wt ln phi_wt``, with the term ``beta_wt``.

    Parameters
    ----------
    beta : float, "frequency", dict of str to float, or array, default 1
        A number applies to all words. ``"frequency"`` is each word's share of its modality, which
        makes background topics. A dict gives weights by word, and 0 to other words. An array must
        broadcast to shape (n_topics, n_words), so a column gives one value for each topic. Without
        ``tau``, beta sets only the proportions, and ``strength`` the amount.
    """

    beta: float | Literal["frequency"] | Mapping[str, float] | Sequence[float] | Floats = 1.0

    _sign: ClassVar[int] = 1

    _schema = Regularizer._schema.extend("smooth_phi", arguments=("beta",))

    def start(self, state: State) -> None:
        super().start(state)
        _refuse_ineffective_scalar(self, self.beta)
        columns = state.documents.columns
        word_ranges = [columns[name] for name in self.modality_names(state)]
        self._tables = {
            words.start: self._sign * self._table(state, words) for words in word_ranges
        }
        if isinstance(self.beta, Mapping):
            known = {word for words in word_ranges for word in state.documents.vocabulary[words]}
            if unknown := [word for word in self.beta if word not in known]:
                warn(
                    f"{self.name} names words that the vocabulary lacks: {', '.join(unknown)}.",
                    "unknown words",
                )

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
    """Set each topic's least probable words to zero: `SmoothPhi` with the opposite sign.

    Parameters
    ----------
    beta : float, "frequency", dict of str to float, or array, default 1
        The pseudo-counts to subtract, in the forms that `SmoothPhi` takes.
    """

    _sign: ClassVar[int] = -1

    _schema = Regularizer._schema.extend("sparse_phi", arguments=("beta",))


@dataclass(eq=False)
class SmoothTheta(Regularizer):
    """Add pseudo-counts to Theta: ``R = sum_td alpha_t ln theta_td``, with the term ``alpha_t``.

    A positive ``strength`` adds that share of the mean document length to every document, so short
    documents are smoothed most. A negative one subtracts that share of each document's own length,
    so that short documents are not emptied.

    Parameters
    ----------
    alpha : float or sequence of float, default 1
        One number, or one for each topic that it acts on. Without ``tau``, alpha sets only the
        proportions, and ``strength`` the amount.
    """

    alpha: float | Sequence[float] | Floats = 1.0

    _sign: ClassVar[int] = 1

    _schema = Regularizer._schema.extend("smooth_theta", arguments=("alpha",))

    def start(self, state: State) -> None:
        super().start(state)
        _refuse_ineffective_scalar(self, self.alpha)

    def theta_prior(self, state: State) -> DocumentPrior:
        alpha = self._sign * self.by_topic(self.alpha, state.n_topics)
        if self.tau is not None:
            return DocumentPrior(offset=self.coefficient(state) * alpha)
        shares = self.coefficient(state) * alpha / max(np.abs(alpha).sum(), 1e-30)
        mean_length = state.documents.mean_length
        return DocumentPrior(offset=np.maximum(shares, 0) * mean_length, rate=np.minimum(shares, 0))


@dataclass(eq=False)
class SparseTheta(SmoothTheta):
    """Set each document's minor topics to zero: `SmoothTheta` with the opposite sign.

    Parameters
    ----------
    alpha : float or sequence of float, default 1
        The pseudo-counts to subtract, in the forms that `SmoothTheta` takes.
    """

    _sign: ClassVar[int] = -1

    _schema = Regularizer._schema.extend("sparse_theta", arguments=("alpha",))


def _refuse_ineffective_scalar(regularizer: Regularizer, given: object) -> None:
    """Refuse a scalar such as ``beta=5`` without tau: scaling to ``strength`` would cancel it."""
    if regularizer.tau is None and isinstance(given, Real) and abs(given) not in (0, 1):
        name = type(regularizer).__name__
        raise InputError(
            f"The {given} in {name}({given}) has no effect without tau. Write {name}(strength=...) "
            f"for a share of the real counts, or {name}({given}, tau=1) for that pseudo-count."
        )


@dataclass(eq=False)
class Decorrelate(Regularizer):
    """Make topics differ, by removing shared words from all but the topics that use them most.

    ``R = -1/2 sum_{t != s} sum_w phi_wt phi_ws``, with the term ``-phi_wt sum_{s != t} phi_ws``.
    Both t and s run over ``topics``. The default ``strength`` is 0.02.
    """

    default_strength = 0.02

    _schema = Regularizer._schema.extend("decorrelate")

    def phi_term(self, state: State, words: slice) -> Floats:
        phi = state.phi[words]
        chosen = self.topic_mask(state.n_topics).astype(np.float32)
        term = phi - np.einsum("wt,t->w", phi, chosen)[:, None]
        term *= phi
        return term


@dataclass(eq=False)
class SelectTopics(Regularizer):
    """Choose the number of topics by driving the smallest to zero. This removes rare themes too.

    ``R = -(N / T) sum_t ln p(t)``, with the term ``-n_td N / (T n_t)``, for N tokens and T topics.
    The coefficient has no unit, so ``strength`` and ``tau`` are the same: a topic is emptied at
    once if it is smaller than that share of the average topic, 0.1 by default.
    """

    _schema = Regularizer._schema.extend("select_topics")

    def theta_prior(self, state: State) -> DocumentPrior:
        average = state.documents.n_tokens / state.n_topics
        cut = self.coefficient(state) * average / np.maximum(state.n_t, 1e-9 * average)
        return DocumentPrior(scale=np.maximum(1 - cut * self.topic_mask(state.n_topics), 0))


@dataclass(eq=False)
class LabelRegularization(Regularizer):
    """Pull the model's class frequencies towards given ones, when class labels are a modality.

    ``R = sum_c b_c ln sum_t phi_ct p(t)``, with the term ``b_c n_ct / sum_s n_cs``. If there is
    more than one modality besides the main one, name that of the labels in ``modalities``.

    Parameters
    ----------
    shares : dict of str to float, optional
        Each class's b_c; a class that is left out gets 0. By default all are 1, which favours rare
        classes.
    """

    shares: Mapping[str, float] | None = None

    _schema = Regularizer._schema.extend("label_regularization", arguments=("shares",))

    def modality_names(self, state: State) -> list[str]:
        if self.modalities is not None:
            return super().modality_names(state)
        others = list(state.documents.modalities)[1:]
        if len(others) != 1:
            raise InputError(f"{self.name} needs the labels as a modality; name it in modalities=.")
        return others

    def phi_term(self, state: State, words: slice) -> Floats:
        n_ct = state.n_wt[words] * self.topic_mask(state.n_topics)
        term = n_ct / np.maximum(n_ct.sum(axis=1, keepdims=True), 1e-30)
        if self.shares is None:
            return term
        classes = state.documents.vocabulary[words]
        if unknown := [name for name in self.shares if name not in classes]:
            raise InputError(f'{self.name} names the class "{unknown[0]}", which no document has.')
        return term * np.array([[self.shares.get(name, 0.0)] for name in classes])
