"""Regularized EM, offline or online. Models differ only in their initial Phi and regularizers.

Each pass runs an E-step for the expected counts n_wt, and then the M-step

    phi = norm(n_wt + the regularizers' terms)      within each modality

The initial Phi, or "start", is words x topics. It need not be normalised.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any, Self

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Counts, Floats
from topicsieve.engine.blocks import Blocks, TrainingDocuments
from topicsieve.engine.checkpoints import Checkpoint, ResumeState, learned_attributes
from topicsieve.engine.e_step import EStepPlan, EStepTotals, ThetaMemory, damped_block
from topicsieve.engine.inference import DocumentPrior
from topicsieve.engine.protocols import PhiTerm, RegularizerProtocol, ScoreFunction, State
from topicsieve.errors import InputError, warn
from topicsieve.kernels.em import TINY, blend, clipped_sums, rescale
from topicsieve.kernels.simd import padded
from topicsieve.kernels.threads import thread_map
from topicsieve.progress import progress_bar

# A regularizer whose pseudo-counts never reach this share of the tokens gets a warning.
NO_EFFECT = 1e-6
# Passes on the real (undamped) counts before convergence is first tested.
_MIN_PASSES = 4
# Random initial topics are nearly equal, so perplexity falls slowly at first, which looks like
# convergence. EM therefore goes on until its log perplexity is 0.02 below that of a one-topic
# model, or for 60 passes.
_SEPARATION, _MAX_SEPARATION_PASSES = 0.02, 60
# Entries of n_wt in one thread's task. Smaller tasks balance better and cost more overhead.
_TASK_CELLS = 400_000
# A random topic is the word frequencies times uniform noise from 1 to 1 + _NOISE. With little
# noise, topics separate along the data's main directions; more leads to poorer local optima.
_NOISE = 0.4
# Probability of a word that none of a topic's initial documents has. EM never changes a zero.
_MIN_PROBABILITY = 1e-5


@dataclass(frozen=True)
class Budget:
    """How long a fit runs.

    Attributes
    ----------
    max_iter : int
        The largest number of passes over the documents.
    doc_iter : int
        Updates of each document's theta in a pass.
    tol : float
        Stop once two consecutive passes each change the perplexity by less than this fraction.
    batch_size : int or None
        If given, run online EM, with an M-step after every ``batch_size`` documents.
    damped_passes : int
        The number of initial passes on `damped` counts, which keep a topic from forming around
        the words that one document repeats.
    """

    max_iter: int = 200
    doc_iter: int = 10
    tol: float = 1e-3
    batch_size: int | None = None
    damped_passes: int = 0


@dataclass(frozen=True)
class FitResult:
    """The result of `run_em` or `run_gibbs`.

    Attributes
    ----------
    state : State
        Phi and the topics' sizes after the last pass.
    prior : DocumentPrior
        The prior of the last pass, which ``transform`` uses too.
    records : list of dict
        One row of `history` for each pass.
    regularizer_states : dict
        By regularizer: the attributes that it has learned, for resuming the fit.
    average : RunningAverage or None
        The state of online EM.
    """

    state: State
    prior: DocumentPrior = field(default_factory=DocumentPrior)
    records: Sequence[Mapping[str, float]] = ()
    regularizer_states: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    average: "RunningAverage | None" = None

    @property
    def phi(self) -> Floats:
        """Words x topics, over all modalities."""
        return self.state.phi

    @property
    def history(self) -> pl.DataFrame:
        """A row for each pass: its perplexity, each regularizer's effect, and each score."""
        return pl.DataFrame(self.records, infer_schema_length=None)

    @property
    def resume_state(self) -> ResumeState:
        """Everything besides Phi that is needed to resume the fit."""
        state, average = self.state, self.average
        return ResumeState(
            self.records,
            state.n_t,
            state.topic_documents,
            state.document_sums,
            self.regularizer_states,
            average.tokens if average else state.documents.n_tokens,
            average.shares[:, : state.n_topics] if average else None,
        )


