"""The one EM loop. Every model is this loop with its own start and regularizers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Floats
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.documents import Documents
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.maximise import column_sums, maximise
from topicsieve.engine.online import RunningAverage
from topicsieve.engine.passes import Plan, Totals
from topicsieve.engine.protocols import RegularizerProtocol, Score, State
from topicsieve.engine.resuming import Checkpoint, Progress, memory_of
from topicsieve.engine.starts import damped_block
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
    With a ``batch_size`` it is online EM, which updates Phi after every so many documents.
    The first ``damped_passes`` see `damped` counts, so that no topic forms around the words that
    one document repeats.
    """

    max_iter: int = 200
    doc_iter: int = 10
    tol: float = 1e-3
    batch_size: int | None = None
    damped_passes: int = 0


@dataclass(frozen=True)
class Fit:
    """The outcome of EM. ``prior`` is the one that the last pass used, for later inference."""

    state: State
    prior: DocumentPrior = field(default_factory=DocumentPrior)
    records: Sequence[Mapping[str, float]] = ()
    memories: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    average: RunningAverage | None = None

    @property
    def phi(self) -> Floats:
        """Words x topics, over all modalities."""
        return self.state.phi

    @property
    def history(self) -> pl.DataFrame:
        """A row for each pass: its perplexity, each regularizer's effect, and each score."""
        return pl.DataFrame(self.records, infer_schema_length=None)

    @property
    def progress(self) -> Progress:
        """What a later fit needs, beside Phi, to go on from here."""
        state, average = self.state, self.average
        return Progress(
            self.records,
            state.n_t,
            state.topic_documents,
            state.document_sums,
            self.memories,
            average.tokens if average else state.documents.n_tokens,
            average.shares[:, : state.n_topics] if average else None,
        )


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
    resume: Progress | None = None,
    checkpoint: Checkpoint | None = None,
    verbose: bool = False,
) -> Fit:
    """Fit Phi from ``start``, which is words x topics and need not be normalised.

    Regularizers may keep state during the fit, so give each fit its own copies. ``resume`` goes
    on with an earlier fit, whose Phi is ``start``; so does a ``checkpoint`` that has been written.
    """
    if checkpoint and (saved := checkpoint.read()):
        start, resume = saved
    loop = _Loop(documents, _by_name(regularizers), budget, scores or {}, start, resume)
    try:
        with progress_bar("Fitting topics", budget.max_iter, show=verbose) as advance:
            while not loop.finished():
                loop.make_pass()
                advance(f"perplexity {loop.fit.records[-1]['perplexity']:,.0f}")
                if checkpoint and not loop.finished():
                    checkpoint.write(loop.fit.phi, loop.fit.progress)
    except KeyboardInterrupt:
        raise Interrupted(loop.fit) from None
    for name in loop.regularizers:
        if all(record.get(f"effect:{name}", 0) < NO_EFFECT for record in loop.fit.records):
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
        resume: Progress | None,
    ) -> None:
        self.documents, self.regularizers = documents, regularizers
        self.budget, self.scores = budget, scores
        self.n_topics = n = start.shape[1]
        self.phi = padded(start)
        if resume is None:
            maximise(self.phi, (), documents, n)
        past = resume or Progress.at_start(documents, n)
        state = State(
            documents, len(past.records), budget.max_iter, self.phi[:, :n], past.n_t,
            past.topic_documents, document_sums=past.document_sums,
        )  # fmt: skip
        self.damped_blocks: Blocks | None = None
        self.fit = Fit(state, records=past.records)
        self.average = RunningAverage.resume(state, past) if budget.batch_size else None
        for name, regularizer in regularizers.items():
            regularizer.start(state)
            vars(regularizer).update(past.memories.get(name, {}))

    def finished(self) -> bool:
        state = self.fit.state
        if state.step >= self.budget.max_iter:
            return True
        if state.step < self.budget.damped_passes + _MIN_PASSES or self.budget.tol == 0:
            return False
        latest = [math.log(record["perplexity"]) for record in self.fit.records[-3:]]
        parted = latest[-1] < self.documents.word_entropy - _PARTED or state.step >= _PATIENCE
        converged = parted and np.abs(np.diff(latest)).max() < self.budget.tol
        # A regularizer shows in the perplexity two passes after it has changed.
        earlier = replace(state, step=state.step - 3)
        return converged and all(r.settled(earlier) for r in self.regularizers.values())

    def make_pass(self) -> None:
        state, blocks, size = self.fit.state, self._blocks(), self.budget.batch_size
        seen = Totals()
        for batch in blocks.minibatches(size, state.step) if size else [blocks]:
            plan, masses = self._plan(state)
            n_wt, totals = batch.run(self.phi, plan, self.documents.n_jobs)
            seen += totals
            if not totals.tokens:
                continue
            if self.average:
                totals = self.average.blend(n_wt, totals, self.documents)
            state = self._update_phi(state, n_wt, totals, masses)
        state = replace(state, step=state.step + 1)
        record = {
            "pass": state.step,
            "perplexity": math.exp(-seen.log_likelihood / seen.tokens),
            "zero_probability": seen.impossible_tokens / seen.tokens,
            **{f"effect:{name}": mass / self.documents.n_tokens for name, mass in masses.items()},
            **{name: float(score(state)) for name, score in self.scores.items()},
        }
        memories = {name: memory_of(r) for name, r in self.regularizers.items()}
        self.fit = Fit(state, plan.prior, [*self.fit.records, record], memories, self.average)

    def _blocks(self) -> Blocks:
        if self.fit.state.step >= self.budget.damped_passes:
            self.damped_blocks = None
            return self.documents.blocks
        self.damped_blocks = self.damped_blocks or self.documents.blocks.apply(damped_block)
        return self.damped_blocks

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

    def _update_phi(
        self, state: State, table: Floats, totals: Totals, masses: dict[str, float]
    ) -> State:
        """Turn the padded n_wt into the new Phi, and add the regularizers' terms to ``masses``."""
        n, documents = self.n_topics, self.documents
        sizes = {
            name: column_sums(table[rows], documents.n_jobs)[:n]
            for name, rows in documents.columns.items()
        }
        state = replace(
            state,
            n_wt=table[:, :n],
            n_t=np.sum(list(sizes.values()), axis=0),
            modality_n_t=sizes,
            topic_documents=np.asarray(totals.topic_documents),
            document_sums=totals.sums,
        )
        terms = []
        for name, regularizer in self.regularizers.items():
            own = list(regularizer.phi_terms(state))
            masses[name] += totals.term_masses.get(name, 0) + sum(t.masses.sum() for t in own)
            if not math.isfinite(masses[name]):
                raise InputError(f"{name} gave NaN or infinity in pass {state.step + 1}.")
            terms += own
        maximise(table, terms, documents, n)
        self.phi = table
        return replace(state, phi=table[:, :n], n_wt=table[:0, :n])


def _by_name(regularizers: Sequence[RegularizerProtocol]) -> dict[str, RegularizerProtocol]:
    """Give each regularizer a name of its own: its class's, with a number for a second one."""
    named: dict[str, RegularizerProtocol] = {}
    for regularizer in regularizers:
        stem = regularizer.name or type(regularizer).__name__
        candidates = chain([stem], (f"{stem} {number}" for number in count(2)))
        regularizer.name = next(name for name in candidates if name not in named)
        named[regularizer.name] = regularizer
    return named
