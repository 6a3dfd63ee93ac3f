"""The base class of regularizers, which applies their strength, topics and schedule."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np

from topicsieve.arrays import Bools, Floats, Ints
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import PhiTerm, State, ThetaRule
from topicsieve.errors import InputError
from topicsieve.storage.schema import Schema, Storable


@dataclass(eq=False)
class Regularizer(Storable):
    """A term ``tau * R(Phi, Theta)`` that is added to the log-likelihood.

    In EM it becomes pseudo-counts: ``phi * dR/dphi`` is added to the expected counts n_wt, and
    ``theta * dR/dtheta`` to n_td, before they are clipped at 0 and normalised. These are what the
    docs call a regularizer's *term*. To write your own, subclass this and define `phi_term`,
    `theta_term` or both:

    >>> class Sharpen(Regularizer):
    ...     '''R = sum(phi ** 2) / 2'''
    ...     def phi_term(self, state, words):
    ...         return state.phi[words] ** 2
    >>> Sharpen(strength=0.1, topics=[0, 1]).strength
    0.1

    Parameters
    ----------
    strength : float, optional
        The total of the pseudo-counts, as a share of the real counts that they are added to. It
        means the same on any corpus. A negative value reverses the regularizer. If ``tau`` is not
        given either, it is 0.1 unless the subclass states another default.
    tau : float, optional
        The absolute coefficient of the papers and of BigARTM, instead of ``strength``.
    topics : int, sequence of int or boolean mask of shape (n_topics,), optional
        The topics to act on. The default is all.
    modalities : str or sequence of str, optional
        The modalities to act on. The default is the main one.
    schedule : sequence of float or callable, optional
        A factor on the strength for each pass; the last one applies to all later passes. Or a
        function that returns the factor, given the number of completed passes.
    per_topic : bool, default False
        Measure ``strength`` against each topic's own counts instead of their total, so that small
        topics are not overwhelmed. It applies to terms for Phi.
    name : str, optional
        The name in the history and in messages. The default is the class's name.
    """

    _: KW_ONLY
    strength: float | None = None
    tau: float | None = None
    topics: int | Sequence[int] | Sequence[bool] | None = None
    modalities: str | Sequence[str] | None = None
    schedule: Sequence[float] | Callable[[int], float] | None = None
    per_topic: bool = False
    name: str | None = None

    default_strength: ClassVar[float] = 0.1

    _schema = Schema(
        "regularizer",
        arguments=("strength", "tau", "topics", "modalities", "schedule", "per_topic", "name"),
    )

    def phi_term(self, state: State, words: slice) -> Floats | float | None:
        """Override this to regularize Phi. It is called in each M-step, for each modality.

        Parameters
        ----------
        state : State
        words : slice
            The rows of ``state.phi`` that belong to the modality.

        Returns
        -------
        array that broadcasts to shape (n_modality_words, n_topics), or None
            ``phi * dR/dphi`` for those rows, without the strength. None adds nothing.
        """
        return None

    def theta_term(self, theta: Floats, rows: Ints) -> Floats | None:
        """Override this to regularize Theta. It affects the fit, but not ``transform``.

        It is called before every update of some documents, possibly from several threads.

        Parameters
        ----------
        theta : array of shape (n_rows, n_topics)
        rows : array of shape (n_rows,)
            The documents' row numbers in the training data.

        Returns
        -------
        array that broadcasts to shape (n_rows, n_topics)
            ``theta * dR/dtheta``, without the strength.
        """
        return None

    def theta_prior(self, state: State) -> DocumentPrior | None:
        """Override this if the term for Theta has the same form for all documents.

        It is faster than `theta_term`, and the last pass's value is kept for ``transform``.

        Returns
        -------
        DocumentPrior or None
            The prior for the next pass, with the strength already applied: see `coefficient`.
        """
        return None

    def document_sums(self, n_td: Floats) -> Floats | None:
        """Override this to collect a statistic over all documents in each E-step.

        Parameters
        ----------
        n_td : array of shape (n_rows, n_topics)
            The expected counts of some documents.

        Returns
        -------
        array
            Their statistic. The total over all calls is put in ``state.document_sums[self.name]``.
        """
        return None

    def propose_start(
        self, documents: TrainingDocuments, n_topics: int, rng: np.random.Generator
    ) -> Floats | None:
        """Override this to replace the random initial Phi. It is called before `start`.

        Parameters
        ----------
        documents : TrainingDocuments
            The same as ``state.documents``.
        n_topics : int
        rng : numpy.random.Generator

        Returns
        -------
        array of shape (n_words, n_topics), or None
            The initial Phi, which need not be normalised. None proposes nothing.
        """
        return None

    def start(self, state: State) -> None:
        """Check the settings before the first pass. Extend this to set up state for the fit."""
        if not str(self.name).isprintable():
            raise InputError(f"The name {self.name!r} cannot head a column; give a plainer one.")
        if self.strength is not None and self.tau is not None:
            raise InputError(f"{self.name} has both strength and tau; give one of them.")
        if not math.isfinite(self.coefficient(state)):
            raise InputError(f"{self.name} needs a finite strength.")
        self.topic_mask(state.n_topics)
        self.modality_names(state)

    def settled(self, state: State) -> bool:
        """Return whether the schedule is at its last value. Until then EM will not stop early."""
        steps = range(state.step, state.max_steps)
        return self.schedule is None or len(set(map(self._scheduled, steps))) <= 1

    def coefficient(self, state: State) -> float:
        """Return ``tau`` if given, or else the strength, times the schedule's current factor."""
        given = self.strength if self.tau is None else self.tau
        return (self.default_strength if given is None else given) * self._scheduled(state.step)

    def topic_mask(self, n_topics: int) -> Bools:
        """Return a boolean array of shape (n_topics,) that marks the topics to act on."""
        return self.by_topic(1, n_topics) > 0

    def by_topic(self, values: Sequence[float] | Floats | float, n_topics: int) -> Floats:
        """Return an array of shape (n_topics,) with ``values`` at ``self.topics``, else 0.

        ``values`` is one number, or one for each of those topics.
        """
        chosen = self._topic_numbers(n_topics)
        if np.ndim(values) and np.shape(values) != (len(chosen),):
            raise InputError(
                f"{self.name} has {np.size(values)} values for {len(chosen)} topics; "
                "give one for each."
            )
        spread = np.zeros(n_topics)
        spread[chosen] = values
        return spread

    def modality_names(self, state: State) -> list[str]:
        """Return the list of the names of the modalities to act on."""
        known = list(state.documents.modalities)
        if self.modalities is None:
            return known[:1]
        names = [self.modalities] if isinstance(self.modalities, str) else list(self.modalities)
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                f'{self.name} names the modality "{unknown[0]}", but the documents have '
                f"{', '.join(known)}."
            )
        return names

    def phi_terms(self, state: State) -> Iterator[PhiTerm]:
        """Yield `phi_term` for each modality, masked by topic and scaled. EM calls this."""
        if (coefficient := self.coefficient(state)) == 0:
            return
        chosen = self.topic_mask(state.n_topics)
        state = replace(
            state, phi=_read_only(state.phi), n_wt=_read_only(state.n_wt), n_t=_read_only(state.n_t)
        )
        for modality in self.modality_names(state):
            words = state.documents.columns[modality]
            if (term := self.phi_term(state, words)) is None:
                continue
            values = self._as_table(term, (words.stop - words.start, state.n_topics))
            masses = np.einsum("wt->t", np.abs(values)).astype(np.float64)
            masses = masses * (words.stop - words.start) / len(values) * chosen
            factors = coefficient * chosen
            if self.tau is None:
                term_size, real_counts = masses, state.modality_n_t[modality] * chosen
                if not self.per_topic:
                    term_size, real_counts = (
                        term_size.sum(keepdims=True),
                        real_counts.sum(keepdims=True),
                    )
                factors *= np.divide(
                    real_counts, term_size, out=np.zeros(len(term_size)), where=term_size > 0
                )
            yield PhiTerm(modality, values * factors.astype(np.float32), masses * np.abs(factors))

    def theta_rule(self, state: State) -> ThetaRule:
        """Bundle `theta_prior`, the scaled `theta_term` and `document_sums`. EM calls this."""
        coefficient, chosen = self.coefficient(state), self.topic_mask(state.n_topics)

        def term(theta: Floats, lengths: Floats, rows: Ints) -> Floats:
            values = self._as_table(self.theta_term(_read_only(theta), rows), theta.shape) * chosen
            if self.tau is None:
                values = values / np.maximum(np.abs(values).sum(axis=1, keepdims=True), 1e-30)
            return coefficient * values * (lengths if self.tau is None else lengths > 0)

        return ThetaRule(
            self.theta_prior(state),
            term if coefficient and self._defines("theta_term") else None,
            (lambda n_td: np.asarray(self.document_sums(n_td)))
            if self._defines("document_sums")
            else None,
        )

    def _topic_numbers(self, n_topics: int) -> list[int]:
        """Return ``self.topics`` as a list of numbers, in the order given."""
        if self.topics is None:
            return list(range(n_topics))
        given = list(self.topics) if isinstance(self.topics, Iterable) else [self.topics]
        if given and all(isinstance(topic, bool | np.bool_) for topic in given):
            if len(given) != n_topics:
                raise InputError(
                    f"{self.name} has a mask of {len(given)} values for {n_topics} topics; "
                    "give one for each."
                )
            return [topic for topic, chosen in enumerate(given) if chosen]
        if unknown := [topic for topic in given if topic not in range(n_topics)]:
            raise InputError(
                f"{self.name} names topic {unknown[0]!r}, but the topics are 0 to {n_topics - 1}."
            )
        return [int(topic) for topic in given]

    def _defines(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Regularizer, method)

    def _scheduled(self, step: int) -> float:
        if self.schedule is None:
            return 1.0
        if callable(self.schedule):
            return float(self.schedule(step))
        if not (factors := list(self.schedule)):
            raise InputError(f"{self.name} has an empty schedule; give a factor for each pass.")
        return float(factors[min(step, len(factors) - 1)])

    def _as_table(self, term: Floats | float | None, shape: tuple[int, ...]) -> Floats:
        values = np.atleast_2d(np.asarray(term, np.float32))
        if values.ndim > 2 or any(
            a not in (1, b) for a, b in zip(values.shape, shape, strict=True)
        ):
            raise InputError(
                f"{self.name} gave a term of shape {np.shape(values)}, where {shape} is needed."
            )
        return values


def _read_only(array: Floats) -> Floats:
    """Return a read-only view, so that a user's ``/=`` raises instead of corrupting the fit."""
    view = array.view()
    view.flags.writeable = False
    return view