class Interrupted(KeyboardInterrupt):
    """A KeyboardInterrupt that carries the result of the last completed pass."""

    def __init__(self, result: FitResult) -> None:
        super().__init__()
        self.result = result


def random_start(documents: TrainingDocuments, n_topics: int, rng: np.random.Generator) -> Floats:
    """Return an initial Phi in which every topic is a noisy copy of the word frequencies."""
    phi = rng.random((len(documents.word_counts), n_topics), np.float32)
    phi += 1 / _NOISE
    phi *= documents.word_counts.astype(np.float32)[:, None]
    return phi


def start_from_documents(counts: Counts, members: Array, documents: TrainingDocuments) -> Floats:
    """Return an initial Phi in which each topic has the word frequencies of its own documents.

    ``members`` is documents x topics, with booleans or weights.
    """
    phi = np.asarray(counts.T @ members.astype(np.float32))
    for rows in documents.columns.values():
        phi[rows] /= np.maximum(phi[rows].sum(axis=0), 1e-30)
        # In a large vocabulary the floor must not outweigh the words that were seen.
        phi[rows] = np.maximum(phi[rows], min(_MIN_PROBABILITY, 0.1 / max(1, len(phi[rows]))))
    return phi


def run_em(
    documents: TrainingDocuments,
    start: Floats,
    regularizers: Sequence[RegularizerProtocol] = (),
    budget: Budget = Budget(),
    *,
    scores: Mapping[str, ScoreFunction] | None = None,
    resume: ResumeState | None = None,
    checkpoint: Checkpoint | None = None,
    verbose: bool = False,
) -> FitResult:
    """Fit Phi by regularized EM.

    Parameters
    ----------
    documents : TrainingDocuments
    start : array of shape (n_words, n_topics)
        The initial Phi.
    regularizers : sequence of regularizers
        They keep state during the fit, so give each fit its own copies.
    budget : Budget
    scores : dict of str to callable, optional
        Each is called with the `State` after every pass, and fills a column of the history.
    resume : ResumeState, optional
        Continue an earlier fit, whose Phi is ``start``.
    checkpoint : Checkpoint, optional
        Written between passes. If its file exists, it replaces ``start`` and ``resume``.
    verbose : bool, default False
        Show a progress bar.

    Returns
    -------
    FitResult
    """
    if checkpoint and (saved := checkpoint.read()):
        start, resume = saved
    loop = _EMLoop(documents, _unique_names(regularizers), budget, scores or {}, start, resume)
    try:
        with progress_bar("Fitting topics", budget.max_iter, show=verbose) as advance:
            while not loop.finished():
                loop.make_pass()
                advance(f"perplexity {loop.result.records[-1]['perplexity']:,.0f}")
                if checkpoint and not loop.finished():
                    checkpoint.write(loop.result.phi, loop.result.resume_state)
    except KeyboardInterrupt:
        raise Interrupted(loop.result) from None
    for name in loop.regularizers:
        if all(record.get(f"effect:{name}", 0) < NO_EFFECT for record in loop.result.records):
            warn(f"{name} had no effect; raise its strength, or check its schedule and topics.")
    return loop.result


