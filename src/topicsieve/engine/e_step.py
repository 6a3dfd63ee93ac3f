"""The E-step: from Phi and blocks of documents to the expected counts n_wt.

Theta is not kept between passes: every document starts from uniform topic shares. So the result
depends on Phi and an `EStepPlan` alone, whether the blocks are in memory, on disk or on a cluster.
"""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, damped, with_values
from topicsieve.engine.inference import (
    DocumentPrior,
    csr_rows,
    task_spans,
    update_theta,
)
from topicsieve.kernels.em import count_main_topics, count_words
from topicsieve.kernels.simd import padded_zeros
from topicsieve.kernels.threads import thread_map

# term(theta, document lengths, row numbers) returns pseudo-counts to add to n_td.
ThetaTerm = Callable[[Floats, Floats, Ints], Floats]
# statistic(n_td) returns an array that is summed over all documents.
DocumentSum = Callable[[Floats], Floats]


class ThetaMemory(threading.local):
    """Room for one block's theta, which a fit's E-steps use again and again.

    With many topics and short documents, fresh memory for each takes up to a quarter of their
    time. Each thread has its own room, and a copy that is sent to a cluster is empty.
    """

    _table = padded_zeros(0, 0)

    def take(self, n_documents: int, width: int) -> Floats:
        """Return an uninitialised padded array, which is valid until the next call."""
        if len(self._table) < n_documents or self._table.shape[1] != width:
            self._table = padded_zeros(n_documents, width, clear=False)
        return self._table[:n_documents]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return ThetaMemory, ()


@dataclass(frozen=True)
class EStepPlan:
    """The settings of one E-step, including what the regularizers do to Theta.

    Attributes
    ----------
    n_topics : int
    doc_iter : int
        Updates of each document's theta.
    prior : DocumentPrior
        The sum of the regularizers' priors, which the kernel applies.
    terms : dict of callables
        By regularizer: a term that is computed in Python before each update.
    sums : dict of callables
        By regularizer: a statistic to sum over the documents.
    memory : ThetaMemory
    """

    n_topics: int
    doc_iter: int
    prior: DocumentPrior = field(default_factory=DocumentPrior)
    terms: Mapping[str, ThetaTerm] = field(default_factory=dict)
    sums: Mapping[str, DocumentSum] = field(default_factory=dict)
    memory: ThetaMemory = field(default_factory=ThetaMemory)


@dataclass(frozen=True)
class EStepTotals:
    """What an E-step measures besides n_wt. The totals of separate documents can be added.

    Attributes
    ----------
    tokens, log_likelihood : float
    impossible_tokens : float
        Tokens with p(w|d) = 0.
    topic_documents : array of shape (n_topics,)
        The number of documents that have each topic as their main one.
    term_masses : dict of float
        By regularizer: the sum of the absolute values of its term for Theta.
    sums : dict of arrays
        By regularizer: the sum of its statistic.
    """

    tokens: float = 0.0
    log_likelihood: float = 0.0
    impossible_tokens: float = 0.0
    topic_documents: Ints | int = 0
    term_masses: Mapping[str, float] = field(default_factory=dict)
    sums: Mapping[str, Floats] = field(default_factory=dict)

    def __add__(self, other: Self) -> "EStepTotals":
        return EStepTotals(
            self.tokens + other.tokens,
            self.log_likelihood + other.log_likelihood,
            self.impossible_tokens + other.impossible_tokens,
            self.topic_documents + other.topic_documents,
            _add_by_name(self.term_masses, other.term_masses),
            _add_by_name(self.sums, other.sums),
        )

    def __mul__(self, factor: float) -> "EStepTotals":
        return EStepTotals(
            self.tokens * factor,
            self.log_likelihood * factor,
            self.impossible_tokens * factor,
            np.rint(self.topic_documents * factor).astype(np.int64),
            {name: mass * factor for name, mass in self.term_masses.items()},
            {name: values * factor for name, values in self.sums.items()},
        )


