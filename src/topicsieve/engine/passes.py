"""The E-step over blocks of documents.

A pass keeps nothing for the next one: every document starts afresh. So its result depends on
Phi and the plan alone, whether the blocks lie in memory, on disk or on other machines.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.engine.inference import (
    DocumentPrior,
    improve_theta,
    rows_of,
    start_theta,
    task_spans,
)
from topicsieve.kernels.em import count_words, scratch_for
from topicsieve.kernels.simd import padded_zeros
from topicsieve.kernels.theta import count_main_topics
from topicsieve.kernels.threads import thread_map

# From theta, the documents' lengths and their row numbers, the term to add to n_td.
ThetaTerm = Callable[[Floats, Floats, Ints], Floats]
# From n_td, numbers that add up over documents.
DocumentSum = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Plan:
    """What a pass does to each document. Terms and sums go by their regularizer's name."""

    n_topics: int
    doc_iter: int
    prior: DocumentPrior = field(default_factory=DocumentPrior)
    terms: Mapping[str, ThetaTerm] = field(default_factory=dict)
    sums: Mapping[str, DocumentSum] = field(default_factory=dict)


@dataclass(frozen=True)
class Totals:
    """What a pass measures besides n_wt. It adds up over documents."""

    tokens: float = 0.0
    log_likelihood: float = 0.0
    impossible_tokens: float = 0.0
    topic_documents: Ints | int = 0
    term_masses: Mapping[str, float] = field(default_factory=dict)
    sums: Mapping[str, Floats] = field(default_factory=dict)

    def __add__(self, other: Self) -> "Totals":
        return Totals(
            self.tokens + other.tokens,
            self.log_likelihood + other.log_likelihood,
            self.impossible_tokens + other.impossible_tokens,
            self.topic_documents + other.topic_documents,
            _add_by_name(self.term_masses, other.term_masses),
            _add_by_name(self.sums, other.sums),
        )

    def __mul__(self, factor: float) -> "Totals":
        return Totals(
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
    """Some documents: their counts and their row numbers."""

    counts: Counts
    rows: range

    @cached_property
    def by_word(self) -> Counts:
        return self.counts.T.tocsr()

    @cached_property
    def lengths(self) -> Floats:
        return self.counts @ np.ones(self.counts.shape[1], np.float32)

    def part(self, rows: slice) -> "Block":
        return Block(self.counts[rows], self.rows[rows])

    def run(self, phi: Floats, plan: Plan, n_wt: Floats, n_jobs: int | None) -> Totals:
        """Make this block's part of an E-step, and add its expected counts to ``n_wt``."""
        return _run_block(self, phi, plan, n_wt, n_jobs)

    def __sizeof__(self) -> int:
        # Dask asks this when it weighs moving a block: an index and a count, twice over.
        return 16 * self.counts.nnz


def run_blocks(
    blocks: Iterable[Block], phi: Floats, plan: Plan, n_jobs: int | None
) -> tuple[Floats, Totals]:
    """Return n_wt, in the padded layout of ``phi``, and the other totals."""
    n_wt = padded_zeros(*phi.shape)
    return n_wt, sum((block.run(phi, plan, n_wt, n_jobs) for block in blocks), Totals())


def _run_block(block: Block, phi: Floats, plan: Plan, n_wt: Floats, n_jobs: int | None) -> Totals:
    """Find theta document by document, then add to n_wt word by word.

    Each row of either table is written by one thread in a fixed order, so the number of
    threads changes no bit of the result.
    """
    theta = padded_zeros(block.counts.shape[0], plan.n_topics, clear=False)
    prior = plan.prior.table(plan.n_topics)

    def transpose() -> Totals:
        _ = block.by_word
        return Totals()

    spans = task_spans(block.counts, phi.shape[1])
    tasks: list[Callable[[], Totals]] = [transpose]
    tasks += [partial(_fit_documents, block, span, phi, theta, prior, plan) for span in spans]
    # A block that is new is transposed by one thread while the others begin.
    totals = thread_map(lambda task: task(), tasks, n_jobs)
    totals += thread_map(
        lambda span: _count_words(block.by_word, span, phi, theta, n_wt),
        task_spans(block.by_word, phi.shape[1]),
        n_jobs,
    )
    return sum(totals, Totals())


def _fit_documents(
    block: Block, span: tuple[int, int], phi: Floats, theta: Floats, prior: Floats, plan: Plan
) -> Totals:
    rows, theta = rows_of(block.counts, *span), theta[slice(*span)]
    shares = theta[:, : plan.n_topics]
    masses: dict[str, float] = {}
    if plan.terms or plan.sums:
        lengths = block.lengths[slice(*span), None]

    def own_terms(_: Floats) -> Floats:
        total = np.zeros(shares.shape, np.float32)
        for name, term in plan.terms.items():
            values = term(shares, lengths, np.asarray(block.rows[slice(*span)]))
            masses[name] = float(np.abs(values).sum())
            total += values
        return total

    start_theta(theta, plan.n_topics)
    explained = np.empty_like(theta) if plan.sums else None
    extra = own_terms if plan.terms else None
    improve_theta(rows, phi, theta, prior, plan.doc_iter, extra, explained)
    sums = {}
    if explained is not None:
        n_td = explained[:, : plan.n_topics] * lengths
        sums = {name: measure(n_td) for name, measure in plan.sums.items()}
    sizes = np.zeros(plan.n_topics, np.int64)
    count_main_topics(theta.view(np.int32), sizes)
    return Totals(topic_documents=sizes, term_masses=masses, sums=sums)


def _count_words(
    by_word: Counts, span: tuple[int, int], phi: Floats, theta: Floats, n_wt: Floats
) -> Totals:
    rows, part = rows_of(by_word, *span), slice(*span)
    scratch = scratch_for(rows, phi.shape[1])
    return Totals(*count_words(rows, phi[part], theta, n_wt[part], scratch))
