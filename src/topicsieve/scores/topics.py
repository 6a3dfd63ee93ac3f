"""One form for the topics that a score is given: ours, a peer's, or a fit in progress."""

from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError
from topicsieve.kernels.shapes import row_sums
from topicsieve.kernels.threads import thread_map

# Cells in one thread's task.
_TASK_CELLS = 1_000_000


@dataclass(frozen=True)
class Topics:
    """Topics over the main modality's words, with whatever their source knows of them."""

    weights: Floats  # Topics x words, as the source gave them: finite and not negative.
    shares: Floats  # In proportion to p(t).
    vocabulary: list[str] | None
    pipeline: TextPipeline | None
    n_columns: int  # The width of the source's count matrices, with every modality.
    n_jobs: int | None = None

    def by_rows(self, work: Callable[[slice], None]) -> None:
        """Do some work on runs of topics, with as many threads as their source would use."""
        step = _TASK_CELLS // self.weights.shape[1] + 1
        runs = [slice(first, first + step) for first in range(0, len(self.weights), step)]
        thread_map(work, runs, self.n_jobs)

    def totals(self) -> Floats:
        """Return each topic's sum of weights, or 1 for a dead topic."""
        totals = np.empty(len(self.weights))
        self.by_rows(lambda rows: row_sums(self.weights[rows], totals[rows]))
        return np.where(totals > 0, totals, 1)

    def probabilities(self, dtype: DTypeLike = np.float64) -> Floats:
        """Return rows that sum to 1, or to 0 for a dead topic."""
        return np.divide(self.weights, self.totals()[:, None], dtype=dtype)

    def top_columns(self, top_n: int) -> list[Ints]:
        """Return each topic's most probable columns, best first."""
        whole_number("top_n", top_n, least=2)
        return [largest(row, top_n) for row in self.weights]

    def reader(self, corpus: Corpus) -> tuple[TextPipeline, Ints]:
        """Return a fitted pipeline for documents that have words, and our words' columns in it.

        It is the model's own, or else one that keeps every word. A word that it lacks has -1.
        """
        if self.vocabulary is None:
            raise InputError(
                "These topics have no words to look for in the documents. Pass vocabulary=, "
                "or give the documents as a count matrix with the topics' columns."
            )
        if self.pipeline is not None:
            return self.pipeline, np.arange(len(self.vocabulary))
        phrases = any(" " in word for word in self.vocabulary)
        plain = TextPipeline(stop_words=None, phrases=phrases, min_df=1, max_words=None).fit(corpus)
        return plain, word_columns(self.vocabulary, plain.vocabulary_[: plain.n_main_words_])

    def main_columns(self, counts: Counts) -> Counts:
        """Return the part of a count matrix that lies over these topics' words."""
        n_words = self.weights.shape[1]
        if counts.shape[1] not in (n_words, self.n_columns):
            raise InputError(
                f"The topics have {n_words:,} words, but the counts have {counts.shape[1]:,} "
                "columns. Give a topics x words and a documents x words matrix over one vocabulary."
            )
        return counts if counts.shape[1] == n_words else counts[:, :n_words]


def as_topics(source: Any, vocabulary: Iterable[str] | None = None) -> Topics:
    """Read a fitted model, the state of a fit, or a topics x words matrix."""
    if isinstance(source, State):
        known = list(source.documents.vocabulary[source.documents.main]) or None
        n_jobs = source.documents.n_jobs
        return Topics(source.topic_word, source.n_t, known, None, len(source.phi), n_jobs)
    if hasattr(source, "columns"):  # A data frame, with a column for each word.
        named = all(isinstance(name, str) for name in source.columns)
        vocabulary = list(source.columns) if vocabulary is None and named else vocabulary
        source = source.to_numpy()
    pipeline, weights = getattr(source, "pipeline_", None), _matrix_of(source)
    if not isinstance(pipeline, TextPipeline):  # Ours were checked when fitted or loaded.
        weights = _checked(weights)
    shares = getattr(source, "topic_tokens_", None)
    shares = weights.sum(axis=1, dtype=np.float64) if shares is None else shares
    if not isinstance(pipeline, TextPipeline):
        words = None if vocabulary is None else word_list(vocabulary, weights.shape[1])
        return Topics(weights, shares, words, None, weights.shape[1])
    n_words, n_columns = pipeline.n_main_words_, len(pipeline.vocabulary_)
    n_jobs = getattr(source, "n_jobs", None)
    if pipeline.has_words_:
        words = pipeline.vocabulary_[:n_words]
        return Topics(weights[:, :n_words], shares, words, pipeline, n_columns, n_jobs)
    words = None if vocabulary is None else word_list(vocabulary, n_words)
    return Topics(weights[:, :n_words], shares, words, None, n_columns, n_jobs)


