"""The one Gibbs loop: burn in, then average the expected counts of as many sweeps again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.engine.chain import Chain
from topicsieve.engine.dirichlet import digamma_sums, minka_update, pooled_update
from topicsieve.engine.documents import Documents
from topicsieve.engine.em import Budget, Fit, Interrupted
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.engine.maximise import column_sums, maximise
from topicsieve.engine.protocols import RegularizerProtocol, Score, State
from topicsieve.kernels.simd import padded
from topicsieve.progress import progress_bar

# Sweeps between updates of alpha and beta. An update costs about as much as a sweep.
_LEARNING_INTERVAL = 5
# Sweeps over which the perplexity is averaged, to tell a trend from the sampler's noise.
_WINDOW = 10
# Collapsed sweeps before a structured prior acts on a random start. Under a fixed Phi a rare
# word hardly leaves its topic, so topics would form very slowly.
_COLLAPSED_SWEEPS = 50


@dataclass(frozen=True)
class Priors:
    """The priors of LDA. ``structure`` holds regularizers of Phi beside beta.

    With no ``structure`` the sampler is collapsed. Otherwise Phi cannot be integrated out, and
    an M-step sets it after every ``interval`` sweeps.
    """

    alpha: Floats
    beta: float
    learn_alpha: bool
    learn_beta: bool
    structure: Sequence[RegularizerProtocol] = ()
    interval: int = 1


def run_gibbs(
    documents: Documents,
    chain: Chain,
    start: Floats | None,
    priors: Priors,
    budget: Budget,
    *,
    scores: Mapping[str, Score] | None = None,
    verbose: bool = False,
) -> Fit:
    """Sample from a chain, whose topics are first drawn under the Phi ``start`` if there is one.

    Burn-in takes half of ``budget.max_iter`` sweeps, or ends once ten sweeps lower the
    perplexity by less than the share ``budget.tol``. Priors are learned during burn-in only.
    """
    loop = _Loop(documents, chain, start, priors, budget)
    try:
        with progress_bar("Sampling topics", budget.max_iter, show=verbose) as advance:
            while len(loop.records) < loop.last_sweep:
                loop.sweep(scores or {})
                advance(f"perplexity {loop.records[-1]['perplexity']:,.0f}")
    except KeyboardInterrupt:
        raise Interrupted(loop.result()) from None
    return loop.result()


class _Loop:
    def __init__(
        self,
        documents: Documents,
        chain: Chain,
        start: Floats | None,
        priors: Priors,
        budget: Budget,
    ) -> None:
        self.documents, self.chain, self.priors, self.budget = documents, chain, priors, budget
        self.alpha, self.beta = priors.alpha, priors.beta
        self.records: list[dict[str, float]] = []
        self.burn_in, self.last_sweep = budget.max_iter // 2, budget.max_iter
        self.summed, self.n_summed = np.zeros_like(chain.n_wt), 0
        self.n_collapsed = 0
        if start is None:
            self.n_collapsed = min(_COLLAPSED_SWEEPS, self.burn_in // 2)
            self.phi = padded(chain.n_wt + priors.beta)
            maximise(self.phi, (), documents, chain.n_topics)
        else:
            assert documents.counts is not None
            infer = Inference(start.T, DocumentPrior(offset=self.alpha), budget.doc_iter)
            self.phi = padded(start)
            chain.draw_given(self.phi, padded(infer(documents.counts, n_jobs=documents.n_jobs)))
        for regularizer in priors.structure:
            regularizer.start(self._state(chain.n_wt, self.phi))

    def sweep(self, scores: Mapping[str, Score]) -> None:
        chain, number = self.chain, len(self.records) + 1
        since = number - self.n_collapsed if self.priors.structure else -1
        expected = self.summed if number > self.burn_in else None
        if since > 0:
            perplexity = chain.sweep_given(self.phi, self.alpha, expected)
        else:
            perplexity = chain.sweep(self.alpha, self.beta, expected)
        record = {"pass": number, "perplexity": perplexity, "alpha": float(self.alpha.sum())}
        record["beta"] = self.beta
        if since >= 0 and since % self.priors.interval == 0:
            self.phi = self._estimate(chain.n_wt, self.phi)
        if scores:
            phi = self._estimate(chain.n_wt, self.phi)
            state = replace(self._state(chain.n_wt, phi), step=number)
            record |= {name: float(score(state)) for name, score in scores.items()}
        self.records.append(record)
        if expected is not None:
            self.n_summed += 1
            return
        if number % _LEARNING_INTERVAL == 0:
            self._learn_priors()
        if self._level():
            self.burn_in, self.last_sweep = number, 2 * number

    def result(self) -> Fit:
        n_wt = self.summed / self.n_summed if self.n_summed else self.chain.n_wt
        phi = self._estimate(n_wt, self.phi)
        return Fit(self._state(n_wt, phi), DocumentPrior(offset=self.alpha), self.records)

    def _learn_priors(self) -> None:
        chain = self.chain
        if self.priors.learn_alpha:
            self.alpha = minka_update(self.alpha, digamma_sums(chain.n_dt, self.alpha))
        if self.priors.learn_beta:
            self.beta = pooled_update(self.beta, chain.n_wt, chain.n_t)

    def _level(self) -> bool:
        if self.budget.tol == 0 or len(self.records) < self.n_collapsed + 2 * _WINDOW:
            return False
        latest = np.log([record["perplexity"] for record in self.records[-2 * _WINDOW :]])
        return bool(abs(latest[:_WINDOW].mean() - latest[_WINDOW:].mean()) < self.budget.tol)

    def _estimate(self, n_wt: Floats, phi: Floats) -> Floats:
        """Make one M-step."""
        state, table = self._state(n_wt, phi), padded(n_wt)
        terms = [term for prior in self.priors.structure for term in prior.phi_terms(state)]
        table[:, : state.n_topics] += self.beta
        maximise(table, terms, self.documents, self.chain.n_topics)
        return table

    def _state(self, n_wt: Floats, phi: Floats) -> State:
        n = self.chain.n_topics
        n_t = column_sums(n_wt, self.documents.n_jobs)[:n]
        sizes = np.bincount(self.chain.main_topics(), minlength=n)
        by_modality = dict.fromkeys(self.documents.modalities, n_t)
        progress = len(self.records), self.budget.max_iter
        return State(self.documents, *progress, phi[:, :n], n_t, sizes, n_wt[:, :n], by_modality)
