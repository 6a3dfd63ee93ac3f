"""The E-step over blocks of documents.

A pass keeps nothing for the next one: every document starts afresh. So its result depends on
Phi and the plan alone, whether the blocks lie in memory, on disk or on other machines.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import add
from typing import Any, Protocol, Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.engine.inference import (
    TASK_ENTRIES,
    DocumentPrior,
    improve_theta,
    rows_of,
    start_theta,
)
from topicsieve.kernels.em import TINY, count_words, scratch_for
from topicsieve.kernels.simd import padded, padded_zeros
from topicsieve.kernels.threads import row_ranges, thread_map

# A block's theta should stay in the CPU's cache while its words are counted. Smaller blocks
# walk through Phi more often.
BLOCK_DOCUMENTS = 32_768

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

    log_likelihood: float = 0.0
    impossible_tokens: float = 0.0
    topic_documents: Ints | int = 0
    term_masses: Mapping[str, float] = field(default_factory=dict)
    sums: Mapping[str, Floats] = field(default_factory=dict)

    def __add__(self, other: Self) -> "Totals":
        return Totals(
            self.log_likelihood + other.log_likelihood,
            self.impossible_tokens + other.impossible_tokens,
            self.topic_documents + other.topic_documents,
            _add_by_name(self.term_masses, other.term_masses),
            _add_by_name(self.sums, other.sums),
        )


def _add_by_name(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    return {**first, **{name: first.get(name, 0) + value for name, value in second.items()}}


@dataclass(frozen=True)
class Block:
    """Consecutive documents, from row ``first`` on, and the topics that each may use."""

    counts: Counts
    first: int = 0
    allowed: Bools | None = None

    @cached_property
    def by_word(self) -> Counts:
        return self.counts.T.tocsr()


class Passes(Protocol):
    """A place where passes run."""

    def run(self, phi: Floats, plan: Plan) -> tuple[Floats, Totals]:
        """Return n_wt, in the padded layout of ``phi``, and the other totals."""


@dataclass(frozen=True)
class ThreadPasses:
    """Passes on this machine's threads, a block at a time."""

    blocks: Iterable[Block]
    n_jobs: int | None = None

    def run(self, phi: Floats, plan: Plan) -> tuple[Floats, Totals]:
        n_wt = padded_zeros(*phi.shape)
        parts = (_run_block(block, phi, plan, n_wt, self.n_jobs) for block in self.blocks)
        return n_wt, reduce(add, parts, Totals())


def cut_blocks(
    counts: Counts, allowed: Bools | None = None, size: int = BLOCK_DOCUMENTS
) -> Sequence[Block]:
    """Cut a matrix in memory into blocks."""
    if counts.shape[0] <= size:
        return [Block(counts, 0, allowed)]
    parts = [slice(first, first + size) for first in range(0, counts.shape[0], size)]
    return [Block(counts[p], p.start, None if allowed is None else allowed[p]) for p in parts]


def _run_block(block: Block, phi: Floats, plan: Plan, n_wt: Floats, n_jobs: int | None) -> Totals:
    """Find theta document by document, then add to n_wt word by word.

    Each row of either table is written by one thread in a fixed order, so the number of
    threads changes no bit of the result.
    """
    theta = padded_zeros(block.counts.shape[0], plan.n_topics)
    prior = plan.prior.table(plan.n_topics)
    by_word = block.by_word
    documents = thread_map(
        lambda span: _fit_documents(block, span, phi, theta[slice(*span)], prior, plan),
        row_ranges(block.counts.indptr, TASK_ENTRIES),
        n_jobs,
    )
    words = thread_map(
        lambda span: _count_words(by_word, span, phi, theta, n_wt),
        row_ranges(by_word.indptr, TASK_ENTRIES),
        n_jobs,
    )
    return reduce(add, documents + words, Totals())


def _fit_documents(
    block: Block, span: tuple[int, int], phi: Floats, theta: Floats, prior: Floats, plan: Plan
) -> Totals:
    rows, shares = rows_of(block.counts, *span), theta[:, : plan.n_topics]
    allowed = None if block.allowed is None else block.allowed[slice(*span)]
    masses: dict[str, float] = {}
    if plan.terms or plan.sums:
        lengths = np.asarray(block.counts[slice(*span)].sum(axis=1))

    def own_terms(_: Floats) -> Floats:
        total = np.zeros(shares.shape, np.float32)
        for name, term in plan.terms.items():
            values = term(shares, lengths, block.first + np.arange(*span))
            masses[name] = float(np.abs(values).sum())
            total += values
        return total

    start_theta(theta, plan.n_topics, allowed)
    improve_theta(rows, phi, theta, prior, plan.doc_iter, own_terms if plan.terms else None)
    sums = {}
    if plan.sums:
        explained = padded(theta)
        improve_theta(rows, phi, explained, DocumentPrior().table(plan.n_topics), 1)
        n_td = explained[:, : plan.n_topics] * lengths
        sums = {name: measure(n_td) for name, measure in plan.sums.items()}
    main = theta.argmax(axis=1)
    placed = main[theta[np.arange(len(main)), main] > 0]
    sizes = np.bincount(placed, minlength=plan.n_topics)
    return Totals(topic_documents=sizes, term_masses=masses, sums=sums)


def _count_words(
    by_word: Counts, span: tuple[int, int], phi: Floats, theta: Floats, n_wt: Floats
) -> Totals:
    rows, part = rows_of(by_word, *span), slice(*span)
    counts = rows.data[rows.indptr[0] : rows.indptr[-1]]
    probabilities = np.empty(len(counts), np.float32)
    count_words(rows, phi[part], theta, n_wt[part], probabilities, scratch_for(rows, phi.shape[1]))
    impossible = probabilities <= TINY
    probabilities[impossible] = TINY
    return Totals(
        log_likelihood=float((np.log(probabilities) * counts).sum()),
        impossible_tokens=float(counts[impossible].sum()),
    )
