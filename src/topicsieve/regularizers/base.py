"""What all regularizers share: their strength, their reach and their schedule."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np

from topicsieve.arrays import Bools, Floats, Ints
from topicsieve.engine.documents import Documents
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import PhiTerm, State, ThetaRule
from topicsieve.errors import InputError, warn
from topicsieve.storage.schema import Schema, Storable


@dataclass(eq=False)
class Regularizer(Storable):
    """A term ``tau * R(Phi, Theta)`` that is added to the log-likelihood.

    To write your own, subclass this and define `phi_term`, `theta_term` or both:

    >>> class Sharpen(Regularizer):
    ...     '''R = sum(phi ** 2) / 2'''
    ...     def phi_term(self, state, words):
    ...         return state.phi[words] ** 2
    >>> Sharpen(strength=0.1, topics=[0, 1]).strength
    0.1

    Parameters
    ----------
    strength : the pseudo-counts to add, as a share of the real counts that they are added to.
        It means the same on any corpus. A negative one reverses the regularizer.
    tau : the absolute coefficient of the papers and of BigARTM, instead of ``strength``.
    topics : the topics to act on, as numbers or as a mask. All by default.
    modalities : the names of the modalities to act on. The main one by default.
    schedule : a factor for each pass, of which the last one holds from then on; or a function
        of the number of passes already made.
    per_topic : measure ``strength`` against each topic's own counts, not their total, so that
        small topics are not swamped. For regularizers of Phi.
    name : its name in the history and in messages. The class's by default.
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
        """Return ``phi * dR/dphi`` for the rows ``words`` of Phi, which are one modality.

        Anything that broadcasts to words x topics will do.
        """
        return None

    def theta_term(self, theta: Floats, rows: Ints) -> Floats | None:
        """Return ``theta * dR/dtheta`` for the documents numbered ``rows``, at every update.

        It shapes the fit, but is no part of ``transform``.
        """
        return None

    def theta_prior(self, state: State) -> DocumentPrior | None:
        """Return a term for Theta that has one form for all documents, with its strength applied.

        This runs inside the kernel, and its last value stays with the model for ``transform``.
        """
        return None

    def document_sums(self, n_td: Floats) -> Floats | None:
        """Return numbers to add up over all documents, into ``state.document_sums[self.name]``."""
        return None

    def propose_start(
        self, documents: Documents, n_topics: int, rng: np.random.Generator
    ) -> Floats | None:
        """Return a words x topics start to use instead of a random one. Called before `start`."""
        return None

    def start(self, state: State) -> None:
        """Check the settings. A subclass that keeps state for the fit sets it up here."""
        if not str(self.name).isprintable():
            raise InputError(f"The name {self.name!r} cannot head a column; give a plainer one.")
        if self.strength is not None and self.tau is not None:
            raise InputError(f"{self.name} has both strength and tau; give one of them.")
        if not math.isfinite(self.coefficient(state)):
            raise InputError(f"{self.name} needs a finite strength.")
        self.topic_mask(state.n_topics)
        self.modality_names(state)

    def settled(self, state: State) -> bool:
        """Tell whether the schedule has reached its last value."""
        steps = range(state.step, state.max_steps)
        return self.schedule is None or len(set(map(self._scheduled, steps))) <= 1

    def coefficient(self, state: State) -> float:
        """Return ``tau`` if given, or else the strength, times the schedule's present factor."""
        given = self.strength if self.tau is None else self.tau
        return (self.default_strength if given is None else given) * self._scheduled(state.step)

    def topic_mask(self, n_topics: int) -> Bools:
        """Return which topics it acts on."""
        return self.by_topic(1, n_topics) > 0

    def by_topic(self, values: Sequence[float] | Floats | float, n_topics: int) -> Floats:
        """Spread one number, or one for each of its topics, over all topics; 0 for the others."""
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
        """Return the modalities that it acts on."""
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
        """Yield `phi_term` for each modality, limited to its topics and brought to strength."""
        if (coefficient := self.coefficient(state)) == 0:
            return
        chosen = self.topic_mask(state.n_topics)
        state = replace(
            state, phi=_read_only(state.phi), n_wt=_read_only(state.n_wt), n_t=_read_only(state.n_t)
        )
        for modality in self.modality_names(state):
            words = state.documents.columns[modality]
            if (term := self.phi_term(state, words)) is None:
                return
            values = self._as_table(term, (words.stop - words.start, state.n_topics))
            masses = np.einsum("wt->t", np.abs(values)).astype(np.float64)
            masses = masses * (words.stop - words.start) / len(values) * chosen
            factors = coefficient * chosen
            if self.tau is None:
                have, want = masses, state.modality_n_t[modality] * chosen
                if not self.per_topic:
                    have, want = have.sum(keepdims=True), want.sum(keepdims=True)
                factors *= np.divide(want, have, out=np.zeros(len(have)), where=have > 0)
            yield PhiTerm(modality, values * factors.astype(np.float32), masses * np.abs(factors))

    def theta_rule(self, state: State) -> ThetaRule:
        """Gather what the subclass does to documents."""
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
        """Return its topics in the order given."""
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


def report_cut_schedule(regularizer: Regularizer, max_iter: int) -> None:
    """Warn if a schedule goes on changing after the last pass that a fit may make."""
    given = regularizer.schedule
    schedule = [] if given is None or callable(given) else list(given)
    if len(set(schedule[max_iter - 1 :])) > 1:
        warn(
            f"The schedule of {regularizer.name} has {len(schedule)} passes, and max_iter cuts it "
            f"after {max_iter}; raise max_iter, or shorten the schedule."
        )


def _read_only(array: Floats) -> Floats:
    """Return a view on which a term's ``/=`` fails, where it would silently change the fit."""
    view = array.view()
    view.flags.writeable = False
    return view