def _add_by_name(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    return {**first, **{name: first.get(name, 0) + value for name, value in second.items()}}


@dataclass(frozen=True)
class Block:
    """The counts of some documents, and their row numbers in the whole corpus."""

    counts: Counts
    rows: range

    @cached_property
    def by_word(self) -> Counts:
        """The counts as a words x documents CSR matrix."""
        return self.counts.T.tocsr()

    @cached_property
    def lengths(self) -> Floats:
        """The number of tokens in each document."""
        return self.counts @ np.ones(self.counts.shape[1], np.float32)

    def part(self, rows: slice) -> "Block":
        """Return the block of some of these documents."""
        return Block(self.counts[rows], self.rows[rows])

    def run(self, phi: Floats, plan: EStepPlan, n_wt: Floats, n_jobs: int | None) -> EStepTotals:
        """Run the E-step on this block, and add its expected counts to ``n_wt``.

        It finds theta document by document, then adds to n_wt word by word. Each row of either is
        written by one thread in a fixed order, so the number of threads changes no bit.
        """
        theta = plan.memory.take(len(self.rows), phi.shape[1])
        prior = plan.prior.table(plan.n_topics)

        def transpose() -> EStepTotals:
            _ = self.by_word
            return EStepTotals()

        spans = task_spans(self.counts, phi.shape[1])
        tasks: list[Callable[[], EStepTotals]] = [transpose]
        tasks += [partial(_fit_documents, self, span, phi, theta, prior, plan) for span in spans]
        # On a block's first use, one thread transposes it while the others start on theta.
        totals = thread_map(lambda task: task(), tasks, n_jobs)
        totals += thread_map(
            lambda span: _count_words(self.by_word, span, phi, theta, n_wt),
            task_spans(self.by_word, phi.shape[1]),
            n_jobs,
        )
        return sum(totals, EStepTotals())

    def __sizeof__(self) -> int:
        # For Dask's scheduler: 4 bytes each for an index and a count, here and in ``by_word``.
        return 16 * self.counts.nnz


def run_blocks(
    blocks: Iterable[Block], phi: Floats, plan: EStepPlan, n_jobs: int | None
) -> tuple[Floats, EStepTotals]:
    """Run the E-step on all blocks. Return n_wt, padded like ``phi``, and the totals."""
    n_wt = padded_zeros(*phi.shape)
    return n_wt, sum((block.run(phi, plan, n_wt, n_jobs) for block in blocks), EStepTotals())


def _fit_documents(
    block: Block, span: tuple[int, int], phi: Floats, theta: Floats, prior: Floats, plan: EStepPlan
) -> EStepTotals:
    """Fit theta for one thread's range of documents, and take the regularizers' statistics."""
    rows, theta = csr_rows(block.counts, *span), theta[slice(*span)]
    shares = theta[:, : plan.n_topics]
    masses: dict[str, float] = {}
    if plan.terms or plan.sums:
        lengths = block.lengths[slice(*span), None]

    def theta_terms() -> Floats:
        total = np.zeros(shares.shape, np.float32)
        for name, term in plan.terms.items():
            values = term(shares, lengths, np.asarray(block.rows[slice(*span)]))
            masses[name] = float(np.abs(values).sum())
            total += values
        return total

    n_td_shares = np.empty_like(theta) if plan.sums else None
    extra = theta_terms if plan.terms else None
    update_theta(rows, phi, theta, prior, plan.doc_iter, extra, n_td_shares)
    sums = {}
    if n_td_shares is not None:
        n_td = n_td_shares[:, : plan.n_topics] * lengths
        sums = {name: measure(n_td) for name, measure in plan.sums.items()}
    sizes = np.zeros(plan.n_topics, np.int64)
    count_main_topics(theta.view(np.int32), sizes)
    return EStepTotals(topic_documents=sizes, term_masses=masses, sums=sums)


def _count_words(
    by_word: Counts, span: tuple[int, int], phi: Floats, theta: Floats, n_wt: Floats
) -> EStepTotals:
    rows, part = csr_rows(by_word, *span), slice(*span)
    return EStepTotals(*count_words(rows, phi[part], theta, n_wt[part]))


def damped_block(block: Block) -> Block:
    """Return the block with its counts `damped`."""
    return replace(block, counts=with_values(block.counts, damped(block.counts.data)))
