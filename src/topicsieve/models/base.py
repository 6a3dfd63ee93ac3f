"""What every topic model offers: fitting, one inference, its table of topics, and saving."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from topicsieve.arrays import Array, Counts, Floats, Ints
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.corpus.store import StoredCorpus
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.cluster_corpus import ClusterCorpus
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.errors import InputError
from topicsieve.models.large import Counted, count_alike, find_large
from topicsieve.scores.completion import perplexity
from topicsieve.storage import archive
from topicsieve.storage.records import Storable, require
from topicsieve.tables.topics import default_names, topic_table


class TopicEstimator(Storable, TransformerMixin, BaseEstimator):
    """The base of every model.

    A subclass takes ``pipeline`` and ``n_jobs``, and writes `_fit`. What it derives from fitted
    attributes is a ``cached_property``, which the next fit forgets.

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
    """

    _stored: ClassVar[tuple[str, ...]] = (
        "pipeline_", "components_", "document_prior_", "history_", "n_features_in_",
        "topic_names_", "topic_shares_", "topic_documents_", "topic_tokens_",
    )  # fmt: skip

    pipeline: TextPipeline | None
    n_jobs: int | None
    components_: Floats
    document_prior_: DocumentPrior
    history_: pl.DataFrame

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Learn topics from texts, token lists, a `Corpus`, or a documents x words matrix.

        Models that run on EM also take a `StoredCorpus` or a `ClusterCorpus`, and two options:
        ``client``, a ``distributed.Client`` on whose workers the passes run, and ``checkpoint``,
        a file from which the same call resumes if it is killed.
        """
        if large := find_large(X, options.get("client"), self._given_pipeline()):
            options.pop("client", None)
            self._fit_large(large, y, **options)
        else:
            self._fit_and_infer(X, y, **options)
        return self

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Floats:
        """The same as ``fit(X, y).transform(X)``, with the texts read once."""
        if isinstance(X, StoredCorpus | ClusterCorpus | PathLike):
            return self.fit(X, y, **options).transform(X)
        return as_shares(self._fit_and_infer(X, y, **options))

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
        Compare only models with the same text settings.
        """
        check_is_fitted(self)
        counts = self.pipeline_.transform(as_corpus(X))
        return -math.log(perplexity(self, counts, n_jobs=self.n_jobs))

    def topics(self, n_words: int = 10) -> pl.DataFrame:
        """Return a table with a row for each topic: number, name, share, documents and words."""
        check_is_fitted(self)
        return topic_table(
            self.components_,
            self.vocabulary_,
            shares=self.topic_shares_,
            documents=self.topic_documents_,
            names=self.topic_names_,
            n_words=n_words,
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its text pipeline to one file, which `topicsieve.load` opens."""
        check_is_fitted(self)
        archive.save(self, path)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of `transform`'s columns: ``topic_0``, ``topic_1`` and so on."""
        check_is_fitted(self)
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not self._is_derived(name)}

    def _fit(self, counts: Counts, corpus: Corpus, y: Any, **options: Any) -> None:
        """Set ``components_``, ``document_prior_`` and ``history_`` from all modalities' counts."""
        raise NotImplementedError

    def _fit_blocks(self, counted: Counted, y: Any, **options: Any) -> None:
        """Do as `_fit` does, for documents that are not in memory."""
        raise InputError(f"{type(self).__name__} needs its documents in memory; pass a Corpus.")

    def _default_pipeline(self) -> TextPipeline:
        return TextPipeline()

    def _count(self, corpus: Corpus) -> Counts:
        """Return the counts of new documents."""
        return self.pipeline_.transform(corpus)

    def _infer(self, counts: Counts) -> Floats:
        """Return documents x topics, with a row of zeros for a document without a known word."""
        return self._inference(self._main_counts(counts), n_jobs=self.n_jobs)

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.components_, self.document_prior_)

    @property
    def _main_columns(self) -> slice:
        return slice(*next(iter(self.pipeline_.modalities_.values())))

    def _main_counts(self, counts: Counts) -> Counts:
        return counts if len(self.pipeline_.modalities_) == 1 else counts[:, self._main_columns]

    def _theta(self, X: Any) -> Floats:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._infer(self._count(as_corpus(X)))

    def _map_theta(self, X: Any, finish: Callable[[Floats], Array]) -> Iterator[Array]:
        """Yield something for each batch's theta, computed where the batch lies."""
        if (large := find_large(X)) is None:
            return iter([finish(self._theta(X))])
        check_is_fitted(self)
        if self._takes_counts_of(large.pipeline):
            return large.blocks.map(lambda block: finish(self._infer(block.counts)))
        if isinstance(X, ClusterCorpus):
            raise InputError("This ClusterCorpus was counted for another model; pass the texts.")
        stored = X if isinstance(X, StoredCorpus) else StoredCorpus(X)
        return (finish(self._theta(batch)) for batch in stored.batches())

    def _takes_counts_of(self, pipeline: TextPipeline) -> bool:
        """Tell whether `_count` gives what this pipeline does."""
        return count_alike(self.pipeline_, pipeline)

    def _fit_large(self, counted: Counted, y: Any, **options: Any) -> None:
        with self._refitting():
            self.pipeline_ = copy(counted.pipeline)
            self.n_features_in_ = len(self.pipeline_.vocabulary_)
            self._fit_blocks(counted, y, **options)
            self._describe_blocks(counted.blocks)

    def _fit_and_infer(self, X: Any, y: Any, **options: Any) -> Floats:
        corpus = as_corpus(X)
        with self._refitting():
            self.pipeline_ = self._new_pipeline()
            counts = self.pipeline_.fit_transform(corpus)
            if not counts.nnz:
                raise InputError("Every document is empty; check the input.")
            self.n_features_in_ = counts.shape[1]
            self._fit(counts, corpus, y, **options)
            theta = self._infer(counts)
            self._describe(counts, theta)
        return theta

    def _given_pipeline(self) -> TextPipeline | None:
        if not isinstance(self.pipeline, TextPipeline | None):
            raise InputError(f"pipeline must be a TextPipeline, not {self.pipeline!r}.")
        return self.pipeline

    def _new_pipeline(self) -> TextPipeline:
        pipeline = clone(self._given_pipeline() or self._default_pipeline())
        return pipeline.set_params(n_jobs=self.n_jobs) if pipeline.n_jobs is None else pipeline

    @contextmanager
    def _refitting(self) -> Iterator[None]:
        """Clear the last fit, and put it back if the new one fails before it has its topics."""
        before = dict(vars(self))
        self._forget(fitted=True)
        try:
            yield
        except BaseException as error:
            if not (isinstance(error, KeyboardInterrupt) and hasattr(self, "topic_names_")):
                self.__dict__ = before
            raise

    def _forget(self, *, fitted: bool = False) -> None:
        """Drop what was derived from the fitted attributes and, if asked, those too."""
        for name in list(vars(self)):
            if self._is_derived(name) or (fitted and name.endswith("_")):
                delattr(self, name)

    def _is_derived(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), cached_property)

    def _describe(self, counts: Counts, theta: Floats) -> None:
        """Set the topics' sizes from the training documents, and names unless `_fit` set them."""
        self._set_sizes(topic_sizes(counts, theta))

    def _describe_blocks(self, blocks: Blocks) -> None:
        self._set_sizes(blocks.total(lambda b: topic_sizes(b.counts, self._infer(b.counts))))

    def _set_sizes(self, sizes: Floats) -> None:
        documents, shares, self.topic_tokens_ = sizes
        self.topic_documents_ = documents.astype(np.int64)
        self.topic_shares_ = shares / max(shares.sum(), 1e-30)
        names = default_names(self.components_, self.vocabulary_, self.topic_shares_)
        given = self._given_names()
        self.topic_names_ = [given.get(topic, name) for topic, name in enumerate(names)]

    def _given_names(self) -> dict[int, str]:
        """Return the names that the user gave to some topics, by number."""
        return {}

    def _check_stored(self) -> None:
        require(isinstance(self.pipeline_, TextPipeline), "it has no text pipeline")
        n_topics = len(self.components_)
        check_distributions(self.components_, (n_topics, len(self.vocabulary_)))
        for sizes in (self.topic_shares_, self.topic_documents_, self.topic_tokens_):
            require(sizes.shape == (n_topics,) and (sizes >= 0).all(), "its sizes are wrong")
        names = self.topic_names_
        require([type(name) for name in names] == [str] * n_topics, "its names are wrong")
        require(isinstance(self.n_jobs, int | None), "n_jobs is not a number")

    def _try_out(self) -> None:
        counts = sparse.eye(1, len(self.pipeline_.vocabulary_), dtype=np.float32, format="csr")
        theta = self._infer(counts)
        require(theta.shape == (1, len(self.components_)), "its parts do not agree")
        require(np.isfinite(theta).all(), "its inference is damaged")


def check_distributions(table: Floats, shape: tuple[int, int]) -> None:
    """Refuse a loaded table unless it has this shape and holds probabilities."""
    require(table.shape == shape and shape[0] > 0, "its topics do not fit its vocabulary")
    require(table.dtype.kind == "f", "its topics are not numbers")
    require(0 <= table.min(initial=0) <= table.max(initial=0) <= 1.001, "its topics are damaged")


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
    """Return three rows that add up over documents: main documents, shares and tokens."""
    main = main_topics(theta)
    lengths = counts @ np.ones(counts.shape[1], np.float32)
    return np.array(
        [
            np.bincount(main[main >= 0], minlength=theta.shape[1]),
            theta.sum(axis=0, dtype=np.float64),
            np.einsum("d,dt->t", lengths, theta, dtype=np.float64),
        ]
    )
