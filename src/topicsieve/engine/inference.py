"""Inferring documents' topic shares under a fixed Phi, in training and in ``transform``.

In the resulting theta, a document without a known word is a row of zeros. The functions at the end
turn theta into shares, main topics and the topics' sizes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.kernels.em import TINY, CsrRows, update_documents
from topicsieve.kernels.simd import padded, padded_zeros
from topicsieve.kernels.threads import row_ranges, thread_map
from topicsieve.storage.checks import require
from topicsieve.storage.schema import Schema, Storable

# Updates of a new document's theta. More sharpen its shares a little, at a proportional cost.
TRANSFORM_ITER = 20
# Non-zero counts in one thread's task: enough to hide Python's overhead, few enough to balance.
_TASK_ENTRIES = 60_000
# The bound on non-zero counts x topics in a task, since the work grows with both.
_TASK_CELLS = 4_000_000


@dataclass(frozen=True)
class DocumentPrior(Storable):
    """A regularizer's effect on Theta, in a form that is the same for every document.

    Each update of a document is ``theta_td = norm(scale * n_td + offset + rate * n_d)``, where n_td
    is its expected tokens in topic t, and n_d its length. Priors can be added with ``+``.

    Parameters
    ----------
    scale : float or array of shape (n_topics,), default 1
        A factor on the expected counts.
    offset : float or array of shape (n_topics,), default 0
        Pseudo-counts for every document, like the alpha of a Dirichlet prior.
    rate : float or array of shape (n_topics,), default 0
        Pseudo-counts for each token of the document.
    """

    scale: Floats | float = 1.0
    offset: Floats | float = 0.0
    rate: Floats | float = 0.0

    _schema = Schema("document_prior", arguments=("scale", "offset", "rate"))

    def __add__(self, other: Self) -> "DocumentPrior":
        """Additive regularization: each part adds its own change to n_td."""
        return DocumentPrior(
            self.scale + other.scale - 1, self.offset + other.offset, self.rate + other.rate
        )

    def table(self, n_topics: int) -> Floats:
        """Return four padded rows: scale, offset, rate, and the equal shares to start from."""
        table, rows = padded_zeros(4, n_topics), (self.scale, self.offset, self.rate, 1 / n_topics)
        for row, values in zip(table, rows, strict=True):
            row[:n_topics] = values
        return table

    def _check_stored(self) -> None:
        for part in (self.scale, self.offset, self.rate):
            require(isinstance(part, int | float | np.ndarray), "a prior is no number")
            require(np.isrealobj(part) and np.isfinite(part).all(), "a prior is not finite")


def csr_rows(matrix: Counts, start: int, stop: int) -> CsrRows:
    """Return ``matrix[start:stop]`` for a kernel, without copying."""
    return CsrRows(matrix.indptr[start : stop + 1], matrix.indices, matrix.data)


def task_spans(matrix: Counts, width: int) -> list[tuple[int, int]]:
    """Cut rows into (start, stop) ranges of equal work, for ``width`` padded topics.

    There is one range or an even number, so that two threads finish together.
    """
    n_entries, size = int(matrix.indptr[-1]), min(_TASK_ENTRIES, _TASK_CELLS // width + 1)
    n_tasks = 2 * -(-n_entries // (2 * size)) if 4 * n_entries > size else 1
    return row_ranges(matrix.indptr, n_entries // n_tasks + 1)


def update_theta(
    rows: CsrRows,
    phi: Floats,
    theta: Floats,
    prior: Floats,
    n_iter: int,
    extra: Callable[[], Floats] | None = None,
    n_td_shares: Floats | None = None,
) -> None:
    """Fill a padded theta by ``n_iter`` updates. ``prior`` is a `DocumentPrior.table`.

    ``extra()`` is called before each update, and added to n_td. It may read theta. ``n_td_shares``,
    shaped like theta, receives the last update's ``n_td / n_d``.
    """
    # Unlike other writes, a memset need not fetch theta from the cores that read it last. On short
    # documents that saves up to a seventh of a pass.
    theta.view(np.uint8).fill(0)
    theta[:] = prior[3]
    out = theta[:0] if n_td_shares is None else n_td_shares
    if extra is None:
        update_documents(rows, phi, theta, prior[:3], theta[:0], out, n_iter)
        return
    for _ in range(n_iter):
        update_documents(rows, phi, theta, prior[:3], padded(extra()), out, 1)


@dataclass(frozen=True)
class Inference:
    """Maps word counts to topic shares. Build it once, and call it on each batch.

    A document's result depends on its own counts alone. A document with no word that the topics
    know gets a row of zeros.
    """

    topic_word: Floats
    prior: DocumentPrior = field(default_factory=DocumentPrior)
    n_iter: int = TRANSFORM_ITER

    def __call__(self, counts: Counts, *, n_jobs: int | None = None) -> Floats:
        """Return documents x topics, in float32."""
        theta = self._run(counts, self._prior, n_jobs)
        known = counts @ self._known_words > 0
        if len(emptied := np.flatnonzero(known & ~theta.any(axis=1))):
            # A sparsity prior has zeroed all topics of these documents, so infer them without it.
            neutral = DocumentPrior().table(len(self.topic_word))
            theta[emptied] = self._run(counts[emptied], neutral, n_jobs)
        theta[~known] = 0
        return theta

    @cached_property
    def _phi(self) -> Floats:
        phi = padded(self.topic_word.T)
        phi[phi <= TINY] = 0
        return phi

    @cached_property
    def _prior(self) -> Floats:
        return self.prior.table(len(self.topic_word))

    @cached_property
    def _known_words(self) -> Floats:
        return (self.topic_word.max(axis=0) > TINY).astype(np.float32)

    def _run(self, counts: Counts, prior: Floats, n_jobs: int | None) -> Floats:
        n_topics, phi = len(self.topic_word), self._phi
        if counts.shape[1] != len(phi):
            raise ValueError(f"the counts have {counts.shape[1]} columns, and Phi has {len(phi)}")
        counts = counts.astype(np.float32, copy=False)
        theta = padded_zeros(counts.shape[0], n_topics, clear=False)

        def work(span: tuple[int, int]) -> None:
            update_theta(csr_rows(counts, *span), phi, theta[slice(*span)], prior, self.n_iter)

        thread_map(work, task_spans(counts, phi.shape[1]), n_jobs)
        return theta[:, :n_topics]


def as_shares(theta: Floats) -> Floats:
    """Return theta in float64 with rows that sum to 1. A row of zeros becomes equal shares."""
    shares = theta.astype(np.float64, order="C")
    shares[~shares.any(axis=1)] = 1
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def main_topics(theta: Floats) -> Ints:
    """Return each row's largest column, or -1 for a row of zeros."""
    main = theta.argmax(axis=1)
    return np.where(theta[np.arange(len(main)), main] > 0, main, -1)


def topic_sizes(counts: Counts, theta: Floats) -> Floats:
    """Return 3 x topics: each topic's main documents, summed shares and tokens.

    The tables of several batches add up to that of all their documents.
    """
    main = main_topics(theta)
    lengths = counts @ np.ones(counts.shape[1], np.float32)
    return np.array(
        [
            np.bincount(main[main >= 0], minlength=theta.shape[1]),
            theta.sum(axis=0, dtype=np.float64),
            np.einsum("d,dt->t", lengths, theta, dtype=np.float64),
        ]
    )


def size_attributes(sizes: Floats) -> tuple[Ints, Floats, Floats]:
    """Return ``topic_documents_``, ``topic_shares_`` and ``topic_tokens_`` from `topic_sizes`."""
    documents, shares, tokens = sizes
    return documents.astype(np.int64), shares / max(shares.sum(), 1e-30), tokens
