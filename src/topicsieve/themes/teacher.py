"""Learning from vectors that come from outside the collection, such as a sentence encoder's.

The encoder reads a bounded amount of text. Ridge regression then distils its vectors into a table
of word vectors, which gives a vector to any document from its counts alone.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, document_frequencies, row_sums, unit_rows
from topicsieve.encoders import Encoder
from topicsieve.progress import progress_bar
from topicsieve.themes import tuning
from topicsieve.themes.repeats import content_hashes
from topicsieve.themes.weights import centred, tf_idf

# The texts whose tokens are counted to plan the reading.
_N_MEASURED = 500


class Teacher(NamedTuple):
    """Outside vectors of the documents, and their weight where the collection's own have 1.

    A row of zeros is a gap: a document that the teacher has not read.
    """

    vectors: Floats
    weight: float


class Lesson(NamedTuple):
    """Unit ``vectors`` for all documents, and the ``table`` that gives them from tf-idf rows."""

    vectors: Floats
    table: Floats


def read_within_budget(
    encoder: Encoder,
    counts: Counts,
    texts_of: Callable[[Ints], list[str]],
    budget: int,
    *,
    verbose: bool = False,
) -> Floats:
    """Encode at most ``budget`` tokens of the documents. Return their vectors, or zeros for a gap.

    It reads the opening of every document, as far as the budget allows. If that is too little, it
    reads a random sample, and then the documents whose words the sample lacks.
    """
    shuffled = np.argsort(content_hashes(counts), kind="stable")
    lengths = encoder.count_tokens(texts_of(shuffled[:_N_MEASURED]), tuning.OPENING_TOKENS[-1])
    limits = np.array(tuning.OPENING_TOKENS)
    costs = np.minimum(lengths, limits[:, None]).mean(axis=1)
    choice = max(int(np.sum(costs * len(shuffled) <= budget)) - 1, 0)
    limit, n_affordable = int(limits[choice]), int(budget / costs[choice])

    # The lengths are estimates, so a few more texts stand by.
    rows = _reading_order(counts, shuffled, n_affordable)[: int(1.1 * n_affordable) + 1]
    texts = texts_of(rows)
    spent = np.cumsum(encoder.count_tokens(texts, limit))
    n_read = max(int(np.sum(spent <= budget)), 1)
    read = _encode(encoder, texts[:n_read], limit, int(spent[n_read - 1]), verbose)
    vectors = np.zeros((len(shuffled), read.shape[1]), np.float32)
    vectors[rows[:n_read]] = read
    return vectors


def _reading_order(counts: Counts, shuffled: Ints, n_affordable: int) -> Ints:
    """Return a random sample, and then the other documents from the one that it covers worst."""
    drawn, others = np.split(shuffled, [int((1 - tuning.UNCOVERED_SHARE) * n_affordable)])
    rows = tf_idf(counts)
    # The words of a rare theme recur in the collection, but hardly in the sample.
    recurs = document_frequencies(counts) >= tuning.RECURRING
    novelty = recurs / (1.0 + document_frequencies(counts[drawn]))
    uncovered = row_sums(rows, rows.data**2 * novelty[rows.indices])[others]
    return np.append(drawn, others[np.argsort(-uncovered, kind="stable")])


def _encode(encoder: Encoder, texts: list[str], limit: int, total: int, verbose: bool) -> Floats:
    with progress_bar(f"Reading with {encoder.name}", total, show=verbose) as advance:
        return encoder.encode(texts, limit, lambda n_tokens: advance("", n_tokens))


def distil(teacher: Teacher, rows: Counts, word_vectors: Floats, volumes: Floats) -> Lesson:
    """Fit a table of word vectors by which the tf-idf ``rows`` give the teacher's vectors.

    It starts from a linear map of ``word_vectors``, the collection's own. So a word that the
    teacher has not seen gets the meaning of the words that it keeps company with.
    Each word's part in the result is multiplied by its entry of ``volumes``.
    """
    read = np.flatnonzero(teacher.vectors.any(axis=1))
    targets, examples = _main_axes(centred(unit_rows(teacher.vectors[read]))), rows[read]
    own = examples @ word_vectors
    gram = own.T.astype(np.float64) @ own
    gram += (gram.trace() / len(read) + 1e-9) * np.eye(len(gram))
    start = word_vectors @ np.linalg.solve(gram, own.T @ targets).astype(np.float32)
    table = start + _ridge(examples, targets - examples @ start)
    muted = table * (1 - volumes[:, None])
    table, targets = table - muted, centred(targets - examples @ muted)
    vectors = centred(rows @ table)
    vectors[read] = unit_rows(vectors[read] + tuning.DIRECT_WEIGHT * targets)
    return Lesson(vectors, table)


def _main_axes(vectors: Floats) -> Floats:
    """Return unit vectors along the leading principal axes."""
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    return unit_rows(vectors @ axes[:, ::-1][:, : tuning.TAUGHT_DIMENSIONS])


def _ridge(rows: Counts, targets: Floats) -> Floats:
    """Solve a ridge regression by conjugate gradients, with a Jacobi preconditioner.

    All targets share each sparse product, where scikit-learn's solvers take one at a time.
    """
    diagonal = row_sums(rows.power(2).T)[:, None] + tuning.RIDGE
    residual = rows.T @ targets
    solution, direction = np.zeros_like(residual), residual / diagonal
    energy = np.einsum("wj,wj->j", residual, direction)
    for _ in range(tuning.RIDGE_STEPS):
        image = rows.T @ (rows @ direction) + tuning.RIDGE * direction
        step = energy / np.maximum(np.einsum("wj,wj->j", direction, image), 1e-30)
        solution += step * direction
        residual -= step * image
        scaled, last = residual / diagonal, np.maximum(energy, 1e-30)
        energy = np.einsum("wj,wj->j", residual, scaled)
        direction = scaled + energy / last * direction
    return solution
