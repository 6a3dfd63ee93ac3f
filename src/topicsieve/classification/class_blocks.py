"""Training documents for `ClassTopics`, each held to the few topics of its class."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from topicsieve.arrays import (
    Counts,
    Floats,
    Ints,
    damped,
    row_sums,
    scale_rows,
    sparse_rows,
)
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.e_step import Block, EStepPlan, EStepTotals
from topicsieve.engine.inference import DocumentPrior, csr_rows, task_spans, update_theta
from topicsieve.kernels.classes import count_cells, move_slots
from topicsieve.kernels.simd import padded_zeros
from topicsieve.kernels.threads import thread_map
from topicsieve.text.tokens import offsets_of


@dataclass(frozen=True)
class ClassBlock(Block):
    """Documents with their classes' ``codes``. ``slots`` lists, by class, the topics it may use.

    The E-step runs on a narrow Phi, which has a column for each slot and a row for each word of
    each class. So a document costs the same among any number of classes.
    """

    codes: Ints = field(kw_only=True)
    slots: Ints = field(kw_only=True)

    def run(self, phi: Floats, plan: EStepPlan, n_wt: Floats, n_jobs: int | None) -> EStepTotals:
        (counts, words, classes), n_slots = self._narrow, self.slots.shape[1]
        narrow, expected = padded_zeros(len(words), n_slots), padded_zeros(len(words), n_slots)
        move_slots(words, classes, self.slots, phi, narrow, False)
        theta, p_word = padded_zeros(len(self.rows), n_slots), np.empty_like(counts.data)
        # All topics have the same alpha, and no other regularizer of this fit acts on theta.
        prior = DocumentPrior(offset=float(np.max(plan.prior.offset))).table(n_slots)

        def improve(span: tuple[int, int]) -> None:
            update_theta(csr_rows(counts, *span), narrow, theta[slice(*span)], prior, plan.doc_iter)

        thread_map(improve, task_spans(counts, narrow.shape[1]), n_jobs)
        count_cells((counts.indptr, counts.indices, counts.data), narrow, theta, expected, p_word)
        move_slots(words, classes, self.slots, n_wt, expected, True)
        logs = np.log(p_word, out=p_word)
        logs *= counts.data
        return EStepTotals(
            float(counts.data.sum()),
            float(logs.sum()),
            topic_documents=np.zeros(plan.n_topics, int),
        )

    @cached_property
    def _narrow(self) -> tuple[Counts, Ints, Ints]:
        """The counts with a column for each word of each class, and those words and classes."""
        counts, n_classes = self.counts, len(self.slots)
        keys = counts.indices * np.int64(n_classes) + np.repeat(self.codes, np.diff(counts.indptr))
        present = np.zeros(counts.shape[1] * n_classes, bool)
        present[keys] = True
        pairs, numbers = np.flatnonzero(present), np.empty(len(present), np.int32)
        numbers[pairs] = np.arange(len(pairs))
        narrow = sparse_rows(counts.data, numbers[keys], counts.indptr, len(pairs))
        return narrow, *np.divmod(pairs, n_classes)


def training_blocks(blocks: Blocks, codes: Ints, slots: Ints, damp: bool) -> Blocks:
    """Hold each labelled document to its class's ``slots``, and empty the others.

    With ``damp``, documents also weigh by the root of their length, so that no long one rules.
    """

    def labelled(block: Block) -> ClassBlock:
        own, counts = codes[block.rows], block.counts
        sizes = np.diff(counts.indptr)
        kept = np.repeat(own >= 0, sizes)
        values = damped(counts.data[kept]) if damp else counts.data[kept]
        cells = values, counts.indices[kept], offsets_of(sizes * (own >= 0))
        return ClassBlock(sparse_rows(*cells, counts.shape[1]), block.rows, codes=own, slots=slots)

    def length_sums(block: Block) -> Floats:
        lengths = _lengths(block.counts)
        return np.array([lengths.sum(), np.sqrt(lengths).sum()])

    def evened(block: Block) -> Block:
        counts = block.counts
        factors = tokens / np.maximum(roots * np.sqrt(_lengths(counts)), 1e-20)
        return replace(block, counts=scale_rows(counts, factors))

    training = blocks.apply(labelled)
    if not damp:
        return training
    tokens, roots = training.total(length_sums)
    return training.apply(evened)


def _lengths(counts: Counts) -> Floats:
    return row_sums(counts).astype(float)
