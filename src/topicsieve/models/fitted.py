"""What every fitted topic model offers: one inference, and its table of topics."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import TransformerMixin

from topicsieve.arguments import whole_number
from topicsieve.arrays import Array, Counts, Floats, Ints
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.errors import InputError
from topicsieve.models.large import count_alike, find_large
from topicsieve.models.lifecycle import Estimator
from topicsieve.models.shares import as_shares, main_topics
from topicsieve.scores.completion import perplexity, split_tokens
from topicsieve.storage.checks import (
    check_distributions,
    require,
    require_array,
    require_table,
    require_texts,
)
from topicsieve.storage.schema import Schema
from topicsieve.tables.baseline import Baseline
from topicsieve.tables.topics import topic_table

Result = TypeVar("Result")


class FittedTopics(TransformerMixin, Estimator):
    """A topic model's fitted attributes, and the methods that read them.

    Attributes
    ----------
    components_ : topics x words, float32. Each row sums to 1.
    vocabulary_ : the words, in column order.
    pipeline_ : the fitted `TextPipeline`.
    topic_names_ : a name for each topic.
    topic_shares_ : each topic's mean share of a training document.
    topic_documents_ : the training documents that have each topic as their main one.
    topic_tokens_ : the training tokens that each topic explains, its capacity n_t.
    history_ : a table with a row for each pass.
    baseline_ : what its documents are like, by which an `Analysis` sees that others fit no topic.
    passage_length_ : if an `Analysis` fitted it on passages of long texts, their length in words.
    """

    _schema = Schema(
        "",
        state=(
            "pipeline", "components", "document_prior", "history", "n_features_in", "topic_names",
            "topic_shares", "topic_documents", "topic_tokens", "baseline", "passage_length",
        ),
    )  # fmt: skip

    pipeline_: TextPipeline
    n_jobs: int | None
    components_: Floats
    document_prior_: DocumentPrior
    topic_names_: list[str]
    topic_shares_: Floats
    topic_documents_: Ints
    topic_tokens_: Floats
    history_: pl.DataFrame
    baseline_: Baseline | None = None
    passage_length_: int | None = None

    def transform(self, X: Any) -> Floats:
        """Return documents x topics. Each row sums to 1, and depends on its own document alone.

        A document with no known word gets equal shares, and -1 from `assign`.
        """
        first, *others = self.transform_batches(X)
        return np.concatenate([first, *others]) if others else first

    def transform_batches(self, X: Any) -> Iterator[Floats]:
        """Yield the rows of `transform` in order, in bounded memory for a `StoredCorpus`."""
        return self._map_theta(X, as_shares)

    def assign(self, X: Any) -> Ints:
        """Return each document's main topic, or -1 where it has no known word."""
        return np.concatenate(list(self._map_theta(X, main_topics)))

    def score(self, X: Any, y: Any = None) -> float:
        """Return the log-likelihood of a hidden token: minus the log of `scores.perplexity`.

        Higher is better. ``GridSearchCV`` goes by it, unless it is given another ``scoring``.
        Compare only models with the same text settings. A `StoredCorpus` is read in batches.
        """

        def of_counts(counts: Counts) -> tuple[float, float]:
            seen, hidden = split_tokens(self._main_counts(counts))
            if not (tokens := float(hidden.data.sum(dtype=np.float64))):
                return 0, 0
            return -math.log(perplexity(self, seen, hidden, n_jobs=self.n_jobs)), tokens

        parts = self._map_batches(X, of_counts, lambda c: of_counts(self.pipeline_.transform(c)))
        means, tokens = zip(*parts, strict=True)
        if not any(tokens):
            raise InputError("These documents have too few of the model's words to be scored.")
        return float(np.average(means, weights=tokens))

    def topics(self, n_words: int = 10) -> pl.DataFrame:
        """Return a table with a row for each topic: number, name, share, documents and words."""
        self._require_fitted()
        return topic_table(
            self.components_,
            self.vocabulary_,
            shares=self.topic_shares_,
            documents=self.topic_documents_,
            names=self.topic_names_,
            n_words=whole_number("n_words", n_words),
        )

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of `transform`'s columns: ``topic_0``, ``topic_1`` and so on."""
        self._require_fitted()
        return np.array([f"topic_{t}" for t in range(len(self.components_))], dtype=object)

    @cached_property
    def vocabulary_(self) -> list[str]:
        return self.pipeline_.vocabulary_[self._main_columns]

    def _repr_html_(self) -> str | None:
        return self._repr_mimebundle_().get("text/html")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, show a fitted model's topics in place of its settings."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        from topicsieve.report.notebook import topics_html

        html = topics_html(type(self).__name__, self.topics())
        return {"text/plain": repr(self), "text/html": html}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def _count(self, corpus: Corpus) -> Counts:
        """Return the counts of new documents."""
        return self._with_stand_ins(self.pipeline_.transform(corpus), corpus)

    def _with_stand_ins(self, counts: Counts, corpus: Corpus) -> Counts:
        """Add to the pipeline's counts whatever this model makes of unknown words."""
        return counts

    def _infer(self, counts: Counts) -> Floats:
        """Return documents x topics, with a row of zeros for a document without a known word."""
        return self._inference(self._main_counts(counts), n_jobs=self.n_jobs)

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.components_, self.document_prior_)

    @property
    def _main_columns(self) -> slice:
        return slice(0, self.pipeline_.n_main_words_)

    def _main_counts(self, counts: Counts) -> Counts:
        return counts if len(self.pipeline_.modalities_) == 1 else counts[:, self._main_columns]

    def _undamped_components(self) -> Floats:
        """Return the topics as they predict text, for a model that damps ``components_``."""
        return self.components_

    def _own_counts(self, counts: Counts) -> Counts:
        """Return the main modality's counts, less any text that the model knows to be stock."""
        return self._main_counts(counts)

    def _map_theta(self, X: Any, finish: Callable[[Floats], Array]) -> Iterator[Array]:
        """Yield something for each batch's theta, computed where the batch lies."""
        return self._map_batches(
            X,
            lambda counts: finish(self._infer(counts)),
            lambda corpus: finish(self._infer(self._count(corpus))),
        )

    def _map_batches(
        self, X: Any, of_counts: Callable[[Counts], Result], of_corpus: Callable[[Corpus], Result]
    ) -> Iterator[Result]:
        """Yield a result for each batch: from its counts if it has ours, or else from its texts."""
        self._require_fitted()
        if (large := find_large(X)) is None:
            return iter([of_corpus(as_corpus(X))])
        if self._takes_counts_of(large.pipeline):
            return large.blocks.map(lambda block: of_counts(block.counts))
        if large.store is None:
            raise InputError(
                "A ClusterCorpus keeps only counts, and this model reads more than those or other "
                "words; pass the texts, or a StoredCorpus."
            )
        return map(of_corpus, large.store.batches())

    def _takes_counts_of(self, pipeline: TextPipeline) -> bool:
        """Tell whether `_count` gives what this pipeline does."""
        return count_alike(self.pipeline_, pipeline)

    def _check_stored(self) -> None:
        require(isinstance(self.pipeline_, TextPipeline), "it has no text pipeline")
        n_topics = len(self.components_)
        check_distributions(self.components_, (n_topics, len(self.vocabulary_)))
        require_array(self.topic_shares_, "sizes", np.floating, (n_topics,), 0, 1.001)
        require_array(self.topic_documents_, "sizes", np.int64, (n_topics,), least=0)
        require_array(self.topic_tokens_, "sizes", np.floating, (n_topics,), 0, np.inf)
        require_texts(self.topic_names_, "names", n_topics)
        require_table(self.history_, "passes", {})
        if self.baseline_ is not None:
            require(self.baseline_.holders.shape[1] == len(self.vocabulary_), "a wrong baseline")
        if self.passage_length_ is not None:
            whole_number("its passage length", self.passage_length_)

    def _try_out(self) -> None:
        counts = sparse.eye(1, len(self.pipeline_.vocabulary_), dtype=np.float32, format="csr")
        theta = self._infer(counts)
        require(theta.shape == (1, len(self.components_)), "its parts do not agree")
        require(np.isfinite(theta).all(), "its inference is damaged")
