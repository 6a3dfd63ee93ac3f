"""What all scores share: the `Score` that they return, and the conversion of their arguments."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints, largest
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError


class Score(float):
    """A float that also says how it was measured. ``print`` shows its name and settings.

    Attributes
    ----------
    name : str
    per_topic : array of shape (n_topics,) or None
        Each topic's own value, with NaN for one that cannot be scored. It is None for a score of
        the whole model, such as perplexity.
    details : dict
        The settings and the coverage. Two scores can be compared only if these agree.

    Examples
    --------
    >>> score = Score(0.25, "NPMI", details={"top_n": 10})
    >>> score
    NPMI 0.25 (top_n=10)
    >>> score * 2
    0.5
    """

    name: str
    per_topic: Floats | None
    details: dict[str, Any]

    def __new__(
        cls,
        value: float,
        name: str = "score",
        per_topic: Floats | None = None,
        details: dict[str, Any] | None = None,
    ) -> Self:
        score = super().__new__(cls, value)
        score.name, score.per_topic, score.details = name, per_topic, details or {}
        return score

    @classmethod
    def mean_of(cls, name: str, per_topic: Floats, **details: Any) -> Self:
        """Return the `Score` that is the mean of ``per_topic``, an array of shape (n_topics,).

        Topics with NaN are left out, and listed in ``details["unscored_topics"]``.
        """
        unscored = np.isnan(per_topic)
        if unscored.any():
            details["unscored_topics"] = np.flatnonzero(unscored).tolist()
        mean = np.nan if unscored.all() else per_topic[~unscored].mean()
        return cls(mean, name, per_topic, details)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={_format_value(value)}" for key, value in self.details.items())
        return f"{self.name} {_format_value(self)}" + (f" ({settings})" if settings else "")


def _format_value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


@dataclass(frozen=True)
class ScoredTopics:
    """The ``topics`` argument of a score in one form, limited to the main modality's words."""

    weights: Floats  # Topics x words: finite and non-negative, but not necessarily normalised.
    shares: Floats  # In proportion to p(t).
    vocabulary: list[str] | None
    pipeline: TextPipeline | None
    n_columns: int  # The width of the source's count matrices, with every modality.

    def totals(self) -> Floats:
        """Return each topic's sum of weights, or 1 for a topic that is all zeros."""
        totals = self.weights.sum(axis=1, dtype=np.float64)
        return np.where(totals > 0, totals, 1)

    def probabilities(self, dtype: DTypeLike = np.float64) -> Floats:
        """Return p(w|t): rows that sum to 1, or to 0 for a topic that is all zeros."""
        return np.divide(self.weights, self.totals()[:, None], dtype=dtype)

    def top_columns(self, top_n: int) -> list[Ints]:
        """Return each topic's most probable columns, best first."""
        whole_number("top_n", top_n, least=2)
        return [largest(row, top_n) for row in self.weights]

    def pipeline_for(self, corpus: Corpus) -> tuple[TextPipeline, Ints]:
        """Return a fitted pipeline that counts this corpus, and each topic word's column in it.

        It is the model's own pipeline, or else one that keeps every word. A missing word has -1.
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
        """Return the columns of a count matrix that correspond to these topics' words."""
        n_words = self.weights.shape[1]
        if counts.shape[1] not in (n_words, self.n_columns):
            raise InputError(
                f"The topics have {n_words:,} words, but the counts have {counts.shape[1]:,} "
                "columns. Give a topics x words and a documents x words matrix over one vocabulary."
            )
        return counts if counts.shape[1] == n_words else counts[:, :n_words]


def as_topics(source: Any, vocabulary: Iterable[str] | None = None) -> ScoredTopics:
    """Convert a fitted model, a `State`, or a topics x words matrix or data frame."""
    if isinstance(source, State):
        known = list(source.documents.vocabulary[source.documents.main]) or None
        return ScoredTopics(source.topic_word, source.n_t, known, None, len(source.phi))
    if hasattr(source, "columns"):  # A data frame, with a column for each word.
        named = all(isinstance(name, str) for name in source.columns)
        vocabulary = list(source.columns) if vocabulary is None and named else vocabulary
        source = source.to_numpy()
    pipeline, weights = getattr(source, "pipeline_", None), _matrix_of(source)
    if not isinstance(pipeline, TextPipeline):  # topicsieve's models are already checked.
        weights = _checked(weights)
    shares = getattr(source, "topic_tokens_", None)
    shares = weights.sum(axis=1, dtype=np.float64) if shares is None else shares
    if not isinstance(pipeline, TextPipeline):
        words = None if vocabulary is None else word_list(vocabulary, weights.shape[1])
        return ScoredTopics(weights, shares, words, None, weights.shape[1])
    n_words, n_columns = pipeline.n_main_words_, len(pipeline.vocabulary_)
    if pipeline.has_words_:
        words = pipeline.vocabulary_[:n_words]
        return ScoredTopics(weights[:, :n_words], shares, words, pipeline, n_columns)
    words = None if vocabulary is None else word_list(vocabulary, n_words)
    return ScoredTopics(weights[:, :n_words], shares, words, None, n_columns)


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
    """Return a `Corpus` if the documents' words are known, or else a canonical count matrix."""
    if (
        isinstance(documents, sparse.csr_matrix)
        and documents.has_canonical_format
        and documents.data.min(initial=1) > 0
        and np.isfinite(documents.data.max(initial=1))
    ):
        return documents
    corpus = as_corpus(documents)
    return corpus if corpus.has_words else TextPipeline().fit_transform(corpus)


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
    return np.ascontiguousarray(weights, np.float32 if weights.dtype == np.float32 else np.float64)