def word_list(vocabulary: Iterable[str], n_columns: int | None = None) -> list[str]:
    """Return the word in each column, from any form of vocabulary that a ``Corpus`` takes."""
    sized = vocabulary if isinstance(vocabulary, Sized) else list(vocabulary)
    empty = sparse.csr_matrix((1, len(sized) if n_columns is None else n_columns))
    return Corpus(empty, vocabulary=sized).vocabulary or []


def word_columns(words: Sequence[str], vocabulary: Sequence[str]) -> Ints:
    """Return each word's position in a vocabulary, or -1."""
    positions = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    return np.array([positions.get(word, -1) for word in words], np.int64)


def as_word_lists(source: Any) -> list[list[str]] | None:
    """Return topics that were given as lists of words, or None if they were given otherwise."""
    if not isinstance(source, list | tuple | np.ndarray):
        return None
    if len(source) and isinstance(source[0], str):
        raise InputError("Give a list of words for each topic; one topic is [[word, word, ...]].")
    first = next((row[0] for row in source if hasattr(row, "__len__") and len(row)), None)
    if not isinstance(first, str):
        return None
    return [list(dict.fromkeys(map(str, row))) for row in source]


def as_corpus_or_counts(documents: Any) -> Corpus | Counts:
    """Return documents that have words as a ``Corpus``, and a bare matrix as counts."""
    if (
        isinstance(documents, sparse.csr_matrix)
        and documents.has_canonical_format
        and documents.data.min(initial=1) > 0
        and np.isfinite(documents.data.max(initial=1))
    ):
        return documents
    corpus = as_corpus(documents)
    return corpus if corpus.has_words else TextPipeline().fit_transform(corpus)


def largest(scores: Floats, n: int) -> Ints:
    """Return the positions of the ``n`` largest positive scores. Ties go to the earlier one."""
    # The winners of many groups give a floor that few others pass, in a fraction of the time.
    n_groups, winners = 8 * n, scores
    if 0 < 4 * n_groups < len(scores):
        winners = scores[: len(scores) // n_groups * n_groups].reshape(-1, n_groups).max(axis=0)
    floor = np.partition(winners, -n)[-n] if 0 < n < len(scores) else 0
    positions = np.flatnonzero(scores >= floor if floor > 0 else scores > 0)
    return positions[np.argsort(-scores[positions], kind="stable")[:n]]


def _matrix_of(source: Any) -> Any:
    if hasattr(source, "components_"):
        return source.components_
    if hasattr(source, "fit"):
        raise InputError(
            f"This {type(source).__name__} has no components_. Fit it first, or pass its "
            "topics x words matrix."
        )
    return source.toarray() if sparse.issparse(source) else source


def _checked(matrix: Any) -> Floats:
    weights = np.asarray(matrix)
    if weights.ndim != 2 or weights.dtype.kind not in "biuf" or not weights.size:
        raise InputError("The topics must be a fitted model or a topics x words matrix of numbers.")
    if not (weights.min() >= 0 and np.isfinite(weights.max())):
        raise InputError(
            "The topics x words matrix holds negative or missing values. Give probabilities or "
            "counts, not their logarithms."
        )
    # The kernels read along rows, and each other layout would be compiled anew.
    return np.ascontiguousarray(weights, np.float32 if weights.dtype == np.float32 else np.float64)