class _EMLoop:
    """The variables of one run of EM. ``result`` is always that of the last completed pass."""

    def __init__(
        self,
        documents: TrainingDocuments,
        regularizers: Mapping[str, RegularizerProtocol],
        budget: Budget,
        scores: Mapping[str, ScoreFunction],
        start: Floats,
        resume: ResumeState | None,
    ) -> None:
        self.documents, self.regularizers = documents, regularizers
        self.budget, self.scores = budget, scores
        self.n_topics = n = start.shape[1]
        self.phi = padded(start)
        if resume is None:
            m_step(self.phi, (), documents, n)
        previous = resume or ResumeState.at_start(documents, n)
        state = State(
            documents, len(previous.records), budget.max_iter, self.phi[:, :n], previous.n_t,
            previous.topic_documents, document_sums=previous.document_sums,
        )  # fmt: skip
        self.theta_memory = ThetaMemory()
        self.damped_blocks: Blocks | None = None
        self.result = FitResult(state, records=previous.records)
        self.average = RunningAverage.resume(state, previous) if budget.batch_size else None
        for name, regularizer in regularizers.items():
            regularizer.start(state)
            vars(regularizer).update(previous.regularizer_states.get(name, {}))

    def finished(self) -> bool:
        state = self.result.state
        if state.step >= self.budget.max_iter:
            return True
        if state.step < self.budget.damped_passes + _MIN_PASSES or self.budget.tol == 0:
            return False
        latest = [math.log(record["perplexity"]) for record in self.result.records[-3:]]
        separated = (
            latest[-1] < self.documents.word_entropy - _SEPARATION
            or state.step >= _MAX_SEPARATION_PASSES
        )
        converged = separated and np.abs(np.diff(latest)).max() < self.budget.tol
        # A change in a regularizer's strength takes two passes to show in the perplexity.
        earlier = replace(state, step=state.step - 3)
        return converged and all(r.settled(earlier) for r in self.regularizers.values())

    def make_pass(self) -> None:
        """Run an E-step and an M-step (online: for each mini-batch), and record the pass."""
        state, blocks, size = self.result.state, self._blocks(), self.budget.batch_size
        pass_totals = EStepTotals()
        for batch in blocks.minibatches(size, state.step) if size else [blocks]:
            plan, masses = self._plan(state)
            n_wt, totals = batch.run(self.phi, plan, self.documents.n_jobs)
            pass_totals += totals
            if not totals.tokens:
                continue
            if self.average:
                totals = self.average.blend(n_wt, totals, self.documents)
            state = self._update_phi(state, n_wt, totals, masses)
        state = replace(state, step=state.step + 1)
        record = {
            "pass": state.step,
            "perplexity": math.exp(-pass_totals.log_likelihood / pass_totals.tokens),
            "zero_probability": pass_totals.impossible_tokens / pass_totals.tokens,
            **{f"effect:{name}": mass / self.documents.n_tokens for name, mass in masses.items()},
            **{name: float(score(state)) for name, score in self.scores.items()},
        }
        regularizer_states = {name: learned_attributes(r) for name, r in self.regularizers.items()}
        self.result = FitResult(
            state, plan.prior, [*self.result.records, record], regularizer_states, self.average
        )

    def _blocks(self) -> Blocks:
        if self.result.state.step >= self.budget.damped_passes:
            self.damped_blocks = None
            return self.documents.blocks
        self.damped_blocks = self.damped_blocks or self.documents.blocks.apply(damped_block)
        return self.damped_blocks

    def _plan(self, state: State) -> tuple[EStepPlan, dict[str, float]]:
        """Return the next E-step's plan, and the tokens that each prior adds or removes."""
        rules = {name: r.theta_rule(state) for name, r in self.regularizers.items()}
        priors = {name: rule.prior or DocumentPrior() for name, rule in rules.items()}
        plan = EStepPlan(
            self.n_topics,
            self.budget.doc_iter,
            sum(priors.values(), DocumentPrior()),
            {name: rule.term for name, rule in rules.items() if rule.term},
            {name: rule.sums for name, rule in rules.items() if rule.sums},
            self.theta_memory,
        )
        added = {
            name: (prior.scale - 1) * state.n_t
            + prior.offset * self.documents.n_documents
            + prior.rate * self.documents.n_tokens
            for name, prior in priors.items()
        }
        return plan, {name: float(np.abs(tokens).sum()) for name, tokens in added.items()}

    def _update_phi(
        self, state: State, table: Floats, totals: EStepTotals, masses: dict[str, float]
    ) -> State:
        """Turn the padded n_wt into the new Phi, and add each regularizer's total to ``masses``."""
        n, documents = self.n_topics, self.documents
        sizes = {
            name: topic_totals(table[rows], documents.n_jobs)[:n]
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
        m_step(table, terms, documents, n)
        self.phi = table
        return replace(state, phi=table[:, :n], n_wt=table[:0, :n])


def _unique_names(regularizers: Sequence[RegularizerProtocol]) -> dict[str, RegularizerProtocol]:
    """Key the regularizers by name, numbering any repeats: "SparsePhi", "SparsePhi 2"."""
    named: dict[str, RegularizerProtocol] = {}
    for regularizer in regularizers:
        stem = regularizer.name or type(regularizer).__name__
        candidates = chain([stem], (f"{stem} {number}" for number in count(2)))
        regularizer.name = next(name for name in candidates if name not in named)
        named[regularizer.name] = regularizer
    return named


def topic_totals(table: Floats, n_jobs: int | None, offset: Floats | None = None) -> Floats:
    """``np.maximum(table + offset, 0).sum(axis=0)`` in float64, for a padded table."""
    shift = np.zeros(table.shape[1], np.float32) if offset is None else offset

    def work(part: Floats) -> Floats:
        out = np.zeros(table.shape[1])
        clipped_sums(part, shift, out)
        return out

    return np.sum(thread_map(work, _row_chunks(table), n_jobs), axis=0)


def m_step(
    n_wt: Floats, terms: Iterable[PhiTerm], documents: TrainingDocuments, n_topics: int
) -> None:
    """``n_wt[:] = norm(n_wt + terms)`` within each modality, which turns a padded n_wt into Phi.

    A topic with no positive entry becomes zeros.
    """
    # A term that is the same for every word is added inside the kernels, which saves a pass.
    offsets = {name: np.zeros(n_wt.shape[1], np.float32) for name in documents.modalities}
    for modality, values, _ in terms:
        if len(values) == 1:
            offsets[modality][:n_topics] += values[0]
        else:
            n_wt[documents.columns[modality], :n_topics] += values
    for modality, rows in documents.columns.items():
        _normalise(n_wt[rows], offsets[modality], documents.n_jobs)


def _normalise(table: Floats, offset: Floats, n_jobs: int | None) -> None:
    totals = topic_totals(table, n_jobs, offset)
    factor = np.divide(1, totals, out=np.zeros_like(offset), where=totals > TINY)
    thread_map(lambda part: rescale(part, offset, factor), _row_chunks(table), n_jobs)


def _row_chunks(table: Floats) -> list[Floats]:
    rows = max(1, _TASK_CELLS // table.shape[1])
    return [table[start : start + rows] for start in range(0, max(1, len(table)), rows)]


@dataclass
class RunningAverage:
    """Online EM's running average of the mini-batches' expected counts, which replaces n_wt.

    The j-th of equal batches gets the weight ``1 / sqrt(j + 1)``, so the poor early ones fade.
    After an offline fit, a small batch gets no more than its share of all tokens. The average is
    scaled to the whole corpus before regularizers see it, so strengths mean what they do offline.

    Attributes
    ----------
    shares : padded array of shape (n_words, n_topics)
        The average of n_wt / N.
    tokens : float
        The effective number of tokens in the average. A batch's weight is its tokens over this.
    """

    shares: Floats
    tokens: float

    @classmethod
    def resume(cls, state: State, previous: ResumeState) -> Self:
        """Continue an earlier average, or else start from the counts that Phi implies."""
        if previous.shares is not None:
            return cls(padded(previous.shares), previous.tokens)
        documents = state.documents
        shares = padded(state.phi * (state.n_t / state.n_t.sum()))
        for rows in documents.columns.values():
            shares[rows] *= documents.word_counts[rows].sum() / documents.n_tokens
        return cls(shares, previous.tokens)

    def blend(self, n_wt: Floats, totals: EStepTotals, documents: TrainingDocuments) -> EStepTotals:
        """Add a batch to the average. Scale its n_wt (in place) and totals to the whole corpus."""
        batch = totals.tokens
        # The initial Phi counts as a batch, or words missing from the first would stay at 0.
        self.tokens = math.hypot(self.tokens or batch, batch)
        weight = batch / self.tokens
        blend(self.shares, n_wt, 1 - weight, weight / batch, documents.n_tokens)
        return totals * (documents.n_tokens / batch)
