"""The one EM loop. Every model is this loop with its own start and regularizers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, pairwise

import numpy as np
import polars as pl

from topicsieve.arrays import Floats
from topicsieve.engine.documents import Documents
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.maximise import column_sums, maximise
from topicsieve.engine.passes import Plan, Totals
from topicsieve.engine.protocols import RegularizerProtocol, Score, State
from topicsieve.errors import InputError, warn
from topicsieve.kernels.simd import padded
from topicsieve.progress import progress_bar

# A regularizer that never adds this share of the tokens is reported as having no effect.
NO_EFFECT = 1e-6
_MIN_PASSES = 4
# A random start gains little while its topics are still alike. Until it is this much better than
# one topic would be, it gets up to so many passes.
_PARTED, _PATIENCE = 0.02, 60


@dataclass(frozen=True)
class Budget:
    """How long EM runs: at most ``max_iter`` passes, with ``doc_iter`` updates of each document.

    It stops sooner once two passes running change the perplexity by less than the share ``tol``.
    """

    max_iter: int = 200
    doc_iter: int = 10
    tol: float = 1e-3


@dataclass(frozen=True)
class Fit:
    """The outcome of EM. ``prior`` is the one that the last pass used, for later inference."""

    state: State
    prior: DocumentPrior = field(default_factory=DocumentPrior)
    records: Sequence[Mapping[str, float]] = ()

    @property
    def phi(self) -> Floats:
        """Words x topics, over all modalities."""
        return self.state.phi

    @property
    def history(self) -> pl.DataFrame:
        """A row for each pass: its perplexity, each regularizer's effect, and each score."""
        return pl.DataFrame(self.records, infer_schema_length=None)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, carrying the fit as it stood after its last whole pass."""

    def __init__(self, fit: Fit) -> None:
        super().__init__()
        self.fit = fit


def run_em(
    documents: Documents,
    start: Floats,
    regularizers: Sequence[RegularizerProtocol] = (),
    budget: Budget = Budget(),
    *,
    scores: Mapping[str, Score] | None = None,
    verbose: bool = False,
) -> Fit:
    """Fit Phi from ``start``, which is words x topics and need not be normalised.

    Regularizers may keep state during the fit, so give each fit its own copies.
    """
    loop = _Loop(documents, _by_name(regularizers), budget, scores or {}, start)
    try:
        with progress_bar("Fitting topics", budget.max_iter, show=verbose) as advance:
            while not loop.finished():
                loop.make_pass()
                advance(f"perplexity {loop.fit.records[-1]['perplexity']:,.0f}")
    except KeyboardInterrupt:
        raise Interrupted(loop.fit) from None
    for name in loop.regularizers:
        if all(record[f"effect:{name}"] < NO_EFFECT for record in loop.fit.records):
            warn(f"{name} had no effect; raise its strength, or check its schedule and topics.")
    return loop.fit


class _Loop:
    def __init__(
        self,
        documents: Documents,
        regularizers: Mapping[str, RegularizerProtocol],
        budget: Budget,
        scores: Mapping[str, Score],
        start: Floats,
    ) -> None:
        self.documents, self.regularizers = documents, regularizers
        self.budget, self.scores = budget, scores
        self.n_topics = n = start.shape[1]
        self.phi = padded(start)
        maximise(self.phi, (), documents, n)
        n_t, sizes = np.full(n, documents.n_tokens / n), np.full(n, documents.n_documents // n)
        self.fit = Fit(State(documents, 0, budget.max_iter, self.phi[:, :n], n_t, sizes))
        for regularizer in regularizers.values():
            regularizer.start(self.fit.state)

    def finished(self) -> bool:
        state = self.fit.state
        if state.step >= self.budget.max_iter:
            return True
        if state.step < _MIN_PASSES or self.budget.tol == 0:
            return False
        latest = [math.log(record["perplexity"]) for record in self.fit.records[-3:]]
        before, last = (abs(second - first) for first, second in pairwise(latest))
        parted = latest[-1] < self.documents.word_entropy - _PARTED or state.step >= _PATIENCE
        converged = parted and max(before, last) < self.budget.tol
        # A regularizer shows in the perplexity two passes after it has changed.
        earlier = replace(state, step=state.step - 3)
        return converged and all(r.settled(earlier) for r in self.regularizers.values())

    def make_pass(self) -> None:
        documents, n = self.documents, self.n_topics
        plan, masses = self._plan(self.fit.state)
        table, totals = documents.passes.run(self.phi, plan)
        state = self._after_e_step(table, totals)
        terms = []
        for name, regularizer in self.regularizers.items():
            own = list(regularizer.phi_terms(state))
            masses[name] += totals.term_masses.get(name, 0) + sum(t.masses.sum() for t in own)
            if not math.isfinite(masses[name]):
                raise InputError(f"{name} gave NaN or infinity in pass {state.step + 1}.")
            terms += own
        maximise(table, terms, documents, n)
        state = replace(state, step=state.step + 1, phi=table[:, :n], n_wt=table[:0, :n])
        record = {
            "pass": state.step,
            "perplexity": math.exp(-totals.log_likelihood / documents.n_tokens),
            "zero_probability": totals.impossible_tokens / documents.n_tokens,
            **{f"effect:{name}": mass / documents.n_tokens for name, mass in masses.items()},
            **{name: float(score(state)) for name, score in self.scores.items()},
        }
        self.phi, self.fit = table, Fit(state, plan.prior, [*self.fit.records, record])

    def _plan(self, state: State) -> tuple[Plan, dict[str, float]]:
        """Return the next E-step's plan, and the tokens that each prior in it adds or removes."""
        rules = {name: r.theta_rule(state) for name, r in self.regularizers.items()}
        priors = {name: rule.prior or DocumentPrior() for name, rule in rules.items()}
        plan = Plan(
            self.n_topics,
            self.budget.doc_iter,
            sum(priors.values(), DocumentPrior()),
            {name: rule.term for name, rule in rules.items() if rule.term},
            {name: rule.sums for name, rule in rules.items() if rule.sums},
        )
        added = {
            name: (prior.scale - 1) * state.n_t
            + prior.offset * self.documents.n_documents
            + prior.rate * self.documents.n_tokens
            for name, prior in priors.items()
        }
        return plan, {name: float(np.abs(tokens).sum()) for name, tokens in added.items()}

    def _after_e_step(self, n_wt: Floats, totals: Totals) -> State:
        n, documents = self.n_topics, self.documents
        sizes = {
            name: column_sums(n_wt[rows], documents.n_jobs)[:n]
            for name, rows in documents.columns.items()
        }
        return replace(
            self.fit.state,
            n_wt=n_wt[:, :n],
            n_t=np.sum(list(sizes.values()), axis=0),
            modality_n_t=sizes,
            topic_documents=np.asarray(totals.topic_documents),
            document_sums=totals.sums,
        )


def _by_name(regularizers: Sequence[RegularizerProtocol]) -> dict[str, RegularizerProtocol]:
    """Give each regularizer a name of its own: its class's, with a number for a second one."""
    named: dict[str, RegularizerProtocol] = {}
    for regularizer in regularizers:
        stem = regularizer.name or type(regularizer).__name__
        candidates = chain([stem], (f"{stem} {number}" for number in count(2)))
        regularizer.name = next(name for name in candidates if name not in named)
        named[regularizer.name] = regularizer
    return named
